#include "particles/post/views.h"

#include "core/numbers.h"
#include "core/random.h"
#include "core/vector.h"

enum { PROBES = 512, VIEWS_IN_A_CELL = 20 };
/* Of more views than this, copies included, a sample tells as much. */
static const int64_t most_covering_views = 1 << 21, most_counted_views = 1 << 19;
static const double alike_degrees = 5;

static struct vector view_of(const struct particle *particle) {
    const float *a = particle->axes[0];
    const float *b = particle->axes[1];
    const double x = a[1] * b[2] - a[2] * b[1];
    const double y = a[2] * b[0] - a[0] * b[2];
    const double z = a[0] * b[1] - a[1] * b[0];
    const double length = sqrt(x * x + y * y + z * z);
    return (struct vector){.x = x / length, .y = y / length, .z = z / length};
}

static struct vector turned(const struct rotation *rotation, struct vector from) {
    const double(*m)[3] = rotation->m;
    return (struct vector){.x = m[0][0] * from.x + m[0][1] * from.y + m[0][2] * from.z,
                           .y = m[1][0] * from.x + m[1][1] * from.y + m[1][2] * from.z,
                           .z = m[2][0] * from.x + m[2][1] * from.y + m[2][2] * from.z};
}

bool views_are_all_one(const struct particle_set *set) {
    const struct particle *first = NULL;
    for (const struct particle *particle = set->particles; particle < set->particles + set->count;
         particle++) {
        if (particle->fault)
            continue;
        if (!first)
            first = particle;
        if (fabs(vector_dot(view_of(first), view_of(particle))) < cos(alike_degrees * PI / 180))
            return false;
    }
    return true;
}

static struct vector axis_of(const struct particle *particle, int axis) {
    const float *row = particle->axes[axis];
    return (struct vector){.x = row[0], .y = row[1], .z = row[2]};
}

bool views_share_pose(const struct particle *one, const struct particle *other,
                      const struct symmetry *symmetry) {
    const double least = cos(alike_degrees * PI / 180);
    for (int i = 0; i < symmetry->order; i++) {
        const struct rotation *copy = &symmetry->rotations[i];
        if (vector_dot(axis_of(one, 0), turned(copy, axis_of(other, 0))) > least &&
            vector_dot(axis_of(one, 1), turned(copy, axis_of(other, 1))) > least)
            return true;
    }
    return false;
}

/* Some one of the `step` rows from `first` on, so that a sample does not follow the table's order.
 */
static const struct particle *sample_at(const struct particle_set *set, int64_t first,
                                        int64_t step) {
    return &set->particles[first + scramble((uint32_t)first) % smaller(step, set->count - first)];
}

/* They cover a half sphere evenly. */
static struct vector probe_direction(int probe) {
    const double z = (probe + 0.5) / PROBES;
    const double around = PI * (3 - sqrt(5)) * probe;
    return (struct vector){
        .x = sqrt(1 - z * z) * cos(around), .y = sqrt(1 - z * z) * sin(around), .z = z};
}

/* Sets is_met[half] if one of that half's sections passes within `reach` of the probe. */
static void meet_probe(const struct particle_set *set, const struct symmetry *symmetry, int probe,
                       double reach, bool is_met[2]) {
    struct vector copies[SYMMETRY_MOST_ORDER];
    for (int i = 0; i < symmetry->order; i++)
        copies[i] = turned(&symmetry->rotations[i], probe_direction(probe));
    const int64_t step = divide_up(set->count * symmetry->order, most_covering_views);
    for (int64_t row = 0; row < set->count && !(is_met[0] && is_met[1]); row += step) {
        const struct particle *particle = sample_at(set, row, step);
        if (particle->fault)
            continue;
        const struct vector view = view_of(particle);
        for (const struct vector *copy = copies; copy < copies + symmetry->order; copy++)
            if (fabs(vector_dot(view, *copy)) <= reach)
                is_met[particle->half] = true;
    }
}

double views_coverage(const struct particle_set *set, const struct symmetry *symmetry,
                      double radius, int threads) {
    int met[2] = {0, 0};
#pragma omp parallel for num_threads(threads) schedule(dynamic) reduction(+ : met[:2])
    for (int probe = 0; probe < PROBES; probe++) {
        bool is_met[2] = {false, false};
        meet_probe(set, symmetry, probe, 0.5 / radius, is_met);
        met[0] += is_met[0];
        met[1] += is_met[1];
    }
    return (double)smaller(met[0], met[1]) / PROBES;
}

int views_cell(int rings, double x, double y) {
    const int ring = (int)smaller((int)(rings * sqrt(x * x + y * y)), rings - 1);
    const int cells = 4 * (2 * ring + 1);
    return 4 * ring * ring + (int)((atan2(y, x) / (2 * PI) + 1) * cells) % cells;
}

void views_count(const struct particle_set *set, const struct symmetry *symmetry,
                 struct view_counts *counts) {
    const int64_t views = set->count * symmetry->order;
    const int rings = (int)sqrt((double)views / (4 * VIEWS_IN_A_CELL));
    *counts = (struct view_counts){.rings = (int)clamped(rings, 6, MOST_VIEW_RINGS)};
    const int64_t step = divide_up(views, most_counted_views);
    for (int64_t row = 0; row < set->count; row += step) {
        const struct particle *particle = sample_at(set, row, step);
        if (particle->fault)
            continue;
        const struct vector own = view_of(particle);
        for (int i = 0; i < symmetry->order; i++) {
            const struct vector view = turned(&symmetry->rotations[i], own);
            const double scale = copysign(1 / sqrt(1 + fabs(view.z)), view.z);
            int64_t *cell =
                &counts->cells[views_cell(counts->rings, scale * view.x, scale * view.y)];
            *cell += step;
            counts->most = larger(counts->most, *cell);
        }
    }
}
