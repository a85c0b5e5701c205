#include "run/particles/input/optics_columns.h"

#include "core/checksum.h"
#include "io/text/name_map.h"
#include "particles/optics.h"
#include "run/particles/input/aberration_columns.h"
#include "run/particles/input/detector_mtf.h"

#include <stdio.h>
#include <stdlib.h>

/* The columns that may set a group apart. The last two matter only to a beam tilt. */
static const char *const names[] = {
    "rlnImagePixelSize", "rlnDetectorPixelSize", "rlnMagnification",      "rlnPixelSize",
    "rlnMagMat00",       "rlnMagMat01",          "rlnMagMat10",           "rlnMagMat11",
    "rlnOddZernike",     "rlnEvenZernike",       "rlnMtfFileName",        "rlnBeamTiltX",
    "rlnBeamTiltY",      "rlnVoltage",           "rlnSphericalAberration"};
enum {
    IMAGE_PIXEL,
    DETECTOR_PIXEL,
    MAGNIFICATION,
    PIXEL,
    MATRIX,
    ODD = MATRIX + 4,
    EVEN,
    MTF,
    TILT_X,
    TILT_Y,
    VOLTAGE,
    CS,
    FIELDS
};

struct grouping {
    struct reading *reading;
    struct particle_set *set;
    struct field fields[FIELDS];
    bool has_tilt;
    int64_t *first_rows; /* of each group */
    int leader;          /* the group whose sizes the map takes */
};

static uint64_t key_of_row(const struct grouping *grouping, int64_t row) {
    const int32_t *optics_row = &grouping->reading->optics_rows[row];
    uint64_t key = hash_bytes(1, optics_row, sizeof *optics_row);
    for (int i = 0; i < (grouping->has_tilt ? FIELDS : VOLTAGE); i++) {
        const struct column *column = grouping->fields[i].column;
        if (grouping->fields[i].in_optics)
            continue;
        key = column->texts ? hash_bytes(key, column->texts[row], strlen(column->texts[row]) + 1)
                            : hash_bytes(key, &column->numbers[row], sizeof(double));
    }
    return key;
}

static status find_groups(struct grouping *grouping) {
    struct particle_set *set = grouping->set;
    const int32_t *optics_rows = grouping->reading->optics_rows;
    struct name_map known = {0};
    status result = STATUS_OK;
    uint64_t before = 0;
    for (int64_t row = 0, group = 0; row < set->count && !result; row++) {
        const uint64_t key = key_of_row(grouping, row);
        char name[24];
        if (row == 0 || key != before) {
            snprintf(name, sizeof name, "%llx", (unsigned long long)key);
            group = name_map_get(&known, name);
        }
        if (group < 0) {
            group = set->group_count++;
            grouping->first_rows[group] = row;
            result = name_map_set(&known, name, group);
        }
        if (optics_rows[row] < optics_rows[grouping->first_rows[grouping->leader]])
            grouping->leader = (int)group;
        set->particles[row].group = (int32_t)group;
        before = key;
    }
    name_map_free(&known);
    set->groups = result ? NULL : memory_zeroed(set->group_count, sizeof *set->groups);
    return set->groups ? STATUS_OK : fail_memory("the optics groups");
}

static double checked_pixel_size(struct reading *reading, double size, const struct field *field,
                                 int64_t row) {
    field_require(reading, size > 1e-3 && size < 1e4, field, row,
                  "such that the pixel is 0.001 to 10000 Å");
    return size;
}

/* Gives 0 if the table has none. */
static double stated_pixel_size(struct reading *reading, const struct field *fields, int64_t row) {
    if (!fields[IMAGE_PIXEL].column && fields[DETECTOR_PIXEL].column &&
        fields[MAGNIFICATION].column) {
        const double microns = field_value(reading, &fields[DETECTOR_PIXEL], row, 1);
        const double magnification = field_value(reading, &fields[MAGNIFICATION], row, 1);
        return checked_pixel_size(reading, 1e4 * microns / magnification, &fields[MAGNIFICATION],
                                  row);
    }
    const struct field *direct = &fields[fields[IMAGE_PIXEL].column ? IMAGE_PIXEL : PIXEL];
    if (!direct->column)
        return 0;
    return checked_pixel_size(reading, field_value(reading, direct, row, 1), direct, row);
}

/* --angpix gives the first group's size. The others keep their ratios to it, if the table has any.
 */
static void read_pixel_sizes(const struct grouping *grouping) {
    struct particle_set *set = grouping->set;
    struct reading *reading = grouping->reading;
    const double given = reading->settings->angpix;
    for (int i = 0; i < set->group_count; i++)
        set->groups[i] =
            optics_plain(0, stated_pixel_size(reading, grouping->fields, grouping->first_rows[i]));
    const double first = set->groups[grouping->leader].pixel_size;
    for (int i = 0; i < set->group_count && !reading->result; i++)
        set->has_mixed_pixels |= fabs(set->groups[i].pixel_size - first) > 1e-4 * first;
    if (given == 0)
        return;
    reading->result = STATUS_OK;
    for (int i = 0; i < set->group_count; i++)
        set->groups[i].pixel_size =
            set->has_mixed_pixels ? given * (set->groups[i].pixel_size / first) : given;
    if (set->has_mixed_pixels)
        log_info(reading->observer,
                 "--angpix replaces the first optics group's %g Å, and the other groups' pixel "
                 "sizes change in proportion",
                 first);
}

static int box_of_row(const struct particle_file *file, int64_t row) {
    const struct particle_stacks *stacks = &file->stacks;
    return stacks->places ? (int)stacks->list[stacks->places[row].stack].header.columns
                          : file->set.box;
}

static status read_boxes(const struct grouping *grouping) {
    const struct particle_file *file = grouping->reading->file;
    struct particle_set *set = grouping->set;
    for (int i = 0; i < set->group_count; i++) {
        set->groups[i].box = box_of_row(file, grouping->first_rows[i]);
        set->has_mixed_boxes |= set->groups[i].box != set->groups[0].box;
    }
    const bool has_pixel_sizes = set->groups[0].pixel_size > 0;
    for (int64_t row = 0; row < set->count; row++) {
        const int64_t other = has_pixel_sizes ? grouping->first_rows[set->particles[row].group] : 0;
        if (box_of_row(file, row) != box_of_row(file, other))
            return fail_input(
                "%s, row %lld: %s has a box of %d, but %s has %d. Each box needs an "
                "optics group of its own, with its pixel size",
                file->path, particle_file_row(file, row),
                file->stacks.list[file->stacks.places[row].stack].path, box_of_row(file, row),
                file->stacks.list[file->stacks.places[other].stack].path, box_of_row(file, other));
    }
    return STATUS_OK;
}

static void check_image_sizes(const struct grouping *grouping) {
    struct reading *reading = grouping->reading;
    const struct field field = field_named(reading, "rlnImageSize");
    for (int i = 0; i < grouping->set->group_count && field.column; i++) {
        const int64_t row = grouping->first_rows[i];
        const struct optics_group *group = &grouping->set->groups[i];
        const double stated = field_value(reading, &field, row, group->box);
        if (stated == group->box)
            continue;
        log_warning(reading->observer,
                    "rlnImageSize is %g for row %lld, but its image is %d pixels across. If the "
                    "images were rescaled, the table's pixel size is wrong too, and so is the map",
                    stated, particle_file_row(reading->file, row), group->box);
        return;
    }
}

/* Until now the set has had the largest box, and the pixel size of the images' header. */
static status choose_sampling(const struct grouping *grouping, struct map_sampling *map) {
    struct particle_set *set = grouping->set;
    const struct particle_file *file = grouping->reading->file;
    /* Many programs write 1 Å into a stack's header when they know no pixel size. */
    const double in_header = file->stacks.count > 0 && set->pixel_size == 1 ? 0 : set->pixel_size;
    for (int i = 0; i < set->group_count; i++)
        if (set->groups[i].pixel_size == 0)
            set->groups[i].pixel_size = in_header;
    const struct optics_group *leader = &set->groups[grouping->leader];
    const int crop = (int)grouping->reading->settings->fourier_crop;
    if (crop > leader->box)
        return fail_input("--fourier-crop %d is larger than the box of %s, which is %d", crop,
                          file->path, leader->box);
    const bool crops = crop > 0 && crop < leader->box;
    if (crops && leader->pixel_size == 0)
        return fail_input("%s gives no pixel size, which --fourier-crop changes; give --angpix",
                          file->path);
    set->image_box = crops || set->has_mixed_boxes ? set->box : 0;
    set->box = crops ? crop : leader->box;
    set->pixel_size = crops ? leader->pixel_size * leader->box / crop : leader->pixel_size;
    *map = (struct map_sampling){
        .box = set->box, .full_box = leader->box, .width = set->box * particle_pixel_size(set)};
    return STATUS_OK;
}

static void read_magnification(const struct grouping *grouping, int64_t row, double matrix[2][2]) {
    for (int i = 0; i < 4; i++) {
        const struct field *field = &grouping->fields[MATRIX + i];
        const double plain = i / 2 == i % 2;
        const double value = field_value(grouping->reading, field, row, plain);
        field_require(grouping->reading, fabs(value - plain) < 0.5, field, row,
                      plain == 1 ? "near 1" : "near 0");
        matrix[i / 2][i % 2] = value;
    }
}

static void read_groups(struct grouping *grouping, bool corrects) {
    struct reading *reading = grouping->reading;
    struct particle_set *set = grouping->set;
    struct map_sampling map = {0};
    read_pixel_sizes(grouping);
    double stated = 0;
    if (!reading->result && set->has_mixed_pixels)
        stated =
            stated_pixel_size(reading, grouping->fields, grouping->first_rows[grouping->leader]);
    if (!reading->result)
        reading->result = particle_file_find_images(reading->observer, reading->file);
    if (!reading->result)
        reading->result = read_boxes(grouping);
    if (!reading->result)
        reading->result = choose_sampling(grouping, &map);
    if (reading->result)
        return;
    check_image_sizes(grouping);
    for (int i = 0; i < set->group_count && corrects; i++) {
        double matrix[2][2];
        read_magnification(grouping, grouping->first_rows[i], matrix);
        optics_set_geometry(&set->groups[i], matrix, map);
    }
    if (corrects && reading->settings->ctf) {
        aberration_columns_read(reading, grouping->first_rows);
        detector_mtf_read(reading, grouping->first_rows);
    }
    /* A table that is written again must keep the groups' ratios. */
    if (!reading->result && stated > 0 && reading->settings->angpix > 0 &&
        !optics_scale_pixel_sizes(reading->file, reading->settings->angpix / stated))
        reading->result = STATUS_FAILED;
}

void optics_read(struct reading *reading, bool corrects) {
    struct grouping grouping = {.reading = reading, .set = &reading->file->set};
    if (reading->result)
        return;
    fields_find(reading, names, FIELDS, 0, "", grouping.fields);
    grouping.has_tilt = grouping.fields[TILT_X].column || grouping.fields[TILT_Y].column;
    grouping.first_rows = memory_zeroed(grouping.set->count, sizeof *grouping.first_rows);
    reading->result =
        grouping.first_rows ? find_groups(&grouping) : fail_memory("the optics groups");
    if (!reading->result)
        read_groups(&grouping, corrects);
    free(grouping.first_rows);
}

bool optics_scale_pixel_sizes(struct particle_file *file, double factor) {
    static const int sizes[] = {IMAGE_PIXEL, DETECTOR_PIXEL, PIXEL};
    bool good = true;
    for (size_t i = 0; i < COUNT_OF(sizes) && good; i++)
        good = table_scale(file->table, names[sizes[i]], factor) &&
               table_scale(file->optics, names[sizes[i]], factor);
    return good;
}
