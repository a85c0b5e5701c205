/* Which files describe a laboratory scan, and whose they are. No call is collective. */
#ifndef IO_SCAN_LAB_LAB_VENDORS_H
#define IO_SCAN_LAB_LAB_VENDORS_H

#include "io/file/name_list.h"
#include "io/scan/lab/vendor.h"

/* By the ending alone; NULL if it is no vendor's. */
const struct vendor *lab_vendor_of(const char *path);
/* Adds the paths of the folder's descriptions of projections. Logs of other programs, and those of
 * a vendor's reconstructions, are left out. */
status lab_list_descriptions(const char *folder, struct name_list *paths);
/* True for a path with a vendor's ending, and for a folder that has such a description. */
bool lab_is_scan(const char *path);
/* True if it has the log of a vendor's reconstruction. */
bool lab_holds_slices(const char *folder);
/* The real path of the first frame that a description names, newly allocated; NULL if it is not
 * there, or the description has a fault. */
char *lab_first_frame(const char *path);

#endif
