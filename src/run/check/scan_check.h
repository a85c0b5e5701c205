/* The check of a scan's geometry against its data. It comes before the output is created, so that
 * the record has its verdict; a GPU is still starting then. No call is collective, and none fails:
 * what goes wrong leaves the scan "not checked". */
#ifndef RUN_CHECK_SCAN_CHECK_H
#define RUN_CHECK_SCAN_CHECK_H

#include "io/scan/scan_file.h"
#include "run/engine/job.h"
#include "run/tomo/tomo_recipe.h"
#include "tomo/check/verdict.h"

struct scan_check {
    enum verdict verdict;
    double misfit;              /* NaN if it was not measured */
    char finding[WARNING_SIZE]; /* the doubt, or why it is not checked */
};

/* Once the recipe has its centre. Tells the verdict. Only rank 0 checks. */
struct scan_check scan_check_run(const struct job *job, const struct scan_file *file,
                                 const struct tomo_recipe *recipe);

#endif
