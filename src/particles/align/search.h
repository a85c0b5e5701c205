/* The search for poses on one device: open it, give it references or a map, and pass it batches of
 * images. It knows nothing of files or ranks.
 *
 * The global search compares the images' low frequencies with every view, angle and shift. An
 * image's best few peaks are then fitted at full resolution, and the best fit is its pose. */
#ifndef PARTICLES_ALIGN_SEARCH_H
#define PARTICLES_ALIGN_SEARCH_H

#include "core/budget.h"
#include "particles/align/shape.h"
#include "particles/found_pose.h"

enum { BOTH_HALVES = -1 };

/* What is searched for. */
struct search_space {
    struct align_shape shape;
    struct euler *directions; /* of the map's projections; NULL for 2D references */
    const struct optics_group *groups;
    float typical_ctf[PARTICLE_MOST_BOX + 1];
};

/* How much better some images match the references than their negatives do. All doubles, so that
 * the ranks can add theirs up. */
struct contrast_sums {
    double count, sum, squares;
};

struct search_batch {
    int count;
    const void *images;               /* on the device */
    const struct particle *particles; /* one for each image */
    int half; /* only the images of this half are searched; or BOTH_HALVES */
    /* Images are added to these until they are enough; or NULL. */
    struct contrast_sums *contrast;
};

struct search;

/* The bytes of the references, or of the map's projections, as images. */
int64_t search_reference_bytes(const struct align_shape *shape);
/* The most that an open search holds. */
struct need search_need(const struct device *device, const struct align_shape *shape);

/* `space` must outlive the search. Close it even after failure; NULL can be closed too. */
status search_open(struct device *device, const struct search_space *space, struct search **search);
void search_close(struct search *search);

/* `images` are [reference][y][x]. */
status search_set_references(struct search *search, const float *images);
/* The references are the projections of the map, filtered by `gains` as in map_pad. */
status search_set_map(struct search *search, const float *map, const float *gains);
/* The grid that those two have chosen. */
struct coarse_grid search_grid(const struct search *search);

/* Fills poses[i] for each image i that is searched. Against 2D references, it also adds the image
 * to its class. */
status search_find_poses(struct search *search, const struct search_batch *batch,
                         struct found_pose *poses);
/* Adds the images to their classes at the given poses, with no search. */
status search_add_to_classes(struct search *search, const struct search_batch *batch,
                             const struct found_pose *poses);
/* Copies the classes' sums, [reference][y][x], to the host. They then start again from 0. */
status search_take_class_sums(struct search *search, float *sums);

/* The sums' mean, in its standard deviations; 0 for too few images. */
double contrast_significance(const struct contrast_sums *sums);

#endif
