#include "io/scan/steps/scan_exposure.h"

#include "core/observer.h"
#include "core/text.h"
#include "io/file/files.h"
#include "io/hdf5/h5_read.h"
#include "io/scan/layouts/dxchange.h"
#include "io/scan/layouts/nexus_fields.h"
#include "io/scan/scan_items.h"
#include "io/scan/scan_opening.h"
#include "io/scan/steps/frame_record.h"
#include "io/text/units.h"

#include <stdlib.h>

/* Shares by which exposures differ: under the first they are alike, and over the second their
 * difference shows in a slice. A dark is mostly an offset that no exposure changes. */
static const double rounding = 1e-3, visible = 0.02, visible_in_darks = 0.25;
/* Times that differ by more are rather in seconds and in milliseconds. */
static const double unlikely = 50;

struct exposure {
    struct spread seconds; /* none if it is unknown */
    double unit;           /* in seconds; 0 if it names none, and is taken as seconds */
    struct h5_name origin;
};

/* An EPICS record is saved as its word or as its number. */
static bool says_same(hid_t handle, const char *name) {
    double number = 0;
    if (scan_read_number(handle, name, NULL, &number))
        return number == 0;
    return scan_text_is(handle, name, "same") || scan_text_is(handle, name, "no") ||
           scan_text_is(handle, name, "false");
}

/* APS keeps the last time that was set for flats, beside a switch that says whether it applies. */
static const char *dxchange_flat_time(hid_t handle) {
    static const char *const names[] = {DXCHANGE_INSTRUMENT "detector/exposure_time_flat",
                                        DXCHANGE_ACQUISITION "flat_fields/flat_exposure_time",
                                        DXCHANGE_INSTRUMENT "detector/brightfield_exposure_time"};
    if (says_same(handle, DXCHANGE_INSTRUMENT "detector/different_flat_exposure") ||
        says_same(handle, DXCHANGE_ACQUISITION "flat_fields/different_flat_exposure"))
        return NULL;
    double time = 0;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (scan_read_number(handle, names[i], NULL, &time) && time > 0)
            return names[i];
    return NULL;
}

static struct h5_name find_time(hid_t handle, const char *detector, bool are_flats) {
    const struct h5_name count_time = name_in(detector, "count_time");
    if (*detector && h5_has_link(handle, count_time.text))
        return count_time;
    const char *flat_time = are_flats ? dxchange_flat_time(handle) : NULL;
    struct h5_name name = {""};
    text_append(name.text, sizeof name.text, "%s",
                flat_time ? flat_time : DXCHANGE_INSTRUMENT "detector/exposure_time");
    return name;
}

static void scale(struct spread *spread, double factor) {
    spread->least *= factor;
    spread->greatest *= factor;
    spread->mean *= factor;
}

/* Without a unit it is in seconds or in the other's unit, whichever brings the two nearer. */
static void borrow_unit(struct exposure *exposure, const struct exposure *other) {
    if (exposure->unit > 0 || other->unit == 0 || exposure->seconds.count == 0)
        return;
    const double ratio = exposure->seconds.mean / other->seconds.mean;
    if (fabs(log(ratio * other->unit)) < fabs(log(ratio)))
        scale(&exposure->seconds, other->unit);
}

static struct exposure read_times(const struct scan_opening *opening, hid_t handle,
                                  struct h5_name name, enum frame_role role) {
    struct frame_record record = frame_record_read(handle, name.text);
    const struct spread stored =
        frame_record_spread(opening, &record, role, scan_all_frames(opening->file, role));
    frame_record_free(&record);
    struct exposure exposure = {.origin = name};
    if (stored.count == 0 || stored.least <= 0)
        return exposure;
    char *unit = scan_read_unit(handle, name.text);
    exposure.unit = unit ? unit_in_seconds(unit) : 0;
    free(unit);
    exposure.seconds = stored;
    if (exposure.unit > 0)
        scale(&exposure.seconds, exposure.unit);
    return exposure;
}

/* It is unknown unless every header has one. */
static struct exposure read_headers(const struct frame_files *files) {
    struct spread seconds = {.least = INFINITY};
    for (int64_t i = 0; i < files->names.count; i++) {
        for (int64_t k = 0; k < files->images[i].count; k++, seconds.count++) {
            const double time = files->images[i].list[k].exposure;
            seconds.least = fmin(seconds.least, time);
            seconds.greatest = fmax(seconds.greatest, time);
            seconds.mean += time;
        }
    }
    if (seconds.least == 0)
        return (struct exposure){0};
    seconds.mean /= (double)seconds.count;
    return (struct exposure){.seconds = seconds, .origin = {"the frames' headers"}};
}

static status read_exposure(struct scan_opening *opening, enum frame_role role,
                            struct exposure *exposure) {
    *exposure = (struct exposure){0};
    if (opening->file->has_level[role])
        return STATUS_OK;
    if (scan_has_files(opening, role)) {
        *exposure = read_headers(&opening->files[role].files);
        return STATUS_OK;
    }
    if (role == ROLE_PROJECTION || !opening->request->frames[role]) {
        const struct h5_name name =
            find_time(opening->handle, opening->detector, role == ROLE_FLAT);
        *exposure = read_times(opening, opening->handle, name, role);
        return STATUS_OK;
    }
    struct place place;
    const status result = place_open(opening, opening->request->frames[role], &place);
    if (!result) {
        /* Another scan's projections may serve as flats too. */
        const bool are_flats = strncmp(path_name(place.name), "data_white", 10) == 0;
        const struct h5_name detector = nexus_detector_of(place.handle, place.name);
        *exposure = read_times(opening, place.handle,
                               find_time(place.handle, detector.text, are_flats), role);
    }
    place_close(&place);
    return result;
}

static bool differ(double a, double b, double share) {
    return fabs(a - b) > share * fmin(a, b);
}

static void warn_if_uneven(const struct scan_file *file, const struct exposure *exposure,
                           enum frame_role role) {
    const struct spread *seconds = &exposure->seconds;
    if (seconds->count > 0 && differ(seconds->least, seconds->greatest, visible))
        log_warning(file->observer,
                    "%s: the %ss' exposures range from %g to %g s (%s), but only their mean is "
                    "used; --air COLUMNS evens out the beam",
                    file->path, role_name(role), seconds->least, seconds->greatest,
                    exposure->origin.text);
}

static void warn_of_darks(const struct scan_file *file,
                          const struct exposure exposures[ROLE_COUNT]) {
    const struct spread *darks = &exposures[ROLE_DARK].seconds;
    if (darks->count == 0)
        return;
    for (int role = ROLE_PROJECTION; role <= ROLE_FLAT; role++)
        if (!differ(darks->mean, exposures[role].seconds.mean, visible_in_darks))
            return;
    log_warning(file->observer,
                "%s: the darks were exposed for %g s (%s) and the projections for %g s; they are "
                "subtracted as they are",
                file->path, darks->mean, exposures[ROLE_DARK].origin.text,
                exposures[ROLE_PROJECTION].seconds.mean);
}

/* What the file says of the flats, unless the user has said it. */
static void take_flat_exposure(struct scan_file *file,
                               const struct exposure exposures[ROLE_COUNT]) {
    const struct exposure *flats = &exposures[ROLE_FLAT];
    const double usual = exposures[ROLE_PROJECTION].seconds.mean;
    if (*file->exposure_origin || flats->seconds.count == 0 ||
        !differ(flats->seconds.mean, usual, rounding))
        return;
    const bool lacks_unit = flats->unit == 0 || exposures[ROLE_PROJECTION].unit == 0;
    if (lacks_unit && differ(flats->seconds.mean, usual, unlikely)) {
        log_warning(file->observer,
                    "%s: the flats' exposure of %g (%s) and the projections' of %g seem to be in "
                    "different units; taking them as alike. --flat-exposure SHARE says otherwise",
                    file->path, flats->seconds.mean, flats->origin.text, usual);
        return;
    }
    file->scan.flat_exposure = flats->seconds.mean / usual;
    text_append(file->exposure_origin, ORIGIN_SIZE, "%s", flats->origin.text);
    log_info(file->observer,
             "the flats were exposed for %g s (%s) and the projections for %g s, so the flats are "
             "scaled; --flat-exposure 1 takes them as they are",
             flats->seconds.mean, flats->origin.text, usual);
}

status scan_choose_exposure(struct scan_opening *opening) {
    const double given = opening->request->flat_exposure;
    struct scan_file *file = opening->file;
    if (file->scan.kind != INPUT_COUNTS)
        return STATUS_OK;
    if (given > 0) {
        file->scan.flat_exposure = given;
        text_append(file->exposure_origin, ORIGIN_SIZE, "--flat-exposure");
    }
    struct exposure exposures[ROLE_COUNT];
    for (int role = 0; role < ROLE_COUNT; role++) {
        const status result = read_exposure(opening, (enum frame_role)role, &exposures[role]);
        if (result)
            return result;
    }
    if (exposures[ROLE_PROJECTION].seconds.count == 0) {
        const bool are_own = !scan_request_gives(opening->request, ROLE_FLAT);
        if (given == 0 && are_own && dxchange_flat_time(opening->handle))
            log_warning(opening->file->observer,
                        "%s gives the flats' exposure (%s) but not the projections'; taking them "
                        "as alike. --flat-exposure SHARE says otherwise",
                        file->path, exposures[ROLE_FLAT].origin.text);
        return STATUS_OK;
    }
    borrow_unit(&exposures[ROLE_PROJECTION], &exposures[ROLE_FLAT]);
    borrow_unit(&exposures[ROLE_FLAT], &exposures[ROLE_PROJECTION]);
    borrow_unit(&exposures[ROLE_DARK], &exposures[ROLE_PROJECTION]);
    warn_if_uneven(file, &exposures[ROLE_PROJECTION], ROLE_PROJECTION);
    warn_if_uneven(file, &exposures[ROLE_FLAT], ROLE_FLAT);
    warn_of_darks(file, exposures);
    take_flat_exposure(file, exposures);
    return STATUS_OK;
}
