#include "io/volume/check/tiff_survey.h"

#include "io/file/claim.h"
#include "io/file/files.h"
#include "io/volume/stores/tiff_volume.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <tiffio.h>
#include <unistd.h>

/* One file, and what it should hold. */
struct expectation {
    const char *path;
    const struct volume *volume;
    bool is_stack;
    struct range slices;
    int64_t offset; /* of the first slice's pixels */
};

/* libtiff's first objection to the current page. */
static char objection[256];

__attribute__((format(printf, 2, 0))) static void note_error(const char *module, const char *format,
                                                             va_list values) {
    (void)module;
    if (!*objection)
        vsnprintf(objection, sizeof objection, format, values);
}

/* libtiff guesses a strip's length where the tag is wrong, and only warns. Other readers fail. */
__attribute__((format(printf, 2, 0))) static void note_warning(const char *module,
                                                               const char *format, va_list values) {
    if (strstr(format, "StripByteCounts"))
        note_error(module, format, values);
}

static bool has_short(TIFF *file, uint32_t tag, int expected) {
    uint16_t value = 0;
    return TIFFGetFieldDefaulted(file, tag, &value) && value == expected;
}

static bool has_long(TIFF *file, uint32_t tag, int64_t expected) {
    uint32_t value = 0;
    return TIFFGetFieldDefaulted(file, tag, &value) && value == expected;
}

static bool has_strip_value(TIFF *file, uint32_t tag, int64_t expected) {
    const uint64_t *values = NULL;
    return TIFFGetField(file, tag, &values) && values && values[0] == (uint64_t)expected;
}

/* What is wrong with the current page; NULL if nothing is. */
static const char *page_fault(TIFF *file, const struct volume *volume, int64_t pixels,
                              int64_t file_bytes) {
    const int format = volume_top_level(volume->type) > 0 ? SAMPLEFORMAT_UINT : SAMPLEFORMAT_IEEEFP;
    if (!has_long(file, TIFFTAG_IMAGEWIDTH, volume->columns) ||
        !has_long(file, TIFFTAG_IMAGELENGTH, volume->rows))
        return "has the wrong size";
    if (!has_short(file, TIFFTAG_BITSPERSAMPLE, 8 * (int)sample_bytes(volume->type)) ||
        !has_short(file, TIFFTAG_SAMPLEFORMAT, format) ||
        !has_short(file, TIFFTAG_SAMPLESPERPIXEL, 1) ||
        !has_short(file, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK) ||
        !has_short(file, TIFFTAG_COMPRESSION, COMPRESSION_NONE) ||
        !has_short(file, TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT) ||
        !has_short(file, TIFFTAG_FILLORDER, FILLORDER_MSB2LSB) || TIFFIsBigEndian(file))
        return "has the wrong type of pixels";
    if (pixels + volume_slice_bytes(volume) > file_bytes)
        return "is cut short";
    if (*objection || TIFFIsTiled(file) || TIFFNumberOfStrips(file) != 1 ||
        !has_strip_value(file, TIFFTAG_STRIPOFFSETS, pixels) ||
        !has_strip_value(file, TIFFTAG_STRIPBYTECOUNTS, volume_slice_bytes(volume)))
        return "has the wrong offset or length for its pixels";
    return NULL;
}

static int64_t described_count(const char *description, const char *key) {
    const char *line = strstr(description, key);
    return line ? strtoll(line + strlen(key), NULL, 10) : 0;
}

/* ImageJ and tifffile take the stack's shape from the first page's description. */
static bool describes_stack(TIFF *file, const struct volume *volume) {
    const char *text = NULL;
    return TIFFGetField(file, TIFFTAG_IMAGEDESCRIPTION, &text) &&
           described_count(text, "\nimages=") == volume_count(volume) &&
           described_count(text, "\nslices=") == volume->slices &&
           described_count(text, "\nframes=") == volume->times;
}

static void walk_pages(TIFF *file, const struct expectation *expected, int64_t file_bytes,
                       struct damage *damage) {
    const struct volume *volume = expected->volume;
    const struct range slices = expected->slices;
    for (int64_t slice = slices.start; slice < slices.stop; slice++) {
        const long long page = slice - slices.start;
        if (page > 0 && !TIFFReadDirectory(file)) {
            status_set_message("the pages of %s break off after %lld of %lld", expected->path, page,
                               (long long)range_length(slices));
            damage_note(damage, DAMAGE_LOST, (struct range){.start = slice, .stop = slices.stop});
            return;
        }
        const int64_t pixels = expected->offset + page * volume_slice_bytes(volume);
        const char *fault = page_fault(file, volume, pixels, file_bytes);
        if (!fault && page == 0 && expected->is_stack && !describes_stack(file, volume))
            fault = "describes a stack of another shape";
        if (!fault && slice + 1 == slices.stop && !TIFFLastDirectory(file))
            fault = "should be the last, but points to another";
        if (fault) {
            status_set_message("page %lld of %s %s", page, expected->path, fault);
            damage_note(damage, DAMAGE_LOST, (struct range){.start = slice, .stop = slice + 1});
        }
        *objection = '\0';
    }
}

static void open_and_walk(const struct expectation *expected, struct damage *damage) {
    const char *path = expected->path;
    const struct range first = {.start = expected->slices.start,
                                .stop = expected->slices.start + 1};
    int descriptor = -1;
    int64_t bytes = 0;
    if (file_open_regular(path, &descriptor, &bytes)) {
        damage_note(damage, damage_of_unreadable(path, "II"), expected->slices);
        return;
    }
    *objection = '\0';
    /* Not mapped, and with the strips as they are stored. */
    TIFF *file = TIFFFdOpen(descriptor, path, "rmc");
    if (!file) {
        close(descriptor);
        status_set_message("no page of %s can be opened (%s)", path, objection);
        damage_note(damage, damage_of_unreadable(path, "II"), first);
        return;
    }
    walk_pages(file, expected, bytes, damage);
    TIFFClose(file);
    /* A TIFF that opens, but does not begin as ours do, was saved by another program. */
    if (!tiff_head_is_there(path, expected->volume)) {
        status_set_message("%s does not begin as recon_mpi wrote it", path);
        damage_note(damage, DAMAGE_FOREIGN, first);
    }
}

static void survey_file(const struct expectation *expected, struct damage *damage) {
    const TIFFErrorHandler on_error = TIFFSetErrorHandler(note_error);
    const TIFFErrorHandler on_warning = TIFFSetWarningHandler(note_warning);
    open_and_walk(expected, damage);
    TIFFSetErrorHandler(on_error);
    TIFFSetWarningHandler(on_warning);
}

void tiff_survey_stack(const char *path, const struct volume *volume, int64_t offset,
                       struct damage *damage) {
    const struct expectation expected = {.path = path,
                                         .volume = volume,
                                         .is_stack = true,
                                         .slices = {.start = 0, .stop = volume_count(volume)},
                                         .offset = offset};
    survey_file(&expected, damage);
}

/* A reader takes every slice's file that it finds. */
static void count_files(const char *folder, int64_t count, struct damage *damage) {
    struct name_list names;
    int64_t found = 0;
    folder_list(folder, &names);
    for (int64_t i = 0; i < names.count; i++)
        found += name_matches(names.names[i], SLICE_PREFIX, SLICE_ENDING);
    name_list_free(&names);
    if (found <= count)
        return;
    status_set_message("%s holds %lld files of slices, and should hold %lld", folder,
                       (long long)found, (long long)count);
    damage_note(damage, DAMAGE_ALTERED, (struct range){0});
}

void tiff_survey_folder(const char *folder, const struct volume *volume, struct range slices,
                        struct damage *damage) {
    assert(slices.start >= 0 && slices.stop <= volume_count(volume));
    for (int64_t slice = slices.start; slice < slices.stop; slice++) {
        char *path = tiff_slice_path(folder, volume, slice);
        const struct expectation expected = {.path = path ? path : "",
                                             .volume = volume,
                                             .slices = {.start = slice, .stop = slice + 1},
                                             .offset = TIFF_SLICE_OFFSET};
        survey_file(&expected, damage);
        free(path);
        if (slice + 1 == volume_count(volume))
            count_files(folder, volume_count(volume), damage);
    }
}
