#include "run/survey/stage_directions.h"

#include "core/memory.h"
#include "run/survey/lines.h"

#include <stdlib.h>

/* Pairs of successive projections, spread over the scan. */
enum { MOST_PAIRS = 24, MOST_FRAMES = 2 * MOST_PAIRS };
/* One direction wins if it leaves less than this share of the other's squared mismatch. */
static const double clear_share = 0.5;

enum direction { DIRECTION_UNCLEAR, DIRECTION_AS_RECORDED, DIRECTION_OPPOSITE };

struct sample {
    const struct scan *scan;
    int64_t frames[MOST_FRAMES];
    int count;
    struct lines lines;
    int64_t spacing; /* rows from line to line */
    float *values;   /* [frame][line][column] */
};

/* Summed squares, when profiles are moved as recorded and the other way. */
struct mismatch {
    double as_recorded, opposite;
};

/* How far the projection's image has moved towards greater rows. */
static double row_motion(const struct scan *scan, int64_t frame) {
    double rows = scan->shifts ? scan->shifts[frame].rows : 0;
    if (scan->heights)
        rows -= 1e3 * scan->heights[frame] / (scan_voxel_size(scan) * scan_pixel_aspect(scan));
    return rows;
}

/* The lines lie around the middle, and close enough together to follow the motion. */
static struct sample choose_sample(const struct scan_file *file) {
    const struct scan *scan = &file->scan;
    const struct range time = scan_file_time(file, file->times.start);
    const int64_t pairs = smaller(MOST_PAIRS, range_length(time) / 2);
    struct sample sample = {.scan = scan, .count = 2 * (int)pairs};
    double furthest = 0;
    for (int i = 0; i < sample.count; i++) {
        sample.frames[i] = time.start + i / 2 * range_length(time) / pairs + i % 2;
        furthest = fmax(furthest, fabs(row_motion(scan, sample.frames[i])));
    }
    struct lines *lines = &sample.lines;
    *lines = (struct lines){.count = (int)smaller(CENTER_MOST_LINES, scan->rows), .rows_each = 1};
    sample.spacing = scan->rows / lines->count;
    if (furthest > 0)
        sample.spacing = smaller(sample.spacing, (int64_t)ceil(furthest));
    const int64_t first = (scan->rows - 1 - (lines->count - 1) * sample.spacing) / 2;
    for (int line = 0; line < lines->count; line++)
        lines->rows[line] = first + line * sample.spacing;
    return sample;
}

static double value_at(const double *profile, int64_t length, double position) {
    const int64_t before = smaller((int64_t)position, length - 2);
    return profile[before] + (position - (double)before) * (profile[before + 1] - profile[before]);
}

/* `second` should show what `first` does, `moved` further on. Each is taken half of the way. */
static void compare(const double *first, const double *second, int64_t length, double moved,
                    struct mismatch *mismatch) {
    const int64_t margin = larger(1, (int64_t)ceil(fabs(moved) / 2));
    for (int64_t i = margin; i < length - margin; i++) {
        const double behind = (double)i - moved / 2;
        const double ahead = (double)i + moved / 2;
        mismatch->as_recorded +=
            pow(value_at(first, length, behind) - value_at(second, length, ahead), 2);
        mismatch->opposite +=
            pow(value_at(first, length, ahead) - value_at(second, length, behind), 2);
    }
}

static enum direction direction_of(struct mismatch mismatch) {
    if (mismatch.as_recorded < clear_share * mismatch.opposite)
        return DIRECTION_AS_RECORDED;
    if (mismatch.opposite < clear_share * mismatch.as_recorded)
        return DIRECTION_OPPOSITE;
    return DIRECTION_UNCLEAR;
}

/* Successive projections show nearly the same. `sums` has room for two rows. */
static enum direction judge_columns(const struct sample *sample, double *sums) {
    const int64_t columns = sample->scan->columns;
    const int64_t pixels = sample->lines.count * columns;
    const struct shift *shifts = sample->scan->shifts;
    struct mismatch mismatch = {0};
    for (int pair = 0; pair < sample->count; pair += 2) {
        memset(sums, 0, 2 * (size_t)columns * sizeof *sums);
        for (int64_t i = 0; i < 2 * pixels; i++)
            sums[i / pixels * columns + i % columns] += sample->values[pair * pixels + i];
        const int64_t frame = sample->frames[pair];
        compare(sums, sums + columns, columns, shifts[frame + 1].columns - shifts[frame].columns,
                &mismatch);
    }
    return direction_of(mismatch);
}

/* The sum along a row is that of a slice, from whichever side it is seen. */
static enum direction judge_rows(const struct sample *sample) {
    const int64_t columns = sample->scan->columns;
    const int lines = sample->lines.count;
    double sums[MOST_FRAMES][CENTER_MOST_LINES] = {{0}};
    for (int64_t i = 0; i < sample->count * lines * columns; i++)
        sums[i / columns / lines][i / columns % lines] += sample->values[i];
    struct mismatch mismatch = {0};
    for (int first = 0; first < sample->count; first++) {
        for (int second = first + 1; second < sample->count; second++) {
            const double rows = row_motion(sample->scan, sample->frames[second]) -
                                row_motion(sample->scan, sample->frames[first]);
            compare(sums[first], sums[second], lines, rows / (double)sample->spacing, &mismatch);
        }
    }
    return direction_of(mismatch);
}

struct directions {
    enum direction columns, rows;
};

static status judge(const struct scan_file *file, int threads, struct directions *directions) {
    struct sample sample = choose_sample(file);
    const int64_t columns = file->scan.columns;
    sample.values = memory_zeroed(sample.count * sample.lines.count * columns, sizeof(float));
    double *sums = memory_zeroed(2 * columns, sizeof *sums);
    status result = sample.values && sums ? STATUS_OK : fail_memory("checking the translations");
    /* The motion that is to be judged must not be undone in reading. */
    struct scan_file as_taken = *file;
    as_taken.scan.shifts = NULL;
    as_taken.scan.roll = 0;
    if (!result)
        result = lines_read(&as_taken, &sample.lines, sample.frames, sample.count, threads,
                            sample.values);
    if (!result && file->stage_moves_columns)
        directions->columns = judge_columns(&sample, sums);
    if (!result && file->stage_moves_rows)
        directions->rows = judge_rows(&sample);
    free(sums);
    free(sample.values);
    return result;
}

static void negate_rows(struct scan_file *file) {
    struct scan *scan = &file->scan;
    for (int64_t i = 0; i < scan->frames[ROLE_PROJECTION]; i++) {
        if (scan->shifts)
            scan->shifts[i].rows *= -1;
        if (scan->heights)
            scan->heights[i] *= -1;
    }
    file->pitch = 0 - file->pitch;
}

static void warn_of_opposite(const struct scan_file *file, const char *way) {
    log_warning(file->observer,
                "%s: the projections clearly move against the sample's %s translation, so it is "
                "applied with the opposite sign; --shifts FILE and --pitch MM override it",
                file->path, way);
}

status stage_directions_check(const struct job *job, struct scan_file *file) {
    if (!file->stage_moves_columns && !file->stage_moves_rows)
        return STATUS_OK;
    struct directions directions = {.columns = DIRECTION_UNCLEAR, .rows = DIRECTION_UNCLEAR};
    status result = job->ranks->rank == 0 ? judge(file, job->threads, &directions) : STATUS_OK;
    result = ranks_agree(job->ranks, result);
    if (result)
        return result;
    ranks_broadcast(job->ranks, &directions, sizeof directions);
    if (directions.rows == DIRECTION_OPPOSITE) {
        negate_rows(file);
        warn_of_opposite(file, "vertical");
    }
    if (directions.columns == DIRECTION_OPPOSITE) {
        for (int64_t i = 0; i < file->scan.frames[ROLE_PROJECTION]; i++)
            file->scan.shifts[i].columns *= -1;
        warn_of_opposite(file, "sideways");
    }
    if (file->stage_moves_columns && directions.columns == DIRECTION_UNCLEAR)
        log_warning(file->observer,
                    "%s: the sample's sideways translation is taken to move its image towards "
                    "greater columns, which the projections neither confirm nor contradict. If the "
                    "slices are blurred, try --shifts none, or give --shifts FILE",
                    file->path);
    return STATUS_OK;
}
