/* Tells an image that would spoil a map from a sound one. */
#ifndef PARTICLES_IMAGE_FAULTS_H
#define PARTICLES_IMAGE_FAULTS_H

#include "core/data/particle.h"

/* An image is always left out if its spread is this many times the usual one, or as many less. */
enum { MOST_SPREAD_RATIO = 10 };

/* Gives the fault that the image shows by itself. The levels are set only if it shows none. */
enum image_fault image_measure(enum sample_type type, const void *image, int box,
                               struct image_levels *levels);
/* A positive number that copies of a sound image share, and other images hardly ever. */
int32_t image_fingerprint(enum sample_type type, const void *image, int box,
                          struct image_levels levels);
/* Gives the fault that shows beside its group's images; none where their levels are unknown. */
enum image_fault image_compare(struct image_levels own, const struct optics_group *group);

/* The fault's name in a report, and a clause that says what such images are like. */
const char *image_fault_name(enum image_fault fault);
const char *image_fault_text(enum image_fault fault);

#endif
