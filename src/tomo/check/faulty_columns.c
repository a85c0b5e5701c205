#include "tomo/check/faulty_columns.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    WIDEST_SPIKE = 4,
    WIDEST_RUN = 6,  /* of faulty columns */
    MARGIN = 3,      /* columns on each side, which show that a spike's sides are sheer */
    LEAST_BLINKS = 4 /* a thin wire passes a column twice in a turn */
};

struct column_history {
    int64_t spikes;
    int64_t blinks;     /* spikes that the view before does not have */
    int64_t view_after; /* the last spike */
    bool is_faulty;
};

/* The width of the spike that begins at `first`, or 0. The slope beside it is taken a column away,
 * because rebinning blurs its sides. */
static int spike_width(const float *line, int columns, int first, float least) {
    const float rise = line[first] - line[first - 1];
    if (!(fabsf(rise) > least) || fabsf(rise) < 3 * fabsf(line[first - 2] - line[first - 3]))
        return 0;
    for (int stop = first + 1; stop <= first + WIDEST_SPIKE && stop + MARGIN <= columns; stop++) {
        const float fall = (line[stop - 1] - line[stop]) * copysignf(1, rise);
        const bool is_back = fabsf(line[stop] - line[first - 1]) < 0.6F * fmaxf(fabsf(rise), fall);
        if (is_back && fall > least && fall > 3 * fabsf(line[stop + 2] - line[stop + 1]))
            return stop - first;
    }
    return 0;
}

static void note_spikes(const float *line, int columns, float least, int64_t view,
                        struct column_history *histories) {
    for (int first = MARGIN; first < columns - MARGIN; first++) {
        const int width = spike_width(line, columns, first, least);
        for (int column = first; column < first + width; column++) {
            histories[column].spikes++;
            histories[column].blinks += histories[column].view_after != view;
            histories[column].view_after = view + 1;
        }
        first += width;
    }
}

/* Thin wires in the sample blink too as they pass, but in all columns alike. Gives whether any
 * column is faulty. */
static bool mark_faulty(struct column_history *histories, int columns, int64_t views) {
    bool has_fault = false;
    for (int column = 0; column < columns; column++) {
        struct column_history *own = &histories[column];
        const int64_t around = larger(histories[larger(column - WIDEST_RUN, 0)].blinks,
                                      histories[smaller(column + WIDEST_RUN, columns - 1)].blinks);
        const int64_t least_blinks = larger(LEAST_BLINKS, views / 12) + 3 * around;
        own->is_faulty = 10 * own->spikes > 9 * views || own->blinks >= least_blinks;
        has_fault |= own->is_faulty;
    }
    return has_fault;
}

/* Across each run of faulty columns. A wider run is the noise behind a dense part of the sample. */
static void bridge(float *line, int columns, const struct column_history *histories) {
    for (int first = MARGIN; first < columns; first++) {
        int width = 0;
        while (histories[first + width].is_faulty)
            width++;
        const float left = line[first - 1];
        const float slope = (line[first + width] - left) / (float)(width + 1);
        for (int i = 0; i < width && width <= WIDEST_RUN; i++)
            line[first + i] = left + slope * (float)(i + 1);
        first += width;
    }
}

status faulty_columns_mend(const struct miniature *miniature) {
    const int columns = miniature->columns;
    struct column_history *histories = memory_zeroed(columns, sizeof *histories);
    if (!histories)
        return fail_memory("the check");
    for (int kept = 0; kept < miniature->rows; kept++) {
        memset(histories, 0, (size_t)columns * sizeof *histories);
        for (int view = 0; view < miniature->views; view++) {
            const float *row = miniature_row(miniature, view, kept);
            note_spikes(row, columns, miniature_outlier_step(miniature, row), view, histories);
        }
        const bool has_fault = mark_faulty(histories, columns, miniature->views);
        for (int view = 0; view < miniature->views && has_fault; view++)
            bridge(miniature_row(miniature, view, kept), columns, histories);
    }
    free(histories);
    return STATUS_OK;
}
