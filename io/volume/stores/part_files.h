/* A volume in part files under one virtual dataset. The parts are HDF5 files of consecutive slices,
 * in a folder beside the main file, which names them by relative paths. No call is collective. */
#ifndef IO_VOLUME_STORES_PART_FILES_H
#define IO_VOLUME_STORES_PART_FILES_H

#include "core/numbers.h"
#include "io/volume/volume_format.h"

/* A reader opens every part at once, and past its limit on open files silently reads zeros. */
enum { MOST_PARTS = 128 };

/* The same on every rank, and for any number of ranks. */
struct parts {
    char folder[256]; /* its name only: new for each run, so old parts are never overwritten */
    int64_t slices_each, count;
};

status parts_plan(const char *output, const struct volume *volume, struct parts *parts);

static inline void parts_cut(const struct volume *volume, int64_t slices_each,
                             struct parts *parts) {
    parts->slices_each = slices_each;
    parts->count = divide_up(volume_count(volume), slices_each);
}

static inline struct range parts_slices(const struct parts *parts, const struct volume *volume,
                                        int64_t part) {
    return (struct range){part * parts->slices_each,
                          smaller((part + 1) * parts->slices_each, volume_count(volume))};
}

/* A part as a volume of its own, which has no axis of time. */
static inline struct volume parts_volume(const struct parts *parts, const struct volume *volume,
                                         int64_t part) {
    struct volume own = *volume;
    own.times = 0;
    own.slices = range_length(parts_slices(parts, volume, part));
    return own;
}

/* Newly allocated; NULL when out of memory. */
char *parts_path(const char *output, const struct parts *parts, int64_t part);

/* Makes the main file at `partial`. */
status parts_create_main(const char *partial, const struct parts *parts,
                         const struct volume *volume, const struct record *record);
/* After the main file, so that there is no folder which nothing names. */
status parts_make_folder(const char *output, const struct parts *parts);
/* Makes one part, as yet unwritten from `offset` on. */
status parts_create_one(const char *path, const struct parts *parts, const struct volume *volume,
                        int64_t part, int64_t *offset);
/* The same with a dataset of deflated chunks, as yet with none. */
status parts_create_chunked(const char *path, const struct parts *parts,
                            const struct volume *volume, int64_t part);

void parts_sync_folder(const char *output, const struct parts *parts);

/* Finds the folder of parts that the HDF5 file at `path` uses. It is "" unless that folder was made
 * for `output`: a copy of some other output must not take the original's parts with it. */
void parts_find(const char *path, const char *output, struct parts *parts);
/* The same for an output that is about to be replaced. If that is a link, the file behind it stays,
 * and so keeps its parts. */
void parts_find_replaced(const char *output, struct parts *parts);
/* Removes the part files and, if nothing else is in it, their folder. */
void parts_remove(const char *output, const struct parts *parts);

#endif
