#include "run/tomo/tomo_steps.h"

#include "core/observer.h"
#include "core/text.h"
#include "io/scan/geometry/geometry_check.h"
#include "run/tomo/solver_choice.h"
#include "run/tomo/tomo_grid.h"

#include <stdio.h>
#include <unistd.h>

/* In fewer columns, a sample's own edges are as narrow as stripes. */
enum { LEAST_RING_COLUMNS = 96 };

static status check_companions(const struct cleaning_settings *cleaning) {
    /* Turning a config file's step off leaves its strength without a step, which is fine. */
    if (cleaning->given.ring_strength && !cleaning->given.rings)
        return fail_input("--ring-strength applies only with --rings");
    if (cleaning->given.zinger_threshold && !cleaning->given.zingers)
        return fail_input("--zinger-threshold applies only with --zingers");
    if (cleaning->given.zinger_window && !cleaning->given.zingers)
        return fail_input("--zinger-window applies only with --zingers");
    if (cleaning->zinger_window % 2 == 0)
        return fail_input("--zinger-window takes an odd number, not %lld",
                          (long long)cleaning->zinger_window);
    if (cleaning->delta_beta > 0 && cleaning->paganin_alpha > 0)
        return fail_input("give --delta-beta or --paganin-alpha, not both");
    return STATUS_OK;
}

static status choose_paganin(const struct cleaning_settings *cleaning, const struct scan *scan,
                             double *spread) {
    const double ratio = cleaning->paganin_alpha > 0 ? 1 / (4 * PI * PI * cleaning->paganin_alpha)
                                                     : cleaning->delta_beta;
    if (paganin_spread(scan, ratio, spread))
        return fail_input("--%s needs what the file does not give: %s",
                          cleaning->paganin_alpha > 0 ? "paganin-alpha" : "delta-beta",
                          status_message());
    return STATUS_OK;
}

static status choose_sample_radius(const struct cleaning_settings *cleaning,
                                   const struct scan *scan, struct tomo_recipe *recipe) {
    if (cleaning->sample_diameter == 0)
        return STATUS_OK;
    if (cleaning->air > 0)
        return fail_input(
            "--air needs air at the edges, but --sample-diameter says that the sample "
            "covers them; leave out --air, or give --air 0");
    const double pixel = geometry_of_scan(scan, 0, recipe->steps.bin, 1).millimetres;
    if (pixel == 0)
        return fail_input("--sample-diameter needs the pixel size, which the file does not give; "
                          "give --pixel-size UM");
    recipe->sample_radius = cleaning->sample_diameter / 2 / pixel;
    return STATUS_OK;
}

/* Bins lie as in the whole detector, whichever rows are asked for. */
static struct range binned_rows(const struct scan *scan, int row_bin, struct range rows) {
    const int64_t first = smaller(rows.start / row_bin, scan->rows / row_bin - 1);
    return (struct range){first, first + larger(1, range_length(rows) / row_bin)};
}

static void choose_geometry(const struct scan_file *file, struct tomo_recipe *recipe) {
    const struct scan *scan = &file->scan;
    const int bin = recipe->steps.bin;
    const int row_bin = recipe->steps.row_bin;
    recipe->rows = binned_rows(scan, row_bin, file->rows);
    recipe->volume = (struct volume){.times = file->time_length > 0 ? range_length(file->times) : 0,
                                     .slices = range_length(recipe->rows),
                                     .voxel_size = scan_voxel_size(scan) * bin,
                                     .slice_thickness =
                                         scan_voxel_size(scan) * scan_pixel_aspect(scan) * row_bin};
}

/* Rings are removed after binning, unless there is Paganin's filter. */
static void warn_of_narrow_rings(const struct scan_file *file, const struct preparation *steps) {
    const int bin = steps->paganin_spread > 0 ? 1 : steps->bin;
    const int64_t columns = file->scan.columns / bin;
    if (steps->ring_strength > 0 && columns < LEAST_RING_COLUMNS)
        log_warning(file->observer,
                    "--rings works on only %s%s, and under %d it takes some of the sample for "
                    "stripes. Compare with a run without it",
                    text_counted(columns, "column").text, bin > 1 ? " after binning" : "",
                    LEAST_RING_COLUMNS);
}

static void warn_of_vendor_hardening(const struct scan_file *file) {
    const struct vendor_hardening *vendor = &file->vendor_hardening;
    struct phrase advice = {"--beam-hardening C2[,C3] gives one"};
    if (vendor->square != 0 || vendor->cube != 0)
        snprintf(advice.text, sizeof advice.text, "--beam-hardening %g,%g has its shape",
                 vendor->square, vendor->cube);
    log_warning(file->observer,
                "%s records the vendor's correction of beam hardening, which is not applied; %s, "
                "and --beam-hardening 0 asks for none",
                file->path, advice.text);
}

status tomo_choose_steps(const struct settings *settings, const struct scan_file *file,
                         struct tomo_recipe *recipe) {
    const struct cleaning_settings *cleaning = &settings->cleaning;
    const struct scan *scan = &file->scan;
    if (scan->views && !isnan(settings->reconstruction.center[0]))
        return geometry_refuse_beside_views("--center", file->list_origin);
    if (scan->views && settings->reconstruction.wide == WIDE_OFF)
        return fail_input("--wide off does not apply beside the views in %s, whose grid holds all "
                          "that they cover; --volume Z,Y,X gives a narrower one",
                          file->list_origin);
    *recipe = (struct tomo_recipe){
        .steps = {.zinger_window = cleaning->zingers ? (int)cleaning->zinger_window : 0,
                  .zinger_threshold = (float)cleaning->zinger_threshold,
                  .pixel_aspect = scan_pixel_aspect(scan),
                  .air_columns = (int)cleaning->air,
                  .air_starts = {0, (int)(scan->columns - cleaning->air)},
                  .bin = (int)settings->reconstruction.bin,
                  .row_bin = (int)smaller(settings->reconstruction.bin, scan->rows),
                  .ring_strength = cleaning->rings ? (float)cleaning->ring_strength : 0}};
    if (!isnan(cleaning->beam_hardening[0]))
        recipe->steps.hardening = (struct hardening){.square = (float)cleaning->beam_hardening[0],
                                                     .cube = (float)cleaning->beam_hardening[1]};
    if (file->vendor_hardening.is_recorded &&
        !option_texts_find(&settings->record.asked, "beam-hardening"))
        warn_of_vendor_hardening(file);
    if (settings->resources.scratch && access(settings->resources.scratch, W_OK | X_OK) != 0)
        return fail_input("--scratch %s is not a writable folder", settings->resources.scratch);
    if (settings->reconstruction.bin > 1 && settings->reconstruction.bin * 2 > scan->columns)
        return fail_input("--bin %lld leaves less than 2 of the %lld columns in use",
                          (long long)settings->reconstruction.bin, (long long)scan->columns);
    if (2 * cleaning->air > scan->columns)
        return fail_input("--air %lld at each edge is more than the %lld columns in use",
                          (long long)cleaning->air, (long long)scan->columns);
    status result = check_companions(cleaning);
    if (!result)
        result = solver_choose(&settings->reconstruction, &recipe->solver);
    if (!result)
        result = choose_sample_radius(cleaning, scan, recipe);
    if (!result)
        result = choose_paganin(cleaning, scan, &recipe->steps.paganin_spread);
    if (result)
        return result;
    warn_of_narrow_rings(file, &recipe->steps);
    recipe->steps.weighs = recipe->solver.kind != NULL;
    recipe->is_prepared = preparation_does_anything(&recipe->steps);
    choose_geometry(file, recipe);
    return tomo_grid_begin(settings, file, recipe);
}

status tomo_choose_one_slice(const struct reconstruction_settings *settings,
                             const struct scan_file *file, double place,
                             struct tomo_recipe *recipe) {
    const struct scan *scan = &file->scan;
    const bool has_all_rows = range_length(recipe->rows) == scan->rows / recipe->steps.row_bin;
    const int64_t middle =
        has_all_rows ? (int64_t)(place * (double)scan->rows)
                     : (recipe->rows.start + recipe->rows.stop) / 2 * recipe->steps.row_bin;
    const int64_t row = settings->given.row ? settings->row : middle;
    if (row >= scan->rows)
        return fail_input("--row %lld is not among the scan's %s, which count from 0",
                          (long long)row, text_counted(scan->rows, "row").text);
    if (settings->given.row && !recipe->grid_is_level)
        return fail_input("--row %lld picks the slice that is level with that row, but in this "
                          "grid none is; --slices K:K+1 picks slice K",
                          (long long)row);
    if (recipe->grid_is_level)
        recipe->slices = recipe->rows =
            binned_rows(scan, recipe->steps.row_bin, (struct range){row, row + 1});
    recipe->repeats_slice = true;
    recipe->usual_place = place;
    recipe->volume.times = 0;
    /* The row is corrected once, for all of its slices. */
    recipe->is_prepared = true;
    return STATUS_OK;
}
