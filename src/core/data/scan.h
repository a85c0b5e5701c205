/* A tomographic scan as the mathematics sees it, whatever file it came from. */
#ifndef CORE_DATA_SCAN_H
#define CORE_DATA_SCAN_H

#include "core/data/view.h"
#include "core/numbers.h"
#include "core/sample.h"

C_DECLARATIONS_BEGIN

/* Limits, well above real scans. Past them a file is refused before anything is allocated. */
enum { SCAN_MOST_COLUMNS = 32768, SCAN_MOST_ROWS = 1 << 20, SCAN_MOST_FRAMES = 1 << 20 };

enum { SCAN_MOST_FLAT_SERIES = 32 };
/* A pixel's longer side over its shorter one. */
enum { SCAN_MOST_ASPECT = 100 };
/* In degrees. Nearer to 90, the rays run along the axis and all views are alike. */
enum { SCAN_MOST_ROLL = 45, SCAN_MOST_LAMINOGRAPHY = 80 };

enum frame_role { ROLE_PROJECTION, ROLE_FLAT, ROLE_DARK, ROLE_COUNT };
enum input_kind { INPUT_COUNTS, INPUT_TRANSMISSION, INPUT_ATTENUATION };

static inline const char *input_kind_name(enum input_kind kind) {
    static const char *const names[] = {"counts", "transmission", "attenuation"};
    return names[kind];
}

struct scan {
    int64_t rows, columns;
    int64_t frames[ROLE_COUNT];
    enum sample_type types[ROLE_COUNT];
    enum input_kind kind;
    double *angles;    /* radians, one for each projection */
    double pixel_size; /* µm at the sample or, in a cone beam, at the detector; 0 where unknown */
    double row_size;   /* µm from row to row, where that differs from pixel_size; else 0 */
    double energy;     /* keV; 0 where unknown */
    double distance;   /* mm from the sample to the detector; likewise */
    double source_axis, source_detector; /* mm, in a cone beam; else 0 */
    double flat_exposure; /* as a share of the projections' exposure; 0 where they are alike */

    /* How the scanner differs from an ideal, upright one on a circle. Each list is NULL, or has an
     * entry for each projection. */
    double roll, laminography; /* radians */
    double central_row_offset; /* rows from the middle one to where the central plane meets them */
    struct shift *shifts;
    double *heights; /* mm along z of the source and the detector, as on a helix */
    /* Free views, in mm and for the columns in use. They take the place of all the above and of the
     * distances, and the angles then only say roughly where each view looks from. */
    struct view *views;
    enum beam beam_of_views;

    /* From this value up, a pixel marks a gap in the detector and measures nothing; 0 if none does.
     */
    float markers[ROLE_COUNT];
    float saturation; /* the most that the detector can count, if the file says; else 0 */
    int widest_gap;   /* the most columns in a row that measure nothing */

    /* Flats that were taken at several times: series s ends before flat flat_stops[s]. With fewer
     * than two series, all flats are averaged and the rest is unused. */
    int flat_series;
    int32_t flat_stops[SCAN_MOST_FLAT_SERIES];
    float *flat_mix; /* for each projection; 1.25 is 3/4 of series 1's mean and 1/4 of series 2's */
};

/* Copies the entries of one projection to another's place, in all the lists. */
void scan_move_projection(struct scan *scan, int64_t from, int64_t to);
/* The scan with only those projections. It borrows the lists. */
struct scan scan_part(const struct scan *scan, struct range projections);
void scan_free_lists(struct scan *scan);
/* From the least shift to the greatest, in columns and in rows. */
struct shift scan_shift_spans(const struct shift *shifts, int64_t count);

/* A fan beam is a cone beam of one row. */
static inline bool scan_is_cone(const struct scan *scan) {
    return scan->source_axis > 0;
}

/* Whether the views may travel along the sample, so that some show none of it. */
static inline bool scan_may_travel(const struct scan *scan) {
    return scan->heights || scan->views;
}

static inline double scan_magnification(const struct scan *scan) {
    return scan_is_cone(scan) ? scan->source_detector / scan->source_axis : 1;
}

/* A pixel's height over its width. */
static inline double scan_pixel_aspect(const struct scan *scan) {
    return scan->row_size > 0 && scan->pixel_size > 0 ? scan->row_size / scan->pixel_size : 1;
}

/* What a flat, less the dark, is multiplied by to give the open beam of a projection. */
FORMULA float scan_flat_gain(const struct scan *scan) {
    return scan->flat_exposure > 0 ? (float)(1 / scan->flat_exposure) : 1.0F;
}

/* µm at the axis. */
static inline double scan_voxel_size(const struct scan *scan) {
    return scan->pixel_size / scan_magnification(scan);
}

/* From the source to the axis, in those voxels; 0 for a parallel beam. */
static inline double scan_source_pixels(const struct scan *scan) {
    return scan_is_cone(scan) ? 1e3 * scan->source_detector / scan->pixel_size : 0;
}

/* The number of mean flats. */
FORMULA int scan_flat_means(const struct scan *scan) {
    return scan->flat_series > 1 ? scan->flat_series : 1;
}

/* The flat before which a mean ends; 0 for the one before the first. */
FORMULA int scan_flat_stop(const struct scan *scan, int series) {
    if (series < 0)
        return 0;
    return scan->flat_series > 1 ? scan->flat_stops[series] : (int)scan->frames[ROLE_FLAT];
}

static inline float scan_flat_mix(const struct scan *scan, int64_t projection) {
    return scan->flat_series > 1 ? scan->flat_mix[projection] : 0.0F;
}

static inline const char *role_name(enum frame_role role) {
    if (role == ROLE_PROJECTION)
        return "projection";
    return role == ROLE_FLAT ? "flat" : "dark";
}

C_DECLARATIONS_END
#endif
