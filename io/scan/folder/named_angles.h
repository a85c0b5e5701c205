/* A list of angles may name each frame's file, and then need not be in the frames' order. */
#ifndef IO_SCAN_FOLDER_NAMED_ANGLES_H
#define IO_SCAN_FOLDER_NAMED_ANGLES_H

#include "core/observer.h"
#include "io/file/name_list.h"

/* `angles` were read from `list`, and are as many as the `files`. If its lines name those files,
 * this gives each its own angle. It fails if they name only some, and those out of place. */
status named_angles_sort(struct observer *observer, const char *list, const struct name_list *files,
                         double *angles);

#endif
