#include "run/refine/refine_hands.h"

#include "particles/refine/flips.h"

static float *map_of_half(const struct refinement *run, int half) {
    return run->reference.maps + half * reference_voxels(run->reference.filter.box);
}

/* Collective. Flips that half, if it is then more like the model that rank 0 has. */
static status match_half(struct refinement *run, int half, const float *model, int model_box,
                         const char *model_name) {
    const struct job *job = run->job;
    const struct particle_set *set = &run->particles.set;
    const int box = run->reference.filter.box;
    const struct flip_question question = {.maps = {model, map_of_half(run, half)},
                                           .boxes = {model_box, box},
                                           .order = run->symmetry.order};
    axis_flip flip = NO_FLIP;
    status result = STATUS_OK;
    if (job->ranks->rank == 0)
        result = flip_find(job->context->device, &question, &flip);
    result = ranks_agree(job->ranks, result);
    ranks_broadcast(job->ranks, &flip, sizeof flip);
    if (result || flip == NO_FLIP)
        return result;
    log_info(job->observer, "half %d is %s to match %s, as the low-pass allows both", half + 1,
             flip_changes_hand(flip) ? "mirrored" : "turned over", model_name);
    flip_map(flip, map_of_half(run, half), box);
    for (int64_t row = 0; row < set->count; row++)
        if (set->particles[row].half == half)
            flip_belief(flip, &run->beliefs[row]);
    return STATUS_OK;
}

/* Only a global search can choose a hand. The start as it was given may show one that its low-pass
 * does not, and a choice among eight flips is too little to bias the FSC. */
status refine_match_hands(struct refinement *run) {
    if (!run->course.schedule.is_global || run->course.schedule.is_last)
        return STATUS_OK;
    const status result = match_half(run, 0, run->given.map, run->given.box, "the start");
    if (result)
        return result;
    return match_half(run, 1, map_of_half(run, 0), run->reference.filter.box, "half 1");
}
