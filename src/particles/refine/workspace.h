/* What a refinement keeps on a device for one batch of images, and the steps that it runs on that.
 * The calls that give results wait for them. */
#ifndef PARTICLES_REFINE_WORKSPACE_H
#define PARTICLES_REFINE_WORKSPACE_H

#include "core/budget.h"
#include "core/memory.h"
#include "particles/refine/backend.h"
#include "particles/refine/samples.h"

enum { MOST_TRIALS_OF_AN_IMAGE = 18 };

struct workspace {
    struct device *device;
    const struct particle_set *set;
    const struct sample_list *samples;
    int batch; /* the most images */

    /* The batch. */
    struct range rows;
    struct spectra spectra;

    /* On the host: what the steps take, and what they give. */
    struct pose_trial *trials;
    struct trial_sums *sums;
    struct ring_sums *rings;

    /* On the device. */
    struct {
        struct sample_index *indices;
        int32_t *shell_starts;
        struct optics_group *groups;
        struct particle *particles;
        float *precisions, *variances;
        struct ramp *ramps;
        struct complex32 *planes, *streamed;
        struct weighted weighted;
        struct pose_trial *trials;
        struct trial_sums *sums;
        struct ring_sums *rings;
    } own;
    char *block;
    int64_t bytes;
    struct scratch on_host;
};

struct need workspace_need(const struct particle_set *set, const struct sample_list *samples,
                           int batch);
/* Close it even after failure; a zeroed one can be closed too. */
status workspace_open(struct device *device, const struct particle_set *set,
                      const struct sample_list *samples, int batch, struct workspace *workspace);
void workspace_close(struct workspace *workspace);

/* `precisions` are as in weigh_step, and `variances` as in struct insertion. */
void workspace_set_noise(const struct workspace *workspace, const float *precisions,
                         const float *variances);

/* Makes these rows the batch. Their spectra lie on the device at `values`. */
void workspace_select(struct workspace *workspace, struct range rows, struct complex32 *values);
/* Fills the batch's spectra from its images, which are on the device. */
status workspace_transform(const struct workspace *workspace, const void *images);

/* The others work on the first `count` of the workspace's trials. */

/* Fills a weighted list for each, of the samples in that band. */
void workspace_weigh(struct workspace *workspace, int count, struct sample_band band);
/* These two need the weighted lists of all the batch's images, as far as the radius. */
status workspace_compare(const struct workspace *workspace, int count,
                         const struct padded_map maps[2], float radius);
status workspace_insert(const struct workspace *workspace, int count, struct cell *cells, int box);
/* Fills `rings` for so many shells. `maps` may be NULL for a radius of 0. */
status workspace_rings(const struct workspace *workspace, int count, int shells,
                       const struct padded_map *maps, float radius);

/* Waits for the device, and copies bytes from it. */
status workspace_fetch(struct device *device, void *target, const void *source, int64_t bytes);

#endif
