#include "run/coupled/float_store.h"

#include "core/memory.h"
#include "io/file/files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

static int64_t bytes_of(const struct float_store *store) {
    return larger(sizeof(float), array_bytes(store->array));
}

/* The space is taken first, as a full disk would otherwise be a signal. */
static status map_scratch_file(const char *folder, int64_t bytes, void **memory) {
    int descriptor = -1;
    const status result = file_open_scratch(folder, &descriptor);
    if (result)
        return result;
    int error = posix_fallocate(descriptor, 0, bytes);
    if (!error) {
        void *mapped = mmap(NULL, (size_t)bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
        error = mapped == MAP_FAILED ? errno : 0;
        *memory = error ? NULL : mapped;
    }
    close(descriptor);
    if (error)
        return fail_run("cannot make a scratch file in %s: %s; give more --memory, or another "
                        "--scratch folder",
                        folder, strerror(error));
    return STATUS_OK;
}

status float_store_create(struct device *device, enum home home, const char *scratch_folder,
                          struct box box, struct float_store *store) {
    *store = (struct float_store){.home = home, .array = array_dense(NULL, SAMPLE_FLOAT32, box)};
    if (home == HOME_DEVICE)
        return device_allocate(device, bytes_of(store), &store->array.data);
    if (home == HOME_SCRATCH)
        return map_scratch_file(scratch_folder, bytes_of(store), &store->array.data);
    store->array.data = memory_map(bytes_of(store));
    return store->array.data ? STATUS_OK : fail_memory("the solver's arrays");
}

void float_store_destroy(struct device *device, struct float_store *store) {
    void *memory = store->array.data;
    if (!memory)
        return;
    if (store->home == HOME_DEVICE)
        device_release(device, memory, bytes_of(store));
    else if (store->home == HOME_HOST)
        memory_unmap(memory, bytes_of(store));
    else
        munmap(memory, (size_t)bytes_of(store));
    store->array.data = NULL;
}

void float_store_rest(const struct float_store *store) {
    if (store->home == HOME_SCRATCH)
        madvise(store->array.data, (size_t)bytes_of(store), MADV_DONTNEED);
}
