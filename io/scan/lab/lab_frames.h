/* Finds the frames that a description names. No call is collective. */
#ifndef IO_SCAN_LAB_LAB_FRAMES_H
#define IO_SCAN_LAB_LAB_FRAMES_H

#include "io/file/name_list.h"
#include "io/scan/lab/vendor.h"

/* Adds their paths in the order of their numbers. It refuses gaps, and a count that differs by more
 * than a closing frame. `*stem` gets their folder and name, newly allocated even after failure. */
status lab_frames_find(struct observer *observer, const char *description,
                       const struct frame_naming *naming, struct name_list *paths, char **stem);

#endif
