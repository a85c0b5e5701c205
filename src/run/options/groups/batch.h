/* The options of a batch as a whole. */
#ifndef RUN_OPTIONS_GROUPS_BATCH_H
#define RUN_OPTIONS_GROUPS_BATCH_H

#include <stdbool.h>
#include <stdint.h>

enum batch_format {
    BATCH_H5,
    BATCH_TIF,
    BATCH_TIFF,
    BATCH_FOLDER,
    BATCH_MRC,
    BATCH_NXS,
    BATCH_ZARR
};

struct batch_settings {
    int format; /* batch_format */
    bool dry_run;
    int64_t shard[2];       /* which, of how many */
    int64_t ranks_per_scan; /* 0: as many as leave none idle */
};

#endif
