#include "run/survey/axis.h"

#include "core/observer.h"
#include "run/survey/center_search.h"
#include "run/survey/cone_center.h"
#include "run/survey/helix_center.h"
#include "run/survey/laminography_center.h"

/* Pixels by which the axis may wander over the rows before it blurs the slices. */
static const double most_tilt = 1.5;

static void tell_center(struct observer *observer, const struct center_estimate *estimate) {
    if (estimate->confidence == CONFIDENCE_NONE) {
        log_warning(
            observer,
            "cannot find the rotation centre: %s. Using the detector's middle, %.1f; give the "
            "true one with --center",
            estimate->doubt, estimate->center);
        return;
    }
    log_info(observer, "centre: %.3f +- %.2f, confidence %s", estimate->center,
             estimate->uncertainty, confidence_name(estimate->confidence));
    if (estimate->confidence == CONFIDENCE_LOW)
        log_warning(observer,
                    "the centre %.3f is uncertain: %s. Check the preview, or give --center",
                    estimate->center, estimate->doubt);
}

/* With the roll ρ, the axis moves by aspect·tan ρ columns from one row to the next. */
static void warn_of_tilt(const struct scan_file *file, const struct center_estimate *estimate) {
    const struct scan *scan = &file->scan;
    if (fabs(estimate->tilt) <= most_tilt || scan->roll != 0)
        return;
    const double slope = estimate->tilt / (double)(scan->rows - 1);
    const double central_row = (double)(scan->rows - 1) / 2 + scan->central_row_offset;
    log_warning(file->observer,
                "the axis seems tilted: the centre moves by %.1f pixels from the top row to the "
                "bottom one, and one centre is used for all; --roll %.3f --center %.2f turns the "
                "frames upright (--center %.2f,%.2f only gives each row its own centre)",
                estimate->tilt, atan(slope / scan_pixel_aspect(scan)) * 180 / PI,
                estimate->top + slope * central_row, estimate->top, estimate->top + estimate->tilt);
}

static status search_time(const struct scan_file *file, int64_t time, int threads,
                          struct center_estimate *estimate) {
    const struct scan_file part = scan_file_part(file, scan_file_time(file, time));
    if (part.scan.heights)
        return helix_center_search(&part, threads, estimate);
    if (part.scan.laminography != 0)
        return laminography_center_search(&part, threads, estimate);
    if (scan_is_cone(&part.scan))
        return cone_center_search(&part, threads, estimate);
    return center_search(&part, threads, estimate);
}

/* From the scan's first time, so that any --times gives the slices of the whole run; but the sample
 * may only appear later. */
static status search(const struct scan_file *file, int threads, struct center_estimate *estimate) {
    const int64_t last = file->times.stop - 1;
    status result = search_time(file, 0, threads, estimate);
    if (!result && estimate->confidence != CONFIDENCE_HIGH && last > 0) {
        struct center_estimate later;
        result = search_time(file, last, threads, &later);
        if (!result && later.confidence > estimate->confidence)
            *estimate = later;
    }
    if (result)
        return result;
    tell_center(file->observer, estimate);
    warn_of_tilt(file, estimate);
    return STATUS_OK;
}

status axis_locate(const struct job *job, const struct scan_file *file, const double asked[2],
                   struct axis_findings *axis) {
    const struct ranks *ranks = job->ranks;
    *axis = (struct axis_findings){.ends = {asked[0], asked[1]}, .was_found = isnan(asked[0])};
    /* Free views say where each pixel is. The middle only stands in, for the cleaning steps. */
    if (axis->was_found && file->scan.views) {
        const double middle = (double)(file->columns.start + file->columns.stop - 1) / 2;
        *axis = (struct axis_findings){.ends = {middle, middle}};
    }
    if (!axis->was_found)
        return STATUS_OK;
    const status result = ranks_agree(
        ranks, ranks->rank == 0 ? search(file, job->threads, &axis->estimate) : STATUS_OK);
    if (result)
        return result;
    ranks_broadcast(ranks, &axis->estimate.center, sizeof axis->estimate.center);
    axis->ends[0] = axis->ends[1] = axis->estimate.center;
    return STATUS_OK;
}
