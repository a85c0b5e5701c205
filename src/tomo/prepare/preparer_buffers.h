/* What the preparer's steps must know of its buffers. preparer_buffers.c lays those out, and
 * creates and destroys a preparer. */
#ifndef TOMO_PREPARE_PREPARER_BUFFERS_H
#define TOMO_PREPARE_PREPARER_BUFFERS_H

#include "tomo/prepare/preparer.h"

/* Otherwise corrected frames go straight to the band. */
static inline bool needs_own_frames(const struct preparation *steps) {
    return preparation_margin(steps) > 0 || steps->bin > 1;
}

/* Paganin's filter would spread a stripe until nothing told it from the sample. So stripes are
 * found before it, in blocks that are summed as the frames pass. The filter is linear in the
 * transmission, so it changes a frame's stripes much as it does its block's. */
static inline bool finds_stripes_early(const struct preparation *steps) {
    return steps->ring_strength > 0 && steps->paganin_spread > 0;
}

static inline bool takes_whole_detector(const struct preparer *preparer) {
    return paganin_reach(paganin_spread_down(&preparer->steps)) >= preparer->scan->rows;
}

/* Of so many frames on their way through Paganin's filter, in pairs. */
struct grid preparer_padded_grid(const struct preparer *preparer, int64_t own_rows, int64_t frames);

#endif
