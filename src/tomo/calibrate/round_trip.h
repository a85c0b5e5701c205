/* The way from frames to voxels and back: filtered back-projection, and then a projector. Frames
 * that one sample can have given come back as they were. They are on the host, and belong to a
 * straight, upright orbit. */
#ifndef TOMO_CALIBRATE_ROUND_TRIP_H
#define TOMO_CALIBRATE_ROUND_TRIP_H

#include "tomo/method/method.h"
#include "tomo/project/projector.h"

/* Lengths are in pixels' widths. */
struct round_trip_setup {
    struct grid frames;
    const double *angles; /* they must outlive the trip */
    double source;        /* 0 in a parallel beam */
    double aspect;
    double axis, central_row;
    int size; /* of a slice */
    bool blends;
};

struct round_trip {
    struct device *device;
    struct method_setup setup;
    struct method method;
    struct projector projector;
    int batch_slices;
    struct array frames, voxels; /* on the device */
};

/* What `create` would take of the device. */
status round_trip_bytes(const struct device *device, const struct round_trip_setup *setup,
                        int64_t *bytes);
/* It must stay where it is. Destroy it even after failure. */
status round_trip_create(struct device *device, const struct round_trip_setup *setup,
                         struct round_trip *trip);
status round_trip_run(const struct round_trip *trip, const float *frames, float *returned);
/* A zeroed one is ignored. */
void round_trip_destroy(struct round_trip *trip);

#endif
