/* How a scan's slices are made, as the sink asks for them. What differs between holding and summing
 * methods is in tomo_flow.h. No call is collective. */
#ifndef RUN_TOMO_TOMO_SLICES_H
#define RUN_TOMO_TOMO_SLICES_H

#include "run/engine/sink.h"
#include "run/engine/tally.h"
#include "run/tomo/tomo_input.h"
#include "run/tomo/tomo_sizes.h"

/* Copies of what a method's setup is made from. */
struct trial_scan {
    struct scan_file file;
    struct tomo_recipe recipe;
};

/* Gives a trial of a sweep its value. */
struct trial_setter {
    const void *self;
    void (*set)(const void *self, int64_t trial, struct trial_scan *scan);
};

/* Gives some bytes of the wanted voxels of a coupled solver's solution. Any thread may call. */
struct solution_source {
    const void *self;
    status (*read)(const void *self, int64_t solution, struct range bytes, void *data);
};

struct tomo_slices {
    const struct scan_file *file;
    const struct tomo_recipe *recipe;
    const struct tomo_input *input;
    struct sink *sink;

    const struct tomo_flow *flow;
    struct method method;
    struct range viewed_frames; /* the projections whose angles the method has */
    struct preparer preparer;
    struct tomo_sizes sizes;
    struct array kept; /* on the device, if the sizes keep rows: the band that the method gets */
    int64_t kept_bytes;
    struct need taken; /* from the job's budget */
    struct tally tally;

    /* Of slices that come from a coupled solver. */
    struct solution_source solutions;
    struct direct_field mask;
    struct trial_setter trials; /* zeroed, but in a sweep */
};

/* Creates the recipe's method, and becomes the sink's maker. All must outlive it. Free it even
 * after failure. */
status tomo_slices_create(const struct tomo_recipe *recipe, const struct tomo_input *input,
                          struct sink *sink, struct tomo_slices *slices);
/* For another maker: sets what the sink needs to open, and creates no method. */
void tomo_slices_begin(const struct tomo_recipe *recipe, const struct tomo_input *input,
                       struct sink *sink, struct tomo_slices *slices);
/* Once the sizes are set. */
status tomo_slices_create_preparer(struct tomo_slices *slices, struct device *device);
/* The box of prepared projections that some slices of one time are made from. */
struct box tomo_slices_needs(const struct tomo_slices *slices, struct range numbers);
/* The detector rows that this rank reads, once the sink is open. */
struct range tomo_slices_own_rows(const struct tomo_slices *slices);
/* Gives its memory back, and keeps the tally. It may be zeroed, or freed already. */
void tomo_slices_free(struct tomo_slices *slices);

static inline struct device *tomo_slices_device(const struct tomo_slices *slices) {
    return slices->sink->job->context->device;
}

#endif
