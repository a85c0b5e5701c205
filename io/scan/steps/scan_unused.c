#include "io/scan/steps/scan_unused.h"

#include "core/observer.h"
#include "core/text.h"
#include "io/hdf5/h5_items.h"
#include "io/hdf5/h5_read.h"
#include "io/scan/geometry/stage.h"
#include "io/scan/layouts/dxchange.h"
#include "io/scan/scan_file.h"
#include "io/scan/scan_items.h"
#include "io/scan/steps/frame_record.h"

#include <stdlib.h>
#include <strings.h>

/* The shares by which the beam, and an energy or a distance, must change to be named. */
static const double least_drift = 0.05, least_change = 0.01;

/* Once the scan has shifts or a helix, other records of motion are taken to describe the same. */
static bool motion_is_known(const struct scan_opening *opening) {
    return opening->knows.shifts || opening->knows.heights;
}

static void warn_if_moving(const struct scan_opening *opening, const char *name) {
    if (!motion_is_known(opening) && stage_moves(opening, name))
        stage_warn_of_motion(opening, name, "its direction is not known");
}

static void warn_of_moving_chain(const struct scan_opening *opening, const char *owner) {
    const struct h5_name group = name_in(owner, "transformations");
    struct name_list members;
    h5_list(opening->handle, group.text, &members);
    for (int64_t i = 0; i < members.count; i++) {
        const struct h5_name name = name_in(group.text, members.names[i]);
        char *type = h5_read_text(opening->handle, name.text, "transformation_type");
        if (type && strcasecmp(type, "translation") == 0)
            warn_if_moving(opening, name.text);
        free(type);
    }
    name_list_free(&members);
}

/* The flats account for a beam that stays within what they saw. */
static void warn_of_monitor(const struct scan_opening *opening, const char *name) {
    const struct scan_file *file = opening->file;
    if (file->scan.kind != INPUT_COUNTS)
        return;
    struct frame_record record = frame_record_read(opening->handle, name);
    const struct spread seen = frame_record_spread(opening, &record, ROLE_PROJECTION,
                                                   scan_all_frames(file, ROLE_PROJECTION));
    struct spread known = {.least = seen.mean, .greatest = seen.mean};
    if (record.length == opening->key_count && file->scan.flat_exposure == 0 &&
        !scan_request_gives(opening->request, ROLE_FLAT))
        known = frame_record_spread(opening, &record, ROLE_FLAT, scan_all_frames(file, ROLE_FLAT));
    frame_record_free(&record);
    if (seen.count == 0 || seen.least <= 0 || !(known.least > 0 && isfinite(known.least)))
        return;
    if (seen.least < (1 - least_drift) * known.least ||
        seen.greatest > (1 + least_drift) * known.greatest)
        log_warning(opening->file->observer,
                    "%s: the beam monitor %s reads from %g to %g in the projections, a change that "
                    "the flats do not follow and that is not applied; --air COLUMNS evens it out",
                    file->path, name, seen.least, seen.greatest);
}

/* Each of the low 16 bits is a reason to reject the pixel; the others only describe it. */
static void warn_of_mask(const struct scan_opening *opening) {
    const struct scan_file *file = opening->file;
    const struct h5_name name = name_in(opening->detector, "pixel_mask");
    double *mask = NULL;
    int64_t count = 0;
    if (scan_read_switch(opening->handle, name_in(opening->detector, "pixel_mask_applied").text) ||
        h5_read_numbers(opening->handle, "", name.text, file->scan.rows * file->detector_columns,
                        &mask, &count))
        return;
    int64_t marked = 0;
    for (int64_t i = 0; i < count; i++)
        marked += fabs(fmod(mask[i], 65536)) >= 1;
    free(mask);
    if (marked > 0)
        log_warning(opening->file->observer,
                    "%s: %s marks %s as bad, which is not applied: only pixels with impossible "
                    "values are repaired. --rings removes the stripes of others",
                    file->path, name.text, text_counted(marked, "pixel").text);
}

static void warn_of_nexus(const struct scan_opening *opening) {
    const struct h5_name entry = name_above(name_above(opening->detector).text);
    warn_of_moving_chain(opening, name_in(entry.text, "sample").text);
    warn_of_moving_chain(opening, opening->detector);
    warn_of_monitor(opening, name_in(entry.text, "control/data").text);
    warn_of_mask(opening);
}

static void warn_of_dxchange(const struct scan_opening *opening) {
    static const char *const stages[] = {DXCHANGE_ACQUISITION "sample_position_x",
                                         DXCHANGE_ACQUISITION "sample_position_y",
                                         DXCHANGE_ACQUISITION "sample_position_z",
                                         DXCHANGE_INSTRUMENT "sample_motor_stack/setup/x",
                                         DXCHANGE_INSTRUMENT "sample_motor_stack/setup/y",
                                         DXCHANGE_INSTRUMENT "sample_motor_stack/setup/z"};
    static const char *const shifts[] = {"/exchange/data_shift_x", "/exchange/data_shift_y",
                                         DXCHANGE_ACQUISITION "sample_image_shift_x",
                                         DXCHANGE_ACQUISITION "sample_image_shift_y"};
    const char *path = opening->file->path;
    for (size_t i = 0; i < COUNT_OF(stages); i++)
        warn_if_moving(opening, stages[i]);
    for (size_t i = 0; i < COUNT_OF(shifts); i++) {
        const double pixels = frame_record_travel(opening, shifts[i]);
        if (pixels > STAGE_LEAST_VOXELS && !opening->knows.shifts)
            log_warning(opening->file->observer,
                        "%s: %s shifts the projections by up to %g pixels, which is not applied; "
                        "--shifts FILE gives shifts",
                        path, shifts[i], pixels);
    }
    if (scan_text_is(opening->handle, DXCHANGE_ACQUISITION "scan_type", "helical") &&
        !opening->knows.heights)
        log_warning(opening->file->observer,
                    "%s: " DXCHANGE_ACQUISITION "scan_type says that the scan is helical, which is "
                    "not applied: it is taken as circular, so the slices are wrong. --pitch MM "
                    "gives the travel for each turn",
                    path);
}

/* A quantity is taken from the first number of its dataset. A reading of 0 is one that failed. */
static void warn_if_changing(const struct scan_opening *opening, const char *name) {
    const struct scan_file *file = opening->file;
    struct frame_record record = frame_record_read(opening->handle, name);
    const struct spread seen = frame_record_spread(opening, &record, ROLE_PROJECTION,
                                                   scan_all_frames(file, ROLE_PROJECTION));
    const double first = seen.count > 0 ? record.values[0] : 0;
    frame_record_free(&record);
    if (seen.count == 0 || seen.least == 0 || seen.greatest == 0)
        return;
    if (fmax(seen.greatest - first, first - seen.least) > least_change * fabs(first))
        log_warning(
            opening->file->observer,
            "%s: %s is from %g to %g in the projections, but its first value, %g, is taken for all",
            file->path, name, seen.least, seen.greatest, first);
}

/* In counts, a scale that the flats and darks share cancels out. */
static void warn_of_scale(const struct scan_opening *opening) {
    static const struct {
        const char *attribute;
        double neutral;
    } scales[] = {{.attribute = "scale_factor", .neutral = 1},
                  {.attribute = "scaling_factor", .neutral = 1},
                  {.attribute = "add_offset", .neutral = 0},
                  {.attribute = "offset", .neutral = 0}};
    const struct scan_file *file = opening->file;
    const char *name = file->stacks[ROLE_PROJECTION].label;
    if (file->scan.kind == INPUT_COUNTS)
        return;
    for (size_t i = 0; i < COUNT_OF(scales); i++) {
        double value = 0;
        if (scan_read_number(opening->handle, name, scales[i].attribute, &value) &&
            value != scales[i].neutral)
            log_warning(
                opening->file->observer,
                "%s: %s has the %s %g, which is not applied; its values are taken as stored",
                file->path, name, scales[i].attribute, value);
    }
}

void scan_warn_of_unused(const struct scan_opening *opening) {
    if (*opening->detector)
        warn_of_nexus(opening);
    warn_of_dxchange(opening);
    warn_of_scale(opening);
    for (int quantity = 0; quantity < QUANTITY_COUNT; quantity++)
        if (*opening->quantities[quantity])
            warn_if_changing(opening, opening->quantities[quantity]);
}
