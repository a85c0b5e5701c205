#include "run/particles/align/align_input.h"

#include "io/particles/map_input.h"
#include "particles/align/classes.h"
#include "particles/references.h"
#include "run/particles/input/particle_input.h"

#include <stdlib.h>

/* Beyond this difference in scale the global search would miss the poses. */
static const double most_distortion = 0.05;
/* Views × angles × shifts, of the global search. */
static const int64_t most_trials = (int64_t)1 << 32;
static const int64_t most_projections = 1 << 23;
enum { USUAL_CLASS_ROUNDS = 40 };

static status check_options(const struct settings *settings) {
    const struct align_settings *asked = &settings->align;
    if ((asked->references != NULL) + (asked->map != NULL) + (asked->classes > 0) != 1)
        return fail_input("align needs one of --references STACK or --map MAP or --classes K");
    if (asked->map && asked->given.mirror)
        return fail_input("--mirror does not apply with --map");
    if (asked->map && asked->given.half_circle)
        return fail_input("--half-circle does not apply with --map");
    if (asked->map)
        return STATUS_OK;
    const char *flat = asked->references ? "--references" : "--classes";
    if (settings->particles.given.symmetry)
        return fail_input("--symmetry does not apply with %s", flat);
    if (asked->given.angular_step)
        return fail_input("--angular-step does not apply with %s", flat);
    if (asked->given.lowpass)
        return fail_input("--lowpass does not apply with %s", flat);
    if (asked->references && settings->particles.given.seed)
        return fail_input("--seed does not apply with --references");
    return STATUS_OK;
}

static status check_sizes(const struct particle_file *file, bool is_map,
                          const struct particle_set *set) {
    const struct particle_set *given = &file->set;
    if (is_map && given->count != given->box)
        return fail_input(
            "%s is %d x %d x %lld, and a map is a cube; a stack of images goes with --references",
            file->path, given->box, given->box, (long long)given->count);
    return map_input_check_size(file->path, given->box, given->pixel_size, set);
}

/* The search compares images with references pixel by pixel. Refinement and maps do not. */
static status check_optics(struct observer *observer, const struct particle_set *set,
                           bool has_map) {
    double distortion = 0;
    for (int i = 0; i < set->group_count; i++)
        distortion = fmax(distortion, optics_distortion(&set->groups[i]));
    if (set->has_mixed_boxes || distortion > most_distortion)
        return fail_input("align needs particles of one box, whose pixel sizes and magnifications "
                          "differ by under %g%%; --select rlnOpticsGroup=N takes one group's",
                          100 * most_distortion);
    if (distortion > 1e-4 && has_map)
        log_info(observer,
                 "the global search ignores that the images' scales differ from the map's by up to "
                 "%.2g%%; the refinement and the maps do not",
                 100 * distortion);
    else if (distortion > 1e-4)
        log_warning(observer,
                    "the pixel sizes and magnifications differ by up to %.2g%%, which the search "
                    "and the class averages ignore",
                    100 * distortion);
    return STATUS_OK;
}

static status check_trials(const struct align_shape *shape) {
    const struct coarse_grid grid = coarse_grid_finest(shape);
    const int64_t projections = (int64_t)align_views(shape) * grid.angles;
    const int shifts = grid.side * grid.side;
    if (projections > most_projections || projections * shifts > most_trials)
        return fail_input("%d references at %d angles and %d shifts are over the limit of %lld "
                          "turned references, or of %lld trials for an image",
                          align_views(shape), grid.angles, shifts, (long long)most_projections,
                          (long long)most_trials);
    return STATUS_OK;
}

static status plan_classes(const struct settings *settings, struct particle_set *set,
                           struct align_target *target) {
    const struct align_settings *asked = &settings->align;
    if (asked->classes > set->count)
        return fail_input("--classes %lld is more than the %s", (long long)asked->classes,
                          text_counted(set->count, "particle").text);
    target->space.shape.references = (int)asked->classes;
    if (!asked->given.iterations)
        target->rounds = USUAL_CLASS_ROUNDS;
    classes_split_halves(set, (uint32_t)settings->particles.seed);
    return STATUS_OK;
}

static status open_references(struct observer *observer, const struct align_settings *asked,
                              struct particle_set *set, struct align_target *target) {
    struct align_shape *shape = &target->space.shape;
    const char *path = shape->has_map ? asked->map : asked->references;
    status result = particle_input_open_reference(observer, path, shape->has_map, &target->file);
    if (!result)
        result = check_sizes(&target->file, shape->has_map, set);
    if (result)
        return result;
    if (!(set->pixel_size > 0))
        set->pixel_size = target->file.set.pixel_size;
    shape->references = (int)smaller(target->file.set.count, most_projections);
    if (!shape->has_map)
        return STATUS_OK;
    if ((asked->lowpass > 0 || asked->iterations > 1) && set->pixel_size == 0)
        return fail_input("low-passing the map needs the pixel size; give --angpix");
    target->space.directions =
        directions_cover(&target->symmetry, shape->spacing, &shape->references);
    return target->space.directions ? STATUS_OK : fail_memory("the directions");
}

status align_target_open(struct observer *observer, const struct settings *settings,
                         struct particle_set *set, struct align_target *target) {
    const struct align_settings *asked = &settings->align;
    struct align_shape *shape = &target->space.shape;
    *shape = (struct align_shape){.box = set->box,
                                  .type = set->type,
                                  .most_radius = set->box,
                                  .group_count = set->group_count,
                                  .mirror = asked->mirror,
                                  .has_ctf = set->has_ctf,
                                  .has_map = asked->map != NULL,
                                  .spacing = (float)(asked->angular_step * PI / 180),
                                  .span = (float)(asked->half_circle ? PI : 2 * PI),
                                  .max_shift = (float)asked->max_shift};
    target->space.groups = set->groups;
    target->rounds = (int)asked->iterations;
    status result = check_options(settings);
    if (!result)
        result = check_optics(observer, set, shape->has_map);
    if (!result)
        result = rings_choose(set->box, asked->radii, asked->max_shift, &shape->rings);
    /* A map's projections are empty at their edges, so they may move partly out of the box. */
    if (shape->has_map && asked->radii.stop == 0)
        shape->rings.last = (set->box - 3) / 2;
    if (!result)
        result = symmetry_from_name(settings->particles.symmetry, &target->symmetry);
    if (!result && asked->classes > 0)
        result = plan_classes(settings, set, target);
    else if (!result)
        result = open_references(observer, asked, set, target);
    if (result)
        return result;
    typical_ctf(set, target->space.typical_ctf);
    return check_trials(shape);
}

static status read_images(const struct particle_file *file, float *images) {
    const struct particle_set *given = &file->set;
    const int64_t pixels = (int64_t)given->box * given->box;
    struct reader reader = {0};
    status result = STATUS_OK;
    bool has_contrast = false;
    for (int64_t row = 0; row < given->count && !result; row++) {
        float *image = images + row * pixels;
        result = particle_file_read_floats(file, (struct range){row, row + 1}, &reader, image);
        for (int64_t i = 0; i < pixels && !result; i++) {
            has_contrast |= image[i] != image[0];
            if (!(fabsf(image[i]) < 1e12F))
                result = particle_file_bad_image(file, row);
        }
    }
    reader_free(&reader);
    if (!result && !has_contrast)
        return fail_input("%s is blank", file->path);
    return result;
}

status align_target_read(struct align_target *target) {
    const struct particle_file *file = &target->file;
    const struct align_shape *shape = &target->space.shape;
    const int64_t box = shape->box;
    target->images =
        memory_zeroed((shape->has_map ? box : shape->references) * box * box, sizeof(float));
    if (!target->images)
        return fail_memory("the references");
    if (!file->path)
        return STATUS_OK;
    const status result = read_images(file, target->images);
    if (!result && target->space.shape.has_map && file->format == FORMAT_MRC)
        return map_input_order_axes(file->stacks.list[0].header.axes, box, &target->images);
    return result;
}

void align_target_close(struct align_target *target) {
    particle_file_close(&target->file);
    free(target->space.directions);
    free(target->images);
}
