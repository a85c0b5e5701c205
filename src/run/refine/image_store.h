/* A rank's images during a refinement. As many as fit stay on the device as spectra, and the others
 * are read and transformed again in each round. */
#ifndef RUN_REFINE_IMAGE_STORE_H
#define RUN_REFINE_IMAGE_STORE_H

#include "particles/refine/workspace.h"
#include "run/particles/particle_feed.h"

struct image_store {
    struct job *job;
    const struct particle_file *file;
    struct range slab;
    struct workspace workspace; /* zeroed on a rank with no images */
    int64_t resident;           /* the slab's first rows */
    struct complex32 *spectra;  /* of those */
    int64_t bytes;
    bool is_filled;
};

static inline int64_t spectrum_bytes(const struct sample_list *samples) {
    return samples->length * (int64_t)sizeof(struct complex32);
}

/* Not collective. A rank with no images gives a batch of 0. Close it even after failure. */
status image_store_open(struct job *job, const struct particle_file *file,
                        const struct sample_list *samples, int batch, int64_t resident,
                        struct image_store *store);
void image_store_close(struct image_store *store);

struct image_visit {
    const char *noun; /* for the progress */
    /* Works on the workspace's batch. */
    status (*take)(void *self);
    void *self;
};

/* Collective. Visits each batch once. The first visit also finds the images' faults. */
status image_store_visit(struct image_store *store, const struct image_visit *visit);

#endif
