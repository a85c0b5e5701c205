#include "run/calibrate/calibrate.h"

#include "core/clock.h"
#include "core/memory.h"
#include "io/text/units.h"
#include "run/calibrate/estimate.h"
#include "tomo/analytic/cone.h"

#include <stdio.h>
#include <stdlib.h>

static status refuse(const char *geometry) {
    return fail_input("--calibrate applies to a circular scan about an upright axis, not to %s",
                      geometry);
}

status calibration_check(const struct settings *settings, const struct scan_file *file) {
    const struct scan *scan = &file->scan;
    const double *center = settings->reconstruction.center;
    if (scan->views)
        return refuse("free views");
    if (scan->heights)
        return refuse("a helix");
    if (scan->laminography != 0)
        return refuse("laminography");
    if (!isnan(center[0]) && center[0] != center[1])
        return fail_input("--calibrate finds a tilted axis as a roll; give one --center or none, "
                          "not %g,%g",
                          center[0], center[1]);
    if (center[0] < (double)file->columns.start || center[0] > (double)file->columns.stop - 1)
        return fail_input("--calibrate cannot start from --center %g, which is outside the columns "
                          "in use, %lld to %lld",
                          center[0], (long long)file->columns.start,
                          (long long)file->columns.stop - 1);
    if (!scan_is_cone(scan))
        return STATUS_OK;
    const struct scan first = scan_file_part(file, scan_file_time(file, 0)).scan;
    const struct cone_shape shape = {.source = scan_source_pixels(scan), .columns = scan->columns};
    const struct scan at_axis = {.frames[ROLE_PROJECTION] = first.frames[ROLE_PROJECTION],
                                 .angles = first.angles,
                                 .pixel_size = scan_voxel_size(scan)};
    if (cone_check(&shape, &at_axis, (double)(scan->columns - 1) / 2, (int)scan->columns))
        return fail_input("--calibrate needs a scan that can be back-projected, but %s",
                          status_message());
    return STATUS_OK;
}

/* Just as the options would. The scan takes over the shifts if they are new, and gives its own. */
static void apply(const struct calibration_findings *findings, struct shift **shifts,
                  struct scan_file *file) {
    struct scan *scan = &file->scan;
    if (findings_change(findings, POSE_ROLL))
        scan->roll = findings->roll * DEGREE;
    if (findings_change(findings, POSE_CENTRAL_PLANE))
        scan->central_row_offset = findings->central_row - (double)(scan->rows - 1) / 2;
    if (findings_change(findings, PART_DIRECTION)) {
        file->is_reversed = findings->is_reversed;
        for (int64_t i = 0; i < scan->frames[ROLE_PROJECTION]; i++)
            scan->angles[i] = 0 - scan->angles[i];
    }
    if (findings_have_shifts(findings)) {
        struct shift *earlier = scan->shifts;
        scan->shifts = *shifts;
        *shifts = earlier;
    }
}

/* Collective. */
static status find_and_apply(struct job *job, const struct axis_findings *axis,
                             struct scan_file *file, struct calibration_findings *findings) {
    const struct ranks *ranks = job->ranks;
    const int64_t count = file->scan.frames[ROLE_PROJECTION];
    struct shift *shifts = memory_zeroed(count, sizeof *shifts);
    const size_t bytes = (size_t)count * sizeof *shifts;
    status result = shifts ? STATUS_OK : fail_memory("the shifts");
    if (shifts && file->scan.shifts)
        memcpy(shifts, file->scan.shifts, bytes);
    if (shifts && ranks->rank == 0)
        result = estimate_geometry(job, file, axis, findings, shifts);
    result = ranks_agree(ranks, result);
    if (!result) {
        ranks_broadcast(ranks, findings, sizeof *findings);
        ranks_broadcast(ranks, shifts, bytes);
        apply(findings, &shifts, file);
    }
    free(shifts);
    return result;
}

/* Collective. Half a turn tells the centre best by its two ends, once they are upright. */
static status search_upright(const struct job *job, const struct scan_file *file,
                             struct calibration_findings *findings, struct axis_findings *axis) {
    if (!axis->was_found || scan_is_cone(&file->scan) || !findings_change(findings, POSE_ROLL) ||
        findings_have_shifts(findings))
        return STATUS_OK;
    const status result = axis_find(job, file, job->settings->reconstruction.center, axis);
    if (!result && axis->estimate.confidence == CONFIDENCE_HIGH)
        findings->center = axis->estimate.center;
    ranks_broadcast(job->ranks, &findings->center, sizeof findings->center);
    return result;
}

/* The search's doubts and advice stand only where calibration has nothing better. */
static void update_axis(const struct calibration_findings *findings, struct axis_findings *axis) {
    struct center_estimate *estimate = &axis->estimate;
    axis->ends[0] = axis->ends[1] = findings->center;
    if (!axis->was_found)
        return;
    const bool stands =
        estimate->center == findings->center && estimate->confidence == CONFIDENCE_HIGH;
    estimate->center = findings->center;
    if (!stands && findings->center_uncertainty > 0) {
        estimate->confidence = CONFIDENCE_HIGH;
        estimate->uncertainty = findings->center_uncertainty;
        estimate->doubt = NULL;
    }
    if (findings->outcomes[POSE_ROLL] >= OUTCOME_CONFIRMED)
        estimate->tilt = 0;
}

status calibration_find(struct job *job, const char *shifts_path, struct scan_file *file,
                        struct axis_findings *axis, struct calibration_findings *findings) {
    status result = axis_find(job, file, job->settings->reconstruction.center, axis);
    job_end_phase(job, PHASE_CENTER);
    if (!result)
        result = job_wait_for_device(job);
    const double began = clock_seconds();
    if (!result)
        result = find_and_apply(job, axis, file, findings);
    if (!result)
        result = search_upright(job, file, findings, axis);
    if (result)
        return result;
    if (findings_have_shifts(findings))
        snprintf(file->list_origin, ORIGIN_SIZE, "%s", shifts_path ? shifts_path : "--calibrate");
    findings->seconds = clock_seconds() - began;
    update_axis(findings, axis);
    findings_tell(findings, file, shifts_path);
    return STATUS_OK;
}
