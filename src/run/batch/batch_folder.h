/* Whether a folder of frames with no scanner's description is a scan. No call is collective. */
#ifndef RUN_BATCH_BATCH_FOLDER_H
#define RUN_BATCH_BATCH_FOLDER_H

#include "core/request/scan_request.h"
#include "run/batch/batch_guard.h"

enum folder_verdict {
    FOLDER_IS_NO_SCAN, /* it has no frames, or they are flats, darks or slices */
    FOLDER_IS_SKIPPED, /* the status message says why */
    FOLDER_IS_SCAN
};

struct folder_finding {
    enum folder_verdict verdict;
    char *frames; /* the folder below that has the projections, newly allocated; or NULL */
};

/* With `is_suspect` the folder lies in a scanner's or among slices, and only a log of angles makes
 * it a scan. */
struct folder_finding batch_judge_folder(const struct batch_guard *guard,
                                         const struct scan_request *request, const char *folder,
                                         bool is_suspect);

#endif
