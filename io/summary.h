/* What became of a batch's scans. Each has an entry, a small JSON file in <folder>/.batch that only
 * its own ranks write; so shards need no word with each other, and a kill loses none.
 *
 * An entry has `status`, `message` and its scan's `request` and, once the scan is done, `seconds`,
 * `center`, `confidence`, `resolution`, `warnings`, `picture` (a PNG in base 64), and its record's
 * `asked` and `input`. */
#ifndef IO_SUMMARY_H
#define IO_SUMMARY_H

#include "io/json.h"

#include <stdio.h>

/* Makes the folders. */
status summary_prepare(const char *folder);

/* An empty object if there is none; a new reference. */
json_t *summary_load_entry(const char *folder, const char *output);
status summary_save_entry(const char *folder, const char *output, const json_t *entry);
/* Gives the entry a small copy of the picture at `path`, if that can be read. */
void summary_add_picture(json_t *entry, const char *path);

/* Writes summary.csv and summary.html for a list of {"input", "output", "request"}. A scan without
 * an entry for that request is pending. If `rows` is given, it gets their contents; a new
 * reference. */
status summary_write(const char *folder, const json_t *scans, json_t **rows);

/* summary_page.c. A row is an entry with `scan` and `output`. */
void summary_put_page(FILE *stream, const json_t *rows);

#endif
