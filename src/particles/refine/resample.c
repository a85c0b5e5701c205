#include "particles/refine/resample.h"

#include "core/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Fills [from][to] with the sum of all waves that fit the new box and that both grids can hold. */
static void fill_kernel(struct map_extent from, struct map_extent to, float *kernel) {
    const double spacing = from.width / from.box / to.width;
    const int waves = (int)ceil(fmin(to.box, 1 / spacing) / 2 - 1e-6) - 1;
    for (int64_t i = 0; i < from.box; i++) {
        const int64_t from_middle = i - from.box / 2;
        const double place = (double)from_middle * spacing;
        for (int j = 0; j < to.box && place >= -0.5 - 1e-9 && place < 0.5 - 1e-9; j++) {
            const int to_middle = j - to.box / 2;
            const double angle = PI * (place - (double)to_middle / to.box);
            const double sum =
                fabs(sin(angle)) < 1e-9 ? 2 * waves + 1 : sin((2 * waves + 1) * angle) / sin(angle);
            kernel[i * to.box + j] = (float)(spacing * sum);
        }
    }
}

/* From [from][lines] to [lines][to]. After three of these the axes are in their order again. */
VECTOR_CLONES static void resample_line(const float *map, int64_t lines, const float *kernel,
                                        int from, int to, float *line) {
    memset(line, 0, (size_t)to * sizeof *line);
    for (int64_t i = 0; i < from; i++) {
        const float value = map[i * lines];
        VECTOR_LOOP
        for (int j = 0; j < to; j++)
            line[j] += value * kernel[i * to + j];
    }
}

status map_resample(const float *map, struct map_extent from, struct map_extent to, int threads,
                    float *resampled) {
    const int64_t lines[3] = {(int64_t)from.box * from.box, (int64_t)from.box * to.box,
                              (int64_t)to.box * to.box};
    float *kernel = memory_zeroed(lines[1], sizeof *kernel);
    float *targets[3] = {memory_zeroed(lines[0] * to.box, sizeof(float)),
                         memory_zeroed(lines[1] * to.box, sizeof(float)), resampled};
    const bool has_memory = kernel && targets[0] && targets[1];
    if (has_memory)
        fill_kernel(from, to, kernel);
    for (int axis = 0; axis < 3 && has_memory; axis++) {
        const float *source = axis == 0 ? map : targets[axis - 1];
#pragma omp parallel for num_threads(threads)
        for (int64_t line = 0; line < lines[axis]; line++)
            resample_line(source + line, lines[axis], kernel, from.box, to.box,
                          targets[axis] + line * to.box);
    }
    free(kernel);
    free(targets[0]);
    free(targets[1]);
    return has_memory ? STATUS_OK : fail_memory("resampling a map");
}
