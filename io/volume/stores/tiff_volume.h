/* A volume as TIFF. The pixels are written as plain bytes, by many threads and ranks, which libtiff
 * cannot do; so the few tags are laid out here. ImageJ reads the voxel's size from them. No call is
 * collective. */
#ifndef IO_VOLUME_STORES_TIFF_VOLUME_H
#define IO_VOLUME_STORES_TIFF_VOLUME_H

#include "core/status.h"
#include "io/volume/piece.h"

/* What the names of a folder's slices start and end with. */
#define SLICE_PREFIX "slice_"
#define SLICE_ENDING ".tif"

/* Where the pixels begin in a slice's own file. */
enum { TIFF_SLICE_OFFSET = 1024 };

/* Writes all but the pixels of one file, whose slices follow each other from `offset` on. It is
 * BigTIFF only if it would reach 4 GiB. */
status tiff_stack_describe(const char *path, const struct volume *volume, int64_t offset);
/* False unless a stack or a slice begins as it was written. */
bool tiff_head_is_there(const char *path, const struct volume *volume);

/* True if the file begins neither with our head nor with the zeros that a crash leaves. */
bool tiff_is_foreign(const char *path);

/* The file of a slice in a folder; newly allocated, NULL when out of memory. */
char *tiff_slice_path(const char *folder, const struct volume *volume, int64_t slice);
status tiff_slice_read(const char *folder, const struct volume *volume, int64_t slice, void *data);
/* Writes a piece of one slice, and makes its file with the first piece. The folder is open as
 * `descriptor`. */
status tiff_slice_write(int descriptor, const char *folder, const struct volume *volume,
                        struct flat_piece piece, bool sync);

#endif
