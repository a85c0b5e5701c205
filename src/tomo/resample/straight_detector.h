/* The detector that a rolled or shifted one is resampled onto. Its rows lie across the axis and
 * stay in place, and it holds all that the real one saw in any view. */
#ifndef TOMO_RESAMPLE_STRAIGHT_DETECTOR_H
#define TOMO_RESAMPLE_STRAIGHT_DETECTOR_H

#include "tomo/geometry/geometry.h"
#include "tomo/resample/overlap_passes.h"

struct straight_detector {
    int64_t rows, columns;
    /* What it has before row 0 and column 0 of an unmoved detector. These are whole pixels, so a
     * shift by whole pixels is a copy. `left` may be negative. */
    int64_t top, left;
    struct measured_edges edges;
};

/* For an orbit. If it `keeps_rows`, it grows only in width. */
struct straight_detector straight_detector_for(const struct geometry *real, bool keeps_rows);
/* Those views, with that detector. */
struct geometry straight_detector_geometry(const struct straight_detector *detector,
                                           const struct geometry *real);

#endif
