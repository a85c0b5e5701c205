/* What is to be projected, and how. No call is collective. */
#ifndef RUN_PROJECT_PROJECTION_REQUEST_H
#define RUN_PROJECT_PROJECTION_REQUEST_H

#include "io/scan/scan_file.h"
#include "run/options/groups/reconstruction.h"
#include "run/project/placed_volume.h"
#include "tomo/project/projector.h"

struct projection_request {
    const struct projector_kind *kind;
    struct geometry geometry;
    struct placed_volume placed;
};

/* `asked` is the user's axis in the top and the bottom row, or NaN; `center` is what was taken. */
status projection_check_center(const double asked[2], const struct scan_file *like, double center);
/* Sets the kind, once the rest is there. */
status projection_choose_projector(const struct reconstruction_settings *asked,
                                   struct projection_request *request);
/* The error for voxels that are not finite. */
status projection_refuse_voxels(void);

#endif
