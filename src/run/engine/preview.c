#include "run/engine/preview.h"

#include "core/memory.h"
#include "core/text.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_SIDE = 700, LEAST_SIDE = 320, LEAST_DEPTH = 24, LABEL_WIDTH = 240, MARGIN = 8 };

/* Those of the volume itself. */
static int64_t own_count(const struct preview *preview) {
    return preview->width * preview->height + preview->depth * (preview->width + preview->height);
}

static int64_t value_count(const struct preview *preview) {
    return own_count(preview) + preview->width * preview->height;
}

status preview_create(const struct volume *volume, struct preview *preview) {
    const bool in_time = volume->times > volume->slices && volume->slices <= 2;
    const int64_t step = divide_up(larger(volume->rows, volume->columns), MOST_SIDE);
    *preview = (struct preview){.volume = *volume,
                                .runs_in_time = in_time,
                                .first = in_time ? 0 : volume->times / 2 * volume->slices,
                                .stride = in_time ? volume->slices : 1,
                                .layers = in_time ? volume->times : volume->slices,
                                .label = in_time ? "slice at time" : "slice of row",
                                .label_step = 1,
                                .step = step,
                                .width = divide_up(volume->columns, step),
                                .height = divide_up(volume->rows, step)};
    preview->layer_step = larger(smaller(step, divide_up(preview->layers, LEAST_DEPTH)),
                                 divide_up(preview->layers, MOST_SIDE));
    preview->depth = divide_up(preview->layers, preview->layer_step);
    preview->values = memory_zeroed(value_count(preview), sizeof(float));
    return preview->values ? STATUS_OK : fail_memory("the preview");
}

int64_t preview_bytes(const struct preview *preview) {
    return value_count(preview) * (int64_t)sizeof *preview->values;
}

void preview_destroy(struct preview *preview) {
    free(preview->values);
    preview->values = NULL;
}

/* Sets a cell to the mean of `step` voxels along a row, if the first of them is in the array. */
static void collect_cell(const struct preview *preview, struct array slice, int64_t row,
                         int64_t column, float *cell) {
    if (!range_holds(slice.box.rows, row) || !range_holds(slice.box.columns, column))
        return;
    const void *voxels = array_at(slice, slice.box.frames.start, row, column);
    const int64_t count = smaller(preview->step, slice.box.columns.stop - column);
    float sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += sample_load(slice.type, voxels, i);
    const struct volume *volume = &preview->volume;
    *cell = sum / (float)count;
    if (slice.type == volume->type)
        *cell = (float)(volume_offset(volume) + volume_scale(volume) * *cell);
}

static void collect_row(const struct preview *preview, struct array slice, int64_t row,
                        float *cells) {
    if (!range_holds(slice.box.rows, row))
        return;
    for (int64_t x = 0; x < preview->width; x++)
        collect_cell(preview, slice, row, x * preview->step, &cells[x]);
}

/* From left to right. */
enum section {
    SECTION_SLICE,
    SECTION_RIVAL,
    SECTION_ALONG_ROWS,
    SECTION_ALONG_COLUMNS,
    SECTION_COUNT
};

static float *section_values(const struct preview *preview, enum section section) {
    if (section == SECTION_SLICE)
        return preview->values;
    if (section == SECTION_RIVAL)
        return preview->values + own_count(preview);
    float *along_rows = preview->values + preview->height * preview->width;
    return section == SECTION_ALONG_ROWS ? along_rows
                                         : along_rows + preview->depth * preview->width;
}

static void collect_slice(struct preview *preview, struct array slice, enum section section) {
    for (int64_t y = 0; y < preview->height; y++)
        collect_row(preview, slice, y * preview->step,
                    section_values(preview, section) + y * preview->width);
}

static void collect_layer(struct preview *preview, struct array slice, int64_t layer) {
    if (layer == preview->layers / 2)
        collect_slice(preview, slice, SECTION_SLICE);
    if (layer % preview->layer_step != 0)
        return;
    const int64_t line = layer / preview->layer_step;
    float *along_row = section_values(preview, SECTION_ALONG_ROWS) + line * preview->width;
    float *along_column = section_values(preview, SECTION_ALONG_COLUMNS) + line * preview->height;
    collect_row(preview, slice, preview->volume.rows / 2, along_row);
    for (int64_t y = 0; y < preview->height; y++)
        collect_cell(preview, slice, y * preview->step, preview->volume.columns / 2,
                     &along_column[y]);
}

static int64_t layer_of(const struct preview *preview, int64_t slice) {
    return (slice - preview->first) / preview->stride;
}

bool preview_shows(const struct preview *preview, int64_t slice) {
    const int64_t layer = layer_of(preview, slice);
    if (slice < preview->first || slice % preview->stride != 0 || layer >= preview->layers)
        return false;
    return layer == preview->layers / 2 || layer % preview->layer_step == 0;
}

void preview_collect(struct preview *preview, struct array voxels) {
    assert(preview->values && voxels.type == preview->volume.type);
    for (int64_t slice = voxels.box.frames.start; slice < voxels.box.frames.stop; slice++)
        if (preview_shows(preview, slice))
            collect_layer(preview, array_frames(voxels, (struct range){slice, slice + 1}),
                          layer_of(preview, slice));
}

void preview_merge(struct preview *preview, const struct preview *part) {
    for (int64_t i = 0; i < own_count(preview); i++)
        if (part->values[i] != 0)
            preview->values[i] = part->values[i];
}

int64_t preview_shown_slice(const struct preview *preview) {
    return preview->first + preview->layers / 2 * preview->stride;
}

void preview_collect_rival(struct preview *preview, struct array voxels) {
    assert(preview->values && voxels.type == SAMPLE_FLOAT32);
    collect_slice(preview, voxels, SECTION_RIVAL);
}

static bool is_drawn(const struct preview *preview, enum section section) {
    return section != SECTION_RIVAL || preview->rival;
}

/* Each section has its true shape, but that a thin or a long one is kept in bounds. The panels lie
 * side by side, each with room for its label. Gives the width of them all. */
static int lay_out(const struct preview *preview, int zoom, struct panel panels[SECTION_COUNT]) {
    const struct volume *volume = &preview->volume;
    const int64_t side = larger(preview->width, preview->height) * zoom;
    const int64_t depth = clamped(side * preview->layers / larger(volume->rows, volume->columns),
                                  LEAST_DEPTH, larger(side, MOST_SIDE));
    int left = MARGIN;
    for (enum section section = 0; section < SECTION_COUNT; section++) {
        const bool is_slice = section == SECTION_SLICE || section == SECTION_RIVAL;
        const int64_t columns = section == SECTION_ALONG_COLUMNS ? preview->height : preview->width;
        panels[section] =
            (struct panel){.values = section_values(preview, section),
                           .rows = is_slice ? preview->height : preview->depth,
                           .columns = columns,
                           .left = left,
                           .top = 2 * MARGIN + LETTER_HEIGHT,
                           .width = (int)columns * zoom,
                           .height = (int)(is_slice ? preview->height * zoom : depth)};
        if (is_drawn(preview, section))
            left += (int)larger(panels[section].width, LABEL_WIDTH) + MARGIN;
    }
    return left;
}

static struct phrase label_of(const struct preview *preview, enum section section) {
    const int64_t slice = preview->label_first + preview->layers / 2 * preview->label_step;
    struct phrase label = {""};
    if (section == SECTION_SLICE)
        text_append(label.text, sizeof label.text, "%s %lld", preview->label, (long long)slice);
    else if (section == SECTION_RIVAL)
        text_append(label.text, sizeof label.text, "%s", preview->rival);
    else if (section == SECTION_ALONG_ROWS)
        text_append(label.text, sizeof label.text, "section at y = %lld",
                    (long long)preview->volume.rows / 2);
    else
        text_append(label.text, sizeof label.text, "section at x = %lld",
                    (long long)preview->volume.columns / 2);
    return label;
}

static status draw(const struct preview *preview, const char *caption, struct picture *picture) {
    const struct volume *volume = &preview->volume;
    const int zoom = (int)divide_up(LEAST_SIDE, larger(preview->width, preview->height));
    struct panel panels[SECTION_COUNT];
    const int width = lay_out(preview, zoom, panels);
    const int height = (int)larger(panels[SECTION_SLICE].height, panels[SECTION_ALONG_ROWS].height);
    const int bar_top = 3 * MARGIN + LETTER_HEIGHT + height;
    const int bottom = bar_top + LETTER_HEIGHT + MARGIN;
    const status result = picture_create((int)larger(width, 3 * LEAST_SIDE),
                                         bottom + LETTER_HEIGHT + MARGIN, BACKGROUND_GREY, picture);
    if (result)
        return result;
    float window[2];
    picture_choose_window(preview->values, own_count(preview), window);
    for (enum section section = 0; section < SECTION_COUNT; section++) {
        if (!is_drawn(preview, section))
            continue;
        picture_label(picture, panels[section].left, MARGIN, label_of(preview, section).text);
        picture_paint(picture, &panels[section], window);
    }
    const struct scale_bar bar = {.left = MARGIN,
                                  .top = bar_top,
                                  .width = (int)larger(panels[SECTION_SLICE].width, LEAST_SIDE),
                                  .zoom = (double)zoom / (double)preview->step,
                                  .voxel_size = volume->voxel_size};
    picture_scale_bar(picture, &bar);
    char label[256];
    snprintf(label, sizeof label, "%s, grey %.3g to %.3g %s", caption, window[0], window[1],
             volume_units(volume));
    picture_label(picture, MARGIN, bottom, label);
    if (preview->verdict) {
        const int letters = snprintf(label, sizeof label, "geometry %s", preview->verdict);
        picture_label(picture, picture->width - MARGIN - letters * LETTER_WIDTH, bar_top, label);
    }
    return STATUS_OK;
}

status preview_draw(const struct ranks *ranks, struct preview *preview, const char *caption,
                    struct picture *picture) {
    /* Each cell was set by one rank. */
    ranks_reduce(ranks, preview->values, (int)value_count(preview), SAMPLE_FLOAT32, REDUCE_SUM);
    return ranks->rank == 0 ? draw(preview, caption, picture) : STATUS_OK;
}
