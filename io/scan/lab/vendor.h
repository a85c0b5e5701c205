/* A maker of laboratory scanners. Its reader turns the keys of a description into our own terms;
 * finding the frames, and letting the user's options win, are the same for all. The list of vendors
 * is in lab_vendors.c. */
#ifndef IO_SCAN_LAB_VENDOR_H
#define IO_SCAN_LAB_VENDOR_H

#include "core/observer.h"
#include "core/request/scan_request.h"
#include "io/scan/lab/description.h"
#include "io/scan/scan_file.h"

#include <limits.h>

/* The frames are <prefix><number>.tif, or else have the description's stem for their name. */
struct frame_naming {
    const char *folder; /* as the scanner's computer knew it; "" beside the description */
    const char *name, *separator;
    int64_t digits; /* 0 for any number of them */
    int64_t first, count;
    const char *count_key;
    bool may_count_overview; /* the count may include <name>_arc.tif, which is no projection */
};

/* What a description says. Its texts are borrowed from there. Sizes are 0 where they are absent. */
struct lab_scan {
    struct frame_naming frames;
    int64_t rows, columns;
    double source_axis, source_detector; /* mm */
    double pixel_size, pixel_aspect;     /* µm at the detector; its height over its width */
    double white_level;

    double first_angle, angle_step; /* degrees */
    const char *angle_endings[2];   /* of lists of measured angles, after the name */
    bool reverse;

    double roll, laminography; /* degrees */
    bool has_center, has_central_row;
    double center, central_row;

    struct vendor_hardening hardening;
};

struct lab_reading {
    struct observer *observer;
    const struct scan_request *request; /* a doubt that an option settles is not mentioned */
    struct description *description;
};

struct vendor {
    const char *name;
    const char *ending;
    /* Whether a file with that ending, found in a folder, describes projections. NULL if all do. */
    bool (*describes_scan)(const struct description *description);
    bool (*describes_slices)(const struct description *description); /* likewise; NULL if none do */
    /* Refuses modes that we do not support. Faults of single keys stay in the description. */
    status (*read)(const struct lab_reading *reading, struct lab_scan *scan);
};

extern const struct vendor nikon_vendor, nikon_helix_vendor, skyscan_vendor, waygate_vendor;

/* Fails for the first fault of a key too. */
status vendor_read(const struct vendor *vendor, const struct lab_reading *reading,
                   struct lab_scan *scan);

/* For the vendors. */

/* The error for a mode of scanning, which `key` of `section` records. `advice` may be empty. */
status vendor_refuse_mode(const struct description *description, const char *mode,
                          const char *section, const char *key, const char *advice);
/* Says that a key is applied as `option`, with a sign that no real scan has confirmed. */
void vendor_warn_of_sign(const struct lab_reading *reading, const char *key, const char *option,
                         double applied, double opposite);

#endif
