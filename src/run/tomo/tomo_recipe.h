/* From the scan and the settings to what is made of it: the steps, the method and the volume. No
 * call is collective. */
#ifndef RUN_TOMO_TOMO_RECIPE_H
#define RUN_TOMO_TOMO_RECIPE_H

#include "core/data/volume.h"
#include "io/scan/scan_file.h"
#include "run/options/settings.h"
#include "tomo/geometry/angles.h"
#include "tomo/iterative/domain.h"
#include "tomo/method/method.h"
#include "tomo/prepare/preparer.h"

struct tomo_recipe {
    struct range rows; /* the binned detector rows that the slices are level with, or else all */
    struct voxel_grid grid;
    struct range slices; /* those of the grid that are made */
    double usual_place;  /* of that slice, as a share of all, unless some are asked for */
    struct preparation steps;
    const struct method_kind *method;
    struct fbp_settings fbp;
    struct solver_plan solver;
    struct domain solved; /* if it is coupled: the least that the slices are made from */
    struct cone_shape cone;
    double sample_radius;          /* as in struct method_setup */
    struct coverage coverage;      /* of the first time that is asked for */
    const char *center_confidence; /* NULL where the centre was given */
    const char *verdict;           /* of the check; NULL until there is one */
    struct volume volume;

    bool grid_is_level; /* as in struct method_setup */
    bool repeats_slice; /* the volume has one slice many times, as in a sweep */
    bool is_prepared;   /* else raw frames go straight to the method */
    bool is_coupled;    /* the ranks solve all slices together; see run/coupled */
    bool algorithm_was_given;
    bool is_wide; /* the slices hold all that an offset-axis scan saw */
};

/* After tomo_choose_steps: chooses the grid, the method and the volume, for an axis from
 * `centers[0]` to `centers[1]`, columns of the full detector. */
status tomo_choose_method(const struct settings *settings, const struct scan_file *file,
                          const double centers[2], struct tomo_recipe *recipe);

/* The projections of the time that has most, for which the method is made. */
struct range tomo_longest_time(const struct scan_file *file);
/* The views of some projections, once the centre is chosen. */
struct geometry tomo_geometry_of(const struct scan_file *file, const struct tomo_recipe *recipe,
                                 struct range frames);
/* What the method is told of some projections: they themselves, or their prepared sinograms. */
struct method_setup tomo_method_setup(const struct scan_file *file,
                                      const struct tomo_recipe *recipe, struct range frames);
/* The axis in a binned row, as a binned column. `center` is that of the detector's middle row. */
double tomo_axis_in_row(const struct scan_file *file, const struct tomo_recipe *recipe,
                        double center, int64_t row);
/* The whole slices of those numbers, which lie in one time, in the method's coordinates. */
struct box tomo_voxels_of(const struct tomo_recipe *recipe, struct range slices);

/* The pixels of the projections among which the bad ones are counted. */
static inline int64_t tomo_used_pixels(const struct scan *scan, const struct tomo_recipe *recipe) {
    const int64_t rows = range_length(recipe->rows) * recipe->steps.row_bin;
    return scan->frames[ROLE_PROJECTION] * rows * scan->columns;
}

#endif
