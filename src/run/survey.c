#include "run/survey.h"

#include "tomo/backend.h"

#include <stdlib.h>

enum {
    MOST_LINE_ROWS = 4, /* a line is the mean of this many neighbouring rows, against the noise */
    MOST_CALIBRATION_FRAMES = 12,
    COMPARISONS = 768 /* lines × pairs: the fewer the lines, the more pairs of views */
};

struct survey {
    const struct scan_file *file;
    int threads;
    int lines, line_rows;
    int64_t rows[CENTER_MOST_LINES * MOST_LINE_ROWS];
    struct scan scan; /* of the frames that are read */
    struct scratch raw[ROLE_COUNT];
};

static int64_t row_count(const struct survey *survey) {
    return (int64_t)survey->lines * survey->line_rows;
}

static void choose_rows(struct survey *survey) {
    const int64_t rows = survey->file->scan.rows;
    survey->line_rows = (int)clamped(rows / 8, 1, MOST_LINE_ROWS);
    survey->lines = (int)smaller(CENTER_MOST_LINES, rows / survey->line_rows);
    const int64_t unused = rows - row_count(survey);
    for (int64_t i = 0; i < row_count(survey); i++)
        survey->rows[i] =
            i + unused * (2 * (i / survey->line_rows) + 1) / ((int64_t)2 * survey->lines);
}

/* Where a chunk spans frames, a task is one line of all frames; it is copied to its places. */
static status read_line(const struct survey *survey, const struct stack *stack,
                        struct picks picks[3], int64_t line, struct reader *reader, char *target) {
    const int64_t bytes = survey->line_rows * picks[AXIS_COLUMN].count * sample_bytes(stack->type);
    struct scratch lines = {0};
    status result = scratch_reserve(&lines, picks[AXIS_FRAME].count * bytes);
    picks[AXIS_ROW] = picks_part(&picks[AXIS_ROW], line * survey->line_rows, survey->line_rows);
    if (!result)
        result = stack_read(stack, picks, reader, lines.data);
    for (int64_t frame = 0; frame < picks[AXIS_FRAME].count && !result; frame++)
        memcpy(target + (frame * survey->lines + line) * bytes, lines.data + frame * bytes,
               (size_t)bytes);
    scratch_free(&lines);
    return result;
}

static status read_frames(struct survey *survey, enum frame_role role, const int64_t *frames) {
    const struct stack *stack = &survey->file->stacks[role];
    const int64_t count = survey->scan.frames[role];
    const int64_t frame_bytes =
        row_count(survey) * survey->scan.columns * sample_bytes(stack->type);
    const bool by_lines = stack_grain(stack, AXIS_FRAME) > 1;
    /* Lines that share chunks are read frame group by frame group instead. */
    const bool at_once =
        by_lines && stack_grain(stack, AXIS_ROW) * survey->lines > 2 * survey->file->scan.rows;
    const int64_t tasks = at_once    ? smaller(count, survey->threads)
                          : by_lines ? survey->lines
                                     : count;
    struct failure failure = {0};
    failure_record(&failure, scratch_reserve(&survey->raw[role], count * frame_bytes));
#pragma omp parallel num_threads(survey->threads)
    {
        struct reader reader = {0};
#pragma omp for schedule(dynamic)
        for (int64_t task = 0; task < tasks; task++) {
            struct picks picks[3] = {{frames, 0, count},
                                     {survey->rows, 0, row_count(survey)},
                                     {NULL, survey->file->columns.start, survey->scan.columns}};
            const int64_t first = count * task / tasks;
            if (failure_happened(&failure))
                continue;
            if (by_lines && !at_once) {
                failure_record(&failure, read_line(survey, stack, picks, task, &reader,
                                                   survey->raw[role].data));
                continue;
            }
            picks[AXIS_FRAME] =
                picks_part(&picks[AXIS_FRAME], first, count * (task + 1) / tasks - first);
            failure_record(&failure, stack_read(stack, picks, &reader,
                                                survey->raw[role].data + first * frame_bytes));
        }
        reader_free(&reader);
    }
    return failure_adopt(&failure);
}

static status read_sample(struct survey *survey, const struct opposites *opposites) {
    const struct scan_file *file = survey->file;
    int64_t *frames =
        memory_zeroed(larger(opposites->frame_count, MOST_CALIBRATION_FRAMES), sizeof *frames);
    status result = frames ? STATUS_OK : fail_memory("finding the centre");
    for (int role = 0; role < ROLE_COUNT && frames && !result; role++) {
        const int64_t all = file->scan.frames[role];
        const int64_t count = role == ROLE_PROJECTION ? opposites->frame_count
                                                      : smaller(all, MOST_CALIBRATION_FRAMES);
        for (int64_t i = 0; i < count; i++)
            frames[i] = picks_at(&file->frames[role],
                                 role == ROLE_PROJECTION ? opposites->frames[i] : all * i / count);
        survey->scan.frames[role] = count;
        if (count > 0)
            result = read_frames(survey, (enum frame_role)role, frames);
    }
    free(frames);
    return result;
}

/* Gives [frame][line][column]. `calibration` has room for two frames. */
static void correct_sample(const struct survey *survey, float *calibration, float *values) {
    const struct scan *scan = &survey->scan;
    const int64_t pixels = row_count(survey) * scan->columns;
#pragma omp parallel for num_threads(survey->threads)
    for (int64_t pixel = 0; pixel < pixels; pixel++)
        calibrate_pixel(scan, survey->raw[ROLE_FLAT].data, survey->raw[ROLE_DARK].data, pixel,
                        pixels, calibration, calibration + pixels);
#pragma omp parallel for num_threads(survey->threads)
    for (int64_t target = 0; target < scan->frames[ROLE_PROJECTION] * survey->lines; target++) {
        for (int row = 0; row < survey->line_rows; row++) {
            const struct line line = batch_line(
                scan, survey->raw[ROLE_PROJECTION].data, calibration, calibration + pixels,
                (int)row_count(survey), (int)(target / survey->lines),
                (int)(target % survey->lines) * survey->line_rows + row);
            for (int column = 0; column < line.columns; column++) {
                const float value = line_measured(&line, column);
                values[target * scan->columns + column] +=
                    (isnan(value) ? line_repaired(&line, column) : value) /
                    (float)survey->line_rows;
            }
        }
    }
}

static status estimate_center(const struct survey *survey, const struct opposites *opposites,
                              struct center_estimate *estimate) {
    const struct scan *scan = &survey->scan;
    float *calibration = memory_zeroed(2 * row_count(survey) * scan->columns, sizeof(float));
    float *values =
        memory_zeroed(opposites->frame_count * survey->lines * scan->columns, sizeof(float));
    status result = calibration && values ? STATUS_OK : fail_memory("finding the centre");
    if (calibration && values) {
        correct_sample(survey, calibration, values);
        const struct center_sample sample = {opposites, values, survey->lines, (int)scan->columns};
        if (opposites->pair_count > 0)
            result = center_from_mirror(&sample, survey->threads, estimate);
        else
            center_from_mass(&sample, scan->angles, estimate);
        /* To the digits that are shown, so that giving them as --center repeats the run. */
        estimate->center =
            round(1000 * (estimate->center + (double)survey->file->columns.start)) / 1000;
    }
    free(calibration);
    free(values);
    return result;
}

status survey_center(const struct scan_file *file, int threads, struct center_estimate *estimate) {
    struct survey survey = {.file = file, .threads = threads, .scan = file->scan};
    choose_rows(&survey);
    struct opposites opposites;
    status result =
        opposites_choose(file->scan.angles, file->scan.frames[ROLE_PROJECTION], file->scan.columns,
                         (int)smaller(COMPARISONS / survey.lines, 256), &opposites);
    if (!result)
        result = read_sample(&survey, &opposites);
    if (!result)
        result = estimate_center(&survey, &opposites, estimate);
    for (int role = 0; role < ROLE_COUNT; role++)
        scratch_free(&survey.raw[role]);
    opposites_destroy(&opposites);
    return result;
}
