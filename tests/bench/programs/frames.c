/* The benchmark's helper for compressed input.
 *
 *   bench_frames CODEC PLAIN.h5 PACKED.h5   a chunk per frame, by bitshuffle, blosc, zstd or gzip
 *   bench_frames decode PACKED.h5           prints the seconds to decode it once */
#include "core/clock.h"
#include "io/frames/stack_read.h"
#include "io/hdf5/h5_filters.h"
#include "io/hdf5/h5_write.h"
#include "io/scan/scan_file.h"
#include "io/scan/scan_open.h"

#include <blosc.h>
#include <libdeflate.h>
#include <lz4.h>
#include <stdio.h>
#include <stdlib.h>
#include <zstd.h>

enum { BLOCK_ELEMENTS = 4096 };

static void require(bool good, const char *what) {
    if (!good) {
        fprintf(stderr, "bench_frames: cannot %s: %s\n", what, status_message());
        _Exit(1);
    }
}

static int64_t frame_bytes(const struct scan *scan) {
    return scan->rows * scan->columns * (int64_t)sizeof(uint16_t);
}

static void read_frame(const struct scan_file *file, int role, int64_t frame, struct reader *reader,
                       void *data) {
    const struct picks picks[3] = {
        {NULL, frame, 1}, {NULL, 0, file->scan.rows}, {NULL, 0, file->scan.columns}};
    require(!stack_read(&file->stacks[role], picks, reader, data), "read a frame");
}

static uint8_t *put_big_endian(uint8_t *to, uint64_t value, int bytes) {
    while (bytes-- > 0)
        *to++ = (uint8_t)(value >> 8 * bytes);
    return to;
}

VECTOR_CLONES static void shuffle_bits(const uint16_t *restrict values, int64_t count,
                                       uint8_t *restrict planes) {
    for (int bit = 0; bit < 16; bit++) {
        for (int64_t group = 0; group < count / 8; group++) {
            unsigned byte = 0;
            for (int i = 0; i < 8; i++)
                byte |= (values[8 * group + i] >> bit & 1U) << i;
            planes[bit * (count / 8) + group] = (uint8_t)byte;
        }
    }
}

static size_t pack_bitshuffle(const uint16_t *values, int64_t count, uint8_t *packed) {
    uint8_t planes[2 * BLOCK_ELEMENTS];
    uint8_t *end = put_big_endian(put_big_endian(packed, 2 * (uint64_t)count, 8), sizeof planes, 4);
    for (int64_t first = 0; first < count; first += BLOCK_ELEMENTS) {
        const int length = (int)smaller(BLOCK_ELEMENTS, count - first);
        shuffle_bits(values + first, length, planes);
        const int bytes = LZ4_compress_default((char *)planes, (char *)end + 4, 2 * length,
                                               LZ4_compressBound(2 * length));
        end = put_big_endian(end, (uint64_t)bytes, 4) + bytes;
    }
    return (size_t)(end - packed);
}

static size_t pack_blosc(const uint16_t *values, int64_t count, uint8_t *packed) {
    const size_t bytes = 2 * (size_t)count;
    return (size_t)blosc_compress_ctx(5, BLOSC_SHUFFLE, 2, bytes, values, packed, 2 * bytes, "lz4",
                                      0, 1);
}

static size_t pack_zstd(const uint16_t *values, int64_t count, uint8_t *packed) {
    return ZSTD_compress(packed, 4 * (size_t)count, values, 2 * (size_t)count, 1);
}

static size_t pack_gzip(const uint16_t *values, int64_t count, uint8_t *packed) {
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(1);
    require(compressor, "allocate");
    const size_t bytes = 2 * (size_t)count;
    const size_t length = libdeflate_zlib_compress(compressor, values, bytes, packed, 2 * bytes);
    libdeflate_free_compressor(compressor);
    return length;
}

static const struct packer {
    const char *name;
    struct h5_filter filter;
    size_t value_count;
    /* `packed` has room for twice the values. */
    size_t (*pack)(const uint16_t *values, int64_t count, uint8_t *packed);
} packers[] = {
    {.name = "bitshuffle",
     .filter = {.number = FILTER_BITSHUFFLE, .values = {0, 4, 2, BLOCK_ELEMENTS, 2}},
     .value_count = 5,
     .pack = pack_bitshuffle},
    {.name = "blosc", .filter = {.number = FILTER_BLOSC}, .pack = pack_blosc},
    {.name = "zstd", .filter = {.number = FILTER_ZSTANDARD}, .pack = pack_zstd},
    {.name = "gzip",
     .filter = {.number = H5Z_FILTER_DEFLATE, .values = {1}},
     .value_count = 1,
     .pack = pack_gzip},
};

static const struct packer *packer_named(const char *name) {
    size_t i = 0;
    while (i < COUNT_OF(packers) && strcmp(packers[i].name, name) != 0)
        i++;
    require(i < COUNT_OF(packers), "find that codec");
    return &packers[i];
}

static void pack_role(const struct scan_file *file, int role, const struct packer *packer,
                      hid_t output) {
    const struct scan *scan = &file->scan;
    const hsize_t shape[3] = {(hsize_t)scan->frames[role], (hsize_t)scan->rows,
                              (hsize_t)scan->columns};
    const hsize_t chunk[3] = {1, shape[1], shape[2]};
    const hid_t space = H5Screate_simple(3, shape, NULL);
    const hid_t properties = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_chunk(properties, 3, chunk);
    H5Pset_filter(properties, packer->filter.number, H5Z_FLAG_OPTIONAL, packer->value_count,
                  packer->filter.values);
    const hid_t dataset =
        h5_create_dataset(output, file->stacks[role].label, H5T_NATIVE_UINT16, space, properties);
#pragma omp parallel
    {
        const size_t bytes = (size_t)frame_bytes(scan);
        struct reader reader = {0};
        uint16_t *values = malloc(bytes);
        uint8_t *packed = malloc(2 * bytes + 64);
        require(values && packed, "allocate");
#pragma omp for schedule(dynamic)
        for (int64_t frame = 0; frame < scan->frames[role]; frame++) {
            read_frame(file, role, frame, &reader, values);
            const size_t length = packer->pack(values, scan->rows * scan->columns, packed);
            const hsize_t corner[3] = {(hsize_t)frame, 0, 0};
            h5_lock();
            require(H5Dwrite_chunk(dataset, H5P_DEFAULT, 0, corner, length, packed) >= 0,
                    "write a chunk");
            h5_unlock();
        }
        free(packed);
        free(values);
        reader_free(&reader);
    }
    h5_close(dataset);
    h5_close(properties);
    h5_close(space);
}

static void pack(const struct scan_file *file, const struct packer *packer, const char *path) {
    const hsize_t count = (hsize_t)file->scan.frames[ROLE_PROJECTION];
    require(file->scan.types[ROLE_PROJECTION] == SAMPLE_UINT16 && file->scan.columns % 8 == 0,
            "pack this scan");
    /* The program's own filters cannot write, and a plugin would rewrite the parameters. */
    if (packer->filter.number >= H5Z_FILTER_RESERVED)
        H5Zunregister(packer->filter.number);
    H5PLset_loading_state(0);
    const hid_t output = h5_create_file(path, 1);
    for (int role = 0; role < ROLE_COUNT; role++)
        pack_role(file, role, packer, output);
    for (hsize_t i = 0; i < count; i++)
        file->scan.angles[i] *= 180 / PI;
    require(!h5_finish_file(output, path,
                            h5_write_array(output, "/exchange/theta", H5T_NATIVE_DOUBLE, 1, &count,
                                           file->scan.angles)),
            "finish the file");
}

/* Each thread decodes into one frame of its own, and keeps nothing. */
static void decode(const struct scan_file *file) {
    const double start = clock_seconds();
#pragma omp parallel
    {
        struct reader reader = {0};
        struct scratch data = {0};
        require(!scratch_reserve(&data, frame_bytes(&file->scan)), "allocate");
        for (int role = 0; role < ROLE_COUNT; role++) {
#pragma omp for schedule(dynamic) nowait
            for (int64_t frame = 0; frame < file->scan.frames[role]; frame++)
                read_frame(file, role, frame, &reader, data.data);
        }
        scratch_free(&data);
        reader_free(&reader);
    }
    printf("%.4f\n", clock_seconds() - start);
}

int main(int count, char **words) {
    require(count == 3 || count == 4, "understand the arguments");
    h5_start();
    struct scan_file file;
    require(!scan_file_open(&(struct observer){0}, words[2], &(struct scan_request){0}, &file),
            "open the scan");
    if (count == 4)
        pack(&file, packer_named(words[1]), words[3]);
    else
        decode(&file);
    scan_file_close(&file);
    return 0;
}
