/* What the steps of a refinement share. Every rank has the same, unless it says otherwise. */
#ifndef RUN_REFINE_REFINEMENT_H
#define RUN_REFINE_REFINEMENT_H

#include "particles/refine/expectation.h"
#include "particles/refine/likeness.h"
#include "particles/refine/schedule.h"
#include "particles/refine/start.h"
#include "run/refine/image_store.h"

struct round_record {
    bool is_global;
    int box;
    double step; /* radians */
    struct agreement agreement;
    struct belief_summary poses;
    double seconds;
};

/* The small things that a checkpoint keeps. */
struct refine_course {
    struct schedule schedule;
    struct start_findings start;
    struct round_record rounds[REFINE_MOST_ROUNDS];
};

struct refinement {
    struct job *job;
    struct particle_file particles;
    struct symmetry symmetry;
    struct schedule_limits limits;
    struct reference_rules rules; /* its mask is only on rank 0 */
    struct sample_list samples;
    struct image_store images; /* this rank's */
    double seconds[PART_COUNT];
    struct kept_start given; /* on rank 0 */
    double likeness;         /* of the final map to it, or NaN */

    /* What one round leaves to the next. */
    struct refine_course course;
    struct noise noise;
    struct belief *beliefs;
    struct reference reference;
};

#endif
