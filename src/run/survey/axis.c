#include "run/survey/axis.h"

#include "core/observer.h"
#include "core/text.h"
#include "run/survey/center_search.h"
#include "run/survey/cone_center.h"
#include "run/survey/helix_center.h"
#include "run/survey/laminography_center.h"

/* Pixels by which the axis may wander over the rows before it blurs the slices. */
static const double most_tilt = 1.5;
enum { MOST_FURTHER_SEARCHES = 2 };

static void warn_of_center(struct observer *observer, const struct center_estimate *estimate) {
    if (estimate->confidence == CONFIDENCE_NONE) {
        log_warning(
            observer,
            "cannot find the rotation centre: %s. Using the detector's middle, %.1f; give the "
            "true one with --center",
            estimate->doubt, estimate->center);
        return;
    }
    if (estimate->confidence == CONFIDENCE_LOW)
        log_warning(observer,
                    "the centre %.3f is uncertain: %s. Check the preview, or give --center",
                    estimate->center, estimate->doubt);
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

/* The search undoes the scan's roll, and sees the tilt that is left: a further roll ρ moves the
 * axis by aspect·tan ρ columns from one row to the next. A row also sees bodies that lie a little
 * above or below it, which hides some of the tilt, so the search is repeated with the roll so far.
 */
static status follow_tilt(const struct scan_file *file, int64_t time, int threads,
                          struct axis_findings *axis) {
    struct scan_file turned = *file;
    struct scan *scan = &turned.scan;
    const double central_row = (double)(scan->rows - 1) / 2 + scan->central_row_offset;
    struct center_estimate left = axis->estimate;
    status result = STATUS_OK;
    for (int further = 0; !result && left.confidence != CONFIDENCE_NONE; further++) {
        const double slope = left.tilt / (double)larger(1, scan->rows - 1);
        scan->roll += atan(slope / scan_pixel_aspect(scan));
        axis->roll = scan->roll;
        axis->central_center = left.tilt == 0 ? left.center : left.top + slope * central_row;
        if (fabs(left.tilt) <= most_tilt || further == MOST_FURTHER_SEARCHES)
            break;
        result = search_time(&turned, time, threads, &left);
    }
    return result;
}

static void warn_of_tilt(const struct scan_file *file, const struct axis_findings *axis) {
    const struct center_estimate *estimate = &axis->estimate;
    struct phrase other_way = {""};
    if (file->scan.roll == 0)
        text_append(other_way.text, sizeof other_way.text,
                    " (--center %.2f,%.2f only gives each row its own centre)", estimate->top,
                    estimate->top + estimate->tilt);
    log_warning(file->observer,
                "the axis seems tilted: the centre moves by %.1f pixels from the top row to the "
                "bottom one, and one centre is used for all; --roll %.3f --center %.2f turns the "
                "frames upright%s",
                estimate->tilt, axis->roll * 180 / PI, axis->central_center, other_way.text);
}

/* From the scan's first time, so that any --times gives the slices of the whole run; but the sample
 * may only appear later. */
static status search(const struct scan_file *file, int threads, struct axis_findings *axis) {
    struct center_estimate *estimate = &axis->estimate;
    const int64_t last = file->times.stop - 1;
    int64_t time = 0;
    status result = search_time(file, time, threads, estimate);
    if (!result && estimate->confidence != CONFIDENCE_HIGH && last > 0) {
        struct center_estimate later;
        result = search_time(file, last, threads, &later);
        if (!result && later.confidence > estimate->confidence) {
            *estimate = later;
            time = last;
        }
    }
    if (result)
        return result;
    axis->central_center = estimate->center;
    return follow_tilt(file, time, threads, axis);
}

bool axis_is_recorded(const struct settings *settings, const struct scan_file *file) {
    return *file->center_origin && !option_texts_find(&settings->record.asked, "center");
}

void axis_warn(const struct job *job, const struct scan_file *file,
               const struct axis_findings *axis) {
    if (!axis->was_found || job->ranks->rank != 0)
        return;
    warn_of_center(file->observer, &axis->estimate);
    if (fabs(axis->estimate.tilt) > most_tilt)
        warn_of_tilt(file, axis);
}

void axis_tell(const struct job *job, const struct axis_findings *axis) {
    const struct center_estimate *estimate = &axis->estimate;
    if (axis->was_found && job->ranks->rank == 0 && estimate->confidence != CONFIDENCE_NONE)
        log_info(job->observer, "centre: %.3f +- %.2f, confidence %s", estimate->center,
                 estimate->uncertainty, confidence_name(estimate->confidence));
}

status axis_find(const struct job *job, const struct scan_file *file, const double asked[2],
                 struct axis_findings *axis) {
    const struct ranks *ranks = job->ranks;
    *axis = (struct axis_findings){.ends = {asked[0], asked[1]}, .was_found = isnan(asked[0])};
    /* Free views say where each pixel is. The middle only stands in, for the cleaning steps. */
    if (axis->was_found && file->scan.views) {
        const double middle = (double)(file->columns.start + file->columns.stop - 1) / 2;
        *axis = (struct axis_findings){.ends = {middle, middle}};
    }
    if (axis->was_found && axis_is_recorded(job->settings, file)) {
        *axis = (struct axis_findings){.ends = {file->center, file->center}};
        log_info(file->observer, "centre: %.3f, as measured in %s; --center auto searches instead",
                 file->center, file->center_origin);
    }
    if (!axis->was_found)
        return STATUS_OK;
    const status result =
        ranks_agree(ranks, ranks->rank == 0 ? search(file, job->threads, axis) : STATUS_OK);
    if (result)
        return result;
    ranks_broadcast(ranks, &axis->estimate.center, sizeof axis->estimate.center);
    axis->ends[0] = axis->ends[1] = axis->estimate.center;
    return STATUS_OK;
}

status axis_locate(const struct job *job, const struct scan_file *file, const double asked[2],
                   struct axis_findings *axis) {
    const status result = axis_find(job, file, asked, axis);
    if (result)
        return result;
    axis_tell(job, axis);
    axis_warn(job, file, axis);
    return STATUS_OK;
}

void axis_move_to_central_row(const struct job *job, struct axis_findings *axis) {
    if (!axis->was_found)
        return;
    axis->estimate.center = round(1000 * axis->central_center) / 1000;
    ranks_broadcast(job->ranks, &axis->estimate.center, sizeof axis->estimate.center);
    axis->ends[0] = axis->ends[1] = axis->estimate.center;
}
