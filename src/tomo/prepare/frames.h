/* Projections as the images that the cleaning steps work on. */
#ifndef TOMO_PREPARE_FRAMES_H
#define TOMO_PREPARE_FRAMES_H

#include "tomo/grid.h"

/* How far a row's `lit` rows are followed: beyond the widest window of any step. */
enum { LIT_REACH = 17 };

/* Whether the beam reaches a detector row. One that it does not reach, behind a slit or in a gap of
 * the detector, holds only noise, and must not feed its neighbours. */
struct row_light {
    bool is_lit;
    bool is_bridged; /* it is not lit, but lies in a narrow gap between rows that are */
    int top, bottom; /* the lit rows that adjoin it, both included */
    int stand_in;    /* itself or, if it is dark or on a slit's soft edge, a well lit row nearby */
};

/* Frames being worked on. Rows outside `own` are a margin, and are not counted. */
struct frames {
    struct grid grid;
    struct range own;
    struct box counted_before; /* nor are these rows of these frames */
    const struct row_light *rows;
    float *values; /* line integrals; NULL for flats */
    /* The square roots of the transmissions, in which the noise of photons is the same at any
     * brightness; NULL unless zingers are sought. */
    float *amplitudes;
    float *weights; /* as in preparer_weights; NULL unless they are wanted */
};

FORMULA int counted(const struct frames *frames, int y, int z, int counter) {
    const struct box before = frames->counted_before;
    const bool is_known = range_holds(before.rows, y) && range_holds(before.frames, z);
    return range_holds(frames->own, y) && !is_known ? counter : COUNT_NOTHING;
}

FORMULA float transmission_of(float attenuation) {
    return quick_exp(-confined(attenuation, -40.0F, 80.0F));
}

#endif
