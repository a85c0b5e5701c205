#include "tomo/survey/center_mass.h"

#include "core/numbers.h"

#include <math.h>

struct shadow {
    double mass, centroid;
    double bias; /* of the centroid, if what differs between the ends is a slope under all of it */
};

/* Of a projection's lines together, above the level of the air at their ends. */
static struct shadow shadow_of(const struct center_sample *sample, int64_t frame) {
    const int columns = sample->columns;
    const int edge = (int)clamped(columns / 50, 1, 16);
    double moment = 0;
    double mass = 0;
    double rise = 0;
    for (int64_t line = 0; line < sample->lines; line++) {
        const float *values = sample->values + (frame * sample->lines + line) * columns;
        double air = 0;
        for (int x = 0; x < edge; x++) {
            air += (values[x] + values[columns - 1 - x]) / (2.0 * edge);
            rise += (values[columns - 1 - x] - values[x]) / (double)edge;
        }
        for (int x = 0; x < columns; x++) {
            mass += values[x] - air;
            moment += (values[x] - air) * x;
        }
    }
    return (struct shadow){
        .mass = mass, .centroid = moment / mass, .bias = rise * columns * columns / (12 * mass)};
}

static double dot(const double a[3], const double b[3]) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

/* Fits centroid = center + x·cos θ + y·sin θ by least squares. */
void center_from_mass(const struct center_sample *sample, const double *angles,
                      struct center_estimate *estimate) {
    const int64_t count = sample->opposites->frame_count;
    const double middle = (sample->columns - 1) / 2.0;
    double normal[3][3] = {{0}};
    double right[3] = {0};
    double squares = 0;
    double bias = 0;
    double least_mass = INFINITY;
    double most_mass = 0;
    for (int64_t frame = 0; frame < count; frame++) {
        const struct shadow shadow = shadow_of(sample, frame);
        const double position = shadow.centroid - middle;
        const double angle = angles[sample->opposites->frames[frame]];
        const double basis[3] = {1, cos(angle), sin(angle)};
        for (int i = 0; i < 9; i++)
            normal[i / 3][i % 3] += basis[i / 3] * basis[i % 3];
        for (int i = 0; i < 3; i++)
            right[i] += basis[i] * position;
        squares += position * position;
        least_mass = fmin(least_mass, shadow.mass);
        most_mass = fmax(most_mass, shadow.mass);
        bias += shadow.bias / (double)count;
    }
    double cofactors[3][3];
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            cofactors[i][j] = normal[(i + 1) % 3][(j + 1) % 3] * normal[(i + 2) % 3][(j + 2) % 3] -
                              normal[(i + 1) % 3][(j + 2) % 3] * normal[(i + 2) % 3][(j + 1) % 3];
    const double determinant = dot(normal[0], cofactors[0]);
    double fit[3];
    for (int i = 0; i < 3; i++)
        fit[i] = dot(cofactors[i], right) / determinant;
    const double residual = fmax(0, squares - dot(fit, right)) / (double)larger(1, count - 3);
    const double uncertainty = hypot(sqrt(residual * cofactors[0][0] / determinant), 0.1);

    /* Mass that changes with the angle is noise, or a sample that leaves the view. */
    const bool stays_in_view = least_mass > 0.8 * most_mass;
    const bool fits_well =
        count > 3 && fabs(fit[0]) < middle && uncertainty < 0.02 * sample->columns;
    if (stays_in_view && fits_well)
        *estimate = (struct center_estimate){
            .center = middle + fit[0],
            .uncertainty = hypot(uncertainty, bias / 2),
            .confidence = CONFIDENCE_LOW,
            .doubt = "there are no opposite views, so it comes from the sample's centre of mass"};
    else
        *estimate = (struct center_estimate){
            .center = middle,
            .doubt = "there are no opposite views, and no sample that stays in view"};
}
