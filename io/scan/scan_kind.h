/* A kind of input that holds a scan: an HDF5 file, a folder of frames, a scanner's description. It
 * only says where the parts are and what is recorded; the steps that follow are the same for all.
 * The list of kinds is in scan_open.c. */
#ifndef IO_SCAN_SCAN_KIND_H
#define IO_SCAN_SCAN_KIND_H

#include "io/scan/scan_opening.h"

struct scan_kind {
    bool (*recognises)(const char *path);
    /* Sets opening->layout, and either opens opening->handle or lists opening->files. */
    status (*open)(struct scan_opening *opening);
};

#endif
