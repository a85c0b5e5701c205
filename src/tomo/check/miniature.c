#include "tomo/check/miniature.h"

#include "core/memory.h"
#include "tomo/geometry/angles.h"
#include "tomo/geometry/geometry.h"
#include "tomo/grid.h"

#include <stdlib.h>

/* However little of the detector lies on one side of the axis, it is binned to this many widths. */
enum { MOST_WIDTHS = 4 };

/* Ascending, and as given unless they wrap round or go on for many turns. */
static struct folded_angle *sorted_angles(const struct scan *scan, bool *is_folded) {
    const int64_t count = scan->frames[ROLE_PROJECTION];
    struct folded_angle *sorted = memory_zeroed(count, sizeof *sorted);
    if (!sorted)
        return NULL;
    for (int64_t i = 0; i < count; i++)
        sorted[i] = (struct folded_angle){.angle = scan->angles[i], .index = i};
    qsort(sorted, (size_t)count, sizeof *sorted, compare_doubles);
    *is_folded = sorted[count - 1].angle - sorted[0].angle > 2.5 * PI;
    for (int64_t i = 1; i < count; i++)
        *is_folded |= sorted[i].angle - sorted[i - 1].angle > PI / 2;
    if (!*is_folded)
        return sorted;
    free(sorted);
    return angles_unroll(scan->angles, count);
}

/* Keeps one of the views that repeat an angle, and gives their number. */
static int64_t drop_repeats(struct folded_angle *sorted, int64_t count) {
    const double least_step = 0.25 * (sorted[count - 1].angle - sorted[0].angle) / (double)count;
    int64_t kept = 1;
    for (int64_t i = 1; i < count; i++)
        if (sorted[i].angle - sorted[kept - 1].angle > least_step)
            sorted[kept++] = sorted[i];
    return kept;
}

static status choose_views(const struct scan *scan, const struct geometry *geometry, int most,
                           struct miniature *miniature) {
    struct folded_angle *sorted = sorted_angles(scan, &miniature->is_folded);
    miniature->projections = memory_zeroed(most, sizeof *miniature->projections);
    miniature->angles = memory_zeroed(most, sizeof *miniature->angles);
    miniature->shifts = memory_zeroed(most, sizeof *miniature->shifts);
    if (!sorted || !miniature->projections || !miniature->angles || !miniature->shifts) {
        free(sorted);
        return fail_memory("the check");
    }
    const int64_t count = drop_repeats(sorted, geometry->count);
    miniature->views = (int)smaller(count, most);
    for (int view = 0; view < miniature->views; view++) {
        const struct folded_angle chosen =
            sorted[(count - 1) * view / larger(1, miniature->views - 1)];
        miniature->projections[view] = chosen.index;
        miniature->angles[view] = chosen.angle;
        miniature->shifts[view] = geometry_shift(geometry, chosen.index);
    }
    free(sorted);
    return STATUS_OK;
}

/* The rows, from a line's own, that it crosses in some view. */
static struct range rows_crossed(const struct miniature *miniature) {
    double least = INFINITY;
    double most = -INFINITY;
    for (int view = 0; view < miniature->views; view++) {
        least = fmin(least, miniature->shifts[view].rows);
        most = fmax(most, miniature->shifts[view].rows);
    }
    const double rise =
        fabs(sin(miniature->used.roll)) * miniature->columns / 2 / miniature->aspect;
    return (struct range){(int64_t)floor(least - rise), (int64_t)ceil(most + rise) + 1};
}

/* Only lines that stay on the detector are of use. */
static void choose_lines(int wanted, struct miniature *miniature) {
    const struct range crossed = rows_crossed(miniature);
    const struct range room = {-crossed.start, miniature->detector_rows - crossed.stop + 1};
    const struct trial_geometry *used = &miniature->used;
    if (used->divergence != 0) {
        const double row = used->central_row;
        if (row < (double)room.start - 0.5 || row > (double)room.stop - 0.5)
            return;
        miniature->line_offsets[miniature->lines++] = 0;
    }
    const int64_t count = smaller(wanted, range_length(room));
    for (int64_t i = 0; i < count; i++) {
        const int64_t row = room.start + middle_of_share(range_length(room), i, count);
        const double offset = ((double)row - used->central_row) / cos(used->roll);
        if (used->divergence == 0 || fabs(offset) > 1)
            miniature->line_offsets[miniature->lines++] = offset;
    }
}

static bool is_near_a_line(const struct miniature *miniature, struct range around, int row) {
    for (int line = 0; line < miniature->lines; line++) {
        const double offset = miniature->line_offsets[line] * cos(miniature->used.roll);
        if (range_holds(around, row - lround(miniature->used.central_row + offset)))
            return true;
    }
    return false;
}

static status choose_rows(int reach, struct miniature *miniature) {
    int *kept = miniature->kept_rows = memory_zeroed(miniature->detector_rows, sizeof(int));
    miniature->nearest_kept = memory_zeroed(miniature->detector_rows, sizeof(int));
    if (!kept || !miniature->nearest_kept)
        return fail_memory("the check");
    const struct range crossed = rows_crossed(miniature);
    const struct range around = {crossed.start - reach, crossed.stop + reach};
    for (int row = 0; row < miniature->detector_rows; row++)
        if (is_near_a_line(miniature, around, row))
            kept[miniature->rows++] = row;
    for (int row = 0, place = 0; row < miniature->detector_rows; row++) {
        if (place + 1 < miniature->rows && kept[place + 1] - row < row - kept[place])
            place++;
        miniature->nearest_kept[row] = place;
    }
    return STATUS_OK;
}

status miniature_create(const struct scan *scan, const struct miniature_request *request,
                        struct miniature *miniature) {
    assert(!scan->views && !scan->heights && scan->laminography == 0);
    assert(request->lines < MINIATURE_MOST_LINES);
    const double near_edge = fmin(request->center, (double)scan->columns - 1 - request->center);
    const int64_t width = larger((int64_t)(2 * near_edge), divide_up(scan->columns, MOST_WIDTHS));
    const int bin = (int)divide_up(width, request->most_columns);
    const int row_bin = (int)smaller(smaller(bin, MINIATURE_MOST_ROW_BIN), scan->rows);
    const double center = request->center + request->lean * scan->central_row_offset;
    const struct geometry geometry = geometry_of_scan(scan, center, bin, row_bin);
    *miniature = (struct miniature){
        .columns = (int)geometry.columns,
        .detector_rows = (int)geometry.rows,
        .bin = bin,
        .row_bin = row_bin,
        .aspect = geometry.orbit.aspect,
        .used = {.center = geometry.orbit.center,
                 .central_row = geometry.orbit.central_row,
                 .roll = scan->roll,
                 .lean = request->lean * row_bin / bin,
                 .divergence = scan_is_cone(scan) ? 1 / geometry.orbit.source : 0,
                 .stretch = 1}};
    status result = choose_views(scan, &geometry, request->most_views, miniature);
    if (result)
        return result;
    miniature->used.shifts = miniature->shifts;
    choose_lines(request->lines, miniature);
    result = choose_rows(request->reach, miniature);
    if (result)
        return result;
    const int64_t pixels = (int64_t)miniature->rows * miniature->columns;
    miniature->values = memory_zeroed(miniature->views * pixels, sizeof(float));
    return miniature->values ? STATUS_OK : fail_memory("the check");
}

void miniature_free(struct miniature *miniature) {
    free(miniature->projections);
    free(miniature->angles);
    free(miniature->shifts);
    free(miniature->kept_rows);
    free(miniature->nearest_kept);
    free(miniature->values);
    *miniature = (struct miniature){0};
}

float miniature_outlier_step(const struct miniature *miniature, const float *row) {
    float steps = 0;
#pragma omp simd reduction(+ : steps)
    for (int column = 1; column < miniature->columns; column++)
        steps += fabsf(row[column] - row[column - 1]);
    return 3 * steps / (float)miniature->columns;
}

/* How far a pixel lies below both of its neighbours. */
static float dip_at(const float *row, int column) {
    return lower(row[column - 1], row[column + 1]) - row[column];
}

/* How far a pixel lies below all but one of the eight around it in the sinogram. */
static float pit_at(const float *const rows[3], int column) {
    float lowest = INFINITY;
    float second = INFINITY;
    for (int i = 0; i < 9; i++) {
        const float value = i == 4 ? INFINITY : rows[i / 3][column + i % 3 - 1];
        second = lower(second, higher(lowest, value));
        lowest = lower(lowest, value);
    }
    return second - rows[1][column];
}

/* A zinger is bright, so it is a dip, and much deeper than the usual step between pixels. A dip
 * that the next view shares is the detector's or the sample's, unless it is just two pixels. */
static void remove_zingers(const struct miniature *miniature, int view, int kept) {
    const int views = miniature->views;
    float *row = miniature_row(miniature, view, kept);
    const float *next = miniature_row(miniature, (view + 1) % views, kept);
    const float *const rows[3] = {miniature_row(miniature, (view + views - 1) % views, kept), row,
                                  next};
    const float deepest = miniature_outlier_step(miniature, row);
    for (int column = 1; column + 1 < miniature->columns; column++) {
        const float rim = higher(row[column - 1], row[column + 1]);
        if (!(rim - row[column] > deepest))
            continue;
        if (dip_at(row, column) > deepest + higher(0, dip_at(next, column)))
            row[column] = (row[column - 1] + row[column + 1]) / 2;
        else if (pit_at(rows, column) > deepest)
            row[column] = rim;
    }
}

void miniature_remove_zingers(struct miniature *miniature) {
    for (int kept = 0; kept < miniature->rows; kept++)
        for (int view = 0; view < miniature->views; view++)
            remove_zingers(miniature, view, kept);
}
