#include "io/volume/zarr/blosc_frame.h"

#include "io/frames/codec.h"

#include <endian.h>

enum { IS_SHUFFLED = 0x01, IS_NOT_SPLIT = 0x10, USES_ZLIB = 3 << 5 };

/* Blosc's own 16 bytes, the list of where its blocks begin, and the length of the only one. */
struct head {
    uint8_t version, codec_version, flags, voxel_bytes;
    uint32_t bytes, block_bytes, frame_bytes;
    uint32_t block_start;
    uint32_t stream_bytes;
};

static struct head head_of(struct blosc_content content, int64_t frame_bytes) {
    return (struct head){.version = 2,
                         .codec_version = 1,
                         .flags = IS_SHUFFLED | IS_NOT_SPLIT | USES_ZLIB,
                         .voxel_bytes = (uint8_t)content.voxel_bytes,
                         .bytes = htole32((uint32_t)content.bytes),
                         .block_bytes = htole32((uint32_t)content.bytes),
                         .frame_bytes = htole32((uint32_t)frame_bytes),
                         .block_start = htole32(offsetof(struct head, stream_bytes)),
                         .stream_bytes = htole32((uint32_t)frame_bytes - sizeof(struct head))};
}

/* Blosc takes a stream that is exactly as long as its block for plain bytes. So such a one gets a
 * byte more, which zlib never comes to read. */
int64_t blosc_frame_bytes(struct blosc_content content, int64_t stream_bytes) {
    return (int64_t)sizeof(struct head) + stream_bytes + (stream_bytes == content.bytes);
}

int64_t blosc_frame_wrap(struct blosc_content content, const void *stream, int64_t stream_bytes,
                         void *frame) {
    const int64_t frame_bytes = blosc_frame_bytes(content, stream_bytes);
    const struct head head = head_of(content, frame_bytes);
    ((char *)frame)[frame_bytes - 1] = 0;
    memcpy(mempcpy(frame, &head, sizeof head), stream, (size_t)stream_bytes);
    return frame_bytes;
}

bool blosc_frame_decode(struct blosc_content content, const void *frame, int64_t frame_bytes,
                        void *spare, void *voxels) {
    const struct head head = head_of(content, frame_bytes);
    const int64_t stream_bytes = frame_bytes - (int64_t)sizeof head;
    return stream_bytes > 0 && memcmp(frame, &head, sizeof head) == 0 &&
           codec_decode(CODEC_SHUFFLE_DEFLATE, (const char *)frame + sizeof head, stream_bytes,
                        content.voxel_bytes, spare, voxels, content.bytes);
}
