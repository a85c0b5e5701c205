#include "run/particles/align/align_output.h"

#include "io/text/star_write.h"
#include "io/volume/checkpoint.h"
#include "run/particles/particle_feed.h"
#include "run/particles/pose_table.h"

#include <stdlib.h>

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
    char *map_path = job_path_beside(path, "_map.mrc");
    result = map_path ? map_output_name(map_path, overwrite, &outputs->map_files)
                      : fail_memory("a path");
    free(map_path);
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
    if (!result && target->file.path)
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
    outputs->writes_stack = !pose_table_has_stacks(job->observer, particles);
    status result = path && outputs->preview_path ? STATUS_OK : fail_memory("a path");
    if (!result)
        result =
            name_outputs(path, target->space.shape.has_map, settings->output.overwrite, outputs);
    free(by_default);
    if (result || job->ranks->rank != 0)
        return result;
    return take_files(job, particles, target, outputs);
}

status align_outputs_write(const struct job *job, struct particle_file *particles,
                           const struct align_target *target, const struct alignment *found,
                           struct align_outputs *outputs) {
    const struct align_shape *shape = &target->space.shape;
    const bool sync = job->settings->output.sync;
    const struct claim *stack =
        outputs->writes_stack ? &outputs->files.claims[outputs->files.count - 1] : NULL;
    pose_table_forget_results(particles->table, shape->has_map);
    status result = pose_table_write(&job->settings->particles, particles, found->poses,
                                     shape->has_map, outputs->files.claims, stack);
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
    if (!result)
        result = file_set_publish(&outputs->files, sync);
    if (!result)
        checkpoint_remove(outputs->files.claims->path);
    return result;
}

void align_outputs_release(struct align_outputs *outputs) {
    file_set_release(&outputs->files);
    file_set_release(&outputs->map_files);
    free(outputs->preview_path);
}
