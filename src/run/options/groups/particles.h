/* The options for a set of particles, and the map that is made of them. */
#ifndef RUN_OPTIONS_GROUPS_PARTICLES_H
#define RUN_OPTIONS_GROUPS_PARTICLES_H

#include <stdbool.h>
#include <stdint.h>

struct particle_settings {
    const char *symmetry;
    const char *passthrough, *select;
    double angpix;        /* 0: the table's */
    int64_t fourier_crop; /* the map's box; 0: that of the images */
    bool ctf, phase_flipped;
    int64_t seed;
    const char *mask, *sharpen; /* as typed, or NULL */
    double fit_from;            /* Å; 0: not given */
    struct {
        bool symmetry, seed;
    } given;
};

#endif
