/* What an open search holds. Only search.c and search_plan.c see it. */
#ifndef PARTICLES_ALIGN_SEARCH_PLAN_H
#define PARTICLES_ALIGN_SEARCH_PLAN_H

#include "core/memory.h"
#include "particles/align/search.h"
#include "particles/align/work.h"

struct search {
    struct device *device;
    const struct search_space *space;
    struct align_work work;
    void *block; /* the device's memory for the work's arrays */
    int64_t block_bytes;

    /* These change with the references. */
    void *global;
    struct complex32 *projections; /* on the device */
    int64_t projection_bytes;
    struct cube padded; /* the map's transform, where the device computes in the host's memory */

    /* The host's copies of the work's arrays. */
    struct scratch host;
    int32_t *picks, *starts, *members;
    struct particle *particles;
    struct trial *best;
    struct global_candidate *candidates; /* of the images whose contrast is tested */
};

enum { CONTRAST_MOST_IMAGES = 256 };

/* Copies to one of the work's arrays, which only the steps may not change. */
void search_send(const struct search *search, const void *array, const void *values, int64_t count,
                 size_t size);
/* Waits for the device, and reports any failure since the passes began. */
status search_wait(const struct search *search);

#endif
