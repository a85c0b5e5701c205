/* The options for what is done to projections before they are reconstructed. */
#ifndef RUN_OPTIONS_GROUPS_CLEANING_H
#define RUN_OPTIONS_GROUPS_CLEANING_H

#include <stdbool.h>
#include <stdint.h>

struct cleaning_settings {
    bool rings, zingers;
    double ring_strength, zinger_threshold;
    int64_t zinger_window, air;
    double delta_beta, paganin_alpha; /* 0 if not given */
    double beam_hardening[2];         /* C2 and C3; NAN if they are to be fitted */
    double sample_diameter;           /* mm; 0 if not given */
    struct {
        bool rings, ring_strength, zingers, zinger_threshold, zinger_window, beam_hardening;
    } given;
};

#endif
