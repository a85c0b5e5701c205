#include "run/survey/values.h"

#include "core/text.h"
#include "run/survey/dead_rows.h"
#include "run/survey/scattered.h"
#include "tomo/survey/air.h"
#include "tomo/survey/ceiling.h"
#include "tomo/survey/plausible.h"

#include <stdlib.h>

enum { MOST_CALIBRATION_FRAMES = 3, NO_ROW = -1 };
/* Narrower gaps are a detector's usual bad pixels, which the summary counts. */
enum { LEAST_NAMED_GAP = 4 };

static status read_role(const struct scan_file *file, enum frame_role role, struct picks rows,
                        int threads, struct excerpt *excerpt) {
    const struct stack *stack = &file->stacks[role];
    const struct picks *all = &file->frames[role];
    const int count = (int)smaller(all->count, role == ROLE_PROJECTION ? EXCERPT_MOST_FRAMES
                                                                       : MOST_CALIBRATION_FRAMES);
    if (count == 0)
        return STATUS_OK;
    int64_t frames[EXCERPT_MOST_FRAMES];
    for (int i = 0; i < count; i++)
        frames[i] = picks_at(all, middle_of_share(all->count, i, count));
    const struct picks picks[3] = {{.list = frames, .count = count},
                                   rows,
                                   {.start = file->columns.start, .count = excerpt->columns}};
    const int64_t samples = (int64_t)count * excerpt_pixels(excerpt);
    void *stored = memory_zeroed(samples, (size_t)sample_bytes(stack->type));
    float *values = memory_zeroed(samples, sizeof *values);
    if (!stored || !values) {
        free(stored);
        free(values);
        return fail_memory("checking the values");
    }
    const status result = scattered_read(stack, picks, 1, threads, stored);
    for (int64_t i = 0; i < samples; i++)
        values[i] = sample_load(stack->type, stored, i);
    excerpt->frames[role] = count;
    excerpt->samples[role] = values;
    free(stored);
    return result;
}

/* The row with the most pixels at the largest value of one frame: of a flat, if there is a real
 * one. A gap or a saturated band may lie between any rows that are spread evenly. */
static status find_top_row(const struct scan_file *file, int64_t *row) {
    const bool has_flats = file->frames[ROLE_FLAT].count > 0 && !file->has_level[ROLE_FLAT];
    const enum frame_role role = has_flats ? ROLE_FLAT : ROLE_PROJECTION;
    const struct stack *stack = &file->stacks[role];
    const struct scan *scan = &file->scan;
    const struct picks picks[3] = {picks_part(&file->frames[role], file->frames[role].count / 2, 1),
                                   {.count = scan->rows},
                                   {.start = file->columns.start, .count = scan->columns}};
    void *frame = memory_zeroed(scan->rows * scan->columns, (size_t)sample_bytes(stack->type));
    if (!frame)
        return fail_memory("checking the values");
    const status result = scattered_read(stack, picks, 1, 1, frame);
    if (!result)
        *row = ceiling_top_row(stack->type, frame, scan->rows, scan->columns);
    free(frame);
    return result;
}

/* Ascending, and spread evenly but for `wanted`, which takes the place of the nearest. */
static struct picks spread_rows(struct range from, int64_t wanted,
                                int64_t rows[EXCERPT_MOST_ROWS]) {
    const int64_t count = smaller(range_length(from), EXCERPT_MOST_ROWS);
    int64_t nearest = 0;
    for (int64_t i = 0; i < count; i++) {
        rows[i] = from.start + middle_of_share(range_length(from), i, count);
        if (llabs(rows[i] - wanted) < llabs(rows[nearest] - wanted))
            nearest = i;
    }
    if (wanted != NO_ROW)
        rows[nearest] = wanted;
    return (struct picks){.list = rows, .count = count};
}

/* Free it even after failure. */
static status read_excerpt(const struct scan_file *file, struct range from, int64_t wanted_row,
                           int threads, struct excerpt *excerpt) {
    int64_t list[EXCERPT_MOST_ROWS] = {0};
    const struct picks rows = spread_rows(from, wanted_row, list);
    *excerpt = (struct excerpt){
        .scan = &file->scan, .rows = (int)rows.count, .columns = (int)file->scan.columns};
    status result = STATUS_OK;
    for (int role = 0; role < ROLE_COUNT && !result; role++)
        result = read_role(file, (enum frame_role)role, rows, threads, excerpt);
    return result;
}

static void free_excerpt(struct excerpt *excerpt) {
    for (int role = 0; role < ROLE_COUNT; role++)
        free(excerpt->samples[role]);
}

/* The flats need a beam only in the rows that were asked for. `whole` is of the whole detector. */
static status check_flats(const struct scan_file *file, const struct profile *whole, int threads,
                          bool finds_air) {
    struct profile asked = *whole;
    status result = STATUS_OK;
    if (range_length(file->rows) < file->scan.rows) {
        struct excerpt excerpt;
        result = read_excerpt(file, file->rows, NO_ROW, threads, &excerpt);
        if (!result)
            result = profile_measure(&excerpt, &asked);
        free_excerpt(&excerpt);
    }
    if (!result && plausible_check_flats(file->observer, &asked, finds_air))
        return fail_input("%s: %s", file->path, status_message());
    return result;
}

static bool is_worth_naming(const struct profile *profile, int64_t dead_columns) {
    return dead_columns >= LEAST_NAMED_GAP && !profile_explains_by_chance(profile, dead_columns);
}

static void warn_of_columns(const struct scan_file *file, const struct profile *profile,
                            bool leaves_gaps_out) {
    const long long first = file->columns.start;
    const struct range gap = profile->widest_gap;
    const struct range lit = profile->lit_columns;
    if (is_worth_naming(profile, range_length(gap)))
        log_warning(file->observer,
                    "the detector has gaps, the widest in columns %lld:%lld. They are %s, so "
                    "detail is lost on rings around the axis",
                    first + gap.start, first + gap.stop,
                    leaves_gaps_out ? "left out of the fit" : "filled in from both sides");
    if (is_worth_naming(profile, larger(lit.start, file->scan.columns - lit.stop)))
        log_warning(file->observer,
                    "the flats have no beam in %s at the edges, as behind slits. Their noise can "
                    "leave a bright rim; --columns %lld:%lld leaves them out",
                    text_counted(file->scan.columns - range_length(lit), "column").text,
                    first + lit.start, first + lit.stop);
}

/* True if the scan has flats of its own besides the user's white level, and they can be read. */
static bool measure_with_own_flats(const char *path, const struct values_request *asked,
                                   int threads, struct profile *profile) {
    struct observer silent = {0};
    struct scan_file file;
    struct excerpt excerpt = {0};
    struct scan_request request = *asked->scan;
    request.has_level[ROLE_FLAT] = false;
    status result = asked->open_again(&silent, path, &request, &file);
    if (!result)
        result =
            read_excerpt(&file, (struct range){.stop = file.scan.rows}, NO_ROW, threads, &excerpt);
    if (!result) {
        ceiling_find_markers(&excerpt, file.scan.markers);
        result = profile_measure(&excerpt, profile);
    }
    const bool has_flats = !result && !file.has_level[ROLE_FLAT];
    free_excerpt(&excerpt);
    scan_file_close(&file);
    return has_flats;
}

/* True if it has warned. The flats are read only if the air does not bear the level out. */
static bool warn_of_white_level(const struct scan_file *file, const struct values_request *asked,
                                const struct profile *profile, int threads) {
    const struct scan_request *request = asked->scan;
    struct profile own;
    return asked->open_again && request->has_level[ROLE_FLAT] &&
           !plausible_reaches_open_beam(profile) &&
           measure_with_own_flats(file->path, asked, threads, &own) &&
           plausible_warn_of_level(file->observer, request->levels[ROLE_FLAT], profile, &own);
}

static status judge(struct scan_file *file, const struct excerpt *excerpt, int threads,
                    struct values_request request, struct value_findings *found) {
    const bool finds_air = request.air_columns > 0;
    if (file->scan.kind == INPUT_COUNTS && plausible_check_sign(excerpt))
        return fail_input("%s: %s", file->path, status_message());
    struct profile profile;
    ceiling_find_markers(excerpt, file->scan.markers);
    status result = profile_measure(excerpt, &profile);
    if (!result && file->scan.kind == INPUT_COUNTS)
        result = check_flats(file, &profile, threads, finds_air);
    if (!result)
        result = dead_rows_check(file, profile.brightest, threads);
    if (result)
        return result;
    const bool has_wrong_level =
        !finds_air && warn_of_white_level(file, &request, &profile, threads);
    if (!has_wrong_level &&
        plausible_check_values(file->observer, &profile, file->scan.kind, finds_air))
        return fail_input("%s: %s", file->path, status_message());
    ceiling_warn_of_saturation(file->observer, excerpt);
    ceiling_warn_of_hidden_gap(file->observer, excerpt, file->columns.start);
    warn_of_columns(file, &profile, request.leaves_gaps_out);
    file->scan.widest_gap = (int)range_length(profile.widest_gap);
    plausible_shaded_edges(&profile, file->scan.kind, found->shaded_edges);
    plausible_covered_edges(&profile, file->scan.kind, found->covered_edges);
    result = thickness_measure(excerpt, &profile, &found->thickness);
    if (result || !finds_air)
        return result;
    return air_find_sample(excerpt, &profile, request.air_columns, found->covered_air);
}

/* The excerpt is of the whole detector, so that any rows give the same slices as the whole run. */
static status examine(struct scan_file *file, int threads, struct values_request request,
                      struct value_findings *found) {
    const struct range rows = {.stop = file->scan.rows};
    int64_t top_row = NO_ROW;
    status result = STATUS_OK;
    if (rows.stop > EXCERPT_MOST_ROWS && scattered_frames_are_cheap(file, rows.stop))
        result = find_top_row(file, &top_row);
    struct excerpt excerpt = {0};
    if (!result)
        result = read_excerpt(file, rows, top_row, threads, &excerpt);
    if (!result)
        result = judge(file, &excerpt, threads, request, found);
    free_excerpt(&excerpt);
    return result;
}

status values_check(const struct job *job, struct scan_file *file, struct values_request request,
                    struct value_findings *found) {
    const struct ranks *ranks = job->ranks;
    struct scan *scan = &file->scan;
    const status result = ranks_agree(
        ranks, ranks->rank == 0 ? examine(file, job->threads, request, found) : STATUS_OK);
    if (result)
        return result;
    ranks_broadcast(ranks, scan->markers, sizeof scan->markers);
    ranks_broadcast(ranks, &scan->widest_gap, sizeof scan->widest_gap);
    return STATUS_OK;
}
