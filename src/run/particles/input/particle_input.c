#include "run/particles/input/particle_input.h"

#include "core/observer.h"
#include "io/particles/particle_select.h"
#include "particles/pose.h"
#include "run/particles/input/ctf_columns.h"
#include "run/particles/input/halves.h"
#include "run/particles/input/optics_columns.h"

#include <stdlib.h>

static const char *const pose_names[] = {"rlnAngleRot",     "rlnAngleTilt",    "rlnAnglePsi",
                                         "rlnOriginXAngst", "rlnOriginYAngst", "rlnOriginX",
                                         "rlnOriginY"};
enum { POSE_ANGLES = 3, POSE_ANGSTROMS = 3, POSE_PIXELS = 5, POSE_FIELDS = 7 };

static void read_poses(struct reading *reading, const struct field *fields) {
    struct particle_set *set = &reading->file->set;
    const bool has_angstroms = fields[POSE_ANGSTROMS].column || fields[POSE_ANGSTROMS + 1].column;
    if (has_angstroms && set->pixel_size == 0 && !reading->result)
        reading->result = fail_input("%s gives origins in Å but no pixel size; give --angpix",
                                     reading->file->path);
    for (int64_t row = 0; row < set->count && !reading->result; row++) {
        const struct euler angles = {.rot = fmod(field_value(reading, &fields[0], row, 0), 360),
                                     .tilt = fmod(field_value(reading, &fields[1], row, 0), 360),
                                     .psi = fmod(field_value(reading, &fields[2], row, 0), 360)};
        const struct rotation rotation = rotation_from_euler(angles);
        particle_set_rotation(&set->particles[row], &rotation);
        for (int axis = 0; axis < 2; axis++) {
            const bool in_angstroms = fields[POSE_ANGSTROMS + axis].column != NULL;
            const struct field *field =
                &fields[(in_angstroms ? POSE_ANGSTROMS : POSE_PIXELS) + axis];
            const double pixels = field_value(reading, field, row, 0) /
                                  (in_angstroms ? particle_own_pixel_size(set, row) : 1);
            field_require(reading, fabs(pixels) <= particle_slot_box(set), field, row,
                          "within the box");
            set->particles[row].origin[axis] = (float)pixels;
        }
    }
}

/* A column of zeros is none. */
static void read_halves(struct reading *reading) {
    struct particle_set *set = &reading->file->set;
    const struct field field = field_named(reading, "rlnRandomSubset");
    for (int64_t row = 0; row < set->count && field.column && !set->has_halves; row++)
        set->has_halves = field_value(reading, &field, row, 0) != 0;
    for (int64_t row = 0; row < set->count && set->has_halves && !reading->result; row++) {
        const double subset = field_value(reading, &field, row, 1);
        field_require(reading, subset == 1 || subset == 2, &field, row, "1 or 2");
        set->particles[row].half = subset == 2;
    }
}

static void read_table(struct reading *reading, enum particle_needs needs) {
    struct particle_file *file = reading->file;
    struct particle_set *set = &file->set;
    fields_join_optics(reading);
    const struct field dimensions = field_named(reading, "rlnImageDimensionality");
    field_require(reading, field_value(reading, &dimensions, 0, 2) != 3, &dimensions, 0,
                  "2: subtomograms are not supported");
    optics_read(reading, needs > NEEDS_IMAGES);
    if (needs == NEEDS_IMAGES && set->has_mixed_boxes && !reading->result)
        reading->result = fail_input("%s has images of several sizes, and here they must make one "
                                     "stack; --select rlnOpticsGroup=N takes one group's",
                                     file->path);
    struct field pose[POSE_FIELDS];
    fields_find(reading, pose_names, POSE_FIELDS, needs == NEEDS_POSES ? POSE_ANGLES : 0,
                "a map needs each particle's pose", pose);
    set->has_poses = pose[0].column && pose[1].column && pose[2].column;
    set->has_ctf = reading->settings->ctf && (field_named(reading, "rlnDefocusU").column ||
                                              field_named(reading, "rlnDefocusV").column ||
                                              field_named(reading, "rlnDefocusAngle").column);
    if (needs <= NEEDS_IMAGES || reading->result)
        return;
    if (set->has_ctf)
        ctf_columns_read(reading);
    if (needs == NEEDS_POSES)
        read_poses(reading, pose);
    read_halves(reading);
    if (!reading->result)
        reading->result =
            halves_complete(reading->observer, reading->settings, needs == NEEDS_POSES, file);
}

/* cryoSPARC leaves in a job's own file only the fields that the job has changed. */
static status check_passed_fields(struct observer *observer,
                                  const struct particle_settings *settings,
                                  enum particle_needs needs, const struct particle_file *file) {
    const char *advice = file->passthrough
                             ? "nor has its passthrough file"
                             : "if its job has a passthrough file, give that with --passthrough";
    const bool lacks_poses = needs == NEEDS_POSES && !table_find(file->table, "rlnAngleRot");
    if (lacks_poses && (table_find(file->table, "alignments_class_0.pose.0") ||
                        table_find(file->table, "alignments3D_multi.class_posterior.0")))
        return fail_input("%s has poses for several classes, and a map needs one for each "
                          "particle; take the job's file of one class",
                          file->path);
    if (lacks_poses)
        return fail_input("%s has no field alignments3D/pose, which a map needs; %s", file->path,
                          advice);
    if (needs > NEEDS_IMAGES && settings->ctf && !table_find(file->table, "rlnDefocusU"))
        log_warning(observer, "%s has no field ctf/df1_A; %s", file->path, advice);
    return STATUS_OK;
}

static status open_table(struct observer *observer, const struct particle_settings *settings,
                         const char *path, enum particle_needs needs, struct particle_file *file) {
    status result = particle_file_open(observer, path, settings->passthrough, file);
    if (!result && file->format == FORMAT_CRYOSPARC)
        result = check_passed_fields(observer, settings, needs, file);
    if (!result && settings->select)
        result = particle_select(observer, settings->select, file);
    if (!result && needs == NEEDS_POSES)
        particle_warn_of_classes(observer, file);
    return result;
}

status particle_input_open(struct observer *observer, const struct particle_settings *settings,
                           const char *path, enum particle_needs needs,
                           struct particle_file *file) {
    struct reading reading = {.observer = observer,
                              .settings = settings,
                              .file = file,
                              .result = open_table(observer, settings, path, needs, file)};
    if (reading.result)
        return reading.result;
    reading.optics_rows = memory_zeroed(file->set.count, sizeof *reading.optics_rows);
    file->set.particles = memory_zeroed(file->set.count, sizeof *file->set.particles);
    file->set.fingerprints = memory_zeroed(file->set.count, sizeof *file->set.fingerprints);
    if (reading.optics_rows && file->set.particles && file->set.fingerprints)
        read_table(&reading, needs);
    else
        reading.result = fail_memory("the particles");
    free(reading.optics_rows);
    return reading.result;
}

status particle_input_open_reference(struct observer *observer, const char *path, bool is_map,
                                     struct particle_file *file) {
    bool is_hdf5_map = false;
    status result = is_map ? particle_file_open_map(path, &is_hdf5_map, file) : STATUS_OK;
    if (!is_hdf5_map) {
        const struct particle_settings plain = {0};
        result = particle_input_open(observer, &plain, path, NEEDS_IMAGES, file);
    }
    /* Many programs, and this one too, say 1 Å where they do not know. */
    if (file->set.pixel_size == 1)
        file->set.pixel_size = 0;
    return result;
}
