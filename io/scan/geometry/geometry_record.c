#include "io/scan/geometry/geometry_record.h"

#include "io/hdf5/h5_items.h"
#include "io/hdf5/h5_read.h"
#include "io/hdf5/h5_write.h"
#include "io/scan/geometry/geometry_check.h"
#include "io/scan/scan_items.h"

#include <assert.h>

enum { SHIFT_NUMBERS = 2 };
static_assert(sizeof(struct shift) == SHIFT_NUMBERS * sizeof(double) &&
                  sizeof(struct view) == VIEW_NUMBERS * sizeof(double),
              "a list of shifts or views is also a table of numbers");

static const char roll_name[] = GEOMETRY_RECORD "roll";
static const char laminography_name[] = GEOMETRY_RECORD "laminography";
static const char central_row_name[] = GEOMETRY_RECORD "central_row";
static const char pitch_name[] = GEOMETRY_RECORD "pitch";
static const char reverse_name[] = GEOMETRY_RECORD "reverse";
static const char shifts_name[] = GEOMETRY_RECORD "shifts";
static const char cone_views_name[] = GEOMETRY_RECORD "cone_views";
static const char parallel_views_name[] = GEOMETRY_RECORD "parallel_views";

status geometry_record_prepare(const struct scan_request *request, const struct scan *scan,
                               struct described_geometry *geometry) {
    status result = described_geometry_read(&request->geometry, scan, geometry);
    if (!result)
        result = geometry_check(geometry, request);
    if (result || geometry->views || scan->pixel_size > 0)
        return result;
    if (request->geometry.pitch != 0 || request->pixel_aspect > 0)
        return fail_input("%s needs the pixel size: --pixel-size UM",
                          request->pixel_aspect > 0 ? "--pixel-aspect" : "--pitch");
    return STATUS_OK;
}

static bool write_number(hid_t file, const char *name, double value, const char *unit) {
    return h5_write_described(file, name, 0, NULL, &value, "units", unit);
}

static bool write_list(hid_t file, const char *name, const void *list, int64_t count, int fields,
                       const char *unit) {
    const hsize_t shape[2] = {(hsize_t)count, (hsize_t)fields};
    return !list || h5_write_described(file, name, 2, shape, list, "units", unit);
}

bool geometry_record_write(hid_t file, const struct described_geometry *geometry) {
    const struct geometry_request *terms = &geometry->terms;
    bool good = true;
    if (terms->roll != 0)
        good &= write_number(file, roll_name, terms->roll, "degrees");
    if (terms->laminography != 0)
        good &= write_number(file, laminography_name, terms->laminography, "degrees");
    if (terms->given.central_row)
        good &= write_number(file, central_row_name, terms->central_row, "pixels");
    if (terms->pitch != 0)
        good &= write_number(file, pitch_name, terms->pitch, "mm");
    if (terms->reverse)
        good &= write_number(file, reverse_name, 1, "1");
    return good &&
           write_list(file, shifts_name, geometry->shifts, geometry->count, SHIFT_NUMBERS,
                      "pixels") &&
           write_list(file, terms->cone_views ? cone_views_name : parallel_views_name,
                      geometry->views, geometry->count, VIEW_NUMBERS, "mm");
}

static void read_number(hid_t file, const char *name, double *value, bool *is_given) {
    if (!*is_given)
        *is_given = scan_read_number(file, name, NULL, value);
}

/* Free the numbers even after failure. */
static status read_list(hid_t file, const char *path, const char *name, int64_t count, int fields,
                        double **numbers) {
    int64_t length = 0;
    const status result =
        h5_read_numbers(file, path, name, (int64_t)SCAN_MOST_FRAMES * fields, numbers, &length);
    if (result || length == count * fields)
        return result;
    return fail_input("%s: %s has %lld numbers, but %lld projections need %d each", path, name,
                      (long long)length, (long long)count, fields);
}

static status read_lists(hid_t file, const char *path, struct described_geometry *geometry) {
    struct geometry_request *terms = &geometry->terms;
    double *numbers = NULL;
    status result = STATUS_OK;
    if (h5_has_link(file, cone_views_name))
        terms->cone_views = cone_views_name;
    else if (h5_has_link(file, parallel_views_name))
        terms->parallel_views = parallel_views_name;
    const char *views = geometry_request_views(terms);
    if (views) {
        result = read_list(file, path, views, geometry->count, VIEW_NUMBERS, &numbers);
        geometry->views = (struct view *)numbers;
    } else if (!terms->shifts && h5_has_link(file, shifts_name)) {
        terms->shifts = shifts_name;
        result = read_list(file, path, shifts_name, geometry->count, SHIFT_NUMBERS, &numbers);
        geometry->shifts = (struct shift *)numbers;
    }
    return result;
}

status geometry_record_read(hid_t file, const char *path, struct described_geometry *geometry) {
    struct geometry_request *terms = &geometry->terms;
    if (geometry->views)
        return STATUS_OK;
    read_number(file, roll_name, &terms->roll, &terms->given.roll);
    read_number(file, laminography_name, &terms->laminography, &terms->given.laminography);
    read_number(file, central_row_name, &terms->central_row, &terms->given.central_row);
    read_number(file, pitch_name, &terms->pitch, &terms->given.pitch);
    if (!terms->given.reverse)
        terms->reverse = scan_read_switch(file, reverse_name);
    return read_lists(file, path, geometry);
}
