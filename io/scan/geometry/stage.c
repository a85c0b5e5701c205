#include "io/scan/geometry/stage.h"

#include "io/scan/scan_items.h"
#include "io/scan/steps/frame_record.h"
#include "io/text/units.h"

#include <stdlib.h>

/* In place of the voxels, where their size is unknown. */
static const double least_microns = 1;

double stage_unit(const struct scan_opening *opening, const char *name) {
    char *unit = scan_read_unit(opening->handle, name);
    const double microns = unit ? unit_in_microns(unit) : 0;
    free(unit);
    return microns;
}

/* A length without a unit may be in metres, the largest that stages use. */
bool stage_moves(const struct scan_opening *opening, const char *name) {
    const double travel = frame_record_travel(opening, name);
    if (travel == 0)
        return false;
    const double unit = stage_unit(opening, name);
    const double voxel = scan_voxel_size(&opening->file->scan);
    const double microns = travel * (unit > 0 ? unit : 1e6);
    return microns > (voxel > 0 ? STAGE_LEAST_VOXELS * voxel : least_microns);
}

void stage_warn_of_motion(const struct scan_opening *opening, const char *name,
                          const char *reason) {
    char *unit = scan_read_unit(opening->handle, name);
    log_warning(opening->file->observer,
                "%s: %s moves by %g%s%s during the scan, which is not applied, as %s. The slices "
                "may be blurred or wrong; --pitch MM gives a helix, and --shifts FILE other motion",
                opening->file->path, name, frame_record_travel(opening, name), unit ? " " : "",
                unit ? unit : "", reason);
    free(unit);
}
