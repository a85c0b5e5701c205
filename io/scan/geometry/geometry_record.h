/* A geometry as `phantom` and `convert` keep it in a scan's file: a dataset for each option, with
 * its name and meaning. No usual layout has a place for them. */
#ifndef IO_SCAN_GEOMETRY_GEOMETRY_RECORD_H
#define IO_SCAN_GEOMETRY_GEOMETRY_RECORD_H

#include "io/hdf5/h5_library.h"
#include "io/scan/geometry/described_geometry.h"

#define GEOMETRY_RECORD "/recon_mpi/geometry/"

/* The user's geometry for a new file of that scan, read and checked. Free it even after failure. */
status geometry_record_prepare(const struct scan_request *request, const struct scan *scan,
                               struct described_geometry *geometry);
bool geometry_record_write(h5_handle file, const struct described_geometry *geometry);
/* Takes from the file what the geometry does not have yet. */
status geometry_record_read(h5_handle file, const char *path, struct described_geometry *geometry);

#endif
