#include "io/hdf5/chunk_index.h"

#include "io/hdf5/h5_storage.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Moves to the start of the next chunk, the last axis fastest. After the last chunk, at[0] is past
 * the end. */
static void step_to_next_chunk(const struct h5_grid *grid, int64_t at[3]) {
    for (int axis = 2; axis >= 0; axis--) {
        at[axis] += grid->chunk[axis];
        if (axis == 0 || at[axis] < grid->shape[axis])
            return;
        at[axis] = 0;
    }
}

void chunk_index_read_sizes(hid_t dataset, struct h5_grid *grid) {
    struct extent *extent = grid->extents;
    for (int64_t at[3] = {0}; at[0] < grid->shape[0]; step_to_next_chunk(grid, at)) {
        hsize_t start[4];
        h5_grid_unfold_position(grid, at, start);
        *extent++ = (struct extent){.bytes = h5_chunk_bytes(dataset, start), .skipped = ~0U};
    }
}

#if H5_VERSION_GE(1, 13, 0)

static int note_chunk(const hsize_t *start, unsigned skipped_filters, haddr_t offset, hsize_t bytes,
                      void *data) {
    struct h5_grid *grid = data;
    int64_t at[3];
    h5_grid_fold_position(grid, start, at);
    for (int axis = 0; axis < 3; axis++)
        if (at[axis] >= grid->shape[axis])
            return H5_ITER_CONT;
    *h5_grid_extent(grid, at) = (struct extent){
        .offset = (int64_t)offset, .bytes = (int64_t)bytes, .skipped = skipped_filters};
    return H5_ITER_CONT;
}

/* An extensible array orders the chunks with the unlimited axis first, and H5Dchunk_iter does not
 * undo that: it gives wrong positions unless that axis is the first anyway. */
static bool has_reordered_index(hid_t dataset) {
    H5D_chunk_index_t index = H5D_CHUNK_IDX_EARRAY;
    hsize_t limits[H5S_MAX_RANK] = {0};
    const hid_t space = H5Dget_space(dataset);
    H5Sget_simple_extent_dims(space, NULL, limits);
    h5_close(space);
    H5Dget_chunk_index_type(dataset, &index);
    return index == H5D_CHUNK_IDX_EARRAY && limits[0] != H5S_UNLIMITED;
}

bool chunk_index_read(hid_t dataset, const char *path, const char *name, struct h5_grid *grid) {
    (void)path, (void)name;
    if (has_reordered_index(dataset))
        return false;
    /* Releases of HDF5 differ on whether these addresses count the user block. */
    const hid_t file = H5Iget_file_id(dataset);
    const hid_t properties = H5Fget_create_plist(file);
    hsize_t user_block = 1;
    H5Pget_userblock(properties, &user_block);
    h5_close(properties);
    h5_close(file);
    return user_block == 0 && H5Dchunk_iter(dataset, H5P_DEFAULT, note_chunk, grid) >= 0;
}

#else

/* Before 1.14, H5Dget_chunk_info walks the whole index for each chunk, which takes minutes for a
 * scan in small chunks. H5Dread_chunk looks a chunk up in logarithmic time but does not tell its
 * address. So the file is opened through a read-only driver of our own, which notes where the
 * chunk would be read from instead of reading it. */
struct probe_file {
    H5FD_t base;
    int descriptor;
    haddr_t end_of_addresses, end_of_file;
};

/* Where H5Dread_chunk is told to put the chunk: the driver knows the request by this address. */
static struct extent probed;

static H5FD_t *probe_open(const char *path, unsigned flags, hid_t access, haddr_t most) {
    (void)flags, (void)access, (void)most;
    struct stat about;
    struct probe_file *file = calloc(1, sizeof *file);
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (file && descriptor >= 0 && fstat(descriptor, &about) == 0) {
        file->descriptor = descriptor;
        file->end_of_file = (haddr_t)about.st_size;
        return &file->base;
    }
    if (descriptor >= 0)
        close(descriptor);
    free(file);
    return NULL;
}

static herr_t probe_close(H5FD_t *file) {
    close(((struct probe_file *)file)->descriptor);
    free(file);
    return 0;
}

static herr_t probe_query(const H5FD_t *file, unsigned long *features) {
    (void)file;
    *features = H5FD_FEAT_SUPPORTS_SWMR_IO;
    return 0;
}

static haddr_t probe_get_eoa(const H5FD_t *file, H5FD_mem_t kind) {
    (void)kind;
    return ((const struct probe_file *)file)->end_of_addresses;
}

static herr_t probe_set_eoa(H5FD_t *file, H5FD_mem_t kind, haddr_t address) {
    (void)kind;
    ((struct probe_file *)file)->end_of_addresses = address;
    return 0;
}

static haddr_t probe_get_eof(const H5FD_t *file, H5FD_mem_t kind) {
    (void)kind;
    return ((const struct probe_file *)file)->end_of_file;
}

static herr_t probe_read(H5FD_t *file, H5FD_mem_t kind, hid_t transfer, haddr_t address,
                         size_t bytes, void *data) {
    (void)kind, (void)transfer;
    if (data == &probed) {
        probed = (struct extent){.offset = (int64_t)address, .bytes = (int64_t)bytes};
        return 0;
    }
    memset(data, 0, bytes); /* HDF5 may read past the end of the file */
    return pread(((struct probe_file *)file)->descriptor, data, bytes, (off_t)address) < 0 ? -1 : 0;
}

static herr_t probe_write(H5FD_t *file, H5FD_mem_t kind, hid_t transfer, haddr_t address,
                          size_t bytes, const void *data) {
    (void)file, (void)kind, (void)transfer, (void)address, (void)bytes, (void)data;
    return -1;
}

static hid_t open_probed(const char *path) {
    static const H5FD_class_t methods = {.name = "recon_mpi_probe",
                                         .maxaddr = INT64_MAX,
                                         .fc_degree = H5F_CLOSE_WEAK,
                                         .open = probe_open,
                                         .close = probe_close,
                                         .query = probe_query,
                                         .get_eoa = probe_get_eoa,
                                         .set_eoa = probe_set_eoa,
                                         .get_eof = probe_get_eof,
                                         .read = probe_read,
                                         .write = probe_write,
                                         .fl_map = H5FD_FLMAP_DICHOTOMY};
    static hid_t driver;
    if (driver <= 0)
        driver = H5FDregister(&methods);
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    hid_t file = H5I_INVALID_HID;
    if (H5Pset_driver(access, driver, NULL) >= 0) {
        file = H5Fopen(path, H5F_ACC_RDONLY, access);
        if (file < 0)
            file = H5Fopen(path, H5F_ACC_RDONLY | H5F_ACC_SWMR_READ, access);
    }
    h5_close(access);
    return file;
}

bool chunk_index_read(hid_t dataset, const char *path, const char *name, struct h5_grid *grid) {
    const hid_t file = open_probed(path);
    dataset = file < 0 ? H5I_INVALID_HID : H5Dopen2(file, name, H5P_DEFAULT);
    struct extent *extent = grid->extents;
    int64_t at[3] = {0};
    while (dataset >= 0 && at[0] < grid->shape[0]) {
        uint32_t skipped_filters = 0;
        hsize_t start[4];
        h5_grid_unfold_position(grid, at, start);
        probed = (struct extent){0};
        if (H5Dread_chunk(dataset, H5P_DEFAULT, start, &skipped_filters, &probed) >= 0)
            *extent = (struct extent){
                .offset = probed.offset, .bytes = probed.bytes, .skipped = skipped_filters};
        extent++;
        step_to_next_chunk(grid, at);
    }
    h5_close(dataset);
    h5_close(file);
    return dataset >= 0;
}

#endif
