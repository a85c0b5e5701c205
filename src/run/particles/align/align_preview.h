/* A contact sheet of the class averages, each with its number and its count of members. */
#ifndef RUN_PARTICLES_ALIGN_PREVIEW_H
#define RUN_PARTICLES_ALIGN_PREVIEW_H

#include "core/data/particle.h"
#include "core/status.h"

/* `averages` are [class][y][x]. */
status align_preview_save(const float *averages, const int64_t *members, int classes,
                          const struct particle_set *set, const char *path);

#endif
