#include "io/scan/layouts/dxchange_write.h"

#include "io/file/bulk_file.h"
#include "io/hdf5/h5.h"
#include "io/hdf5/h5_write.h"
#include "io/scan/geometry/geometry_record.h"
#include "io/scan/layouts/dxchange.h"

#include <stdlib.h>

hid_t dxchange_create(const char *path, const struct scan *scan) {
    return h5_create_file(
        path, bulk_alignment(scan->frames[ROLE_PROJECTION] * scan->rows * scan->columns *
                             sample_bytes(scan->types[ROLE_PROJECTION])));
}

static bool write_angles(hid_t file, const struct scan *scan) {
    const hsize_t count = (hsize_t)scan->frames[ROLE_PROJECTION];
    double *degrees = malloc(count * sizeof *degrees);
    for (hsize_t i = 0; i < count && degrees; i++)
        degrees[i] = scan->angles[i] * 180 / PI;
    const bool good = degrees && h5_write_described(file, "/exchange/theta", 1, &count, degrees,
                                                    "units", "degrees");
    free(degrees);
    return good;
}

static bool write_if_known(hid_t file, const char *name, double value, const char *unit) {
    return value == 0 || h5_write_described(file, name, 0, NULL, &value, "units", unit);
}

static bool write_aspect(hid_t file, const struct scan *scan) {
    if (scan_pixel_aspect(scan) == 1)
        return true;
    return write_if_known(file, "/measurement/instrument/detector/pixel_size_x", scan->pixel_size,
                          "um") &&
           write_if_known(file, "/measurement/instrument/detector/pixel_size_y", scan->row_size,
                          "um");
}

bool dxchange_write(hid_t file, const struct scan *scan, const struct described_geometry *geometry,
                    int64_t offsets[ROLE_COUNT]) {
    static const char *const names[] = {"/exchange/data", "/exchange/data_white",
                                        "/exchange/data_dark"};
    static const char *const axes[] = {"theta:y:x", "theta_white:y:x", "theta_dark:y:x"};
    const bool is_cone = scan_is_cone(scan);
    bool good =
        h5_write_text(file, "/implements", "exchange:measurement") &&
        (!scan->angles || write_angles(file, scan)) && write_aspect(file, scan) &&
        geometry_record_write(file, geometry) &&
        write_if_known(file,
                       is_cone ? "/measurement/instrument/detector/pixel_size"
                               : "/measurement/instrument/detection_system/objective/resolution",
                       scan->pixel_size, "um") &&
        write_if_known(file, "/measurement/instrument/monochromator/energy", scan->energy, "keV") &&
        write_if_known(file, "/measurement/instrument/detector/distance",
                       is_cone ? fmax(1e-3, scan->source_detector - scan->source_axis)
                               : scan->distance,
                       "mm") &&
        write_if_known(file, "/measurement/instrument/source/distance", scan->source_axis, "mm");
    for (int role = 0; role < ROLE_COUNT && good; role++) {
        const int64_t shape[3] = {scan->frames[role], scan->rows, scan->columns};
        if (shape[0] == 0)
            continue;
        const hid_t dataset =
            h5_create_bulk(file, names[role], scan->types[role], 3, shape, &offsets[role]);
        good = dataset >= 0 && h5_set_text(dataset, "axes", axes[role]) &&
               h5_set_text(dataset, "units", scan->kind == INPUT_ATTENUATION ? "1" : "counts");
        if (good && scan->kind == INPUT_ATTENUATION)
            good = h5_set_text(dataset, DXCHANGE_KIND, "attenuation");
        h5_close(dataset);
    }
    return good;
}

status dxchange_make(const char *path, const struct scan *scan,
                     const struct described_geometry *geometry, int64_t offsets[ROLE_COUNT]) {
    const hid_t file = dxchange_create(path, scan);
    return h5_finish_file(file, path, file >= 0 && dxchange_write(file, scan, geometry, offsets));
}
