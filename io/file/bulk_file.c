#include "io/file/bulk_file.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "core/text.h"
#include "mpi/placement.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Linux 5.14 and 6.1; older kernels refuse them, and older headers lack the names. */
enum { ADVICE_POPULATE_WRITE = 23, ADVICE_COLLAPSE = 25 };
enum { MOST_HUGE_PAGE_FAILURES = 64 };
static const int64_t huge_page = 2 * MEBIBYTE;

int64_t bulk_alignment(int64_t bytes) {
    return bytes >= 8 * huge_page ? huge_page : 4096;
}

status bulk_reserve(const char *path, int64_t file_bytes) {
    /* In memory, fallocate takes page after page on one core, longer than all of the writing. */
    return file_system_at(path) == FILE_SYSTEM_MEMORY ? STATUS_OK : file_reserve(path, file_bytes);
}

static size_t mapped_bytes(const struct bulk_file *file) {
    return (size_t)round_up(file->offset + file->bytes, huge_page);
}

/* At a multiple of the huge page, so that the file's huge pages can be mapped whole. */
static char *map_aligned(const struct bulk_file *file) {
    const size_t length = mapped_bytes(file);
    char *room = mmap(NULL, length + (size_t)huge_page, PROT_NONE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (room == MAP_FAILED)
        return NULL;
    const size_t lead = -(uintptr_t)room % (size_t)huge_page;
    if (lead > 0)
        munmap(room, lead);
    munmap(room + lead + length, (size_t)huge_page - lead);
    char *mapping = room + lead;
    if (mmap(mapping, length, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file->descriptor,
             0) != MAP_FAILED &&
        madvise(mapping, 0, ADVICE_POPULATE_WRITE) == 0) {
        madvise(mapping, length, MADV_HUGEPAGE);
        return mapping;
    }
    munmap(mapping, length);
    return NULL;
}

status bulk_open(const char *path, int64_t offset, int64_t bytes, bool crowded, bool will_sync,
                 struct bulk_file *file) {
    *file = (struct bulk_file){.path = strdup(path),
                               .descriptor = -1,
                               .offset = offset,
                               .bytes = bytes,
                               .kind = file_system_at(path),
                               .will_sync = will_sync};
    if (!file->path)
        return fail_memory("a path");
    const bool pays =
        file->kind == FILE_SYSTEM_MEMORY || (file->kind == FILE_SYSTEM_LOCAL && crowded);
    const bool maps = pays && bulk_alignment(bytes) == huge_page;
    const status result = file_open_shared(path, maps ? O_RDWR : O_WRONLY, &file->descriptor);
    if (result)
        return result;
    file_forget_pages(file->descriptor, path);
    if (maps)
        file->mapping = map_aligned(file);
    return STATUS_OK;
}

/* tmpfs hands out small pages one at a time under one lock. Asking it to collapse a range that has
 * a single page gives a whole huge page at once, whatever the mount's options. */
static void take_huge_pages(struct bulk_file *file, int64_t start, int64_t stop) {
    for (int64_t at = round_up(start, huge_page); at + huge_page <= stop; at += huge_page) {
        if (__atomic_load_n(&file->huge_page_failures, __ATOMIC_RELAXED) >= MOST_HUGE_PAGE_FAILURES)
            return;
        if (madvise(file->mapping + at, 1, ADVICE_POPULATE_WRITE) != 0 ||
            madvise(file->mapping + at, (size_t)huge_page, ADVICE_COLLAPSE) != 0)
            __atomic_add_fetch(&file->huge_page_failures, errno == EAGAIN ? 0 : 1,
                               __ATOMIC_RELAXED);
    }
}

/* Has the file's pages made and mapped. False if they cannot be had. */
static bool take_pages(struct bulk_file *file, int64_t start, int64_t stop) {
    const int64_t first = start - start % sysconf(_SC_PAGESIZE);
    if (file->kind == FILE_SYSTEM_MEMORY)
        take_huge_pages(file, start, stop);
    return madvise(file->mapping + first, (size_t)(stop - first), ADVICE_POPULATE_WRITE) == 0;
}

/* The pages stay in the file, but leave this process's resident memory. */
static void leave_pages(const struct bulk_file *file, int64_t start, int64_t stop) {
    const int64_t first = start - start % sysconf(_SC_PAGESIZE);
    madvise(file->mapping + first, (size_t)(stop - first), MADV_DONTNEED);
}

/* False if the pages cannot be had; pwrite then finds out why. */
static bool copy_into_mapping(struct bulk_file *file, int64_t start, const char *data,
                              int64_t bytes) {
    bool good = true;
    /* A huge page at a time, so that it is still in the cache from being cleared. */
    for (int64_t at = start, stop = 0; at < start + bytes && good; at = stop) {
        stop = smaller(start + bytes, round_up(at + 1, huge_page));
        good = take_pages(file, at, stop);
        if (good)
            memcpy(file->mapping + at, data + (at - start), (size_t)(stop - at));
    }
    leave_pages(file, start, start + bytes);
    return good;
}

/* False unless all the pages were had. */
static bool take_pages_on_threads(struct bulk_file *file, struct range bytes, int threads) {
    const int64_t step = 4 * huge_page;
    bool good = true;
#pragma omp parallel for num_threads(threads) schedule(dynamic) reduction(&& : good)
    for (int64_t start = bytes.start; start < bytes.stop; start += step) {
        const int64_t stop = smaller(bytes.stop, start + step);
        good = good && take_pages(file, start, stop);
        leave_pages(file, start, stop);
    }
    return good;
}

status bulk_reserve_together(const struct ranks *ranks, const char *path, int64_t file_bytes,
                             int threads) {
    bool is_reserved = false;
    if (file_system_at(path) == FILE_SYSTEM_MEMORY) {
        const struct range share = placement_slab(file_bytes, huge_page, ranks->rank, ranks->size);
        struct bulk_file file;
        is_reserved = !bulk_open(path, 0, file_bytes, true, false, &file) && file.mapping &&
                      take_pages_on_threads(&file, share, threads);
        bulk_close(&file, false);
    }
    const bool is_left = ranks_any(ranks, !is_reserved);
    return ranks_agree(ranks,
                       is_left && ranks->rank == 0 ? file_reserve(path, file_bytes) : STATUS_OK);
}

status bulk_write(struct bulk_file *file, int64_t at, const void *data, int64_t bytes) {
    assert(at >= 0 && at + bytes <= file->bytes);
    const int64_t start = file->offset + at;
    status result = STATUS_OK;
    if (!file->mapping || !copy_into_mapping(file, start, data, bytes))
        result = file_write_at(file->descriptor, file->path, data, bytes, start);
    /* The disk starts now, and not only at the final sync. */
    if (!result && file->will_sync && file->kind == FILE_SYSTEM_LOCAL)
        sync_file_range(file->descriptor, start, bytes, SYNC_FILE_RANGE_WRITE);
    return result;
}

/* A mapping cannot lengthen its file, but writing the last byte does. */
status bulk_write_growing(struct bulk_file *file, int64_t at, const void *data, int64_t bytes) {
    const int64_t last = bytes - 1;
    status result = STATUS_OK;
    if (file->mapping)
        result = file_write_at(file->descriptor, file->path, (const char *)data + last, 1,
                               file->offset + at + last);
    return result ? result : bulk_write(file, at, data, bytes);
}

status bulk_close(struct bulk_file *file, bool complete) {
    int error = 0;
    if (file->mapping)
        munmap(file->mapping, mapped_bytes(file));
    if (file->path && file->descriptor >= 0) {
        if (complete && file->will_sync && fdatasync(file->descriptor) != 0 && errno != EINVAL)
            error = errno;
        if (close(file->descriptor) != 0 && error == 0)
            error = errno;
    }
    const status result = complete && error
                              ? fail_run("cannot write %s: %s", file->path, strerror(error))
                              : STATUS_OK;
    free(file->path);
    *file = (struct bulk_file){0};
    return result;
}

status bulk_close_all(struct bulk_file *files, int64_t count, bool complete, int threads) {
    struct failure first = {0};
#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (int64_t i = 0; i < count; i++)
        failure_record(&first, bulk_close(&files[i], complete));
    return failure_adopt(&first);
}
