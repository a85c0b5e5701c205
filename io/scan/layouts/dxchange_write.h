/* Makes a DXchange file whose frames are then written as plain bytes. */
#ifndef IO_SCAN_LAYOUTS_DXCHANGE_WRITE_H
#define IO_SCAN_LAYOUTS_DXCHANGE_WRITE_H

#include "core/data/scan.h"
#include "core/status.h"
#include "io/hdf5/h5_library.h"
#include "io/scan/geometry/described_geometry.h"

/* An empty file, aligned for the scan's frames. Close it with h5_finish_file. */
h5_handle dxchange_create(const char *path, const struct scan *scan);
/* Writes the scan's angles, which must be those before --reverse, its quantities and the geometry,
 * and leaves room for the frames of each role at offsets[role]. */
bool dxchange_write(h5_handle file, const struct scan *scan,
                    const struct described_geometry *geometry, int64_t offsets[ROLE_COUNT]);

/* Both, and closes the file. */
status dxchange_make(const char *path, const struct scan *scan,
                     const struct described_geometry *geometry, int64_t offsets[ROLE_COUNT]);

#endif
