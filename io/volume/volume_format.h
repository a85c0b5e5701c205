/* The HDF5 layout of a volume; share/doc/output.md describes it. No call is collective. */
#ifndef IO_VOLUME_VOLUME_FORMAT_H
#define IO_VOLUME_VOLUME_FORMAT_H

#include "core/data/volume.h"
#include "io/hdf5/h5_library.h"
#include "io/volume/record.h"

#define VOLUME_DATASET "/exchange/data"
#define VOLUME_CHECKSUMS "/process/checksums"
enum { VOLUME_FORMAT_VERSION = 1 };

/* Refuses a name whose ending is not one of HDF5's. */
status volume_check_name(const char *path);

/* Adds the attributes, the record and room for the checksums to a new file. False on failure. */
bool volume_describe(h5_handle file, h5_handle dataset, const struct volume *volume,
                     const struct record *record);

/* Makes a file that holds the whole volume, as yet unwritten. */
status volume_create_single(const char *path, const struct volume *volume,
                            const struct record *record, int64_t alignment);
/* The same with a dataset of deflated chunks, as yet with none. */
status volume_create_chunked(const char *path, const struct volume *volume,
                             const struct record *record);

/* Selects, in the volume's dataspace, the largest box that starts at voxel `run.start` and lies
 * within the run. With `adds`, what was selected stays so. Gives the voxel after it. */
int64_t volume_select_box(h5_handle space, bool adds, struct range run);

#endif
