/* A laboratory scanner's description beside its frames, or the folder that holds one. */
#ifndef IO_SCAN_LAB_LAB_KIND_H
#define IO_SCAN_LAB_LAB_KIND_H

#include "io/scan/scan_kind.h"

extern const struct scan_kind lab_scan_kind;

#endif
