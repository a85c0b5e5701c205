/* Row 0 is the top of a frame, so a sample that rises moves to lesser rows, as it does when the
 * source and the detector advance along z. The columns run along NeXus's axis across the beam,
 * which is what makes its angles turn the way that ours do. */
#include "io/scan/geometry/nexus_translations.h"

#include "core/memory.h"
#include "core/text.h"
#include "io/scan/geometry/described_geometry.h"
#include "io/scan/geometry/stage.h"
#include "io/scan/layouts/nexus_fields.h"
#include "io/scan/scan_items.h"
#include "io/scan/steps/frame_record.h"
#include "io/text/angle_span.h"

#include <stdlib.h>

/* A steady travel is a helix beyond both this share of the detector's height and so many rows. A
 * shorter one is a drift. */
static const double least_helix_share = 0.25, least_helix_rows = 8;

/* One stage, with its position for each projection in use. */
struct motion {
    struct scan_opening *opening;
    const char *name;
    double *pixels; /* at the axis, and around the mean of each time */
    int64_t count;
};

static struct h5_name translation_name(const char *entry, int axis) {
    static const char *const names[] = {"sample/x_translation", "sample/y_translation",
                                        "sample/z_translation"};
    return name_in(entry, names[axis]);
}

static void subtract_means(const struct scan_file *file, double *values) {
    for (int64_t time = 0; time < file->times.stop; time++) {
        const struct range frames = scan_file_time(file, time);
        double sum = 0;
        for (int64_t i = frames.start; i < frames.stop; i++)
            sum += values[i];
        for (int64_t i = frames.start; i < frames.stop; i++)
            values[i] -= sum / (double)range_length(frames);
    }
}

/* Gives the reason if it cannot, and else NULL. `pixel` is in µm. */
static const char *read_motion(const struct motion *motion, double pixel) {
    const struct scan_opening *opening = motion->opening;
    const double unit = stage_unit(opening, motion->name);
    if (unit == 0)
        return "it has no clear unit";
    if (pixel == 0)
        return "no pixel size is known (--pixel-size UM)";
    struct frame_record record = frame_record_read(opening->handle, motion->name);
    const bool is_whole = frame_record_pick(opening, &record, motion->pixels);
    frame_record_free(&record);
    if (!is_whole)
        return "some of its readings are missing";
    for (int64_t i = 0; i < motion->count; i++)
        motion->pixels[i] *= unit / pixel;
    subtract_means(opening->file, motion->pixels);
    return NULL;
}

static double travel_of(const struct motion *motion) {
    return angle_span_of(motion->pixels, motion->count).length;
}

/* Adds the motion, as so many columns and rows for each of its pixels, to the scan's shifts. */
static status add_shifts(const struct motion *motion, struct shift direction) {
    struct scan_file *file = motion->opening->file;
    struct scan *scan = &file->scan;
    const bool is_across = direction.columns != 0;
    if (travel_of(motion) >= (double)(is_across ? file->detector_columns : scan->rows)) {
        stage_warn_of_motion(motion->opening, motion->name,
                             "that is more than the detector sees, and no helix");
        return STATUS_OK;
    }
    if (!scan->shifts)
        scan->shifts = memory_zeroed(motion->count, sizeof *scan->shifts);
    if (!scan->shifts)
        return fail_memory("the shifts");
    for (int64_t i = 0; i < motion->count; i++) {
        scan->shifts[i].columns += direction.columns * motion->pixels[i];
        scan->shifts[i].rows += direction.rows * motion->pixels[i];
    }
    if (is_across)
        file->stage_moves_columns = true;
    else if (!scan->heights)
        file->stage_moves_rows = true;
    text_append(file->list_origin, ORIGIN_SIZE, "%s%s", *file->list_origin ? " and " : "",
                motion->name);
    log_info(file->observer,
             "%s is applied as shifts over %.3g %s, around their mean; --shifts none leaves it out",
             motion->name, travel_of(motion), is_across ? "columns" : "rows");
    return STATUS_OK;
}

static status apply_across(const struct motion *motion) {
    const char *obstacle = read_motion(motion, scan_voxel_size(&motion->opening->file->scan));
    if (!obstacle)
        return add_shifts(motion, (struct shift){.columns = 1});
    stage_warn_of_motion(motion->opening, motion->name, obstacle);
    return STATUS_OK;
}

/* The straight line through the motion over the angles. */
struct climb {
    double *angles;         /* unwrapped, and around the mean of each time */
    double slope;           /* rows for each radian */
    double travel, scatter; /* in rows: along the line, and from side to side of it */
};

static status fit_climb(const struct motion *motion, struct climb *climb) {
    const struct scan_file *file = motion->opening->file;
    double *angles = memory_zeroed(motion->count, sizeof *angles);
    *climb = (struct climb){.angles = angles};
    if (!angles)
        return fail_memory("the helix");
    memcpy(angles, file->scan.angles, (size_t)motion->count * sizeof *angles);
    helix_unwrap_angles(angles, motion->count);
    subtract_means(file, angles);
    double products = 0;
    double squares = 0;
    for (int64_t i = 0; i < motion->count; i++) {
        products += angles[i] * motion->pixels[i];
        squares += angles[i] * angles[i];
    }
    climb->slope = squares > 0 ? products / squares : 0;
    climb->travel = fabs(climb->slope) * angle_span_of(angles, motion->count).length;
    for (int64_t i = 0; i < motion->count; i++)
        climb->scatter =
            fmax(climb->scatter, 2 * fabs(motion->pixels[i] - climb->slope * angles[i]));
    return STATUS_OK;
}

static bool is_helix(const struct scan *scan, const struct climb *climb) {
    return scan->laminography == 0 && climb->travel > 2 * climb->scatter &&
           climb->travel > fmax(least_helix_share * (double)scan->rows, least_helix_rows);
}

/* `row` is in µm. */
static status take_helix(const struct motion *motion, const struct climb *climb, double row) {
    struct scan_file *file = motion->opening->file;
    struct scan *scan = &file->scan;
    scan->heights = memory_zeroed(motion->count, sizeof *scan->heights);
    if (!scan->heights)
        return fail_memory("the helix");
    helix_unwrap_angles(scan->angles, motion->count);
    const double rise = climb->slope * row / 1e3;
    for (int64_t i = 0; i < motion->count; i++)
        scan->heights[i] = rise * climb->angles[i];
    file->stage_moves_rows = !scan->shifts;
    file->pitch = 2 * PI * (file->is_reversed ? -rise : rise);
    log_info(file->observer, "%s is applied as a helix with a pitch of %g mm; --pitch overrides it",
             motion->name, file->pitch);
    return STATUS_OK;
}

/* What a helix leaves over, or all of a motion that is none, shifts the rows. */
static status apply_upward(const struct motion *motion) {
    const struct scan_opening *opening = motion->opening;
    const struct scan *scan = &opening->file->scan;
    const double row = scan_voxel_size(scan) * scan_pixel_aspect(scan);
    const char *obstacle = read_motion(motion, row);
    if (obstacle) {
        if (!opening->knows.heights && !opening->knows.shifts)
            stage_warn_of_motion(opening, motion->name, obstacle);
        return STATUS_OK;
    }
    struct climb climb;
    status result = fit_climb(motion, &climb);
    const bool climbs = !result && (is_helix(scan, &climb) || scan->heights);
    /* The user's shifts may hold the whole of the travel. */
    const bool is_in_shifts = scan->shifts && opening->knows.shifts &&
                              scan_shift_spans(scan->shifts, motion->count).rows > climb.travel / 2;
    if (climbs && !opening->knows.heights && !is_in_shifts)
        result = take_helix(motion, &climb, row);
    for (int64_t i = 0; i < motion->count && climbs; i++)
        motion->pixels[i] -= climb.slope * climb.angles[i];
    free(climb.angles);
    if (result || opening->knows.shifts || travel_of(motion) <= STAGE_LEAST_VOXELS)
        return result;
    return add_shifts(motion, (struct shift){.rows = -1});
}

static status apply_stage(struct scan_opening *opening, const char *name,
                          status (*apply)(const struct motion *motion)) {
    if (!stage_moves(opening, name))
        return STATUS_OK;
    const int64_t count = opening->file->frames[ROLE_PROJECTION].count;
    const struct motion motion = {.opening = opening,
                                  .name = name,
                                  .pixels = memory_zeroed(count, sizeof(double)),
                                  .count = count};
    const status result = motion.pixels ? apply(&motion) : fail_memory("the translations");
    free(motion.pixels);
    return result;
}

/* Many writers call the upright axis z without saying so, and no scan moves only along the beam. */
static struct nexus_axes choose_axes(const struct scan_opening *opening, const char *entry) {
    const struct nexus_axes axes = nexus_axes_of(opening->handle, entry);
    const struct h5_name z = translation_name(entry, axes.beam);
    if (axes.are_stated || !stage_moves(opening, z.text) ||
        stage_moves(opening, translation_name(entry, axes.up).text))
        return axes;
    if (!opening->knows.heights && !opening->knows.shifts)
        log_warning(opening->file->observer,
                    "%s does not say which of its axes is upright; %s moves, and is taken as that. "
                    "If it is along the beam, as in NeXus, give --pitch 0 --shifts none",
                    opening->file->path, z.text);
    return (struct nexus_axes){.across = axes.across, .up = axes.beam, .beam = axes.up};
}

status nexus_apply_translations(struct scan_opening *opening) {
    const struct scan *scan = &opening->file->scan;
    const struct h5_name entry = name_above(name_above(opening->detector).text);
    const struct nexus_axes axes = choose_axes(opening, entry.text);
    status result = apply_stage(opening, translation_name(entry.text, axes.up).text, apply_upward);
    if (!result && !opening->knows.shifts)
        result = apply_stage(opening, translation_name(entry.text, axes.across).text, apply_across);
    const struct h5_name along = translation_name(entry.text, axes.beam);
    if (!opening->knows.shifts && !opening->knows.heights && stage_moves(opening, along.text))
        stage_warn_of_motion(opening, along.text, "that axis is along the beam");
    opening->knows.shifts |= scan->shifts != NULL;
    opening->knows.heights |= scan->heights != NULL;
    return result;
}
