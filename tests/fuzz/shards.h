/* What must hold of a Zarr shard with any bytes. The fuzzer and the unit tests share it. */
#ifndef TESTS_FUZZ_SHARDS_H
#define TESTS_FUZZ_SHARDS_H

#include "io/file/files.h"
#include "io/volume/zarr/zarr_array.h"

#include <stdio.h>

#define SHARD_FOLDER "0/c/0/0"
#define SHARD_PATH SHARD_FOLDER "/0"

/* Two chunks, of which the second reaches beyond the volume. */
enum { SHARD_ROWS = 4, SHARD_COLUMNS = 70, SHARD_VOXELS = SHARD_ROWS * SHARD_COLUMNS };

/* In the working folder. */
static inline struct zarr_array shard_array(void) {
    const struct volume volume = {
        .slices = 1, .rows = SHARD_ROWS, .columns = SHARD_COLUMNS, .type = SAMPLE_UINT8};
    return (struct zarr_array){
        .store = ".", .version = ZARR_0_5, .coding = CODING_DEFLATE, .level = level_of(&volume, 0)};
}

static inline status shard_read(uint8_t voxels[SHARD_VOXELS]) {
    const struct zarr_array array = shard_array();
    const struct box box = box_of_size(1, SHARD_ROWS, SHARD_COLUMNS);
    return zarr_array_read(&array, array_dense(voxels, SAMPLE_UINT8, box), 1);
}

/* It is read, and then passes the survey, or else it is called damaged. */
static inline bool shard_survives(const void *data, size_t length) {
    const struct zarr_array array = shard_array();
    uint8_t voxels[SHARD_VOXELS];
    remove(SHARD_PATH);
    if (folder_make(SHARD_FOLDER) || file_write_part(SHARD_PATH, data, (int64_t)length, 0, false))
        return false;
    const status result = shard_read(voxels);
    return result ? result == STATUS_BAD_INPUT : !zarr_array_survey(&array, 0);
}

#endif
