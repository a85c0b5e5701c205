/* CSV files, as spreadsheets save and open them. */
#ifndef IO_CSV_H
#define IO_CSV_H

#include "io/json.h"

#include <stdio.h>

/* Gives a list of {"line": number, "cells": [texts]}, without blank rows and comments; a new
 * reference, even after failure. The separator is the comma, semicolon or tab of the first row. */
status csv_read(const char *path, const char *what, json_t **rows);

/* Writes a cell that stays text: one that a spreadsheet would take for a formula gets a ' first. */
void csv_put_text(FILE *stream, const char *text);

#endif
