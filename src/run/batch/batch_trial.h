/* Checks a scan as far as can be without reading its frames. No call is collective. */
#ifndef RUN_BATCH_BATCH_TRIAL_H
#define RUN_BATCH_BATCH_TRIAL_H

#include "core/observer.h"
#include "run/batch/batch_guard.h"
#include "run/options/arguments.h"

struct trial {
    bool is_done, is_by_earlier_version;
    bool is_compressed;
    int64_t bytes; /* of the output that is still to make, before any compression */
};

/* Fails if opening the scan, or its earlier output, would crash or never end. */
status batch_probe_scan(const struct batch_guard *guard, const struct batch_scan *scan);
status batch_try_scan(struct observer *observer, const struct arguments *batch,
                      const struct batch_scan *scan, struct trial *trial);
/* What a probe does; all that counts is whether it returns. */
void batch_try_target(struct observer *observer, const struct arguments *batch,
                      enum probe_target target, const struct batch_scan *scan);
/* Fails if the folder, which need not be there yet, has no room for so many bytes. */
status batch_try_room(const char *folder, int64_t bytes);

#endif
