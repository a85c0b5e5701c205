#include "run/particles/align/align_preview.h"

#include "core/numbers.h"
#include "io/frames/mrc.h"
#include "io/report/picture.h"

#include <stdio.h>

enum { SIDE = 144, MARGIN = 6, CELL_HEIGHT = SIDE + LETTER_HEIGHT + 2 * MARGIN, MOST_SHOWN = 400 };

static void draw_class(struct picture *picture, const float *image, int box, int left, int top) {
    struct mrc_statistics range = MRC_NO_STATISTICS;
    mrc_tally(image, (int64_t)box * box, &range);
    const double gain = range.most > range.least ? 255 / (range.most - range.least) : 0;
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++)
            picture_set(
                picture, left + x, top + y,
                (uint8_t)(gain * (image[y * box / SIDE * box + x * box / SIDE] - range.least)));
}

status align_preview_save(const float *averages, const int64_t *members, int classes,
                          const struct particle_set *set, const char *path) {
    const int shown = (int)smaller(classes, MOST_SHOWN);
    const int across = (int)smaller(shown, (int64_t)ceil(sqrt(1.6 * shown)));
    const int bottom = (int)divide_up(shown, across) * CELL_HEIGHT + MARGIN;
    struct picture picture;
    status result = picture_create(across * (SIDE + MARGIN) + MARGIN,
                                   bottom + LETTER_HEIGHT + MARGIN, BACKGROUND_DARK, &picture);
    for (int i = 0; i < shown && !result; i++) {
        const int left = MARGIN + i % across * (SIDE + MARGIN);
        const int top = MARGIN + i / across * CELL_HEIGHT;
        char label[48];
        snprintf(label, sizeof label, "%d: %lld", i + 1, (long long)members[i]);
        picture_label(&picture, left, top, label);
        if (members[i] > 0)
            draw_class(&picture, averages + (int64_t)i * set->box * set->box, set->box, left,
                       top + LETTER_HEIGHT + MARGIN / 2);
    }
    if (result)
        return result;
    const struct scale_bar bar = {.left = MARGIN,
                                  .top = bottom,
                                  .width = SIDE,
                                  .zoom = (double)SIDE / set->box,
                                  .voxel_size = 1e-4 * set->pixel_size};
    picture_scale_bar(&picture, &bar);
    result = picture_save(&picture, path);
    picture_destroy(&picture);
    return result;
}
