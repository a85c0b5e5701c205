/* A frame reduced to a few zones of columns: enough to tell what stood in the beam. */
#ifndef TOMO_SURVEY_SILHOUETTE_H
#define TOMO_SURVEY_SILHOUETTE_H

#include "core/data/scan.h"

enum { SILHOUETTE_ZONES = 32 };

/* From left to right. A zone that measured nothing, or that a narrow detector lacks, is NaN. */
struct silhouette {
    float zones[SILHOUETTE_ZONES];
};

/* One silhouette less another. All are NaN if the two have too few zones in common. */
struct difference {
    double mean;
    double contrast,
        inner_contrast; /* standard deviations: of all zones, and away from the edges */
    double least, greatest;
    double lower_edge; /* of the two outermost zones */
};

/* The means of the zones in some rows of a frame, without zingers. */
struct silhouette silhouette_measure(enum sample_type type, const void *pixels, int64_t rows,
                                     int64_t columns);
struct silhouette silhouette_filled(float value);
/* Whether it has enough zones, and all have exactly one value. */
bool silhouette_is_uniform(const struct silhouette *silhouette);
struct difference silhouette_compare(const struct silhouette *one, const struct silhouette *other);

#endif
