/* Flats and darks that lie with the projections, under the usual names. */
#ifndef IO_SCAN_FOLDER_FOLDER_CALIBRATION_H
#define IO_SCAN_FOLDER_FOLDER_CALIBRATION_H

#include "io/scan/folder/folder_parts.h"
#include "io/scan/scan_opening.h"

/* Lists the role's files: from the projections' folder and those below it or, if it has none, from
 * the one above and those beside it. There may be none. */
status folder_find_calibration(const struct folder_parts *parts, enum frame_role role,
                               struct role_files *found);

#endif
