/* Text files beside the projections that may list their angles. */
#ifndef IO_SCAN_FOLDER_FOLDER_LOGS_H
#define IO_SCAN_FOLDER_FOLDER_LOGS_H

#include "io/scan/folder/folder_parts.h"

struct scan_opening;

/* Sets opening->angle_log to the one whose name speaks of angles, and lists the others as
 * opening->other_logs. With `looks_above`, the folder above may have them instead. */
status folder_find_logs(const struct folder_parts *parts, bool looks_above,
                        struct scan_opening *opening);
/* True if the name of any text file in the folder speaks of angles. */
bool folder_has_log_of_angles(const char *folder);

#endif
