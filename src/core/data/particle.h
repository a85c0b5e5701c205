/* A cryo-EM particle as the mathematics sees it, in RELION's conventions. */
#ifndef CORE_DATA_PARTICLE_H
#define CORE_DATA_PARTICLE_H

#include "core/sample.h"

enum { PARTICLE_LEAST_BOX = 8, PARTICLE_MOST_BOX = 4096 };

/* What was done to the image's contrast transfer before we got it. */
enum ctf_state { CTF_ABSENT, CTF_PRESENT, CTF_PHASE_FLIPPED, CTF_PREMULTIPLIED };

/* scale·exp(damping·k²)·sin(xx·x² + xy·x·y + yy·y² + quartic·k⁴ + phase) at frequency index (x, y).
 */
struct ctf {
    float xx, xy, yy, quartic, phase;
    float scale, damping;
    int32_t state; /* a ctf_state */
};

/* image(x, y) = Σ over z of map(Aᵀ(x + origin[0], y + origin[1], z)), from the pixel box/2. */
struct particle {
    float axes[2][3]; /* the first two rows of A */
    float origin[2];  /* pixels */
    struct ctf ctf;
    int32_t half; /* 0 or 1 */
};

struct particle_set {
    int64_t count;
    int box;
    enum sample_type type; /* in which the images are handed over */
    double pixel_size;     /* Å; 0 where unknown */
    bool has_poses, has_ctf, has_halves;
    char why_dependent[160]; /* why the halves share their noise, as a clause; else empty */
    struct particle *particles;
};

/* Å; taken as 1 where it is unknown. */
static inline double particle_pixel_size(const struct particle_set *set) {
    return set->pixel_size > 0 ? set->pixel_size : 1;
}

static inline int64_t particle_image_bytes(const struct particle_set *set) {
    return (int64_t)set->box * set->box * sample_bytes(set->type);
}

#endif
