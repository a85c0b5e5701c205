/* What a back end does to find poses. */
#ifndef PARTICLES_ALIGN_BACKEND_H
#define PARTICLES_ALIGN_BACKEND_H

#include "core/device.h"
#include "particles/polar.h"
#include "particles/refine.h"

struct align_shape {
    struct polar polar;
    enum sample_type type; /* of the images */
    int batch;             /* the most images in one call */
    int references;        /* images, without their mirrors */
    bool mirror;           /* reference r + references is then r mirrored */
    bool has_ctf;
    bool has_map;  /* poses are refined against a map; else images are summed into classes */
    float spacing; /* of the map's projections, in radians */
    const struct optics_group *groups; /* on the host, all with the polar grid's box */
    int group_count;
};

FORMULA int align_candidates(const struct align_shape *shape) {
    return shape->references * (shape->mirror ? 2 : 1);
}

/* All on the host. */
struct align_references {
    const float *images;         /* [reference][y][x], already multiplied by `typical_ctf` */
    const float *typical_ctf;    /* at the radii 0 to box */
    const struct complex32 *map; /* as a padded_map; NULL without one */
};

struct align_batch {
    int count;
    const void *images;         /* on the device */
    const int32_t *picks;       /* which of them */
    struct particle *particles; /* one for each pick */
};

struct align_backend {
    int64_t (*workspace_bytes)(const struct device *device, const struct align_shape *shape);
    /* Destroy the plan even after failure. */
    status (*plan)(struct device *device, const struct align_shape *shape, void **plan);
    /* Keeps their transforms on the device, and clears the classes' sums. */
    status (*set_references)(void *plan, const struct align_references *references);
    /* Tries every reference, angle and shift. Only the particles' CTFs and groups are used. */
    status (*match)(void *plan, const struct align_batch *batch, struct match *matches);
    /* These two work on the images of the last match, with the poses in batch->particles. */
    status (*refine)(void *plan, const struct align_batch *batch, float *scores);
    /* An image whose class is negative is left out. */
    status (*add_to_classes)(void *plan, const struct align_batch *batch, const int32_t *classes);
    /* Copies the sums, [reference][y][x], to the host. */
    status (*class_sums)(void *plan, float *sums);
    void (*destroy)(void *plan);
};

#endif
