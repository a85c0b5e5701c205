#include "run/engine/glimpse.h"

#include "tomo/passes_run.h"

static struct array every_nth_row(struct array array, int64_t step) {
    array.box.rows.stop = array.box.rows.start + divide_up(range_length(array.box.rows), step);
    array.row_pitch *= step;
    return array;
}

/* Copies what the preview's two upright sections show of a slice. */
static void copy_lines(struct device *device, const struct preview *preview, struct array target,
                       struct array slice) {
    const int64_t row = preview->volume.rows / 2;
    struct box strip = slice.box;
    strip.columns.start = preview->volume.columns / 2;
    strip.columns.stop = smaller(strip.columns.stop, strip.columns.start + preview->step);
    device_copy(device, target, array_rows(slice, (struct range){row, row + 1}));
    device_copy(device, every_nth_row(target, preview->step),
                every_nth_row(array_part(slice, strip), preview->step));
}

static status take_slice(const struct glimpse *glimpse, struct device *device, struct array slice,
                         double *seconds) {
    struct preview *preview = glimpse->preview;
    const int64_t number = slice.box.frames.start;
    const bool counts_levels = glimpse->levels && used_levels_are_few(glimpse->levels, slice.type);
    const bool is_shown = preview && preview_shows(preview, number);
    if (!counts_levels && !is_shown)
        return STATUS_OK;
    const struct array on_host = array_dense(glimpse->slice, slice.type, slice.box);
    status result = passes_begin(device);
    if (result)
        return result;
    if (counts_levels || number == preview_shown_slice(preview))
        device_copy(device, on_host, slice);
    else
        copy_lines(device, preview, on_host, slice);
    result = passes_finish(device, seconds);
    if (!result && counts_levels)
        used_levels_note(glimpse->levels, on_host);
    if (!result && is_shown)
        preview_collect(preview, on_host);
    return result;
}

status glimpse_take(const struct glimpse *glimpse, struct device *device, struct array slices,
                    double *seconds) {
    status result = STATUS_OK;
    for (int64_t at = slices.box.frames.start; at < slices.box.frames.stop && !result; at++)
        result =
            take_slice(glimpse, device, array_frames(slices, (struct range){at, at + 1}), seconds);
    return result;
}
