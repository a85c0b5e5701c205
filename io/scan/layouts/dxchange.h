/* The Data Exchange layout: /exchange/{data,data_white,data_dark,theta}. */
#ifndef IO_SCAN_LAYOUTS_DXCHANGE_H
#define IO_SCAN_LAYOUTS_DXCHANGE_H

#include "io/scan/layouts/scan_layout.h"

#define DXCHANGE_INSTRUMENT "/measurement/instrument/"
#define DXCHANGE_ACQUISITION "/process/acquisition/"

/* Our own attribute of the projections, for those that are not counts. */
#define DXCHANGE_KIND "input_kind"

extern const struct scan_layout dxchange_layout;

#endif
