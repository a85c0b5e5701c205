/* What the steps of an alignment work on. A step is a formula that is run for each of some jobs,
 * such as the images of a batch. A CPU gives a job to one thread, and a GPU to many "lanes". */
#ifndef PARTICLES_ALIGN_WORK_H
#define PARTICLES_ALIGN_WORK_H

#include "particles/align/shape.h"
#include "particles/global_search.h"
#include "particles/section.h"

/* Of an image's best projections, those that are separate peaks are fitted as trials. */
enum { ALIGN_KEPT = 64, ALIGN_TRIALS = 8 };

/* A lane takes every `columns`th element of every `rows`th row, from (x, y) on. */
struct lane {
    int x, y, columns, rows;
};

/* The first two rows of a reference's rotation, before its turn within the plane. */
struct reference_view {
    float axes[2][3];
};

enum trial_state { TRIAL_UNUSED, TRIAL_MOVING, TRIAL_SETTLED };

struct trial {
    struct particle particle;
    int32_t view;
    int32_t state; /* a trial_state */
    float score;   /* the normalised correlation */
    /* Against a 2D reference: the last step as it was proposed, and as it was taken. */
    float proposed[3], taken[3];
};

/* (pixel − mean)·gain is of the order of 1. The gain of a blank image is 0. */
struct image_scale {
    float mean, gain;
};

/* All pointers are the device's. */
struct align_work {
    struct align_shape shape;
    struct coarse_grid grid;
    int kept;
    const struct optics_group *groups;
    const float *typical_ctf;            /* at the radii 0 to box */
    const struct frequency *frequencies; /* of the global search's samples */
    const struct reference_view *views;
    const float *references; /* in 2D: [reference][y][x], normalised within the rings */
    struct padded_map map;

    /* One for each image of a batch. Planes are [y][box/2 + 1], and hold real rows in place. */
    const void *images; /* as they were read; the batch has those that `picks` names */
    const int32_t *picks;
    const struct particle *particles;
    struct complex32 *filtered; /* the images after the matched filter */
    struct complex32 *spectra;  /* against a map: their transforms as they came */
    struct complex32 *windowed; /* what the rings can see of `filtered`, and then its transform */
    struct image_scale *scales;
    struct complex32 *values;            /* [image][sample] */
    struct global_candidate *candidates; /* [image][kept] */
    struct trial *trials;                /* [image][ALIGN_TRIALS] */
    struct trial *best;

    /* In 2D. Class c has the images members[starts[c]] to members[starts[c + 1] − 1]. */
    const int32_t *starts, *members;
    float *class_sums; /* [reference][y][x] */

    float sign; /* by which `values` are multiplied */
    int step;   /* of the fit, from 0 */
};

/* From one real row of a plane to the next. */
FORMULA int plane_pitch(int box) {
    return 2 * (box / 2 + 1);
}

FORMULA float *plane_row(struct complex32 *planes, int box, int image, int y) {
    return (float *)(planes + image * plane_length(box)) + (int64_t)y * plane_pitch(box);
}

/* True for the one lane that does what cannot be shared. */
FORMULA bool lane_leads(struct lane lane) {
    return lane.x == 0 && lane.y == 0;
}

#endif
