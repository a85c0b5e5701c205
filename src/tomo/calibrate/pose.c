#include "tomo/calibrate/pose.h"

struct pose pose_of_scan(const struct scan *scan, double center) {
    const double plane = scan->central_row_offset * scan_pixel_aspect(scan) / cos(scan->roll);
    return (struct pose){.numbers = {[POSE_AXIS] = center - plane * sin(scan->roll),
                                     [POSE_ROLL] = scan->roll,
                                     [POSE_CENTRAL_PLANE] = plane}};
}

double pose_center(const struct pose *pose) {
    const double *numbers = pose->numbers;
    return numbers[POSE_AXIS] + numbers[POSE_CENTRAL_PLANE] * sin(numbers[POSE_ROLL]);
}

double pose_central_row(const struct pose *pose, const struct scan *scan) {
    const double down = pose->numbers[POSE_CENTRAL_PLANE] * cos(pose->numbers[POSE_ROLL]);
    return (double)(scan->rows - 1) / 2 + down / scan_pixel_aspect(scan);
}

struct frame_map pose_map(const struct pose *pose, const struct scan *scan, struct shift shift) {
    const double roll = pose->numbers[POSE_ROLL];
    const double aspect = scan_pixel_aspect(scan);
    return (struct frame_map){.origin = {.columns = pose->numbers[POSE_AXIS] + shift.columns,
                                         .rows = (double)(scan->rows - 1) / 2 + shift.rows},
                              .column_step = {.columns = cos(roll), .rows = -sin(roll) / aspect},
                              .row_step = {.columns = sin(roll), .rows = cos(roll) / aspect}};
}

struct shift shifts_mean(const struct shift *shifts, int64_t count) {
    struct shift mean = {0};
    for (int64_t i = 0; i < count; i++) {
        mean.columns += shifts[i].columns / (double)count;
        mean.rows += shifts[i].rows / (double)count;
    }
    return mean;
}

struct shift shifts_spread(const struct shift *shifts, int64_t count) {
    const struct shift mean = shifts_mean(shifts, count);
    struct shift squares = {0};
    for (int64_t i = 0; i < count; i++) {
        squares.columns += pow(shifts[i].columns - mean.columns, 2) / (double)count;
        squares.rows += pow(shifts[i].rows - mean.rows, 2) / (double)count;
    }
    return (struct shift){.columns = sqrt(squares.columns), .rows = sqrt(squares.rows)};
}

static struct vector rigid_terms(double angle) {
    return vector_of(1, cos(angle), sin(angle));
}

/* (a, b, c) by least squares, with Cramer's rule. */
static struct vector fit_rigid(const struct shift *shifts, const double *angles, int64_t count) {
    struct vector ones = {0};
    struct vector cosines = {0};
    struct vector sines = {0};
    struct vector sums = {0};
    for (int64_t i = 0; i < count; i++) {
        const struct vector terms = rigid_terms(angles[i]);
        ones = vector_moved(ones, terms, 1);
        cosines = vector_moved(cosines, terms, terms.y);
        sines = vector_moved(sines, terms, terms.z);
        sums = vector_moved(sums, terms, shifts[i].columns);
    }
    const double determinant = vector_dot(ones, vector_cross(cosines, sines));
    if (determinant < 1e-9 * pow((double)count, 3))
        return vector_of(sums.x / (double)count, 0, 0);
    return vector_scaled(vector_of(vector_dot(sums, vector_cross(cosines, sines)),
                                   vector_dot(sums, vector_cross(sines, ones)),
                                   vector_dot(sums, vector_cross(ones, cosines))),
                         1 / determinant);
}

struct shift shifts_remove_rigid(struct shift *shifts, const double *angles, int64_t count) {
    const struct vector rigid = fit_rigid(shifts, angles, count);
    const double rows = shifts_mean(shifts, count).rows;
    for (int64_t i = 0; i < count; i++) {
        shifts[i].columns -= vector_dot(rigid, rigid_terms(angles[i]));
        shifts[i].rows -= rows;
    }
    return (struct shift){.columns = rigid.x, .rows = rows};
}
