/* A scan that is nothing but frames in TIFF, EDF or FITS files: a folder, a pattern or one stack.
 */
#ifndef IO_SCAN_FOLDER_FOLDER_SCAN_H
#define IO_SCAN_FOLDER_FOLDER_SCAN_H

extern const struct scan_kind folder_scan_kind;

/* A name for its outputs: the folder's, or what a pattern's names begin with. It is newly
 * allocated, and NULL when out of memory. */
char *folder_scan_name(const char *input);

#endif
