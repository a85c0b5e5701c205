#include "tomo/survey/sharpness.h"

#include <assert.h>
#include <math.h>

/* Each round averages neighbours along both axes, and loses the last row and column. */
enum { SMOOTHING_ROUNDS = 4, SPOT_ROUNDS = 9 };

VECTOR_CLONES static void smooth(float *slice, int64_t rows, int64_t columns, int64_t pitch) {
    for (int64_t y = 0; y + 1 < rows; y++) {
        float *row = slice + y * pitch;
        for (int64_t x = 0; x + 1 < columns; x++)
            row[x] = (row[x] + row[x + 1] + row[x + pitch] + row[x + pitch + 1]) / 4;
    }
}

struct slopes {
    double sum, squares;
};

static struct slopes slopes_of(float *slice, int64_t rows, int64_t columns) {
    assert(rows > 0 && columns > 0);
    for (int round = 0; round < SMOOTHING_ROUNDS; round++)
        smooth(slice, rows - round, columns - round, columns);
    double sum = 0;
    double squares = 0;
    for (int64_t y = 0; y + SMOOTHING_ROUNDS + 1 < rows; y++) {
        const float *row = slice + y * columns;
#pragma omp simd reduction(+ : sum, squares)
        for (int64_t x = 0; x < columns - SMOOTHING_ROUNDS - 1; x++) {
            const float falling = row[x] - row[x + columns + 1];
            const float rising = row[x + 1] - row[x + columns];
            const float square = falling * falling + rising * rising;
            sum += sqrtf(square);
            squares += square;
        }
    }
    return (struct slopes){.sum = sum, .squares = squares};
}

/* A wrong centre spreads each edge: into arcs in a half turn, into a ring in a full one. Either way
 * the slopes become lower, and so does their mean when each is weighted by itself. How few they are
 * must not count: a centre that is far off throws half of the edges out of the circle. */
double sharpness_of(float *slice, int64_t rows, int64_t columns) {
    const struct slopes slopes = slopes_of(slice, rows, columns);
    return slopes.sum > 0 ? pow(slopes.squares / slopes.sum, 2) : 0;
}

/* A wrong centre may move a steep edge into a part of a slice. So here the slopes must be few
 * instead: the mean of their squares over their mean, squared. */
double sharpness_of_part(float *slice, int64_t rows, int64_t columns) {
    const struct slopes slopes = slopes_of(slice, rows, columns);
    return slopes.sum > 0 ? slopes.squares / (slopes.sum * slopes.sum) : 0;
}

/* Two views measure each frequency, and its energy is greatest where they agree. */
double sharpness_in_laminography(float *slice, int64_t rows, int64_t columns) {
    return slopes_of(slice, rows, columns).squares;
}

/* The lesser of the two principal curvatures, where both have one sign; else 0. */
static double spot_curvature(const float *at, int64_t pitch) {
    const double across = at[-1] + at[1] - 2 * at[0];
    const double down = at[-pitch] + at[pitch] - 2 * at[0];
    const double twist = (at[pitch + 1] + at[-pitch - 1] - at[pitch - 1] - at[-pitch + 1]) / 4;
    const double half_difference = (across - down) / 2;
    return fmax(0,
                fabs(across + down) / 2 - sqrt(half_difference * half_difference + twist * twist));
}

/* Edges mislead: the outline of a rounded sample is in focus at too large an angle. Spots and
 * corners do not, and only they are curved both ways. The fourth power lifts them above noise. The
 * energy that views give each by itself goes with cos φ, which is divided out. */
double sharpness_of_spots(float *slice, int64_t rows, int64_t columns, double angle) {
    for (int round = 0; round < SPOT_ROUNDS; round++)
        smooth(slice, rows - round, columns - round, columns);
    double sum = 0;
    for (int64_t y = 1; y + SPOT_ROUNDS + 1 < rows; y++) {
        for (int64_t x = 1; x + SPOT_ROUNDS + 1 < columns; x++) {
            const double curvature = spot_curvature(slice + y * columns + x, columns);
            sum += curvature * curvature * curvature * curvature;
        }
    }
    return sqrt(sum) / cos(angle);
}
