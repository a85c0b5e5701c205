#include "particles/align/backend.h"
#include "particles/align/search_plan.h"
#include "tomo/passes_run.h"

enum { CONTRAST_LEAST_IMAGES = 8 };
/* Standard deviations: more images would not turn this round. */
static const double contrast_is_clear = 6;

/* Gives their number. */
static int pick_images(struct search *search, const struct search_batch *batch) {
    assert(batch->count <= search->work.shape.batch);
    int count = 0;
    for (int i = 0; i < batch->count; i++) {
        if (batch->half != BOTH_HALVES && batch->particles[i].half != batch->half)
            continue;
        search->picks[count] = i;
        search->particles[count++] = batch->particles[i];
    }
    search->work.images = batch->images;
    return count;
}

/* Begins the passes, and fills the work's `filtered`. */
static status filter_images(const struct search *search, int count) {
    struct device *device = search->device;
    const struct align_backend *backend = device->backend->align;
    const struct align_work *work = &search->work;
    status result = passes_begin(device);
    if (result)
        return result;
    search_send(search, work->picks, search->picks, count, sizeof *search->picks);
    search_send(search, work->particles, search->particles, count, sizeof *search->particles);
    backend->run_load(device, work, count);
    if (!align_filters(&work->shape))
        return STATUS_OK;
    result = backend->transform(device, &work->shape, work->filtered, count, false);
    if (result)
        return result;
    backend->run_filter(device, work, count);
    return backend->transform(device, &work->shape, work->filtered, count, true);
}

static status transform_windows(const struct search *search, int count) {
    const struct align_backend *backend = search->device->backend->align;
    const struct align_work *work = &search->work;
    backend->run_scale(search->device, work, count);
    backend->run_window(search->device, work, count);
    return backend->transform(search->device, &work->shape, work->windowed, count, false);
}

/* Fills the work's `candidates`, for the images times `sign`. The host gets those of the first
 * `copied` images. */
static status search_globally(struct search *search, int count, float sign, int copied,
                              struct global_candidate *copies) {
    struct device *device = search->device;
    struct align_work *work = &search->work;
    work->sign = sign;
    device->backend->align->run_sample(device, work, count);
    const struct global_batch batch = {
        .count = count, .values = work->values, .candidates = work->candidates};
    const status result = device->backend->global->search(search->global, &batch);
    if (!result && copied > 0)
        device_copy_bytes(device, copies, work->candidates,
                          (int64_t)copied * work->kept * (int64_t)sizeof *copies);
    return result;
}

/* Fills the work's `best`, and the host's. */
static void fit_trials(struct search *search, int count) {
    struct device *device = search->device;
    const struct align_backend *backend = device->backend->align;
    struct align_work *work = &search->work;
    align_step *fit = backend->run_flat_fit;
    int steps = FLAT_FIT_STEPS;
    int steps_of_all = FLAT_FIT_STEPS_OF_ALL;
    if (work->shape.has_map) {
        fit = backend->run_map_fit;
        steps = MAP_FIT_STEPS;
        steps_of_all = MAP_FIT_STEPS_OF_ALL;
    }
    backend->run_trials(device, work, count);
    for (work->step = 0; work->step < steps; work->step++) {
        fit(device, work, count * ALIGN_TRIALS);
        if (work->step + 1 == steps_of_all || work->step + 1 == steps)
            backend->run_choose(device, work, count);
    }
    device_copy_bytes(device, search->best, work->best, count * (int64_t)sizeof *search->best);
}

static struct found_pose pose_of_trial(const struct align_shape *shape, const struct trial *trial) {
    const struct particle *particle = &trial->particle;
    if (trial->score == 0)
        return (struct found_pose){.class_number = 1};
    const float score = fminf(trial->score, 1);
    if (shape->has_map)
        return pose_of_particle(particle, score);
    const double psi = atan2((double)particle->axes[0][1], (double)particle->axes[1][1]);
    return (struct found_pose){.angles = {.tilt = trial->view < shape->references ? 0 : 180,
                                          .psi = remainder(psi, shape->span) * 180 / PI},
                               .origin = {particle->origin[0], particle->origin[1]},
                               .class_number = trial->view % shape->references + 1,
                               .score = score};
}

/* Adds the work's `filtered` at the poses in its `best`, after sorting the images by class. */
static status sum_classes(const struct search *search, int count, const struct found_pose *poses) {
    const struct align_work *work = &search->work;
    const int classes = work->shape.references;
    int32_t *starts = search->starts;
    memset(starts, 0, (size_t)(classes + 2) * sizeof *starts);
    for (int i = 0; i < count; i++)
        if (poses[search->picks[i]].score != 0)
            starts[(int)poses[search->picks[i]].class_number + 1]++;
    for (int i = 1; i < classes + 2; i++)
        starts[i] += starts[i - 1];
    /* Filling a class moves its start, which is kept one place on, to the next class's. */
    for (int i = 0; i < count; i++)
        if (poses[search->picks[i]].score != 0)
            search->members[starts[(int)poses[search->picks[i]].class_number]++] = i;
    search_send(search, work->starts, starts, classes + 1, sizeof *starts);
    search_send(search, work->members, search->members, starts[classes], sizeof *search->members);
    search->device->backend->align->run_class(search->device, work, classes * work->shape.box);
    return search_wait(search);
}

double contrast_significance(const struct contrast_sums *sums) {
    if (sums->count < CONTRAST_LEAST_IMAGES)
        return 0;
    const double mean = sums->sum / sums->count;
    /* The floor keeps images that are all alike from making rounding significant. */
    const double variance = fmax(sums->squares / sums->count - mean * mean, 1e-4);
    return mean * sqrt((sums->count - 1) / variance);
}

static int images_to_test(const struct contrast_sums *sums, int count) {
    if (!sums || fabs(contrast_significance(sums)) > contrast_is_clear)
        return 0;
    return (int)clamped(CONTRAST_MOST_IMAGES - (int64_t)sums->count, 0, count);
}

static void add_contrast(struct contrast_sums *sums, double as_it_is, double negated) {
    if (!(as_it_is + negated > 0))
        return;
    const double lead = (as_it_is - negated) / (fabs(as_it_is) + fabs(negated));
    sums->count++;
    sums->sum += lead;
    sums->squares += lead * lead;
}

status search_find_poses(struct search *search, const struct search_batch *batch,
                         struct found_pose *poses) {
    const struct align_shape *shape = &search->work.shape;
    assert(search->global);
    const int count = pick_images(search, batch);
    if (count == 0)
        return STATUS_OK;
    const int tested = images_to_test(batch->contrast, count);
    const int64_t kept = search->work.kept;
    struct global_candidate *negated = search->candidates + tested * kept;
    status result = filter_images(search, count);
    if (!result)
        result = transform_windows(search, count);
    if (!result && tested > 0)
        result = search_globally(search, tested, -1, tested, negated);
    if (!result)
        result = search_globally(search, count, 1, tested, search->candidates);
    if (result)
        return result;
    fit_trials(search, count);
    result = search_wait(search);
    if (result)
        return result;
    for (int i = 0; i < tested; i++)
        add_contrast(batch->contrast, search->candidates[i * kept].score, negated[i * kept].score);
    for (int i = 0; i < count; i++)
        poses[search->picks[i]] = pose_of_trial(shape, &search->best[i]);
    if (shape->has_map)
        return STATUS_OK;
    result = passes_begin(search->device);
    return result ? result : sum_classes(search, count, poses);
}

status search_add_to_classes(struct search *search, const struct search_batch *batch,
                             const struct found_pose *poses) {
    assert(!search->work.shape.has_map && batch->half == BOTH_HALVES);
    const int count = pick_images(search, batch);
    const status result = filter_images(search, count);
    if (result)
        return result;
    for (int i = 0; i < count; i++)
        particle_set_pose(&search->best[i].particle, &poses[i]);
    search_send(search, search->work.best, search->best, count, sizeof *search->best);
    return sum_classes(search, count, poses);
}
