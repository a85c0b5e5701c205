/* Two half maps on a device, where they are masked, compared and filtered. The maps and tables that
 * the calls take and give are the host's. */
#ifndef PARTICLES_POST_HALF_MAPS_H
#define PARTICLES_POST_HALF_MAPS_H

#include "core/device.h"
#include "particles/post/cube_passes.h"

struct half_maps {
    struct device *device;
    int box;
    char *block;
    int64_t bytes;
    float *halves[2], *mask, *weights;
    struct cube cubes[2];
    struct shell_sums *rings;
};

/* They take six maps' worth of the device's memory, an eighth of what making them took. Close them
 * even after failure. */
status half_maps_open(struct device *device, int box, const float *first, const float *second,
                      struct half_maps *maps);
/* Replaces the halves. */
status half_maps_take(struct half_maps *maps, const float *first, const float *second);
void half_maps_close(struct half_maps *maps);

/* What is done to each half before they are compared: first the phases, then the mask. */
struct comparison {
    int random_from; /* the radius from which the phases are randomised; 0 for none */
    uint32_t seed;
    bool is_masked;
};

/* Fills the shells 0 to box/2. */
status half_maps_compare(struct half_maps *maps, struct comparison how, struct shell_sums *shells);

/* The mean of the halves, with its transform multiplied by `weights` in the shells 0 to box/2, and
 * by exp(growth·radius²). */
status half_maps_filter(struct half_maps *maps, const float *weights, double growth, float *map);

/* In voxels, a mask is 1 as far as `margin` from where sign·(value − threshold) > 0, and then falls
 * to 0 over `edge`. */
struct mask_outline {
    float threshold, sign;
    float margin, edge;
};

/* Either of these sets the mask. The first draws it round the map that was just filtered. */
status half_maps_draw_mask(struct half_maps *maps, struct mask_outline outline, float *mask);
status half_maps_take_mask(struct half_maps *maps, const float *mask);

#endif
