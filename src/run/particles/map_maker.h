/* Makes the two half maps, the full map and their FSC from particles with poses, in one pass. */
#ifndef RUN_PARTICLES_MAP_MAKER_H
#define RUN_PARTICLES_MAP_MAKER_H

#include "core/observer.h"
#include "io/particles/map_output.h"
#include "particles/symmetry.h"
#include "run/particles/particle_feed.h"
#include "run/particles/particle_memory.h"

/* Both warn if a half is empty, or much smaller than the other. */
void map_warn_of_halves(struct observer *observer, const int64_t halves[2]);
void map_count_halves(struct observer *observer, const struct particle_set *set, int64_t halves[2]);

/* Once the device is open, on a rank that has particles: the largest batch that the budget allows.
 */
struct step_size map_fit(const struct job *job, const struct particle_file *file);
/* Refuses a box that does not fit even so. */
status map_check_memory(const struct budget *budget, int box, struct need need);

/* Collective. Fills `result` on rank 0. Free it even after failure. `batch` is map_fit's, or 0 on a
 * rank with no particles. Checkpoints are kept beside the `output`. With none, the map is a step of
 * a longer job, and keeps no checkpoints and shows no progress. */
status map_make(struct job *job, const struct particle_file *file, const struct symmetry *symmetry,
                int batch, const struct claim *output, struct map_result *result);
/* On rank 0. Makes the three maps of `result`, whose box is set, from the sums in a back end's
 * plan. `path` names the particles in a message. */
status map_transform_sums(const struct job *job, void *plan, const char *path,
                          const struct symmetry *symmetry, struct map_result *result);
/* Frees the full map, and keeps the halves. */
void map_result_keep_halves(struct map_result *result);
void map_result_free(struct map_result *result);

#endif
