#include "tomo/resample/resampler.h"

#include "core/memory.h"
#include "tomo/geometry/shadow.h"
#include "tomo/passes.h"

#include <stdlib.h>

/* Rounding must not lose a row, nor spoil a shift by whole pixels. */
static const double row_slack = 0.01, negligible = 1e-10;

static float rounded(double value) {
    return fabs(value) < negligible ? 0.0F : (float)value;
}

/* A form of points in space, as a form of the pixels of a detector whose pixel 0 is at `corner`. */
static struct pixel_form on_detector(struct linear_form form, const struct view *view,
                                     struct vector corner) {
    return (struct pixel_form){.per_column = rounded(vector_dot(form.slope, view->column_step)),
                               .per_row = rounded(vector_dot(form.slope, view->row_step)),
                               .offset = rounded(linear_form_at(form, corner))};
}

static struct homography homography_of(const struct geometry *real,
                                       const struct geometry *virtual_one, int64_t index) {
    const struct projection_matrix matrix = shadow_matrix(real, index);
    const struct view view = geometry_view(virtual_one, index);
    struct vector corner = view.middle;
    corner = vector_moved(corner, view.column_step, -(double)(virtual_one->columns - 1) / 2);
    corner = vector_moved(corner, view.row_step, -(double)(virtual_one->rows - 1) / 2);
    return (struct homography){.column = on_detector(matrix.column, &view, corner),
                               .row = on_detector(matrix.row, &view, corner),
                               .depth = on_detector(matrix.depth, &view, corner)};
}

static struct range rows_of_strip(const struct resampler *resampler, int strip) {
    return (struct range){strip * resampler->strip_rows, (strip + 1) * resampler->strip_rows};
}

/* Within a strip a homography is all but linear, so the corners bound it. */
static void measure_strip(struct resampler *resampler, int strip, int64_t columns) {
    const struct range rows = rows_of_strip(resampler, strip);
    float least = INFINITY;
    float most = -INFINITY;
    for (int64_t index = 0; index < resampler->count; index++) {
        const struct homography *map = &resampler->homographies[index];
        for (int corner = 0; corner < 4; corner++) {
            const float column = corner & 1 ? (float)(columns - 1) : 0;
            const float row = (float)(corner & 2 ? rows.stop - 1 : rows.start);
            const float drop =
                pixel_form_at(map->row, column, row) / pixel_form_at(map->depth, column, row) - row;
            least = lower(least, drop);
            most = higher(most, drop);
        }
    }
    resampler->least_drop[strip] = least - row_slack;
    resampler->most_drop[strip] = most + row_slack;
}

static void send_homographies(const struct resampler *resampler) {
    assert(resampler_bytes(resampler) <= resampler->device_bytes);
    device_copy_bytes(resampler->device, resampler->on_device, resampler->homographies,
                      resampler_bytes(resampler));
}

status resampler_aim(struct resampler *resampler, const struct geometry *real,
                     const struct geometry *virtual_one) {
    assert(real->count == virtual_one->count && real->beam == virtual_one->beam);
    free(resampler->homographies);
    resampler->homographies = memory_zeroed(real->count, sizeof *resampler->homographies);
    if (!resampler->homographies)
        return fail_memory("the geometry");
    resampler->count = real->count;
    resampler->real_rows = real->rows;
    resampler->virtual_rows = virtual_one->rows;
    resampler->strip_rows = divide_up(virtual_one->rows, RESAMPLER_STRIPS);
    for (int64_t index = 0; index < real->count; index++)
        resampler->homographies[index] = homography_of(real, virtual_one, index);
    for (int strip = 0; strip < RESAMPLER_STRIPS; strip++)
        measure_strip(resampler, strip, virtual_one->columns);
    if (resampler->device)
        send_homographies(resampler);
    return STATUS_OK;
}

/* The row of that tap for a place, or the edge that repeats there. */
static int64_t row_of_tap(const struct resampler *resampler, double place, int tap) {
    const double row = floor(place) - SPLINE_TAPS_BEFORE + tap;
    return (int64_t)fmin(fmax(row, 0), (double)resampler->real_rows - 1);
}

struct range resampler_rows(const struct resampler *resampler, struct range rows) {
    struct range all = {0, 0};
    for (int strip = 0; strip < RESAMPLER_STRIPS; strip++) {
        const struct range some = range_overlap(rows, rows_of_strip(resampler, strip));
        if (range_length(some) == 0)
            continue;
        const double top = (double)some.start + resampler->least_drop[strip];
        const double bottom = (double)some.stop - 1 + resampler->most_drop[strip];
        all = range_hull(all, (struct range){row_of_tap(resampler, top, 0),
                                             row_of_tap(resampler, bottom, SPLINE_TAPS - 1) + 1});
    }
    return all;
}

int64_t resampler_most_rows(const struct resampler *resampler, int64_t real_rows) {
    /* The window grows where it can, and else slides on. */
    struct range window = {0, 0};
    while (window.stop < resampler->virtual_rows) {
        window.stop++;
        if (range_length(resampler_rows(resampler, window)) > real_rows)
            window.start++;
    }
    return range_length(window);
}

int64_t resampler_bytes(const struct resampler *resampler) {
    return resampler->count * (int64_t)sizeof(struct homography);
}

status resampler_plan(struct resampler *resampler, struct device *device) {
    assert(resampler->homographies && !resampler->device);
    resampler->device = device;
    resampler->device_bytes = resampler_bytes(resampler);
    void *memory = NULL;
    const status result = device_allocate(device, resampler->device_bytes, &memory);
    resampler->on_device = memory;
    if (!result)
        send_homographies(resampler);
    return result;
}

static struct resample_pass pass_for(const struct resampler *resampler, struct array source,
                                     struct array target) {
    assert(array_is_dense(source) && array_is_dense(target));
    assert(target.box.frames.stop <= resampler->count);
    source = array_frames(source, target.box.frames);
    return (struct resample_pass){.homographies = resampler->on_device + target.box.frames.start,
                                  .from = grid_of_box(source.box),
                                  .grid = grid_of_box(target.box),
                                  .first_source_row = (int)source.box.rows.start,
                                  .first_row = (int)target.box.rows.start,
                                  .source = source.data,
                                  .target = target.data};
}

void resampler_queue(const struct resampler *resampler, struct array source, struct array target) {
    const struct resample_pass pass = pass_for(resampler, source, target);
    resampler->device->backend->passes->resample(resampler->device, &pass, pass.grid);
}

void resampler_queue_weights(const struct resampler *resampler, struct array source,
                             struct array target) {
    const struct resample_weights_pass pass = {.resample = pass_for(resampler, source, target),
                                               .real_rows = (int)resampler->real_rows};
    resampler->device->backend->passes->resample_weights(resampler->device, &pass,
                                                         pass.resample.grid);
}

void resampler_destroy(struct resampler *resampler) {
    device_release(resampler->device, resampler->on_device, resampler->device_bytes);
    free(resampler->homographies);
    *resampler = (struct resampler){0};
}
