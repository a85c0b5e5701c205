/* How a scan's raw frames reach the device: in loads, each of which fills one of the pipeline's
 * input slots, and is read in pieces by several threads. */
#ifndef RUN_TOMO_TOMO_INPUT_H
#define RUN_TOMO_TOMO_INPUT_H

#include "io/frames/selection.h"
#include "io/scan/scan_file.h"
#include "run/engine/job.h"

/* Some detector rows of some frames. A slot holds its projections, flats and darks in that order,
 * each as [frame][row][column]. A piece is a range of the slot's bytes. */
struct load {
    const struct scan *scan;
    struct range rows;
    struct range frames[ROLE_COUNT];
};

int64_t load_bytes(const struct load *load);
/* The least `transfer` that holds one frame of any role. */
int64_t load_least_transfer(const struct load *load);
/* The load with all flats and darks. */
struct load load_with_calibration(struct load load);

struct tomo_input {
    const struct scan_file *file;
    struct selection selections[ROLE_COUNT];
    /* A role's whole stack, if that already lies in the device's memory; else it has no data. Such
     * frames are not read. */
    struct array resident[ROLE_COUNT];
    bool needs_staging;
    bool is_staged, is_spilled; /* decoded beforehand; into a scratch file */
    struct budget *budget;      /* NULL until it has been asked to stage */
    struct need taken;
};

/* The file must outlive the input. A zeroed input may be closed too. */
void tomo_input_open(const struct scan_file *file, struct tomo_input *input);
void tomo_input_close(struct tomo_input *input);

/* Collective. Decodes the frames that cannot be read by rows, and keeps this rank's `rows` of them.
 * `margin` is that of the steps. Scratch files go beside `output`, unless the settings name a
 * folder. */
status tomo_input_stage(struct tomo_input *input, struct job *job, struct range rows,
                        int64_t margin, const char *output);
/* The first piece to read at or after byte `from`: whole frames of one role, and at most `transfer`
 * bytes. Empty if there is none. */
struct range tomo_input_piece(const struct tomo_input *input, const struct load *load, int64_t from,
                              int64_t transfer);
/* Any thread may call. */
status tomo_input_read(const struct tomo_input *input, const struct load *load, struct range piece,
                       struct reader *reader, void *data);
/* The dense frames of each role, once the load's pieces are in `slot`. With `may_lend`, resident
 * projections may stay where they are, with gaps between their rows, and must not be changed. */
status tomo_input_frames(const struct tomo_input *input, struct device *device,
                         const struct load *load, const void *slot, bool may_lend,
                         struct array frames[ROLE_COUNT]);

/* The bytes of one detector row in all frames of all roles. */
int64_t scan_row_bytes(const struct scan *scan);

#endif
