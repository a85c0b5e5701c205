/* Gathers slices into slabs on the device. A slab that is whole is encoded, and is halved into a
 * slab of the next level, which may then be whole in its turn. So a rank makes every slab, of any
 * level, whose slices it is given one after another. No call is collective. */
#ifndef RUN_ENGINE_PYRAMID_H
#define RUN_ENGINE_PYRAMID_H

#include "io/volume/pyramid_levels.h"

struct pyramid_level {
    struct volume_level level;
    uint64_t *checksums; /* of each slice; 0 until its slab is encoded */
    void *slab;          /* on the device */
    struct range held;   /* the slices that are in it, with no gap */
    void *encoder;
};

struct pyramid {
    enum coding coding;
    int count;
    struct pyramid_level levels[MOST_LEVELS];
    struct device *device; /* NULL until it is allocated */
};

struct coded_slab {
    const struct volume_level *level;
    int64_t slab;
    int64_t offset;  /* in the slot */
    int64_t *starts; /* of each chunk after that, and then the end of the last */
};

/* The slabs that one of the pipeline's slots holds. Zero it first. */
struct coded_slabs {
    struct coded_slab *list;
    int64_t count;
    int64_t *starts; /* the room for those of all slabs */
    char *slot;
};

/* Only lays out the levels. */
struct pyramid pyramid_of(const struct volume *volume, enum coding coding);
/* On the device: what it takes, and what the slabs take that so many slices may complete. */
int64_t pyramid_workspace_bytes(const struct pyramid *pyramid, const struct device *device);
int64_t pyramid_slot_bytes(const struct pyramid *pyramid, int64_t slices);
int64_t pyramid_largest_chunk(const struct pyramid *pyramid);

/* On the host. Destroy it even after failure. */
status pyramid_create(struct pyramid *pyramid);
/* On the device, for a rank that will add slices. */
status pyramid_allocate(struct pyramid *pyramid, struct device *device);
void pyramid_destroy(struct pyramid *pyramid);

/* Makes room to list what so many slices may complete. Free it even after failure. */
status coded_slabs_create(const struct pyramid *pyramid, int64_t slices, struct coded_slabs *coded);
void coded_slabs_free(struct coded_slabs *coded);

/* Takes slices of level 0, and appends what they complete to `coded`. */
status pyramid_add(struct pyramid *pyramid, struct array slices, struct coded_slabs *coded,
                   double *seconds);
/* Where a slab lies on the device while it is gathered. */
struct array pyramid_slab(const struct pyramid *pyramid, int level, int64_t slab);
/* Halves a slab that the caller has put there, and appends what that completes to `coded`. */
status pyramid_halve(struct pyramid *pyramid, int level, int64_t slab, struct coded_slabs *coded,
                     double *seconds);

#endif
