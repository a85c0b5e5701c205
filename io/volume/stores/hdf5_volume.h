/* What the HDF5 stores share: the file with the output's name, which has the record and the
 * checksums. Any of them may replace a volume in parts. The functions are as in struct
 * volume_store. */
#ifndef IO_VOLUME_STORES_HDF5_VOLUME_H
#define IO_VOLUME_STORES_HDF5_VOLUME_H

#include "io/volume/store.h"

bool hdf5_fits_name(const char *path);
/* False unless the partial file has its checksums' place, as it does once it is made. */
bool hdf5_is_made(const struct store *store);
/* For a file that holds the voxels itself. */
bool hdf5_resume_single(struct store *store);
/* For `create`: makes such a file, unless the work is resumed, and gives the voxels' offset, which
 * is a multiple of `alignment` in a new file of some size. */
status hdf5_create_single(const struct store *store, const struct record *record, int64_t alignment,
                          int64_t *offset);
void hdf5_clear(const struct store *store);
void hdf5_apply_hints(const struct store *store);
status hdf5_publish(const struct store *store, const struct record *record,
                    const uint64_t *checksums);

#endif
