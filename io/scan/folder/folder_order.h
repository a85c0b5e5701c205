/* Puts a folder's projections in order, and checks that none is missing. */
#ifndef IO_SCAN_FOLDER_FOLDER_ORDER_H
#define IO_SCAN_FOLDER_FOLDER_ORDER_H

#include "io/scan/folder/folder_parts.h"
#include "io/scan/scan_opening.h"

/* Moves them from the parts to the opening, whose flats and darks must be listed: one count may run
 * through all three, and it then also tells when each flat was taken. */
status folder_order_projections(struct folder_parts *parts, struct scan_opening *opening);

#endif
