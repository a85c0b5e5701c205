/* NAME.info, which describes the EDF frames of the ESRF's scans from before 2020. */
#ifndef IO_SCAN_FOLDER_ESRF_INFO_H
#define IO_SCAN_FOLDER_ESRF_INFO_H

#include "io/file/name_list.h"

struct scan_opening;

bool esrf_info_exists(const char *first_projection);
/* Takes the pixel size, energy, distance and number of darks from it, if there is one. With
 * `plans_angles` it gives the angles too, and the frames that follow the scan are left out. The
 * opening's files must be listed, and not yet described. */
status esrf_info_apply(struct scan_opening *opening, bool plans_angles);

#endif
