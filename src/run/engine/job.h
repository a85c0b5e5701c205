/* What every job that computes has in common: its resources, its clock and its report. */
#ifndef RUN_ENGINE_JOB_H
#define RUN_ENGINE_JOB_H

#include "core/budget.h"
#include "core/observer.h"
#include "io/inputs/inputs.h"
#include "run/engine/context.h"
#include "run/engine/pipeline.h"
#include "run/options/settings.h"

/* The job's wall time, step after step. The device opens during the first few. */
enum phase {
    PHASE_START,
    PHASE_OPEN,
    PHASE_CENTER,
    PHASE_CREATE,
    PHASE_STAGE,
    PHASE_DEVICE,
    PHASE_SOLVE,
    PHASE_PLAN,
    PHASE_PIPELINE,
    PHASE_FINISH,
    PHASE_COUNT
};

struct job {
    struct observer *observer;
    const struct ranks *ranks;
    struct context *context;
    const struct settings *settings;
    int threads;
    struct budget budget;
    struct name_list inputs; /* on rank 0: the files that it reads */
    json_t *roster;          /* on rank 0 */
    json_t *report;          /* once the job is over */
    bool has_kept_work; /* on rank 0: a ledger or a checkpoint lets the same command continue */
    double busy[STAGE_COUNT];
    double started, phase_began, phases[PHASE_COUNT];
    double seconds; /* of the whole job, once it is summed up */
};

/* `started` is when the report's clock began. */
struct job job_begin(struct observer *observer, const struct ranks *ranks, struct context *context,
                     const struct settings *settings, double started);
void job_end_phase(struct job *job, enum phase phase);
void job_free(struct job *job);

/* Collective. Starts the device if this rank has work, and chooses its threads and memory. */
void job_take_resources(struct job *job, bool working);
/* Collective. The same for a job that needs no device. */
void job_take_cores(struct job *job);
/* Collective. Waits for the device that job_take_resources started, and adds it to the budget. */
status job_wait_for_device(struct job *job);

/* The files that a job writes, each with a noun for messages. A NULL path is skipped. */
struct written_file {
    const char *noun, *path;
};

/* Refuses to write over one of the job's inputs, or to write one file twice. The report is added to
 * the list. */
status job_check_paths(const struct job *job, const struct written_file *files, int count);
/* For a companion of the output that this job does not write, and that `option` would. */
void job_warn_if_stale(const struct job *job, const char *path, const char *option);

/* Refuses a report that could not be written, or that would replace, without --overwrite, anything
 * but an earlier report. */
status job_check_report(const struct job *job);

/* <stem of `input`><ending> in the working folder, <stem of `output`><ending>, and <stem of
 * `output`>_preview.png. Newly allocated. */
char *job_default_output(const char *input, const char *ending);
char *job_path_beside(const char *output, const char *ending);
char *job_preview_path(const char *output);

#endif
