#include "tomo/survey/thickness.h"

#include "core/memory.h"
#include "tomo/grid.h"

#include <stdlib.h>

enum { LEAST_COLUMNS = 16, LEAST_WITNESSES = 2, SPOT_COLUMNS = 5 };
/* An edge that is thinner than this, or than that share of the thickest place, does little harm. */
static const double least_edge = 0.01, least_edge_share = 0.05;
/* No beam leans by so much from one edge to the other. */
static const double most_lean = 0.3;
static const double noise_deviations = 4;
/* A round sample has edges of at least this share of its middle in every view. */
static const double least_round_edge = 0.6;
/* Wider cylinders cannot be told apart. */
static const double most_fields = 8;

/* Line integrals, from one edge of the detector to the other. */
struct trace {
    const float *values;
    int step, length;
    double noise;    /* of one value */
    double greatest; /* of some values side by side */
};

static double mean_of(const struct trace *trace, int first, int count) {
    double sum = 0;
    for (int i = first; i < first + count; i++)
        sum += trace->values[i * trace->step];
    return sum / count;
}

static double greatest_of(const float *values, int length) {
    double greatest = 0;
    for (int i = 0; i + SPOT_COLUMNS <= length; i++) {
        if (!isnan(values[i] + values[i + 1] + values[i + 2] + values[i + 3] + values[i + 4]))
            greatest = fmax(greatest, median_of(values + i, SPOT_COLUMNS));
    }
    return greatest;
}

/* 1.4826·median|second difference|/√6, in the quarter of the trace that is next to its edge. */
static double noise_of(const struct trace *trace, float *scratch) {
    const int count = (int)larger(trace->length / 4, LEAST_COLUMNS - 2);
    for (int i = 0; i < count; i++)
        scratch[i] = (float)fabs(3 * (mean_of(trace, i, 3) - mean_of(trace, i + 1, 1)));
    qsort(scratch, (size_t)count, sizeof *scratch, compare_floats);
    return 1.4826 * scratch[count / 2] / sqrt(6);
}

/* Strips of growing width are compared until the second lies clearly above the first. If the first
 * is level then, it is air beside the sample. `lean` is per column, from edge to edge. */
static bool rises_from_edge(const struct trace *trace, double edge, double lean) {
    for (int width = 2; width <= trace->length / 4; width *= 2) {
        const int half = width / 2;
        const double noise = trace->noise * sqrt(2.0 / width);
        const double rise = mean_of(trace, width, width) - mean_of(trace, 0, width) - lean * width;
        /* The edge of a cylinder has at least thirteen times this slope. */
        const double least = 0.3 * (trace->greatest - edge) * width / trace->length;
        if (rise <= fmax(least, 0.001 * edge) + noise_deviations * noise)
            continue;
        const double own =
            2 * (mean_of(trace, half, half) - mean_of(trace, 0, half)) - lean * width;
        return own > 0.4 * rise;
    }
    return false;
}

static bool is_cut_off(const struct trace *trace) {
    const int width = (int)larger(2, trace->length / 64);
    const double edge = mean_of(trace, 0, width);
    const double other_edge = mean_of(trace, trace->length - width, width);
    const double noise = noise_deviations * trace->noise / sqrt(width);
    if (edge < fmax(least_edge, least_edge_share * trace->greatest) + noise)
        return false;
    if (trace->values[0] < edge / 2 - noise)
        return false;
    if (edge - other_edge > most_lean + 2 * noise)
        return true;
    return rises_from_edge(trace, edge, (other_edge - edge) / (trace->length - width));
}

/* Adds 1 to the count of each edge at which those values are cut off. */
static void judge_edges(const float *values, int length, float *scratch, int counts[2]) {
    const double greatest = greatest_of(values, length);
    for (int side = 0; side < 2 && length >= LEAST_COLUMNS; side++) {
        struct trace trace = {.values = values + side * (length - 1),
                              .step = 1 - 2 * side,
                              .length = length,
                              .greatest = greatest};
        trace.noise = noise_of(&trace, scratch);
        counts[side] += is_cut_off(&trace);
    }
}

/* The edges' thickness, as a share of that in the middle half. */
static double edge_share(const float *values, int length) {
    if (length < LEAST_COLUMNS)
        return 0;
    const struct trace trace = {.values = values, .step = 1, .length = length};
    const int width = (int)larger(1, length / 64);
    const double edges = (mean_of(&trace, 0, width) + mean_of(&trace, length - width, width)) / 2;
    const double middle = mean_of(&trace, length / 4, length / 2);
    return middle > 0 ? edges / middle : 0;
}

/* For a cylinder of k fields, share² ≈ (1 − 1/k²)/(1 − 1/(12·k²)). A tube is thinnest in the
 * middle, and says nothing of its width. */
static double fields_of_cylinder(double share) {
    if (share >= 1)
        return 0;
    return fmin(most_fields, sqrt((1 - share * share / 12) / (1 - share * share)));
}

/* What a third of the rows reach in each column, so that a holder or a spot has no say. Columns
 * with no measurement are left out. Gives how many remain. */
static int pool_rows(const struct excerpt *excerpt, const float *frame, float *pooled) {
    int length = 0;
    for (int column = 0; column < excerpt->columns; column++) {
        float values[EXCERPT_MOST_ROWS];
        int count = 0;
        for (int row = 0; row < excerpt->rows; row++) {
            values[count] = frame[row * excerpt->columns + column];
            count += !isnan(values[count]);
        }
        qsort(values, (size_t)count, sizeof *values, compare_floats);
        if (count > 0)
            pooled[length++] = values[2 * count / 3];
    }
    return length;
}

status thickness_measure(const struct excerpt *excerpt, const struct profile *profile,
                         struct thickness *thickness) {
    const int64_t columns = excerpt->columns;
    const int frames = excerpt->frames[ROLE_PROJECTION];
    float *memory =
        memory_zeroed(excerpt_samples(excerpt, ROLE_PROJECTION) + 3 * columns, sizeof *memory);
    if (!memory)
        return fail_memory("checking the values");
    float *pooled = memory;
    float *mean = memory + columns;
    float *scratch = memory + 2 * columns;
    float *integrals = memory + 3 * columns;
    const status result = profile_line_integrals(excerpt, profile, integrals);
    *thickness = (struct thickness){0};
    for (int line = 0; line < frames * excerpt->rows; line++)
        thickness->greatest =
            fmax(thickness->greatest, greatest_of(integrals + line * columns, excerpt->columns));

    /* Single projections show a sample that is not round, and their mean one that is faint. */
    int in_frames[2] = {0, 0};
    int in_mean[2] = {0, 0};
    int lengths[EXCERPT_MOST_FRAMES] = {0};
    bool is_round = true;
    for (int frame = 0; frame < frames; frame++) {
        lengths[frame] = pool_rows(excerpt, integrals + frame * excerpt->rows * columns, pooled);
        judge_edges(pooled, lengths[frame], scratch, in_frames);
        is_round &= edge_share(pooled, lengths[frame]) > least_round_edge;
        for (int i = 0; i < lengths[0]; i++)
            mean[i] += pooled[within(i, lengths[frame])] / (float)frames;
    }
    judge_edges(mean, lengths[0], scratch, in_mean);
    for (int side = 0; side < 2; side++)
        thickness->passes_beyond[side] = in_frames[side] >= LEAST_WITNESSES || in_mean[side] > 0;
    if (is_round && thickness->passes_beyond[0] && thickness->passes_beyond[1])
        thickness->fields = fields_of_cylinder(edge_share(mean, lengths[0]));
    free(memory);
    return result;
}
