/* Reads a miniature from a scan's file. Not collective. */
#ifndef RUN_CHECK_MINIATURE_READ_H
#define RUN_CHECK_MINIATURE_READ_H

#include "io/scan/scan_file.h"
#include "tomo/check/miniature.h"

/* Of one time of an upright, circular scan. Free the miniature even after failure. */
status miniature_read(const struct scan_file *file, const struct miniature_request *request,
                      int threads, struct miniature *miniature);

#endif
