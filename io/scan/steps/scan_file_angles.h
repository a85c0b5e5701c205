/* The angles that come with frames in files: in a log beside them, in their headers or their names.
 */
#ifndef IO_SCAN_STEPS_SCAN_FILE_ANGLES_H
#define IO_SCAN_STEPS_SCAN_FILE_ANGLES_H

#include "io/scan/scan_opening.h"

/* Gives the scan those angles as its own, if there are any; scan_angles.h then goes on as for any.
 */
status scan_find_file_angles(struct scan_opening *opening);
/* For the angles just read from `list`. It leaves out the last, if that is one too many and closes
 * the scan. If the list names the frames' files, it puts the angles in their order. */
status scan_fit_list_to_files(struct scan_opening *opening, const char *list);

#endif
