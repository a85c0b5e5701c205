#include "io/frames/files/frame_files.h"

#include "core/data/scan.h"
#include "io/file/files.h"
#include "io/frames/workers.h"

#include <glob.h>
#include <stdlib.h>
#include <unistd.h>

/* Reading a header mostly waits for the file system, so this need not be the number of cores. */
enum { MOST_THREADS = 8, FILES_FOR_A_THREAD = 64 };

bool frame_files_is_pattern(const char *text) {
    return strpbrk(text, "*?[") && access(text, F_OK) != 0;
}

bool frame_files_are_named(const char *text) {
    return image_format_of(text) || path_is_folder(text) || frame_files_is_pattern(text);
}

static bool is_frame_name(const char *name) {
    return *name != '.' && image_format_of(name);
}

static status list_folder(const char *folder, struct name_list *paths) {
    struct name_list names;
    status result = folder_list(folder, &names);
    for (int64_t i = 0; i < names.count && !result; i++) {
        if (!is_frame_name(names.names[i]))
            continue;
        char *path = path_join(folder, names.names[i]);
        result = path ? name_list_add(paths, path) : fail_memory("a path");
        free(path);
    }
    name_list_free(&names);
    return result;
}

static status list_pattern(const char *pattern, struct name_list *paths) {
    glob_t found = {0};
    status result = STATUS_OK;
    if (glob(pattern, GLOB_NOSORT, NULL, &found) == GLOB_NOSPACE)
        result = fail_memory("a list of files");
    for (size_t i = 0; i < found.gl_pathc && !result; i++)
        if (is_frame_name(path_name(found.gl_pathv[i])))
            result = name_list_add(paths, found.gl_pathv[i]);
    globfree(&found);
    name_list_sort(paths);
    return result;
}

status frame_files_list(const char *text, struct name_list *names) {
    if (path_is_folder(text))
        return list_folder(text, names);
    if (frame_files_is_pattern(text))
        return list_pattern(text, names);
    return name_list_add(names, text);
}

status frame_files_refuse_none(const char *text) {
    if (path_is_folder(text))
        return fail_input("%s has no .tif, .edf or .fits files", text);
    return fail_input("%s matches no .tif, .edf or .fits files%s", text,
                      *text == '/' ? ""
                                   : "; a pattern starts from the working folder, so give the "
                                     "files' folder too");
}

struct describing {
    const struct frame_files *files;
    bool turns;
};

static status describe_file(const void *self, int64_t index, struct buffers *own) {
    (void)own;
    const struct describing *describing = self;
    const char *path = describing->files->names.names[index];
    const struct image_format *format = image_format_of(path);
    if (!format)
        return fail_input("%s is not named as a TIFF, EDF or FITS file", path);
    return format->describe(path, describing->turns, &describing->files->images[index]);
}

static bool are_alike(const struct raw_layout *a, const struct raw_layout *b) {
    return a->shape[1] == b->shape[1] && a->shape[2] == b->shape[2] && a->type == b->type;
}

/* The first file may be the odd one. */
static int64_t find_usual(const struct frame_files *files) {
    const bool next_agree = files->names.count > 2 && are_alike(&files->images[1].list->layout,
                                                                &files->images[2].list->layout);
    return next_agree ? 1 : 0;
}

static status check_alike(const struct frame_files *files) {
    const int64_t model = find_usual(files);
    const struct raw_layout *usual = &files->images[model].list->layout;
    int64_t frames = 0;
    for (int64_t i = 0; i < files->names.count; i++) {
        for (int64_t k = 0; k < files->images[i].count; k++) {
            const struct raw_layout *layout = &files->images[i].list[k].layout;
            if (!are_alike(layout, usual))
                return fail_input(
                    "%s has a frame of %lld x %lld %s, unlike the %lld x %lld %s of %s",
                    files->names.names[i], (long long)layout->shape[1], (long long)layout->shape[2],
                    sample_name(layout->type), (long long)usual->shape[1],
                    (long long)usual->shape[2], sample_name(usual->type),
                    files->names.names[model]);
        }
        frames += frame_files_count(&files->images[i]);
        if (frames > SCAN_MOST_FRAMES)
            return fail_input("with %s there are more than %d frames", files->names.names[i],
                              SCAN_MOST_FRAMES);
    }
    return STATUS_OK;
}

status frame_files_describe(struct frame_files *files, bool turns) {
    const int64_t count = files->names.count;
    if (count == 0)
        return STATUS_OK;
    files->images = memory_zeroed(count, sizeof *files->images);
    if (!files->images)
        return fail_memory("a list of files");
    const struct describing describing = {.files = files, .turns = turns};
    const status result =
        workers_run((struct range){.stop = count},
                    smaller(MOST_THREADS, count / FILES_FOR_A_THREAD), describe_file, &describing);
    return result ? result : check_alike(files);
}

int64_t frame_files_count(const struct images *images) {
    int64_t frames = 0;
    for (int64_t k = 0; k < images->count; k++)
        frames += images->list[k].layout.shape[0];
    return frames;
}

static status add_image(const char *path, struct image image, bool inverts, struct stack *stack) {
    if (inverts)
        image.layout.toggled_bits ^= image.inverting_bits;
    stack->has_orientation |= image.has_orientation;
    struct frame_source source;
    status result = image_source_open(path, &image, &source);
    if (!result)
        result = stack_add_frames(stack, &source);
    frame_source_close(&source);
    return result;
}

status frame_files_stack(const struct frame_files *files, bool inverts, struct stack *stack) {
    *stack = (struct stack){0};
    status result = STATUS_OK;
    for (int64_t i = 0; i < files->names.count; i++)
        for (int64_t k = 0; k < files->images[i].count && !result; k++)
            result = add_image(files->names.names[i], files->images[i].list[k], inverts, stack);
    return result;
}

void frame_files_free(struct frame_files *files) {
    for (int64_t i = 0; i < files->names.count && files->images; i++)
        free(files->images[i].list);
    free(files->images);
    name_list_free(&files->names);
    *files = (struct frame_files){0};
}
