/* What makes a volume's HDF5 file a NeXus file: an entry whose default plot is the volume, under a
 * second name. No call is collective. */
#ifndef IO_VOLUME_NEXUS_ENTRY_H
#define IO_VOLUME_NEXUS_ENTRY_H

#include "core/data/volume.h"
#include "io/hdf5/h5_library.h"
#include "io/volume/record.h"

bool nexus_fits_name(const char *path);
/* Adds it to a new file that has the volume's dataset and its record. False on failure. */
bool nexus_entry_write(h5_handle file, h5_handle dataset, const struct volume *volume,
                       const struct record *record);

#endif
