#include "tomo/resample/continuation.h"

#include "core/memory.h"
#include "tomo/analytic/cone.h"
#include "tomo/passes.h"

#include <stdlib.h>

/* The core's edge keeps its distance from the field: a factor, and some pixels. */
static const double core_factor = 1.25, least_core_margin = 16;
/* A triangle of this half width has nothing at the pixels' highest frequency. */
static const double most_softness = 2;

/* How far from the axis the ray passes that meets the detector `u` from it. */
static double ray_distance(double source, double u) {
    return source > 0 ? u * source / hypot(source, u) : u;
}

/* And back. */
static double shadow_radius(double source, double radius) {
    return source > 0 ? radius * source / sqrt(source * source - radius * radius) : radius;
}

static status check_radius(const struct geometry *straight, double radius, double reach) {
    const double to_diameter = 2 * straight->millimetres;
    const double source = straight->orbit.source;
    const double field = ray_distance(source, reach);
    if (laminography_is_steep(straight->orbit.laminography))
        return fail_input("--sample-diameter does not apply to laminography, whose projections are "
                          "continued as those of a plate");
    if (radius <= field)
        return fail_input("--sample-diameter %g is within the field, which is %.4g mm across, so "
                          "there is nothing to continue; leave it out, or check --pixel-size",
                          radius * to_diameter, field * to_diameter);
    if (source > 0 && radius + most_softness >= source)
        return fail_input(
            "--sample-diameter %g would hold the source, which is %g mm from the axis",
            radius * to_diameter, source * straight->millimetres);
    return STATUS_OK;
}

status continuation_aim(const struct geometry *straight, struct measured_edges edges, double radius,
                        bool joins_halves, struct continuation *continuation) {
    const double axis = straight->orbit.center;
    const double reaches[] = {axis + 0.5, (double)straight->columns - 0.5 - axis};
    const int far = reaches[1] > reaches[0];
    const double lean = edges.per_row * straight->orbit.central_row;
    const double measured[] = {edges.left + lean + 0.5, edges.right - lean + 0.5};
    const status result = check_radius(
        straight, radius, joins_halves ? measured[far] : fmin(measured[0], measured[1]));
    if (result)
        return result;
    /* Joined halves would each lose a tube of their own, and no longer match. */
    const double core = fmax(core_factor * reaches[far], reaches[far] + least_core_margin);
    *continuation = (struct continuation){.radius = radius,
                                          .core_radius = joins_halves ? radius : fmin(radius, core),
                                          .source = straight->orbit.source,
                                          .edges = edges};
    const double gap = fabs(radius - ray_distance(continuation->source, measured[far]));
    continuation->softness = fmin(most_softness, gap);
    const double shadow =
        shadow_radius(continuation->source, continuation->core_radius + continuation->softness);
    if (shadow + reaches[1 - far] > 2 * SCAN_MOST_COLUMNS)
        return fail_input("--sample-diameter %g would continue the rows to %.0f columns, "
                          "and the most is %d; --bin makes them fewer",
                          2 * radius * straight->millimetres, shadow + reaches[1 - far],
                          2 * SCAN_MOST_COLUMNS);
    for (int side = 0; side < 2; side++) {
        continuation->sides[side] = shadow > measured[side] && (side == far || !joins_halves);
        /* The last column must be air, as the filters repeat it. */
        if (continuation->sides[side])
            continuation->added[side] = larger(0, (int64_t)ceil(shadow - reaches[side]) + 1);
    }
    continuation->columns = straight->columns + continuation->added[0] + continuation->added[1];
    continuation->axis = axis + (double)continuation->added[0];
    return STATUS_OK;
}

static int64_t carve_buffers(struct continuation *continuation, int64_t lines, void *block) {
    struct carver carver = {.block = block};
    continuation->chords = carve(&carver, continuation->columns, sizeof *continuation->chords);
    continuation->densities = carve(&carver, 2 * lines, sizeof *continuation->densities);
    return carved_bytes(&carver);
}

int64_t continuation_bytes(const struct continuation *continuation, int64_t lines) {
    struct continuation trial = *continuation;
    return continuation->radius > 0 ? carve_buffers(&trial, lines, NULL) : 0;
}

/* The mean of cylinders whose radii are spread in a triangle. A sharp edge would leave rings. */
static float soft_chord(const struct continuation *continuation, double radius, int64_t column) {
    enum { STEPS = 32 };
    const double distance = ray_distance(continuation->source, (double)column - continuation->axis);
    double sum = 0;
    for (int step = -STEPS; step <= STEPS; step++) {
        const double own = radius + continuation->softness * step / STEPS;
        sum += (STEPS - abs(step)) * 2 * sqrt(fmax(0, own * own - distance * distance));
    }
    return (float)(sum / (STEPS * STEPS));
}

status continuation_plan(struct continuation *continuation, struct device *device, int64_t lines) {
    if (continuation->radius == 0)
        return STATUS_OK;
    continuation->device = device;
    continuation->workspace_bytes = continuation_bytes(continuation, lines);
    const status result =
        device_allocate(device, continuation->workspace_bytes, &continuation->workspace);
    if (result)
        return result;
    carve_buffers(continuation, lines, continuation->workspace);
    struct chords *chords = memory_zeroed(continuation->columns, sizeof *chords);
    if (!chords)
        return fail_memory("the sample's cylinder");
    for (int64_t i = 0; i < continuation->columns; i++)
        chords[i] = (struct chords){.whole = soft_chord(continuation, continuation->radius, i),
                                    .core = soft_chord(continuation, continuation->core_radius, i)};
    device_copy_bytes(device, continuation->chords, chords,
                      continuation->columns * (int64_t)sizeof *chords);
    free(chords);
    return STATUS_OK;
}

void continuation_queue(const struct continuation *continuation, struct array frames) {
    if (continuation->radius == 0)
        return;
    struct device *device = continuation->device;
    const struct passes *passes = device->backend->passes;
    const struct measured_edges edges = continuation->edges;
    const struct continued_rows rows = {
        .grid = grid_of_box(frames.box),
        .first_row = (int)frames.box.rows.start,
        .values = frames.data,
        .edges = edges,
        .axis = (float)continuation->axis,
        .strip = (int)clamped((int64_t)(edges.left + edges.right) / 32, 4, 32),
        .chords = continuation->chords,
        .densities = continuation->densities};
    const struct grid sides = {.columns = 2, .rows = rows.grid.rows, .frames = rows.grid.frames};
    const struct cylinder_continue_pass outside = {
        .rows = rows, .sides = {continuation->sides[0], continuation->sides[1]}};
    passes->cylinder_fit(device, &(struct cylinder_fit_pass){rows}, sides);
    passes->cylinder_continue(device, &outside, rows.grid);
    if (continuation->core_radius < continuation->radius)
        passes->cylinder_peel(device, &(struct cylinder_peel_pass){rows}, rows.grid);
}

void continuation_destroy(struct continuation *continuation) {
    device_release(continuation->device, continuation->workspace, continuation->workspace_bytes);
    *continuation = (struct continuation){0};
}
