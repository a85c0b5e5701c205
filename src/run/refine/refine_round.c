#include "run/refine/refine_round.h"

#include "core/clock.h"
#include "run/particles/findings.h"
#include "run/particles/map_maker.h"
#include "run/particles/map_sums.h"
#include "run/refine/refine_hands.h"
#include "run/refine/refine_memory.h"

static bool has_images(const struct refinement *run) {
    return run->images.workspace.batch > 0;
}

static struct expectation expectation_of(struct refinement *run, int box) {
    return (struct expectation){.workspace = &run->images.workspace,
                                .noise = &run->noise,
                                .beliefs = run->beliefs,
                                .box = box,
                                .seconds = run->seconds};
}

static status take_survey(void *self) {
    return expectation_survey(self);
}

static status take_given(void *self) {
    return expectation_insert_given(self);
}

static status take_search(void *self) {
    return expectation_run(self);
}

static void estimate_noise(struct refinement *run, bool is_first) {
    struct noise *noise = &run->noise;
    const int64_t doubles = sizeof *noise->totals / sizeof(double);
    ranks_reduce(run->job->ranks, noise->totals, (int)(doubles * noise_length(noise)),
                 SAMPLE_FLOAT64, REDUCE_SUM);
    noise_estimate(noise, is_first);
}

status refine_survey(struct refinement *run) {
    const double began = clock_seconds();
    struct expectation survey = expectation_of(run, 0);
    const status result = image_store_visit(
        &run->images, &(struct image_visit){"particles read", take_survey, &survey});
    if (!result)
        estimate_noise(run, true);
    run->seconds[PART_LOAD] += clock_seconds() - began - run->seconds[PART_NOISE];
    return result;
}

/* Passes over the images, which are added to new sums, and gives rank 0 their maps. It closes the
 * expectation, whose opening gave `result`. */
static status make_maps(struct refinement *run, status result, struct expectation *expectation,
                        const struct image_visit *visit, struct map_result *maps) {
    struct job *job = run->job;
    const struct particle_set *set = &run->particles.set;
    const int box = expectation->box;
    const struct map_backend *backend = has_images(run) ? job->context->device->backend->map : NULL;
    const struct map_shape shape = refine_map_shape(run, box);
    void *plan = NULL;
    *maps =
        (struct map_result){.box = box, .pixel_size = particle_pixel_size(set) * set->box / box};
    if (!result && backend)
        result = backend->plan(job->context->device, &shape, &plan);
    if (!result && backend) {
        expectation->cells = backend->sums(plan);
        workspace_set_noise(expectation->workspace, run->noise.precisions, run->noise.usual);
    }
    result = ranks_agree(job->ranks, result);
    if (!result)
        result = image_store_visit(&run->images, visit);
    expectation_close(expectation);
    if (!result)
        result = map_sums_gather(&(struct map_sums){job, box, expectation->cells});
    if (!result && job->ranks->rank == 0)
        result = map_transform_sums(job, plan, run->particles.path, &run->symmetry, maps);
    if (backend)
        backend->destroy(plan);
    return ranks_agree(job->ranks, result);
}

status refine_maps_of_table(struct refinement *run, int box, struct map_result *maps) {
    struct expectation given = expectation_of(run, box);
    const struct image_visit visit = {"particles in the table's poses", take_given, &given};
    return make_maps(run, STATUS_OK, &given, &visit, maps);
}

status refine_share_reference(struct refinement *run) {
    const struct ranks *ranks = run->job->ranks;
    struct reference *reference = &run->reference;
    struct reference_filter filter = reference->filter;
    ranks_broadcast(ranks, &filter, sizeof filter);
    const status result =
        ranks_agree(ranks, ranks->rank > 0 ? reference_resize(reference, filter.box) : STATUS_OK);
    if (result)
        return result;
    reference->filter = filter;
    const int64_t plane = (int64_t)filter.box * filter.box;
    for (int64_t z = 0; z < 2 * (int64_t)filter.box; z++)
        ranks_broadcast(ranks, reference->maps + z * plane, (size_t)plane * sizeof(float));
    return STATUS_OK;
}

/* Each rank has renewed those of its own slab. */
static void share_beliefs(struct refinement *run) {
    enum { AT_ONCE = 1 << 16, FLOATS = sizeof(struct belief) / sizeof(float) };
    const int64_t count = run->particles.set.count;
    for (int64_t row = 0; row < count; row++)
        if (!range_holds(run->images.slab, row))
            run->beliefs[row] = (struct belief){0};
    for (int64_t first = 0; first < count; first += AT_ONCE)
        ranks_reduce(run->job->ranks, run->beliefs + first,
                     (int)smaller(AT_ONCE, count - first) * FLOATS, SAMPLE_FLOAT32, REDUCE_SUM);
}

/* Faint particles that are few and off centre hardly show in the mean. But noise has sure poses
 * only in sets that are too small to carry its FSC beyond the start. */
bool refine_sees_particles(const struct refinement *run, int round) {
    const double sure_probability = 0.7;
    const bool is_sure = run->course.rounds[round - 1].poses.probability > sure_probability;
    return run->course.start.has_particles || (is_sure && !run->limits.is_local);
}

double refine_resolution(const struct refinement *run, int round) {
    const struct agreement *agreement = &run->course.rounds[round - 1].agreement;
    if (!agreement->is_significant || !refine_sees_particles(run, round))
        return 0;
    struct resolution resolution = {.angstroms = run->rules.width / agreement->radius};
    findings_judge_resolution(&(struct findings){0}, &run->particles.set, run->limits.start_radius,
                              &resolution);
    return resolution.angstroms;
}

static status search(struct refinement *run, struct fold_rules folds, struct map_result *maps) {
    const struct schedule *schedule = &run->course.schedule;
    const struct round_rules rules = {.symmetry = &run->symmetry,
                                      .is_global = schedule->is_global,
                                      .is_anchored = run->limits.is_local,
                                      .explores = schedule->explores,
                                      .step = schedule->step,
                                      .max_shift = run->limits.max_shift,
                                      .origin_deviation = schedule->origin_deviation,
                                      .round = schedule->round,
                                      .folds = folds};
    const double resolution = rules.round > 1 ? refine_resolution(run, rules.round - 1) : 0;
    struct phrase noun = {""};
    text_append(noun.text, sizeof noun.text, "particles in round %d", rules.round);
    if (resolution > 0)
        text_append(noun.text, sizeof noun.text, " at %.3g Å", resolution);
    struct expectation expectation = expectation_of(run, schedule->box);
    const status opened =
        has_images(run) ? expectation_open(&rules, &run->reference, &expectation) : STATUS_OK;
    const struct image_visit visit = {noun.text, take_search, &expectation};
    return make_maps(run, opened, &expectation, &visit, maps);
}

/* On rank 0. The maps stay only after the last round. */
static status judge_maps(struct refinement *run, struct map_result *maps,
                         struct agreement *agreement) {
    const status result = reference_resize(&run->reference, maps->box);
    for (int half = 0; half < 2 && !result; half++)
        memcpy(run->reference.maps + half * reference_voxels(maps->box),
               maps->maps[MAP_HALF1 + half], (size_t)map_bytes(maps->box));
    if (!run->course.schedule.is_last)
        map_result_free(maps);
    if (result)
        return result;
    return reference_from_halves(run->job->context->device, &run->rules, &run->reference,
                                 agreement);
}

/* The first round has one reference for all folds, and the last one's maps lack none. */
static status search_folds(struct refinement *run, struct map_result *maps,
                           struct agreement *agreement) {
    const struct ranks *ranks = run->job->ranks;
    const struct schedule *schedule = &run->course.schedule;
    const int passes = schedule->round == 1 || schedule->is_last ? 1 : schedule->folds;
    status result = STATUS_OK;
    noise_clear_totals(&run->noise);
    for (int pass = 0; pass < passes && !result; pass++) {
        const struct fold_rules folds = {
            .count = schedule->folds,
            .searched = passes == 1 ? EVERY_FOLD : pass,
            .omitted = schedule->folds == 1 || schedule->is_last ? NO_FOLD : (pass + 1) % passes};
        result = search(run, folds, maps);
        if (!result)
            result =
                ranks_agree(ranks, ranks->rank == 0 ? judge_maps(run, maps, agreement) : STATUS_OK);
        if (!result && !schedule->is_last)
            result = refine_share_reference(run);
    }
    return result;
}

/* Moves the next reference back onto the start, and the origins with it. A table's poses fix the
 * map's place by themselves. */
static status undo_drift(struct refinement *run) {
    struct reference *reference = &run->reference;
    struct sketch sketch;
    if (run->limits.is_local || run->limits.max_shift == 0 || run->course.schedule.is_last)
        return STATUS_OK;
    const status result =
        ranks_agree(run->job->ranks, sketch_of_map(reference->maps, reference->filter.box,
                                                   run->job->threads, &sketch));
    if (result)
        return result;
    sketch_drift(&sketch, &run->course.start.sketch, &run->symmetry, reference->filter.drift);
    beliefs_undo_drift(run->beliefs, run->particles.set.count, reference->filter.drift);
    return STATUS_OK;
}

void refine_say_round(const struct refinement *run, int round) {
    const struct round_record *record = &run->course.rounds[round - 1];
    const double resolution = refine_resolution(run, round);
    struct phrase found = {""};
    if (resolution > 0)
        text_append(found.text, sizeof found.text, "resolution %.2f Å", resolution);
    else
        text_append(found.text, sizeof found.text, "nothing beyond the start");
    log_info(run->job->observer,
             "round %d: %s; %s search in steps of %.2g°, angles within %.2g°, %.0f%% of the poses "
             "changed, %.1f s",
             round, found.text, record->is_global ? "global" : "local", record->step * 180 / PI,
             record->poses.accuracy * 180 / PI, 100 * record->poses.leaps, record->seconds);
}

static double sum_seconds(const struct refinement *run) {
    double sum = 0;
    for (int part = 0; part < PART_COUNT; part++)
        sum += run->seconds[part];
    return sum;
}

status refine_round(struct refinement *run, struct map_result *maps) {
    const struct ranks *ranks = run->job->ranks;
    struct schedule *schedule = &run->course.schedule;
    const double began = clock_seconds();
    const double counted = sum_seconds(run);
    struct round_outcome outcome = {0};
    status result = search_folds(run, maps, &outcome.agreement);
    if (result)
        return result;
    share_beliefs(run);
    result = refine_match_hands(run);
    if (!result)
        result = undo_drift(run);
    if (result)
        return result;
    estimate_noise(run, false);
    outcome.poses =
        beliefs_sum_up(run->beliefs, &run->particles.set, run->limits.is_local, schedule->step);
    outcome.reference_radius = run->reference.filter.radius;
    ranks_broadcast(ranks, &outcome, sizeof outcome);
    const double seconds = clock_seconds() - began;
    run->seconds[PART_MAPS] += seconds - (sum_seconds(run) - counted);
    run->course.rounds[schedule->round - 1] =
        (struct round_record){.is_global = schedule->is_global,
                              .box = schedule->box,
                              .step = schedule->step,
                              .agreement = outcome.agreement,
                              .poses = outcome.poses,
                              .seconds = seconds};
    if (!schedule->is_last)
        schedule_advance(schedule, &run->limits, &outcome);
    return STATUS_OK;
}
