#include "run/particles/align/align_checkpoint.h"

#include "core/memory.h"

#include <stdlib.h>

struct saved_state {
    int64_t round;
    double lowpass;
    struct findings findings;
};

static void add_part(struct round_parts *parts, void *data, int64_t bytes, bool is_shared) {
    parts->list[parts->count++] =
        (struct round_part){.data = data, .bytes = bytes, .is_shared = is_shared};
}

/* A round against a map needs only the half maps of the last, and their FSC. */
static struct round_parts parts_of(const struct align_checkpoint *checkpoint,
                                   struct saved_state *state) {
    const struct align_target *target = checkpoint->target;
    const struct align_shape *shape = &target->space.shape;
    struct alignment *found = checkpoint->found;
    struct round_parts parts = {0};
    add_part(&parts, state, sizeof *state, false);
    if (shape->has_map) {
        add_part(&parts, found->resolutions, target->rounds * (int64_t)sizeof(double), false);
        add_part(&parts, found->maps.fsc, sizeof found->maps.fsc, false);
        add_part(&parts, found->maps.maps[MAP_HALF1], map_bytes(shape->box), false);
        add_part(&parts, found->maps.maps[MAP_HALF2], map_bytes(shape->box), false);
    } else {
        add_part(&parts, found->poses, checkpoint->particles * (int64_t)sizeof *found->poses, true);
        add_part(&parts, found->members, shape->references * (int64_t)sizeof *found->members, true);
        add_part(&parts, target->images, search_reference_bytes(shape), true);
    }
    return parts;
}

struct align_checkpoint align_checkpoint_of(struct job *job, const struct claim *output,
                                            int64_t particles, struct align_target *target,
                                            struct alignment *found) {
    static const char *const free_options[] = {NULL};
    const struct align_shape *shape = &target->space.shape;
    const struct checkpoint_source source = {
        .inputs = &job->inputs,
        .sizes = {particles, shape->box, shape->has_map ? 0 : shape->references},
        .free_options = free_options};
    return (struct align_checkpoint){.file = round_checkpoint_of(job, output, &source),
                                     .particles = particles,
                                     .target = target,
                                     .found = found};
}

/* The half maps, on rank 0, take the place of the start. */
static status make_room_for_halves(const struct align_checkpoint *checkpoint) {
    const struct ranks *ranks = checkpoint->file.job->ranks;
    struct map_result *maps = &checkpoint->found->maps;
    free(checkpoint->target->images);
    checkpoint->target->images = NULL;
    maps->box = checkpoint->target->space.shape.box;
    status result = STATUS_OK;
    for (int half = MAP_HALF1; half <= MAP_HALF2 && ranks->rank == 0; half++) {
        maps->maps[half] = memory_map(map_bytes(maps->box));
        if (!maps->maps[half])
            result = fail_memory("the maps");
    }
    return ranks_agree(ranks, result);
}

status align_checkpoint_resume(const struct align_checkpoint *checkpoint, int *rounds) {
    struct saved_state state;
    *rounds = 0;
    if (!round_checkpoint_find(&checkpoint->file, &state, sizeof state))
        return STATUS_OK;
    *rounds = (int)state.round;
    checkpoint->found->lowpass = state.lowpass;
    checkpoint->found->findings = state.findings;
    if (checkpoint->target->space.shape.has_map) {
        const status result = make_room_for_halves(checkpoint);
        if (result)
            return result;
    }
    const struct round_parts parts = parts_of(checkpoint, &state);
    return round_checkpoint_read(&checkpoint->file, &parts, *rounds);
}

status align_checkpoint_save(struct align_checkpoint *checkpoint, int round) {
    if (checkpoint->has_given_up)
        return STATUS_OK;
    const struct alignment *found = checkpoint->found;
    struct saved_state state = {
        .round = round, .lowpass = found->lowpass, .findings = found->findings};
    const struct round_parts parts = parts_of(checkpoint, &state);
    return round_checkpoint_save(&checkpoint->file, &parts, &checkpoint->has_given_up);
}
