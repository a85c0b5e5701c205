/* The passes of a refinement over its images. All calls are collective. */
#ifndef RUN_REFINE_REFINE_ROUND_H
#define RUN_REFINE_REFINE_ROUND_H

#include "io/particles/map_output.h"
#include "run/refine/refinement.h"

/* Reads the images, and takes their own spectrum as the noise's. */
status refine_survey(struct refinement *run);
/* Gives rank 0 the maps of the table's poses, in that box. Free them even after failure. */
status refine_maps_of_table(struct refinement *run, int box, struct map_result *maps);
/* Gives every rank the reference of rank 0. */
status refine_share_reference(struct refinement *run);

/* Runs the round that is scheduled, and schedules the next. After the last, rank 0 has the `maps`.
 * Free them even after failure. */
status refine_round(struct refinement *run, struct map_result *maps);

/* Not collective. Prints the line of a round that is done. */
void refine_say_round(const struct refinement *run, int round);

/* Not collective. False if the images may be mere noise, for all that a round from 1 has shown. */
bool refine_sees_particles(const struct refinement *run, int round);
/* In Å, of a round from 1; 0 unless it clearly passes the start's. */
double refine_resolution(const struct refinement *run, int round);

#endif
