/* The faults of an image that run along its rows or its columns: blank parts and hot lines. */
#ifndef PARTICLES_IMAGE_LINES_H
#define PARTICLES_IMAGE_LINES_H

#include "core/data/particle.h"

/* `spread` is the image's standard deviation. Of a sound image it reads a few pixels a line. */
enum image_fault image_lines_fault(enum sample_type type, const void *image, int box,
                                   double spread);

#endif
