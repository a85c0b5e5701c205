/* A way to lay out a scan in an HDF5 file. A layout only says where the parts are and what the file
 * records; opening and checking them is the same for all. The list of layouts is in hdf5_scan.c. */
#ifndef IO_SCAN_LAYOUTS_SCAN_LAYOUT_H
#define IO_SCAN_LAYOUTS_SCAN_LAYOUT_H

#include "io/scan/scan_opening.h"

struct scan_layout {
    const char *name;       /* NULL if the kind of input names it for each scan */
    const char *flats_hint; /* where it keeps flats, for the message that there are none */
    bool has_fixed_axes;    /* an `axes` attribute need not name an order */
    /* If the file is of this kind, sets `*found` and fills in the opening; else changes nothing. */
    status (*read)(struct scan_opening *opening, bool *found);
};

#endif
