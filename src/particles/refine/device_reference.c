#include "particles/refine/device_reference.h"

#include "core/memory.h"
#include "particles/backend.h"
#include "particles/map.h"
#include "particles/refine/backend.h"
#include "tomo/passes_run.h"

struct reference_parts {
    struct blend_step blend;
    struct blend *blends;
    float *map, *boosts;
};

static struct reference_parts lay_out(int box, struct carver *carver) {
    struct reference_parts parts;
    for (int half = 0; half < 2; half++)
        parts.blend.padded[half] =
            (struct cube){.side = 2 * box, .data = carve(carver, cube_bytes(2 * box), 1)};
    parts.blend.blends = parts.blends = carve(carver, box / 2 + 2, sizeof(struct blend));
    parts.map = carve(carver, reference_voxels(box), sizeof(float));
    parts.boosts = carve(carver, box, sizeof(float));
    return parts;
}

int64_t reference_device_bytes(int box) {
    struct carver measure = {0};
    lay_out(box, &measure);
    return carved_bytes(&measure);
}

status reference_load(struct device *device, const struct reference *reference,
                      struct device_reference *loaded) {
    const int box = reference->filter.box;
    const int64_t voxels = reference_voxels(box);
    *loaded = (struct device_reference){.device = device, .bytes = reference_device_bytes(box)};
    status result = device_allocate(device, loaded->bytes, (void **)&loaded->block);
    if (!result)
        result = passes_begin(device);
    if (result)
        return result;
    struct reference_parts parts = lay_out(box, &(struct carver){.block = loaded->block});
    memcpy(parts.blend.drift, reference->filter.drift, sizeof parts.blend.drift);
    float boosts[PARTICLE_MOST_BOX];
    for (int i = 0; i < box; i++)
        boosts[i] = (float)(1 / interpolation_gain(i, box));
    device_copy_bytes(device, parts.boosts, boosts, box * (int64_t)sizeof *boosts);
    device_copy_bytes(device, parts.blends, reference->filter.blends,
                      (box / 2 + 2) * (int64_t)sizeof *parts.blends);
    for (int half = 0; half < 2; half++) {
        const struct embed_step embed = {
            .map = parts.map, .boosts = parts.boosts, .padded = parts.blend.padded[half]};
        device_copy_bytes(device, parts.map, reference->maps + half * voxels,
                          voxels * (int64_t)sizeof(float));
        device->backend->refine->embed(device, &embed, map_grid(2 * box));
        result = device->backend->map->transform_cube(device, embed.padded, false);
        if (result)
            return result;
        loaded->maps[half] = (struct padded_map){.values = embed.padded.data, .box = box};
    }
    device->backend->refine->blend(device, &parts.blend, spectrum_grid(2 * box));
    return passes_finish(device, NULL);
}

void reference_unload(struct device_reference *loaded) {
    if (loaded->block)
        device_release(loaded->device, loaded->block, loaded->bytes);
    *loaded = (struct device_reference){0};
}
