/* The views of a helix from which each slice is made, and their weights.
 *
 * A cone's rays are sorted into fans that are parallel when seen from above, so that a view at
 * θ + π measures the lines of the view at θ in either beam. A slice is made from its *window*: the
 * views in which all of it falls on the detector. Those that share a direction share a weight of 1.
 */
#ifndef TOMO_GEOMETRY_HELIX_WINDOW_H
#define TOMO_GEOMETRY_HELIX_WINDOW_H

#include "tomo/geometry/helix.h"

/* Chooses what is made of the grid. `joins_halves` is for an axis far off the middle. Refuses an
 * arc that is too short, and a pitch that leaves gaps. */
status helix_aim(struct helix *helix, const struct voxel_grid *grid, bool joins_halves,
                 int64_t added_rows);

/* In mm: the greatest pitch with which every slice has a whole period in its window. */
double helix_greatest_pitch(const struct helix *helix);
bool helix_has_whole_windows(const struct helix *helix);
/* The heights of the slices whose windows the ends of the scan do not cut below a period. */
struct interval helix_complete_heights(const struct helix *helix);

struct helix_window {
    struct interval arc;
    double height; /* of its slice */
};

/* The window of the slice at a height. Near the ends it is lengthened to a period, with views in
 * which the detector's last row stands in; beyond them it has no length. */
struct helix_window helix_window_at(const struct helix *helix, double height);
/* The views in a window, each of which has the angle of the projection with its number. */
struct range helix_views_in(const struct helix *helix, struct helix_window window);
/* The arc that a view stands for, times its share of its direction. */
double helix_weight(const struct helix *helix, struct helix_window window, int64_t view);

/* The projections that have the rays of some views. */
struct range helix_frames_for(const struct helix *helix, struct range views);
/* The detector rows in which some views see the slices between two heights, and `margin`
 * more at each side. */
struct range helix_rows_for(const struct helix *helix, struct range views, struct interval heights,
                            int margin);

#endif
