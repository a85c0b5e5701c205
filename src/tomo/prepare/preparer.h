/* Makes a band of clean sinograms from raw frames, for the steps that need more than one row.
 *
 * The frames come in groups, each with the band's rows and a margin around them, and only the band
 * is kept. So memory is bounded, ranks need nothing of each other, and a row is the same in any
 * band. */
#ifndef TOMO_PREPARE_PREPARER_H
#define TOMO_PREPARE_PREPARER_H

#include "tomo/prepare/preparation.h"
#include "tomo/prepare/rings.h"

struct preparer {
    struct device *device;
    const struct scan *scan; /* the raw one */
    struct preparation steps;
    struct band_sizes sizes;
    struct light_limits light_limits;
    struct box counted_before; /* in the scan's frames and binned rows */

    void *workspace; /* on the device; all that follows lies in it */
    int64_t workspace_bytes;
    float *band;    /* [frame][binned row][binned column] */
    float *weights; /* of a group, binned */
    float *dark, *open, *lowest, *flat_mix;
    struct light light;
    struct frames work;
    struct zingers zingers;
    struct air air;
    struct complex32 *pairs;
    struct rings rings;
    float *blocks[2]; /* the rings' blocks after Paganin's filter, with and without their stripes */
};

/* What a preparer takes of the device, its transforms included. */
int64_t preparer_bytes(const struct scan *scan, const struct preparation *steps,
                       struct band_sizes sizes);
/* The scan must outlive it. Destroy it even after failure. */
status preparer_create(struct device *device, const struct scan *scan,
                       const struct preparation *steps, struct band_sizes sizes,
                       struct light_limits limits, struct preparer *preparer);
/* A zeroed one is ignored. */
void preparer_destroy(struct preparer *preparer);

/* From now on, bad pixels and zingers in that box of prepared frames are not counted again. Its
 * frames count from the first of `all`. */
void preparer_count_beyond(struct preparer *preparer, struct box counted, struct range all);
/* False if it is not to, or if so many projections are too few. */
bool preparer_finds_rings(const struct preparer *preparer, int64_t frames);

/* All that follow only queue passes. `rows` are the band's, binned.
 *
 * Begins a band. Frames are on the device, with the band's raw rows: all flats and darks, and the
 * first projections. */
void preparer_calibrate(struct preparer *preparer, struct range rows,
                        const struct array frames[ROLE_COUNT]);
/* `all` are the scan's projections that the band will have; `projections` are the next of them. */
status preparer_take(struct preparer *preparer, struct range rows, struct range all,
                     struct array projections);
/* Once the band has all of those. */
status preparer_remove_rings(struct preparer *preparer, struct range rows, struct range all);

/* In place of the last two, for a band that is not kept, and has room for one group only.
 *
 * If it finds rings, it must first see all projections, in order. */
status preparer_look_for_stripes(struct preparer *preparer, struct range rows, struct range all,
                                 struct array projections);
/* Cleans any of them, from an even number on. The result lasts until the next call, and its frames
 * count from the first of `all`. */
status preparer_pass_on(struct preparer *preparer, struct range rows, struct range all,
                        struct array projections, struct array *clean);
/* If the steps weigh: the weights of the frames that were just passed on, which last as long. Each
 * is its ray's counts; or its transmission, or else 1, if the input has no more. A bad pixel, a
 * zinger or a dead column weighs 0, though its value is filled in. */
struct array preparer_weights(const struct preparer *preparer, struct range rows, struct range all,
                              struct array clean);

/* The finished band, whose frames count from 0. */
struct array preparer_band(const struct preparer *preparer, struct range rows, struct range all);

#endif
