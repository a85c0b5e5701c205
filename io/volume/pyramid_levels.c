#include "io/volume/pyramid_levels.h"

enum { SHARD_CHUNKS = 64 };

/* Halving goes on until one chunk holds a level. Means across a sweep's trials would mislead. */
int levels_count(const struct volume *volume) {
    if (volume->trials)
        return 1;
    int count = 1;
    int64_t longest = larger(volume->slices, larger(volume->rows, volume->columns));
    do {
        longest = divide_up(longest, 2);
        count++;
    } while (longest > CHUNK_EDGE);
    return count;
}

struct volume_level level_of(const struct volume *volume, int number) {
    assert(number >= 0 && number < MOST_LEVELS);
    struct volume_level level = {.number = number, .volume = *volume, .factors = {1, 1, 1}};
    int64_t *lengths[] = {&level.volume.slices, &level.volume.rows, &level.volume.columns};
    for (int axis = 0; axis < 3; axis++) {
        for (int halving = 0; halving < number && *lengths[axis] != 1; halving++) {
            *lengths[axis] = divide_up(*lengths[axis], 2);
            level.factors[axis] *= 2;
        }
    }
    level.chunk = (struct chunk_shape){.frames = smaller(CHUNK_EDGE, level.volume.slices),
                                       .rows = smaller(CHUNK_EDGE, level.volume.rows),
                                       .columns = smaller(CHUNK_EDGE, level.volume.columns)};
    level.across = divide_up(level.volume.columns, level.chunk.columns);
    level.down = divide_up(level.volume.rows, level.chunk.rows);
    const int64_t shard_chunks = SHARD_CHUNKS * CHUNK_EDGE / level.chunk.frames;
    level.shard_down = clamped(shard_chunks / level.across, 1, level.down);
    return level;
}

static int64_t slabs_at_each_time(const struct volume_level *level) {
    return divide_up(level->volume.slices, level->chunk.frames);
}

int64_t level_slab_count(const struct volume_level *level) {
    return larger(1, level->volume.times) * slabs_at_each_time(level);
}

struct range level_slab(const struct volume_level *level, int64_t slab) {
    const int64_t each = slabs_at_each_time(level);
    const struct range all = {0, level->volume.slices};
    return range_moved(range_group(all, level->chunk.frames, slab % each), slab / each * all.stop);
}

int64_t level_slab_with(const struct volume_level *level, int64_t slice) {
    const int64_t slices = level->volume.slices;
    return slice / slices * slabs_at_each_time(level) + slice % slices / level->chunk.frames;
}

struct range level_finer_slabs(const struct volume_level *finer, const struct volume_level *level,
                               int64_t slab) {
    const int64_t each = slabs_at_each_time(level);
    const struct range all = {0, slabs_at_each_time(finer)};
    return range_moved(range_group(all, 2, slab % each), slab / each * all.stop);
}

struct range level_coarser_slices(const struct volume_level *level, int64_t slab) {
    const int64_t time = slab / slabs_at_each_time(level);
    const struct range slices = range_moved(level_slab(level, slab), -time * level->volume.slices);
    const struct range halved = {slices.start / 2, divide_up(slices.stop, 2)};
    return range_moved(halved, time * divide_up(level->volume.slices, 2));
}

int64_t level_chunk_count(const struct volume_level *level) {
    return level->down * level->across;
}

struct range level_shard_with(const struct volume_level *level, int64_t chunk) {
    const int64_t each = level->shard_down * level->across;
    return range_group((struct range){0, level_chunk_count(level)}, each, chunk / each);
}

struct box level_chunk_row(const struct volume_level *level, int64_t slab, int64_t row) {
    return (struct box){
        .frames = level_slab(level, slab),
        .rows = range_group((struct range){0, level->volume.rows}, level->chunk.rows, row),
        .columns = {0, level->volume.columns}};
}

int64_t level_chunk_row_bytes(const struct volume_level *level) {
    return level->across * chunk_bytes(level->chunk, level->volume.type);
}
