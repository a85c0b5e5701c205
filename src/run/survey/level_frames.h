/* Shows projections as a detector with no roll and no shifts would have seen them. Its columns lie
 * along the axis, and each is numbered by where it crosses the central row, so a centre that is
 * found on it is the one that --center takes. Not collective. */
#ifndef RUN_SURVEY_LEVEL_FRAMES_H
#define RUN_SURVEY_LEVEL_FRAMES_H

#include "io/scan/scan_file.h"
#include "tomo/grid.h"
#include "tomo/resample/resample_passes.h"

struct level_frame {
    int columns, rows;
    const float *values;           /* line integrals, of a band of the real detector's rows */
    struct pixel_form column, row; /* where a level pixel lies in that band */
};

/* Interpolates linearly. Beyond the detector, its edge repeats. */
static inline float level_frame_at(const struct level_frame *frame, float column, float row) {
    const float x =
        confined(pixel_form_at(frame->column, column, row), 0, (float)(frame->columns - 1));
    const float y = confined(pixel_form_at(frame->row, column, row), 0, (float)(frame->rows - 1));
    const int left = (int)x;
    const int right = within(left + 1, frame->columns);
    const float *above = frame->values + (int64_t)y * frame->columns;
    const float *below = frame->values + (int64_t)within((int)y + 1, frame->rows) * frame->columns;
    const float upper = above[left] + (x - (float)left) * (above[right] - above[left]);
    const float under = below[left] + (x - (float)left) * (below[right] - below[left]);
    return upper + (y - (float)(int)y) * (under - upper);
}

struct level_visit {
    struct range rows; /* the level ones that are wanted */
    double pivot;      /* the column at which level and real rows have the same numbers */
    /* Gets each projection in turn, with its place in the list. */
    void (*take)(void *context, int64_t place, const struct level_frame *frame);
    void *context;
};

/* `projections` count among those in use, and ascend. */
status level_frames_visit(const struct scan_file *file, const struct level_visit *visit,
                          const int64_t *projections, int64_t count, int threads);

#endif
