#include "run/particles/particle_info.h"

#include "cpu/cpu.h"
#include "io/particles/map_output.h"
#include "particles/backend.h"
#include "run/engine/job.h"
#include "run/engine/job_report.h"
#include "run/info_text.h"
#include "run/particles/input/particle_input.h"

json_t *particle_input_describe(const struct particle_file *file) {
    const struct particle_set *set = &file->set;
    return json_merged(
        inputs_describe_file(file->path),
        json_pack("{s:s, s:[I,i,i], s:s}", "layout", particle_format_name(file->format), "shape",
                  (json_int_t)set->count, set->box, set->box, "dtype", sample_name(set->type)));
}

static json_t *column_names(const struct table *table) {
    json_t *names = json_array();
    for (int i = 0; table && i < table->column_count; i++)
        json_array_append_new(names, json_from_text(table->columns[i].name));
    return names;
}

status particle_info(struct observer *observer, const struct settings *settings, const char *path,
                     FILE *text, struct input_info *info) {
    struct particle_file file;
    const struct particle_set *set = &file.set;
    const status result =
        particle_input_open(observer, &settings->particles, path, NEEDS_OPTICS, &file);
    if (!result) {
        const struct map_shape shape = {.box = set->box,
                                        .slot_box = particle_slot_box(set),
                                        .type = set->type,
                                        .batch = 1,
                                        .transforms = true};
        const struct device cpu = cpu_for_sizes();
        const int64_t needs =
            cpu.backend->map->workspace_bytes(&cpu, &shape) + 5 * map_bytes(set->box) +
            PIPELINE_INPUT_SLOTS * particle_image_bytes(set) + particle_file_bytes(&file);
        *info = (struct input_info){.output_bytes = MAP_COUNT * map_bytes(set->box),
                                    .has_poses = set->has_poses};
        info->json = json_pack(
            "{s:o, s:s, s:s, s:I, s:i, s:s, s:o, s:b, s:b, s:b, s:i, s:I, s:o, s:o, s:{s:I}}",
            "path", json_from_text(path), "kind", "particles", "layout",
            particle_format_name(file.format), "count", (json_int_t)set->count, "box", set->box,
            "dtype", sample_name(set->type), "angpix", positive_or_null(set->pixel_size), "poses",
            set->has_poses, "ctf", set->has_ctf, "halves", set->has_halves, "stacks",
            file.stacks.count, "optics_groups", (json_int_t)(file.optics ? file.optics->rows : 0),
            "columns", column_names(file.table), "optics_columns", column_names(file.optics),
            "needs", "cpu_memory_bytes", (json_int_t)needs);
        json_object_set_new(info->json, "output",
                            json_pack("{s:I}", "bytes", (json_int_t)info->output_bytes));
        if (text)
            info_print_particles(text, &file, needs);
    }
    particle_file_close(&file);
    return result;
}
