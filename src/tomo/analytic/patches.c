#include "tomo/analytic/patches.h"

#include "core/memory.h"

#include <assert.h>
#include <stdlib.h>

/* The patches along one side of the grid. */
struct side {
    int first_cell, spacing, count;
};

/* The samples are sorted into bins, one for each patch. */
struct bins {
    struct side u, v;
    uint32_t *cursors; /* [v][u]: first the number of samples, then where the next one goes */
};

static struct side side_of(int grid, int cells) {
    const int spacing = cells - PATCH_OVERLAP;
    return (struct side){.first_cell = -grid / 2 - PATCH_OVERLAP,
                         .spacing = spacing,
                         .count = (int)divide_up(grid + PATCH_OVERLAP, spacing)};
}

/* The patch that holds the first cell of a sample's kernel. */
static int patch_along(struct side side, int k, float step) {
    const int first_cell = (int)ceil((double)k * step - KERNEL_RADIUS);
    return (first_cell - side.first_cell) / side.spacing;
}

/* Without `places` it only counts. */
static void sort_samples(const struct tomo_geometry *geometry, struct bins bins, uint32_t *places) {
    for (int index = 0; index < geometry->view_count; index++) {
        const struct gridding_view view = geometry->views[index];
        const int64_t middle = (int64_t)index * geometry->padded + geometry->padded / 2;
        for (int k = -geometry->highest; k <= geometry->highest; k++) {
            const int64_t strip = patch_along(bins.v, k, view.step_v);
            const int64_t bin = strip * bins.u.count + patch_along(bins.u, k, view.step_u);
            const uint32_t at = bins.cursors[bin]++;
            if (places)
                places[at] = (uint32_t)(middle + k);
        }
    }
}

static void list_patches(struct bins bins, uint32_t most_samples, struct patchwork *patchwork) {
    uint32_t listed = 0;
    uint32_t *cursor = bins.cursors;
    for (int strip = 0; strip < bins.v.count; strip++) {
        for (int across = 0; across < bins.u.count; across++, cursor++) {
            const uint32_t end = listed + *cursor;
            *cursor = listed;
            while (listed < end) {
                const uint32_t count = (uint32_t)smaller(most_samples, end - listed);
                patchwork->patches[patchwork->patch_count++] =
                    (struct patch){.u = bins.u.first_cell + across * bins.u.spacing,
                                   .v = bins.v.first_cell + strip * bins.v.spacing,
                                   .first = listed,
                                   .count = count};
                listed += count;
            }
        }
        patchwork->strip_starts[strip + 1] = patchwork->patch_count;
    }
}

static int64_t most_patches(const struct tomo_geometry *geometry, struct patch_shape shape) {
    const int64_t across = side_of(geometry->grid, shape.columns).count;
    return across * side_of(geometry->grid, shape.rows).count +
           patchwork_samples(geometry) / shape.most_samples;
}

int64_t patchwork_bytes(const struct tomo_geometry *geometry, struct patch_shape shape) {
    return most_patches(geometry, shape) * (int64_t)(sizeof(struct patch) + sizeof(uint32_t)) +
           patchwork_samples(geometry) * (int64_t)sizeof(uint32_t);
}

status patchwork_create(const struct tomo_geometry *geometry, struct patch_shape shape,
                        struct patchwork *patchwork) {
    assert((int64_t)geometry->view_count * geometry->padded <= UINT32_MAX);
    struct bins bins = {.u = side_of(geometry->grid, shape.columns),
                        .v = side_of(geometry->grid, shape.rows)};
    bins.cursors = memory_zeroed((int64_t)bins.u.count * bins.v.count, sizeof(uint32_t));
    *patchwork = (struct patchwork){
        .patches = memory_zeroed(most_patches(geometry, shape), sizeof(struct patch)),
        .strip_count = bins.v.count,
        .strip_starts = memory_zeroed(bins.v.count + 1, sizeof(int32_t)),
        .places = memory_zeroed(patchwork_samples(geometry), sizeof(uint32_t))};
    const bool has_room =
        bins.cursors && patchwork->patches && patchwork->strip_starts && patchwork->places;
    if (has_room) {
        sort_samples(geometry, bins, NULL);
        list_patches(bins, shape.most_samples, patchwork);
        sort_samples(geometry, bins, patchwork->places);
    }
    free(bins.cursors);
    return has_room ? STATUS_OK : fail_memory("the grid's patches");
}

void patchwork_destroy(struct patchwork *patchwork) {
    free(patchwork->patches);
    free(patchwork->strip_starts);
    free(patchwork->places);
    *patchwork = (struct patchwork){0};
}
