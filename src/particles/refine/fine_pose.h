/* Poses that move by small steps. A move is three turns in radians, about the image's two axes and
 * in its plane, and then two shifts in widths of the map. */
#ifndef PARTICLES_REFINE_FINE_POSE_H
#define PARTICLES_REFINE_FINE_POSE_H

#include "particles/found_pose.h"
#include "particles/refine/map_steps.h"
#include "particles/symmetry.h"

struct move {
    double by[MOVES];
};

struct fine_pose fine_pose_of_angles(struct euler angles);
struct fine_pose fine_pose_of_particle(const struct particle *particle,
                                       const struct optics_group *group);
/* With the origin in the pixels of that group's images. */
struct found_pose fine_pose_found(const struct fine_pose *pose, const struct optics_group *group);

struct fine_pose fine_pose_moved(const struct fine_pose *pose, struct move move);
/* The move that leads from one pose to the other. */
struct move fine_pose_way(const struct fine_pose *from, const struct fine_pose *to);
/* The cosine of the angle between them. */
double fine_pose_cosine(const struct fine_pose *first, const struct fine_pose *second);
/* The copy of a pose under the symmetry that is nearest to `other`. */
struct fine_pose fine_pose_nearest(const struct fine_pose *pose, const struct symmetry *symmetry,
                                   const struct fine_pose *other);

static inline double move_angle(struct move move) {
    return sqrt(move.by[0] * move.by[0] + move.by[1] * move.by[1] + move.by[2] * move.by[2]);
}

static inline struct move move_scaled(struct move move, double factor) {
    for (int i = 0; i < MOVES; i++)
        move.by[i] *= factor;
    return move;
}

#endif
