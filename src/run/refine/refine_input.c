#include "run/refine/refine_input.h"

#include "io/particles/map_input.h"
#include "particles/refine/resample.h"
#include "run/particles/input/particle_input.h"
#include "run/particles/map_maker.h"
#include "run/refine/refine_round.h"

#include <stdlib.h>

/* The low-pass is this many Å, unless that leaves fewer shells than the second number. One that the
 * user gives must leave the third. */
static const double usual_lowpass = 60, usual_least_radius = 5, least_radius = 2;
static const double usual_max_shift = 1.0 / 6;

static status open_start(struct observer *observer, const char *path, struct particle_file *start) {
    const status result = particle_input_open_reference(observer, path, true, start);
    if (result)
        return result;
    const struct particle_set *sections = &start->set;
    if (sections->count != sections->box)
        return fail_input("%s is %d x %d x %lld, and a map is a cube", path, sections->box,
                          sections->box, (long long)sections->count);
    return STATUS_OK;
}

static status set_limits(struct refinement *run) {
    const struct refine_settings *asked = &run->job->settings->refine;
    const struct particle_set *set = &run->particles.set;
    const double width = set->box * set->pixel_size;
    const int image_box = set->groups[set->particles->group].box;
    run->limits = (struct schedule_limits){
        .box = set->box,
        .rounds = (int)asked->iterations,
        .views = (double)set->count * run->symmetry.order,
        .start_radius = fmin(fmax(width / usual_lowpass, usual_least_radius), set->box / 4.0),
        .max_shift = asked->given.max_shift ? asked->max_shift / image_box : usual_max_shift,
        .is_local = asked->local};
    if (asked->lowpass > 0)
        run->limits.start_radius = width / asked->lowpass;
    if (run->limits.start_radius < least_radius || 2 * run->limits.start_radius > set->box)
        return fail_input(
            "--lowpass must lie between two pixels and half the box, which are %g and "
            "%g Å",
            2 * set->pixel_size, width / least_radius);
    if (run->limits.max_shift >= 0.5)
        return fail_input("--max-shift %g would take a particle out of its box of %d",
                          asked->max_shift, image_box);
    run->rules = (struct reference_rules){.joined_radius = run->limits.start_radius,
                                          .order = run->symmetry.order,
                                          .mask_box = set->box,
                                          .width = width};
    return STATUS_OK;
}

status refine_input_open(struct refinement *run, const char *input, struct particle_file *start) {
    const struct settings *settings = run->job->settings;
    struct observer *observer = run->job->observer;
    struct particle_set *set = &run->particles.set;
    if (!settings->refine.map && !settings->refine.local)
        return fail_input("refine needs a rough map to start from, as --map START; or --local, "
                          "which starts from the table's poses");
    status result = symmetry_from_name(settings->particles.symmetry, &run->symmetry);
    if (!result)
        result = particle_input_open(observer, &settings->particles, input,
                                     settings->refine.local ? NEEDS_POSES : NEEDS_OPTICS,
                                     &run->particles);
    if (!result && settings->refine.map)
        result = open_start(observer, settings->refine.map, start);
    if (result)
        return result;
    if (set->pixel_size == 0 && start->set.box == set->box && settings->particles.fourier_crop == 0)
        set->pixel_size = start->set.pixel_size;
    if (set->pixel_size == 0)
        return fail_input("refine needs the particles' pixel size; give --angpix");
    return set_limits(run);
}

static status read_sections(const struct particle_file *start, float **map) {
    const struct particle_set *sections = &start->set;
    const int64_t pixels = (int64_t)sections->box * sections->box;
    struct reader reader = {0};
    status result = STATUS_OK;
    for (int64_t z = 0; z < sections->count && !result; z++) {
        float *section = *map + z * pixels;
        result = particle_file_read_floats(start, (struct range){z, z + 1}, &reader, section);
        for (int64_t i = 0; i < pixels && !result; i++)
            if (!isfinite(section[i]))
                result = fail_input("the map %s has values that are not finite", start->path);
    }
    reader_free(&reader);
    if (result || start->format != FORMAT_MRC)
        return result;
    return map_input_order_axes(start->stacks.list[0].header.axes, sections->box, map);
}

static struct map_extent extent_of(const struct refinement *run,
                                   const struct particle_file *start) {
    const struct particle_set *set = &run->particles.set;
    const struct particle_set *given = &start->set;
    struct observer *observer = run->job->observer;
    if (given->pixel_size == 0 && given->box != set->box)
        log_warning(observer,
                    "%s has a box of %d and no pixel size, so it is taken to be as wide as the "
                    "particles' box, %g Å",
                    start->path, given->box, run->rules.width);
    if (given->pixel_size == 0)
        return (struct map_extent){given->box, run->rules.width};
    if (given->box != set->box || fabs(given->pixel_size / set->pixel_size - 1) > 1e-3)
        log_info(
            observer,
            "%s is resampled from a box of %d at %g Å, which is %g Å wide, to the particles' %g Å",
            start->path, given->box, given->pixel_size, given->box * given->pixel_size,
            run->rules.width);
    return (struct map_extent){given->box, given->box * given->pixel_size};
}

static int start_box(const struct refinement *run) {
    return schedule_box(run->limits.start_radius, run->limits.box);
}

/* The reference is soon replaced. */
static status keep_start(struct refinement *run) {
    const int box = start_box(run);
    run->given = (struct kept_start){.map = memory_zeroed(reference_voxels(box), sizeof(float)),
                                     .box = box,
                                     .radius = run->limits.start_radius};
    if (!run->given.map)
        return fail_memory("the starting map");
    memcpy(run->given.map, run->reference.maps, (size_t)map_bytes(box));
    return STATUS_OK;
}

static status read_start(struct refinement *run, const struct particle_file *start) {
    const struct map_extent from = extent_of(run, start);
    const struct map_extent to = {start_box(run), run->rules.width};
    if (from.width > 8 * to.width || to.width > 8 * from.width)
        return fail_input(
            "%s is %g Å wide, and the particles' box %g Å; one of the two pixel sizes "
            "must be wrong",
            start->path, from.width, to.width);
    float *map = memory_zeroed(reference_voxels(from.box), sizeof *map);
    status result = map ? read_sections(start, &map) : fail_memory("the starting map");
    if (!result && !start_normalise(map, from.box))
        result = fail_input("%s is blank", start->path);
    if (!result)
        result = reference_resize(&run->reference, to.box);
    if (!result)
        result = map_resample(map, from, to, run->job->threads, run->reference.maps);
    free(map);
    return result ? result : keep_start(run);
}

status refine_input_read_start(struct refinement *run, const struct particle_file *start) {
    const struct ranks *ranks = run->job->ranks;
    return ranks_agree(ranks, ranks->rank == 0 && start->path ? read_start(run, start) : STATUS_OK);
}

static status start_from_table(struct refinement *run) {
    const int box = start_box(run);
    struct map_result maps = {0};
    status result = refine_maps_of_table(run, box, &maps);
    if (!result && run->job->ranks->rank == 0)
        result = reference_resize(&run->reference, box);
    if (!result && run->job->ranks->rank == 0) {
        memcpy(run->reference.maps, maps.maps[MAP_FULL], (size_t)map_bytes(box));
        start_normalise(run->reference.maps, box);
    }
    map_result_free(&maps);
    return result;
}

status refine_input_begin(struct refinement *run) {
    const struct job *job = run->job;
    const struct start_inputs inputs = {.set = &run->particles.set,
                                        .samples = &run->samples,
                                        .noise = &run->noise,
                                        .symmetry = &run->symmetry,
                                        .radius = run->limits.start_radius};
    status result = job->settings->refine.map ? STATUS_OK : start_from_table(run);
    if (!result && job->ranks->rank == 0)
        result = start_prepare(&inputs, job->threads, &run->reference, &run->course.start);
    if (!result && job->ranks->rank == 0)
        result = reference_mask_start(&run->reference, &run->rules, job->threads);
    ranks_broadcast(job->ranks, &run->course.start, sizeof run->course.start);
    run->course.schedule = schedule_begin(&run->limits);
    result = ranks_agree(job->ranks, result);
    return result ? result : refine_share_reference(run);
}
