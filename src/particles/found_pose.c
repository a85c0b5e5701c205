#include "particles/found_pose.h"

#include "particles/section.h"

struct found_pose pose_of_particle(const struct particle *particle, float score) {
    float normal[3];
    view_direction(particle, normal);
    struct rotation rotation;
    for (int axis = 0; axis < 3; axis++) {
        rotation.m[0][axis] = particle->axes[0][axis];
        rotation.m[1][axis] = particle->axes[1][axis];
        rotation.m[2][axis] = normal[axis];
    }
    return (struct found_pose){.angles = rotation_to_euler(&rotation),
                               .origin = {particle->origin[0], particle->origin[1]},
                               .class_number = 1,
                               .score = score};
}

void particle_set_pose(struct particle *particle, const struct found_pose *pose) {
    const struct rotation rotation = rotation_from_euler(pose->angles);
    particle_set_rotation(particle, &rotation);
    particle->origin[0] = (float)pose->origin[0];
    particle->origin[1] = (float)pose->origin[1];
}

double poses_mean_score(const struct found_pose *poses, int64_t count) {
    double sum = 0;
    double found = 0;
    for (int64_t row = 0; row < count; row++) {
        sum += poses[row].score;
        found += poses[row].score != 0;
    }
    return found > 0 ? sum / found : 0;
}

void poses_count_classes(const struct found_pose *poses, int64_t count, int classes,
                         int64_t *members) {
    memset(members, 0, (size_t)classes * sizeof *members);
    for (int64_t row = 0; row < count; row++)
        if (poses[row].score != 0)
            members[(int)poses[row].class_number - 1]++;
}
