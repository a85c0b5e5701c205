/* Reads STAR files, as RELION writes them. */
#ifndef IO_TEXT_STAR_READ_H
#define IO_TEXT_STAR_READ_H

#include "core/table.h"

/* Parses in place and takes over `text`, which ends in a 0 at `length`. `path` is for messages.
 * Free the tables even after failure. */
status star_parse(char *text, size_t length, const char *path, struct tables *tables);
status star_read(const char *path, struct tables *tables);

/* Reads a cell like [1.5,0,-2], and gives the count; −1 if it is no list of at most `most` finite
 * numbers. */
int star_parse_list(const char *cell, int most, double *values);

#endif
