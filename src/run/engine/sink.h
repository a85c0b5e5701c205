/* Where slices go. A job says how they are made; the sink finds those that are still to do, shares
 * them out, runs the pipeline, and crops, converts, checksums and writes them.
 * Slices are numbered through all times. */
#ifndef RUN_ENGINE_SINK_H
#define RUN_ENGINE_SINK_H

#include "io/volume/volume_output.h"
#include "run/engine/glimpse.h"
#include "run/engine/job.h"
#include "run/engine/levels/quiet_slices.h"
#include "run/engine/slice_stream.h"
#include "tomo/passes.h"

struct sink {
    struct job *job;
    struct slice_maker maker;
    struct volume_output output;
    const struct slice_coder *coder; /* once it is open; NULL for plain voxels */
    char *default_output, *preview_path;
    struct preview preview;
    struct picture picture; /* on rank 0: drawn from `preview`, or else by the job */
    bool has_preview;
    bool has_device; /* from sink_take_device */

    unsigned char *own; /* marks the slices that this rank makes */
    int64_t own_count, resumed;
    int64_t clipped;
    struct used_levels levels; /* of integers in a range that the user gave */
    struct glimpse glimpse;    /* has room only while a coder takes the slices */
    struct quiet_slices quiet; /* for --compress noise */
    double checksum_seconds;
};

/* Collective. Names and checks the outputs; by default they are the input's stem and `ending`.
 * Free the sink even after failure. */
status sink_name(struct sink *sink, struct job *job, const char *input, const char *ending,
                 status (*list_inputs)(const void *self, struct name_list *inputs),
                 const void *self);
void sink_free(struct sink *sink);

/* Gives a volume of such slices its cropped size, its type and its range from the settings. */
status sink_shape(const struct settings *settings, int rows, int columns, struct volume *volume);
/* The type in which a maker that can convert should make square slices for such a volume. */
enum sample_type sink_made_type(const struct volume *volume, int size);

/* Collective. Takes the output, checks what an earlier run left of it, and sets `own`.
 * `input_signature` counts on rank 0. */
status sink_open(struct sink *sink, const struct volume *volume, uint64_t input_signature,
                 bool collects_preview);
/* The least range that holds this rank's slices, as places within a period. */
struct range sink_own_rows(const struct sink *sink);

/* The stream of its slices, which nothing takes yet. */
struct slice_stream sink_stream(struct sink *sink);
/* What the sink and the pipeline take of the device, for the maker's sizes. */
int64_t sink_device_bytes(struct sink *sink);
/* Collective. For a job whose ranks all work before any slice is made: waits for the device now,
 * and says which `share` of the input this rank reads. */
status sink_take_device(struct sink *sink, struct range share);
/* Collective. Waits for the device, plans, makes and writes this rank's slices, and closes the
 * files. Fails if an input has changed meanwhile. */
status sink_fill(struct sink *sink);

/* Collective. Gives the output its name, and then saves the picture; after a failure, keeps or
 * removes the work. */
status sink_finish(struct sink *sink, status so_far, const char *caption);
/* Every option, with the values that the sink has chosen; a new reference. */
json_t *sink_describe_settings(const struct sink *sink);
/* Collective. Prints the closing summary, and gives the fields that reports of volumes share, as a
 * new reference. */
json_t *sink_report(struct sink *sink, int64_t input_bytes_per_slice);

static inline const struct volume *sink_volume(const struct sink *sink) {
    return &sink->output.volume;
}

#endif
