/* The ESRF data format: blocks of plain numbers, each under a header of `key = value ;` in braces.
 */
#ifndef IO_FRAMES_FILES_EDF_H
#define IO_FRAMES_FILES_EDF_H

#include "io/frames/files/image.h"

extern const struct image_format edf_format;

/* Reads the header that `text` begins with, and changes the text. The offset that it gives counts
 * from there, and `block_bytes` follow it. The image has no frames if the block holds none. */
status edf_parse(char *text, const char *path, struct image *image, int64_t *block_bytes);

#endif
