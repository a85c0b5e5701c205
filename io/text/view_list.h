/* Text files with a line for each projection: its shift, or its view. A line may begin with its
 * own number, and a file may be written across, with a column for each projection. */
#ifndef IO_TEXT_VIEW_LIST_H
#define IO_TEXT_VIEW_LIST_H

#include "core/data/view.h"
#include "core/status.h"

/* Each fills a list of `count`, and refuses a file with another number of them. */
status shift_list_read(const char *path, int64_t count, struct shift *shifts);
status view_list_read(const char *path, int64_t count, struct view *views);

#endif
