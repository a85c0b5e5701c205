/* Decoding TIFF pages; the only place that calls libtiff. */
#include "core/numbers.h"
#include "core/scan.h"
#include "io/files.h"
#include "io/tiff_frames.h"

#include <stdio.h>
#include <stdlib.h>
#include <tiffio.h>
#include <unistd.h>

static _Thread_local char last_error[256];

__attribute__((format(printf, 2, 0))) static void note_error(const char *module, const char *format,
                                                             va_list values) {
    (void)module;
    vsnprintf(last_error, sizeof last_error, format, values);
}

static status damaged(const char *path) {
    return fail_input("cannot read %s as TIFF: %s", path,
                      *last_error ? last_error : "it is damaged");
}

static status open_file(const char *path, TIFF **file) {
    int descriptor = -1;
    int64_t bytes = 0;
    *last_error = '\0';
    const status result = file_open_regular(path, &descriptor, &bytes);
    /* Not mapped, so that a file that shrinks is an error and no SIGBUS. */
    *file = result ? NULL : TIFFFdOpen(descriptor, path, "rm");
    if (!result && !*file)
        close(descriptor);
    return result || *file ? result : damaged(path);
}

static bool find_type(uint16_t format, uint16_t bits, enum sample_type *type) {
    static const uint16_t formats[] = {SAMPLEFORMAT_UINT, SAMPLEFORMAT_INT,    SAMPLEFORMAT_UINT,
                                       SAMPLEFORMAT_INT,  SAMPLEFORMAT_IEEEFP, SAMPLEFORMAT_UINT,
                                       SAMPLEFORMAT_INT,  SAMPLEFORMAT_IEEEFP, SAMPLEFORMAT_UINT,
                                       SAMPLEFORMAT_INT,  SAMPLEFORMAT_IEEEFP};
    for (int candidate = SAMPLE_UINT8; candidate <= SAMPLE_FLOAT64; candidate++) {
        *type = (enum sample_type)candidate;
        if (formats[candidate] == format && 8 * sample_bytes(*type) == bits)
            return true;
    }
    return false;
}

/* The current page's shape and type. */
static status describe_page(TIFF *file, const char *path, struct tiff_frames *page) {
    uint32_t rows = 0;
    uint32_t columns = 0;
    uint16_t samples = 0;
    uint16_t bits = 0;
    uint16_t format = 0;
    TIFFGetField(file, TIFFTAG_IMAGELENGTH, &rows);
    TIFFGetField(file, TIFFTAG_IMAGEWIDTH, &columns);
    TIFFGetFieldDefaulted(file, TIFFTAG_SAMPLESPERPIXEL, &samples);
    TIFFGetFieldDefaulted(file, TIFFTAG_BITSPERSAMPLE, &bits);
    TIFFGetFieldDefaulted(file, TIFFTAG_SAMPLEFORMAT, &format);
    *page = (struct tiff_frames){.rows = rows, .columns = columns};
    if (samples != 1 || !find_type(format, bits, &page->type))
        return fail_input("%s has %d channels of %d bits; a frame is grey, with 8, 16, 32 or 64",
                          path, samples, bits);
    if (rows == 0 || columns == 0 || rows > SCAN_MOST_ROWS || columns > SCAN_MOST_COLUMNS)
        return fail_input("%s has %u rows and %u columns; the limits are %d and %d", path, rows,
                          columns, SCAN_MOST_ROWS, SCAN_MOST_COLUMNS);
    return STATUS_OK;
}

static status check_page(TIFF *file, const char *path, const struct tiff_frames *frames) {
    struct tiff_frames page;
    const status result = describe_page(file, path, &page);
    if (result ||
        (page.rows == frames->rows && page.columns == frames->columns && page.type == frames->type))
        return result;
    return fail_input("%s has a frame of %lld x %lld %s, unlike the %lld x %lld %s of %s", path,
                      (long long)page.rows, (long long)page.columns, sample_name(page.type),
                      (long long)frames->rows, (long long)frames->columns,
                      sample_name(frames->type), frames->files.names[0]);
}

/* ImageJ writes a stack above 4 GB as one page, with the rest of the frames behind it. */
static status check_imagej(TIFF *file, const char *path, int64_t pages) {
    const char *text = NULL;
    const bool is_imagej =
        TIFFGetField(file, TIFFTAG_IMAGEDESCRIPTION, &text) && strncmp(text, "ImageJ=", 7) == 0;
    const char *images = is_imagej ? strstr(text, "\nimages=") : NULL;
    const long long claimed = images ? strtoll(images + strlen("\nimages="), NULL, 10) : 0;
    return claimed <= pages ? STATUS_OK
                            : fail_input("%s is an ImageJ stack of %lld frames in %lld pages; save "
                                         "it as an image sequence",
                                         path, claimed, (long long)pages);
}

static status describe_file(struct tiff_frames *frames, int64_t index) {
    const char *path = frames->files.names[index];
    TIFF *file = NULL;
    status result = open_file(path, &file);
    if (result)
        return result;
    if (index == 0) {
        struct tiff_frames page;
        result = describe_page(file, path, &page);
        frames->rows = page.rows;
        frames->columns = page.columns;
        frames->type = page.type;
    }
    for (bool more = true; more && !result;) {
        result = ++frames->count > SCAN_MOST_FRAMES
                     ? fail_input("with %s there are more than %d frames", path, SCAN_MOST_FRAMES)
                     : check_page(file, path, frames);
        more = !TIFFLastDirectory(file);
        if (!result && more && !TIFFReadDirectory(file))
            result = damaged(path);
    }
    frames->starts[index + 1] = frames->count;
    if (!result)
        result = check_imagej(file, path, frames->count - frames->starts[index]);
    TIFFClose(file);
    return result;
}

status tiff_describe(struct tiff_frames *frames) {
    TIFFSetErrorHandler(note_error);
    /* Cameras add tags of their own, and libtiff warns of each. */
    TIFFSetWarningHandler(NULL);
    frames->starts = memory_zeroed(frames->files.count + 1, sizeof *frames->starts);
    status result = frames->starts ? STATUS_OK : fail_memory("a list of files");
    for (int64_t i = 0; i < frames->files.count && !result; i++)
        result = describe_file(frames, i);
    return result;
}

static bool read_strips(TIFF *file, const struct tiff_frames *frames, char *pixels) {
    uint32_t height = 0;
    TIFFGetFieldDefaulted(file, TIFFTAG_ROWSPERSTRIP, &height);
    const int64_t line = frames->columns * sample_bytes(frames->type);
    bool good = height > 0;
    for (int64_t row = 0; row < frames->rows && good; row += height) {
        const int64_t bytes = smaller(height, frames->rows - row) * line;
        good = TIFFReadEncodedStrip(file, (uint32_t)(row / height), pixels + row * line, bytes) ==
               bytes;
    }
    return good;
}

static bool read_tiles(TIFF *file, const struct tiff_frames *frames, char *pixels) {
    uint32_t height = 0;
    uint32_t width = 0;
    TIFFGetField(file, TIFFTAG_TILELENGTH, &height);
    TIFFGetField(file, TIFFTAG_TILEWIDTH, &width);
    const int64_t size = sample_bytes(frames->type);
    const int64_t bytes = TIFFTileSize(file);
    char *tile = bytes > 0 && bytes <= 4 * tiff_frame_bytes(frames) + 64 * MEBIBYTE
                     ? malloc((size_t)bytes)
                     : NULL;
    bool good = tile && height > 0 && width > 0;
    for (int64_t top = 0; top < frames->rows && good; top += height) {
        for (int64_t left = 0; left < frames->columns && good; left += width) {
            good = TIFFReadTile(file, tile, (uint32_t)left, (uint32_t)top, 0, 0) == bytes;
            for (int64_t row = top; row < smaller(top + height, frames->rows) && good; row++)
                memcpy(pixels + (row * frames->columns + left) * size,
                       tile + (row - top) * width * size,
                       (size_t)(smaller(width, frames->columns - left) * size));
        }
    }
    free(tile);
    return good;
}

status tiff_read_file(const struct tiff_frames *frames, int64_t index, char *buffer,
                      status (*take)(void *self, int64_t frame, const char *pixels), void *self) {
    const char *path = frames->files.names[index];
    TIFF *file = NULL;
    status result = open_file(path, &file);
    for (int64_t frame = frames->starts[index]; frame < frames->starts[index + 1] && !result;
         frame++) {
        result = frame == frames->starts[index] || TIFFReadDirectory(file)
                     ? check_page(file, path, frames)
                     : damaged(path);
        if (!result && !(TIFFIsTiled(file) ? read_tiles : read_strips)(file, frames, buffer))
            result = damaged(path);
        if (!result)
            result = take(self, frame, buffer);
    }
    if (file)
        TIFFClose(file);
    return result;
}

struct loading {
    const struct tiff_frames *frames;
    const char *path;
    struct stack *stack;
};

/* Each frame is a source, which keeps the name of its file. */
static status keep_frame(void *self, int64_t frame, const char *pixels) {
    const struct loading *loading = self;
    const struct tiff_frames *frames = loading->frames;
    const size_t bytes = (size_t)tiff_frame_bytes(frames);
    struct source source = {.path = strdup(loading->path),
                            .rank = 2,
                            .shape = {1, frames->rows, frames->columns},
                            .chunk = {1, frames->rows, frames->columns},
                            .type = frames->type,
                            .descriptor = -1,
                            .memory = malloc(bytes),
                            .owns_memory = true};
    if (!source.path || !source.memory) {
        source_close(&source);
        return fail_memory("TIFF frames");
    }
    memcpy(source.memory, pixels, bytes);
    const struct segment segment = {
        .origin = {frame}, .shape = {1, frames->rows, frames->columns}, .source = frame};
    const status result = stack_add_source(loading->stack, &source);
    return result ? result : stack_add_segment(loading->stack, &segment);
}

status tiff_load_stack(const char *text, struct stack *stack) {
    struct tiff_frames frames;
    struct scratch buffer = {0};
    status result = tiff_list(text, &frames);
    if (!result)
        result = tiff_check_names(&frames);
    if (!result)
        result = tiff_describe(&frames);
    *stack = (struct stack){.label = strdup(text),
                            .shape = {frames.count, frames.rows, frames.columns},
                            .rank = 3,
                            .order = {0, 1, 2},
                            .type = frames.type};
    if (!result)
        result = stack->label ? scratch_reserve(&buffer, tiff_frame_bytes(&frames))
                              : fail_memory("a name");
    for (int64_t i = 0; i < frames.files.count && !result; i++)
        result = tiff_read_file(&frames, i, buffer.data, keep_frame,
                                &(struct loading){&frames, frames.files.names[i], stack});
    scratch_free(&buffer);
    tiff_free(&frames);
    return result;
}
