#include "run/particles/pose_table.h"

#include "io/file/files.h"
#include "io/file/paths.h"
#include "io/text/star_write.h"
#include "run/particles/image_names.h"
#include "run/particles/star_table.h"

enum { IMAGES_COMPARED = 16 };

/* Compares a few of the file's own images, from the first to the last, with those in its stacks. */
static bool has_same_images(const struct particle_file *file) {
    const struct particle_set *set = &file->set;
    const struct particle_stacks *stacks = &file->stacks;
    const int64_t pixels = (int64_t)set->box * set->box;
    struct reader reader = {0};
    struct scratch own = {0};
    struct scratch other = {0};
    bool same = stacks->box == set->box && !scratch_reserve(&own, particle_image_bytes(set)) &&
                !scratch_reserve(&other, pixels * sample_bytes(stacks->type));
    for (int64_t i = 0; i < IMAGES_COMPARED && same; i++) {
        const int64_t row = i * (set->count - 1) / (IMAGES_COMPARED - 1);
        const struct range rows = {row, row + 1};
        same = !particle_file_read(file, rows, &reader, own.data) &&
               !particle_stacks_read(stacks, rows, other.data);
        for (int64_t k = 0; k < pixels && same; k++)
            same = sample_load(set->type, own.data, k) == sample_load(stacks->type, other.data, k);
    }
    scratch_free(&other);
    scratch_free(&own);
    reader_free(&reader);
    return same;
}

bool pose_table_has_stacks(struct observer *observer, struct particle_file *file) {
    if (file->stacks.places)
        return true;
    const struct column *names = table_find(file->table, "rlnImageName");
    if (!names || !names->texts)
        return false;
    const struct table_source source = {.path = file->path};
    return !particle_stacks_find(observer, source, file->table, &file->stacks) &&
           has_same_images(file);
}

static status write_stack(const struct particle_file *file, const struct claim *claim) {
    const struct particle_set *set = &file->set;
    const int64_t pixels = (int64_t)set->box * set->box;
    const int64_t bytes = pixels * (int64_t)sizeof(float);
    struct mrc_statistics statistics = MRC_NO_STATISTICS;
    struct reader reader = {0};
    struct scratch image = {0};
    status result = scratch_reserve(&image, bytes);
    for (int64_t row = 0; row < set->count && !result; row++) {
        float *values = (float *)image.data;
        result = particle_file_read_floats(file, (struct range){row, row + 1}, &reader, values);
        if (result)
            break;
        mrc_tally(values, pixels, &statistics);
        result = file_write_at(claim->descriptor, claim->partial, values, bytes,
                               MRC_HEADER_BYTES + row * bytes);
    }
    scratch_free(&image);
    reader_free(&reader);
    if (result)
        return result;
    return mrc_write_header(claim->descriptor, claim->partial, set->box, set->count, false,
                            particle_pixel_size(set), &statistics);
}

/* A 2D class stays true beside a pose in 3D. */
static bool is_earlier_result(const char *name, bool has_map) {
    static const char *const beginnings[] = {
        "rlnLogLikeliContribution",  "rlnNormCorrection", "rlnMaxValueProbDistribution",
        "rlnNrOfSignificantSamples", "alignments3D",      "alignments_class_"};
    for (size_t i = 0; i < COUNT_OF(beginnings); i++)
        if (name_matches(name, beginnings[i], ""))
            return true;
    return !has_map && name_matches(name, "alignments2D", "");
}

void pose_table_forget_results(struct table *table, bool has_map) {
    for (int i = table->column_count - 1; i >= 0; i--)
        if (is_earlier_result(table->columns[i].name, has_map))
            table_remove(table, table->columns[i].name);
}

/* With a map the halves are written too, and else the classes. */
static bool set_poses(struct particle_file *file, const struct found_pose *poses, bool has_map) {
    struct table *table = file->table;
    const bool in_angstroms = file->optics || table_find(table, "rlnOriginXAngst");
    const bool in_pixels = !file->optics || table_find(table, "rlnOriginX");
    const struct {
        const char *name;
        bool is_wanted;
    } columns[] = {{"rlnAngleRot", true},
                   {"rlnAngleTilt", true},
                   {"rlnAnglePsi", true},
                   {"rlnOriginXAngst", in_angstroms},
                   {"rlnOriginYAngst", in_angstroms},
                   {"rlnOriginX", in_pixels},
                   {"rlnOriginY", in_pixels},
                   {"rlnClassNumber", !has_map},
                   {"rlnRandomSubset", has_map},
                   {"rlnParticleFigureOfMerit", true}};
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        if (!columns[i].is_wanted)
            continue;
        double *column = table_set_numbers(table, columns[i].name);
        if (!column)
            return false;
        for (int64_t row = 0; row < table->rows; row++) {
            const struct found_pose *pose = &poses[row];
            const double pixel = particle_own_pixel_size(&file->set, row);
            const double values[COUNT_OF(columns)] = {pose->angles.rot,
                                                      pose->angles.tilt,
                                                      pose->angles.psi,
                                                      pixel * pose->origin[0],
                                                      pixel * pose->origin[1],
                                                      pose->origin[0],
                                                      pose->origin[1],
                                                      pose->class_number,
                                                      file->set.particles[row].half + 1,
                                                      pose->score};
            /* Adding 0 turns −0 into 0. */
            column[row] = round(1e5 * values[i]) / 1e5 + 0.0;
        }
    }
    return true;
}

status pose_table_write(const struct particle_settings *settings, struct particle_file *particles,
                        const struct found_pose *poses, bool has_map, const struct claim *star,
                        const struct claim *stack) {
    const bool is_set = star_table_set_optics(particles, settings) &&
                        set_poses(particles, poses, has_map) &&
                        image_names_set(particles, star->path, stack ? stack->path : NULL);
    if (!is_set)
        return STATUS_FAILED;
    const status result = star_write(star->descriptor, star->partial, &particles->tables);
    if (result || !stack)
        return result;
    return write_stack(particles, stack);
}
