#include "run/check/hardening_search.h"

#include "core/observer.h"
#include "run/check/miniature_read.h"
#include "tomo/check/hardening_fit.h"

#include <stdlib.h>

enum { MOST_VIEWS = 256, SLICE_SIZE = 224, PARALLEL_LINES = 3 };

struct phrase hardening_as_option(struct hardening curve) {
    struct phrase phrase = {""};
    if (!hardening_is_on(curve))
        text_append(phrase.text, sizeof phrase.text, "off");
    else
        text_append(phrase.text, sizeof phrase.text, "%g", curve.square);
    if (curve.cube != 0)
        text_append(phrase.text, sizeof phrase.text, ",%g", curve.cube);
    return phrase;
}

/* To four digits, so that the option that is printed repeats the result. */
static float as_typed(float value) {
    char text[32] = "";
    text_append(text, sizeof text, "%.4g", value);
    return (float)strtod(text, NULL);
}

/* The slice reaches the detector's far edge. A cone has only its central plane. */
static struct miniature_request request_for(const struct scan_file *file, const double centers[2]) {
    const struct scan *scan = &file->scan;
    const double center = (centers[0] + centers[1]) / 2 - (double)file->columns.start;
    const double columns = (double)scan->columns;
    const double near = fmax(0, fmin(center, columns - 1 - center));
    return (struct miniature_request){
        .center = center,
        .lean = (centers[1] - centers[0]) / (double)larger(1, scan->rows - 1),
        .most_views = MOST_VIEWS,
        .most_columns = (int)(SLICE_SIZE * fmax(near, columns / 8) / (columns - near)),
        .lines = scan_is_cone(scan) ? 0 : PARALLEL_LINES};
}

static void tell(struct observer *observer, const struct hardening_fit *fit) {
    if (fit->doubt)
        log_warning(observer,
                    "--beam-hardening auto leaves the scan as it is: %s. Give the coefficients of "
                    "a scan of one material in the same beam, as --beam-hardening C2[,C3]",
                    fit->doubt);
    else if (!hardening_is_on(fit->curve))
        log_info(observer, "beam hardening: none is seen, so the scan is left as it is");
    else
        log_info(observer,
                 "beam hardening: the sample's unevenness falls from %.1f%% to %.1f%%; "
                 "--beam-hardening %s repeats this",
                 100 * fit->before, 100 * fit->after, hardening_as_option(fit->curve).text);
    if (fit->is_rough && hardening_is_on(fit->curve))
        log_warning(observer, "--beam-hardening auto leaves the sample uneven in places. If it has "
                              "several materials, their contrast is changed; compare with a run "
                              "without it");
}

/* From the scan's first time, so that any --times gives the slices of the whole run. */
static status search(const struct job *job, const struct scan_file *file, const double centers[2],
                     struct hardening *curve) {
    const struct scan_file part = scan_file_part(file, scan_file_time(file, 0));
    if (part.scan.views || part.scan.heights || part.scan.laminography != 0)
        return fail_input("--beam-hardening auto needs a circular scan about an upright axis; fit "
                          "such a scan in the same beam, and give its --beam-hardening C2[,C3]");
    const struct miniature_request request = request_for(&part, centers);
    struct miniature miniature = {0};
    struct hardening_fit fit;
    status result = miniature_read(&part, &request, job->threads, &miniature);
    if (!result)
        result = hardening_fit(&miniature, miniature.lines,
                               (int)divide_up(job->settings->cleaning.air, miniature.bin), &fit);
    miniature_free(&miniature);
    if (result)
        return result;
    *curve = fit.curve =
        (struct hardening){.square = as_typed(fit.curve.square), .cube = as_typed(fit.curve.cube)};
    tell(file->observer, &fit);
    return STATUS_OK;
}

status hardening_search(const struct job *job, const struct scan_file *file,
                        const double centers[2], struct hardening *curve) {
    const struct ranks *ranks = job->ranks;
    const status result =
        ranks_agree(ranks, ranks->rank == 0 ? search(job, file, centers, curve) : STATUS_OK);
    if (!result)
        ranks_broadcast(ranks, curve, sizeof *curve);
    return result;
}
