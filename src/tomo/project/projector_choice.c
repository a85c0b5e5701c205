#include "tomo/project/projector_choice.h"

#include "tomo/project/fourier_projector.h"
#include "tomo/project/ray_projector.h"

const struct projector_kind *projector_for(const struct projector_setup *setup) {
    return fourier_projector_suits(setup) ? &fourier_projector : &ray_projector;
}
