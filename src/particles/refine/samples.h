/* The order in which a spectrum lists an image's samples: by shell, and round each shell. */
#ifndef PARTICLES_REFINE_SAMPLES_H
#define PARTICLES_REFINE_SAMPLES_H

#include "particles/refine/image_steps.h"

struct sample_list {
    int shells, length;
    struct sample_index *indices;
    int32_t *shell_starts; /* and the end of the last */
    float least_scale;     /* of any group, from its frequencies to the map's */
};

/* All that any image of the set has within the map's sphere. Destroy it even after failure. */
status sample_list_create(const struct particle_set *set, struct sample_list *list);
void sample_list_destroy(struct sample_list *list);

/* The shells, and the samples, that hold all that any image has within a radius of the map. */
int sample_list_shells(const struct sample_list *list, double radius);
int sample_list_length(const struct sample_list *list, double radius);
/* The mean radius of a shell's samples, in the image. */
double sample_list_radius(const struct sample_list *list, int shell);

#endif
