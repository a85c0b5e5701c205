#include "run/refine/refine_checkpoint.h"

#include "run/particles/round_checkpoint.h"
#include "run/refine/refine_round.h"

struct saved_state {
    struct refine_course course;
    struct reference_filter filter;
};

static struct round_parts parts_of(const struct refinement *run, struct saved_state *state) {
    const struct noise *noise = &run->noise;
    const int64_t size = sizeof(float);
    const int64_t belief_bytes = run->particles.set.count * (int64_t)sizeof *run->beliefs;
    return (struct round_parts){
        .count = 5,
        .list = {
            {.data = state, .bytes = sizeof *state},
            {.data = run->beliefs, .bytes = belief_bytes, .is_shared = true},
            {.data = noise->precisions, .bytes = noise_length(noise) * size, .is_shared = true},
            {.data = noise->usual, .bytes = noise->map_shells * size, .is_shared = true},
            {.data = run->reference.maps,
             .bytes = 2 * reference_voxels(state->filter.box) * size}}};
}

/* The rounds so far do not depend on when they end, or on what comes after them. */
static struct round_checkpoint checkpoint_for(const struct refinement *run,
                                              const struct claim *output) {
    static const char *const free_options[] = {"iterations", "sharpen", "fit-from", NULL};
    const struct checkpoint_source source = {
        .inputs = &run->job->inputs,
        .sizes = {run->particles.set.count, noise_length(&run->noise), run->limits.box},
        .free_options = free_options};
    return round_checkpoint_of(run->job, output, &source);
}

status refine_checkpoint_resume(struct refinement *run, const struct claim *output,
                                bool *has_resumed) {
    const struct ranks *ranks = run->job->ranks;
    const struct round_checkpoint checkpoint = checkpoint_for(run, output);
    struct saved_state state;
    *has_resumed = round_checkpoint_find(&checkpoint, &state, sizeof state);
    if (!*has_resumed)
        return STATUS_OK;
    status result = STATUS_OK;
    if (ranks->rank == 0) {
        result = reference_resize(&run->reference, state.filter.box);
        run->reference.filter = state.filter;
    }
    result = ranks_agree(ranks, result);
    if (result)
        return result;
    const struct round_parts parts = parts_of(run, &state);
    run->course = state.course;
    schedule_resume(&run->course.schedule, &run->limits);
    result = round_checkpoint_read(&checkpoint, &parts, run->course.schedule.round - 1);
    return result ? result : refine_share_reference(run);
}

status refine_checkpoint_save(const struct refinement *run, const struct claim *output,
                              bool *gives_up) {
    const struct round_checkpoint checkpoint = checkpoint_for(run, output);
    struct saved_state state = {.course = run->course, .filter = run->reference.filter};
    const struct round_parts parts = parts_of(run, &state);
    return round_checkpoint_save(&checkpoint, &parts, gives_up);
}
