/* In each plane, a column's rays all cross between the same two lines of voxels, at heights that
 * are linear in the row. So the lines are blended once, and each ray reads two values. */
#include "cpu/tomo/rays_upright.h"

/* Fewer rows fill no vector, and more would not fit the stack. */
enum { LEAST_ROWS = 8, MOST_LENGTH = 4096 };

bool upright_suits(const struct ray_job *job) {
    const int64_t rows = range_length(job->projections.box.rows);
    return job->is_upright && rows >= LEAST_ROWS && rows <= MOST_LENGTH &&
           range_length(job->voxels.box.frames) + RAY_PADDING <= MOST_LENGTH;
}

struct fan {
    int rows;
    enum ray_axis axis;
    struct ray_walk walk;  /* of the first row, but for the planes of all */
    struct ray_track last; /* the last row's along z */
};

FORMULA struct fan fan_of(const struct ray_job *job, int frame, int column) {
    const struct ray_view *view = ray_view_of(job, frame);
    const int rows = (int)range_length(job->projections.box.rows);
    const struct ray first = ray_of_pixel(job, view, column, 0);
    const struct ray last = ray_of_pixel(job, view, column, rows - 1);
    struct fan fan = {.rows = rows,
                      .axis = first.axis,
                      .walk = ray_walk_of(job, &first),
                      .last = ray_walk_of(job, &last).z};
    fan.walk.first = 0;
    fan.walk.stop = grid_facing(grid_of_box(job->voxels.box), fan.axis).columns;
    ray_walk_narrow(&fan.walk, fan.walk.y);
    return fan;
}

/* Where the fan crosses a plane. */
struct cut {
    struct ray_crossing at;   /* of the first row */
    struct ray_track heights; /* whose steps are the rows */
    int first, stop;          /* the rows that meet a voxel */
    int low, high;            /* the places in a line that it reads, with both ends */
};

FORMULA struct cut cut_at(const struct fan *fan, int plane) {
    const float first = fan->walk.z.start + (float)plane * fan->walk.z.slope;
    const float last = fan->last.start + (float)plane * fan->last.slope;
    const int span = fan->last.span;
    struct cut cut = {.at = ray_crossing_at(&fan->walk, plane),
                      .heights = {.start = first,
                                  .slope = (last - first) / (float)(fan->rows - 1),
                                  .span = span}};
    struct ray_walk rows = {.first = 0, .stop = fan->rows};
    ray_walk_narrow(&rows, cut.heights);
    cut.first = rows.first;
    cut.stop = rows.stop;
    /* One more on each side allows for rounding. */
    const int last_index = ray_cell_at(fan->last, (float)plane).index;
    cut.low = (int)larger(smaller(cut.at.z.index, last_index) - 1, 0);
    cut.high = (int)smaller(larger(cut.at.z.index, last_index) + 1, span) + 1;
    return cut;
}

FUSED_CLONES void upright_sum(const struct ray_job *job, int frame, int column) {
    const struct fan fan = fan_of(job, frame, column);
    float line[MOST_LENGTH];
    float sums[MOST_LENGTH];
    memset(sums, 0, (size_t)fan.rows * sizeof *sums);
    for (int plane = fan.walk.first; plane < fan.walk.stop; plane++) {
        const struct cut cut = cut_at(&fan, plane);
        if (cut.first >= cut.stop)
            continue;
        const float *near = job->scratch + cut.at.line;
        const float *far = near + fan.walk.strides.rows;
#pragma omp simd
        for (int z = cut.low; z <= cut.high; z++)
            line[z] = ray_blend(near[z], far[z], cut.at.y.fraction);
#pragma omp simd
        for (int row = cut.first; row < cut.stop; row++) {
            const struct ray_cell z = ray_cell_at(cut.heights, (float)row);
            sums[row] += ray_blend(line[z.index], line[z.index + 1], z.fraction);
        }
    }
    const struct ray_view *view = ray_view_of(job, frame);
    for (int row = 0; row < fan.rows; row++)
        ray_deposit(ray_element(&job->projections, column, row, frame),
                    sums[row] * ray_of_pixel(job, view, column, row).length, job->how);
}

/* What the rows give to the place below each, and to the next. Kept apart, one row's sum need not
 * wait for that of the row before. */
struct pair {
    float own, next;
};

/* pairs[z + 1] is for place z. */
FORMULA void spread_rows(const struct cut *cut, const float *values, struct pair *pairs) {
    int places[MOST_LENGTH];
    struct pair shares[MOST_LENGTH];
    memset(pairs + cut->low, 0, (size_t)(cut->high - cut->low + 2) * sizeof *pairs);
#pragma omp simd
    for (int row = cut->first; row < cut->stop; row++) {
        const struct ray_cell z = ray_cell_at(cut->heights, (float)row);
        places[row] = z.index + 1;
        shares[row].own = values[row] * (1 - z.fraction);
        shares[row].next = values[row] * z.fraction;
    }
    for (int row = cut->first; row < cut->stop; row++) {
        pairs[places[row]].own += shares[row].own;
        pairs[places[row]].next += shares[row].next;
    }
}

FUSED_CLONES void upright_spread(const struct ray_job *job, int frame, int column,
                                 enum ray_axis axis, struct range planes) {
    const struct fan fan = fan_of(job, frame, column);
    planes = range_overlap(planes, (struct range){fan.walk.first, fan.walk.stop});
    if (fan.axis != axis || range_length(planes) == 0)
        return;
    const struct ray_view *view = ray_view_of(job, frame);
    float values[MOST_LENGTH];
    struct pair pairs[MOST_LENGTH + 1];
    for (int row = 0; row < fan.rows; row++)
        values[row] = *ray_element(&job->projections, column, row, frame) *
                      ray_of_pixel(job, view, column, row).length;
    for (int plane = (int)planes.start; plane < planes.stop; plane++) {
        const struct cut cut = cut_at(&fan, plane);
        if (cut.first >= cut.stop)
            continue;
        spread_rows(&cut, values, pairs);
        float *near = job->scratch + cut.at.line;
        float *far = near + fan.walk.strides.rows;
#pragma omp simd
        for (int z = cut.low; z <= cut.high; z++) {
            const float value = pairs[z + 1].own + pairs[z].next;
            near[z] += value * (1 - cut.at.y.fraction);
            far[z] += value * cut.at.y.fraction;
        }
    }
}
