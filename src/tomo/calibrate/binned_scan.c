#include "tomo/calibrate/binned_scan.h"

#include "core/memory.h"
#include "tomo/geometry/angles.h"

/* Along each side. Fewer than the most only for the memory's sake. */
enum { LEAST_PIXELS = 64, MOST_PIXELS = 640 };
enum { STRIPS = 48, JUDGED_VIEWS = 32 };
/* Air holds less than this share of the fullest strip. */
static const double most_in_air = 0.08;

static void bin_to(int64_t most_pixels, struct binned_scan *binned) {
    const struct scan *scan = &binned->scan;
    binned->bin = (int)divide_up(scan->columns, most_pixels);
    binned->row_bin = (int)divide_up(scan->rows, most_pixels);
    binned->grid = (struct grid){.columns = (int)(scan->columns / binned->bin),
                                 .rows = (int)(scan->rows / binned->row_bin),
                                 .frames = (int)scan->frames[ROLE_PROJECTION]};
}

int64_t binned_scan_bytes(const struct binned_scan *binned) {
    return grid_size(binned->grid) * (int64_t)sizeof(float);
}

status binned_scan_outline(const struct scan *scan, int64_t memory, struct binned_scan *binned) {
    *binned = (struct binned_scan){.scan = *scan};
    for (int64_t most = MOST_PIXELS; most >= LEAST_PIXELS; most = most * 3 / 4) {
        bin_to(most, binned);
        if (binned_scan_bytes(binned) < memory / 2)
            break;
    }
    struct coverage coverage = {0};
    const status result = angles_coverage(scan->angles, binned->grid.frames, &coverage);
    binned->is_full_turn = coverage.full_turn;
    return result;
}

/* The mean of one of the narrow strips into which a frame's columns are cut. */
static double strip_mean(const struct binned_scan *binned, int view, int strip) {
    const struct grid grid = binned->grid;
    const int first = grid.columns * strip / STRIPS;
    const int stop = (int)larger(first + 1, grid.columns * (strip + 1) / STRIPS);
    double sum = 0;
    for (int row = 0; row < grid.rows; row++)
        for (int column = first; column < stop; column++)
            sum += binned->values[grid_place(grid, column, row, view)];
    return sum / grid.rows / (stop - first);
}

struct sides {
    double fuller, emptier;
};

/* In a full turn, all of the sample passes the side that is far from the axis. */
static struct sides sides_of(const struct binned_scan *binned, double axis, int view) {
    const double left = strip_mean(binned, view, 0);
    const double right = strip_mean(binned, view, STRIPS - 1);
    const double far = 2 * axis < (double)binned->scan.columns ? right : left;
    return (struct sides){.fuller = binned->is_full_turn ? far : fmax(left, right),
                          .emptier = fmin(left, right)};
}

static bool has_air_at_sides(const struct binned_scan *binned, double axis) {
    double at_sides = 0;
    double at_most = 0;
    for (int i = 0; i < JUDGED_VIEWS; i++) {
        const int view = (int)middle_of_share(binned->grid.frames, i, JUDGED_VIEWS);
        double fullest = 0;
        for (int strip = 0; strip < STRIPS; strip++)
            fullest = fmax(fullest, strip_mean(binned, view, strip));
        at_most += fullest;
        at_sides += sides_of(binned, axis, view).fuller;
    }
    return at_sides < most_in_air * at_most;
}

void binned_scan_find_air(struct binned_scan *binned, double axis, int threads) {
    const struct grid grid = binned->grid;
    binned->is_enclosed = has_air_at_sides(binned, axis);
    if (!binned->is_enclosed)
        return;
#pragma omp parallel for num_threads(threads)
    for (int view = 0; view < grid.frames; view++) {
        const double air = sides_of(binned, axis, view).emptier;
        float *frame = binned->values + grid_place(grid, 0, 0, view);
        for (int pixel = 0; pixel < grid.rows * grid.columns; pixel++)
            frame[pixel] -= (float)air;
    }
}

void binned_scan_free(struct binned_scan *binned) {
    if (binned->values)
        memory_unmap(binned->values, binned_scan_bytes(binned));
    binned->values = NULL;
}
