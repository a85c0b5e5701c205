/* What a sweep steps through, and the method that makes its trials. No call is collective. */
#ifndef RUN_SWEEP_SWEEP_PLAN_H
#define RUN_SWEEP_SWEEP_PLAN_H

#include "run/tomo/tomo_slices.h"

/* Zero it first. */
struct sweep_plan {
    enum swept swept;
    struct steps steps; /* of centres, no range until the axis is located */
    double *values;
    int64_t count;
    bool is_laminography; /* known once the values are listed */
    bool is_cropped; /* the slices may hold only a part of the field; known once they are made */
};

/* Finds the one option that has a range, or else takes the centre. The settings become those of a
 * reconstruction in the middle of that range, for which the scan is opened and surveyed. */
status sweep_plan_choose(struct settings *settings, struct sweep_plan *plan);
/* Where the slice lies by default, as a share of the way through the rows or the grid. */
double sweep_plan_usual_place(const struct sweep_plan *plan, const struct scan *scan);
/* Lists the values. `centers` are the axis as it was given or found, and become the least and the
 * greatest centre of the trials. */
status sweep_plan_list(struct sweep_plan *plan, const struct scan_file *file, double centers[2]);
/* Turns the slices into the trials. The plan must outlive them. */
status sweep_plan_make_trials(const struct sweep_plan *plan, struct tomo_slices *slices);
/* Of that trial's slice, which is overwritten. */
double sweep_plan_sharpness(const struct sweep_plan *plan, int64_t trial, float *slice,
                            int64_t rows, int64_t columns);
void sweep_plan_free(struct sweep_plan *plan);

#endif
