#include "io/volume/stores/part_files.h"

#include "core/memory.h"
#include "core/text.h"
#include "io/file/bulk_file.h"
#include "io/hdf5/h5.h"
#include "io/hdf5/h5_items.h"
#include "io/hdf5/h5_read.h"
#include "io/hdf5/h5_write.h"
#include "io/volume/slice_chunks.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { TOKEN_LENGTH = 8 };

status parts_plan(const char *output, const struct volume *volume, struct parts *parts) {
    struct rlimit files = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_NOFILE, &files);
    const int64_t most =
        files.rlim_cur / 4 < MOST_PARTS ? larger(1, (int64_t)files.rlim_cur / 4) : MOST_PARTS;
    parts_cut(volume,
              larger(divide_up(volume_count(volume), most),
                     divide_up(MEBIBYTE, volume_slice_bytes(volume))),
              parts);
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    const uint32_t token =
        (uint32_t)now.tv_sec * 1000003U + (uint32_t)now.tv_nsec + (uint32_t)getpid();
    if (snprintf(parts->folder, sizeof parts->folder, "%s.parts-%0*x", path_name(output),
                 TOKEN_LENGTH, token) >= (int)sizeof parts->folder)
        return fail_input("the name of the output %s is too long for its folder of parts", output);
    return STATUS_OK;
}

static char *folder_path(const char *output, const struct parts *parts) {
    return text_format("%.*s%s", (int)(path_name(output) - output), output, parts->folder);
}

char *parts_path(const char *output, const struct parts *parts, int64_t part) {
    return text_format("%.*s%s/part_%04lld.h5", (int)(path_name(output) - output), output,
                       parts->folder, (long long)part);
}

/* In a time series, a part's slices may be several boxes of the volume. */
static bool map_part(hid_t properties, hid_t space, const struct parts *parts,
                     const struct volume *volume, int64_t part) {
    const struct range slices = parts_slices(parts, volume, part);
    const int64_t shape[3] = {range_length(slices), volume->rows, volume->columns};
    const int64_t first = slices.start * shape[1] * shape[2];
    char *relative = parts_path("", parts, part);
    char escaped[2 * PATH_MAX] = "";
    for (const char *letter = relative; letter && *letter; letter++)
        text_append(escaped, sizeof escaped, *letter == '%' ? "%%%c" : "%c", *letter);
    const hid_t from = h5_space_of(3, shape);
    bool good = relative != NULL;
    for (struct range run = {first, slices.stop * shape[1] * shape[2]};
         good && run.start < run.stop;) {
        const int64_t end = volume_select_box(space, false, run);
        volume_select_box(from, false, (struct range){run.start - first, end - first});
        good = H5Pset_virtual(properties, space, escaped, VOLUME_DATASET, from) >= 0;
        run.start = end;
    }
    h5_close(from);
    free(relative);
    return good;
}

status parts_create_main(const char *partial, const struct parts *parts,
                         const struct volume *volume, const struct record *record) {
    const hid_t file = h5_create_file(partial, 1);
    if (file < 0)
        return h5_finish_file(file, partial, false);
    int64_t shape[4];
    const int rank = volume_shape(volume, shape);
    const hid_t space = h5_space_of(rank, shape);
    const hid_t type = h5_type_of(volume->type);
    const hid_t properties = H5Pcreate(H5P_DATASET_CREATE);
    /* A lost part then reads as NaN, which shows, and not as an empty slice. */
    const float missing = volume_top_level(volume->type) > 0 ? 0 : NAN;
    bool good = H5Pset_fill_value(properties, H5T_NATIVE_FLOAT, &missing) >= 0;
    for (int64_t part = 0; part < parts->count && good; part++)
        good = map_part(properties, space, parts, volume, part);
    H5Sselect_all(space);
    const hid_t dataset =
        good ? h5_create_dataset(file, VOLUME_DATASET, type, space, properties) : -1;
    good = volume_describe(file, dataset, volume, record) &&
           h5_set_text(dataset, "parts_folder", parts->folder);
    h5_close(dataset);
    h5_close(properties);
    h5_close(type);
    h5_close(space);
    return h5_finish_file(file, partial, good);
}

status parts_make_folder(const char *output, const struct parts *parts) {
    char *folder = folder_path(output, parts);
    const status result =
        folder && (mkdir(folder, 0777) == 0 || errno == EEXIST)
            ? STATUS_OK
            : fail_run("cannot make the folder %s: %s", parts->folder, strerror(errno));
    free(folder);
    return result;
}

static status finish_part(hid_t file, const char *path, hid_t dataset, int64_t first_slice) {
    const bool good =
        dataset >= 0 && h5_set_numbers(dataset, "first_slice", H5T_NATIVE_INT64, 0, &first_slice);
    h5_close(dataset);
    return h5_finish_file(file, path, good);
}

status parts_create_one(const char *path, const struct parts *parts, const struct volume *volume,
                        int64_t part, int64_t *offset) {
    const struct range slices = parts_slices(parts, volume, part);
    const int64_t shape[3] = {range_length(slices), volume->rows, volume->columns};
    const hid_t file = h5_create_file(path, bulk_alignment(shape[0] * volume_slice_bytes(volume)));
    if (file < 0)
        return h5_finish_file(file, path, false);
    const hid_t dataset = h5_create_bulk(file, VOLUME_DATASET, volume->type, 3, shape, offset);
    return finish_part(file, path, dataset, slices.start);
}

status parts_create_chunked(const char *path, const struct parts *parts,
                            const struct volume *volume, int64_t part) {
    const struct volume own = parts_volume(parts, volume, part);
    const struct chunked_shape shape = chunked_shape_of(&own);
    const hid_t file = h5_create_file(path, 1);
    if (file < 0)
        return h5_finish_file(file, path, false);
    const hid_t dataset = chunk_tree_create_dataset(file, VOLUME_DATASET, &shape);
    return finish_part(file, path, dataset, parts_slices(parts, volume, part).start);
}

void parts_sync_folder(const char *output, const struct parts *parts) {
    char *folder = folder_path(output, parts);
    if (folder)
        path_sync(folder);
    free(folder);
}

void parts_find(const char *path, const char *output, struct parts *parts) {
    *parts = (struct parts){0};
    hid_t file;
    char *folder =
        h5_open_file(path, &file) ? NULL : h5_read_text(file, VOLUME_DATASET, "parts_folder");
    char *prefix = text_format("%s.parts-", path_name(output));
    const bool has_prefix = folder && prefix && strncmp(folder, prefix, strlen(prefix)) == 0;
    if (has_prefix && strlen(folder) == strlen(prefix) + TOKEN_LENGTH && !strchr(folder, '/'))
        snprintf(parts->folder, sizeof parts->folder, "%s", folder);
    free(prefix);
    free(folder);
    h5_close(file);
}

void parts_find_replaced(const char *output, struct parts *parts) {
    parts_find(output, output, parts);
    char *folder = folder_path(output, parts);
    if (!folder || (path_is_link(output) && !path_is_link(folder)))
        *parts = (struct parts){0};
    free(folder);
}

void parts_remove(const char *output, const struct parts *parts) {
    char *folder = parts->folder[0] ? folder_path(output, parts) : NULL;
    if (folder)
        folder_remove(folder, "part_", ".h5");
    free(folder);
}
