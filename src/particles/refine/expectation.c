#include "particles/refine/expectation.h"

#include "core/clock.h"

#include <stdlib.h>

/* Radians. A table's poses are taken to be this good, about each axis. */
static const double table_deviation = 0.1;

int64_t expectation_bytes(int batch) {
    return batch * (int64_t)(sizeof(struct candidates) + sizeof(struct pose_trial));
}

struct search_grid expectation_grid(const struct round_rules *rules, double radius) {
    return (struct search_grid){.symmetry = rules->symmetry,
                                .step = rules->step,
                                .radius = (float)fmin(radius, grid_radius(rules->step)),
                                .max_shift = rules->max_shift,
                                .spans_shifts = rules->round == 1};
}

status expectation_open(const struct round_rules *rules, const struct reference *reference,
                        struct expectation *expectation) {
    const struct workspace *workspace = expectation->workspace;
    expectation->rules = *rules;
    expectation->radius = fminf(reference->filter.radius, (float)expectation->box / 2);
    expectation->candidates = memory_zeroed(workspace->batch, sizeof(struct candidates));
    expectation->centres = memory_zeroed(workspace->batch, sizeof(struct pose_trial));
    if (!expectation->candidates || !expectation->centres)
        return fail_memory("the search");
    const status result = reference_load(workspace->device, reference, &expectation->reference);
    if (result || !rules->is_global)
        return result;
    const struct search_grid grid = expectation_grid(rules, expectation->radius);
    return grid_search_open(workspace, &grid, &expectation->grid);
}

void expectation_close(struct expectation *expectation) {
    grid_search_close(&expectation->grid);
    reference_unload(&expectation->reference);
    free(expectation->candidates);
    free(expectation->centres);
}

static int count_images(const struct expectation *expectation) {
    return (int)range_length(expectation->workspace->rows);
}

static int64_t row_of(const struct expectation *expectation, int image) {
    return expectation->workspace->rows.start + image;
}

static const struct particle *particle_of(const struct expectation *expectation, int image) {
    return &expectation->workspace->set->particles[row_of(expectation, image)];
}

/* Adds the time since `*began` to that part, and begins anew. */
static void end_part(const struct expectation *expectation, enum refine_part part, double *began) {
    const double now = clock_seconds();
    expectation->seconds[part] += now - *began;
    *began = now;
}

/* A noisier image counts for less. */
static float weight_of(const struct expectation *expectation, int image) {
    const float level = expectation->beliefs[row_of(expectation, image)].noise_level;
    if (particle_of(expectation, image)->fault)
        return 0;
    return level > 0 ? 1 / level : 1;
}

static void weigh_images(const struct expectation *expectation) {
    struct workspace *workspace = expectation->workspace;
    const struct sample_band band = {.radius = (float)expectation->box / 2, .has_origin = true};
    for (int image = 0; image < count_images(expectation); image++)
        workspace->trials[image] =
            (struct pose_trial){.image = image, .weight = weight_of(expectation, image)};
    workspace_weigh(workspace, count_images(expectation), band);
}

static bool is_in_fold(const struct expectation *expectation, int image, int fold) {
    const uint32_t lot = scramble((uint32_t)row_of(expectation, image) ^ 0x5bd1e995U);
    return fold == EVERY_FOLD || (int)(lot % (uint32_t)expectation->rules.folds.count) == fold;
}

/* An image's candidates begin with its peaks of the round before. */
static void begin_candidates(const struct expectation *expectation, int image) {
    const struct round_rules *rules = &expectation->rules;
    const int64_t row = row_of(expectation, image);
    const struct belief *belief = &expectation->beliefs[row];
    struct candidates *candidates = &expectation->candidates[image];
    candidates->count = 0;
    candidates->prior = (struct pose_prior){
        .anchor = belief_anchor(expectation->workspace->set, row, rules->is_anchored),
        .turn_deviation = rules->is_anchored ? table_deviation : INFINITY,
        .origin_deviation = rules->origin_deviation,
        .max_shift = rules->max_shift};
    const struct fine_pose *last = belief->peaks > 0 ? belief->poses : &candidates->prior.anchor;
    expectation->centres[image] = (struct pose_trial){.pose = *last, .image = image};
    if (particle_of(expectation, image)->fault ||
        !is_in_fold(expectation, image, rules->folds.searched))
        return;
    expectation->centres[image].weight = weight_of(expectation, image);
    for (int i = 0; i < (int)belief->peaks; i++)
        candidates_add(candidates, &belief->poses[i])->skips_coarse = true;
    if (!rules->is_global && belief->peaks == 0)
        candidates_add(candidates, last);
    if (!rules->is_global && rules->explores)
        candidates_add_neighbours(candidates, last, rules->step,
                                  scramble((uint32_t)row) + (uint32_t)rules->round);
}

static status climb(const struct expectation *expectation) {
    const struct round_rules *rules = &expectation->rules;
    const struct local_search search = {
        .maps = {expectation->reference.maps[0], expectation->reference.maps[1]},
        .symmetry = rules->symmetry,
        .coarse_radius = (float)grid_radius(rules->step),
        .radius = expectation->radius,
        .step = rules->step};
    return candidates_climb(expectation->candidates, expectation->workspace, &search);
}

static void update_belief(const struct expectation *expectation, int image,
                          struct image_misfit misfit) {
    const struct candidates *candidates = &expectation->candidates[image];
    const struct climber *best = candidates->list;
    struct belief *belief = &expectation->beliefs[row_of(expectation, image)];
    const struct fine_pose before = fine_pose_nearest(&expectation->centres[image].pose,
                                                      expectation->rules.symmetry, &best->next);
    const double image_power =
        misfit.whitened * weight_of(expectation, image) + 2 * best->cross - best->power;
    const double norm = sqrt(image_power * best->power);
    *belief = (struct belief){
        .peaks = (float)candidates->count,
        .accuracy = (float)climber_accuracy(best),
        .turned = (float)acos(fmin(fmax(fine_pose_cosine(&before, &best->next), -1), 1)),
        .correlation = norm > 0 ? (float)fmin(best->cross / norm, 1) : 0,
        .noise_level = (float)misfit.level};
    for (int i = 0; i < candidates->count; i++) {
        belief->poses[i] = candidates->list[i].next;
        belief->weights[i] = (float)candidates->list[i].weight;
    }
}

/* What each image's best pose leaves unexplained is its noise. */
static status measure_noise(const struct expectation *expectation) {
    const struct workspace *workspace = expectation->workspace;
    const int shells = sample_list_shells(workspace->samples, expectation->radius);
    int count = 0;
    for (int image = 0; image < count_images(expectation); image++)
        if (expectation->candidates[image].count > 0)
            workspace->trials[count++] = (struct pose_trial){
                .pose = expectation->candidates[image].list->pose, .image = image};
    if (count == 0)
        return STATUS_OK;
    const status result =
        workspace_rings(workspace, count, shells, expectation->reference.maps, expectation->radius);
    for (int i = 0; i < count && !result; i++) {
        const struct ring_sums *rings = workspace->rings + (int64_t)i * shells;
        const int image = workspace->trials[i].image;
        const int group = particle_of(expectation, image)->group;
        const struct image_misfit misfit = noise_misfit(expectation->noise, group, rings, shells);
        noise_add(expectation->noise, group, rings, shells, misfit.level);
        update_belief(expectation, image, misfit);
    }
    return result;
}

static status insert_peaks(const struct expectation *expectation) {
    const struct workspace *workspace = expectation->workspace;
    int count = 0;
    for (int image = 0; image < count_images(expectation); image++) {
        const struct belief *belief = &expectation->beliefs[row_of(expectation, image)];
        if (is_in_fold(expectation, image, expectation->rules.folds.omitted))
            continue;
        for (int i = 0; i < (int)belief->peaks; i++)
            workspace->trials[count++] = (struct pose_trial){
                .pose = belief->poses[i], .image = image, .weight = belief->weights[i]};
    }
    return workspace_insert(workspace, count, expectation->cells, expectation->box);
}

status expectation_run(struct expectation *expectation) {
    double began = clock_seconds();
#pragma omp parallel for num_threads(expectation->workspace->device->threads)
    for (int image = 0; image < count_images(expectation); image++)
        begin_candidates(expectation, image);
    status result = STATUS_OK;
    if (expectation->rules.is_global) {
        result =
            grid_search_run(&expectation->grid, expectation->workspace, expectation->reference.maps,
                            expectation->centres, expectation->candidates);
        end_part(expectation, PART_GLOBAL, &began);
    }
    if (result)
        return result;
    weigh_images(expectation);
    result = climb(expectation);
    end_part(expectation, PART_LOCAL, &began);
    if (!result)
        result = measure_noise(expectation);
    end_part(expectation, PART_NOISE, &began);
    if (!result)
        result = insert_peaks(expectation);
    end_part(expectation, PART_INSERT, &began);
    return result;
}

status expectation_survey(const struct expectation *expectation) {
    const struct workspace *workspace = expectation->workspace;
    const int shells = workspace->samples->shells;
    const int images = count_images(expectation);
    double began = clock_seconds();
    for (int image = 0; image < images; image++)
        workspace->trials[image] = (struct pose_trial){.image = image};
    const status result = workspace_rings(workspace, images, shells, NULL, 0);
    for (int image = 0; image < images && !result; image++)
        if (!particle_of(expectation, image)->fault)
            noise_add(expectation->noise, particle_of(expectation, image)->group,
                      workspace->rings + (int64_t)image * shells, shells, 1);
    end_part(expectation, PART_NOISE, &began);
    return result;
}

status expectation_insert_given(const struct expectation *expectation) {
    const struct workspace *workspace = expectation->workspace;
    double began = clock_seconds();
    weigh_images(expectation);
    for (int image = 0; image < count_images(expectation); image++)
        workspace->trials[image] = (struct pose_trial){
            .pose = belief_anchor(workspace->set, row_of(expectation, image), true),
            .image = image,
            .weight = 1};
    const status result = workspace_insert(workspace, count_images(expectation), expectation->cells,
                                           expectation->box);
    end_part(expectation, PART_INSERT, &began);
    return result;
}
