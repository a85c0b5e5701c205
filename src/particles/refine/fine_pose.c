#include "particles/refine/fine_pose.h"

static struct rotation rotation_of(const struct fine_pose *pose) {
    struct rotation rotation;
    const float(*axes)[3] = pose->axes;
    for (int i = 0; i < 3; i++) {
        rotation.m[0][i] = axes[0][i];
        rotation.m[1][i] = axes[1][i];
        rotation.m[2][i] = axes_normal(axes, i);
    }
    return rotation;
}

static double dot(const double first[3], const double second[3]) {
    return first[0] * second[0] + first[1] * second[1] + first[2] * second[2];
}

/* It makes the axes orthonormal, as rounding would add up over many moves. */
static void set_rotation(struct fine_pose *pose, const struct rotation *rotation) {
    const double(*m)[3] = rotation->m;
    const double overlap = dot(m[0], m[1]);
    const double scales[2] = {1.5 - dot(m[0], m[0]) / 2, 1.5 - dot(m[1], m[1]) / 2};
    for (int i = 0; i < 3; i++) {
        pose->axes[0][i] = (float)(scales[0] * m[0][i]);
        pose->axes[1][i] = (float)(scales[1] * m[1][i] - overlap * m[0][i]);
    }
}

struct fine_pose fine_pose_of_angles(struct euler angles) {
    const struct rotation rotation = rotation_from_euler(angles);
    struct fine_pose pose = {0};
    set_rotation(&pose, &rotation);
    return pose;
}

/* An image's phase at its index k is k·origin/box, and the map's is (to_map·k)·origin. */
struct fine_pose fine_pose_of_particle(const struct particle *particle,
                                       const struct optics_group *group) {
    const float(*m)[2] = group->to_map;
    const float *origin = particle->origin;
    const float divisor = optics_sample_area(group) * (float)group->box;
    struct fine_pose pose = {.origin = {(m[1][1] * origin[0] - m[1][0] * origin[1]) / divisor,
                                        (m[0][0] * origin[1] - m[0][1] * origin[0]) / divisor}};
    memcpy(pose.axes, particle->axes, sizeof pose.axes);
    return pose;
}

struct found_pose fine_pose_found(const struct fine_pose *pose, const struct optics_group *group) {
    const struct rotation rotation = rotation_of(pose);
    struct found_pose found = {.angles = rotation_to_euler(&rotation), .class_number = 1};
    for (int axis = 0; axis < 2; axis++)
        found.origin[axis] = (double)group->box * (group->to_map[0][axis] * pose->origin[0] +
                                                   group->to_map[1][axis] * pose->origin[1]);
    return found;
}

/* The turns add by[0]·normal + by[2]·axes[1] to axes[0], and by[1]·normal − by[2]·axes[0] to
 * axes[1]. */
struct fine_pose fine_pose_moved(const struct fine_pose *pose, struct move move) {
    struct fine_pose moved = *pose;
    const double angle = move_angle(move);
    if (angle > 1e-9) {
        const double axis[3] = {-move.by[1], move.by[0], -move.by[2]};
        const struct rotation turn = rotation_about(axis, angle);
        const struct rotation before = rotation_of(pose);
        const struct rotation after = rotation_product(&turn, &before);
        set_rotation(&moved, &after);
    }
    moved.origin[0] += (float)move.by[TURNS];
    moved.origin[1] += (float)move.by[TURNS + 1];
    return moved;
}

double fine_pose_cosine(const struct fine_pose *first, const struct fine_pose *second) {
    const struct rotation a = rotation_of(first);
    const struct rotation b = rotation_of(second);
    return (dot(a.m[0], b.m[0]) + dot(a.m[1], b.m[1]) + dot(a.m[2], b.m[2]) - 1) / 2;
}

struct move fine_pose_way(const struct fine_pose *from, const struct fine_pose *to) {
    const struct rotation a = rotation_of(to);
    const struct rotation b = rotation_of(from);
    struct move move = {{(dot(a.m[0], b.m[2]) - dot(a.m[2], b.m[0])) / 2,
                         (dot(a.m[1], b.m[2]) - dot(a.m[2], b.m[1])) / 2,
                         (dot(a.m[0], b.m[1]) - dot(a.m[1], b.m[0])) / 2}};
    const double sine = move_angle(move);
    const double angle = atan2(sine, fine_pose_cosine(from, to));
    /* A half turn does not show its axis so. Only its size matters. */
    move = sine > 1e-9 ? move_scaled(move, angle / sine) : (struct move){{angle}};
    move.by[TURNS] = to->origin[0] - from->origin[0];
    move.by[TURNS + 1] = to->origin[1] - from->origin[1];
    return move;
}

struct fine_pose fine_pose_nearest(const struct fine_pose *pose, const struct symmetry *symmetry,
                                   const struct fine_pose *other) {
    const struct rotation own = rotation_of(pose);
    struct fine_pose nearest = *pose;
    double best = fine_pose_cosine(pose, other);
    for (int i = 1; i < symmetry->order; i++) {
        const struct rotation turned = rotation_product(&own, &symmetry->rotations[i]);
        struct fine_pose copy = *pose;
        set_rotation(&copy, &turned);
        const double cosine = fine_pose_cosine(&copy, other);
        if (cosine > best) {
            best = cosine;
            nearest = copy;
        }
    }
    return nearest;
}
