#include "run/preview.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "io/picture.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_SIDE = 700, LEAST_SIDE = 320, LEAST_DEPTH = 24, MARGIN = 8, WINDOW_SAMPLES = 16384 };

static int64_t value_count(const struct preview *preview) {
    return (preview->side + 2 * preview->depth) * preview->side;
}

status preview_create(const struct volume *volume, struct preview *preview) {
    *preview = (struct preview){.volume = *volume, .step = divide_up(volume->size, MOST_SIDE)};
    preview->side = divide_up(volume->size, preview->step);
    preview->slice_step = larger(smaller(preview->step, divide_up(volume->slices, LEAST_DEPTH)),
                                 divide_up(volume->slices, MOST_SIDE));
    preview->depth = divide_up(volume->slices, preview->slice_step);
    preview->values = memory_zeroed(value_count(preview), sizeof(float));
    return preview->values ? STATUS_OK : fail_memory("the preview");
}

void preview_destroy(struct preview *preview) {
    free(preview->values);
    preview->values = NULL;
}

/* Sets a cell to the mean of `step` voxels along a row, if the first of them is in the data. */
static void collect_cell(const struct preview *preview, struct range held, const void *data,
                         int64_t voxel, float *cell) {
    if (voxel < held.start || voxel >= held.stop)
        return;
    const int64_t count = smaller(preview->step, held.stop - voxel);
    float sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += sample_load(preview->volume.type, data, voxel - held.start + i);
    *cell = sum / (float)count;
}

static void collect_row(const struct preview *preview, struct range held, const void *data,
                        int64_t voxel, float *cells) {
    if (voxel + preview->volume.size <= held.start || voxel >= held.stop)
        return;
    for (int64_t x = 0; x < preview->side; x++)
        collect_cell(preview, held, data, voxel + x * preview->step, &cells[x]);
}

void preview_collect(struct preview *preview, int64_t at, const void *data, int64_t bytes) {
    const int64_t size = preview->volume.size;
    const int64_t side = preview->side;
    const int64_t element = sample_bytes(preview->volume.type);
    const struct range held = {at / element, (at + bytes) / element};
    for (int64_t slice = held.start / (size * size); slice * size * size < held.stop; slice++) {
        const int64_t corner = slice * size * size;
        for (int64_t y = 0; y < side && slice == preview->volume.slices / 2; y++)
            collect_row(preview, held, data, corner + y * preview->step * size,
                        preview->values + y * side);
        if (slice % preview->slice_step != 0)
            continue;
        float *across = preview->values + (side + slice / preview->slice_step) * side;
        collect_row(preview, held, data, corner + size / 2 * size, across);
        for (int64_t y = 0; y < side; y++)
            collect_cell(preview, held, data, corner + y * preview->step * size + size / 2,
                         across + preview->depth * side + y);
    }
}

static int by_value(const void *a, const void *b) {
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

/* Black and white leave out the extreme half percent of the voxels inside the circle. */
static void choose_window(const struct preview *preview, float window[2]) {
    static float samples[WINDOW_SAMPLES];
    size_t count = 0;
    for (int64_t i = 0; i < WINDOW_SAMPLES; i++) {
        const float value = preview->values[i * 1000003 % value_count(preview)];
        if (value != 0 && isfinite(value))
            samples[count++] = value;
    }
    qsort(samples, count, sizeof *samples, by_value);
    window[0] = count > 0 ? samples[count / 200] : 0;
    window[1] = count > 0 ? samples[count - 1 - count / 200] : 0;
}

struct panel {
    const float *values;
    int64_t rows, columns;
    int left, width, height;
};

static void draw_panel(struct picture *picture, const struct panel *panel, const float window[2],
                       const char *label) {
    const float gain = window[1] > window[0] ? 255 / (window[1] - window[0]) : 0;
    picture_label(picture, panel->left, MARGIN, label);
    for (int y = 0; y < panel->height; y++) {
        const float *row = panel->values + y * panel->rows / panel->height * panel->columns;
        for (int x = 0; x < panel->width; x++) {
            const float grey = gain * (row[x * panel->columns / panel->width] - window[0]);
            picture_set(picture, panel->left + x, 2 * MARGIN + LETTER_HEIGHT + y,
                        (uint8_t)(grey > 255 ? 255
                                  : grey > 0 ? grey
                                             : 0));
        }
    }
}

static status draw(const struct preview *preview, int64_t first_row, const char *caption,
                   const char *path) {
    const struct volume *volume = &preview->volume;
    const int side = (int)(preview->side * divide_up(LEAST_SIDE, preview->side));
    const int depth =
        (int)clamped(side * volume->slices / volume->size, LEAST_DEPTH, larger(side, MOST_SIDE));
    const int bottom = 3 * MARGIN + LETTER_HEIGHT + (int)larger(side, depth);
    struct picture picture;
    status result =
        picture_create(3 * side + 4 * MARGIN, bottom + LETTER_HEIGHT + MARGIN, 48, &picture);
    if (result)
        return result;
    float window[2];
    choose_window(preview, window);
    char label[256];
    for (int i = 0; i < 3; i++) {
        static const char *const names[] = {"slice of row", "section at y =", "section at x ="};
        const int64_t first = i == 0 ? 0 : preview->side + (i - 1) * preview->depth;
        const struct panel panel = {preview->values + first * preview->side,
                                    i == 0 ? preview->side : preview->depth,
                                    preview->side,
                                    MARGIN + i * (side + MARGIN),
                                    side,
                                    i == 0 ? side : depth};
        snprintf(label, sizeof label, "%s %lld", names[i],
                 (long long)(i == 0 ? first_row + volume->slices / 2 : volume->size / 2));
        draw_panel(&picture, &panel, window, label);
    }
    snprintf(label, sizeof label, "%s, grey %.3g to %.3g %s", caption, window[0], window[1],
             volume_units(volume));
    picture_label(&picture, MARGIN, bottom, label);
    result = picture_save(&picture, path);
    picture_destroy(&picture);
    return result;
}

status preview_save(const struct ranks *ranks, struct preview *preview, int64_t first_row,
                    const char *caption, const char *path) {
    /* Each cell was set by one rank. */
    ranks_reduce(ranks, preview->values, (int)value_count(preview), MPI_FLOAT, MPI_SUM);
    return ranks->rank == 0 ? draw(preview, first_row, caption, path) : STATUS_OK;
}
