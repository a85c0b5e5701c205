/* Formats that hold scans, but are not read. They are refused by name. */
#ifndef IO_SCAN_FOREIGN_SCAN_H
#define IO_SCAN_FOREIGN_SCAN_H

#include "core/status.h"

extern const struct scan_kind foreign_scan_kind;

bool foreign_scan_is(const char *path);
/* Fails if a folder has such a file, or a pattern matches one. */
status foreign_scan_check_all(const char *input);

#endif
