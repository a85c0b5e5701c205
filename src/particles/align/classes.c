#include "particles/align/classes.h"

#include "core/random.h"

#include <assert.h>
#include <math.h>

enum { LAST_ROUNDS_OF_ALL = 2 };
/* After this share of the rounds there is no low-pass, and no class is dissolved. */
static const double settling = 0.75;
/* A class is dissolved if it has less than this share of the largest one's images. */
static const double least_share = 0.2;
static const double first_lowpass = 8; /* a radius */

/* Each run of `classes` rows gives one image to each class, so none starts empty. */
static void deal_out(const struct classification *state) {
    for (int64_t row = 0; row < state->count; row++) {
        const uint32_t turn = scramble(scramble(state->seed) + (uint32_t)(row / state->classes));
        state->poses[row] = (struct found_pose){
            .class_number = (double)((row + turn) % state->classes + 1), .score = 1};
    }
}

/* Half of the images of `split` go to `freed`, whose own are left out for this round. */
static void split_class(const struct classification *state, int split, int freed) {
    const uint32_t key = scramble(scramble(state->seed) + (uint32_t)state->round);
    for (int64_t row = 0; row < state->count; row++) {
        struct found_pose *pose = &state->poses[row];
        if (pose->class_number == freed + 1)
            pose->score = 0;
        else if (pose->class_number == split + 1 && uniform(key + (uint32_t)row) < 0.5)
            pose->class_number = freed + 1;
    }
}

bool classes_regroup(const struct classification *state, int64_t *members) {
    assert(state->classes > 0 && state->count >= state->classes);
    if (state->round == 1) {
        deal_out(state);
        poses_count_classes(state->poses, state->count, state->classes, members);
        return true;
    }
    if (state->round > settling * state->rounds)
        return false;
    bool has_changed = false;
    for (int turn = 0; turn < state->classes / 2; turn++) {
        int smallest = 0;
        int largest = 0;
        for (int i = 1; i < state->classes; i++) {
            if (members[i] < members[smallest])
                smallest = i;
            if (members[i] > members[largest])
                largest = i;
        }
        if (members[largest] < 2 ||
            (double)members[smallest] >= least_share * (double)members[largest])
            break;
        split_class(state, largest, smallest);
        poses_count_classes(state->poses, state->count, state->classes, members);
        has_changed = true;
    }
    return has_changed;
}

void classes_split_halves(struct particle_set *set, uint32_t seed) {
    for (int64_t row = 0; row < set->count; row++)
        set->particles[row].half = (int32_t)((row + scramble(seed + (uint32_t)(row / 2))) % 2);
}

int classes_half(const struct classification *state) {
    return state->round > state->rounds - LAST_ROUNDS_OF_ALL ? BOTH_HALVES : state->round % 2;
}

double classes_lowpass(const struct classification *state, int box) {
    const double progress = (state->round - 1) / (settling * state->rounds);
    if (progress >= 1)
        return INFINITY;
    return first_lowpass * pow(fmax(1, box / 2.0 / first_lowpass), progress);
}
