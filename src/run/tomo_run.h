/* The state of one tomography job, shared by the files that carry it out. */
#ifndef RUN_TOMO_RUN_H
#define RUN_TOMO_RUN_H

#include "run/job.h"
#include "run/preview.h"
#include "run/staging.h"
#include "tomo/backend.h"
#include "tomo/center.h"

struct tomo_run {
    struct job *job;

    struct scan_file file;
    struct supply supplies[ROLE_COUNT];
    struct range *slabs; /* every rank's detector rows */
    struct range slab;   /* this rank's */
    bool is_staged, is_spilled;

    bool center_was_found;
    struct center_estimate center;
    struct tomo_method method;
    struct volume volume;

    struct output_request request;
    char *default_output, *preview_path;
    bool is_collective;
    struct volume_output output;
    struct preview preview;

    struct tomo_geometry geometry;
    const struct tomo_backend *backend;
    void *plan;
    int batch_slices;
    struct pipeline_job pipeline;
    struct reader *readers;

    struct tomo_tally tally;
};

/* The bytes of one detector row in all frames of all roles. */
static inline int64_t scan_row_bytes(const struct scan *scan) {
    int64_t bytes = 0;
    for (int role = 0; role < ROLE_COUNT; role++)
        bytes += scan->frames[role] * scan->columns * sample_bytes(scan->types[role]);
    return bytes;
}

/* tomo_blanks.c. Collective: leaves out frames of zeros, and refuses a scan that ends in them. */
status tomo_check_blanks(struct tomo_run *run);

/* tomo_method.c. Collective: settles the centre, and from it the method and the volume. */
status tomo_settle_method(struct tomo_run *run);
/* The method and volume for a scan with its axis at `center`, a column of the full detector. */
status tomo_choose_method(const struct settings *settings, const struct scan_file *file,
                          double center, struct tomo_method *method, struct volume *volume);

/* tomo_batches.c. Sizes the batches to the memory, plans the back end and fills in `pipeline`. */
status tomo_plan_batches(struct tomo_run *run);
void tomo_free_batches(struct tomo_run *run);

/* tomo_report.c. Each gives a new reference. */
json_t *tomo_describe_input(const struct scan_file *file);
json_t *tomo_describe_volume(const struct volume *volume);
json_t *tomo_describe_settings(const struct tomo_run *run);
/* Collective: the closing summary and the report. */
status tomo_report(struct tomo_run *run);

#endif
