/* How an output was made: the texts under /process, the JSON file beside TIFF or MRC output, or
 * a part of a Zarr store's attributes. No call is collective. */
#ifndef IO_VOLUME_RECORD_H
#define IO_VOLUME_RECORD_H

#include "core/data/volume.h"
#include "core/status.h"
#include "io/hdf5/h5_library.h"
#include "io/text/json.h"

struct record {
    const char *output; /* the name that a volume will have */
    const char *version, *command;
    const char *asked, *resolved, *input; /* JSON */
};

/* False on failure. */
bool record_write(h5_handle file, const struct record *record);

/* True for the name of a TIFF or MRC stack, or of a folder of slices. */
bool record_is_beside(const char *output);
/* True for an .mrc name that is not a volume's: a map has no record. The header tells which it is,
 * or if that is not ours, whether a record is there. */
bool output_is_mrc_map(const char *output);
/* The JSON file of such an output; newly allocated, NULL when out of memory. */
char *record_path(const char *output);
/* Fails if that file cannot be written, or is there and is not a record. */
status record_check_name(const char *output);
/* `data_offset` is where the pixels begin in each file. */
status record_save(const char *output, const struct record *record, const struct volume *volume,
                   int64_t data_offset, const uint64_t *checksums, bool sync);

/* The record with the volume's attributes and checksums, as one object; a new reference. */
json_t *record_describe(const struct record *record, const struct volume *volume,
                        const uint64_t *checksums);
/* A list of checksums in hexadecimal, as a new reference, and back. One that is missing is 0. */
json_t *record_describe_checksums(const uint64_t *checksums, int64_t count);
void record_take_checksums(const json_t *list, uint64_t *checksums, int64_t count);

/* An output's record, with at least the objects `asked`, `resolved` and `input`; a new reference.
 * It is NULL for a map in MRC, and for a file that is not HDF5 and has no such name. */
status record_read(const char *output, json_t **record);

/* The volume's shape, type, units and bytes; a new reference. */
json_t *record_describe_volume(const struct volume *volume);

#endif
