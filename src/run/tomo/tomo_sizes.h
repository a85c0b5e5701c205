/* Fits a scan's bands and batches to the memory. Not collective. */
#ifndef RUN_TOMO_TOMO_SIZES_H
#define RUN_TOMO_TOMO_SIZES_H

#include "run/engine/sink.h"
#include "run/tomo/tomo_recipe.h"

/* What is to be fitted. */
struct tomo_work {
    const struct scan *scan; /* the raw one */
    int64_t frames;          /* of its longest time */
    int64_t own_count;       /* the slices that this rank makes, in all times */
    const struct tomo_recipe *recipe;
    struct method method;
    const struct device *device;
};

struct tomo_sizes {
    struct method_sizes method;
    int output_slots;
    bool keeps_frames; /* the preparer keeps all of a band's, and not only a group */
    bool keeps_rows;   /* those that a band shares with the one before are not read again */
};

/* Sets the sizes in the sink's maker, and gives those of the preparer and the method, with the
 * `bytes` that these two will take of the device. Fails if not even the smallest sizes fit. */
status tomo_fit_sizes(const struct tomo_work *work, const struct budget *budget, struct sink *sink,
                      struct tomo_sizes *sizes, int64_t *bytes);
/* What the smallest sizes take of the device, with the sink's and the pipeline's part, for an
 * output with that coder, or with none. */
int64_t tomo_least_bytes(const struct tomo_work *work, const struct slice_coder *coder);

struct band_sizes tomo_preparer_sizes(const struct tomo_sizes *sizes);
/* Of the copy of a band in which rows are kept; 0 if none are. */
int64_t tomo_kept_rows_bytes(const struct tomo_work *work, const struct tomo_sizes *sizes);

#endif
