#include "run/particles/align_output.h"

#include "io/file/files.h"
#include "io/file/paths.h"
#include "io/text/star_write.h"
#include "run/particles/particle_feed.h"
#include "run/particles/star_table.h"

#include <stdlib.h>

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

/* True if the table names MRC stacks that hold the images. An HDF5 file's may be gone, or be others
 * of the same name, or the file's own images may have been changed since. */
static bool has_stacks(struct observer *observer, struct particle_file *file) {
    if (file->stacks.places)
        return true;
    const struct column *names = table_find(file->table, "rlnImageName");
    if (!names || !names->texts)
        return false;
    const struct table_source source = {.path = file->path};
    return !particle_stacks_find(observer, source, file->table, &file->stacks) &&
           has_same_images(file);
}

static status name_outputs(const char *path, bool has_map, bool overwrite,
                           struct align_outputs *outputs) {
    if (!text_ends_with(path, ".star"))
        return fail_input("align writes a STAR file; end the output %s in .star", path);
    const char *endings[2] = {NULL, NULL};
    int count = 0;
    if (!has_map)
        endings[count++] = "_classes.mrcs";
    if (outputs->writes_stack)
        endings[count++] = "_images.mrcs";
    status result = file_set_name(path, endings, count, overwrite, &outputs->files);
    if (result || !has_map)
        return result;
    char *stem = path_stem(path);
    char *map_path = stem ? text_format("%s_map.mrc", stem) : NULL;
    result = map_path ? map_output_name(map_path, overwrite, &outputs->map_files)
                      : fail_memory("a path");
    free(map_path);
    free(stem);
    return result;
}

static status take_files(struct job *job, const struct particle_file *particles,
                         const struct align_target *target, struct align_outputs *outputs) {
    const struct particle_set *set = &particles->set;
    const struct align_shape *shape = &target->space.shape;
    int64_t bytes = shape->has_map ? 0 : search_reference_bytes(shape);
    if (outputs->writes_stack)
        bytes += set->count * set->box * set->box * (int64_t)sizeof(float);
    outputs->files.inputs = &job->inputs;
    status result = particle_file_list(particles, &job->inputs);
    if (!result)
        result = particle_file_list(&target->file, &job->inputs);
    if (!result)
        result = particle_check_outputs(job, &outputs->files, outputs->preview_path);
    if (!result && shape->has_map)
        result = particle_check_outputs(job, &outputs->map_files, outputs->preview_path);
    if (!result)
        result = star_check(&particles->tables);
    if (!result)
        result = file_set_take(job->observer, &outputs->files, bytes);
    if (!result && shape->has_map)
        result = file_set_take(job->observer, &outputs->map_files, MAP_COUNT * map_bytes(set->box));
    return result;
}

status align_outputs_take(struct job *job, struct particle_file *particles,
                          const struct align_target *target, struct align_outputs *outputs) {
    const struct settings *settings = job->settings;
    char *by_default = job_default_output(particles->path, "_aligned.star");
    const char *path = settings->output.path ? settings->output.path : by_default;
    outputs->preview_path = job_preview_path(path);
    outputs->writes_stack = !has_stacks(job->observer, particles);
    status result = path && outputs->preview_path ? STATUS_OK : fail_memory("a path");
    if (!result)
        result =
            name_outputs(path, target->space.shape.has_map, settings->output.overwrite, outputs);
    free(by_default);
    if (result || job->ranks->rank != 0)
        return result;
    return take_files(job, particles, target, outputs);
}

static status write_stack(const struct particle_file *file, const struct claim *claim) {
    const struct particle_set *set = &file->set;
    const int64_t pixels = (int64_t)set->box * set->box;
    const int64_t bytes = pixels * (int64_t)sizeof(float);
    const int64_t stored = round_up(particle_image_bytes(set), sizeof(float));
    struct mrc_statistics statistics = MRC_NO_STATISTICS;
    struct reader reader = {0};
    struct scratch image = {0};
    status result = scratch_reserve(&image, stored + bytes);
    for (int64_t row = 0; row < set->count && !result; row++) {
        float *values = (float *)(image.data + stored);
        result = particle_file_read(file, (struct range){row, row + 1}, &reader, image.data);
        for (int64_t i = 0; i < pixels; i++)
            values[i] = sample_load(set->type, image.data, i);
        mrc_tally(values, pixels, &statistics);
        if (!result)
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

static status write_table(const struct particle_settings *settings, struct particle_file *particles,
                          const struct found_pose *poses, bool has_map,
                          const struct align_outputs *outputs) {
    const struct claim *star = &outputs->files.claims[0];
    const struct claim *stack =
        outputs->writes_stack ? &outputs->files.claims[outputs->files.count - 1] : NULL;
    const bool is_set = star_table_set_optics(particles, settings) &&
                        star_table_set_poses(particles, poses, has_map) &&
                        star_table_set_names(particles, star->path, stack ? stack->path : NULL);
    if (!is_set)
        return STATUS_FAILED;
    const status result = star_write(star->descriptor, star->partial, &particles->tables);
    if (result || !stack)
        return result;
    return write_stack(particles, stack);
}

status align_outputs_write(const struct job *job, struct particle_file *particles,
                           const struct align_target *target, const struct alignment *found,
                           struct align_outputs *outputs) {
    const struct align_shape *shape = &target->space.shape;
    const bool sync = job->settings->output.sync;
    status result =
        write_table(&job->settings->particles, particles, found->poses, shape->has_map, outputs);
    if (result)
        return result;
    if (shape->has_map) {
        result = map_output_write(&outputs->map_files, &found->maps, NULL);
        if (!result)
            result = file_set_check_ready(&outputs->files);
        if (!result)
            result = file_set_publish(&outputs->map_files, sync);
    } else {
        const struct claim *classes = &outputs->files.claims[1];
        result =
            mrc_write(classes->descriptor, classes->partial, target->images, particles->set.box,
                      shape->references, false, particle_pixel_size(&particles->set));
    }
    if (result)
        return result;
    return file_set_publish(&outputs->files, sync);
}

void align_outputs_release(struct align_outputs *outputs) {
    file_set_release(&outputs->files);
    file_set_release(&outputs->map_files);
    free(outputs->preview_path);
}
