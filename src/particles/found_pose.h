/* The poses that a search finds, and what is summed up from them. */
#ifndef PARTICLES_FOUND_POSE_H
#define PARTICLES_FOUND_POSE_H

#include "particles/pose.h"

/* All doubles, so that the ranks can add up their lists. */
struct found_pose {
    struct euler angles;
    double origin[2];    /* pixels */
    double class_number; /* from 1 */
    double score;        /* 0 for a blank image */
};

/* The pose that a particle has after refinement against a map. */
struct found_pose pose_of_particle(const struct particle *particle, float score);
void particle_set_pose(struct particle *particle, const struct found_pose *pose);

/* Without the blank images. */
double poses_mean_score(const struct found_pose *poses, int64_t count);
/* Counts the images in each class, without the blank ones. */
void poses_count_classes(const struct found_pose *poses, int64_t count, int classes,
                         int64_t *members);

#endif
