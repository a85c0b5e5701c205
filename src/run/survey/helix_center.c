/* A line through two points of the helix is measured from both of them. Such lines, all parallel
 * from above, make a pair of views that mirror each other about the axis. From the source at θ + γ
 * the other end is at θ + π − γ, so they meet the detector at rise·(π/2 − γ)/cos²γ, and in the
 * opposite view as far to the other side. Lines a little above and below do almost as well, and in
 * a parallel beam all do. */
#include "run/survey/helix_center.h"

#include "run/survey/lines.h"
#include "tomo/geometry/helix.h"

#include <stdlib.h>

enum { MOST_LINES = 16, PAIRS = 48, MOST_PIXELS = 32 << 20, MOST_FRAMES = 1200 };
/* In a cone a view takes the projections of a whole fan, so the pairs come in a few stretches of
 * the scan, where they share them. */
enum { STRETCHES = 4 };
/* A wrong guess of the axis turns all views alike. Only by more than this many radians does it also
 * bend their lines, and the search is repeated. */
static const double most_error_of_guess = 0.01;

struct search {
    const struct scan_file *file;
    int threads;
    struct helix helix;
    double angles[PAIRS]; /* turned, of each pair's first view */
    /* Line l is first_line + l·spacing rows from those that join two points of the helix. */
    int lines;
    int64_t spacing;
    double first_line;
};

/* What is read for the first views of the pairs, or for the second ones. */
struct side {
    int number;
    struct lines rows;
    int64_t *frames, count;
    float *values; /* [frame][row][column] */
};

/* How far the source of a column's rays is ahead of their view. */
static double lead_at(const struct helix *helix, int64_t column) {
    return helix->sense * atan(((double)column - helix->geometry.orbit.center) * helix->curvature);
}

/* Where the line to the other end meets the detector. */
static double row_at(const struct helix *helix, int side, double lead) {
    const struct orbit *orbit = &helix->geometry.orbit;
    const double to_other = side == 0 ? PI / 2 - lead : -PI / 2 - lead;
    return orbit->central_row + helix->rise * to_other / pow(cos(lead), 2) / orbit->aspect;
}

/* How many rows roll, shifts and uneven heights move a line by. */
static double most_displacement(const struct helix *helix) {
    const struct geometry *geometry = &helix->geometry;
    double shift = 0;
    for (int64_t i = 0; i < geometry->count; i++)
        shift = fmax(shift, fabs(geometry_shift(geometry, i).rows));
    const double rolled = geometry_field_radius(geometry, true) * fabs(sin(geometry->orbit.roll));
    return shift + (rolled + helix->most_deviation) / geometry->orbit.aspect;
}

static struct interval rows_of_curve(const struct helix *helix, int side) {
    struct interval rows = {.low = INFINITY, .high = -INFINITY};
    for (int64_t column = 0; column < helix->geometry.columns; column++) {
        const double row = row_at(helix, side, lead_at(helix, column));
        rows = (struct interval){.low = fmin(rows.low, row), .high = fmax(rows.high, row)};
    }
    const double margin = most_displacement(helix);
    return (struct interval){.low = rows.low - margin, .high = rows.high + margin};
}

/* False if opposite views share no rows. */
static bool choose_lines(struct search *search) {
    const struct helix *helix = &search->helix;
    const double first = row_at(helix, 0, 0);
    const double second = row_at(helix, 1, 0);
    const struct interval shared = {.low = -fmin(first, second),
                                    .high = (double)helix->geometry.rows - 1 - fmax(first, second)};
    if (shared.high < shared.low)
        return false;
    const int64_t rows = (int64_t)(shared.high - shared.low) + 1;
    const double bend =
        fmax(interval_length(rows_of_curve(helix, 0)), interval_length(rows_of_curve(helix, 1)));
    /* Lines that keep to their rows are spread out. Others need the rows between them. */
    const bool keeps_to_rows = helix->curvature == 0 && bend < 1;
    if (keeps_to_rows)
        search->spacing = larger(1, rows / MOST_LINES);
    else
        search->spacing = 1 + (int64_t)bend / (CENTER_MOST_LINES - MOST_LINES - 2);
    search->lines = (int)smaller(MOST_LINES, divide_up(rows, search->spacing));
    const double span = (double)((search->lines - 1) * search->spacing);
    const double middle = helix->curvature > 0 ? 0 : (shared.low + shared.high) / 2;
    search->first_line = fmin(fmax(middle - span / 2, shared.low), shared.high - span);
    return true;
}

static int64_t most_frames(const struct helix *helix) {
    return clamped(MOST_PIXELS / (CENTER_MOST_LINES * helix->geometry.columns), 4 * PAIRS,
                   MOST_FRAMES);
}

/* A scan of only half a turn has one pair, from its ends. */
static void choose_angles(struct search *search) {
    const struct helix *helix = &search->helix;
    const double stretch = fmax(0, interval_length(helix->arc) - PI) / STRETCHES;
    const double fan = interval_length(helix->fan);
    const double affordable = (double)most_frames(helix) * helix->step / STRETCHES - fan;
    const double used = fan > 0 ? fmin(stretch, fmax(affordable, fan / 2)) : stretch;
    const int each = PAIRS / STRETCHES;
    for (int pair = 0; pair < PAIRS; pair++) {
        const int number = pair / each;
        search->angles[pair] =
            helix->arc.low + (number + 0.5) * stretch + ((pair % each + 0.5) / each - 0.5) * used;
    }
}

static struct lines choose_rows(const struct search *search, int side) {
    const struct interval curve = rows_of_curve(&search->helix, side);
    const int64_t all = search->helix.geometry.rows;
    const double last = curve.high + search->first_line + (double)(search->lines * search->spacing);
    struct lines lines = {.rows_each = 1};
    int64_t row = clamped((int64_t)floor(curve.low + search->first_line), 0, all - 1);
    do {
        lines.rows[lines.count++] = row;
        row += search->spacing;
    } while (lines.count < CENTER_MOST_LINES && row < all && (double)row <= last);
    return lines;
}

/* All that have rays of the side's views; evenly thinned, if they are too many. */
static void choose_frames(const struct search *search, struct side *side) {
    const struct helix *helix = &search->helix;
    int64_t next = 0;
    for (int pair = 0; pair < PAIRS; pair++) {
        const double angle = search->angles[pair] + side->number * PI;
        const struct range around =
            helix_projections_around(helix, angle + helix->fan.low, angle + helix->fan.high);
        for (next = larger(next, around.start); next < around.stop; next++)
            side->frames[side->count++] = next;
    }
    const int64_t kept = smaller(side->count, most_frames(helix));
    for (int64_t i = 0; i < kept; i++)
        side->frames[i] = side->frames[i * (side->count - 1) / larger(1, kept - 1)];
    side->count = kept;
}

/* Between the rows and the columns that were read of the side's frame at `place`. */
static double interpolate(const struct search *search, const struct side *side, int64_t place,
                          double row, double column) {
    const int64_t columns = search->helix.geometry.columns;
    const double line = (row - (double)side->rows.rows[0]) / (double)search->spacing;
    double sum = 0;
    for (int corner = 0; corner < 4; corner++) {
        const double y = floor(line) + (corner >> 1);
        const double x = floor(column) + (corner & 1);
        const int64_t start =
            place * side->rows.count + clamped((int64_t)y, 0, side->rows.count - 1);
        sum += (1 - fabs(line - y)) * (1 - fabs(column - x)) *
               side->values[start * columns + clamped((int64_t)x, 0, columns - 1)];
    }
    return sum;
}

/* What that frame has for a pixel of a straight detector on the helix at `turned`. */
static float value_at(const struct search *search, const struct side *side, int64_t place,
                      double turned, double row, int64_t column) {
    const struct geometry *geometry = &search->helix.geometry;
    const struct orbit *orbit = &geometry->orbit;
    const int64_t frame = side->frames[place];
    const struct shift shift = geometry_shift(geometry, frame);
    const double across = (double)column - orbit->center;
    const double up = (row - orbit->central_row) * orbit->aspect +
                      helix_height(&search->helix, turned) - geometry_height(geometry, frame);
    const double u = across * cos(orbit->roll) + up * sin(orbit->roll);
    const double v = up * cos(orbit->roll) - across * sin(orbit->roll);
    return (float)interpolate(search, side, place,
                              orbit->central_row + shift.rows + v / orbit->aspect,
                              orbit->center + shift.columns + u);
}

/* Fills in the side's views in `views`, which is [pair][side][line][column]. */
static void make_views(const struct search *search, const struct side *side, float *views) {
    const struct helix *helix = &search->helix;
    const int64_t columns = helix->geometry.columns;
#pragma omp parallel for num_threads(search->threads)
    for (int64_t column = 0; column < columns; column++) {
        const double lead = lead_at(helix, column);
        const double first_row = row_at(helix, side->number, lead) + search->first_line;
        int64_t before = 0;
        for (int pair = 0; pair < PAIRS; pair++) {
            const double turned = search->angles[pair] + side->number * PI + lead;
            while (before + 1 < side->count && helix->turned[side->frames[before + 1]] <= turned)
                before++;
            const int64_t after = smaller(before + 1, side->count - 1);
            const double start = helix->turned[side->frames[before]];
            const double gap = helix->turned[side->frames[after]] - start;
            const float share = gap > 0 ? (float)fmax(0, (turned - start) / gap) : 0;
            for (int line = 0; line < search->lines; line++) {
                const double row = first_row + (double)(line * search->spacing);
                views[((2 * pair + side->number) * search->lines + line) * columns + column] =
                    (1 - share) * value_at(search, side, before, turned, row, column) +
                    share * value_at(search, side, after, turned, row, column);
            }
        }
    }
}

static status read_side(const struct search *search, int number, float *views) {
    const struct geometry *geometry = &search->helix.geometry;
    struct side side = {.number = number,
                        .rows = choose_rows(search, number),
                        .frames = memory_zeroed(geometry->count, sizeof(int64_t))};
    if (!side.frames)
        return fail_memory("finding the centre");
    choose_frames(search, &side);
    side.values = memory_zeroed(side.count * side.rows.count * geometry->columns, sizeof(float));
    /* The rows are wanted as they were measured: value_at undoes the roll and the shifts. */
    struct scan_file measured = *search->file;
    measured.scan.roll = 0;
    measured.scan.shifts = NULL;
    const status result = side.values ? lines_read(&measured, &side.rows, side.frames, side.count,
                                                   search->threads, side.values)
                                      : fail_memory("finding the centre");
    if (!result)
        make_views(search, &side, views);
    free(side.values);
    free(side.frames);
    return result;
}

static status compare_views(const struct search *search, struct center_estimate *estimate) {
    const int64_t columns = search->helix.geometry.columns;
    struct opposite_pair pairs[PAIRS];
    for (int view = 0; view < 2 * PAIRS; view++)
        pairs[view / 2].sides[view % 2] =
            (struct blend){.count = 1, .frames = {view}, .weights = {1}};
    float *views = memory_zeroed((int64_t)2 * PAIRS * search->lines * columns, sizeof *views);
    status result = views ? STATUS_OK : fail_memory("finding the centre");
    for (int side = 0; side < 2 && !result; side++)
        result = read_side(search, side, views);
    const struct opposites opposites = {.pairs = pairs, .pair_count = PAIRS};
    const struct center_sample sample = {
        .opposites = &opposites, .values = views, .lines = search->lines, .columns = (int)columns};
    if (!result)
        result = center_from_mirror(&sample, search->threads, estimate);
    free(views);
    return result;
}

/* Rebins about the estimate's centre, and replaces it. */
static status attempt(const struct scan_file *file, int threads, struct center_estimate *estimate) {
    const struct geometry geometry = geometry_of_scan(&file->scan, estimate->center, 1, 1);
    struct search search = {.file = file, .threads = threads};
    status result = helix_fit(&geometry, &search.helix);
    if (result == STATUS_BAD_INPUT) {
        /* If the method minds, it says why. */
        estimate->doubt = "the views do not lie on a plain helix";
        result = STATUS_OK;
    } else if (!result && interval_length(search.helix.arc) < PI - search.helix.step) {
        estimate->doubt = "the helix is too short to have opposite views";
    } else if (!result && !choose_lines(&search)) {
        estimate->doubt = "the pitch is so great that opposite views have no rows in common";
    } else if (!result) {
        choose_angles(&search);
        result = compare_views(&search, estimate);
    }
    helix_free(&search.helix);
    return result;
}

status helix_center_search(const struct scan_file *file, int threads,
                           struct center_estimate *estimate) {
    const double middle = (double)(file->scan.columns - 1) / 2;
    *estimate = (struct center_estimate){.center = middle};
    status result = attempt(file, threads, estimate);
    const double source = scan_source_pixels(&file->scan);
    const bool is_far =
        source > 0 && fabs(estimate->center - middle) > most_error_of_guess * source;
    if (!result && estimate->confidence != CONFIDENCE_NONE && (is_far || file->scan.roll != 0))
        result = attempt(file, threads, estimate);
    /* To the digits that are shown, so that giving them as --center repeats the run. */
    estimate->center = round(1000 * (estimate->center + (double)file->columns.start)) / 1000;
    estimate->tilt = 0;
    return result;
}
