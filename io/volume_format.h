/* The HDF5 layout of a volume; share/doc/output.md describes it. */
#ifndef IO_VOLUME_FORMAT_H
#define IO_VOLUME_FORMAT_H

#include "core/volume.h"
#include "io/h5.h"

#define VOLUME_DATASET "/exchange/data"
enum { VOLUME_FORMAT_VERSION = 1 };

/* How the output was made: the texts under /process. */
struct record {
    const char *version, *command;
    const char *asked, *resolved, *input; /* JSON */
};

/* False on failure. */
bool record_write(hid_t file, const struct record *record);

/* The ending of its name picks an output's format; this refuses one that picks none. */
status volume_check_name(const char *path);

/* Adds the attributes and the record to a new file. False on failure. */
bool volume_describe(hid_t file, hid_t dataset, const struct volume *volume,
                     const struct record *record);

/* Makes a file that holds the whole volume, as yet unwritten, from `offset` on. */
status volume_create_single(const char *path, const struct volume *volume,
                            const struct record *record, int64_t alignment, int64_t *offset);

/* The settings that an earlier output was asked for, as JSON, newly allocated. `*asked` is NULL if
 * the file is not HDF5 at all. */
status volume_read_asked(const char *path, char **asked);

#endif
