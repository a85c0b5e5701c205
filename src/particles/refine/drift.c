#include "particles/refine/drift.h"

#include "particles/optics.h"
#include "particles/refine/resample.h"

enum { REACH = SKETCH_BOX / 2 - 1, SIDE = 2 * REACH + 1 };

status sketch_of_map(const float *map, int box, int threads, struct sketch *sketch) {
    return map_resample(map, (struct map_extent){box, 1}, (struct map_extent){SKETCH_BOX, 1},
                        threads, sketch->values);
}

/* The start's transform times the conjugate of the map's. */
static struct complex32 cross_power(const struct sketch *map, const struct sketch *start,
                                    const int k[3]) {
    struct complex32 of_map = {0, 0};
    struct complex32 of_start = {0, 0};
    for (int i = 0; i < (int)COUNT_OF(map->values); i++) {
        const int periods = k[0] * (i % SKETCH_BOX) + k[1] * (i / SKETCH_BOX % SKETCH_BOX) +
                            k[2] * (i / SKETCH_BOX / SKETCH_BOX);
        const struct complex32 wave = turned_by((float)-periods / SKETCH_BOX);
        of_map.re += map->values[i] * wave.re;
        of_map.im += map->values[i] * wave.im;
        of_start.re += start->values[i] * wave.re;
        of_start.im += start->values[i] * wave.im;
    }
    return complex_product(of_start, complex_conjugate(of_map));
}

/* The phase of the cross power is 2π·k·drift. One step of least squares, axis by axis, is enough,
 * as the next round takes another. */
void sketch_drift(const struct sketch *map, const struct sketch *start,
                  const struct symmetry *symmetry, float drift[3]) {
    double slopes[3] = {0, 0, 0};
    double curvatures[3] = {0, 0, 0};
    double likeness = 0;
    for (int i = 0; i < SIDE * SIDE * SIDE / 2; i++) {
        const int k[3] = {i % SIDE - REACH, i / SIDE % SIDE - REACH, i / SIDE / SIDE - REACH};
        if (k[0] * k[0] + k[1] * k[1] + k[2] * k[2] > REACH * REACH + REACH)
            continue;
        const struct complex32 cross = cross_power(map, start, k);
        likeness += cross.re;
        for (int axis = 0; axis < 3; axis++) {
            slopes[axis] += k[axis] * (double)cross.im;
            curvatures[axis] += 2 * PI * k[axis] * k[axis] * hypotf(cross.re, cross.im);
        }
    }
    drift[0] = drift[1] = drift[2] = 0;
    for (int axis = 0; axis < 3; axis++) {
        const double own = curvatures[axis] > 0 ? slopes[axis] / curvatures[axis] : 0;
        for (int i = 0; i < 3 * symmetry->order; i++)
            drift[i % 3] += (float)(copysign(1, likeness) * own *
                                    symmetry->rotations[i / 3].m[i % 3][axis] / symmetry->order);
    }
}
