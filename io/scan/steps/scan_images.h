/* Opens the frames that are in TIFF, EDF or FITS files: those that the kind of input has listed,
 * and the flats and darks that the user names. */
#ifndef IO_SCAN_STEPS_SCAN_IMAGES_H
#define IO_SCAN_STEPS_SCAN_IMAGES_H

#include "io/scan/scan_opening.h"

/* Lists the files of --flats and --darks, in place of any others. A role that the options settle in
 * another way is left with none. */
status scan_list_given_images(struct scan_opening *opening);
/* Makes the stack of each role that has files, and picks all its frames. Projections that are not
 * in files must be open. */
status scan_open_images(struct scan_opening *opening);

#endif
