#include "particles/refine/flips.h"

#include "core/memory.h"
#include "particles/post/fsc.h"
#include "particles/post/half_maps.h"
#include "particles/refine/reference.h"
#include "particles/refine/resample.h"

#include <stdlib.h>

/* A hand shows well before this box's last shell. */
enum { MOST_BOX = 48 };
static const double least_lead = 4; /* standard deviations */

/* An even box's first voxel has no opposite, and stays. */
static int flipped_index(axis_flip flip, int axis, int box, int index) {
    const int opposite = box / 2 * 2 - index;
    return (flip >> axis & 1) && opposite < box ? opposite : index;
}

void flip_map(axis_flip flip, float *map, int box) {
    for (int z = 0; z < box; z++) {
        for (int y = 0; y < box; y++) {
            const int64_t plane = flipped_index(flip, 2, box, z);
            float *row = map + ((int64_t)z * box + y) * box;
            float *other_row = map + (plane * box + flipped_index(flip, 1, box, y)) * box;
            for (int x = 0; x < box; x++) {
                float *other = other_row + flipped_index(flip, 0, box, x);
                if (other <= row + x)
                    continue;
                const float value = row[x];
                row[x] = *other;
                *other = value;
            }
        }
    }
}

void flip_belief(axis_flip flip, struct belief *belief) {
    for (int peak = 0; peak < (int)belief->peaks; peak++) {
        for (int axis = 0; axis < 3; axis++) {
            const float sign = flip >> axis & 1 ? -1.0F : 1.0F;
            belief->poses[peak].axes[0][axis] *= sign;
            belief->poses[peak].axes[1][axis] *= sign;
        }
    }
}

/* Gives the significance of the two maps' FSC, with each flip of the second. */
static status score_flips(struct device *device, int box, int order, const float *first,
                          float *second, double scores[FLIP_COUNT]) {
    const int last_shell = box / 2 - 1;
    struct half_maps pair;
    struct shell_sums shells[MOST_SHELLS];
    status result = half_maps_open(device, box, first, second, &pair);
    for (axis_flip flip = 0; flip < FLIP_COUNT && !result; flip++) {
        flip_map(flip, second, box);
        result = half_maps_take(&pair, first, second);
        if (!result)
            result = half_maps_compare(&pair, (struct comparison){0}, shells);
        if (!result)
            scores[flip] = fabs(fsc_significance(shells, last_shell, order));
        flip_map(flip, second, box);
    }
    half_maps_close(&pair);
    return result;
}

status flip_find(struct device *device, const struct flip_question *question, axis_flip *found) {
    const int box = (int)smaller(MOST_BOX, smaller(question->boxes[0], question->boxes[1]));
    const int64_t voxels = reference_voxels(box);
    *found = NO_FLIP;
    float *small = memory_zeroed(2 * voxels, sizeof *small);
    if (!small)
        return fail_memory("two maps");
    status result = STATUS_OK;
    for (int i = 0; i < 2 && !result; i++)
        result = map_resample(question->maps[i], (struct map_extent){question->boxes[i], 1},
                              (struct map_extent){box, 1}, device->threads, small + i * voxels);
    double scores[FLIP_COUNT] = {0};
    if (!result)
        result = score_flips(device, box, question->order, small, small + voxels, scores);
    free(small);
    for (axis_flip flip = 1; flip < FLIP_COUNT && !result; flip++)
        if (scores[flip] > fmax(scores[*found], scores[NO_FLIP] + least_lead))
            *found = flip;
    return result;
}
