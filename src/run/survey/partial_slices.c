#include "run/survey/partial_slices.h"

#include "core/text.h"
#include "tomo/geometry/shadow.h"

enum { RIM_POINTS = 32 };

/* Those of the grid that lie between two heights. */
static struct range slices_between(const struct voxel_grid *grid, struct interval heights) {
    const double slack = 1e-6;
    const double count = (double)grid->slices;
    const double first = ceil((heights.low - grid->first_height) / grid->thickness - slack);
    const double last = floor((heights.high - grid->first_height) / grid->thickness + slack);
    return (struct range){.start = (int64_t)fmin(fmax(first, 0), count),
                          .stop = (int64_t)fmin(fmax(last + 1, 0), count)};
}

static int64_t count_outside(const struct wanted_slices *wanted, struct range whole) {
    return range_length(wanted->slices) - range_length(range_overlap(whole, wanted->slices));
}

/* Most scans have such slices at their ends, so they get a warning only if they are the most. */
static bool are_most(const struct wanted_slices *wanted, struct range whole) {
    return 2 * count_outside(wanted, whole) > range_length(wanted->slices);
}

static void tell(struct observer *observer, const struct wanted_slices *wanted, struct range whole,
                 const char *fault, bool is_warning) {
    const int64_t partial = count_outside(wanted, whole);
    if (partial == 0)
        return;
    const long long unit = wanted->grid_is_level ? wanted->geometry.row_bin : 1;
    char text[WARNING_SIZE] = "";
    text_append(text, sizeof text, "in %lld of %s, %s", (long long)partial,
                text_counted(range_length(wanted->slices), "slice").text, fault);
    if (range_length(whole) > 0)
        text_append(text, sizeof text, "; the slices of %s %lld:%lld have all their rays",
                    wanted->grid_is_level ? "--rows" : "--slices", whole.start * unit,
                    whole.stop * unit);
    if (is_warning)
        log_warning(observer, "%s", text);
    else
        log_info(observer, "%s", text);
}

/* Narrows the heights to where value + slope·z is not negative. */
static void keep_positive(double value, double slope, struct interval *heights) {
    if (slope > 0)
        heights->low = fmax(heights->low, -value / slope);
    else if (slope < 0)
        heights->high = fmin(heights->high, -value / slope);
}

/* Narrows them to where a circle about z falls within a row of the detector. */
static void keep_in_view(const struct geometry *geometry, int64_t index, double radius,
                         struct interval *heights) {
    const struct projection_matrix matrix = shadow_matrix(geometry, index);
    const struct vector source = geometry_view(geometry, index).source;
    const double rows = (double)geometry->rows;
    for (int i = 0; i < RIM_POINTS; i++) {
        const double angle = atan2(source.y, source.x) + 2 * PI * i / RIM_POINTS;
        const struct vector point = vector_of(radius * cos(angle), radius * sin(angle), 0);
        const double row = linear_form_at(matrix.row, point);
        const double depth = linear_form_at(matrix.depth, point);
        keep_positive(row + depth, matrix.row.slope.z + matrix.depth.slope.z, heights);
        keep_positive(rows * depth - row, rows * matrix.depth.slope.z - matrix.row.slope.z,
                      heights);
    }
}

/* Of the voxels that get a value. */
static double radius_of(const struct wanted_slices *wanted) {
    const struct voxel_grid *grid = &wanted->grid;
    if (wanted->grid_is_level)
        return (double)grid->columns / 2;
    return fmin(geometry_field_radius(&wanted->geometry, wanted->joins_halves),
                voxel_grid_radius(grid));
}

void partial_slices_tell(struct observer *observer, const struct wanted_slices *wanted) {
    const struct geometry *geometry = &wanted->geometry;
    const bool views_differ = geometry->free_views || geometry->orbit.shifts;
    struct interval heights = {.low = -INFINITY, .high = INFINITY};
    for (int64_t index = 0; index < (views_differ ? geometry->count : 1); index++)
        keep_in_view(geometry, index, radius_of(wanted), &heights);
    const struct range whole = slices_between(&wanted->grid, heights);
    /* Laminography is for flat samples, which leave most slices empty. */
    if (geometry_is_upright(geometry) && !wanted->is_solved)
        tell(observer, wanted, whole,
             "rays through the rim pass above or below the detector, whose last row stands in for "
             "them",
             are_most(wanted, whole));
    else
        tell(observer, wanted, whole,
             "rays through the rim pass above or below the detector, so that what lies there is "
             "only estimated",
             geometry_is_upright(geometry) && are_most(wanted, whole));
}

void partial_slices_tell_of_helix(struct observer *observer, const struct wanted_slices *wanted,
                                  const struct helix *helix) {
    if (!helix_has_whole_windows(helix)) {
        log_warning(observer,
                    "with a pitch of %.4g mm, some rays through the rim of every slice pass above "
                    "or below the detector%s; up to %.4g mm none "
                    "do, and a narrower --volume allows more",
                    helix_pitch(helix),
                    wanted->is_solved ? "" : ", whose last row stands in for them",
                    helix_greatest_pitch(helix));
    }
    const struct range whole = slices_between(&wanted->grid, helix_complete_heights(helix));
    /* The default grid ends with the travel, or with the detector if that is taller. */
    const double first = helix_height(helix, 0);
    const double last = helix_height(helix, helix->turned[helix->geometry.count - 1]);
    const double height = (double)helix->geometry.rows * helix->geometry.orbit.aspect;
    const double spare = fmax(0, height - fabs(last - first)) / 2 + wanted->grid.thickness;
    const struct interval travel = {.low = fmin(first, last) - spare,
                                    .high = fmax(first, last) + spare};
    const bool passes_ends = count_outside(wanted, slices_between(&wanted->grid, travel)) > 0;
    tell(observer, wanted, whole,
         "the helix ends before they are seen from all directions, so they are incomplete",
         passes_ends || are_most(wanted, whole));
}
