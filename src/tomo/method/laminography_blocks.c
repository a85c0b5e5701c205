#include "tomo/method/laminography_blocks.h"

/* With so many at once, reading and writing the slices costs little beside the sum itself. */
enum { MOST_PLANES = 128 };
/* In smaller blocks, planning and starting the steps would take far longer than doing them. A
 * host's budget always allows this much. */
static const int64_t least_host_room = 16 * MEBIBYTE;

/* Of one frame. A pair of padded frames takes as much as two. */
static int64_t spectrum_bytes(const struct lamino_shape *shape) {
    return (int64_t)shape->planes * shape->padded_columns * (int64_t)sizeof(struct complex32);
}

static int64_t plane_bytes(const struct lamino_shape *shape) {
    return (int64_t)shape->rows.cells * shape->columns.cells * (int64_t)sizeof(struct complex32);
}

int64_t lamino_transform_bytes(const struct lamino_shape *shape, struct lamino_blocks blocks) {
    return larger(2 * spectrum_bytes(shape), blocks.planes * plane_bytes(shape));
}

int lamino_frames_at_once(const struct lamino_shape *shape, struct lamino_blocks blocks) {
    const int64_t pairs = lamino_transform_bytes(shape, blocks) / (2 * spectrum_bytes(shape));
    return (int)smaller(2 * pairs, blocks.frames);
}

struct grid lamino_sums_grid(const struct lamino_shape *shape, int64_t slices) {
    return (struct grid){.columns = (int)round_up(shape->columns.voxels, LAMINO_RUN),
                         .rows = shape->rows.voxels,
                         .frames = (int)slices};
}

/* Larger blocks that take at most `room` more: up to a quarter of it for planes, each of which
 * counts twice because of its transform's own space, and the rest for frames. */
static struct lamino_blocks blocks_grown(const struct lamino_shape *shape,
                                         struct lamino_blocks blocks, int64_t room) {
    const int64_t planes =
        smaller(room / 8 / plane_bytes(shape), smaller(MOST_PLANES, shape->planes) - blocks.planes);
    const int64_t frames = (room - 2 * planes * plane_bytes(shape)) / spectrum_bytes(shape);
    blocks.planes += (int)planes;
    blocks.frames = (int)smaller(blocks.frames + frames, shape->most_views);
    return blocks;
}

/* The work grows with the number of bands times that of blocks of frames. So where memory is short,
 * the blocks get as much as the band. */
struct lamino_blocks lamino_blocks_for(const struct lamino_shape *shape,
                                       const struct device *device, struct method_sizes sizes) {
    const struct lamino_blocks least = {.frames = 2, .planes = 1, .slices = (int)sizes.band_slices};
    const int64_t band_bytes =
        grid_size(lamino_sums_grid(shape, least.slices)) * (int64_t)sizeof(float);
    const int64_t room = device->has_own_memory ? band_bytes : larger(band_bytes, least_host_room);
    return blocks_grown(shape, blocks_grown(shape, least, room), sizes.spare_bytes);
}

struct lamino_buffers lamino_carve_buffers(const struct lamino_shape *shape,
                                           struct lamino_blocks blocks, struct carver *carver) {
    const int64_t stacks = divide_up(blocks.slices, LAMINO_STACK);
    struct lamino_buffers buffers;
    buffers.tables = lamino_carve_tables(shape, carver);
    buffers.spectra = carve(carver, blocks.frames, (size_t)spectrum_bytes(shape));
    buffers.transforms = carve(carver, lamino_transform_bytes(shape, blocks), 1);
    buffers.middles = carve(carver, shape->planes * stacks, sizeof(struct complex32));
    buffers.offsets = carve(carver, shape->planes, sizeof(struct lamino_stack_phases));
    buffers.sums = carve(carver, grid_size(lamino_sums_grid(shape, blocks.slices)), sizeof(float));
    return buffers;
}

int64_t lamino_workspace_bytes(const struct lamino_shape *shape, struct lamino_blocks blocks) {
    struct carver measure = {0};
    lamino_carve_buffers(shape, blocks, &measure);
    return carved_bytes(&measure);
}
