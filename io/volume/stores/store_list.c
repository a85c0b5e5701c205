#include "io/volume/stores/store_list.h"

#include "io/file/files.h"
#include "io/volume/stores/collective_file.h"

extern const struct volume_store hdf5_single_store, hdf5_collective_store, hdf5_parts_store,
    hdf5_compressed_store, hdf5_compressed_parts_store, tiff_stack_store, tiff_folder_store,
    mrc_stack_store, zarr_store;

/* The first that fits is taken. */
static const struct volume_store *const stores[] = {
    &zarr_store,       &tiff_folder_store,     &tiff_stack_store,
    &mrc_stack_store,  &hdf5_single_store,     &hdf5_collective_store,
    &hdf5_parts_store, &hdf5_compressed_store, &hdf5_compressed_parts_store};

enum { NO_STORE = -1 };

static int find(const char *path, int layout, bool is_collective) {
    for (int number = 0; number < (int)COUNT_OF(stores); number++) {
        const struct volume_store *store = stores[number];
        if (store->fits_name(path) && (int)store->layout == layout &&
            store->is_collective == is_collective)
            return number;
    }
    return NO_STORE;
}

/* Only a coder compresses. Such a store's ranks write by themselves, whatever --io says. */
static int find_compressing(const char *path, int layout) {
    for (int number = 0; number < (int)COUNT_OF(stores); number++) {
        const struct volume_store *store = stores[number];
        if (store->fits_name(path) && (int)store->layout == layout && store->cargo != CARGO_VOXELS)
            return number;
    }
    return NO_STORE;
}

static status check_options(const struct output_request *request) {
    const char *path = request->path;
    const int plain = find(path, LAYOUT_SINGLE, false);
    if (plain == NO_STORE)
        return fail_input(
            "the name of the output %s gives no format that can be written; end it "
            "in .h5, .nxs or .zarr, in .tif or .mrc for a stack, or in / for a TIFF for each slice",
            path);
    if (find(path, request->layout, false) == NO_STORE)
        return fail_input("--layout parts applies to HDF5 output, not to %s",
                          stores[plain]->format);
    if (request->compression && find_compressing(path, request->layout) == NO_STORE)
        return fail_input("--compress applies to HDF5 and Zarr output, not to %s",
                          stores[plain]->format);
    if (request->has_zarr_version && stores[plain] != &zarr_store)
        return fail_input("--zarr-version applies to an output that ends in .zarr, not to %s",
                          stores[plain]->format);
    if (request->io != IO_COLLECTIVE)
        return STATUS_OK;
    if (find(path, LAYOUT_SINGLE, true) == NO_STORE)
        return fail_input("--io collective applies to HDF5 output, not to %s",
                          stores[plain]->format);
    if (find(path, request->layout, true) == NO_STORE)
        return fail_input("--io collective applies to --layout single, not to parts");
    return STATUS_OK;
}

status store_choose(const struct output_request *request, const char *folder, int *number) {
    const status result = check_options(request);
    if (result)
        return result;
    const bool is_parallel = folder && file_system_at(folder) == FILE_SYSTEM_PARALLEL;
    const bool prefers_collective =
        request->io == IO_COLLECTIVE || (request->io == IO_AUTO && is_parallel);
    *number = find(request->path, request->layout, prefers_collective);
    if (*number == NO_STORE)
        *number = find(request->path, request->layout, false);
    if (request->hints && !stores[*number]->is_collective)
        return fail_input("--io-hints applies to collective writing; add --io collective");
    if (request->compression)
        *number = find_compressing(request->path, request->layout);
    return collective_check_hints(request->hints);
}

const struct volume_store *store_numbered(int number) {
    assert(number >= 0 && number < (int)COUNT_OF(stores));
    return stores[number];
}
