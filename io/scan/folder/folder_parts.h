/* The files that make up a scan in a folder, found by their names alone. No call is collective. */
#ifndef IO_SCAN_FOLDER_FOLDER_PARTS_H
#define IO_SCAN_FOLDER_FOLDER_PARTS_H

#include "core/observer.h"
#include "io/scan/folder/folder_listing.h"

#include <limits.h>

/* The projections, and where to look for the rest. */
struct folder_parts {
    struct name_list projections; /* one series, in natural order */
    char *first_part;             /* of a stack that was split, if that has no number; or NULL */
    char *folder, *parent;        /* that holds them, and the one above it */
    struct folder_listing here, above; /* of those two; the latter is empty until it is asked for */
    char own_name[2 * NAME_MAX]; /* what the projections' names share, and then their folder's */
};

/* `input` is a folder, a pattern or a file. The sorted paths in `taken` are passed over. It warns
 * of frames that it leaves out. Free the parts even after failure. */
status folder_parts_find(struct observer *observer, const char *input,
                         const struct name_list *taken, struct folder_parts *parts);
/* It stays empty if it may not be read. */
status folder_parts_list_above(struct folder_parts *parts);
void folder_parts_free(struct folder_parts *parts);

#endif
