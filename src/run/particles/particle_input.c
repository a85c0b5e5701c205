#include "run/particles/particle_input.h"

#include "core/observer.h"
#include "io/particles/particle_select.h"
#include "particles/ctf.h"
#include "particles/pose.h"
#include "run/particles/halves.h"

#include <stdlib.h>

/* A column of the particles, or else of their optics groups. */
struct field {
    const char *name;
    const struct column *column; /* NULL if neither table has it */
    bool in_optics;
};

struct reading {
    const struct particle_settings *settings;
    struct particle_file *file;
    int32_t *groups; /* each particle's row in the optics table */
    status result;   /* the first failure; once it is set, every read gives the default */
};

static struct field field_named(const struct reading *reading, const char *name) {
    const struct column *own = table_find(reading->file->table, name);
    return (struct field){.name = name,
                          .column = own ? own : table_find(reading->file->optics, name),
                          .in_optics = !own};
}

static double value_of(struct reading *reading, const struct field *field, int64_t row,
                       double fallback) {
    double value = fallback;
    if (reading->result || !field->column)
        return value;
    const int64_t place = field->in_optics ? reading->groups[row] : row;
    struct phrase spare;
    if (!column_number(field->column, place, &value))
        reading->result =
            fail_input("%s, %srow %lld: %s is '%.40s', not a finite number", reading->file->path,
                       field->in_optics ? "optics " : "", (long long)place + 1, field->name,
                       column_text(field->column, place, &spare));
    return reading->result ? fallback : value;
}

static void require(struct reading *reading, bool holds, const struct field *field, int64_t row,
                    const char *rule) {
    if (!holds && !reading->result)
        reading->result =
            fail_input("%s, row %lld: %s is %g, but must be %s", reading->file->path,
                       (long long)row + 1, field->name, value_of(reading, field, row, 0), rule);
}

/* The first row with that number; `rows` if there is none. */
static int64_t find_group(const struct column *numbers, int64_t rows, double wanted) {
    for (int64_t group = 0; group < rows; group++) {
        double number = 0;
        if (column_number(numbers, group, &number) && number == wanted)
            return group;
    }
    return rows;
}

static void join_optics(struct reading *reading) {
    const struct particle_file *file = reading->file;
    const struct field own = {.name = "rlnOpticsGroup",
                              .column = table_find(file->table, "rlnOpticsGroup")};
    const struct column *numbers = table_find(file->optics, own.name);
    const bool can_join = own.column && numbers;
    if (!file->optics || (file->optics->rows == 1 && !can_join))
        return;
    if (!can_join) {
        reading->result = fail_input("%s has %lld optics groups, but no column rlnOpticsGroup in "
                                     "both tables to join them on",
                                     file->path, (long long)file->optics->rows);
        return;
    }
    double before = NAN;
    for (int64_t row = 0, group = 0; row < file->set.count && !reading->result; row++) {
        const double wanted = value_of(reading, &own, row, 0);
        if (wanted != before)
            group = find_group(numbers, file->optics->rows, wanted);
        before = wanted;
        require(reading, group < file->optics->rows, &own, row,
                "one of the groups in the optics table");
        reading->groups[row] = (int32_t)group;
    }
}

/* Gives 0 if the table has none. */
static double table_pixel_size(struct reading *reading) {
    struct field direct = field_named(reading, "rlnImagePixelSize");
    const struct field detector = field_named(reading, "rlnDetectorPixelSize");
    const struct field magnification = field_named(reading, "rlnMagnification");
    const bool is_magnified = detector.column && magnification.column;
    if (!direct.column && !is_magnified)
        direct = field_named(reading, "rlnPixelSize");
    if (!direct.column && !is_magnified)
        return 0;
    double first = 0;
    for (int64_t row = 0; row < reading->file->set.count && !reading->result; row++) {
        const double size = direct.column ? value_of(reading, &direct, row, 1)
                                          : 1e4 * value_of(reading, &detector, row, 1) /
                                                value_of(reading, &magnification, row, 1);
        require(reading, size > 1e-3 && size < 1e4, direct.column ? &direct : &magnification, row,
                "such that the pixel is 0.001 to 10000 Å");
        first = row == 0 ? size : first;
        if (!reading->result && fabs(size - first) > 1e-4 * first)
            reading->result = fail_input("%s has mixed pixel sizes: %g Å in row 1 and %g Å in row "
                                         "%lld. Rescale the particles, "
                                         "or give --angpix to treat them as one",
                                         reading->file->path, first, size, (long long)row + 1);
    }
    return first;
}

/* Looks the columns up, and fails naming those of the first `required` that are missing. */
static void find_fields(struct reading *reading, const char *const *names, int count, int required,
                        const char *advice, struct field *fields) {
    char missing[256] = "";
    for (int i = 0; i < count; i++) {
        fields[i] = field_named(reading, names[i]);
        if (i < required && !fields[i].column)
            text_append(missing, sizeof missing, "%s%s", *missing ? ", " : "", names[i]);
    }
    if (*missing && !reading->result)
        reading->result = fail_input("%s lacks the column%s %s; %s", reading->file->path,
                                     strchr(missing, ',') ? "s" : "", missing, advice);
}

static void read_ctfs(struct reading *reading) {
    static const char *const names[] = {"rlnDefocusU",
                                        "rlnDefocusV",
                                        "rlnDefocusAngle",
                                        "rlnVoltage",
                                        "rlnSphericalAberration",
                                        "rlnAmplitudeContrast",
                                        "rlnPhaseShift",
                                        "rlnCtfBfactor",
                                        "rlnCtfScalefactor",
                                        "rlnCtfDataAreCtfPremultiplied",
                                        "rlnCtfDataArePhaseFlipped"};
    enum {
        DEFOCUS_U,
        DEFOCUS_V,
        ANGLE,
        VOLTAGE,
        ABERRATION,
        CONTRAST,
        PHASE,
        B_FACTOR,
        SCALE,
        PREMULTIPLIED,
        FLIPPED,
        COUNT,
        REQUIRED = PHASE
    };
    struct particle_set *set = &reading->file->set;
    struct field fields[COUNT];
    find_fields(reading, names, COUNT, REQUIRED, "the CTF needs it, and --no-ctf does without",
                fields);
    if (!reading->result && set->pixel_size == 0)
        reading->result = fail_input("%s gives no pixel size, which the CTF needs; give --angpix",
                                     reading->file->path);
    for (int64_t row = 0; row < set->count && !reading->result; row++) {
        double values[COUNT];
        for (int i = 0; i < COUNT; i++) {
            values[i] = value_of(reading, &fields[i], row, i == SCALE);
            require(reading, fabs(values[i]) < 1e7, &fields[i], row, "under 10 million");
        }
        require(reading, values[VOLTAGE] >= 1 && values[VOLTAGE] <= 1e4, &fields[VOLTAGE], row,
                "in kV");
        require(reading, fabs(values[CONTRAST]) <= 1, &fields[CONTRAST], row, "a fraction of 1");
        const struct microscope microscope = {.defocus_u = values[DEFOCUS_U],
                                              .defocus_v = values[DEFOCUS_V],
                                              .defocus_angle = values[ANGLE],
                                              .voltage = values[VOLTAGE],
                                              .spherical_aberration = values[ABERRATION],
                                              .amplitude_contrast = values[CONTRAST],
                                              .phase_shift = values[PHASE],
                                              .b_factor = values[B_FACTOR],
                                              .scale = values[SCALE]};
        struct ctf *ctf = &set->particles[row].ctf;
        *ctf = ctf_from_microscope(&microscope, set->box * set->pixel_size);
        require(reading, ctf->damping * (float)(set->box * set->box) < 80, &fields[B_FACTOR], row,
                "less negative");
        if (values[PREMULTIPLIED] != 0)
            ctf->state = CTF_PREMULTIPLIED;
        else if (values[FLIPPED] != 0 || reading->settings->phase_flipped)
            ctf->state = CTF_PHASE_FLIPPED;
    }
}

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
        const struct euler angles = {.rot = fmod(value_of(reading, &fields[0], row, 0), 360),
                                     .tilt = fmod(value_of(reading, &fields[1], row, 0), 360),
                                     .psi = fmod(value_of(reading, &fields[2], row, 0), 360)};
        const struct rotation rotation = rotation_from_euler(angles);
        particle_set_rotation(&set->particles[row], &rotation);
        for (int axis = 0; axis < 2; axis++) {
            const bool in_angstroms = fields[POSE_ANGSTROMS + axis].column != NULL;
            const struct field *field =
                &fields[(in_angstroms ? POSE_ANGSTROMS : POSE_PIXELS) + axis];
            const double pixels =
                value_of(reading, field, row, 0) / (in_angstroms ? set->pixel_size : 1);
            require(reading, fabs(pixels) <= set->box, field, row, "within the box");
            set->particles[row].origin[axis] = (float)pixels;
        }
    }
}

/* A column of zeros is none. */
static void read_halves(struct reading *reading) {
    struct particle_set *set = &reading->file->set;
    const struct field field = field_named(reading, "rlnRandomSubset");
    for (int64_t row = 0; row < set->count && field.column && !set->has_halves; row++)
        set->has_halves = value_of(reading, &field, row, 0) != 0;
    for (int64_t row = 0; row < set->count && set->has_halves && !reading->result; row++) {
        const double subset = value_of(reading, &field, row, 1);
        require(reading, subset == 1 || subset == 2, &field, row, "1 or 2");
        set->particles[row].half = subset == 2;
    }
}

static bool says_something(const struct column *column, int64_t rows, double neutral) {
    for (int64_t row = 0; column && row < rows; row++) {
        struct phrase spare;
        double value = 0;
        const char *text = column_text(column, row, &spare);
        if (column_number(column, row, &value) ? value != neutral
                                               : text[strspn(text, "[]0., ")] != '\0')
            return true;
    }
    return false;
}

static void warn_of_unapplied(struct observer *observer, const struct reading *reading) {
    static const char *const names[] = {"rlnMagMat00",   "rlnMagMat11",    "rlnMagMat01",
                                        "rlnMagMat10",   "rlnBeamTiltX",   "rlnBeamTiltY",
                                        "rlnOddZernike", "rlnEvenZernike", "rlnMtfFileName"};
    char list[256] = "";
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const struct field field = field_named(reading, names[i]);
        const struct table *table = field.in_optics ? reading->file->optics : reading->file->table;
        const double neutral = i < 2 ? 1 : 0; /* the matrix has ones on its diagonal */
        if (field.column && says_something(field.column, table->rows, neutral))
            text_append(list, sizeof list, "%s%s", *list ? ", " : "", names[i]);
    }
    if (*list)
        log_warning(observer, "these corrections in the table are not applied: %s", list);
}

static void read_table(struct observer *observer, struct reading *reading,
                       enum particle_needs needs) {
    struct particle_file *file = reading->file;
    struct particle_set *set = &file->set;
    join_optics(reading);
    const struct field dimensions = field_named(reading, "rlnImageDimensionality");
    require(reading, value_of(reading, &dimensions, 0, 2) != 3, &dimensions, 0,
            "2: subtomograms are not supported");
    const double stated =
        reading->settings->angpix > 0 ? reading->settings->angpix : table_pixel_size(reading);
    if (!reading->result)
        reading->result = particle_file_find_images(observer, file);
    /* Many programs write 1 Å into a stack's header when they know no pixel size. */
    if (file->stacks.count > 0 && set->pixel_size == 1)
        set->pixel_size = 0;
    set->pixel_size = stated > 0 ? stated : set->pixel_size;
    struct field pose[POSE_FIELDS];
    find_fields(reading, pose_names, POSE_FIELDS, needs == NEEDS_POSES ? POSE_ANGLES : 0,
                "a map needs each particle's pose", pose);
    set->has_poses = pose[0].column && pose[1].column && pose[2].column;
    set->has_ctf = reading->settings->ctf && (field_named(reading, "rlnDefocusU").column ||
                                              field_named(reading, "rlnDefocusV").column ||
                                              field_named(reading, "rlnDefocusAngle").column);
    if (needs == NEEDS_IMAGES || reading->result)
        return;
    if (set->has_ctf)
        read_ctfs(reading);
    if (needs == NEEDS_POSES)
        read_poses(reading, pose);
    read_halves(reading);
    if (!reading->result)
        reading->result = halves_complete(observer, (uint32_t)reading->settings->seed, file);
    if (!reading->result)
        warn_of_unapplied(observer, reading);
}

/* cryoSPARC leaves in a job's own file only the fields that the job has changed. */
static status check_passed_fields(struct observer *observer,
                                  const struct particle_settings *settings,
                                  enum particle_needs needs, const struct particle_file *file) {
    const char *advice = file->passthrough
                             ? "nor has its passthrough file"
                             : "if its job has a passthrough file, give that with --passthrough";
    if (needs == NEEDS_POSES && !table_find(file->table, "rlnAngleRot"))
        return fail_input("%s has no field alignments3D/pose, which a map needs; %s", file->path,
                          advice);
    if (needs != NEEDS_IMAGES && settings->ctf && !table_find(file->table, "rlnDefocusU"))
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
    struct reading reading = {.settings = settings,
                              .file = file,
                              .result = open_table(observer, settings, path, needs, file)};
    if (reading.result)
        return reading.result;
    reading.groups = memory_zeroed(file->set.count, sizeof *reading.groups);
    file->set.particles =
        memory_zeroed(needs == NEEDS_IMAGES ? 0 : file->set.count, sizeof *file->set.particles);
    if (reading.groups && file->set.particles)
        read_table(observer, &reading, needs);
    else
        reading.result = fail_memory("the particles");
    free(reading.groups);
    return reading.result;
}
