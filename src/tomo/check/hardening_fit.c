#include "tomo/check/hardening_fit.h"

#include "core/memory.h"
#include "tomo/analytic/slice.h"
#include "tomo/check/small_slice.h"

#include <stdlib.h>

enum {
    POWERS = 3,
    HALVES = 2,
    ROUNDS = 6,
    LEAST_VIEWS = 16,
    LEAST_SAMPLES = 24,
    LEAST_BLOCKS = 12
};
/* Pixels are averaged in square blocks, and only those that are so far from a boundary. */
enum { BLOCK = 4, CLEARANCE = 2 };
enum part { PART_AIR, PART_SAMPLE, PART_NEITHER };

/* Of unevenness: what needs no cure, and what one material may leave. */
static const double negligible = 0.005, most_left = 0.045;
/* The share of it that one material leaves as a rule, and at most. */
static const double usual_left_share = 0.3, most_left_share = 0.5;
/* Blocks that are so far off, or three times as far as usual, hold a pore or an inclusion. They are
 * left out, and may be this share of the sample as a rule, and at most. */
static const double least_outlier = 0.06, usual_outliers = 0.06, most_outliers = 0.15;
/* A sample that is cut off is cupped too. Its edges have this share of its greatest thickness. */
static const double most_at_edge = 0.15;

/* Each half of the directions has its own slices, so that products of the two hold no noise. */
struct slices {
    int lines, size;
    float *values;   /* [half][power][line][row][column] */
    float *smoothed; /* these two are [line][row][column] */
    uint8_t *parts;
    double thickest; /* line integral */
};

/* The normal equations for the factors of the powers. */
struct sums {
    double products[POWERS][POWERS], in_sample[POWERS];
    double noises[POWERS][POWERS]; /* the products of the halves' differences from their mean */
    double sample_blocks, blocks, outliers;
};

struct solution {
    double factors[POWERS];
    double unevenness, uncertainty; /* a mean square, and its standard deviation by noise */
    double scatter;                 /* the root mean square, with the noise */
};

static int64_t pixel_count(const struct slices *slices) {
    return (int64_t)slices->lines * slices->size * slices->size;
}

static float *slices_of(const struct slices *slices, int half, int power) {
    return slices->values + (half * POWERS + power) * pixel_count(slices);
}

/* The sum of the slices with those factors, in means of 3 × 3 pixels. */
static void combine(const double factors[POWERS], const struct slices *slices) {
    const struct grid grid = {.columns = slices->size, .rows = slices->size, .frames = 1};
    memset(slices->smoothed, 0, (size_t)pixel_count(slices) * sizeof(float));
    const int count = (int)pixel_count(slices) - 2 * (grid.columns + 1);
    for (int term = 0; term < HALVES * POWERS; term++)
        for (int near = 0; near < 9; near++)
            add_multiple(slices->smoothed + grid.columns + 1,
                         slices_of(slices, term / POWERS, term % POWERS) +
                             grid_place(grid, near % 3, near / 3, 0),
                         (float)factors[term % POWERS] / (9 * HALVES), count);
}

/* Half of the mean of what lies above it. */
static float threshold_of(const struct slices *slices) {
    double threshold = 0;
    for (int round = 0; round < 20; round++) {
        double sum = 0;
        double count = 0;
        for (int64_t i = 0; i < pixel_count(slices); i++) {
            sum += slices->smoothed[i] > threshold ? slices->smoothed[i] : 0;
            count += slices->smoothed[i] > threshold;
        }
        threshold = sum / fmax(1, count) / 2;
    }
    return (float)threshold;
}

static enum part part_at(const float *slice, int size, int row, int column, float threshold) {
    const int rim = CLEARANCE + 1;
    const int inner_size = size - 2 * rim;
    if (!slice_inside(row - rim, column - rim, inner_size))
        return PART_NEITHER;
    const bool is_sample = slice[row * size + column] > threshold;
    for (int y = row - CLEARANCE; y <= row + CLEARANCE; y++)
        for (int x = column - CLEARANCE; x <= column + CLEARANCE; x++)
            if ((slice[y * size + x] > threshold) != is_sample)
                return PART_NEITHER;
    return is_sample ? PART_SAMPLE : PART_AIR;
}

static void segment(const double factors[POWERS], const struct slices *slices) {
    const int size = slices->size;
    combine(factors, slices);
    const float threshold = threshold_of(slices);
    for (int64_t i = 0; i < pixel_count(slices); i++) {
        const int pixel = (int)(i % ((int64_t)size * size));
        slices->parts[i] =
            part_at(slices->smoothed + i - pixel, size, pixel / size, pixel % size, threshold);
    }
}

static bool is_outlier(const struct solution *last, double totals[HALVES][POWERS], int count,
                       enum part part) {
    double mean = 0;
    for (int j = 0; j < POWERS; j++)
        mean += last->factors[j] * (totals[0][j] + totals[1][j]) / (HALVES * count);
    const double usual = last->scatter * BLOCK / sqrt(count);
    return fabs(mean - (part == PART_SAMPLE)) > fmax(least_outlier, 3 * usual);
}

/* Adds the mean of one part of the block whose first pixel that is, weighed by its area. */
static void add_block(const struct slices *slices, int64_t first, enum part part,
                      const struct solution *last, struct sums *sums) {
    double totals[HALVES][POWERS] = {{0}};
    int count = 0;
    for (int i = 0; i < BLOCK * BLOCK; i++) {
        const int64_t pixel = first + (int64_t)(i / BLOCK) * slices->size + i % BLOCK;
        if (slices->parts[pixel] != part)
            continue;
        count++;
        for (int term = 0; term < HALVES * POWERS; term++)
            totals[term / POWERS][term % POWERS] +=
                slices_of(slices, term / POWERS, term % POWERS)[pixel];
    }
    const double area = BLOCK * BLOCK;
    if (count == 0)
        return;
    if (is_outlier(last, totals, count, part)) {
        sums->outliers += (part == PART_SAMPLE) * count / area;
        return;
    }
    const double *even = totals[0];
    const double *odd = totals[1];
    for (int j = 0; j < POWERS; j++) {
        sums->in_sample[j] += (part == PART_SAMPLE) * (even[j] + odd[j]) / 2 / area;
        for (int k = 0; k < POWERS; k++) {
            sums->products[j][k] += (even[j] * odd[k] + odd[j] * even[k]) / 2 / count / area;
            sums->noises[j][k] += (even[j] - odd[j]) * (even[k] - odd[k]) / 4 / count / area;
        }
    }
    sums->blocks += count / area;
    sums->sample_blocks += (part == PART_SAMPLE) * count / area;
}

static struct sums add_up(const struct slices *slices, const struct solution *last) {
    const struct grid grid = {.columns = slices->size, .rows = slices->size};
    struct sums sums = {0};
    for (int line = 0; line < slices->lines; line++)
        for (int row = 0; row + BLOCK <= grid.rows; row += BLOCK)
            for (int column = 0; column + BLOCK <= grid.columns; column += BLOCK) {
                add_block(slices, grid_place(grid, column, row, line), PART_AIR, last, &sums);
                add_block(slices, grid_place(grid, column, row, line), PART_SAMPLE, last, &sums);
            }
    return sums;
}

/* For the first `degree` powers, by Gauss and Jordan's elimination. */
static struct solution solve(const struct sums *sums, int degree) {
    struct sums work = *sums;
    for (int pivot = 0; pivot < degree; pivot++)
        for (int row = 0; row < degree; row++) {
            const double share = work.products[row][pivot] / work.products[pivot][pivot];
            if (row == pivot)
                continue;
            for (int k = 0; k < degree; k++)
                work.products[row][k] -= share * work.products[pivot][k];
            work.in_sample[row] -= share * work.in_sample[pivot];
        }
    struct solution solution = {.unevenness = 1};
    for (int j = 0; j < degree; j++) {
        solution.factors[j] = work.in_sample[j] / work.products[j][j];
        solution.unevenness -= solution.factors[j] * sums->in_sample[j] / sums->sample_blocks;
    }
    double noise = 0;
    for (int j = 0; j < degree; j++)
        for (int k = 0; k < degree; k++)
            noise += solution.factors[j] * solution.factors[k] * sums->noises[j][k];
    noise /= sums->sample_blocks;
    solution.uncertainty = 2 * noise / sqrt(sums->blocks);
    solution.scatter = sqrt(fmax(0, solution.unevenness + noise));
    return solution;
}

static struct hardening curve_of(const struct solution *solution) {
    return (struct hardening){.square = (float)(solution->factors[1] / solution->factors[0]),
                              .cube = (float)(solution->factors[2] / solution->factors[0])};
}

/* A beam that hardens needs a curve that rises, and ever more steeply on the whole. */
static bool could_be_hardening(const struct solution *solution, double thickest) {
    const struct hardening curve = curve_of(solution);
    return solution->factors[0] > 0 && curve.square + curve.cube * thickest > 0 &&
           hardening_turning_point(curve) > 1.2 * thickest;
}

static bool is_better(const struct solution *one, const struct solution *other, double least) {
    return other->unevenness - one->unevenness > least * least + one->uncertainty / 2;
}

/* The cube is used only where it clearly helps. A negative one makes the slope at 0 less certain,
 * and so the grey values. */
static struct solution best_solution(const struct sums *sums, double thickest) {
    const struct solution square = solve(sums, 2);
    const struct solution cube = solve(sums, 3);
    const double least = cube.factors[2] > 0 ? negligible / 2 : 3 * negligible;
    const bool needs_cube = is_better(&cube, &square, least) && could_be_hardening(&cube, thickest);
    return needs_cube ? cube : square;
}

static struct hardening_fit judge(const struct sums *sums, double thickest) {
    const struct solution plain = solve(sums, 1);
    const struct solution best = best_solution(sums, thickest);
    const double sure_rest = sqrt(fmax(0, best.unevenness - 3 * best.uncertainty));
    struct hardening_fit fit = {.before = sqrt(fmax(0, plain.unevenness)),
                                .after = sqrt(fmax(0, best.unevenness))};
    const bool helps = is_better(&best, &plain, negligible);
    const double left_share = helps ? sure_rest / fit.before : 0;
    const double outliers = sums->outliers / sums->sample_blocks;
    fit.is_rough = left_share > usual_left_share || outliers > usual_outliers;
    if (sure_rest > most_left || left_share > most_left_share || outliers > most_outliers)
        fit.doubt = "no polynomial makes the sample uniform, so it seems to have several materials";
    else if (sqrt(plain.uncertainty) > most_left)
        fit.doubt = "the scan is too noisy";
    else if (helps && !could_be_hardening(&best, thickest))
        fit.doubt = "the sample is uneven in a way that beam hardening does not explain";
    else if (helps)
        fit.curve = curve_of(&best);
    return fit;
}

/* Each round parts sample and air in the slices that the last one has corrected. */
static struct hardening_fit fit_slices(const struct slices *slices) {
    struct solution solution = {.factors = {1}, .scatter = INFINITY};
    struct sums sums = {0};
    for (int round = 0; round < ROUNDS; round++) {
        segment(solution.factors, slices);
        sums = add_up(slices, &solution);
        if (sums.sample_blocks < LEAST_BLOCKS)
            return (struct hardening_fit){.doubt = "too little of the sample is solid"};
        solution = best_solution(&sums, slices->thickest);
        if (!could_be_hardening(&solution, slices->thickest))
            solution = solve(&sums, 1);
    }
    return judge(&sums, slices->thickest);
}

/* Gives a doubt, or NULL. */
static const char *make_slices(const struct miniature *miniature, int air_columns,
                               struct half_turn *turn, struct slices *slices) {
    double at_edge = 0;
    for (int line = 0; line < slices->lines; line++) {
        if (!small_slice_gather(miniature, line, air_columns, turn))
            return "the angles leave a gap";
        const int size = slices->size = turn->samples;
        if (size < LEAST_SAMPLES)
            return "there are too few columns";
        double edges = 0;
        for (int i = 0; i < turn->directions; i++) {
            const float *rays = turn->rays.views[i];
            edges += higher(rays[0], rays[size - 1]) / (double)turn->directions;
            for (int sample = 0; sample + 3 <= size; sample++)
                slices->thickest = fmax(slices->thickest, median_of(rays + sample, 3));
        }
        at_edge = fmax(at_edge, edges);
        for (int term = 0; term < HALVES * POWERS; term++)
            small_slice_make(turn, 1 + term % POWERS, term / POWERS,
                             slices_of(slices, term / POWERS, term % POWERS) +
                                 (int64_t)line * size * size);
    }
    return at_edge > most_at_edge * slices->thickest ? "no air is seen beside the sample" : NULL;
}

status hardening_fit(const struct miniature *miniature, int lines, int air_columns,
                     struct hardening_fit *fit) {
    *fit = (struct hardening_fit){.doubt = "there are too few projections"};
    if (lines == 0)
        fit->doubt = "the plane of the source misses the detector";
    if (lines == 0 || miniature->views < LEAST_VIEWS)
        return STATUS_OK;
    const int64_t most = (int64_t)lines * SINOGRAM_MOST_SAMPLES * SINOGRAM_MOST_SAMPLES;
    struct half_turn *turn = memory_zeroed(1, sizeof *turn);
    struct slices slices = {.lines = lines,
                            .values = memory_zeroed(most * HALVES * POWERS, sizeof(float)),
                            .smoothed = memory_zeroed(most, sizeof(float)),
                            .parts = memory_zeroed(most, 1)};
    const bool has_memory = turn && slices.values && slices.smoothed && slices.parts;
    if (has_memory)
        fit->doubt = make_slices(miniature, air_columns, turn, &slices);
    if (has_memory && !fit->doubt)
        *fit = fit_slices(&slices);
    free(turn);
    free(slices.values);
    free(slices.smoothed);
    free(slices.parts);
    return has_memory ? STATUS_OK : fail_memory("fitting the beam hardening");
}
