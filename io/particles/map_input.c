#include "io/particles/map_input.h"

#include "core/memory.h"
#include "io/frames/mrc.h"

#include <stdlib.h>

/* Pixel sizes within this share of each other count as the same. */
static const double pixel_tolerance = 0.01;
static const char advice[] =
    "rescale it to theirs, as with relion_image_handler --rescale_angpix and --new_box";

status map_input_check_size(const char *path, int box, double pixel_size,
                            const struct particle_set *set) {
    if (box != set->box)
        return fail_input("%s has a box of %d, but the particles have %d; %s", path, box, set->box,
                          advice);
    const bool both_have_pixels = pixel_size > 0 && set->pixel_size > 0;
    if (both_have_pixels && fabs(pixel_size / set->pixel_size - 1) > pixel_tolerance)
        return fail_input("%s has a pixel of %g Å, but the particles have %g Å; %s", path,
                          pixel_size, set->pixel_size, advice);
    return STATUS_OK;
}

status map_input_order_axes(const int axes[3], int64_t box, float **map) {
    if (axes[0] == 0 && axes[1] == 1)
        return STATUS_OK;
    const int64_t strides[3] = {1, box, box * box};
    float *ordered = memory_zeroed(box * box * box, sizeof *ordered);
    if (!ordered)
        return fail_memory("the map");
    for (int64_t i = 0; i < box * box * box; i++)
        ordered[i % box * strides[axes[0]] + i / box % box * strides[axes[1]] +
                i / (box * box) * strides[axes[2]]] = (*map)[i];
    free(*map);
    *map = ordered;
    return STATUS_OK;
}

status map_input_read(const char *path, const struct particle_set *set, float **map) {
    struct mrc mrc;
    *map = NULL;
    status result = mrc_describe(path, &mrc);
    if (result)
        return result;
    if (mrc.rows != mrc.columns || mrc.sections != mrc.columns)
        return fail_input("%s is %lld x %lld x %lld, and a map is a cube", path,
                          (long long)mrc.columns, (long long)mrc.rows, (long long)mrc.sections);
    /* Many programs say 1 Å where they do not know. */
    const double pixel_size = mrc.pixel_size == 1 ? 0 : mrc.pixel_size;
    result = map_input_check_size(path, (int)mrc.columns, pixel_size, set);
    if (result)
        return result;
    *map = memory_zeroed(mrc.columns * mrc.rows * mrc.sections, sizeof **map);
    if (!*map)
        return fail_memory("the map");
    result = mrc_read(path, &mrc, 0, mrc.sections, SAMPLE_FLOAT32, *map);
    if (result)
        return result;
    return map_input_order_axes(mrc.axes, set->box, map);
}
