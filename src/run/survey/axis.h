/* Where the axis is: as given, or as found. */
#ifndef RUN_SURVEY_AXIS_H
#define RUN_SURVEY_AXIS_H

#include "io/scan/scan_file.h"
#include "run/engine/job.h"
#include "tomo/survey/center.h"

/* All centres are columns of the full detector. */
struct axis_findings {
    double ends[2]; /* the axis at the top and bottom rows, or a sweep's first and last */
    bool was_found;
    struct center_estimate estimate; /* if so. But for its centre, on rank 0 only */
    double roll, central_center; /* likewise: the roll that fits it, and its central row's centre */
};

/* True if the scan records a measured centre, and the user has not even said --center auto. */
bool axis_is_recorded(const struct settings *settings, const struct scan_file *file);
/* Collective. `asked` is the axis at the top and bottom rows; with NaN it is found, and told. */
status axis_locate(const struct job *job, const struct scan_file *file, const double asked[2],
                   struct axis_findings *axis);
/* Its parts, of which the first is collective. The others say nothing of an axis that was given. */
status axis_find(const struct job *job, const struct scan_file *file, const double asked[2],
                 struct axis_findings *axis);
void axis_tell(const struct job *job, const struct axis_findings *axis);
void axis_warn(const struct job *job, const struct scan_file *file,
               const struct axis_findings *axis);
/* Collective. A centre that is found is that of the rows where the sample is. This follows a tilted
 * axis from there to the central row, where the centre is the same for any roll. */
void axis_move_to_central_row(const struct job *job, struct axis_findings *axis);

#endif
