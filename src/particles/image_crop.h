/* Makes images smaller by cropping their transforms. They keep their width and grey values. */
#ifndef PARTICLES_IMAGE_CROP_H
#define PARTICLES_IMAGE_CROP_H

#include "core/memory.h"
#include "core/sample.h"

struct image_crop {
    int from, to;             /* boxes */
    void *forward, *backward; /* the plans of their transforms */
};

/* Destroy it even after failure. */
status image_crop_create(int from, int to, struct image_crop *crop);
void image_crop_destroy(struct image_crop *crop);

/* Any thread may call. */
status image_crop_apply(const struct image_crop *crop, enum sample_type type, const void *image,
                        struct scratch *scratch, float *cropped);

#endif
