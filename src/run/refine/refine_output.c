#include "run/refine/refine_output.h"

#include "io/text/star_write.h"
#include "io/volume/checkpoint.h"
#include "run/particles/pose_table.h"

#include <stdlib.h>

static status name_files(struct refinement *run, const char *path, const struct post_request *post,
                         struct refine_outputs *outputs) {
    static const char *const stack_ending[] = {"_images.mrcs"};
    struct observer *observer = run->job->observer;
    const bool overwrite = run->job->settings->output.overwrite;
    if (!text_ends_with(path, ".star"))
        return fail_input("refine writes a STAR file; end the output %s in .star", path);
    const bool has_stacks = pose_table_has_stacks(observer, &run->particles);
    char *map_path = job_path_beside(path, "_map.mrc");
    outputs->preview_path = job_preview_path(path);
    status result = map_path && outputs->preview_path ? STATUS_OK : fail_memory("a path");
    if (!result)
        result = file_set_name(path, stack_ending, has_stacks ? 0 : 1, overwrite, &outputs->files);
    if (!result)
        result = map_output_name(map_path, overwrite, &outputs->map_files);
    if (!result)
        result = post_request_name_files(post, overwrite, &outputs->map_files);
    free(map_path);
    return result;
}

static status take_files(struct refinement *run, struct refine_outputs *outputs) {
    struct job *job = run->job;
    const struct particle_set *set = &run->particles.set;
    const int64_t box = particle_slot_box(set);
    const int64_t stack_bytes = set->count * box * box * (int64_t)sizeof(float);
    const bool writes_stack = outputs->files.count > 1;
    outputs->files.inputs = &job->inputs;
    status result = particle_check_outputs(job, &outputs->files, outputs->preview_path);
    if (!result)
        result = particle_check_outputs(job, &outputs->map_files, outputs->preview_path);
    if (!result)
        result = star_check(&run->particles.tables);
    if (!result)
        result = file_set_take(job->observer, &outputs->files, writes_stack ? stack_bytes : 0);
    if (result)
        return result;
    return file_set_take(job->observer, &outputs->map_files,
                         (outputs->map_files.count - 1) * map_bytes(set->box));
}

status refine_outputs_take(struct refinement *run, const struct particle_file *start,
                           const struct post_request *post, struct refine_outputs *outputs) {
    struct job *job = run->job;
    char *by_default = job_default_output(run->particles.path, "_refined.star");
    const char *path = job->settings->output.path ? job->settings->output.path : by_default;
    status result = path ? name_files(run, path, post, outputs) : fail_memory("a path");
    free(by_default);
    if (result || job->ranks->rank != 0)
        return result;
    result = particle_file_list(&run->particles, &job->inputs);
    if (!result && start->path)
        result = particle_file_list(start, &job->inputs);
    if (!result && post->mask_path)
        result = inputs_add(&job->inputs, post->mask_path);
    return result ? result : take_files(run, outputs);
}

struct found_pose *refine_found_poses(const struct refinement *run) {
    const struct particle_set *set = &run->particles.set;
    struct found_pose *poses = memory_zeroed(set->count, sizeof *poses);
    for (int64_t row = 0; row < set->count && poses; row++) {
        const struct belief *belief = &run->beliefs[row];
        const struct fine_pose anchor = belief_anchor(set, row, run->limits.is_local);
        poses[row] = fine_pose_found(belief->peaks > 0 ? belief->poses : &anchor,
                                     &set->groups[set->particles[row].group]);
        poses[row].score = belief->correlation;
    }
    return poses;
}

static bool renew_columns(const struct refinement *run, struct table *table) {
    pose_table_forget_results(table, true);
    if (table_find(table, "rlnClassNumber") && !table_fill(table, "rlnClassNumber", 1))
        return false;
    double *probabilities = table_set_numbers(table, "rlnMaxValueProbDistribution");
    double *peaks = table_set_numbers(table, "rlnNrOfSignificantSamples");
    if (!probabilities || !peaks)
        return false;
    for (int64_t row = 0; row < table->rows; row++) {
        probabilities[row] = round(1e5 * run->beliefs[row].weights[0]) / 1e5;
        peaks[row] = run->beliefs[row].peaks;
    }
    return true;
}

/* The table describes the images as they are stored, even if the map has a smaller box. */
static status write_table(struct refinement *run, const struct found_pose *poses,
                          const struct file_set *files) {
    struct particle_set *set = &run->particles.set;
    const struct particle_set of_map = *set;
    if (!renew_columns(run, run->particles.table))
        return STATUS_FAILED;
    set->pixel_size = particle_own_pixel_size(set, 0);
    set->box = particle_slot_box(set);
    const status result =
        pose_table_write(&run->job->settings->particles, &run->particles, poses, true,
                         files->claims, files->count > 1 ? files->claims + 1 : NULL);
    *set = of_map;
    return result;
}

status refine_outputs_write(struct refinement *run, const struct found_pose *poses,
                            const struct map_result *maps, struct refine_outputs *outputs) {
    const struct settings *settings = run->job->settings;
    status result = write_table(run, poses, &outputs->files);
    if (!result)
        result = map_output_write(&outputs->map_files, maps, NULL);
    if (!result)
        result = file_set_check_ready(&outputs->files);
    if (!result)
        result = file_set_publish(&outputs->map_files, settings->output.sync);
    if (!result)
        result = file_set_publish(&outputs->files, settings->output.sync);
    if (!result)
        checkpoint_remove(outputs->files.claims->path);
    return result;
}

void refine_outputs_release(struct refine_outputs *outputs) {
    file_set_release(&outputs->files);
    file_set_release(&outputs->map_files);
    free(outputs->preview_path);
}
