/* The steps that a reconstruction (tomo_job.c) and a sweep (sweep_job.c) have in common, in their
 * order. All but tomo_run_free are collective, and the ranks agree on the status. */
#ifndef RUN_TOMO_TOMO_RUN_H
#define RUN_TOMO_TOMO_RUN_H

#include "run/survey/axis.h"
#include "run/survey/values.h"
#include "run/tomo/tomo_slices.h"

/* Only holds the parts; each of them is given what it uses of the others. Begin with `job` alone.
 */
struct tomo_run {
    struct job *job;
    struct scan_file file;
    struct value_findings values;
    struct axis_findings axis;
    struct tomo_recipe recipe;
    struct tomo_input input;
    struct tomo_slices slices;
    struct sink sink;
};

/* Opens the scan, and chooses the steps and the rows. */
status tomo_run_open(struct tomo_run *run, const char *path);
/* Names the output, by default the scan's stem and `ending`; starts the device, if this rank is
 * `working`; and checks the frames. */
status tomo_run_survey(struct tomo_run *run, const char *ending, bool working);
/* The last part of that. `open_again` is as in struct values_request. */
status tomo_run_check_values(struct tomo_run *run, scan_opener open_again);
/* Once `axis` is located: chooses the method, and creates it for those times. */
status tomo_run_choose_method(struct tomo_run *run, struct range times);
/* Opens the output, decodes the frames if they are compressed, and makes and writes the slices. */
status tomo_run_reconstruct(struct tomo_run *run, bool collects_preview);
/* Gives the output its name; after a failure, keeps or removes the work. */
status tomo_run_finish(struct tomo_run *run, status so_far);
void tomo_run_free(struct tomo_run *run);

#endif
