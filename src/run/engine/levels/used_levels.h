/* Notices a volume of integers that uses only a few of its type's levels. */
#ifndef RUN_ENGINE_LEVELS_USED_LEVELS_H
#define RUN_ENGINE_LEVELS_USED_LEVELS_H

#include "core/array.h"
#include "core/data/volume.h"
#include "core/observer.h"
#include "mpi/ranks.h"

#include <pthread.h>

struct used_levels {
    pthread_mutex_t lock;
    int64_t least, greatest;
};

void used_levels_start(struct used_levels *used);
/* So far. Any thread may call. */
bool used_levels_are_few(struct used_levels *used, enum sample_type type);
/* Any thread may call. It reads no more voxels once enough levels have been seen. */
void used_levels_note(struct used_levels *used, struct array voxels);
/* Collective. */
void used_levels_warn(struct observer *observer, const struct ranks *ranks,
                      struct used_levels *used, const struct volume *volume);

#endif
