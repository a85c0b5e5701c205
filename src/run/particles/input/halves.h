/* The two half sets, whose maps may agree only in their signal. Not collective. */
#ifndef RUN_PARTICLES_INPUT_HALVES_H
#define RUN_PARTICLES_INPUT_HALVES_H

#include "io/particles/particle_file.h"
#include "particles/symmetry.h"
#include "run/options/settings.h"

/* Splits a set whose table has no halves, keeping each family of rows together. Sets
 * `why_dependent` if the halves, whoever made them, share enough noise to raise the FSC. Unless the
 * set `has_poses`, a search is to find them, and then calls halves_judge. */
status halves_complete(struct observer *observer, const struct particle_settings *settings,
                       bool has_poses, struct particle_file *file);
/* Sets `why_dependent` likewise once the poses are found, as only they show duplicate picks. */
status halves_judge(struct observer *observer, const struct symmetry *symmetry,
                    struct particle_file *file);

#endif
