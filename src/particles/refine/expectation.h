/* One round's work on a batch of images: find each image's likely poses, measure what the map
 * leaves unexplained, and add the image to the next map in those poses, weighted by their
 * probabilities. */
#ifndef PARTICLES_REFINE_EXPECTATION_H
#define PARTICLES_REFINE_EXPECTATION_H

#include "particles/refine/belief.h"
#include "particles/refine/device_reference.h"
#include "particles/refine/grid_search.h"
#include "particles/refine/noise.h"
#include "particles/refine/reference.h"

/* The parts of a refinement's time. */
enum refine_part {
    PART_LOAD,
    PART_GLOBAL,
    PART_LOCAL,
    PART_NOISE,
    PART_INSERT,
    PART_MAPS,
    PART_COUNT
};

/* An image that is in its own reference finds its own noise there, and sticks to its last pose. So
 * a round may take the images in folds, each against the maps of the others. */
struct fold_rules {
    int count;
    int searched; /* the others keep their poses; or EVERY_FOLD */
    int omitted;  /* from the next maps; or NO_FOLD */
};

enum { NO_FOLD = -1, EVERY_FOLD = -2 };

struct round_rules {
    const struct symmetry *symmetry;
    bool is_global;
    bool is_anchored; /* at the table's poses */
    bool explores;    /* a local search also starts from poses round the last one */
    double step;      /* radians */
    double max_shift, origin_deviation; /* in widths of the map */
    int round;                          /* from 1 */
    struct fold_rules folds;
};

struct expectation {
    struct workspace *workspace;
    struct noise *noise;
    struct belief *beliefs; /* of all rows */
    struct cell *cells;     /* the sums of the next maps */
    int box;                /* of those */
    double *seconds;        /* for each refine_part */

    /* What expectation_open sets. */
    struct round_rules rules;
    float radius;
    struct device_reference reference;
    struct grid_search grid;
    struct candidates *candidates;
    struct pose_trial *centres;
};

/* The host's memory for a batch, besides a global search's. */
int64_t expectation_bytes(int batch);
/* The grid of a global round, where the reference reaches that radius. */
struct search_grid expectation_grid(const struct round_rules *rules, double radius);

/* Close it even after failure. */
status expectation_open(const struct round_rules *rules, const struct reference *reference,
                        struct expectation *expectation);
void expectation_close(struct expectation *expectation);
status expectation_run(struct expectation *expectation);

/* These two need no opening. The first adds the images' own power to the noise's totals, and the
 * second inserts them in the table's poses. */
status expectation_survey(const struct expectation *expectation);
status expectation_insert_given(const struct expectation *expectation);

#endif
