/* A scan in an HDF5 file, in any of the layouts. */
#ifndef IO_SCAN_LAYOUTS_HDF5_SCAN_H
#define IO_SCAN_LAYOUTS_HDF5_SCAN_H

#include "io/scan/scan_kind.h"

/* It takes any path, and says what is wrong with one that is not HDF5. */
extern const struct scan_kind hdf5_scan_kind;

#endif
