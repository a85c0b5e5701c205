#include "io/hdf5/h5_write.h"

#include "core/numbers.h"

hid_t h5_create_dataset(hid_t location, const char *name, hid_t type, hid_t space,
                        hid_t properties) {
    const hid_t links = H5Pcreate(H5P_LINK_CREATE);
    H5Pset_create_intermediate_group(links, 1);
    const hid_t dataset = H5Dcreate2(location, name, type, space, links, properties, H5P_DEFAULT);
    h5_close(links);
    return dataset;
}

static hid_t space_of(int rank, const hsize_t *shape) {
    return rank == 0 ? H5Screate(H5S_SCALAR) : H5Screate_simple(rank, shape, NULL);
}

/* Of variable length, which h5py shows as text. */
static hid_t text_type(void) {
    const hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, H5T_VARIABLE);
    H5Tset_cset(type, H5T_CSET_UTF8);
    return type;
}

bool h5_write_array(hid_t location, const char *name, hid_t type, int rank, const hsize_t *shape,
                    const void *values) {
    const hid_t space = space_of(rank, shape);
    const hid_t dataset = h5_create_dataset(location, name, type, space, H5P_DEFAULT);
    const bool good =
        dataset >= 0 && H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0;
    h5_close(space);
    return dataset >= 0 && H5Dclose(dataset) >= 0 && good;
}

bool h5_write_text(hid_t location, const char *name, const char *text) {
    const hid_t type = text_type();
    const bool good = text && h5_write_array(location, name, type, 0, NULL, &text);
    h5_close(type);
    return good;
}

bool h5_set_numbers(hid_t object, const char *attribute, hid_t type, hsize_t count,
                    const void *values) {
    const hid_t space = space_of(count > 0, &count);
    const hid_t item = H5Acreate2(object, attribute, type, space, H5P_DEFAULT, H5P_DEFAULT);
    const bool good = item >= 0 && H5Awrite(item, type, values) >= 0;
    h5_close(item);
    h5_close(space);
    return good;
}

bool h5_set_texts(hid_t object, const char *attribute, hsize_t count, const char *const *texts) {
    const hid_t type = text_type();
    const bool good = h5_set_numbers(object, attribute, type, count, texts);
    h5_close(type);
    return good;
}

bool h5_set_text(hid_t object, const char *attribute, const char *text) {
    return h5_set_texts(object, attribute, 0, &text);
}

bool h5_write_described(hid_t file, const char *name, int rank, const hsize_t *shape,
                        const double *values, const char *attribute, const char *text) {
    if (!h5_write_array(file, name, H5T_NATIVE_DOUBLE, rank, shape, values))
        return false;
    const hid_t dataset = H5Dopen2(file, name, H5P_DEFAULT);
    const bool good = h5_set_text(dataset, attribute, text);
    h5_close(dataset);
    return good;
}

hid_t h5_space_of(int rank, const int64_t *shape) {
    hsize_t lengths[H5S_MAX_RANK] = {0};
    for (int axis = 0; axis < rank; axis++)
        lengths[axis] = (hsize_t)shape[axis];
    return space_of(rank, lengths);
}

hid_t h5_create_bulk(hid_t file, const char *name, enum sample_type type, int rank,
                     const int64_t *shape, int64_t *offset) {
    const hid_t space = h5_space_of(rank, shape);
    const hid_t stored = h5_type_of(type);
    const hid_t properties = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_alloc_time(properties, H5D_ALLOC_TIME_EARLY);
    H5Pset_fill_time(properties, H5D_FILL_TIME_NEVER);
    const hid_t dataset = h5_create_dataset(file, name, stored, space, properties);
    *offset = dataset >= 0 ? (int64_t)H5Dget_offset(dataset) : 0;
    h5_close(properties);
    h5_close(stored);
    h5_close(space);
    return dataset;
}

int64_t h5_find_bulk(const char *path, const char *name) {
    const hid_t file = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
    const hid_t dataset = file >= 0 ? H5Dopen2(file, name, H5P_DEFAULT) : H5I_INVALID_HID;
    const haddr_t offset = dataset >= 0 ? H5Dget_offset(dataset) : HADDR_UNDEF;
    h5_close(dataset);
    h5_close(file);
    return offset == HADDR_UNDEF ? -1 : (int64_t)offset;
}

hid_t h5_create_file(const char *path, int64_t alignment) {
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_alignment(access, (hsize_t)larger(alignment, 1 << 16), (hsize_t)alignment);
    /* Each object in its oldest form, whatever this library's default: any reader opens that. */
    H5Pset_libver_bounds(access, H5F_LIBVER_EARLIEST, H5F_LIBVER_LATEST);
    H5Pset_fclose_degree(access, H5F_CLOSE_STRONG);
    const hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    h5_close(access);
    return file;
}

status h5_finish_file(hid_t file, const char *path, bool good) {
    if (file >= 0 && H5Fclose(file) >= 0 && good)
        return STATUS_OK;
    return fail_run("cannot write %s: %s", path, h5_error());
}
