/* In laminography opposite views share no rays, but they share planes of rays. In a parallel beam
 * these stand on the detector's columns, so the sums of the columns mirror each other.
 *
 * In a cone they are the planes through both sources. With D for the source's distance, they meet
 * the detector in the lines u = t·m, where m = 1 + v/(D·tan φ). Along such a line, the integral of
 * p·cos γ/m at t is that of the opposite view at −t; γ is a ray's angle to the central one. */
#include "run/survey/laminography_center.h"

#include "run/survey/center_search.h"
#include "run/survey/cone_center.h"
#include "run/survey/level_frames.h"

enum {
    FEWEST_PAIRS = 8,
    PAIR_PIXELS = 16 << 20, /* pairs × the pixels of a frame, at first */
    MORE_PAIRS = 4,         /* the factor for a second try */
    MOST_ROUNDS = 4,
    STRIP = 64 /* columns that a thread sums */
};

/* The lines' spacing m stays between this and its inverse. */
static const double most_spread = 2;
/* Pixels by which the lines may miss the axis that they give. */
static const double settled = 0.25;

struct sums {
    const struct scan_file *file;
    int threads;
    double center; /* as guessed, among the columns in use */
    double central_row;
    double widening; /* of m, from one row to the next */
    /* A sample that stays in view needs all rows. Of a plate that is wider than the view, only the
     * rows of the second window show the same part from both sides. */
    int windows;
    struct range rows[2];
    float *values;
};

static double spread_at(const struct sums *sums, double row) {
    return 1 + (row - sums->central_row) * sums->widening;
}

/* The row that shows, from the other side, what this one shows of the plane z = 0. */
static double opposite_row(const struct sums *sums, double row) {
    return sums->central_row - (row - sums->central_row) / fmax(2 * spread_at(sums, row) - 1, 1e-6);
}

static void choose_windows(struct sums *sums) {
    const int64_t rows = sums->file->scan.rows;
    struct range all = {0, 0};
    for (int64_t row = 0; row < rows; row++) {
        const double spread = spread_at(sums, (double)row);
        if (spread > 1 / most_spread && spread < most_spread)
            all = range_hull(all, (struct range){row, row + 1});
    }
    struct range shared = {0, 0};
    for (int64_t row = all.start; row < all.stop; row++) {
        const double opposite = opposite_row(sums, (double)row);
        if (opposite > (double)all.start - 0.5 && opposite < (double)all.stop - 0.5)
            shared = range_hull(shared, (struct range){row, row + 1});
    }
    sums->rows[0] = all;
    sums->rows[1] = shared;
    const bool is_distinct =
        range_length(shared) > 0 && 20 * range_length(shared) < 19 * range_length(all);
    sums->windows = is_distinct ? 2 : 1;
}

/* Adds one row's share to the sums of some lines. */
static void add_row(const struct sums *sums, const struct level_frame *frame, int64_t row,
                    struct range columns, float *values) {
    const struct scan *scan = &sums->file->scan;
    const float per_pixel = scan_is_cone(scan) ? (float)(1 / scan_source_pixels(scan)) : 0;
    const float v = (float)(((double)row - sums->central_row) * scan_pixel_aspect(scan));
    const float spread = (float)spread_at(sums, (double)row);
    const float weight = 1 / spread / (float)range_length(sums->rows[0]);
    const bool is_shared =
        sums->windows > 1 && row >= sums->rows[1].start && row < sums->rows[1].stop;
    for (int64_t column = columns.start; column < columns.stop; column++) {
        const float u = ((float)column - (float)sums->center) * spread;
        const float cosine = 1 / sqrtf(1 + (u * u + v * v) * per_pixel * per_pixel);
        const float value =
            weight * cosine * level_frame_at(frame, (float)sums->center + u, (float)row);
        values[column] += value;
        if (is_shared)
            values[frame->columns + column] += value;
    }
}

static void sum_frame(void *context, int64_t place, const struct level_frame *frame) {
    const struct sums *sums = context;
    float *values = sums->values + place * sums->windows * frame->columns;
#pragma omp parallel for num_threads(sums->threads)
    for (int first = 0; first < frame->columns; first += STRIP) {
        const struct range strip = {first, smaller(first + STRIP, frame->columns)};
        for (int64_t row = sums->rows[0].start; row < sums->rows[0].stop; row++)
            add_row(sums, frame, row, strip, values);
    }
}

static status read_sums(const void *self, const int64_t *projections, int64_t count,
                        float *values) {
    struct sums sums = *(const struct sums *)self;
    sums.values = values;
    const struct level_visit visit = {
        .rows = sums.rows[0], .pivot = sums.center, .take = sum_frame, .context = &sums};
    return level_frames_visit(sums.file, &visit, projections, count, sums.threads);
}

/* A cone's lines meet on the axis's column, so each round draws them about the last one's result.
 */
static status search(struct sums *sums, int64_t pairs, struct center_estimate *estimate) {
    const struct center_source source = {.lines = sums->windows,
                                         .most_pairs = (int)smaller(pairs, CENTER_MOST_PAIRS),
                                         .read = read_sums,
                                         .self = sums};
    for (int round = 0; round < MOST_ROUNDS; round++) {
        const status result = center_search_in(sums->file, &source, sums->threads, estimate);
        if (result || estimate->confidence == CONFIDENCE_NONE)
            return result;
        const double guess = sums->center;
        sums->center = estimate->center - (double)sums->file->columns.start;
        if (sums->widening == 0 || fabs(sums->center - guess) < settled)
            return STATUS_OK;
    }
    estimate->confidence = CONFIDENCE_LOW;
    estimate->doubt = "it moves each time that the search is repeated about it";
    return STATUS_OK;
}

/* A cone that is hardly tilted has few rows to sum, but its central rows are almost a fan beam. */
static status try_as_upright(const struct scan_file *file, int threads,
                             struct center_estimate *estimate) {
    struct center_estimate upright = {0};
    const status result = cone_center_search(file, threads, &upright);
    if (!result && upright.confidence > estimate->confidence)
        *estimate = upright;
    return result;
}

status laminography_center_search(const struct scan_file *file, int threads,
                                  struct center_estimate *estimate) {
    const struct scan *scan = &file->scan;
    struct sums sums = {.file = file,
                        .threads = threads,
                        .center = (double)(scan->columns - 1) / 2,
                        .central_row = (double)(scan->rows - 1) / 2 + scan->central_row_offset};
    if (scan_is_cone(scan))
        sums.widening =
            scan_pixel_aspect(scan) / (scan_source_pixels(scan) * tan(scan->laminography));
    choose_windows(&sums);
    if (range_length(sums.rows[0]) == 0)
        return cone_center_search(file, threads, estimate);

    const int64_t pairs = larger(FEWEST_PAIRS, PAIR_PIXELS / (scan->rows * scan->columns));
    const int64_t most_pairs = smaller(CENTER_MOST_PAIRS, scan->frames[ROLE_PROJECTION] / 2);
    status result = search(&sums, pairs, estimate);
    if (!result && estimate->confidence != CONFIDENCE_HIGH && pairs < most_pairs)
        result = search(&sums, MORE_PAIRS * pairs, estimate);
    if (!result && estimate->confidence != CONFIDENCE_HIGH && scan_is_cone(scan))
        result = try_as_upright(file, threads, estimate);
    return result;
}
