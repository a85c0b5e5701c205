/* What a job tells the sink about how its slices are made. None of these calls is collective. */
#ifndef RUN_ENGINE_SLICE_MAKER_H
#define RUN_ENGINE_SLICE_MAKER_H

#include "core/box.h"
#include "io/frames/frame_source.h"
#include "io/text/json.h"

/* A run of slices that are made from the same input, a batch at a time. */
struct band {
    struct range slices;
    int loads; /* that it absorbs first */
    /* For the maker's own use. */
    struct box input;
    struct range new_rows;     /* those of the input that the band before has not left ready */
    struct box counted_before; /* the input whose bad pixels the slices before this have counted */
};

struct slice_maker {
    void *self; /* the first argument of each function */

    /* For sink_open. */
    int rows, columns;     /* of a slice before it is cropped */
    enum sample_type type; /* that it is made in: float32, or sink_made_type */
    int64_t period;        /* no band holds slices on both sides of a multiple of it */
    bool shares_by_row;    /* a rank takes the same slices of each period, not whole periods */
    json_t *(*describe_settings)(const void *self);
    json_t *(*describe_input)(const void *self);

    /* For sink_fill. `plan` comes first, once the device is up: it sets the sizes that follow, and
     * says which `share` of the input this rank reads. */
    status (*plan)(void *self, struct range *share);
    int64_t band_slices, batch_slices;
    bool has_loads; /* else a band is one batch, and `make` gets its input */
    int64_t input_bytes, least_transfer;
    int output_slots;
    int sample_runs; /* from how many places the slices come that choose a range for integers */
    /* Completes a band from its slices, before any is read. `before` is made just before it, or is
     * NULL. A maker with no loads may leave this out. */
    status (*plan_band)(void *self, const struct band *before, struct band *band);
    /* As in struct pipeline_job. A piece is at most `transfer` bytes. */
    struct range (*input_piece)(void *self, const struct band *band, int load, int64_t from,
                                int64_t transfer);
    status (*read)(void *self, struct reader *reader, const struct band *band, int load,
                   struct range piece, void *data);
    status (*absorb)(void *self, const struct band *band, int load, const void *input,
                     double *seconds);
    status (*make)(void *self, const struct band *band, struct range slices, const void *input,
                   void *output, double *seconds);
    /* As in struct pipeline_job. */
    void (*tell)(void *self);
    /* Forgets what was counted so far. */
    void (*restart)(void *self);
};

#endif
