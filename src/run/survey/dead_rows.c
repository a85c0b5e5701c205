#include "run/survey/dead_rows.h"

#include "core/observer.h"
#include "core/text.h"
#include "io/frames/stack_read.h"
#include "io/frames/workers.h"
#include "run/survey/scattered.h"
#include "tomo/prepare/raw_batch.h"

#include <stdlib.h>

enum { TRIALS = 8, MOST_NAMED_RUNS = 6, THINNED_ROWS = 16, WINDOW = 16 };
/* Shares of the brightest open beam: stray light has less, and noise never more. */
static const double most_stray_light = 0.01, most_noise = 0.1;
/* A smaller line integral is the rounding of the open beam. */
static const float least_attenuation = 1e-5F;

/* A row has the last of these that any of its pixels has in any trial. */
enum row_state {
    ROW_NO_DARK,
    ROW_NO_FLAT,
    ROW_NO_PROJECTION,
    ROW_AT_DARK,
    ROW_UNLIT,
    ROW_OPEN,
    ROW_SAMPLE
};

/* One projection, flat and dark clear almost every row; only the others are tried with more. */
struct trial {
    const struct scan_file *file;
    struct scan scan; /* with one frame of each role that the file has */
    int64_t frames[ROLE_COUNT];
    struct picks rows;
    int64_t band; /* the rows of a task */
    double brightest;
    enum row_state enough;
    unsigned char *states;
};

struct calibration {
    float dark, open;
};

/* `frames` are one row of each role. */
static const void *sample_at(const struct scan *scan, const char *const frames[ROLE_COUNT],
                             enum frame_role role, int64_t column) {
    return frames[role] + column * sample_bytes(scan->types[role]);
}

static struct calibration calibration_at(const struct scan *scan,
                                         const char *const frames[ROLE_COUNT], int64_t column) {
    struct calibration pixel = {0};
    if (scan->kind == INPUT_COUNTS)
        calibrate_pixel(scan, sample_at(scan, frames, ROLE_FLAT, column),
                        sample_at(scan, frames, ROLE_DARK, column), 0, 1, &pixel.dark, &pixel.open);
    return pixel;
}

/* No window of columns has more than stray light, or the flat is as often under the dark as over.
 */
static bool is_unlit(const struct trial *trial, const char *const frames[ROLE_COUNT]) {
    const struct scan *scan = &trial->scan;
    if (scan->kind != INPUT_COUNTS || scan->columns < WINDOW)
        return false;
    double most = 0;
    double sum = 0;
    double magnitudes = 0;
    for (int64_t first = 0; first + WINDOW <= scan->columns; first += WINDOW) {
        double window = 0;
        for (int64_t column = first; column < first + WINDOW; column++) {
            const float open = calibration_at(scan, frames, column).open;
            window += open;
            magnitudes += fabsf(open);
        }
        sum += window;
        most = fmax(most, window / WINDOW);
        if (most >= most_noise * trial->brightest)
            return false;
    }
    return most < most_stray_light * trial->brightest || sum < 0.3 * magnitudes;
}

static enum row_state pixel_state(const struct scan *scan, const char *const frames[ROLE_COUNT],
                                  int column) {
    const struct calibration pixel = calibration_at(scan, frames, column);
    const struct line line = batch_line(scan, sample_at(scan, frames, ROLE_PROJECTION, column),
                                        dense_pitch(scan, 1), &pixel.dark, &pixel.open, 1, 0, 0, 0);
    const float value = line_measured(&line, 0);
    if (!isnan(value))
        return fabsf(value) > least_attenuation ? ROW_SAMPLE : ROW_OPEN;
    const enum pixel_fault fault = line_fault(&line, 0);
    if (fault != PIXEL_DEAD_FLAT)
        return fault == PIXEL_AT_DARK ? ROW_AT_DARK : ROW_NO_PROJECTION;
    const bool lacks_dark =
        scan->frames[ROLE_DARK] > 0 &&
        !is_measurement(
            sample_load(scan->types[ROLE_DARK], sample_at(scan, frames, ROLE_DARK, column), 0),
            scan->markers[ROLE_DARK]);
    return lacks_dark ? ROW_NO_DARK : ROW_NO_FLAT;
}

static bool is_decided(const struct trial *trial, enum row_state state) {
    return state >= trial->enough || state == ROW_UNLIT;
}

static enum row_state try_row(const struct trial *trial, const char *const frames[ROLE_COUNT],
                              enum row_state state) {
    if (is_decided(trial, state))
        return state;
    const bool lacks_beam = state < ROW_UNLIT && is_unlit(trial, frames);
    for (int column = 0; column < trial->scan.columns && state < trial->enough; column++) {
        state = (enum row_state)larger(state, pixel_state(&trial->scan, frames, column));
        if (lacks_beam && state >= ROW_OPEN)
            return ROW_UNLIT;
    }
    return state;
}

static status try_band(const void *self, int64_t task, struct buffers *own) {
    const struct trial *trial = self;
    const struct scan *scan = &trial->scan;
    struct range band = {.start = task * trial->band,
                         .stop = smaller((task + 1) * trial->band, trial->rows.count)};
    while (band.start < band.stop && is_decided(trial, trial->states[band.start]))
        band.start++;
    while (band.start < band.stop && is_decided(trial, trial->states[band.stop - 1]))
        band.stop--;
    const int64_t count = range_length(band);
    if (count == 0)
        return STATUS_OK;
    const int64_t room = count * scan->columns * sample_bytes(SAMPLE_FLOAT64);
    status result = scratch_reserve(&own->data, ROLE_COUNT * room);
    for (int role = 0; role < ROLE_COUNT && !result; role++) {
        const struct picks picks[3] = {
            {.start = trial->frames[role], .count = 1},
            picks_part(&trial->rows, band.start, count),
            {.start = trial->file->columns.start, .count = scan->columns}};
        if (scan->frames[role] > 0)
            result = stack_read(&trial->file->stacks[role], picks, &own->reader,
                                own->data.data + role * room);
    }
    for (int64_t row = 0; row < count && !result; row++) {
        const char *frames[ROLE_COUNT];
        for (int role = 0; role < ROLE_COUNT; role++)
            frames[role] = own->data.data + role * room +
                           row * scan->columns * sample_bytes(scan->types[role]);
        unsigned char *state = &trial->states[band.start + row];
        *state = (unsigned char)try_row(trial, frames, *state);
    }
    return result;
}

static enum row_state best_state(const unsigned char *states, int64_t count) {
    int64_t best = 0;
    for (int64_t i = 0; i < count; i++)
        best = larger(best, states[i]);
    return (enum row_state)best;
}

/* Once there is a sample anywhere, rows of air are fine. */
static status try_bands(struct trial *trial, struct range bands, int threads) {
    const bool has_sample = best_state(trial->states, trial->rows.count) == ROW_SAMPLE;
    trial->enough = has_sample ? ROW_OPEN : ROW_SAMPLE;
    return workers_run(bands, threads, try_band, trial);
}

static status try_rows(const struct scan_file *file, struct picks rows, double brightest,
                       int threads, unsigned char *states) {
    struct trial trial = {
        .file = file, .scan = file->scan, .rows = rows, .brightest = brightest, .states = states};
    trial.scan.flat_series = 0;
    trial.band = round_up(divide_up(MEBIBYTE / 8, file->scan.columns),
                          stack_grain(&file->stacks[ROLE_PROJECTION], AXIS_ROW));
    const int64_t bands = divide_up(rows.count, trial.band);
    status result = STATUS_OK;
    for (int number = 0; number < TRIALS && !result; number++) {
        for (int role = 0; role < ROLE_COUNT; role++) {
            const struct picks *all = &file->frames[role];
            trial.scan.frames[role] = all->count > 0;
            if (all->count > 0)
                trial.frames[role] = picks_at(all, middle_of_share(all->count, number, TRIALS));
        }
        /* The middle is the most likely to have a sample, which spares the search in the air. */
        result =
            try_bands(&trial, (struct range){.start = bands / 2, .stop = bands / 2 + 1}, threads);
        if (!result)
            result = try_bands(&trial, (struct range){.stop = bands}, threads);
    }
    return result;
}

static const char *cause_of(enum row_state state, enum input_kind kind) {
    static const char *const causes[] = {
        [ROW_NO_DARK] = "the darks are not finite, or marked as a gap",
        [ROW_NO_FLAT] = "the flats are no brighter than the dark, not finite, or marked as a gap",
        [ROW_NO_PROJECTION] = "the projections are not finite, or marked as a gap",
        [ROW_AT_DARK] = "the projections are no brighter than the dark",
        [ROW_UNLIT] = "the flats have next to no beam, as behind a slit"};
    return state == ROW_AT_DARK && kind == INPUT_TRANSMISSION ? "the transmissions are 0 or less"
                                                              : causes[state];
}

/* From the first row with a beam to the last. */
static struct phrase advise_rows(struct picks rows, const unsigned char *states) {
    struct range lit = {.stop = rows.count};
    while (lit.start < lit.stop && states[lit.start] < ROW_OPEN)
        lit.start++;
    while (lit.start < lit.stop && states[lit.stop - 1] < ROW_OPEN)
        lit.stop--;
    struct phrase advice = {""};
    if (range_length(lit) > 0 && range_length(lit) < rows.count)
        text_append(advice.text, sizeof advice.text, "; --rows %lld:%lld have the beam",
                    (long long)picks_at(&rows, lit.start),
                    (long long)picks_at(&rows, lit.stop - 1) + 1);
    return advice;
}

static void warn_of_rows(const struct scan_file *file, struct picks rows,
                         const unsigned char *states, enum row_state state) {
    char list[256] = "";
    int runs = 0;
    int64_t count = 0;
    for (int64_t first = 0, stop = 1; first < rows.count; first = stop++) {
        while (stop < rows.count && states[stop] == states[first])
            stop++;
        if (states[first] != state)
            continue;
        count += stop - first;
        if (++runs <= MOST_NAMED_RUNS)
            text_append(list, sizeof list, "%s%lld:%lld", runs > 1 ? ", " : "",
                        (long long)picks_at(&rows, first),
                        (long long)picks_at(&rows, stop - 1) + 1);
    }
    if (count == 0)
        return;
    const bool rows_are_slices =
        !scan_is_cone(&file->scan) && !scan_may_travel(&file->scan) && file->scan.laminography == 0;
    log_warning(file->observer, "in %s%s (%s%s), %s, so %s%s", rows.list ? "at least " : "",
                text_counted(count, "whole row").text, list, runs > MOST_NAMED_RUNS ? ", ..." : "",
                cause_of(state, file->scan.kind),
                rows_are_slices ? "their slices show nothing of the sample"
                                : "the slices whose rays meet them are wrong",
                state == ROW_UNLIT && !scan_may_travel(&file->scan) ? advise_rows(rows, states).text
                                                                    : "");
}

status dead_rows_check(const struct scan_file *file, double brightest, int threads) {
    struct picks rows = {.start = file->rows.start, .count = range_length(file->rows)};
    int64_t thinned[THINNED_ROWS];
    if (rows.count > THINNED_ROWS && !scattered_frames_are_cheap(file, range_length(file->rows))) {
        for (int i = 0; i < THINNED_ROWS; i++)
            thinned[i] = rows.start + middle_of_share(rows.count, i, THINNED_ROWS);
        rows = (struct picks){.list = thinned, .count = THINNED_ROWS};
    }
    unsigned char *states = memory_zeroed(rows.count, 1);
    if (!states)
        return fail_memory("checking the rows");
    status result = try_rows(file, rows, brightest, threads, states);
    const enum row_state best = best_state(states, rows.count);
    if (!result && best < ROW_UNLIT)
        result = fail_input("%s: in all of the rows %lld:%lld, %s, so there is nothing to "
                            "reconstruct",
                            file->path, (long long)file->rows.start, (long long)file->rows.stop,
                            cause_of(best, file->scan.kind));
    for (int state = 0; state < ROW_OPEN && !result; state++)
        warn_of_rows(file, rows, states, (enum row_state)state);
    /* A few trials may all miss a small sample that travels through the view. */
    if (!result && best == ROW_OPEN && !scan_may_travel(&file->scan))
        log_warning(file->observer,
                    "the projections equal the open beam in the rows %lld:%lld, so the slices are "
                    "empty",
                    (long long)file->rows.start, (long long)file->rows.stop);
    free(states);
    return result;
}
