/* Files do not say which way their frames' columns run, and a stage may count either way. So the
 * projections are asked whether they move with a recorded translation, or against it. */
#ifndef RUN_SURVEY_STAGE_DIRECTIONS_H
#define RUN_SURVEY_STAGE_DIRECTIONS_H

#include "io/scan/scan_file.h"
#include "run/engine/job.h"

/* Collective. Negates what they clearly contradict, with a warning. */
status stage_directions_check(const struct job *job, struct scan_file *file);

#endif
