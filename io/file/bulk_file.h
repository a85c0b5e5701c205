/* Writes the bytes of a contiguous dataset from many threads, behind HDF5's back.
 *
 * Writes to one local file queue on its inode lock, but copies into a mapping of it do not. Before
 * each copy the kernel is asked to back those pages (MADV_POPULATE_WRITE), so a full disk is an
 * error and never a SIGBUS. Where that is not to be had, it is pwrite. Only one call is collective.
 */
#ifndef IO_FILE_BULK_FILE_H
#define IO_FILE_BULK_FILE_H

#include "io/file/files.h"
#include "mpi/ranks.h"

struct bulk_file {
    char *path;
    int descriptor;
    int64_t offset, bytes; /* of the dataset */
    enum file_system kind;
    bool will_sync;
    char *mapping; /* of the file from its start; NULL when writing with pwrite */
    int huge_page_failures;
};

/* A good multiple for a dataset of that size to start at. */
int64_t bulk_alignment(int64_t bytes);

/* On one rank, before any writing: takes the file's space, unless bulk_write does that better. */
status bulk_reserve(const char *path, int64_t file_bytes);
/* Collective. Takes all the space of a file that has its length, and that something else will
 * write. In memory every thread of every rank makes pages, which fallocate and pwrite do one by one
 * under the file's lock. */
status bulk_reserve_together(const struct ranks *ranks, const char *path, int64_t file_bytes,
                             int threads);

/* `crowded` says that several threads or ranks will write to it at once. Close it even after
 * failure. */
status bulk_open(const char *path, int64_t offset, int64_t bytes, bool crowded, bool will_sync,
                 struct bulk_file *file);
/* `at` counts from the dataset's start. Any thread may call. */
status bulk_write(struct bulk_file *file, int64_t at, const void *data, int64_t bytes);
/* The same where the file may not reach so far yet. Its `bytes` are then only a limit. */
status bulk_write_growing(struct bulk_file *file, int64_t at, const void *data, int64_t bytes);
/* With `complete`, syncs first if that was asked for. */
status bulk_close(struct bulk_file *file, bool complete);
/* Several at once. Those that were never opened must be zeroed. */
status bulk_close_all(struct bulk_file *files, int64_t count, bool complete, int threads);

#endif
