#include "io/phantom_file.h"

#include "io/bulk_file.h"
#include "io/h5.h"

#include <stdlib.h>

static bool write_with_text(hid_t file, const char *name, int rank, const hsize_t *shape,
                            const double *values, const char *attribute, const char *text) {
    if (!h5_write_array(file, name, H5T_NATIVE_DOUBLE, rank, shape, values))
        return false;
    const hid_t dataset = H5Dopen2(file, name, H5P_DEFAULT);
    const bool good = h5_set_text(dataset, attribute, text);
    h5_close(dataset);
    return good;
}

static bool write_description(hid_t file, const struct scan *scan,
                              const struct phantom_truth *truth) {
    const hsize_t count = (hsize_t)scan->frames[ROLE_PROJECTION];
    const hsize_t table[2] = {(hsize_t)truth->body_count, (hsize_t)truth->field_count};
    double *degrees = malloc(count * sizeof *degrees);
    for (hsize_t i = 0; i < count && degrees; i++)
        degrees[i] = scan->angles[i] * 180 / PI;
    const bool good =
        degrees && h5_write_text(file, "/implements", "exchange:measurement") &&
        write_with_text(file, "/exchange/theta", 1, &count, degrees, "units", "degrees") &&
        write_with_text(file, "/phantom/center", 0, NULL, &truth->center, "units", "pixels") &&
        write_with_text(file, "/phantom/bodies", 2, table, truth->bodies, "description",
                        truth->fields) &&
        (scan->pixel_size == 0 ||
         write_with_text(file, "/measurement/instrument/detection_system/objective/resolution", 0,
                         NULL, &scan->pixel_size, "units", "um"));
    free(degrees);
    return good;
}

status phantom_file_create(const char *path, const struct scan *scan,
                           const struct phantom_truth *truth, int64_t offsets[ROLE_COUNT]) {
    static const char *const names[] = {"/exchange/data", "/exchange/data_white",
                                        "/exchange/data_dark"};
    static const char *const axes[] = {"theta:y:x", "theta_white:y:x", "theta_dark:y:x"};
    const hid_t file = h5_create_file(
        path, bulk_alignment(scan->frames[ROLE_PROJECTION] * scan->rows * scan->columns *
                             sample_bytes(scan->types[ROLE_PROJECTION])));
    bool good = file >= 0 && write_description(file, scan, truth);
    for (int role = 0; role < ROLE_COUNT && good; role++) {
        const int64_t shape[3] = {scan->frames[role], scan->rows, scan->columns};
        const hid_t dataset =
            h5_create_bulk(file, names[role], scan->types[role], shape, &offsets[role]);
        good = dataset >= 0 && h5_set_text(dataset, "axes", axes[role]) &&
               h5_set_text(dataset, "units", "counts");
        h5_close(dataset);
    }
    return h5_finish_file(file, path, good);
}
