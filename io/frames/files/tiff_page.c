#include "io/frames/files/tiff_page.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "core/text.h"
#include "io/frames/raw_source.h"

#include <stdio.h>
#include <stdlib.h>

static bool find_type(uint16_t format, uint16_t bits, enum sample_type *type) {
    static const uint16_t formats[] = {SAMPLEFORMAT_UINT, SAMPLEFORMAT_INT,    SAMPLEFORMAT_UINT,
                                       SAMPLEFORMAT_INT,  SAMPLEFORMAT_IEEEFP, SAMPLEFORMAT_UINT,
                                       SAMPLEFORMAT_INT,  SAMPLEFORMAT_IEEEFP, SAMPLEFORMAT_UINT,
                                       SAMPLEFORMAT_INT,  SAMPLEFORMAT_IEEEFP};
    *type = SAMPLE_UINT16;
    if (format == SAMPLEFORMAT_UINT && bits > 8 && bits < 16)
        return true;
    for (int candidate = SAMPLE_UINT8; candidate <= SAMPLE_FLOAT64; candidate++) {
        *type = (enum sample_type)candidate;
        if (formats[candidate] == format && 8 * sample_bytes(*type) == bits)
            return true;
    }
    return false;
}

static struct tiff_turn read_turn(TIFF *file) {
    uint16_t corner = ORIENTATION_TOPLEFT; /* where the first stored pixel belongs */
    TIFFGetField(file, TIFFTAG_ORIENTATION, &corner);
    return (struct tiff_turn){
        .transposes = corner >= ORIENTATION_LEFTTOP,
        .mirrors_rows = corner == ORIENTATION_BOTLEFT || corner == ORIENTATION_BOTRIGHT ||
                        corner == ORIENTATION_LEFTBOT || corner == ORIENTATION_RIGHTBOT,
        .mirrors_columns = corner == ORIENTATION_TOPRIGHT || corner == ORIENTATION_BOTRIGHT ||
                           corner == ORIENTATION_RIGHTTOP || corner == ORIENTATION_RIGHTBOT};
}

/* The text after "key=" in ImageJ's description; NULL if there is none. */
static const char *imagej_value(TIFF *file, const char *key) {
    const char *text = NULL;
    if (!TIFFGetField(file, TIFFTAG_IMAGEDESCRIPTION, &text) || strncmp(text, "ImageJ=", 7) != 0)
        return NULL;
    struct phrase start;
    const int length = snprintf(start.text, sizeof start.text, "\n%s=", key);
    const char *line = strstr(text, start.text);
    return line ? line + length : NULL;
}

int64_t tiff_page_imagej_count(TIFF *file, const char *key) {
    const char *value = imagej_value(file, key);
    return value ? strtoll(value, NULL, 10) : 0;
}

/* True if each entry of the colour map is the grey of its own number, to one part in 256. */
static bool has_plain_palette(TIFF *file, uint16_t bits) {
    const uint16_t *colours[3] = {NULL};
    if (bits > 16 || !TIFFGetField(file, TIFFTAG_COLORMAP, &colours[0], &colours[1], &colours[2]))
        return false;
    for (int channel = 0; channel < 3; channel++)
        for (int i = 0; i < 1 << bits; i++)
            if (abs(colours[channel][i] - (i << (16 - bits))) > 256)
                return false;
    return true;
}

static bool has_oblong_pixels(TIFF *file) {
    float across = 0;
    float down = 0;
    TIFFGetField(file, TIFFTAG_XRESOLUTION, &across);
    TIFFGetField(file, TIFFTAG_YRESOLUTION, &down);
    return across > 0 && down > 0 && fabsf(across / down - 1) > 0.01F;
}

static const char *find_unused_tag(TIFF *file, uint16_t photometric, uint16_t bits) {
    if (photometric == PHOTOMETRIC_PALETTE && !has_plain_palette(file, bits))
        return "has a colour map, which is not applied; its values are taken as they are stored";
    if (photometric != PHOTOMETRIC_MINISBLACK && photometric != PHOTOMETRIC_MINISWHITE &&
        photometric != PHOTOMETRIC_PALETTE)
        return "is not marked as grey by its PhotometricInterpretation; its values are taken as "
               "they are stored";
    if (imagej_value(file, "cf"))
        return "has a calibration function of ImageJ's, which is not applied; save it from ImageJ "
               "as 32-bit to have the calibrated values";
    const int imagej_axes = (tiff_page_imagej_count(file, "channels") > 1) +
                            (tiff_page_imagej_count(file, "slices") > 1) +
                            (tiff_page_imagej_count(file, "frames") > 1);
    if (imagej_axes > 1)
        return "is an ImageJ hyperstack; all its pages are taken as one series of frames";
    if (has_oblong_pixels(file))
        return "has an XResolution and a YResolution that differ, but its pixels are taken as "
               "square";
    return NULL;
}

status tiff_page_describe(TIFF *file, const char *path, bool turns, struct tiff_page *page) {
    uint32_t rows = 0;
    uint32_t columns = 0;
    uint32_t depth = 1;
    uint16_t samples = 0;
    uint16_t bits = 0;
    uint16_t format = 0;
    uint16_t photometric = PHOTOMETRIC_MINISBLACK;
    TIFFGetField(file, TIFFTAG_IMAGELENGTH, &rows);
    TIFFGetField(file, TIFFTAG_IMAGEWIDTH, &columns);
    TIFFGetField(file, TIFFTAG_IMAGEDEPTH, &depth);
    TIFFGetFieldDefaulted(file, TIFFTAG_SAMPLESPERPIXEL, &samples);
    TIFFGetFieldDefaulted(file, TIFFTAG_BITSPERSAMPLE, &bits);
    TIFFGetFieldDefaulted(file, TIFFTAG_SAMPLEFORMAT, &format);
    TIFFGetField(file, TIFFTAG_PHOTOMETRIC, &photometric);
    *page = (struct tiff_page){.stored_rows = rows,
                               .stored_columns = columns,
                               .bits = bits,
                               .turn = read_turn(file),
                               .unused_tag = find_unused_tag(file, photometric, bits)};
    page->has_orientation = tiff_turns(page->turn);
    if (!turns)
        page->turn = (struct tiff_turn){0};
    if (samples != 1 || !find_type(format, bits, &page->type))
        return fail_input("%s has %d channels of %d bits; a frame is grey, with 8 to 16, 32 or 64",
                          path, samples, bits);
    if (depth > 1)
        return fail_input("%s has an ImageDepth of %u; save each frame as a page of its own", path,
                          depth);
    if (photometric != PHOTOMETRIC_MINISWHITE)
        return STATUS_OK;
    page->is_inverted = format != SAMPLEFORMAT_IEEEFP;
    if (!page->is_inverted)
        page->unused_tag = "is marked MinIsWhite, but floating-point numbers have no white to "
                           "count from; they are taken as they are stored";
    return STATUS_OK;
}

static int64_t page_bytes(const struct tiff_page *page) {
    return page->stored_rows * page->stored_columns * sample_bytes(page->type);
}

static void unpack(const struct tiff_page *page, char *pixels, int64_t rows, int64_t columns) {
    if (page->bits != 8 * sample_bytes(page->type))
        raw_unpack(pixels, rows, columns, page->bits);
}

static bool read_strips(TIFF *file, const struct tiff_page *page, char *pixels) {
    uint32_t height = 0;
    TIFFGetFieldDefaulted(file, TIFFTAG_ROWSPERSTRIP, &height);
    const int64_t line = page->stored_columns * sample_bytes(page->type);
    bool good = height > 0;
    for (int64_t row = 0; row < page->stored_rows && good; row += height) {
        const int64_t rows = smaller(height, page->stored_rows - row);
        const int64_t bytes = rows * divide_up(page->stored_columns * page->bits, 8);
        good = TIFFReadEncodedStrip(file, (uint32_t)(row / height), pixels + row * line, bytes) ==
               bytes;
        if (good)
            unpack(page, pixels + row * line, rows, page->stored_columns);
    }
    return good;
}

static bool read_tiles(TIFF *file, const struct tiff_page *page, char *pixels) {
    uint32_t height = 0;
    uint32_t width = 0;
    TIFFGetField(file, TIFFTAG_TILELENGTH, &height);
    TIFFGetField(file, TIFFTAG_TILEWIDTH, &width);
    const int64_t size = sample_bytes(page->type);
    const int64_t bytes = TIFFTileSize(file);
    const bool is_plausible = bytes > 0 && bytes <= 4 * page_bytes(page) + 64 * MEBIBYTE;
    char *tile = is_plausible ? memory_zeroed((int64_t)height * width, (size_t)size) : NULL;
    bool good = tile && height > 0 && width > 0;
    for (int64_t top = 0; top < page->stored_rows && good; top += height) {
        for (int64_t left = 0; left < page->stored_columns && good; left += width) {
            good = TIFFReadTile(file, tile, (uint32_t)left, (uint32_t)top, 0, 0) == bytes;
            unpack(page, tile, height, width);
            for (int64_t row = top; row < smaller(top + height, page->stored_rows) && good; row++)
                memcpy(pixels + (row * page->stored_columns + left) * size,
                       tile + (row - top) * width * size,
                       (size_t)(smaller(width, page->stored_columns - left) * size));
        }
    }
    free(tile);
    return good;
}

static void make_upright(const struct tiff_page *page, const char *stored, char *pixels) {
    const int64_t size = sample_bytes(page->type);
    const int64_t rows = tiff_page_rows(page);
    const int64_t columns = tiff_page_columns(page);
    for (int64_t row = 0; row < rows; row++) {
        const int64_t y = page->turn.mirrors_rows ? rows - 1 - row : row;
        for (int64_t column = 0; column < columns; column++) {
            const int64_t x = page->turn.mirrors_columns ? columns - 1 - column : column;
            const int64_t from = page->turn.transposes ? x * rows + y : y * columns + x;
            memcpy(pixels + (row * columns + column) * size, stored + from * size, (size_t)size);
        }
    }
}

static bool read_as_stored(TIFF *file, const struct tiff_page *page, char *pixels) {
    return TIFFIsTiled(file) ? read_tiles(file, page, pixels) : read_strips(file, page, pixels);
}

bool tiff_page_read(TIFF *file, const struct tiff_page *page, char *pixels) {
    if (!tiff_turns(page->turn))
        return read_as_stored(file, page, pixels);
    char *stored = malloc((size_t)page_bytes(page));
    const bool good = stored && read_as_stored(file, page, stored);
    if (good)
        make_upright(page, stored, pixels);
    free(stored);
    return good;
}
