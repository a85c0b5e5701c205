#include "io/frames/tiff_frames.h"

#include "core/data/scan.h"
#include "core/numbers.h"
#include "core/observer.h"
#include "core/text.h"
#include "io/file/files.h"
#include "io/frames/files/tiff_page.h"
#include "io/frames/memory_source.h"

#include <assert.h>
#include <ctype.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_pattern(const char *text) {
    return strpbrk(text, "*?[") && access(text, F_OK) != 0;
}

bool tiff_names_frames(const char *text) {
    return path_is_tiff_name(text) || path_is_folder(text) || is_pattern(text);
}

static status list_folder(const char *path, struct name_list *files) {
    struct name_list names;
    status result = folder_list(path, &names);
    for (int64_t i = 0; i < names.count && !result; i++) {
        if (*names.names[i] == '.' || !path_is_tiff_name(names.names[i]))
            continue;
        char *file = path_join(path, names.names[i]);
        result = file ? name_list_add(files, file) : fail_memory("a path");
        free(file);
    }
    name_list_free(&names);
    return result;
}

static status list_pattern(const char *pattern, struct name_list *files) {
    glob_t found = {0};
    status result = glob(pattern, GLOB_NOSORT, NULL, &found) == GLOB_NOSPACE
                        ? fail_memory("a list of files")
                        : STATUS_OK;
    for (size_t i = 0; i < found.gl_pathc && !result; i++)
        if (path_is_tiff_name(found.gl_pathv[i]))
            result = name_list_add(files, found.gl_pathv[i]);
    globfree(&found);
    return result;
}

static status list_files(const char *text, struct name_list *files) {
    if (path_is_folder(text))
        return list_folder(text, files);
    if (is_pattern(text))
        return list_pattern(text, files);
    return name_list_add(files, text);
}

status tiff_list(const char *text, struct tiff_frames *frames) {
    *frames = (struct tiff_frames){0};
    const status result = list_files(text, &frames->files);
    name_list_sort(&frames->files);
    if (!result && frames->files.count == 0 && !path_is_folder(text))
        return fail_input("%s matches no .tif or .tiff files%s", text,
                          *text == '/' ? ""
                                       : "; a pattern starts from the working folder, so "
                                         "give the files' folder too");
    if (!result && frames->files.count == 0)
        return fail_input("%s has no .tif or .tiff files", text);
    return result;
}

static bool differ_only_in_numbers(const char *a, const char *b) {
    for (;; a++, b++) {
        a += strspn(a, "0123456789");
        b += strspn(b, "0123456789");
        if (tolower((unsigned char)*a) != tolower((unsigned char)*b))
            return false;
        /* The endings need not match. */
        if (!*a || (*a == '.' && !strchr(a + 1, '.') && !strchr(b + 1, '.')))
            return true;
    }
}

status tiff_check_names(const struct tiff_frames *frames) {
    char *const *names = frames->files.names;
    for (int64_t i = 1; i < frames->files.count; i++)
        if (!differ_only_in_numbers(path_name(names[0]), path_name(names[i])))
            return fail_input("%s and %s do not belong to one series. Name flats and darks with "
                              "--flats and --darks, "
                              "and pick files with a quoted pattern such as 'scan/tomo_*.tif'",
                              names[0], names[i]);
    return STATUS_OK;
}

void tiff_free(struct tiff_frames *frames) {
    name_list_free(&frames->files);
    free(frames->starts);
    *frames = (struct tiff_frames){0};
}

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
    if (result)
        return result;
    /* Not mapped, so that a file that shrinks is an error and no SIGBUS. */
    *file = TIFFFdOpen(descriptor, path, "rm");
    if (*file)
        return STATUS_OK;
    close(descriptor);
    return damaged(path);
}

/* The current page, as the caller wants it read. */
static status describe_page(TIFF *file, const char *path, const struct tiff_frames *frames,
                            struct tiff_page *page) {
    const status result = tiff_page_describe(file, path, true, page);
    if (result)
        return result;
    if (frames->rules.ignores_orientation)
        page->turn = (struct tiff_turn){.mirrors_rows = frames->rules.mirrors_rows,
                                        .mirrors_columns = frames->rules.mirrors_columns};
    page->is_inverted &= !frames->rules.ignores_inversion;
    const long long rows = tiff_page_rows(page);
    const long long columns = tiff_page_columns(page);
    if (rows == 0 || columns == 0 || rows > SCAN_MOST_ROWS || columns > SCAN_MOST_COLUMNS)
        return fail_input("%s has %lld rows and %lld columns; the limits are %d and %d", path, rows,
                          columns, SCAN_MOST_ROWS, SCAN_MOST_COLUMNS);
    const bool is_like_first =
        rows == frames->rows && columns == frames->columns && page->type == frames->type;
    if (frames->count == 0 || is_like_first)
        return STATUS_OK;
    return fail_input("%s has a frame of %lld x %lld %s, unlike the %lld x %lld %s of %s", path,
                      rows, columns, sample_name(page->type), (long long)frames->rows,
                      (long long)frames->columns, sample_name(frames->type),
                      frames->files.names[0]);
}

static status count_page(struct observer *observer, TIFF *file, const char *path,
                         struct tiff_frames *frames, const char **named_tag) {
    struct tiff_page page;
    const status result = describe_page(file, path, frames, &page);
    if (result)
        return result;
    if (++frames->count > SCAN_MOST_FRAMES)
        return fail_input("with %s there are more than %d frames", path, SCAN_MOST_FRAMES);
    frames->rows = tiff_page_rows(&page);
    frames->columns = tiff_page_columns(&page);
    frames->type = page.type;
    frames->has_orientation |= page.has_orientation;
    frames->is_inverted |= page.is_inverted;
    if (page.unused_tag && page.unused_tag != *named_tag) {
        log_warning(observer, "%s %s", path, page.unused_tag);
        *named_tag = page.unused_tag;
    }
    return STATUS_OK;
}

/* ImageJ writes a stack above 4 GB as one page, with the rest of the frames behind it. */
static status check_imagej(TIFF *file, const char *path, int64_t pages) {
    const long long claimed = tiff_page_imagej_count(file, "images");
    if (claimed <= pages)
        return STATUS_OK;
    return fail_input("%s is an ImageJ stack of %lld frames in %lld pages; save "
                      "it as an image sequence",
                      path, claimed, (long long)pages);
}

static status describe_file(struct observer *observer, struct tiff_frames *frames, int64_t index,
                            const char **named_tag) {
    const char *path = frames->files.names[index];
    TIFF *file = NULL;
    status result = open_file(path, &file);
    if (result)
        return result;
    for (bool more = true; more && !result;) {
        result = count_page(observer, file, path, frames, named_tag);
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

status tiff_describe(struct observer *observer, struct tiff_frames *frames) {
    TIFFSetErrorHandler(note_error);
    /* Cameras add tags of their own, and libtiff warns of each. */
    TIFFSetWarningHandler(NULL);
    frames->starts = memory_zeroed(frames->files.count + 1, sizeof *frames->starts);
    status result = frames->starts ? STATUS_OK : fail_memory("a list of files");
    const char *named_tag = NULL;
    for (int64_t i = 0; i < frames->files.count && !result; i++)
        result = describe_file(observer, frames, i, &named_tag);
    return result;
}

status tiff_read_file(const struct tiff_frames *frames, int64_t index, char *buffer,
                      status (*take)(void *self, int64_t frame, const char *pixels), void *self) {
    assert(frames->starts && index >= 0 && index < frames->files.count);
    const char *path = frames->files.names[index];
    TIFF *file = NULL;
    status result = open_file(path, &file);
    for (int64_t frame = frames->starts[index]; frame < frames->starts[index + 1] && !result;
         frame++) {
        struct tiff_page page = {0};
        const bool has_page = frame == frames->starts[index] || TIFFReadDirectory(file);
        result = has_page ? describe_page(file, path, frames, &page) : damaged(path);
        if (!result && !tiff_page_read(file, &page, buffer))
            result = damaged(path);
        for (int64_t i = 0; !result && page.is_inverted && i < tiff_frame_bytes(frames); i++)
            buffer[i] = (char)~buffer[i];
        if (!result)
            result = take(self, frame, buffer);
    }
    if (file)
        TIFFClose(file);
    return result;
}

status tiff_typical_value(const struct tiff_frames *frames, double *mean) {
    assert(frames->count > 0);
    const char *path = frames->files.names[frames->files.count / 2];
    TIFF *file = NULL;
    struct tiff_page page = {0};
    struct scratch buffer = {0};
    status result = scratch_reserve(&buffer, tiff_frame_bytes(frames));
    if (!result)
        result = open_file(path, &file);
    if (!result)
        result = describe_page(file, path, frames, &page);
    if (!result && !tiff_page_read(file, &page, buffer.data))
        result = damaged(path);
    for (int64_t i = 0; !result && page.is_inverted && i < tiff_frame_bytes(frames); i++)
        buffer.data[i] = (char)~buffer.data[i];
    const int64_t pixels = frames->rows * frames->columns;
    *mean = 0;
    for (int64_t i = 0; i < pixels && !result; i++)
        *mean += sample_load(frames->type, buffer.data, i) / (double)pixels;
    if (file)
        TIFFClose(file);
    scratch_free(&buffer);
    return result;
}

void tiff_warn_of_inversion(struct observer *observer, const struct tiff_frames *frames) {
    if (frames->is_inverted)
        log_warning(observer,
                    "%s is marked MinIsWhite, so its values are inverted. If they are plain counts "
                    "that were only meant to be shown inverted, `tiffset -s 262 1` mends each file",
                    frames->files.names[0]);
}

struct loading {
    const struct tiff_frames *frames;
    const char *path;
    struct stack *stack;
};

/* Each frame is a source, which keeps the name of its file. */
static status keep_frame(void *self, int64_t frame, const char *pixels) {
    (void)frame;
    const struct loading *loading = self;
    const struct tiff_frames *frames = loading->frames;
    const size_t bytes = (size_t)tiff_frame_bytes(frames);
    const struct memory_frames page = {.data = malloc(bytes),
                                       .is_owned = true,
                                       .shape = {1, frames->rows, frames->columns},
                                       .type = frames->type,
                                       .path = loading->path};
    if (!page.data)
        return fail_memory("TIFF frames");
    memcpy(page.data, pixels, bytes);
    struct frame_source source;
    status result = memory_source_open(&page, &source);
    if (!result)
        result = stack_add_frames(loading->stack, &source);
    frame_source_close(&source);
    return result;
}

status tiff_load_stack(struct observer *observer, const char *text, struct tiff_rules rules,
                       struct stack *stack) {
    struct tiff_frames frames;
    struct scratch buffer = {0};
    status result = tiff_list(text, &frames);
    frames.rules = rules;
    if (!result)
        result = tiff_check_names(&frames);
    if (!result)
        result = tiff_describe(observer, &frames);
    if (!result)
        tiff_warn_of_inversion(observer, &frames);
    *stack = (struct stack){.label = strdup(text), .has_orientation = frames.has_orientation};
    if (!result)
        result = stack->label ? scratch_reserve(&buffer, tiff_frame_bytes(&frames))
                              : fail_memory("a name");
    for (int64_t i = 0; i < frames.files.count && !result; i++)
        result = tiff_read_file(
            &frames, i, buffer.data, keep_frame,
            &(struct loading){.frames = &frames, .path = frames.files.names[i], .stack = stack});
    scratch_free(&buffer);
    tiff_free(&frames);
    return result;
}
