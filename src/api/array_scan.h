/* A caller's arrays as an open scan, which the survey and the methods read like a file's. */
#ifndef API_ARRAY_SCAN_H
#define API_ARRAY_SCAN_H

#include "api/given_array.h"
#include "io/scan/scan_file.h"

/* It must stay where it is while the file is open. */
struct array_scan {
    struct given_array frames[ROLE_COUNT];
    struct array_source {
        const struct given_array *frames;
        const struct observer *observer;
    } sources[ROLE_COUNT];
};

/* Checks the arrays. For a scan that is only a shape, the projections need no data. */
status array_scan_take(const struct recon_scan *given, bool is_for_shape,
                       struct array_scan *arrays);
/* Goes on with other arrays of the same shapes and types. After a failure nothing has changed. */
status array_scan_replace(struct array_scan *arrays, const struct recon_scan *given);

/* After array_scan_take: as scan_file_open. Close it even after failure. */
status array_scan_open(struct observer *observer, const struct recon_scan *given,
                       const struct scan_request *request, struct array_scan *arrays,
                       struct scan_file *file);

#endif
