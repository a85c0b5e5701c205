/* What every job says of itself: its record, its closing summary and its report. */
#ifndef RUN_ENGINE_JOB_REPORT_H
#define RUN_ENGINE_JOB_REPORT_H

#include "io/volume/record.h"
#include "run/engine/job.h"
#include "run/engine/tally.h"

/* The texts of an output's record. It takes over `resolved` and `input`. */
struct record job_make_record(const struct job *job, json_t *resolved, json_t *input);
void job_free_record(struct record *record);

/* Collective. Takes the busiest rank's time for each stage, prints them, and gives the fields that
 * all reports have, as a new reference. */
json_t *job_sum_up(struct job *job);
/* The stage that was busy for longest; on any rank, once the job is summed up. */
enum stage job_bottleneck(const struct job *job);
/* Collective. Saves the report, if one was asked for, and takes it over. */
status job_save_report(struct job *job, json_t *report);
/* For a quantity that is 0 where it is not known. */
json_t *positive_or_null(double value);
json_t *named_seconds(const char *const *names, const double *seconds, int count);

/* Both are collective, and give a field of the report as a new reference.
 *
 * The slowest rank's time for each step. */
json_t *tally_sum_steps(const struct job *job, const struct tally *tally);
/* The bad pixels, of which it tells as tally_tell_faults does. */
json_t *tally_sum_faults(const struct job *job, struct tally *tally, int64_t pixels,
                         bool are_left_out);

#endif
