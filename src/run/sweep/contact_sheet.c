#include "run/sweep/contact_sheet.h"

#include "core/observer.h"
#include "io/frames/workers.h"
#include "io/report/picture.h"
#include "mpi/placement.h"

#include <stdio.h>
#include <stdlib.h>

enum { SHEET_SIDE = 2600, LEAST_TILE = 120, MOST_TILE = 600, GAP = 12, FRAME = 4 };
/* Noise and interpolation move a slice's sharpness by up to this share. */
static const double sharpness_doubt = 0.02;

struct sheet {
    const struct sweep_plan *plan;
    const struct volume_output *output;
    const struct volume *volume;
    int across, step, zoom; /* tiles in a row; voxels to a cell; pixels to a cell */
    int64_t width, height;  /* a tile's cells */
    float *tiles;
    double *sharpness;
};

static void shrink(const struct sheet *sheet, const float *slice, float *tile) {
    const struct volume *volume = sheet->volume;
    const float share = (float)volume_scale(volume) / (float)(sheet->step * sheet->step);
    for (int64_t y = 0; y < sheet->height; y++) {
        for (int64_t x = 0; x < sheet->width; x++) {
            float sum = 0;
            for (int64_t row = y * sheet->step; row < (y + 1) * sheet->step; row++)
                for (int64_t column = x * sheet->step; column < (x + 1) * sheet->step; column++)
                    sum += slice[smaller(row, volume->rows - 1) * volume->columns +
                                 smaller(column, volume->columns - 1)];
            tile[y * sheet->width + x] = (float)volume_offset(volume) + share * sum;
        }
    }
}

static status look_at(const void *self, int64_t slice, struct buffers *own) {
    const struct sheet *sheet = self;
    const struct volume *volume = sheet->volume;
    const int64_t count = volume->rows * volume->columns;
    status result = scratch_reserve(&own->data, count * (int64_t)sizeof(float));
    float *voxels = (float *)own->data.data;
    if (!result)
        result = volume_output_read(sheet->output, slice, voxels);
    if (result)
        return result;
    if (volume->type != SAMPLE_FLOAT32)
        samples_widen(volume->type, voxels, count);
    shrink(sheet, voxels, sheet->tiles + slice * sheet->width * sheet->height);
    sheet->sharpness[slice] =
        sweep_plan_sharpness(sheet->plan, slice, voxels, volume->rows, volume->columns);
    return STATUS_OK;
}

static status look_at_all(const struct job *job, const struct sheet *sheet) {
    return workers_run(
        placement_slab(sheet->volume->slices, 1, job->ranks->rank, job->ranks->size),
        smaller(budget_host_left(&job->budget) / 4 / volume_slice_bytes(sheet->volume),
                job->threads),
        look_at, sheet);
}

static status draw(const struct sheet *sheet, int64_t sharpest, const char *place,
                   struct picture *picture) {
    const struct volume *volume = sheet->volume;
    const int64_t cells = sheet->width * sheet->height;
    struct panel panel = {.rows = sheet->height,
                          .columns = sheet->width,
                          .width = (int)sheet->width * sheet->zoom,
                          .height = (int)sheet->height * sheet->zoom};
    const int pitch = (int)larger(panel.width, LEAST_TILE) + GAP;
    const int line = panel.height + LETTER_HEIGHT + 2 * GAP;
    const int bottom = GAP + line * (int)divide_up(volume->slices, sheet->across);
    const char *word = swept_names(volume->swept).word;
    const bool has_focus = swept_has_focus(volume->swept);
    char label[96];
    if (has_focus)
        snprintf(label, sizeof label, "%s, sharpest at %s %.10g", place, word,
                 volume->trials[sharpest]);
    else
        snprintf(label, sizeof label, "%s, by %s", place, word);
    const status result = picture_create(
        GAP + (int)larger(sheet->across * pitch, (int64_t)strlen(label) * LETTER_WIDTH + GAP),
        bottom + 2 * (LETTER_HEIGHT + GAP), BACKGROUND_GREY, picture);
    if (result)
        return result;
    const struct scale_bar bar = {.left = GAP,
                                  .top = bottom,
                                  .width = panel.width,
                                  .zoom = (double)sheet->zoom / sheet->step,
                                  .voxel_size = volume->voxel_size};
    picture_scale_bar(picture, &bar);
    picture_label(picture, GAP, bottom + LETTER_HEIGHT + GAP, label);
    float window[2];
    picture_choose_window(sheet->tiles + sharpest * cells, cells, window);
    for (int slice = 0; slice < volume->slices; slice++) {
        panel.values = sheet->tiles + slice * cells;
        panel.left = GAP + slice % sheet->across * pitch;
        panel.top = GAP + slice / sheet->across * line + LETTER_HEIGHT + GAP / 2;
        const bool is_marked = has_focus && slice == sharpest;
        for (int y = -FRAME; y < panel.height + FRAME && is_marked; y++)
            for (int x = -FRAME; x < panel.width + FRAME; x++)
                picture_set(picture, panel.left + x, panel.top + y, 255);
        snprintf(label, sizeof label, "%.8g%s", volume->trials[slice],
                 is_marked && pitch > 18 * LETTER_WIDTH ? " sharpest" : "");
        picture_label(picture, panel.left, panel.top - LETTER_HEIGHT - GAP / 2, label);
        picture_paint(picture, &panel, window);
    }
    return STATUS_OK;
}

/* Steps of an angle may move the sample by far less than a pixel, which steps of the centre seldom
 * do. */
static void warn_of_rivals(struct observer *observer, const struct sheet *sheet, int64_t sharpest) {
    const struct volume *volume = sheet->volume;
    struct range rivals = {sharpest, sharpest + 1};
    for (int64_t slice = 0; slice < volume->slices; slice++)
        if (sheet->sharpness[slice] >= (1 - sharpness_doubt) * sheet->sharpness[sharpest])
            rivals = range_hull(rivals, (struct range){slice, slice + 1});
    if (volume->swept != SWEPT_CENTER && range_length(rivals) > 1)
        log_warning(observer,
                    "sharpness cannot tell --%s %.10g to %.10g apart, as they differ by under "
                    "%.0f%%; compare small details in the slices",
                    swept_names(volume->swept).option, volume->trials[rivals.start],
                    volume->trials[rivals.stop - 1], 100 * sharpness_doubt);
}

static void tell_of_sharpest(struct observer *observer, const struct sheet *sheet,
                             int64_t sharpest) {
    const struct volume *volume = sheet->volume;
    const struct swept_names names = swept_names(volume->swept);
    const double value = volume->trials[sharpest];
    log_info(observer, "sharpest: %s %.10g, slice %lld; --%s %.10g reconstructs with it",
             names.word, value, (long long)sharpest, names.option, value);
    if (volume->slices > 2 && (sharpest == 0 || sharpest == volume->slices - 1))
        log_warning(
            observer,
            "the sharpest slice is at an end of the sweep, so the best --%s may lie beyond it",
            names.option);
    warn_of_rivals(observer, sheet, sharpest);
}

/* Gives the value of the sharpest slice. */
static double conclude(struct sink *sink, const struct sheet *sheet, const char *place) {
    const struct volume *volume = sheet->volume;
    int64_t sharpest = 0;
    for (int64_t slice = 1; slice < volume->slices; slice++)
        sharpest = sheet->sharpness[slice] > sheet->sharpness[sharpest] ? slice : sharpest;
    const double value = volume->trials[sharpest];
    if (swept_has_focus(volume->swept))
        tell_of_sharpest(sink->job->observer, sheet, sharpest);
    if (sink->job->ranks->rank != 0 || !sink->job->settings->reporting.preview)
        return value;
    if (draw(sheet, sharpest, place, &sink->picture))
        log_warning(sink->job->observer, "there is no contact sheet: %s", status_message());
    return value;
}

status contact_sheet_make(struct sink *sink, const struct sweep_plan *plan, const char *place,
                          double *sharpest) {
    const struct ranks *ranks = sink->job->ranks;
    const struct volume *volume = sink_volume(sink);
    const int64_t longer = larger(volume->rows, volume->columns);
    struct sheet sheet = {.plan = plan,
                          .output = &sink->output,
                          .volume = volume,
                          .across = (int)ceil(sqrt((double)volume->slices))};
    const int64_t tile = clamped(SHEET_SIDE / sheet.across, LEAST_TILE, MOST_TILE);
    sheet.step = (int)divide_up(longer, tile);
    sheet.zoom = (int)larger(1, smaller(tile, MOST_TILE / 2) / longer);
    sheet.width = divide_up(volume->columns, sheet.step);
    sheet.height = divide_up(volume->rows, sheet.step);
    const int64_t cells = volume->slices * sheet.width * sheet.height;
    sheet.tiles = memory_zeroed(cells, sizeof *sheet.tiles);
    sheet.sharpness = memory_zeroed(volume->slices, sizeof *sheet.sharpness);
    const struct need tiles = {.host = cells * (int64_t)sizeof *sheet.tiles};
    budget_take(&sink->job->budget, tiles);
    const bool has_room = sheet.tiles && sheet.sharpness;
    const status result = ranks_agree(ranks, has_room ? look_at_all(sink->job, &sheet)
                                                      : fail_memory("the contact sheet"));
    if (!result && has_room) {
        ranks_reduce(ranks, sheet.tiles, (int)cells, SAMPLE_FLOAT32, REDUCE_SUM);
        ranks_reduce(ranks, sheet.sharpness, (int)volume->slices, SAMPLE_FLOAT64, REDUCE_SUM);
        *sharpest = conclude(sink, &sheet, place);
    }
    budget_give_back(&sink->job->budget, tiles);
    free(sheet.tiles);
    free(sheet.sharpness);
    return result;
}
