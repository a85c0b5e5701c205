#include "run/engine/levels/quiet_slices.h"

#include "core/text.h"
#include "run/engine/levels/noise_meter.h"
#include "run/engine/levels/noise_steps.h"
#include "tomo/passes_run.h"

/* So many of a slice give its noise to a few percent. */
enum { MEASURED_VOXELS = 4096, FEWEST_ROWS = 2 };
/* In steps. An empty slice has the rounding errors of the one that it is made with. */
static const double negligible_noise = 1e-3;

void quiet_slices_start(struct quiet_slices *quiet) {
    *quiet = (struct quiet_slices){.first = INT64_MAX, .least_noise = INFINITY};
}

void quiet_slices_free(struct quiet_slices *quiet) {
    scratch_free(&quiet->rows);
}

/* Gives `target` the middle row of each equal share of the slices' rows. */
static status fetch_rows(struct device *device, struct array target, struct array slices,
                         double *seconds) {
    const status result = passes_begin(device);
    if (result)
        return result;
    const int64_t count = range_length(target.box.rows);
    for (int64_t i = 0; i < count; i++) {
        const int64_t row =
            slices.box.rows.start + middle_of_share(range_length(slices.box.rows), i, count);
        struct array source = array_rows(slices, (struct range){row, row + 1});
        source.box.rows = (struct range){i, i + 1};
        device_copy(device, target, source);
    }
    return passes_finish(device, seconds);
}

status quiet_slices_note(struct quiet_slices *quiet, const struct volume *volume,
                         struct device *device, struct array slices, double *seconds) {
    /* That has a warning of its own. */
    if (noise_steps_were_widened(volume))
        return STATUS_OK;
    struct box box = slices.box;
    const int64_t enough = larger(FEWEST_ROWS, MEASURED_VOXELS / volume->columns);
    box.rows = (struct range){0, smaller(enough, volume->rows)};
    status result = scratch_reserve(&quiet->rows, box_size(box) * (int64_t)sizeof(float));
    const struct array rows = array_dense(quiet->rows.data, SAMPLE_FLOAT32, box);
    if (!result)
        result = fetch_rows(device, rows, slices, seconds);
    const double step = volume_scale(volume);
    for (int64_t slice = box.frames.start; slice < box.frames.stop && !result; slice++) {
        const double noise = noise_of_rows(array_frames(rows, (struct range){slice, slice + 1}));
        if (noise >= step || noise <= negligible_noise * step)
            continue;
        quiet->count++;
        quiet->first = smaller(quiet->first, slice);
        quiet->last = larger(quiet->last, slice);
        quiet->least_noise = fmin(quiet->least_noise, noise);
    }
    return result;
}

void quiet_slices_warn(struct observer *observer, const struct ranks *ranks,
                       struct quiet_slices *quiet, const struct volume *volume, bool is_resumed) {
    ranks_reduce(ranks, &quiet->count, 1, SAMPLE_INT64, REDUCE_SUM);
    if (quiet->count == 0)
        return;
    ranks_reduce(ranks, &quiet->first, 1, SAMPLE_INT64, REDUCE_MIN);
    ranks_reduce(ranks, &quiet->last, 1, SAMPLE_INT64, REDUCE_MAX);
    ranks_reduce(ranks, &quiet->least_noise, 1, SAMPLE_FLOAT64, REDUCE_MIN);
    char numbers[64] = "";
    text_append(numbers, sizeof numbers, "%lld", (long long)quiet->first);
    if (quiet->count > 1)
        text_append(numbers, sizeof numbers, " to %lld", (long long)quiet->last);
    log_warning(observer,
                "the step of %.3g %s is too coarse for %s%s (%s), with a noise as low "
                "as %.3g, so faint detail there is lost; --compress lossless keeps every bit",
                volume_scale(volume), volume_units(volume), is_resumed ? "at least " : "",
                text_counted(quiet->count, "slice").text, numbers, quiet->least_noise);
}
