/* A cryo-EM particle as the mathematics sees it, in RELION's conventions. */
#ifndef CORE_DATA_PARTICLE_H
#define CORE_DATA_PARTICLE_H

#include "core/sample.h"

enum { PARTICLE_LEAST_BOX = 8, PARTICLE_MOST_BOX = 4096 };

/* What was done to the image's contrast transfer before we got it. */
enum ctf_state { CTF_ABSENT, CTF_PRESENT, CTF_PHASE_FLIPPED, CTF_PREMULTIPLIED };

/* scale·exp(damping·k²)·sin(xx·x² + xy·x·y + yy·y² + quartic·k⁴ + phase) at the frequency (x, y),
 * in periods across the map. */
struct ctf {
    float xx, xy, yy, quartic, phase;
    float scale, damping;
    int32_t state; /* a ctf_state */
};

enum { ABERRATION_MOST_ORDER = 9, ABERRATION_MOST_TERMS = 30, MTF_POINTS = 96 };

/* A phase in radians, as an odd or an even polynomial of the frequency (x, y) in 1/Å. For each
 * degree d up to `order`, the lowest first, it has the terms x^d, x^(d−1)·y, ..., y^d. */
struct aberration {
    int32_t order; /* −1 if there is none */
    float terms[ABERRATION_MOST_TERMS];
};

/* In an image's own grey values. */
struct image_levels {
    float level;  /* the root mean square */
    float spread; /* the standard deviation */
    float peak;   /* the farthest that a pixel is from the mean */
};

/* What the images of one optics group share. */
struct optics_group {
    int32_t box;
    double pixel_size;  /* Å; 0 where unknown */
    float to_map[2][2]; /* from periods across the image to periods across the map */
    float map_period;   /* 1/Å: the frequency of one period across the map */
    float gain;         /* brings the image's transform to the scale of the map's */
    struct aberration odd, even;
    bool has_mtf_gains;
    float mtf_gains[MTF_POINTS]; /* the groups' mean MTF over this one's; see particles/optics.h */
    struct image_levels usual;   /* of a sample of its images; 0 where unknown */
    float variety; /* of the spreads in that sample: the upper quartile over the lower */
};

/* Why an image is left out. */
enum image_fault {
    IMAGE_SOUND,
    IMAGE_NOT_FINITE,
    IMAGE_CONSTANT,
    IMAGE_HOT_PIXEL,
    IMAGE_TOO_STRONG,
    IMAGE_TOO_FAINT,
    IMAGE_OFFSET,
    IMAGE_PARTLY_BLANK,
    IMAGE_HOT_LINE,
    IMAGE_FAULT_COUNT
};

/* image(x, y) = Σ over z of map(Aᵀ(x + origin[0], y + origin[1], z)), from the pixel box/2. */
struct particle {
    float axes[2][3]; /* the first two rows of A */
    float origin[2];  /* pixels of its own image */
    struct ctf ctf;
    int32_t half;  /* 0 or 1 */
    int32_t group; /* among the set's optics groups */
    int32_t fault; /* an image_fault, known once the image has been read */
};

/* The box and the pixel size are the map's. They are also every image's, unless `image_box` is set.
 */
struct particle_set {
    int64_t count;
    int box;
    int image_box; /* 0, or the largest: each image then lies at the start of a slot of that size */
    enum sample_type type; /* in which the images are handed over */
    double pixel_size;     /* Å; 0 where unknown */
    bool has_poses, has_ctf, has_halves;
    bool has_mixed_pixels, has_mixed_boxes;
    char why_dependent[160]; /* why the halves share their noise, as a clause; else empty */
    struct particle *particles;
    int32_t *fingerprints; /* of each row's image; 0 until it is read, and if it has a fault */
    struct optics_group *groups;
    int group_count;
    float *mtf; /* what remains in the map of the detectors' MTF, in shells 0 to box/2; or NULL */
};

/* Å; taken as 1 where it is unknown. */
static inline double particle_pixel_size(const struct particle_set *set) {
    return set->pixel_size > 0 ? set->pixel_size : 1;
}

/* Å, of that row's image. */
static inline double particle_own_pixel_size(const struct particle_set *set, int64_t row) {
    const double own = set->groups[set->particles[row].group].pixel_size;
    return own > 0 ? own : particle_pixel_size(set);
}

static inline int particle_slot_box(const struct particle_set *set) {
    return set->image_box > 0 ? set->image_box : set->box;
}

static inline int64_t particle_image_bytes(const struct particle_set *set) {
    return (int64_t)particle_slot_box(set) * particle_slot_box(set) * sample_bytes(set->type);
}

#endif
