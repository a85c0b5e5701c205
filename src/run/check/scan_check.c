#include "run/check/scan_check.h"

#include "core/text.h"
#include "run/check/doubt_words.h"
#include "run/check/miniature_read.h"

enum {
    MOST_VIEWS = 192,
    /* A compressed frame must be decoded whole, so of those only a small share is taken. */
    LEAST_COMPRESSED_VIEWS = 96,
    COMPRESSED_SHARE = 16,
    MOST_COLUMNS = 128,
    LINES = 5,
    /* Binned rows beside each line; more of a small detector, where they cost next to nothing. */
    REACH = 1,
    SMALL_FRAME_REACH = 12,
    SMALL_FRAME = 256 * 256
};

static const char *why_unsuited(const struct settings *settings, const struct scan *scan) {
    if (!settings->reporting.check)
        return "--no-check was given";
    if (scan->views)
        return "free views need not have a plane in common";
    if (scan->heights)
        return "a helix stays in no plane";
    if (scan->laminography != 0)
        return "the rays of laminography stay in no plane";
    return NULL;
}

static struct miniature_request request_for(const struct scan_file *file,
                                            const struct tomo_recipe *recipe) {
    const struct scan *scan = &file->scan;
    struct miniature_request request = {
        .center = recipe->volume.center - (double)file->columns.start,
        .lean = recipe->volume.tilt / (double)larger(1, scan->rows - 1),
        .most_views = MOST_VIEWS,
        .most_columns = MOST_COLUMNS,
        .lines = LINES,
        .reach = REACH};
    const int64_t share = scan->frames[ROLE_PROJECTION] / COMPRESSED_SHARE;
    if (scan->rows * scan->columns <= SMALL_FRAME)
        request.reach = SMALL_FRAME_REACH;
    else if (stack_codec(&file->stacks[ROLE_PROJECTION]) != CODEC_NONE)
        request.most_views = (int)clamped(share, LEAST_COMPRESSED_VIEWS, MOST_VIEWS);
    return request;
}

static status judge_scan(const struct job *job, const struct scan_file *file,
                         const struct tomo_recipe *recipe, struct scan_check *check) {
    const struct scan_file part = scan_file_part(file, tomo_longest_time(file));
    const struct miniature_request request = request_for(&part, recipe);
    struct miniature miniature = {0};
    struct judgement judgement = {.misfit = NAN};
    status result = miniature_read(&part, &request, job->threads, &miniature);
    if (!result) {
        const double voxel = (double)recipe->steps.bin / miniature.bin;
        result = judge_miniature(&miniature, voxel, job->threads, &judgement);
    }
    check->verdict = judgement.verdict;
    check->misfit = judgement.misfit;
    if (judgement.verdict == VERDICT_DOUBTFUL)
        doubt_in_words(file, &miniature, &judgement, check->finding, sizeof check->finding);
    miniature_free(&miniature);
    return result;
}

struct scan_check scan_check_run(const struct job *job, const struct scan_file *file,
                                 const struct tomo_recipe *recipe) {
    struct scan_check check = {.verdict = VERDICT_NOT_CHECKED, .misfit = NAN};
    const char *reason = why_unsuited(job->settings, &file->scan);
    if (!reason && job->ranks->rank == 0 && judge_scan(job, file, recipe, &check))
        reason = status_message();
    if (reason)
        text_append(check.finding, sizeof check.finding, "%s", reason);

    if (check.verdict == VERDICT_DOUBTFUL)
        log_warning(job->observer, "the geometry is doubtful: %s", check.finding);
    else if (check.verdict == VERDICT_FITS)
        log_info(job->observer, "geometry fits the data, with a misfit of %.3f", check.misfit);
    else if (job->settings->reporting.check)
        log_info(job->observer, "geometry not checked: %s", check.finding);
    return check;
}
