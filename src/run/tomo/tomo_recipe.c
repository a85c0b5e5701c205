#include "run/tomo/tomo_recipe.h"

#include "core/observer.h"
#include "core/text.h"
#include "run/coupled/coupled_recipe.h"
#include "run/engine/sink.h"
#include "run/tomo/solver_choice.h"
#include "run/tomo/tomo_grid.h"
#include "tomo/method/method_choice.h"
#include "tomo/method/slab_method.h"
#include "tomo/method/straight_method.h"
#include "tomo/resample/fitted_orbit.h"

/* The share of the detector by which the axis of a full turn must be off to widen the slice. */
static const double wide_offset = 1.0 / 8;

static struct cone_shape cone_of(const struct scan *scan, const struct preparation *steps) {
    const struct geometry geometry = geometry_of_scan(scan, 0, steps->bin, steps->row_bin);
    return (struct cone_shape){.source = geometry.orbit.source,
                               .middle_row = geometry.orbit.central_row,
                               .rows = geometry.rows,
                               .columns = geometry.columns};
}

static status check_centers(const struct scan_file *file, const double centers[2], double tilt) {
    /* No axis leans by so much; but 295,5 reads as if it did. */
    if (fabs(tilt) > 16 + (double)file->scan.rows / 4)
        return fail_input("--center %g,%g would tilt the axis by %g columns over %s; a fraction "
                          "takes a point, not a comma",
                          centers[0], centers[1], tilt, text_counted(file->scan.rows, "row").text);
    for (int end = 0; end < 2; end++)
        if (centers[end] < (double)file->columns.start ||
            centers[end] > (double)file->columns.stop - 1)
            return fail_input("--center %g is outside the columns in use, %lld to %lld",
                              centers[end], (long long)file->columns.start,
                              (long long)file->columns.stop - 1);
    return STATUS_OK;
}

/* The whole columns by which the shifts move the axis, on average. */
static double usual_shift(const struct scan *scan) {
    const int64_t count = scan->frames[ROLE_PROJECTION];
    double sum = 0;
    for (int64_t i = 0; i < count && scan->shifts; i++)
        sum += scan->shifts[i].columns;
    return round(sum / (double)count);
}

/* Where the real detector sees the axis. Cleaning spares what is round about it. */
static void trace_axis(const struct scan *scan, double axis, double tilt,
                       struct preparation *steps) {
    const double central_row = geometry_of_scan(scan, axis, 1, 1).orbit.central_row;
    const double lean = scan_pixel_aspect(scan) * tan(scan->roll);
    steps->axis = axis - tilt / 2 - lean * central_row;
    steps->axis_step = tilt / (double)larger(1, scan->rows - 1) + lean;
}

/* The sample covers the edge that is near the axis, so the air is taken from the other. */
static void take_air_from_far_edge(const struct scan *scan, double axis,
                                   struct preparation *steps) {
    const int near = 2 * axis < (double)scan->columns - 1 ? 0 : 1;
    steps->air_starts[near] = steps->air_starts[1 - near];
}

/* Free views have no centre, but cleaning must know where their axis is seen, if they have one. */
static status trace_free_axis(const struct scan *scan, struct preparation *steps) {
    const struct geometry views = geometry_of_scan(scan, 0, 1, 1);
    struct fitted_orbit fit;
    const status result = fitted_orbit_create(&views, false, &fit);
    if (!result) {
        const double axis = fitted_orbit_axis_column(&fit, &views);
        trace_axis(scan, axis, 0, steps);
        if (fit.blends)
            take_air_from_far_edge(scan, axis, steps);
    }
    fitted_orbit_free(&fit);
    return result == STATUS_BAD_INPUT ? STATUS_OK : result;
}

/* Whether the two halves of a full turn are joined. `axis` counts among the columns in use. */
static status choose_blending(enum wide_mode wide, const struct scan_file *file,
                              const struct coverage *coverage, double axis, bool *blends) {
    const double columns = (double)file->scan.columns;
    const bool is_offset = fabs(axis - (columns - 1) / 2) > wide_offset * columns;
    const bool is_nearly_full = !coverage->full_turn && coverage->gap < PI / 2;
    const bool can_blend = coverage->full_turn || (is_nearly_full && !scan_is_cone(&file->scan));
    if (wide == WIDE_ON && !can_blend)
        return fail_input("--wide on needs a full turn, but the angles span %.1f degrees",
                          coverage->span * 180 / PI);
    *blends = wide == WIDE_ON || (coverage->full_turn && is_offset);
    if (is_nearly_full && *blends)
        log_warning(file->observer, "the full turn has a gap of %.1f degrees, which leaves streaks",
                    coverage->gap * 180 / PI);
    else if (is_nearly_full && is_offset)
        log_warning(
            file->observer,
            "the axis is far off the middle, but the turn has a gap of %.1f degrees, so its halves "
            "are not joined. The slices are wrong if the sample reaches beyond the near edge%s",
            coverage->gap * 180 / PI, can_blend ? "; --wide on joins them, with streaks" : "");
    return STATUS_OK;
}

static int slice_size(const struct scan_file *file, const struct tomo_recipe *recipe,
                      const double centers[2]) {
    const int64_t columns = file->scan.columns / recipe->steps.bin;
    int64_t size = columns;
    for (int end = 0; end < 2 && recipe->is_wide; end++) {
        const double axis = centers[end] - (double)file->columns.start + usual_shift(&file->scan);
        size = larger(size, tomo_wide_size(binned_position(axis, recipe->steps.bin), columns));
    }
    return (int)size;
}

static status check_method(const struct scan_file *file, const struct tomo_recipe *recipe) {
    status result = STATUS_OK;
    for (int64_t time = file->times.start; time < file->times.stop && !result; time++) {
        const struct method_setup setup =
            tomo_method_setup(file, recipe, scan_file_time(file, time));
        result = straight_method_check(recipe->method, &setup);
    }
    if (result && file->is_cone_recorded)
        return fail_as(
            result,
            "%s. The cone beam is from the file's distances; --no-cone takes it as parallel",
            status_message());
    return result;
}

/* The last choice: the grid and the settings of the back-projection are known. */
static status choose_kind_of_method(const struct scan_file *file, struct range first_time,
                                    struct tomo_recipe *recipe) {
    const struct method_setup setup = tomo_method_setup(file, recipe, first_time);
    recipe->method = method_for(&setup);
    recipe->solver.has_pilot = slab_method_suits(&setup) && setup.geometry.rows > SLAB_GROUP_ROWS;
    if (recipe->solver.kind && !recipe->method->weigh)
        return coupled_recipe_choose(file, recipe);
    recipe->is_prepared |= !recipe->method->takes_raw_frames;
    recipe->is_prepared |= straight_method_is_needed(&setup);
    if (method_sums(recipe->method))
        recipe->fbp.output_type = SAMPLE_FLOAT32;
    assert(recipe->grid_is_level || method_sums(recipe->method));
    return check_method(file, recipe);
}

status tomo_choose_method(const struct settings *settings, const struct scan_file *file,
                          const double centers[2], struct tomo_recipe *recipe) {
    const struct reconstruction_settings *asked = &settings->reconstruction;
    struct volume *volume = &recipe->volume;
    struct preparation *steps = &recipe->steps;
    /* Where each slice has a centre of its own, these are the first and the last of them. */
    const double tilt = volume->trials ? 0 : centers[1] - centers[0];
    status result = check_centers(file, centers, tilt);
    if (result)
        return result;
    volume->center = (centers[0] + centers[1]) / 2;
    volume->tilt = file->scan.rows > 1 ? tilt : 0;
    const double axis = volume->center - (double)file->columns.start + usual_shift(&file->scan);
    trace_axis(&file->scan, axis, volume->tilt, steps);
    recipe->cone = cone_of(&file->scan, steps);

    const struct range first_time = scan_file_time(file, file->times.start);
    result = angles_coverage(file->scan.angles + first_time.start, range_length(first_time),
                             &recipe->coverage);
    if (result)
        return result;
    bool blends = false;
    result = choose_blending((enum wide_mode)asked->wide, file, &recipe->coverage, axis, &blends);
    if (result)
        return result;
    recipe->is_wide = blends && asked->wide != WIDE_OFF;
    if (file->scan.views)
        result = trace_free_axis(&file->scan, steps);
    else if (blends)
        take_air_from_far_edge(&file->scan, axis, steps);
    if (result)
        return result;

    const int size = slice_size(file, recipe, centers);
    result = tomo_grid_choose(settings, file, size, recipe);
    if (!result)
        result = sink_shape(settings, (int)recipe->grid.rows, (int)recipe->grid.columns, volume);
    if (result)
        return result;
    recipe->fbp = (struct fbp_settings){.algorithm = (enum algorithm)asked->algorithm,
                                        .filter = (enum filter)asked->filter,
                                        .size = size,
                                        .blends = blends,
                                        .output_type = sink_made_type(volume, size)};
    recipe->algorithm_was_given = asked->given.algorithm;
    /* A Fourier method in three dimensions spends as much on one slice as on all. */
    if (recipe->repeats_slice && file->scan.laminography != 0 && !asked->given.algorithm) {
        recipe->fbp.algorithm = ALGORITHM_DIRECT;
        recipe->algorithm_was_given = true;
    }
    if (recipe->sample_radius == 0 && !blends && recipe->steps.air_columns == 0) {
        const struct geometry geometry = tomo_geometry_of(file, recipe, first_time);
        recipe->sample_radius = solver_assume_radius(file->observer, &recipe->solver, &geometry);
    }
    return choose_kind_of_method(file, first_time, recipe);
}

static struct scan prepared_scan(const struct scan *raw, const struct tomo_recipe *recipe) {
    const double row_size = scan_voxel_size(raw) * scan_pixel_aspect(raw) * recipe->steps.row_bin;
    return (struct scan){.rows = raw->rows / recipe->steps.row_bin,
                         .columns = raw->columns / recipe->steps.bin,
                         .frames = {[ROLE_PROJECTION] = raw->frames[ROLE_PROJECTION]},
                         .types = {[ROLE_PROJECTION] = SAMPLE_FLOAT32},
                         .kind = INPUT_ATTENUATION,
                         .angles = raw->angles,
                         .pixel_size = scan_voxel_size(raw) * recipe->steps.bin,
                         .row_size = raw->row_size > 0 ? row_size : 0};
}

struct range tomo_longest_time(const struct scan_file *file) {
    struct range longest = {0, 0};
    for (int64_t time = file->times.start; time < file->times.stop; time++) {
        const struct range frames = scan_file_time(file, time);
        if (range_length(frames) > range_length(longest))
            longest = frames;
    }
    return longest;
}

struct geometry tomo_geometry_of(const struct scan_file *file, const struct tomo_recipe *recipe,
                                 struct range frames) {
    const double axis = recipe->volume.center - (double)file->columns.start;
    const struct geometry all =
        geometry_of_scan(&file->scan, axis, recipe->steps.bin, recipe->steps.row_bin);
    return geometry_part(&all, frames);
}

struct method_setup tomo_method_setup(const struct scan_file *file,
                                      const struct tomo_recipe *recipe, struct range frames) {
    assert(recipe->fbp.size > 0);
    const struct scan raw = scan_file_part(file, frames).scan;
    const struct range all = {0, file->scan.frames[ROLE_PROJECTION]};
    const double axis = recipe->volume.center - (double)file->columns.start;
    return (struct method_setup){.scan = recipe->is_prepared ? prepared_scan(&raw, recipe) : raw,
                                 .geometry = tomo_geometry_of(file, recipe, frames),
                                 .series = tomo_geometry_of(file, recipe, all),
                                 .first_view = frames.start,
                                 .grid = recipe->grid,
                                 .grid_is_level = recipe->grid_is_level,
                                 .settings = recipe->fbp,
                                 .algorithm_was_given = recipe->algorithm_was_given,
                                 .solver = recipe->solver,
                                 .cone = recipe->cone,
                                 .sample_radius = recipe->sample_radius,
                                 .axis = binned_position(axis, recipe->steps.bin),
                                 .axis_is_tilted = recipe->volume.tilt != 0};
}

double tomo_axis_in_row(const struct scan_file *file, const struct tomo_recipe *recipe,
                        double center, int64_t row) {
    const struct preparation *steps = &recipe->steps;
    const double height = ((double)row + 0.5) * steps->row_bin - (double)file->scan.rows / 2;
    const double slope = recipe->volume.tilt / (double)larger(1, file->scan.rows - 1);
    return binned_position(center + slope * height - (double)file->columns.start, steps->bin);
}

struct box tomo_voxels_of(const struct tomo_recipe *recipe, struct range slices) {
    const int64_t first = recipe->slices.start + slices.start % recipe->volume.slices;
    return (struct box){.frames = {first, first + range_length(slices)},
                        .rows = {0, recipe->grid.rows},
                        .columns = {0, recipe->grid.columns}};
}
