#include "io/scan/steps/scan_cone.h"

#include "core/observer.h"
#include "core/text.h"
#include "io/scan/scan_file.h"
#include "io/scan/scan_items.h"
#include "io/scan/scan_opening.h"
#include "io/scan/scan_quantities.h"
#include "io/scan/steps/scan_checks.h"

#include <stdio.h>

/* Synchrotrons record their source too. Under this half angle, in radians, the beam is parallel. */
static const double least_half_fan = 0.5 * PI / 180;
/* Under this one, as behind a neutron pinhole, scans are planned as for a parallel beam. */
static const double narrow_half_fan = 2.5 * PI / 180;
/* A smaller one is lost in the doubt about any pixel size. */
static const double least_magnification = 1.02;

/* By the file's two distances; 1 if it lacks either. */
static double recorded_magnification(const struct scan *scan) {
    return scan->source_axis > 0 ? (scan->source_axis + scan->distance) / scan->source_axis : 1;
}

/* In radians, by the file's lengths; 0 if it lacks any. */
static double recorded_half_fan(const struct scan_opening *opening) {
    const struct scan *scan = &opening->file->scan;
    if (scan->source_axis == 0 || scan->distance == 0)
        return 0;
    const double half_width = (double)opening->file->detector_columns * scan->pixel_size / 2e3;
    const double behind = opening->pixel_place == PIXEL_AT_SAMPLE ? 0 : scan->distance;
    return half_width / (scan->source_axis + behind);
}

static bool file_has_fan(const struct scan_opening *opening) {
    return recorded_half_fan(opening) > least_half_fan;
}

/* True if some arc of the circle of that length, in radians, has none of the first time's angles.
 */
static bool angles_have_gap(const struct scan_file *file, double length) {
    enum { SECTORS = 3600 };
    bool is_seen[SECTORS] = {0};
    const struct range frames = scan_file_time(file, file->times.start);
    for (int64_t i = frames.start; i < frames.stop; i++) {
        const double turns = file->scan.angles[i] / (2 * PI);
        is_seen[(int)((turns - floor(turns)) * SECTORS) % SECTORS] = true;
    }
    int unseen = 0;
    for (int i = 0; i < 2 * SECTORS; i++) {
        unseen = is_seen[i % SECTORS] ? 0 : unseen + 1;
        if (unseen * 2 * PI / SECTORS > length)
            return true;
    }
    return false;
}

/* A half turn lacks rays for any fan, which is up to twice as wide about an axis off the middle. */
static bool is_planned_as_parallel(const struct scan_opening *opening) {
    const double half_fan = recorded_half_fan(opening);
    return opening->pixel_place == PIXEL_AT_SAMPLE && half_fan < narrow_half_fan &&
           angles_have_gap(opening->file, PI - 4 * half_fan);
}

/* The ratio of the two distances needs no pixel size, nor a unit if they share one. */
static void warn_of_magnification(const struct scan_opening *opening) {
    const struct scan_file *file = opening->file;
    const struct scan *scan = &file->scan;
    const double source = opening->stored[QUANTITY_SOURCE];
    const double detector = opening->stored[QUANTITY_DISTANCE];
    const bool lacks_unit = scan->source_axis == 0 || scan->distance == 0;
    if (lacks_unit && source > 0 && (source + detector) / source > least_magnification)
        log_warning(
            file->observer,
            "%s: the distances of the source (%g) and the detector (%g) lack a clear unit. If "
            "they share one, they give a magnification of %.4g, which is not applied: the "
            "beam is taken as parallel. For a cone beam, give --source-axis MM and "
            "--source-detector MM; if it is none, --no-cone",
            file->path, source, detector, (source + detector) / source);
    const bool magnifies = recorded_magnification(scan) > least_magnification;
    if (magnifies && scan->pixel_size == 0)
        log_warning(
            file->observer,
            "%s: %s gives a magnification of %.4g, but no pixel size is known, so the beam is "
            "taken as parallel. For a cone beam, give the detector's with --pixel-size UM "
            "--source-axis %g --source-detector %g; if it is none, --no-cone",
            file->path, file->origins[QUANTITY_SOURCE], recorded_magnification(scan),
            scan->source_axis, scan->source_axis + scan->distance);
    const bool may_be_at_detector = opening->request->pixel_size == 0 && scan->pixel_size > 0 &&
                                    opening->pixel_place != PIXEL_AT_SAMPLE;
    if (may_be_at_detector && (magnifies || file_has_fan(opening)))
        log_warning(opening->file->observer,
                    "%s: %s gives a magnification of %.4g, which is not applied: the beam is taken "
                    "as parallel, and the pixel size as that at the sample. If it is the "
                    "detector's, give --source-axis %g --source-detector %g; if not, --no-cone",
                    file->path, file->origins[QUANTITY_SOURCE], recorded_magnification(scan),
                    scan->source_axis, scan->source_axis + scan->distance);
}

/* By Fresnel's scaling, a magnified image is that of a parallel beam with the pixel at the sample
 * and the distance z₁z₂/(z₁ + z₂), which newer NXtomo files record. */
static void take_propagation_distance(struct scan_opening *opening) {
    struct scan *scan = &opening->file->scan;
    char *origin = opening->file->origins[QUANTITY_DISTANCE];
    double stored = 0;
    if (*opening->propagation &&
        scan_read_number(opening->handle, opening->propagation, NULL, &stored) && stored > 0) {
        scan->distance = 0;
        *origin = '\0';
        scan_read_quantity(opening, QUANTITY_DISTANCE, opening->propagation, NULL, NULL);
    } else if (opening->pixel_place == PIXEL_AT_SAMPLE && recorded_magnification(scan) > 1) {
        text_append(origin, ORIGIN_SIZE, ", over the magnification of %.4g",
                    recorded_magnification(scan));
        scan->distance /= recorded_magnification(scan);
    }
}

static void take_as_parallel(struct scan_opening *opening) {
    const struct scan_request *request = opening->request;
    struct scan_file *file = opening->file;
    if (request->cone)
        warn_of_magnification(opening);
    if (request->distance == 0)
        take_propagation_distance(opening);
    file->scan.source_axis = 0;
}

status scan_choose_beam(struct scan_opening *opening) {
    const struct scan_request *request = opening->request;
    struct scan_file *file = opening->file;
    struct scan *scan = &file->scan;
    const bool is_asked = request->source_axis > 0 || request->source_detector > 0;
    if (is_asked && !request->cone)
        return fail_input("give --no-cone or the source's distances, not both");
    const bool is_recorded =
        request->cone && opening->pixel_place != PIXEL_BEHIND_OPTICS && file_has_fan(opening);
    if (!is_asked && !is_recorded) {
        take_as_parallel(opening);
        return STATUS_OK;
    }
    if (!is_asked && is_planned_as_parallel(opening)) {
        log_warning(
            file->observer,
            "%s: %s gives a fan of %.1f degrees, but the angles cover only about a half turn, "
            "so the beam is taken as parallel; --no-cone confirms that",
            file->path, file->origins[QUANTITY_SOURCE], 2 * recorded_half_fan(opening) * 180 / PI);
        take_as_parallel(opening);
        return STATUS_OK;
    }
    file->is_cone_recorded = !is_asked;
    scan->source_detector = request->source_detector;
    if (scan->source_detector == 0 && scan->distance > 0)
        scan->source_detector = scan->source_axis + scan->distance;
    /* The file's distance belongs to a geometry that the user has replaced. */
    if (is_asked && request->distance == 0) {
        scan->distance = fmax(0, scan->source_detector - scan->source_axis);
        snprintf(file->origins[QUANTITY_DISTANCE], ORIGIN_SIZE, "the source's two distances");
    }
    if (!is_asked)
        log_info(opening->file->observer,
                 "the file gives a cone beam, with the source %g mm from the axis and %g mm from "
                 "the detector; --no-cone takes it as parallel",
                 scan->source_axis, scan->source_detector);
    const status result = scan_check_cone(scan);
    /* A cone beam's pixel is the detector's, as is --pixel-size beside the source's distances. */
    if (!result && opening->pixel_place == PIXEL_AT_SAMPLE &&
        !(is_asked && request->pixel_size > 0)) {
        scan->pixel_size *= scan_magnification(scan);
        text_append(file->origins[QUANTITY_PIXEL_SIZE], ORIGIN_SIZE, ", times the magnification");
    }
    return result;
}
