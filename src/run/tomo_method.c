/* From the scan and the settings to the centre, the method and the volume. */
#include "core/log.h"
#include "run/survey.h"
#include "run/tomo_run.h"
#include "tomo/angles.h"

/* The share of the detector by which the axis of a full turn must be off to widen the slice. */
static const double wide_offset = 1.0 / 8;
/* Pixels by which the axis may wander over the rows before it blurs the slices. */
static const double most_tilt = 1.5;

static double degrees(double radians) {
    return radians * 180 / PI;
}

static status warn_of_angles(const struct scan *scan) {
    struct coverage coverage = {0};
    const status result = angles_coverage(scan->angles, scan->frames[ROLE_PROJECTION], &coverage);
    if (coverage.missing > 0)
        log_warning("the angles leave out %.1f degrees of a half turn, so features will be smeared "
                    "in one direction",
                    degrees(coverage.missing));
    if (coverage.span > 3.5 * PI)
        log_warning(
            "the angles span %.1f turns, which are averaged into one volume; --projections takes "
            "a part of them",
            coverage.span / (2 * PI));
    return result;
}

static void tell_center(const struct center_estimate *estimate) {
    if (estimate->confidence == CONFIDENCE_NONE) {
        log_warning(
            "cannot find the rotation centre: %s. Using the detector's middle, %.1f; give the "
            "true one with --center",
            estimate->doubt, estimate->center);
        return;
    }
    log_info("centre: %.3f +- %.2f, confidence %s", estimate->center, estimate->uncertainty,
             confidence_name(estimate->confidence));
    if (estimate->confidence == CONFIDENCE_LOW)
        log_warning("the centre %.3f is uncertain: %s. Check the preview, or give --center",
                    estimate->center, estimate->doubt);
    if (fabs(estimate->tilt) > most_tilt)
        log_warning(
            "the axis seems tilted: the centre moves by %.1f pixels from the top row to the "
            "bottom one, and one centre is used for all",
            estimate->tilt);
}

status tomo_choose_method(const struct settings *settings, const struct scan_file *file,
                          double center, struct tomo_method *method, struct volume *volume) {
    const struct scan *scan = &file->scan;
    const double local = center - (double)file->columns.start;
    if (local < 0 || local > (double)scan->columns - 1)
        return fail_input("--center %g is outside the columns in use, %lld to %lld", center,
                          (long long)file->columns.start, (long long)file->columns.stop - 1);
    struct coverage coverage = {0};
    const status result = angles_coverage(scan->angles, scan->frames[ROLE_PROJECTION], &coverage);
    if (result)
        return result;
    if (settings->wide == WIDE_ON && !coverage.full_turn)
        return fail_input("--wide on needs a full turn, but the angles span %.1f degrees",
                          degrees(coverage.span));
    const bool is_offset =
        fabs(local - (double)(scan->columns - 1) / 2) > wide_offset * (double)scan->columns;
    const bool wide = settings->wide == WIDE_ON ||
                      (settings->wide == WIDE_AUTO && coverage.full_turn && is_offset);
    *method = (struct tomo_method){.algorithm = (enum algorithm)settings->algorithm,
                                   .filter = (enum filter)settings->filter,
                                   .size = wide ? tomo_wide_size(local, scan->columns)
                                                : (int)scan->columns,
                                   .wide = wide,
                                   .output_type = settings_output_type(settings)};
    *volume = (struct volume){.slices = range_length(file->rows),
                              .size = method->size,
                              .type = method->output_type,
                              .center = center,
                              .voxel_size = scan->pixel_size};
    return STATUS_OK;
}

status tomo_settle_method(struct tomo_run *run) {
    status result = warn_of_angles(&run->file.scan);
    run->center.center = run->job->settings->center;
    run->center_was_found = isnan(run->job->settings->center);
    if (!result && run->center_was_found && run->job->ranks->rank == 0)
        result = survey_center(&run->file, run->job->threads, &run->center);
    result = ranks_agree(run->job->ranks, result);
    if (result)
        return result;
    if (run->center_was_found) {
        ranks_broadcast(run->job->ranks, &run->center.center, sizeof run->center.center);
        if (run->job->ranks->rank == 0)
            tell_center(&run->center);
    }
    result = tomo_choose_method(run->job->settings, &run->file, run->center.center, &run->method,
                                &run->volume);
    if (!result && run->method.wide)
        log_info("the axis of this full turn is off the middle: slices are %d wide (--wide off "
                 "keeps %lld)",
                 run->method.size, (long long)run->file.scan.columns);
    return ranks_agree(run->job->ranks, result);
}
