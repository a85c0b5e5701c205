#include "run/tomo/tomo_info.h"
#include "run/survey/axis.h"

#include "core/text.h"
#include "cpu/cpu.h"
#include "io/scan/scan_open.h"
#include "io/volume/record.h"
#include "run/coupled/spread_problem.h"
#include "run/engine/chunk_coder.h"
#include "run/engine/job_report.h"
#include "run/info_text.h"
#include "run/tomo/geometry_summary.h"
#include "run/tomo/tomo_sizes.h"
#include "run/tomo/tomo_steps.h"
#include "tomo/method/straight_method.h"

static json_t *describe_frames(const struct scan_file *file, enum frame_role role) {
    const struct stack *stack = &file->stacks[role];
    if (file->has_level[role])
        return json_pack("{s:i, s:f}", "count", 0, "level", file->levels[role]);
    if (file->scan.frames[role] == 0)
        return json_pack("{s:i}", "count", 0);
    return json_pack("{s:I, s:s, s:o, s:s, s:s, s:I}", "count", (json_int_t)file->scan.frames[role],
                     "dtype", sample_name(stack->type), "dataset", json_from_text(stack->label),
                     "axes", info_axes(stack).text, "compression", codec_name(stack_codec(stack)),
                     "sources", (json_int_t)stack->source_count);
}

static json_t *describe_angles(const struct scan_file *file, const struct coverage *coverage) {
    const struct scan *scan = &file->scan;
    return json_pack("{s:f, s:f, s:s, s:o}", "first", scan->angles[0] * 180 / PI, "last",
                     scan->angles[scan->frames[ROLE_PROJECTION] - 1] * 180 / PI, "coverage",
                     info_coverage(coverage), "source", json_from_text(file->angles_origin));
}

static json_t *origin_json(const char *origin) {
    return json_from_text(*origin ? origin : NULL);
}

static json_t *describe_quantity(const char *unit, double value, const char *origin) {
    return json_pack("{s:o, s:o}", unit, positive_or_null(value), "source", origin_json(origin));
}

static json_t *describe_setup(const struct scan_file *file) {
    return json_pack(
        "{s:o, s:o, s:o, s:o}", "entry", origin_json(file->entry), "image_key",
        origin_json(file->keys_origin), "energy",
        describe_quantity("kev", file->scan.energy, file->origins[QUANTITY_ENERGY]), "distance",
        describe_quantity("mm", file->scan.distance, file->origins[QUANTITY_DISTANCE]));
}

static json_t *describe_corrections(const struct scan_file *file) {
    const struct scan *scan = &file->scan;
    return json_pack("{s:{s:s, s:o}, s:o, s:o}", "flip", "mirrored", flip_name(file->flip),
                     "source", origin_json(file->flip_origin), "row_size",
                     scan->row_size > 0
                         ? describe_quantity("um", scan->row_size, file->aspect_origin)
                         : json_null(),
                     "flat_exposure",
                     scan->flat_exposure > 0
                         ? describe_quantity("share", scan->flat_exposure, file->exposure_origin)
                         : json_null());
}

static json_t *describe_cone(const struct scan *scan) {
    if (!scan_is_cone(scan))
        return json_null();
    return json_pack("{s:f, s:f}", "source_axis_mm", scan->source_axis, "source_detector_mm",
                     scan->source_detector);
}

static json_t *describe_scan(const struct scan_file *file, const struct coverage *coverage,
                             const struct volume *volume, struct scan_needs needs) {
    const struct scan *scan = &file->scan;
    json_t *flats = describe_frames(file, ROLE_FLAT);
    json_object_set_new(flats, "series", json_integer(scan->flat_series));
    json_t *pixel = describe_quantity("um", scan->pixel_size, file->origins[QUANTITY_PIXEL_SIZE]);
    json_t *all = json_pack(
        "{s:o, s:s, s:s, s:{s:I, s:I}, s:o, s:o, s:o, s:o, s:o, s:o, s:{s:I, s:I}}", "path",
        json_from_text(file->path), "kind", "tomography", "layout", file->layout, "detector",
        "rows", (json_int_t)scan->rows, "columns", (json_int_t)file->detector_columns,
        "projections", describe_frames(file, ROLE_PROJECTION), "flats", flats, "darks",
        describe_frames(file, ROLE_DARK), "angles", describe_angles(file, coverage), "pixel_size",
        pixel, "output", record_describe_volume(volume), "needs", "cpu_memory_bytes",
        (json_int_t)needs.memory_bytes, "staging_bytes", (json_int_t)needs.staging_bytes);
    json_merged(all, describe_setup(file));
    json_merged(all, describe_corrections(file));
    json_object_set_new(all, "cone", describe_cone(scan));
    return all;
}

static int64_t staging_bytes(const struct scan_file *file, const struct tomo_recipe *recipe) {
    const struct scan *scan = &file->scan;
    const int64_t rows = range_length(recipe->rows) * recipe->steps.row_bin;
    int64_t bytes = 0;
    for (int role = 0; role < ROLE_COUNT; role++)
        if (!stack_reads_rows(&file->stacks[role]))
            bytes += scan->frames[role] * rows * scan->columns * sample_bytes(scan->types[role]);
    return bytes;
}

static status find_least_memory(const struct scan_file *file, const struct tomo_recipe *recipe,
                                enum compression compression, int64_t *bytes) {
    const struct range frames = tomo_longest_time(file);
    const struct method_setup setup = tomo_method_setup(file, recipe, frames);
    const struct device cpu = cpu_for_sizes();
    struct tomo_work work = {.scan = &file->scan,
                             .frames = range_length(frames),
                             .own_count = volume_count(&recipe->volume),
                             .recipe = recipe,
                             .device = &cpu};
    if (recipe->is_coupled) {
        *bytes = spread_problem_least_bytes(&work);
        return STATUS_OK;
    }
    const status result = straight_method_create(recipe->method, &setup, &work.method);
    if (!result)
        *bytes = tomo_least_bytes(&work, compression ? &chunk_coder : NULL);
    method_destroy(&work.method);
    return result;
}

/* A scan that no analytic method fits is still described, if a solver can take it. */
static status choose_method(const struct settings *settings, const struct scan_file *file,
                            const double centers[2], struct tomo_recipe *recipe,
                            struct failure *needs_solver) {
    status result = tomo_choose_steps(settings, file, recipe);
    if (result)
        return result;
    result = tomo_choose_method(settings, file, centers, recipe);
    if (result != STATUS_BAD_INPUT || settings->reconstruction.given.algorithm)
        return result;
    failure_record(needs_solver, result);
    struct settings solving = *settings;
    solving.reconstruction.algorithm = ALGORITHM_CGLS;
    struct observer nobody = {0};
    struct scan_file quiet = *file;
    quiet.observer = &nobody;
    result = tomo_choose_steps(&solving, &quiet, recipe);
    if (!result)
        result = tomo_choose_method(&solving, &quiet, centers, recipe);
    return result ? failure_adopt(needs_solver) : STATUS_OK;
}

status tomo_info(struct observer *observer, const struct settings *settings, const char *path,
                 FILE *text, struct input_info *info) {
    struct scan_file file;
    struct tomo_recipe recipe;
    struct scan_needs needs = {0};
    status result = scan_file_open(observer, path, &settings->scan, &file);
    double centers[2] = {settings->reconstruction.center[0], settings->reconstruction.center[1]};
    if (axis_is_recorded(settings, &file))
        centers[0] = centers[1] = file.center;
    const double middle = (double)(file.columns.start + file.columns.stop - 1) / 2;
    struct failure needs_solver = {0};
    if (!result)
        result =
            choose_method(settings, &file, isnan(centers[0]) ? (double[]){middle, middle} : centers,
                          &recipe, &needs_solver);
    if (!result)
        result =
            find_least_memory(&file, &recipe, settings->output.compression, &needs.memory_bytes);
    if (!result) {
        needs.staging_bytes = staging_bytes(&file, &recipe);
        *info = (struct input_info){
            .output_bytes = volume_bytes(&recipe.volume),
            .needs_solver = needs_solver,
            .json = describe_scan(&file, &recipe.coverage, &recipe.volume, needs)};
        json_object_set_new(info->json, "geometry", geometry_as_json(&file, centers[0]));
        if (failure_happened(&needs_solver))
            json_object_set_new(info->json, "needs_solver", json_from_text(needs_solver.message));
        if (text)
            info_print_scan(text, &file, &recipe.coverage, &recipe.volume, needs);
    }
    scan_file_close(&file);
    return result;
}
