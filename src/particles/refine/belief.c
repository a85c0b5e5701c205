#include "particles/refine/belief.h"

struct fine_pose belief_anchor(const struct particle_set *set, int64_t row, bool is_local) {
    const struct particle *particle = &set->particles[row];
    if (is_local)
        return fine_pose_of_particle(particle, &set->groups[particle->group]);
    return fine_pose_of_angles((struct euler){0});
}

void beliefs_undo_drift(struct belief *beliefs, int64_t count, const float drift[3]) {
    for (struct belief *belief = beliefs; belief < beliefs + count; belief++)
        for (struct fine_pose *pose = belief->poses; pose < belief->poses + (int)belief->peaks;
             pose++)
            for (int i = 0; i < 6; i++)
                pose->origin[i / 3] -= pose->axes[i / 3][i % 3] * drift[i % 3];
}

struct belief_summary beliefs_sum_up(const struct belief *beliefs, const struct particle_set *set,
                                     bool is_local, double step) {
    struct belief_summary sums = {0};
    double count = 0;
    for (int64_t row = 0; row < set->count; row++) {
        const struct belief *belief = &beliefs[row];
        if (belief->peaks == 0)
            continue;
        const struct fine_pose anchor = belief_anchor(set, row, is_local);
        count++;
        sums.probability += belief->weights[0];
        sums.accuracy += logf(belief->accuracy);
        sums.leaps += belief->turned > fmax(step, 2 * belief->accuracy);
        for (int axis = 0; axis < 2; axis++)
            sums.origin_deviation += pow(belief->poses->origin[axis] - anchor.origin[axis], 2) / 2;
    }
    assert(count > 0);
    return (struct belief_summary){.probability = sums.probability / count,
                                   .accuracy = exp(sums.accuracy / count),
                                   .leaps = sums.leaps / count,
                                   .origin_deviation = sqrt(sums.origin_deviation / count)};
}
