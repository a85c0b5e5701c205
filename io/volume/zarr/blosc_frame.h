/* A shuffled zlib stream as a Blosc frame of one block, which is how Zarr's readers know it. */
#ifndef IO_VOLUME_ZARR_BLOSC_FRAME_H
#define IO_VOLUME_ZARR_BLOSC_FRAME_H

#include "core/encoder.h"

/* What a frame says of the voxels that it holds. */
struct blosc_content {
    int64_t bytes, voxel_bytes;
};

int64_t blosc_frame_bytes(struct blosc_content content, int64_t stream_bytes);
/* Gives that length. */
int64_t blosc_frame_wrap(struct blosc_content content, const void *stream, int64_t stream_bytes,
                         void *frame);
/* Decodes only the frames that blosc_frame_wrap makes, but with libdeflate, where Blosc itself has
 * the slower zlib. `spare` is as large as the content. False if the frame is damaged. */
bool blosc_frame_decode(struct blosc_content content, const void *frame, int64_t frame_bytes,
                        void *spare, void *voxels);

#endif
