/* How sharp a slice is, for comparing the trials of a sweep. */
#ifndef TOMO_SURVEY_SHARPNESS_H
#define TOMO_SURVEY_SHARPNESS_H

#include "core/portable.h"

/* Smooths the slice, in place. */
double sharpness_of(float *slice, int64_t rows, int64_t columns);
/* The same, of a slice that was cropped. */
double sharpness_of_part(float *slice, int64_t rows, int64_t columns);
/* The same, among slices of laminography at one angle. */
double sharpness_in_laminography(float *slice, int64_t rows, int64_t columns);
/* The same, among slices that were each made with its own laminography angle, in radians. */
double sharpness_of_spots(float *slice, int64_t rows, int64_t columns, double angle);

#endif
