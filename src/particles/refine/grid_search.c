#include "particles/refine/grid_search.h"

#include "particles/references.h"

#include <stdlib.h>

enum { KEPT_POINTS = 96, NEAR_SHIFTS = 3 };
/* Origins are this share of the shortest wavelength apart. */
static const double shift_spacing = 0.5;
/* The points that become candidates are at least so many steps apart. */
static const double seed_spacing = 1.5;
/* The share of its score that a peak may lose by lying between the points. */
static const double most_grid_loss = 0.3;
/* Scales that differ by less than this share are of one kind. */
static const double scale_tolerance = 0.02;

static int count_turns(double step) {
    return (int)ceil(2 * PI / step - 1e-6);
}

/* Fills `shifts`, unless that is NULL, and counts them. */
static int list_shifts(const struct search_grid *grid, struct global_shift *shifts) {
    const double spacing = shift_spacing / grid->radius;
    int reach = (int)ceil(grid->max_shift / spacing - 0.5);
    if (!grid->spans_shifts)
        reach = (int)smaller(reach, NEAR_SHIFTS);
    int count = 0;
    for (int y = -reach; y <= reach; y++) {
        for (int x = -reach; x <= reach; x++) {
            if (!grid->spans_shifts && x * x + y * y > reach * reach + 1)
                continue;
            if (shifts)
                shifts[count] =
                    (struct global_shift){(float)(x * spacing), (float)(y * spacing), 0};
            count++;
        }
    }
    return count;
}

/* With no memory, it has no projections. */
static struct global_shape shape_of(const struct sample_list *samples, int batch,
                                    const struct search_grid *grid) {
    int directions = 0;
    free(directions_cover(grid->symmetry, grid->step, &directions));
    const int projections = directions * count_turns(grid->step);
    return (struct global_shape){.samples = sample_list_length(samples, grid->radius),
                                 .shifts = list_shifts(grid, NULL),
                                 .projections = projections,
                                 .batch = batch,
                                 .kept = (int)smaller(KEPT_POINTS, projections)};
}

static void lay_out(struct grid_search *search, struct carver *carver) {
    const struct global_shape *shape = &search->shape;
    search->own.orientations = carve(carver, shape->projections, sizeof(struct fine_pose));
    search->own.sections =
        carve(carver, (int64_t)shape->projections * shape->samples, sizeof(struct complex32));
    search->own.found =
        carve(carver, (int64_t)shape->batch * shape->kept, sizeof(struct global_candidate));
}

struct need grid_search_need(const struct device *device, const struct sample_list *samples,
                             int batch, const struct search_grid *grid) {
    struct grid_search search = {.shape = shape_of(samples, batch, grid)};
    const struct global_shape *shape = &search.shape;
    if (shape->projections == 0)
        return (struct need){.host = INT64_MAX / 4};
    struct carver measure = {0};
    lay_out(&search, &measure);
    return (struct need){
        .host = shape->projections * (int64_t)sizeof(struct fine_pose) +
                (int64_t)batch * shape->kept * (int64_t)sizeof(struct global_candidate),
        .device = carved_bytes(&measure) + device->backend->global->workspace_bytes(device, shape)};
}

static bool list_orientations(struct grid_search *search) {
    const int turns = count_turns(search->grid.step);
    int count = 0;
    struct euler *directions = directions_cover(search->grid.symmetry, search->grid.step, &count);
    for (int i = 0; i < count * turns; i++) {
        struct euler angles = directions[i / turns];
        angles.psi = 360.0 * (i % turns) / turns;
        search->orientations[i] = fine_pose_of_angles(angles);
    }
    free(directions);
    return count > 0;
}

static bool have_one_scale(const struct optics_group *first, const struct optics_group *second) {
    for (int i = 0; i < 4; i++)
        if (fabsf(first->to_map[i / 2][i % 2] - second->to_map[i / 2][i % 2]) >
            scale_tolerance * fabsf(first->to_map[0][0]))
            return false;
    return true;
}

static void sort_groups(const struct particle_set *set, int *kinds) {
    for (int group = 0; group < set->group_count; group++) {
        int kind = 0;
        while (kind < group &&
               !(kinds[kind] == kind && have_one_scale(&set->groups[kind], &set->groups[group])))
            kind++;
        kinds[group] = kind;
    }
}

status grid_search_open(const struct workspace *workspace, const struct search_grid *grid,
                        struct grid_search *search) {
    *search = (struct grid_search){.grid = *grid,
                                   .shape = shape_of(workspace->samples, workspace->batch, grid),
                                   .device = workspace->device};
    const struct global_shape *shape = &search->shape;
    search->orientations = memory_zeroed(shape->projections, sizeof *search->orientations);
    search->shifts = memory_zeroed(shape->shifts, sizeof *search->shifts);
    search->found = memory_zeroed((int64_t)shape->batch * shape->kept, sizeof *search->found);
    search->kinds = memory_zeroed(workspace->set->group_count, sizeof *search->kinds);
    if (shape->projections == 0 || !search->orientations || !search->shifts || !search->found ||
        !search->kinds || !list_orientations(search))
        return fail_memory("the global search");
    list_shifts(grid, search->shifts);
    sort_groups(workspace->set, search->kinds);
    struct carver measure = {0};
    lay_out(search, &measure);
    search->bytes = carved_bytes(&measure);
    const status result = device_allocate(search->device, search->bytes, (void **)&search->block);
    if (result)
        return result;
    lay_out(search, &(struct carver){.block = search->block});
    device_copy_bytes(search->device, search->own.orientations, search->orientations,
                      shape->projections * (int64_t)sizeof *search->orientations);
    return STATUS_OK;
}

void grid_search_close(struct grid_search *search) {
    if (search->block) {
        search->device->backend->global->destroy(search->plan);
        device_release(search->device, search->block, search->bytes);
    }
    free(search->orientations);
    free(search->shifts);
    free(search->found);
    free(search->kinds);
    *search = (struct grid_search){0};
}

static status plan_for(struct grid_search *search, const struct workspace *workspace, int kind) {
    if (search->plan && search->planned_kind == kind)
        return STATUS_OK;
    struct frequency *frequencies = memory_zeroed(search->shape.samples, sizeof *frequencies);
    if (!frequencies)
        return fail_memory("the global search");
    for (int sample = 0; sample < search->shape.samples; sample++) {
        const struct sample_index index = workspace->samples->indices[sample];
        frequencies[sample] = optics_frequency(&workspace->set->groups[kind], index.x, index.y);
    }
    const struct global_backend *backend = search->device->backend->global;
    const struct global_grid grid = {.frequencies = frequencies, .shifts = search->shifts};
    backend->destroy(search->plan);
    search->plan = NULL;
    search->planned_kind = kind;
    const status result = backend->plan(search->device, &search->shape, &grid, &search->plan);
    free(frequencies);
    return result;
}

/* Searches the workspace's first trials, which are of one kind and half. The sections are cut anew
 * for each batch, which costs as much as a few images do. */
static status search_trials(struct grid_search *search, struct workspace *workspace, int count,
                            int kind, struct padded_map map) {
    struct device *device = search->device;
    const struct global_shape *shape = &search->shape;
    const struct sections_step sections = {.map = map,
                                           .poses = search->own.orientations,
                                           .indices = workspace->own.indices,
                                           .group = workspace->own.groups + kind,
                                           .length = shape->samples,
                                           .radius = search->grid.radius,
                                           .sections = search->own.sections};
    const struct global_batch batch = {.count = count,
                                       .values = workspace->own.weighted.values,
                                       .weights = workspace->own.weighted.weights,
                                       .candidates = search->own.found};
    status result = plan_for(search, workspace, kind);
    if (result)
        return result;
    device->backend->refine->sections(device, &sections,
                                      (struct grid){shape->samples, shape->projections, 1});
    workspace_weigh(workspace, count, (struct sample_band){.radius = search->grid.radius});
    result = device->backend->global->set_projections(search->plan, search->own.sections);
    if (!result)
        result = device->backend->global->search(search->plan, &batch);
    if (result)
        return result;
    return workspace_fetch(device, search->found, search->own.found,
                           (int64_t)count * shape->kept * (int64_t)sizeof *search->found);
}

/* Takes the best points, but for the neighbours of better ones: those lead to the same peak. */
static void add_seeds(const struct grid_search *search, const struct global_candidate *found,
                      const struct pose_trial *centre, struct candidates *candidates) {
    const double least = found->score - candidates_margin(0) - most_grid_loss * fabsf(found->score);
    const double near = cos(seed_spacing * search->grid.step);
    const int first = candidates->count;
    for (int i = 0; i < search->shape.kept && candidates->count < MOST_TRIALS_OF_AN_IMAGE; i++) {
        if (i > 0 && found[i].score < least)
            break;
        struct fine_pose pose = search->orientations[found[i].projection];
        pose.origin[0] = centre->pose.origin[0] + search->shifts[found[i].shift].x;
        pose.origin[1] = centre->pose.origin[1] + search->shifts[found[i].shift].y;
        bool is_new = true;
        for (int seed = first; seed < candidates->count && is_new; seed++)
            is_new = fine_pose_cosine(&pose, &candidates->list[seed].next) < near;
        if (is_new)
            candidates_add(candidates, &pose);
    }
}

status grid_search_run(struct grid_search *search, struct workspace *workspace,
                       const struct padded_map maps[2], const struct pose_trial *centres,
                       struct candidates *of_images) {
    const struct particle *particles = workspace->set->particles + workspace->rows.start;
    for (int part = 0; part < 2 * workspace->set->group_count; part++) {
        const int kind = part / 2;
        const int half = part % 2;
        int count = 0;
        for (int image = 0; image < range_length(workspace->rows) && search->kinds[kind] == kind;
             image++)
            if (centres[image].weight > 0 && particles[image].half == half &&
                search->kinds[particles[image].group] == kind)
                workspace->trials[count++] = centres[image];
        if (count == 0)
            continue;
        const status result = search_trials(search, workspace, count, kind, maps[half]);
        if (result)
            return result;
#pragma omp parallel for num_threads(search->device->threads) schedule(dynamic, 16)
        for (int i = 0; i < count; i++)
            add_seeds(search, search->found + (int64_t)i * search->shape.kept,
                      &workspace->trials[i], &of_images[workspace->trials[i].image]);
    }
    return STATUS_OK;
}
