#include "run/engine/pyramid.h"

#include "core/memory.h"
#include "io/volume/piece.h"
#include "tomo/passes_run.h"

#include <stdlib.h>

enum { SLAB_ALIGNMENT = 256 };

struct pyramid pyramid_of(const struct volume *volume, enum coding coding) {
    struct pyramid pyramid = {.coding = coding, .count = levels_count(volume)};
    for (int number = 0; number < pyramid.count; number++)
        pyramid.levels[number].level = level_of(volume, number);
    return pyramid;
}

static struct encoder_shape shape_for(const struct pyramid *pyramid, int number) {
    const struct volume_level *level = &pyramid->levels[number].level;
    return (struct encoder_shape){.type = level->volume.type,
                                  .coding = pyramid->coding,
                                  .chunk = level->chunk,
                                  .most_chunks = level_chunk_count(level)};
}

static int64_t slab_bytes(const struct volume_level *level) {
    return level->chunk.frames * volume_slice_bytes(&level->volume);
}

int64_t pyramid_workspace_bytes(const struct pyramid *pyramid, const struct device *device) {
    int64_t bytes = 0;
    for (int number = 0; number < pyramid->count; number++) {
        const struct encoder_shape shape = shape_for(pyramid, number);
        bytes += slab_bytes(&pyramid->levels[number].level) +
                 device->backend->encoder->workspace_bytes(device, &shape);
    }
    return bytes;
}

/* How many of a level's slabs can be completed by so many consecutive slices of level 0. */
static int64_t most_completed(const struct pyramid *pyramid, int number, int64_t slices) {
    const struct volume_level *full = &pyramid->levels[0].level;
    int64_t most = 1;
    for (int64_t slab = 0; slab < level_slab_with(full, full->volume.slices); slab++)
        most = larger(most, level_slab_with(full, level_slab(full, slab).stop - 1 + slices) - slab);
    return smaller(most, level_slab_count(&pyramid->levels[number].level));
}

int64_t pyramid_slot_bytes(const struct pyramid *pyramid, int64_t slices) {
    int64_t bytes = 0;
    for (int number = 0; number < pyramid->count; number++) {
        const struct encoder_shape shape = shape_for(pyramid, number);
        const int64_t each = shape.most_chunks * encoded_bytes_at_most(&shape);
        bytes += most_completed(pyramid, number, slices) * round_up(each, SLAB_ALIGNMENT);
    }
    return bytes;
}

int64_t pyramid_largest_chunk(const struct pyramid *pyramid) {
    const struct encoder_shape shape = shape_for(pyramid, 0);
    return encoded_bytes_at_most(&shape);
}

status pyramid_create(struct pyramid *pyramid) {
    for (int number = 0; number < pyramid->count; number++) {
        struct pyramid_level *own = &pyramid->levels[number];
        own->checksums = memory_zeroed(volume_count(&own->level.volume), sizeof *own->checksums);
        if (!own->checksums)
            return fail_memory("the checksums");
    }
    return STATUS_OK;
}

status pyramid_allocate(struct pyramid *pyramid, struct device *device) {
    pyramid->device = device;
    status result = STATUS_OK;
    for (int number = 0; number < pyramid->count && !result; number++) {
        struct pyramid_level *own = &pyramid->levels[number];
        const struct encoder_shape shape = shape_for(pyramid, number);
        result = device_allocate(device, slab_bytes(&own->level), &own->slab);
        if (!result)
            result = device->backend->encoder->plan(device, &shape, &own->encoder);
    }
    return result;
}

void pyramid_destroy(struct pyramid *pyramid) {
    for (int number = 0; number < pyramid->count; number++) {
        struct pyramid_level *own = &pyramid->levels[number];
        if (own->encoder)
            pyramid->device->backend->encoder->destroy(own->encoder);
        device_release(pyramid->device, own->slab, slab_bytes(&own->level));
        free(own->checksums);
    }
}

status coded_slabs_create(const struct pyramid *pyramid, int64_t slices,
                          struct coded_slabs *coded) {
    int64_t slabs = 0;
    int64_t starts = 0;
    for (int number = 0; number < pyramid->count; number++) {
        const int64_t most = most_completed(pyramid, number, slices);
        slabs += most;
        starts += most * (level_chunk_count(&pyramid->levels[number].level) + 1);
    }
    *coded = (struct coded_slabs){.list = memory_zeroed(slabs, sizeof *coded->list),
                                  .starts = memory_zeroed(starts, sizeof *coded->starts)};
    return coded->list && coded->starts ? STATUS_OK : fail_memory("the list of chunks");
}

void coded_slabs_free(struct coded_slabs *coded) {
    free(coded->list);
    free(coded->starts);
}

/* The place after those that are there. */
static struct coded_slab *append(struct coded_slabs *coded) {
    struct coded_slab next = {.starts = coded->starts};
    if (coded->count > 0) {
        const struct coded_slab *last = &coded->list[coded->count - 1];
        const int64_t chunks = level_chunk_count(last->level);
        next.offset = round_up(last->offset + last->starts[chunks], SLAB_ALIGNMENT);
        next.starts = last->starts + chunks + 1;
    }
    next.starts[0] = 0;
    coded->list[coded->count] = next;
    return &coded->list[coded->count++];
}

struct array pyramid_slab(const struct pyramid *pyramid, int level, int64_t slab) {
    const struct pyramid_level *own = &pyramid->levels[level];
    return piece_slices(&own->level.volume, level_slab(&own->level, slab), own->slab);
}

/* Notes slices that were put into a level's slab. True if that is whole now. */
static bool note_held(struct pyramid_level *own, int64_t slab, struct range slices) {
    const struct range all = level_slab(&own->level, slab);
    const bool follows = slices.start > all.start && slices.start == own->held.stop;
    own->held = follows ? range_hull(own->held, slices) : slices;
    return own->held.start == all.start && own->held.stop == all.stop;
}

static status encode(struct pyramid *pyramid, int level, int64_t slab, struct coded_slabs *coded,
                     double *seconds) {
    const struct pyramid_level *own = &pyramid->levels[level];
    struct coded_slab *entry = append(coded);
    entry->level = &own->level;
    entry->slab = slab;
    return pyramid->device->backend->encoder->encode(
        own->encoder, pyramid_slab(pyramid, level, slab), coded->slot + entry->offset,
        entry->starts + 1, seconds);
}

static struct grid grid_of(struct array array) {
    return (struct grid){.columns = (int)range_length(array.box.columns),
                         .rows = (int)range_length(array.box.rows),
                         .frames = (int)range_length(array.box.frames)};
}

static status halve(struct device *device, struct array fine, struct array coarse,
                    double *seconds) {
    const struct halve_pass pass = {.from = grid_of(fine),
                                    .grid = grid_of(coarse),
                                    .type = fine.type,
                                    .fine = fine.data,
                                    .coarse = coarse.data};
    const status result = passes_begin(device);
    if (result)
        return result;
    device->backend->passes->halve(device, &pass, pass.grid);
    return passes_finish(device, seconds);
}

static status take_checksums(struct pyramid *pyramid, int level, int64_t slab, double *seconds) {
    const struct array voxels = pyramid_slab(pyramid, level, slab);
    status result = passes_begin(pyramid->device);
    if (!result)
        result = device_checksum(pyramid->device, voxels,
                                 pyramid->levels[level].checksums + voxels.box.frames.start);
    return result ? result : passes_finish(pyramid->device, seconds);
}

status pyramid_halve(struct pyramid *pyramid, int level, int64_t slab, struct coded_slabs *coded,
                     double *seconds) {
    status result = STATUS_OK;
    for (; level + 1 < pyramid->count && !result; level++) {
        struct pyramid_level *next = &pyramid->levels[level + 1];
        const struct array fine = pyramid_slab(pyramid, level, slab);
        const struct range slices = level_coarser_slices(&pyramid->levels[level].level, slab);
        slab = level_slab_with(&next->level, slices.start);
        result = halve(pyramid->device, fine,
                       array_frames(pyramid_slab(pyramid, level + 1, slab), slices), seconds);
        if (result || !note_held(next, slab, slices))
            return result;
        result = take_checksums(pyramid, level + 1, slab, seconds);
        if (!result)
            result = encode(pyramid, level + 1, slab, coded, seconds);
    }
    return result;
}

status pyramid_add(struct pyramid *pyramid, struct array slices, struct coded_slabs *coded,
                   double *seconds) {
    struct pyramid_level *full = &pyramid->levels[0];
    const int64_t last = level_slab_with(&full->level, slices.box.frames.stop - 1);
    status result = STATUS_OK;
    for (int64_t slab = level_slab_with(&full->level, slices.box.frames.start);
         slab <= last && !result; slab++) {
        const struct array target = pyramid_slab(pyramid, 0, slab);
        const struct range part = range_overlap(slices.box.frames, target.box.frames);
        result = passes_copy(pyramid->device, target, array_frames(slices, part), seconds);
        if (result || !note_held(full, slab, part))
            continue;
        result = encode(pyramid, 0, slab, coded, seconds);
        if (!result)
            result = pyramid_halve(pyramid, 0, slab, coded, seconds);
    }
    return result;
}
