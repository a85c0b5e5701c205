#include "particles/refine/likeness.h"

#include "core/memory.h"
#include "particles/post/fsc.h"
#include "particles/post/half_maps.h"
#include "particles/refine/resample.h"

#include <stdlib.h>

/* Any two lumps agree before the first, and a rough start need not be right beyond the last. */
enum { FIRST_SHELL = 2, LAST_SHELL = 8 };
/* Of the power in shell 1. A start that has less in a shell was filtered before it was given. */
static const double least_power = 1e-5;

static double mean_correlation(const struct shell_sums *shells, const struct kept_start *start) {
    double fsc[MOST_SHELLS];
    fsc_of_shells(shells, start->box, fsc);
    const double least = least_power * shells[1].first / shells[1].count;
    double sum = 0;
    int count = 0;
    for (int shell = FIRST_SHELL; shell <= fmin(start->radius, LAST_SHELL); shell++) {
        if (shells[shell].first / shells[shell].count <= least)
            break;
        sum += fsc[shell];
        count++;
    }
    return count > 0 ? fabs(sum) / count : NAN;
}

static status compare(struct device *device, const struct kept_start *start, const float *map,
                      double *likeness) {
    struct half_maps pair;
    struct shell_sums shells[MOST_SHELLS];
    status result = half_maps_open(device, start->box, start->map, map, &pair);
    if (!result)
        result = half_maps_compare(&pair, (struct comparison){0}, shells);
    if (!result)
        *likeness = mean_correlation(shells, start);
    half_maps_close(&pair);
    return result;
}

status likeness_to_start(struct device *device, const struct kept_start *start, const float *map,
                         int box, double *likeness) {
    float *small = memory_zeroed((int64_t)start->box * start->box * start->box, sizeof *small);
    if (!small)
        return fail_memory("a map");
    status result = map_resample(map, (struct map_extent){box, 1},
                                 (struct map_extent){start->box, 1}, device->threads, small);
    if (!result)
        result = compare(device, start, small, likeness);
    free(small);
    return result;
}
