/* A pose that climbs to a peak of its posterior, by Gauss-Newton steps.
 *
 * The image is taken as the section times the CTF and an amplitude near 1, plus noise. Near a peak
 * the posterior is a Gaussian, whose volume is the peak's evidence (Laplace's method). */
#ifndef PARTICLES_REFINE_CLIMBER_H
#define PARTICLES_REFINE_CLIMBER_H

#include "particles/refine/fine_pose.h"

/* What is believed of a pose before its image is seen: a Gaussian round the anchor. */
struct pose_prior {
    struct fine_pose anchor;
    double turn_deviation; /* radians; INFINITY leaves the anchor's angles out */
    double origin_deviation;
    double max_shift; /* from the anchor, along each axis */
};

struct climber {
    struct fine_pose pose; /* the best that was compared */
    struct fine_pose next; /* the one to compare next, and the best guess */
    double score; /* the logarithm of the posterior at `pose`; −INFINITY before the first */
    double gain;  /* what `next` is expected to add to that */
    double cross, power;       /* at `pose`, as in struct trial_sums */
    double root[MOVES][MOVES]; /* the lower Cholesky factor of the posterior's curvature */
    bool skips_coarse;         /* it is already near its peak, and waits for the finest stage */
    bool is_done;              /* with the present stage */
    double weight;             /* its share of the posterior, at the end */
};

struct climber climber_at(const struct fine_pose *pose, const struct pose_prior *prior);
/* Takes the sums for `next`, and chooses another, at most `reach` radians further. */
void climber_step(struct climber *climber, const struct trial_sums *sums,
                  const struct pose_prior *prior, double reach);

/* The logarithm of the posterior's integral over the peak, less a constant. */
double climber_evidence(const struct climber *climber);
/* True if that pose is on the climber's peak. */
bool climber_covers(const struct climber *climber, const struct fine_pose *pose);
/* The root mean square angle of the peak, in radians. */
double climber_accuracy(const struct climber *climber);

#endif
