#include "io/scan/phantom_file.h"

#include "io/hdf5/h5.h"
#include "io/hdf5/h5_write.h"
#include "io/scan/layouts/dxchange_write.h"

status phantom_file_create(const char *path, const struct scan *scan,
                           const struct described_geometry *geometry,
                           const struct phantom_truth *truth, int64_t offsets[ROLE_COUNT]) {
    const hsize_t table[2] = {(hsize_t)truth->body_count, (hsize_t)truth->field_count};
    const hid_t file = dxchange_create(path, scan);
    const bool good =
        file >= 0 &&
        h5_write_described(file, "/phantom/center", 0, NULL, &truth->center, "units", "pixels") &&
        h5_write_described(file, "/phantom/central_row", 0, NULL, &truth->central_row, "units",
                           "pixels") &&
        h5_write_described(file, "/phantom/bodies", 2, table, truth->bodies, "description",
                           truth->fields) &&
        dxchange_write(file, scan, geometry, offsets);
    return h5_finish_file(file, path, good);
}
