#include "tomo/calibrate/round_trip.h"

#include "tomo/method/method_choice.h"
#include "tomo/passes_run.h"
#include "tomo/project/projector_choice.h"

#include <string.h>

enum { FILTERED_PIXELS = 1 << 22 }; /* at once, in a cone beam */
static const int64_t transfer_bytes = 4 * MEBIBYTE;
static const int64_t piece_bytes = MEBIBYTE / 4; /* of a transfer, for one thread */
/* With pixels of 1 cm, the voxels' values are for each pixel. */
static const double pixel_millimetres = 10;

static struct method_setup method_setup_of(const struct round_trip_setup *setup) {
    const struct grid frames = setup->frames;
    const struct scan scan = {.rows = frames.rows,
                              .columns = frames.columns,
                              .frames = {[ROLE_PROJECTION] = frames.frames},
                              .types = {[ROLE_PROJECTION] = SAMPLE_FLOAT32},
                              .kind = INPUT_ATTENUATION,
                              .angles = (double *)setup->angles,
                              .pixel_size = 1e3 * pixel_millimetres,
                              .row_size = 1e3 * pixel_millimetres * setup->aspect,
                              .source_axis = pixel_millimetres * setup->source,
                              .source_detector = pixel_millimetres * setup->source,
                              .central_row_offset = setup->central_row - (frames.rows - 1) / 2.0};
    const struct geometry geometry = geometry_of_scan(&scan, setup->axis, 1, 1);
    return (struct method_setup){.scan = scan,
                                 .geometry = geometry,
                                 .series = geometry,
                                 .grid = geometry_upright_grid(&geometry, setup->size),
                                 .grid_is_level = true,
                                 .settings = {.algorithm = ALGORITHM_FOURIER,
                                              .filter = FILTER_RAMP,
                                              .size = setup->size,
                                              .blends = setup->blends,
                                              .output_type = SAMPLE_FLOAT32},
                                 .cone = {.source = setup->source,
                                          .middle_row = setup->central_row,
                                          .rows = frames.rows,
                                          .columns = frames.columns},
                                 .axis = setup->axis};
}

/* All but what needs the device's memory. */
static status outline(const struct device *device, const struct round_trip_setup *setup,
                      struct round_trip *trip) {
    *trip = (struct round_trip){.setup = method_setup_of(setup),
                                .frames = grid_array(setup->frames, SAMPLE_FLOAT32, NULL)};
    trip->voxels = array_dense(NULL, SAMPLE_FLOAT32, voxel_grid_box(&trip->setup.grid));
    const status result = method_create(method_for(&trip->setup), &trip->setup, &trip->method);
    if (!result)
        trip->batch_slices = (int)smaller(trip->method.kind->best_slices(trip->method.self, device),
                                          setup->frames.rows);
    return result;
}

static struct method_sizes method_sizes_of(const struct round_trip *trip) {
    const struct geometry *geometry = &trip->setup.geometry;
    const int64_t group =
        round_up(divide_up(FILTERED_PIXELS, larger(1, box_frame_size(trip->frames.box))), 2);
    return (struct method_sizes){.band = {.frames = geometry->count,
                                          .rows = geometry->rows,
                                          .group = smaller(group, geometry->count)},
                                 .band_slices = geometry->rows,
                                 .batch_slices = trip->batch_slices};
}

static struct projector_setup projector_setup_of(const struct round_trip *trip) {
    return (struct projector_setup){.geometry = trip->setup.geometry,
                                    .grid = trip->setup.grid,
                                    .most_voxels = trip->voxels.box,
                                    .most_projections = trip->frames.box};
}

status round_trip_bytes(const struct device *device, const struct round_trip_setup *setup,
                        int64_t *bytes) {
    struct round_trip trip;
    const status result = outline(device, setup, &trip);
    if (!result) {
        const struct method_bytes method =
            trip.method.kind->bytes(trip.method.self, device, method_sizes_of(&trip));
        const struct projector_setup projector = projector_setup_of(&trip);
        *bytes = array_bytes(trip.frames) + array_bytes(trip.voxels) + method.band + method.batch +
                 projector_for(&projector)->bytes(device, &projector);
    }
    round_trip_destroy(&trip);
    return result;
}

status round_trip_create(struct device *device, const struct round_trip_setup *setup,
                         struct round_trip *trip) {
    status result = outline(device, setup, trip);
    trip->device = device;
    if (!result)
        result = device->backend->channels.reserve(device, 1, transfer_bytes);
    if (!result)
        result = device_allocate(device, array_bytes(trip->frames), &trip->frames.data);
    if (!result)
        result = device_allocate(device, array_bytes(trip->voxels), &trip->voxels.data);
    if (!result)
        result = trip->method.kind->plan(trip->method.self, device, method_sizes_of(trip));
    if (result)
        return result;
    const struct projector_setup projector = projector_setup_of(trip);
    return projector_create(projector_for(&projector), device, &projector, &trip->projector);
}

static status reconstruct(const struct round_trip *trip) {
    const struct range all = trip->voxels.box.frames;
    struct tomo_tally tally = {0};
    status result = STATUS_OK;
    for (int number = 0; number < divide_up(all.stop, trip->batch_slices) && !result; number++) {
        const struct range slices = range_group(all, trip->batch_slices, number);
        struct method_batch batch = {.frames = {[ROLE_PROJECTION] = trip->frames},
                                     .frames_are_new = number == 0,
                                     .band = trip->voxels.box,
                                     .voxels = array_frames(trip->voxels, slices)};
        for (int64_t i = 0; i < range_length(slices); i++)
            batch.places[i] =
                (struct slice_place){.row = slices.start + i, .axis = trip->setup.axis};
        result = trip->method.kind->make(trip->method.self, &batch, &tally);
    }
    return result;
}

/* One thread alone would take longer over this than a GPU over the whole trip. */
static void copy_on_all_threads(char *target, const char *source, int64_t bytes, int threads) {
#pragma omp parallel for num_threads(threads) if (bytes > piece_bytes)
    for (int64_t done = 0; done < bytes; done += piece_bytes)
        memcpy(target + done, source + done, (size_t)smaller(piece_bytes, bytes - done));
}

static status upload(const struct round_trip *trip, const float *frames) {
    struct device *device = trip->device;
    const struct channels *channels = &device->backend->channels;
    const int64_t all = array_bytes(trip->frames);
    status result = STATUS_OK;
    for (int64_t done = 0; done < all && !result; done += transfer_bytes) {
        const int64_t bytes = smaller(transfer_bytes, all - done);
        char *target = (char *)trip->frames.data + done;
        double seconds = 0;
        copy_on_all_threads(channels->upload_buffer(device, 0, target), (const char *)frames + done,
                            bytes, device->threads);
        result = channels->upload(device, 0, target, bytes, &seconds);
    }
    return result;
}

static status project(const struct round_trip *trip) {
    status result = passes_begin(trip->device);
    if (!result)
        result = trip->projector.kind->forward(trip->projector.self, trip->voxels, trip->frames,
                                               DEPOSIT_SET);
    return result ? result : passes_finish(trip->device, NULL);
}

static status download(const struct round_trip *trip, float *frames) {
    const int64_t all = array_bytes(trip->frames);
    for (int64_t done = 0; done < all; done += transfer_bytes) {
        const int64_t bytes = smaller(transfer_bytes, all - done);
        void *on_host = NULL;
        double seconds = 0;
        const status result = trip->device->backend->channels.download(
            trip->device, 0, (char *)trip->frames.data + done, bytes, &on_host, &seconds);
        if (result)
            return result;
        copy_on_all_threads((char *)frames + done, on_host, bytes, trip->device->threads);
    }
    return STATUS_OK;
}

status round_trip_run(const struct round_trip *trip, const float *frames, float *returned) {
    status result = upload(trip, frames);
    if (!result)
        result = reconstruct(trip);
    if (!result)
        result = project(trip);
    return result ? result : download(trip, returned);
}

void round_trip_destroy(struct round_trip *trip) {
    projector_destroy(&trip->projector);
    method_destroy(&trip->method);
    device_release(trip->device, trip->frames.data, array_bytes(trip->frames));
    device_release(trip->device, trip->voxels.data, array_bytes(trip->voxels));
    *trip = (struct round_trip){0};
}
