/* Where a rank computes: a GPU, or its own cores. Each kind has one table, a `struct backend`, and
 * nothing outside a back end asks which kind it has. */
#ifndef CORE_DEVICE_H
#define CORE_DEVICE_H

#include "core/array.h"
#include "core/status.h"

C_DECLARATIONS_BEGIN

struct device;

/* The sizes of work that suit a back end. */
struct tuning {
    int readers, writers;    /* the most threads that move a job's data */
    int readers_alone;       /* the most readers for a job that writes nothing */
    int output_slots;        /* finished batches that may wait for the writers */
    int64_t load_pixels;     /* of projections that are prepared at once */
    int64_t straight_pixels; /* the same, where they need no room besides their band */
    int scanner_sweeps;      /* in a batch of a ring scanner */
    int64_t image_bytes;     /* in a batch of particles */
    int searches_per_thread; /* the most particles in a batch of the search, for each host thread */
};

/* A channel is one thread's way between the host and the device. A GPU's has a pinned buffer. Where
 * the device computes in host memory, the data are used where they lie, and nothing is copied.
 * Each copy is over on return, and `seconds` is the time for which it had the link to itself. */
struct channels {
    /* Makes at least `count` channels for `bytes` each, while none is in use. */
    status (*reserve)(struct device *device, int count, int64_t bytes);
    /* Where on the host to put the bytes that `upload` is to bring to `target`. */
    void *(*upload_buffer)(struct device *device, int channel, void *target);
    status (*upload)(struct device *device, int channel, void *target, int64_t bytes,
                     double *seconds);
    /* `*on_host` is the channel's upload_buffer for `source`, and is valid until its next use. */
    status (*download)(struct device *device, int channel, const void *source, int64_t bytes,
                       void **on_host, double *seconds);
};

struct backend {
    const char *name; /* as in --backend and in reports */
    struct tuning tuning;

    /* Any thread may call these. */
    status (*allocate)(struct device *device, int64_t bytes, void **memory);
    void (*release)(struct device *device, void *memory, int64_t bytes);
    struct channels channels;
    void (*close)(struct device *device);

    /* These are queued in order with the passes. Call them through the functions below. */
    void (*copy)(struct device *device, struct array target, struct array source);
    status (*transform)(struct device *device, struct array frames, bool inverse);
    status (*checksum)(struct device *device, struct array frames, uint64_t *checksums);

    const struct encoder_backend *encoder; /* core/encoder.h */
    const struct passes *passes;           /* tomo/passes.h */
    const struct fbp_backend *fbp;         /* tomo/analytic/backend.h */
    const struct formulas *formulas;       /* solve/formulas.h */
    const struct fourier_backend *fourier; /* tomo/project/fourier_backend.h */
    const struct ray_backend *rays;        /* tomo/project/rays.h */
    const struct refine_backend *refine;   /* particles/refine/backend.h */
    const struct map_backend *map;         /* particles/backend.h */
    const struct global_backend *global;   /* particles/global_search.h */
    const struct align_backend *align;     /* particles/align/backend.h */
};

struct device {
    const struct backend *backend;
    char name[128];
    bool has_own_memory; /* else it computes in the host's */
    int64_t memory_free; /* of its own memory, when it was opened */
    int index;           /* among the devices of its kind that this rank sees; −1 for the host */
    uint64_t identity;   /* the same for all ranks on one physical device */
    int threads;         /* host threads that it may use */
};

status device_allocate(struct device *device, int64_t bytes, void **memory);
/* `bytes` is what was allocated. NULL memory is ignored. */
void device_release(struct device *device, void *memory, int64_t bytes);
/* NULL is ignored. */
void device_close(struct device *device);

/* Copies the elements of `source`, to the same places of `target`. Each may be the device's or the
 * host's. The two have one type, and the target's box holds the source's. */
void device_copy(struct device *device, struct array target, struct array source);
/* The same for plain bytes. */
void device_copy_bytes(struct device *device, void *target, const void *source, int64_t bytes);
/* The Fourier transform of each frame of a dense, complex array: in place, and not normalised.
 * With no data it only gets ready for that shape, which may take a GPU a fraction of a second. */
status device_transform(struct device *device, struct array frames, bool inverse);
/* Waits, and gives the host the checksum of each frame of a dense array. */
status device_checksum(struct device *device, struct array frames, uint64_t *checksums);

C_DECLARATIONS_END
#endif
