/* The pixel size, the energy and the distances. An unclear unit is never guessed. */
#ifndef IO_SCAN_SCAN_QUANTITIES_H
#define IO_SCAN_SCAN_QUANTITIES_H

#include "io/scan/scan_opening.h"

/* Takes a quantity from a dataset or an attribute, unless it is known already or that has no
 * positive number. `usual_unit` holds where the file names none; NULL if sites differ. */
void scan_read_quantity(struct scan_opening *opening, enum quantity quantity, const char *name,
                        const char *attribute, const char *usual_unit);
/* Takes a value in µm, keV or mm, as the scan keeps it, unless no scan could have that. */
void scan_take_quantity(struct scan_file *file, enum quantity quantity, double value,
                        const char *origin);
/* Takes a pixel's aspect from the datasets `width` and `height` in a group, if they differ
 * and no pair before them did. */
void scan_read_aspect(struct scan_opening *opening, const char *group, const char *width,
                      const char *height);
void scan_take_given_quantities(const struct scan_request *request, struct scan_file *file);
/* Sets the rows' size, once the pixel size is final. */
status scan_choose_aspect(const struct scan_opening *opening);

#endif
