#include "particles/align/shape.h"

#include <assert.h>
#include <math.h>

enum { LEAST_RINGS = 2, LEAST_ANGLES = 8 };
/* A finer grid than this finds no more, however cheap it is. */
enum { MOST_TIMES_DETAIL = 2 };
/* For an image: what the references' detail may cost, and what is spent even without need. */
static const double most_operations = 4e9, cheap_operations = 1e8;
static const double most_numbers = 1 << 24; /* projections × samples */

status rings_choose(int box, struct range radii, double max_shift, struct rings *rings) {
    const int64_t widest = (box - 3) / 2 - (int)ceil(max_shift);
    const int64_t first = radii.start > 0 ? radii.start : larger(2, box / 20);
    const int64_t last = radii.stop > 0 ? radii.stop : widest;
    if (last > widest || last - first + 1 < LEAST_RINGS)
        return fail_input("--max-shift %g leaves no rings %sin a box of %d: rings can reach out to "
                          "radius %lld, and these would run from %lld to %lld. Lower --max-shift, "
                          "or change --radii",
                          max_shift, radii.stop > 0 ? "that wide " : "", box,
                          (long long)larger(0, widest), (long long)first, (long long)last);
    *rings = (struct rings){.first = (int)first, .last = (int)last};
    return STATUS_OK;
}

/* One of each pair of opposite frequencies within the radius, without the origin. */
static int count_samples(int radius) {
    int count = radius;
    for (int x = 1; x <= radius; x++)
        count += 2 * (int)sqrt(radius * radius - x * x) + 1;
    return count;
}

/* Three steps go to the shortest period: of the shifts, and of the angles at half the outer ring.
 */
static struct coarse_grid coarse_grid_at(const struct align_shape *shape, int radius) {
    assert(radius > 0 && 2 * radius < shape->box);
    const float pitch = (float)shape->box / (float)(3 * radius);
    const float arc = shape->span * (float)shape->rings.last / 2;
    return (struct coarse_grid){.radius = radius,
                                .samples = count_samples(radius),
                                .angles = (int)fmaxf(LEAST_ANGLES, ceilf(arc / pitch)),
                                .side = (int)fmaxf(1, ceilf(2 * shape->max_shift / pitch)),
                                .pitch = pitch};
}

static bool is_affordable(const struct align_shape *shape, const struct coarse_grid *grid,
                          double operations) {
    const double numbers = (double)align_views(shape) * grid->angles * grid->samples;
    /* Beyond this, a view between the map's projections is out of phase with them all. */
    const bool outruns_views = shape->has_map && shape->spacing * (float)grid->radius > 2.5F;
    return numbers <= most_numbers && 4 * numbers * grid->side * grid->side <= operations &&
           !outruns_views;
}

struct coarse_grid coarse_grid_for(const struct align_shape *shape, int detail) {
    const int highest = (int)smaller((shape->box - 1) / 2, shape->most_radius);
    struct coarse_grid grid = coarse_grid_at(shape, (int)smaller(COARSE_LEAST_RADIUS, highest));
    while (grid.radius < smaller(highest, MOST_TIMES_DETAIL * detail)) {
        const struct coarse_grid finer = coarse_grid_at(shape, grid.radius + 1);
        const double operations = grid.radius < detail ? most_operations : cheap_operations;
        if (!is_affordable(shape, &finer, operations))
            break;
        grid = finer;
    }
    grid.detail = detail;
    return grid;
}

struct coarse_grid coarse_grid_finest(const struct align_shape *shape) {
    return coarse_grid_for(shape, shape->box);
}
