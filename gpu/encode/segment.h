/* A *segment* is what one block of threads encodes: a part of one plane of a chunk's bytes. Each
 * thread has a *stretch* of it, which is as long as deflate's longest run. */
#ifndef GPU_ENCODE_SEGMENT_H
#define GPU_ENCODE_SEGMENT_H

#include "core/encoder.h"
#include "gpu/encode/deflate_block.h"

enum { SEGMENT_THREADS = 128, STRETCH_BYTES = LONGEST_RUN };
enum { SEGMENT_BYTES = SEGMENT_THREADS * STRETCH_BYTES };

struct segment {
    int64_t chunk;
    int plane;
    int first, length; /* its voxels, as they are numbered in the chunk */
    int bytes_after;   /* in the chunk's planes */
};

FORMULA int voxels_in_chunk(struct chunk_shape chunk) {
    return (int)(chunk.frames * chunk.rows * chunk.columns);
}

FORMULA int segments_in_chunk(struct chunk_shape chunk, enum sample_type type) {
    return (int)(sample_bytes(type) * divide_up(voxels_in_chunk(chunk), SEGMENT_BYTES));
}

/* Segments are numbered in the order in which they are stored. */
FORMULA struct segment segment_at(struct chunk_shape chunk, enum sample_type type, int number) {
    const int voxels = voxels_in_chunk(chunk);
    const int planes = (int)sample_bytes(type);
    const int in_plane = (int)divide_up(voxels, SEGMENT_BYTES);
    const int plane = number / in_plane % planes;
    const int first = number % in_plane * SEGMENT_BYTES;
    const int length = (int)smaller(SEGMENT_BYTES, voxels - first);
    const struct segment segment = {.chunk = number / in_plane / planes,
                                    .plane = plane,
                                    .first = first,
                                    .length = length,
                                    .bytes_after = (planes - plane) * voxels - first - length};
    return segment;
}

/* Where a thread's stretch begins in the segment, and the one before it ends. */
FORMULA int stretch_start(struct segment segment, int thread) {
    return (int)smaller((int64_t)thread * STRETCH_BYTES, segment.length);
}

struct voxel_place {
    int frame, row, column;
};

FORMULA struct voxel_place place_in_chunk(struct chunk_shape chunk, int voxel) {
    const int line = voxel / (int)chunk.columns;
    const struct voxel_place place = {.frame = line / (int)chunk.rows,
                                      .row = line % (int)chunk.rows,
                                      .column = voxel % (int)chunk.columns};
    return place;
}

/* Adds with carries, which is far quicker than dividing. */
FORMULA void move_place(struct voxel_place *place, struct voxel_place step,
                        struct chunk_shape chunk) {
    const bool ends_row = place->column + step.column >= (int)chunk.columns;
    place->column += step.column - (ends_row ? (int)chunk.columns : 0);
    const bool ends_frame = place->row + step.row + ends_row >= (int)chunk.rows;
    place->row += step.row + ends_row - (ends_frame ? (int)chunk.rows : 0);
    place->frame += step.frame + ends_frame;
}

/* One thread's part in copying the segment from the voxels to `bytes`, which holds SEGMENT_BYTES.
 * Neighbouring threads read neighbouring voxels, and each has several reads under way. */
FORMULA void segment_gather(struct array voxels, struct chunk_shape chunk, struct segment segment,
                            int thread, uint8_t *bytes) {
    enum { AT_ONCE = 6 };
    static_assert(STRETCH_BYTES % AT_ONCE == 0, "the last reads must fit");
    const struct box box = box_overlap(chunk_box(voxels.box, chunk, segment.chunk), voxels.box);
    const int64_t size = sample_bytes(voxels.type);
    const int64_t corner = (box.frames.start - voxels.box.frames.start) * voxels.frame_pitch +
                           (box.rows.start - voxels.box.rows.start) * voxels.row_pitch +
                           (box.columns.start - voxels.box.columns.start);
    const uint8_t *plane = (const uint8_t *)voxels.data + corner * size + segment.plane;
    const struct voxel_place step = place_in_chunk(chunk, SEGMENT_THREADS);
    struct voxel_place place = place_in_chunk(chunk, segment.first + thread);
    for (int at = thread; at < segment.length; at += AT_ONCE * SEGMENT_THREADS) {
        uint8_t found[AT_ONCE];
        for (int i = 0; i < AT_ONCE; i++) {
            const bool is_there = place.frame < (int)range_length(box.frames) &&
                                  place.row < (int)range_length(box.rows) &&
                                  place.column < (int)range_length(box.columns);
            const int64_t voxel =
                place.frame * voxels.frame_pitch + place.row * voxels.row_pitch + place.column;
            found[i] = is_there ? plane[voxel * size] : 0;
            move_place(&place, step, chunk);
        }
        for (int i = 0; i < AT_ONCE; i++)
            bytes[at + i * SEGMENT_THREADS] = found[i];
    }
}

#endif
