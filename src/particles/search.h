/* The search for poses on one device: open it, give it references or a map, and pass it batches of
 * images. It knows nothing of files or ranks. */
#ifndef PARTICLES_SEARCH_H
#define PARTICLES_SEARCH_H

#include "core/budget.h"
#include "particles/cube.h"
#include "particles/found_pose.h"

enum { BOTH_HALVES = -1 };

/* What is searched for. */
struct search_space {
    struct align_shape shape;
    struct euler *directions; /* of the map's projections; NULL for 2D references */
    float max_shift;          /* pixels */
    float typical_ctf[PARTICLE_MOST_BOX + 1];
};

struct search {
    const struct search_space *space;
    const struct align_backend *backend;
    void *plan;
    int threads;
    struct cube padded; /* the map's transform, against which poses are refined */

    /* One for each image that is picked from a batch. */
    int32_t *picks, *classes;
    struct particle *particles;
    struct match *matches;
    float *scores;
};

struct search_batch {
    int count;
    const void *images;               /* on the device */
    const struct particle *particles; /* one for each image */
    int half; /* only the images of this half are searched; or BOTH_HALVES */
};

/* The bytes of the references, or of the map's projections, as images. */
int64_t search_reference_bytes(const struct align_shape *shape);
/* The most that an open search holds. */
struct need search_need(const struct device *device, const struct align_shape *shape);

/* `space` must outlive the search. Close it even after failure; a zeroed one can be closed too. */
status search_open(struct device *device, const struct search_space *space, struct search *search);
void search_close(struct search *search);

/* `images` are [reference][y][x]. The classes' sums start again from 0. */
status search_set_references(struct search *search, const float *images);
/* The references are the projections of the map, filtered by `gains` as in map_pad. */
status search_set_map(struct search *search, const float *map, const float *gains);

/* Fills poses[i] for each image i that is searched. Against 2D references, it also adds the image
 * to its class. */
status search_find_poses(const struct search *search, const struct search_batch *batch,
                         struct found_pose *poses);
/* Copies the classes' sums, [reference][y][x], to the host. */
status search_class_sums(const struct search *search, float *sums);

#endif
