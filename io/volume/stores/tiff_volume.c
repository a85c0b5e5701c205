#include "io/volume/stores/tiff_volume.h"

#include "core/memory.h"
#include "core/text.h"

#include "io/file/files.h"

#include <stdlib.h>
#include <tiff.h>

/* The head of a file: the header, the description, the resolution, and the first page's tags. */
enum { DESCRIPTION_AT = 16, RESOLUTION_AT = 504, TAGS_AT = 512, PAGE_BYTES = 320 };
/* So much of a page's tags depends on the shape and type alone. */
enum { SHAPE_TAGS_BYTES = 62 };

#define DESCRIPTION_OPENING "ImageJ=1.53\n"

struct tag {
    uint16_t name, type;
    uint64_t count, value;
};

/* All numbers are little-endian. */
static char *put(char *at, uint64_t value, int bytes) {
    for (int i = 0; i < bytes; i++)
        *at++ = (char)(value >> 8 * i);
    return at;
}

/* Pixels per µm: a numerator and a denominator of 32 bits each. */
static uint64_t resolution_of(const struct volume *volume) {
    const double size = volume->voxel_size > 0 ? volume->voxel_size : 1;
    const double numerator = pow(10, floor(log10(4e9 / fmax(1, size))));
    return (uint64_t)numerator | (uint64_t)llround(numerator * size) << 32;
}

static void describe(const struct volume *volume, bool is_stack, char *text, size_t size) {
    text_append(text, size, DESCRIPTION_OPENING);
    /* The program's name tells an unfinished stack from a user's own TIFF. */
    if (is_stack)
        text_append(text, size, "images=%lld\nslices=%lld\nsoftware=recon_mpi\n",
                    (long long)volume_count(volume), (long long)volume->slices);
    if (is_stack && volume->times > 0)
        text_append(text, size, "frames=%lld\nhyperstack=true\n", (long long)volume->times);
    if (volume->voxel_size > 0)
        text_append(text, size, "unit=micron\nspacing=%.9g\n", volume->slice_thickness);
    if (volume_top_level(volume->type) > 0)
        text_append(text, size, "cf=0\nc0=%.12g\nc1=%.12g\nvunit=%s\n", volume_offset(volume),
                    volume_scale(volume), volume_units(volume));
}

/* A page's tags. Only the first has the description, of `description` bytes. */
static void put_page(char *at, const struct volume *volume, bool is_big, size_t description,
                     int64_t pixels, int64_t next_page) {
    const uint16_t offset_type = is_big ? TIFF_LONG8 : TIFF_LONG;
    const uint64_t resolution = is_big ? resolution_of(volume) : RESOLUTION_AT;
    const struct tag tags[] = {
        {.name = TIFFTAG_IMAGEWIDTH,
         .type = TIFF_LONG,
         .count = 1,
         .value = (uint64_t)volume->columns},
        {.name = TIFFTAG_IMAGELENGTH,
         .type = TIFF_LONG,
         .count = 1,
         .value = (uint64_t)volume->rows},
        {.name = TIFFTAG_BITSPERSAMPLE,
         .type = TIFF_SHORT,
         .count = 1,
         .value = 8 * (uint64_t)sample_bytes(volume->type)},
        {.name = TIFFTAG_COMPRESSION, .type = TIFF_SHORT, .count = 1, .value = COMPRESSION_NONE},
        {.name = TIFFTAG_PHOTOMETRIC,
         .type = TIFF_SHORT,
         .count = 1,
         .value = PHOTOMETRIC_MINISBLACK},
        {.name = TIFFTAG_IMAGEDESCRIPTION,
         .type = TIFF_ASCII,
         .count = description,
         .value = DESCRIPTION_AT},
        {.name = TIFFTAG_STRIPOFFSETS, .type = offset_type, .count = 1, .value = (uint64_t)pixels},
        {.name = TIFFTAG_SAMPLESPERPIXEL, .type = TIFF_SHORT, .count = 1, .value = 1},
        {.name = TIFFTAG_ROWSPERSTRIP,
         .type = TIFF_LONG,
         .count = 1,
         .value = (uint64_t)volume->rows},
        {.name = TIFFTAG_STRIPBYTECOUNTS,
         .type = offset_type,
         .count = 1,
         .value = (uint64_t)volume_slice_bytes(volume)},
        {.name = TIFFTAG_XRESOLUTION, .type = TIFF_RATIONAL, .count = 1, .value = resolution},
        {.name = TIFFTAG_YRESOLUTION, .type = TIFF_RATIONAL, .count = 1, .value = resolution},
        {.name = TIFFTAG_RESOLUTIONUNIT, .type = TIFF_SHORT, .count = 1, .value = RESUNIT_NONE},
        {.name = TIFFTAG_SAMPLEFORMAT,
         .type = TIFF_SHORT,
         .count = 1,
         .value = volume_top_level(volume->type) > 0 ? SAMPLEFORMAT_UINT : SAMPLEFORMAT_IEEEFP}};
    const int word = is_big ? 8 : 4;
    at = put(at, COUNT_OF(tags) - (description == 0), is_big ? 8 : 2);
    for (const struct tag *tag = tags; tag < tags + COUNT_OF(tags); tag++) {
        if (tag->count == 0)
            continue;
        at = put(at, tag->name, 2);
        at = put(at, tag->type, 2);
        at = put(at, tag->count, word);
        at = put(at, tag->value, word);
    }
    put(at, (uint64_t)next_page, word);
}

/* Classic TIFF, which more programs read, has offsets of 32 bits. */
static bool needs_big(int64_t file_bytes) {
    return file_bytes > UINT32_MAX;
}

static void put_head(char head[TIFF_SLICE_OFFSET], const struct volume *volume, bool is_stack,
                     bool is_big, int64_t pixels, int64_t next_page) {
    memset(head, 0, TIFF_SLICE_OFFSET);
    char *at = put(head, TIFF_LITTLEENDIAN, 2);
    if (is_big)
        put(put(put(at, TIFF_VERSION_BIG, 2), 8, 4), TAGS_AT, 8);
    else
        put(put(at, TIFF_VERSION_CLASSIC, 2), TAGS_AT, 4);
    describe(volume, is_stack, head + DESCRIPTION_AT, RESOLUTION_AT - DESCRIPTION_AT);
    put(head + RESOLUTION_AT, resolution_of(volume), 8);
    put_page(head + TAGS_AT, volume, is_big, strlen(head + DESCRIPTION_AT) + 1, pixels, next_page);
}

status tiff_stack_describe(const char *path, const struct volume *volume, int64_t offset) {
    const int64_t later = volume_count(volume) - 1;
    const int64_t tail = round_up(offset + volume_bytes(volume), 8);
    const bool is_big = needs_big(tail + later * PAGE_BYTES);
    char head[TIFF_SLICE_OFFSET];
    char *pages = memory_zeroed(later, PAGE_BYTES);
    if (!pages)
        return fail_memory("the TIFF tags");
    put_head(head, volume, true, is_big, offset, later > 0 ? tail : 0);
    for (int64_t page = 1; page <= later; page++)
        put_page(pages + (page - 1) * PAGE_BYTES, volume, is_big, 0,
                 offset + page * volume_slice_bytes(volume),
                 page < later ? tail + page * PAGE_BYTES : 0);
    status result = file_write_part(path, head, sizeof head, 0, false);
    /* With one page this only gives the file its length. */
    if (!result)
        result = file_write_part(path, pages, larger(1, later * PAGE_BYTES), tail, false);
    free(pages);
    return result;
}

/* Either kind will do, as 0.1.1 wrote even small stacks as BigTIFF. */
bool tiff_head_is_there(const char *path, const struct volume *volume) {
    char expected[TIFF_SLICE_OFFSET];
    char found[TIFF_SLICE_OFFSET];
    if (file_read_part(path, found, sizeof found, 0))
        return false;
    put_head(expected, volume, false, found[2] == TIFF_VERSION_BIG, 0, 0);
    return memcmp(found, expected, DESCRIPTION_AT) == 0 &&
           memcmp(found + TAGS_AT, expected + TAGS_AT, SHAPE_TAGS_BYTES) == 0;
}

bool tiff_is_foreign(const char *path) {
    char head[DESCRIPTION_AT + sizeof DESCRIPTION_OPENING] = "";
    file_read_part(path, head, sizeof head - 1, 0);
    return *head != '\0' && strcmp(head + DESCRIPTION_AT, DESCRIPTION_OPENING) != 0;
}

static int digits_for(int64_t count) {
    return (int)larger(5, (int64_t)log10((double)count) + 1);
}

char *tiff_slice_path(const char *folder, const struct volume *volume, int64_t slice) {
    char time[32] = "";
    if (volume->times > 0)
        text_append(time, sizeof time, "%0*lld_", digits_for(volume->times),
                    (long long)(slice / volume->slices));
    return text_format("%.*s/" SLICE_PREFIX "%s%0*lld" SLICE_ENDING, path_bare_length(folder),
                       folder, time, digits_for(volume->slices),
                       (long long)(slice % volume->slices));
}

status tiff_slice_read(const char *folder, const struct volume *volume, int64_t slice, void *data) {
    char *path = tiff_slice_path(folder, volume, slice);
    if (!path)
        return fail_memory("a path");
    const status result = file_read_part(path, data, volume_slice_bytes(volume), TIFF_SLICE_OFFSET);
    free(path);
    return result;
}

status tiff_slice_write(int descriptor, const char *folder, const struct volume *volume,
                        struct flat_piece piece, bool sync) {
    const int64_t each = volume_slice_bytes(volume);
    const int64_t at = piece.at % each;
    assert(at + piece.bytes <= each);
    char *path = tiff_slice_path(folder, volume, piece.at / each);
    if (!path)
        return fail_memory("a path");
    status result = STATUS_OK;
    if (at == 0) {
        char head[TIFF_SLICE_OFFSET];
        put_head(head, volume, false, needs_big(TIFF_SLICE_OFFSET + each), TIFF_SLICE_OFFSET, 0);
        result = file_write_in(descriptor, path, head, sizeof head, 0, false);
    }
    const bool is_last = at + piece.bytes == each;
    if (!result)
        result = file_write_in(descriptor, path, piece.data, piece.bytes, TIFF_SLICE_OFFSET + at,
                               sync && is_last);
    free(path);
    return result;
}
