/* Grey TIFF files, with any number of pages. */
#ifndef IO_FRAMES_FILES_TIFF_H
#define IO_FRAMES_FILES_TIFF_H

#include "io/frames/files/image.h"

extern const struct image_format tiff_format;

#endif
