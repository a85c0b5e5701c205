/* Where a result goes, and how it is written. */
#ifndef CORE_REQUEST_OUTPUT_REQUEST_H
#define CORE_REQUEST_OUTPUT_REQUEST_H

#include "core/text.h"

enum layout { LAYOUT_SINGLE, LAYOUT_PARTS };
enum io_mode { IO_AUTO, IO_COLLECTIVE, IO_INDEPENDENT };
enum compression { COMPRESS_NONE, COMPRESS_LOSSLESS, COMPRESS_NOISE };
enum zarr_version { ZARR_0_4, ZARR_0_5 };

struct output_request {
    const char *path;
    bool overwrite, sync;
    int layout;       /* an enum layout */
    int io;           /* an io_mode */
    int compression;  /* an enum compression */
    int zarr_version; /* an enum zarr_version */
    bool has_zarr_version;
    const char *hints; /* for MPI-IO */
};

static inline bool output_has_hdf5_ending(const char *path) {
    static const char *const endings[] = {".h5", ".hdf5", ".hdf", ".nxs", ".nx"};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (text_ends_with(path, endings[i]))
            return true;
    return false;
}

#endif
