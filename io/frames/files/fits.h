/* FITS files: images and cubes, in any of their units. Rows keep the order in which they are
 * stored, although FITS viewers draw the first one at the bottom. */
#ifndef IO_FRAMES_FILES_FITS_H
#define IO_FRAMES_FILES_FITS_H

#include "io/frames/files/image.h"

extern const struct image_format fits_format;

#endif
