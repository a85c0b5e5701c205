#include "io/frames/mrc.h"

#include "core/numbers.h"
#include "core/text.h"
#include "core/version.h"
#include "io/file/files.h"
#include "io/frames/raw_source.h"

#include <assert.h>
#include <stdio.h>
#include <unistd.h>

#define PROGRAM_LABEL "recon_mpi "

/* The header's words. */
enum {
    WORD_SIZES = 0,
    WORD_MODE = 3,
    WORD_SAMPLING = 7,
    WORD_CELL = 10,
    WORD_CELL_ANGLES = 13,
    WORD_AXES = 16,
    WORD_LEAST = 19,
    WORD_MOST = 20,
    WORD_MEAN = 21,
    WORD_SPACE_GROUP = 22,
    WORD_EXTENDED_BYTES = 23,
    WORD_VERSION = 27,
    WORD_TAG = 52,
    WORD_STAMP = 53,
    WORD_DEVIATION = 54,
    WORD_LABEL_COUNT = 55,
    WORD_LABELS = 56
};

static int32_t word_at(const unsigned char *header, size_t index, bool swapped) {
    uint32_t word;
    memcpy(&word, header + 4 * index, 4);
    return (int32_t)(swapped ? __builtin_bswap32(word) : word);
}

static bool looks_right(const unsigned char *header, bool swapped) {
    const int32_t mode = word_at(header, WORD_MODE, swapped);
    const int32_t columns = word_at(header, WORD_SIZES, swapped);
    return mode >= 0 && mode < 256 && columns > 0 && columns < 65536;
}

static const struct {
    int32_t number;
    enum sample_type type;
} modes[] = {{.number = 0, .type = SAMPLE_INT8},
             {.number = 1, .type = SAMPLE_INT16},
             {.number = 2, .type = SAMPLE_FLOAT32},
             {.number = 6, .type = SAMPLE_UINT16},
             {.number = 12, .type = SAMPLE_FLOAT16}};

static bool type_of_mode(int32_t mode, enum sample_type *type) {
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        *type = modes[i].type;
        if (modes[i].number == mode)
            return true;
    }
    return false;
}

/* −1 if there is none. */
static int32_t mode_of_type(enum sample_type type) {
    for (size_t i = 0; i < COUNT_OF(modes); i++)
        if (modes[i].type == type)
            return modes[i].number;
    return -1;
}

bool mrc_has_type(enum sample_type type) {
    return mode_of_type(type) >= 0;
}

/* Old programs leave these words unset, which means x, y, z. */
static void read_axes(const unsigned char *header, struct mrc *mrc) {
    unsigned seen = 0;
    for (int i = 0; i < 3; i++) {
        const int32_t axis = word_at(header, WORD_AXES + (size_t)i, mrc->swapped);
        mrc->axes[i] = axis >= 1 && axis <= 3 ? axis - 1 : 3;
        seen |= 1U << mrc->axes[i];
    }
    for (int i = 0; i < 3 && seen != 7; i++)
        mrc->axes[i] = i;
}

status mrc_parse(const unsigned char header[MRC_HEADER_BYTES], int64_t file_bytes, const char *path,
                 struct mrc *mrc) {
    const bool swapped = !looks_right(header, false) && looks_right(header, true);
    *mrc = (struct mrc){.columns = word_at(header, WORD_SIZES, swapped),
                        .rows = word_at(header, WORD_SIZES + 1, swapped),
                        .sections = word_at(header, WORD_SIZES + 2, swapped),
                        .swapped = swapped,
                        .offset = MRC_HEADER_BYTES +
                                  (int64_t)word_at(header, WORD_EXTENDED_BYTES, swapped)};
    if (mrc->columns < 1 || mrc->rows < 1 || mrc->sections < 1 || mrc->offset < MRC_HEADER_BYTES)
        return fail_input(
            "%s is not an MRC file: its header gives the size %lld x %lld x %lld, from byte %lld",
            path, (long long)mrc->columns, (long long)mrc->rows, (long long)mrc->sections,
            (long long)mrc->offset);
    if (!type_of_mode(word_at(header, WORD_MODE, swapped), &mrc->type))
        return fail_input("%s has the unknown MRC mode %d; modes 0, 1, 2, 6 and 12 can be read",
                          path, word_at(header, WORD_MODE, swapped));
    const int64_t section_bytes =
        checked_product(mrc->columns * mrc->rows, sample_bytes(mrc->type));
    const int64_t present = larger(0, file_bytes - mrc->offset) / section_bytes;
    if (present < mrc->sections)
        return fail_input(
            "%s is short: its header promises %lld images of %lld x %lld, and it holds %lld", path,
            (long long)mrc->sections, (long long)mrc->columns, (long long)mrc->rows,
            (long long)present);
    const int32_t sampling = word_at(header, WORD_SAMPLING, swapped);
    const double pixel = float_from_bits((uint32_t)word_at(header, WORD_CELL, swapped)) /
                         (double)(sampling > 0 ? sampling : mrc->columns);
    mrc->pixel_size = pixel > 1e-3 && pixel < 1e4 ? pixel : 0;
    read_axes(header, mrc);
    return STATUS_OK;
}

status mrc_describe(const char *path, struct mrc *mrc) {
    unsigned char header[MRC_HEADER_BYTES];
    int descriptor = -1;
    int64_t bytes = 0;
    status result = file_open_regular(path, &descriptor, &bytes);
    if (result)
        return result;
    result = bytes < MRC_HEADER_BYTES ? fail_input("%s is too short to be an MRC file", path)
                                      : file_read_at(descriptor, path, header, MRC_HEADER_BYTES, 0);
    close(descriptor);
    return result ? result : mrc_parse(header, bytes, path, mrc);
}

enum mrc_origin mrc_origin_of(const char *path) {
    char labels[2][MRC_LABEL_BYTES];
    if (file_read_part(path, labels, sizeof labels, WORD_LABELS * (int64_t)sizeof(int32_t)) ||
        strncmp(labels[0], PROGRAM_LABEL, strlen(PROGRAM_LABEL)) != 0)
        return MRC_NOT_OURS;
    const bool is_volume = strncmp(labels[1], MRC_VOLUME_LABEL, strlen(MRC_VOLUME_LABEL)) == 0;
    return is_volume ? MRC_OUR_VOLUME : MRC_OUR_PARTICLES;
}

status mrc_source_open(const char *path, const struct mrc *mrc, struct frame_source *source) {
    *source = (struct frame_source){.descriptor = -1};
    int descriptor = -1;
    int64_t bytes = 0;
    const status result = file_open_regular(path, &descriptor, &bytes);
    if (result)
        return result;
    const struct raw_layout layout = {.offset = mrc->offset,
                                      .shape = {mrc->sections, mrc->rows, mrc->columns},
                                      .type = mrc->type,
                                      .swapped = mrc->swapped};
    return raw_source_open(path, descriptor, &layout, source);
}

status mrc_read(const char *path, const struct mrc *mrc, int64_t first, int64_t count,
                enum sample_type type, void *target) {
    assert(type == mrc->type || type == SAMPLE_FLOAT32);
    const struct box box = {
        .frames = {first, first + count}, .rows = {0, mrc->rows}, .columns = {0, mrc->columns}};
    struct frame_source source;
    struct reader reader = {0};
    status result = mrc_source_open(path, mrc, &source);
    if (!result)
        result = source.format->read(&source, box, &reader, target);
    reader_free(&reader);
    frame_source_close(&source);
    if (!result && type != mrc->type)
        samples_widen(mrc->type, target, box_size(box));
    return result;
}

void mrc_tally(const float *values, int64_t count, struct mrc_statistics *statistics) {
    float least = INFINITY;
    float most = -INFINITY;
    double sum = 0;
    double squares = 0;
#pragma omp simd reduction(min : least) reduction(max : most) reduction(+ : sum, squares)
    for (int64_t i = 0; i < count; i++) {
        least = values[i] < least ? values[i] : least;
        most = values[i] > most ? values[i] : most;
        sum += values[i];
        squares += (double)values[i] * values[i];
    }
#pragma omp critical(mrc_tally)
    *statistics = (struct mrc_statistics){.least = fmin(least, statistics->least),
                                          .most = fmax(most, statistics->most),
                                          .sum = sum + statistics->sum,
                                          .squares = squares + statistics->squares};
}

void mrc_tally_samples(enum sample_type type, const void *samples, int64_t count,
                       struct mrc_statistics *statistics) {
    if (type == SAMPLE_FLOAT32) {
        mrc_tally(samples, count, statistics);
        return;
    }
    float values[1 << 14];
    for (int64_t first = 0; first < count; first += (int64_t)COUNT_OF(values)) {
        const int64_t length = smaller(count - first, (int64_t)COUNT_OF(values));
        for (int64_t i = 0; i < length; i++)
            values[i] = sample_load(type, samples, first + i);
        mrc_tally(values, length, statistics);
    }
}

static uint32_t space_group_of(const struct mrc_contents *contents) {
    enum { IMAGES = 0, VOLUME = 1, VOLUMES = 401 };
    if (contents->volume_sections == 0)
        return IMAGES;
    return contents->volume_sections == contents->sizes[2] ? VOLUME : VOLUMES;
}

static void add_label(uint32_t *words, const char *text) {
    char *label = (char *)&words[WORD_LABELS] + (size_t)words[WORD_LABEL_COUNT]++ * MRC_LABEL_BYTES;
    snprintf(label, MRC_LABEL_BYTES + 1, "%-*s", MRC_LABEL_BYTES, text);
}

void mrc_fill_header(const struct mrc_contents *contents, const struct mrc_statistics *statistics,
                     unsigned char header[MRC_HEADER_BYTES]) {
    assert(mrc_has_type(contents->type));
    uint32_t words[MRC_HEADER_BYTES / 4] = {0};
    const int64_t *sizes = contents->sizes;
    const int64_t sampling[3] = {sizes[0], sizes[1], larger(1, contents->volume_sections)};
    for (int axis = 0; axis < 3; axis++) {
        words[WORD_SIZES + axis] = (uint32_t)sizes[axis];
        words[WORD_SAMPLING + axis] = (uint32_t)sampling[axis];
        words[WORD_CELL + axis] =
            float_bits((float)(contents->voxel[axis] * (double)sampling[axis]));
        words[WORD_CELL_ANGLES + axis] = float_bits(90);
        words[WORD_AXES + axis] = (uint32_t)axis + 1;
    }
    const double count = (double)sizes[0] * (double)sizes[1] * (double)sizes[2];
    const double mean = statistics->sum / count;
    words[WORD_MODE] = (uint32_t)mode_of_type(contents->type);
    words[WORD_LEAST] = float_bits((float)statistics->least);
    words[WORD_MOST] = float_bits((float)statistics->most);
    words[WORD_MEAN] = float_bits((float)mean);
    const double deviation = sqrt(fmax(0, statistics->squares / count - mean * mean));
    /* −1 stands for "not given". mrcfile's validator adds up float16 in float16, which overflows,
     * and then rejects the true value. */
    words[WORD_DEVIATION] = float_bits(contents->type == SAMPLE_FLOAT16 ? -1 : (float)deviation);
    words[WORD_SPACE_GROUP] = space_group_of(contents);
    words[WORD_VERSION] = 20140;
    memcpy(&words[WORD_TAG], "MAP ", 4);
    memcpy(&words[WORD_STAMP],
           __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? "\x44\x44\0" : "\x11\x11\0", 4);
    add_label(words, PROGRAM_LABEL RECON_MPI_VERSION);
    if (contents->label)
        add_label(words, contents->label);
    memcpy(header, words, sizeof words);
}

void mrc_make_header(int box, int64_t sections, bool is_map, double pixel_size,
                     const struct mrc_statistics *statistics,
                     unsigned char header[MRC_HEADER_BYTES]) {
    const struct mrc_contents contents = {.sizes = {box, box, sections},
                                          .volume_sections = is_map ? sections : 0,
                                          .type = SAMPLE_FLOAT32,
                                          .voxel = {pixel_size, pixel_size, pixel_size}};
    mrc_fill_header(&contents, statistics, header);
}

status mrc_write_header(int descriptor, const char *path, int box, int64_t sections, bool is_map,
                        double pixel_size, const struct mrc_statistics *statistics) {
    unsigned char header[MRC_HEADER_BYTES];
    mrc_make_header(box, sections, is_map, pixel_size, statistics, header);
    return file_write_at(descriptor, path, header, sizeof header, 0);
}

status mrc_write(int descriptor, const char *path, const float *values, int box, int64_t sections,
                 bool is_map, double pixel_size) {
    const int64_t count = sections * box * box;
    struct mrc_statistics statistics = MRC_NO_STATISTICS;
    mrc_tally(values, count, &statistics);
    const status result =
        mrc_write_header(descriptor, path, box, sections, is_map, pixel_size, &statistics);
    return result ? result
                  : file_write_at(descriptor, path, values, count * (int64_t)sizeof *values,
                                  MRC_HEADER_BYTES);
}
