/* A round's global search: every image of a batch against its half's map, on a grid of all
 * orientations and some origins. The best places become candidates for the local search. */
#ifndef PARTICLES_REFINE_GRID_SEARCH_H
#define PARTICLES_REFINE_GRID_SEARCH_H

#include "particles/global_search.h"
#include "particles/refine/candidates.h"

struct search_grid {
    const struct symmetry *symmetry;
    double step;       /* radians between orientations */
    float radius;      /* of the frequencies that are compared */
    double max_shift;  /* along each axis, in widths of the map */
    bool spans_shifts; /* it tries all origins, and not only those near each image's last */
};

struct grid_search {
    struct search_grid grid;
    struct global_shape shape;
    struct fine_pose *orientations;
    struct global_shift *shifts;
    struct global_candidate *found;
    /* Groups of nearly one scale share their sections. This names the first of each group's kind.
     */
    int *kinds;
    int planned_kind;
    void *plan;

    struct device *device;
    char *block;
    int64_t bytes;
    struct {
        struct fine_pose *orientations;
        struct complex32 *sections;
        struct global_candidate *found;
    } own;
};

/* The radius up to which a pose between the grid's points is still in phase with them. */
static inline double grid_radius(double step) {
    return 3.3 / step;
}

/* The most that a search on that grid holds; more than any budget if memory runs out. */
struct need grid_search_need(const struct device *device, const struct sample_list *samples,
                             int batch, const struct search_grid *grid);
/* Close it even after failure; a zeroed one can be closed too. */
status grid_search_open(const struct workspace *workspace, const struct search_grid *grid,
                        struct grid_search *search);
void grid_search_close(struct grid_search *search);

/* `centres` give each image of the batch its weight, which is 0 to leave it out, and the origin
 * round which it is searched. It overwrites the workspace's weighted lists. */
status grid_search_run(struct grid_search *search, struct workspace *workspace,
                       const struct padded_map maps[2], const struct pose_trial *centres,
                       struct candidates *of_images);

#endif
