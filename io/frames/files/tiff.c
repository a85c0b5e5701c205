#include "io/frames/files/tiff.h"

#include "core/text.h"
#include "io/file/files.h"
#include "io/frames/files/tiff_page.h"

#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static _Thread_local char last_error[256];

__attribute__((format(printf, 2, 0))) static void note_error(const char *module, const char *format,
                                                             va_list values) {
    (void)module;
    vsnprintf(last_error, sizeof last_error, format, values);
}

static void set_handlers(void) {
    TIFFSetErrorHandler(note_error);
    /* Cameras add tags of their own, and libtiff warns of each. */
    TIFFSetWarningHandler(NULL);
}

static status damaged(const char *path) {
    return fail_input("cannot read %s as TIFF; is it truncated? (%s)", path,
                      *last_error ? last_error : "it is damaged");
}

static status open_file(const char *path, TIFF **file, int64_t *bytes) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_handlers);
    int descriptor = -1;
    *last_error = '\0';
    const status result = file_open_regular(path, &descriptor, bytes);
    if (result)
        return result;
    /* m: not mapped, so that a file that shrinks is an error and no SIGBUS. c: strips as stored. */
    *file = TIFFFdOpen(descriptor, path, "rmc");
    if (*file)
        return STATUS_OK;
    close(descriptor);
    return damaged(path);
}

static uint32_t count_pieces(TIFF *file) {
    return TIFFIsTiled(file) ? TIFFNumberOfTiles(file) : TIFFNumberOfStrips(file);
}

static status check_pieces(TIFF *file, const char *path, int64_t file_bytes) {
    const uint32_t count = count_pieces(file);
    for (uint32_t i = 0; i < count; i++) {
        const uint64_t start = TIFFGetStrileOffset(file, i);
        const uint64_t bytes = TIFFGetStrileByteCount(file, i);
        if (start == 0 || bytes == 0)
            return fail_input("%s has a strip or tile that was never written", path);
        if (start > (uint64_t)file_bytes || bytes > (uint64_t)file_bytes - start)
            return fail_input("%s is truncated: it has %lld bytes, but %llu bytes of pixels begin "
                              "at %llu. Was its copy cut short?",
                              path, (long long)file_bytes, (unsigned long long)bytes,
                              (unsigned long long)start);
    }
    return STATUS_OK;
}

/* True if the rows follow one another in the file, uncompressed. */
static bool is_plain(TIFF *file, const struct raw_layout *layout) {
    uint16_t compression = 0;
    uint16_t fill_order = 0;
    uint32_t height = 0;
    TIFFGetFieldDefaulted(file, TIFFTAG_COMPRESSION, &compression);
    TIFFGetFieldDefaulted(file, TIFFTAG_FILLORDER, &fill_order);
    TIFFGetFieldDefaulted(file, TIFFTAG_ROWSPERSTRIP, &height);
    if (compression != COMPRESSION_NONE || fill_order != FILLORDER_MSB2LSB || TIFFIsTiled(file))
        return false;
    uint64_t next = (uint64_t)layout->offset;
    const uint32_t count = count_pieces(file);
    for (uint32_t i = 0; i < count; i++) {
        const int64_t rows = smaller(height, layout->shape[1] - (int64_t)i * height);
        const uint64_t bytes = (uint64_t)rows * (uint64_t)raw_line_bytes(layout);
        if (TIFFGetStrileOffset(file, i) != next || TIFFGetStrileByteCount(file, i) < bytes)
            return false;
        next += bytes;
    }
    return true;
}

static status describe_page(TIFF *file, const char *path, bool turns, struct image *image) {
    struct tiff_page page;
    const status result = tiff_page_describe(file, path, turns, &page);
    if (result)
        return result;
    *image = image_blank();
    const bool is_packed = page.bits != 8 * sample_bytes(page.type);
    image->layout =
        (struct raw_layout){.offset = (int64_t)TIFFGetStrileOffset(file, 0),
                            .shape = {1, tiff_page_rows(&page), tiff_page_columns(&page)},
                            .type = page.type,
                            .swapped = !is_packed && TIFFIsByteSwapped(file),
                            .packed_bits = is_packed ? page.bits : 0};
    image->place = (int64_t)TIFFCurrentDirOffset(file);
    image->has_orientation = page.has_orientation;
    image->is_turned = tiff_turns(page.turn);
    if (image->is_turned || !is_plain(file, &image->layout))
        image->codec = CODEC_TIFF;
    /* Toggling every bit swaps the two ends of an integer's range, with or without a sign. */
    if (page.is_inverted)
        image->inverting_bits = UINT64_MAX >> (64 - page.bits);
    if (page.unused_tag)
        text_append(image->remark, sizeof image->remark, "%s", page.unused_tag);
    return STATUS_OK;
}

/* Some writers mark every page as reduced, so it must be narrower than the first too. */
static bool is_thumbnail(TIFF *file, const struct images *images) {
    uint32_t kind = 0;
    uint32_t columns = 0;
    TIFFGetField(file, TIFFTAG_SUBFILETYPE, &kind);
    TIFFGetField(file, TIFFTAG_IMAGEWIDTH, &columns);
    return (kind & FILETYPE_REDUCEDIMAGE) && images->count > 0 &&
           columns < images->list->layout.shape[2];
}

static status add_page(TIFF *file, const char *path, int64_t file_bytes, bool turns,
                       struct images *images) {
    struct image image;
    status result = describe_page(file, path, turns, &image);
    if (result)
        return result;
    /* ImageJ writes a stack above 4 GB as one page, with the rest of the frames behind it. */
    if (images->count == 0 && TIFFLastDirectory(file) && image.codec == CODEC_NONE)
        image.layout.shape[0] = larger(1, tiff_page_imagej_count(file, "images"));
    result = images_add(images, &image, path, file_bytes);
    return result ? result : check_pieces(file, path, file_bytes);
}

static status describe_pages(TIFF *file, const char *path, int64_t file_bytes, bool turns,
                             struct images *images) {
    const long long claimed = tiff_page_imagej_count(file, "images");
    for (bool more = true; more;) {
        const status result = is_thumbnail(file, images)
                                  ? STATUS_OK
                                  : add_page(file, path, file_bytes, turns, images);
        if (result)
            return result;
        more = !TIFFLastDirectory(file);
        if (more && !TIFFReadDirectory(file))
            return damaged(path);
    }
    const int64_t frames = larger(images->count, images->list->layout.shape[0]);
    if (claimed > frames)
        return fail_input("%s is an ImageJ stack of %lld frames, but has %s; is it truncated?",
                          path, claimed, text_counted(frames, "page").text);
    return STATUS_OK;
}

static status describe(const char *path, bool turns, struct images *images) {
    TIFF *file = NULL;
    int64_t file_bytes = 0;
    status result = open_file(path, &file, &file_bytes);
    if (result)
        return result;
    result = describe_pages(file, path, file_bytes, turns, images);
    TIFFClose(file);
    return result;
}

static status decode_page(TIFF *file, const char *path, const struct image *image, void *pixels) {
    const uint64_t place = (uint64_t)image->place;
    if (TIFFCurrentDirOffset(file) != place && !TIFFSetSubDirectory(file, place))
        return damaged(path);
    struct tiff_page page;
    const status result = tiff_page_describe(file, path, image->is_turned, &page);
    if (result)
        return result;
    if (tiff_page_rows(&page) != image->layout.shape[1] ||
        tiff_page_columns(&page) != image->layout.shape[2] || page.type != image->layout.type)
        return fail_run("the input %s was changed during the run", path);
    return tiff_page_read(file, &page, pixels) ? STATUS_OK : damaged(path);
}

static status decode(const char *path, const struct image *image, int64_t frame, void *pixels) {
    (void)frame;
    TIFF *file = NULL;
    int64_t file_bytes = 0;
    status result = open_file(path, &file, &file_bytes);
    if (result)
        return result;
    result = decode_page(file, path, image, pixels);
    TIFFClose(file);
    return result;
}

const struct image_format tiff_format = {.name = "TIFF",
                                         .endings = {".ome.tif", ".ome.tiff", ".tif", ".tiff"},
                                         .describe = describe,
                                         .decode = decode};
