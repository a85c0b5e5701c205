/* The ways of making a slice that a user can choose among. */
#ifndef CORE_REQUEST_ALGORITHM_H
#define CORE_REQUEST_ALGORITHM_H

#include <stdbool.h>

enum algorithm {
    ALGORITHM_FOURIER,
    ALGORITHM_DIRECT,
    ALGORITHM_CGLS,
    ALGORITHM_SIRT,
    ALGORITHM_TV
};

static inline bool algorithm_is_solver(int algorithm) {
    return algorithm >= ALGORITHM_CGLS;
}

/* The ramp's window, from sharpest to smoothest. */
enum filter {
    FILTER_RAMP,
    FILTER_SHEPP,
    FILTER_COSINE,
    FILTER_HAMMING,
    FILTER_HANN,
    FILTER_PARZEN
};

#endif
