/* The levels of a volume that is stored in steps of half its noise. No call is collective. */
#ifndef RUN_ENGINE_LEVELS_NOISE_STEPS_H
#define RUN_ENGINE_LEVELS_NOISE_STEPS_H

#include "core/array.h"
#include "core/data/volume.h"
#include "core/observer.h"

/* Sets the range of a uint16 volume from its noise, and from the extremes of its slices. If they
 * are of a sample alone, there is wide room beyond them. The two outermost levels are never those
 * of a value between the extremes. */
void noise_steps_choose(double least, double greatest, bool is_sample, struct volume *volume);
/* Whether steps of half the noise could not span the values. */
bool noise_steps_were_widened(const struct volume *volume);
/* How many of these stored voxels were clipped: those at the outermost levels. */
int64_t noise_steps_clipped(struct array voxels);
/* Tells the noise and the step, and warns if any voxels were clipped. */
void noise_steps_tell(struct observer *observer, const struct volume *volume, int64_t clipped);

#endif
