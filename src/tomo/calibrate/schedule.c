#include "tomo/calibrate/schedule.h"

#include "tomo/calibrate/fit.h"

enum {
    COARSEST = 32,
    SQUARE = 64,     /* the longer side of the finest level with square pixels */
    MIDDLING = 160,  /* columns on the way to the wide level */
    LONG_SIDE = 512, /* of the tall level and the wide one */
    SHORT_SIDE = 24, /* of the wide one */
    LEAST_ROWS = 12  /* fewer show no roll, and are taken as one */
};

/* A finer level than the pixels over this would only add noise. */
static const double least_scale = 1.5;
/* With more columns for each view of a half turn, a view would mostly be compared with itself. */
static const double columns_for_a_view = 1.5;
/* A further level must be so much finer. */
static const double least_refinement = 1.3;

static int finest_columns(const struct binned_scan *binned) {
    const double views = binned->grid.frames / (binned->is_full_turn ? 2.0 : 1.0);
    const double useful =
        fmin((double)binned->scan.columns / least_scale, columns_for_a_view * views);
    return (int)smaller(clamped((int64_t)useful, FIT_LEAST_COLUMNS, LONG_SIDE),
                        binned->grid.columns);
}

static int finest_rows(const struct binned_scan *binned) {
    if (binned->grid.rows < LEAST_ROWS)
        return 1;
    const int64_t useful = (int64_t)((double)binned->scan.rows / least_scale);
    return (int)smaller(clamped(useful, LEAST_ROWS, LONG_SIDE), binned->grid.rows);
}

/* The rows that make square pixels, as far as there are neither too few nor too many. */
static int64_t square_rows(const struct scan *scan, int64_t columns) {
    const double height = (double)scan->rows * scan_pixel_aspect(scan);
    return clamped(lround((double)columns * height / (double)scan->columns), LEAST_ROWS, columns);
}

static void add_stage(const struct binned_scan *binned, int64_t columns, int64_t rows,
                      struct schedule *schedule) {
    const struct grid grid = {.columns = (int)smaller(columns, finest_columns(binned)),
                              .rows = (int)smaller(rows, finest_rows(binned)),
                              .frames = binned->grid.frames};
    struct grid most = {0};
    for (int i = 0; i < schedule->count; i++) {
        most.columns = (int)larger(most.columns, schedule->stages[i].grid.columns);
        most.rows = (int)larger(most.rows, schedule->stages[i].grid.rows);
    }
    if (grid.columns < least_refinement * most.columns && grid.rows < least_refinement * most.rows)
        return;
    assert(schedule->count < SCHEDULE_MOST_STAGES);
    schedule->stages[schedule->count++] =
        (struct stage){.grid = grid,
                       .refines_columns = grid.columns >= most.columns,
                       .refines_rows = grid.rows >= most.rows && grid.rows > 1,
                       .matches_outline = grid.columns <= SQUARE && grid.rows <= SQUARE};
}

struct schedule schedule_for(const struct binned_scan *binned) {
    struct schedule schedule = {0};
    add_stage(binned, COARSEST, square_rows(&binned->scan, COARSEST), &schedule);
    add_stage(binned, SQUARE, square_rows(&binned->scan, SQUARE), &schedule);
    add_stage(binned, COARSEST, LONG_SIDE, &schedule);
    add_stage(binned, MIDDLING, SHORT_SIDE, &schedule);
    add_stage(binned, LONG_SIDE, SHORT_SIDE, &schedule);
    for (int i = 0; i < schedule.count; i++) {
        struct stage *stage = &schedule.stages[i];
        stage->has_most_columns = least_refinement * stage->grid.columns > finest_columns(binned);
        stage->has_most_rows = least_refinement * stage->grid.rows > finest_rows(binned);
    }
    return schedule;
}
