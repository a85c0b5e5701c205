/* Text files with a line for each projection: its shift, or its view. */
#ifndef IO_TEXT_VIEW_LIST_H
#define IO_TEXT_VIEW_LIST_H

#include "core/data/view.h"
#include "core/status.h"

/* Each gives a new list, to be freed even after failure, and its length. */
status shift_list_read(const char *path, struct shift **shifts, int64_t *count);
status view_list_read(const char *path, struct view **views, int64_t *count);

#endif
