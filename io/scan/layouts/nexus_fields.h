/* What all NeXus entries have in common, whatever their definition. */
#ifndef IO_SCAN_LAYOUTS_NEXUS_FIELDS_H
#define IO_SCAN_LAYOUTS_NEXUS_FIELDS_H

#include "io/scan/scan_items.h"
#include "io/scan/scan_opening.h"

/* Reads the sizes, distances and energy, and notes the detector in the opening. */
void nexus_read_quantities(struct scan_opening *opening, const char *entry, const char *detector);
/* True if the entry's z is upright and its x is the beam; else y is upright and z is the beam. */
bool nexus_has_esrf_axes(hid_t handle, const char *entry);
/* The NeXus detector group that would describe the frames in the dataset `name`. */
struct h5_name nexus_detector_of(hid_t handle, const char *name);

/* Which of an entry's axes, 0 to 2 for x to z, runs which way. */
struct nexus_axes {
    int across, up, beam;
    bool are_stated; /* by its version or its coordinate system; else they are NeXus's own */
};

struct nexus_axes nexus_axes_of(hid_t handle, const char *entry);

#endif
