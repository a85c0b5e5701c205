/* The microscope's contrast transfer function, with RELION's signs. */
#ifndef PARTICLES_CTF_H
#define PARTICLES_CTF_H

#include "core/data/particle.h"

/* In the units of a STAR file. */
struct microscope {
    double defocus_u, defocus_v, defocus_angle; /* Å, Å, degrees */
    double voltage, spherical_aberration;       /* kV, mm */
    double amplitude_contrast;
    double phase_shift, b_factor, scale; /* degrees, Å² */
};

/* Å, at a voltage in kV. */
static inline double electron_wavelength(double voltage) {
    const double volts = 1e3 * voltage;
    return 12.2643247 / sqrt(volts * (1 + 0.978466e-6 * volts));
}

/* sin(πλ·df·s² − (π/2)·Cs·λ³·s⁴ + phase shift + asin Q₀), for a map `width` Å across. */
static inline struct ctf ctf_from_microscope(const struct microscope *microscope, double width) {
    const double wavelength = electron_wavelength(microscope->voltage);
    const double per_defocus = PI * wavelength / (width * width);
    const double mean = per_defocus * (microscope->defocus_u + microscope->defocus_v) / 2;
    const double astigmatism = per_defocus * (microscope->defocus_u - microscope->defocus_v) / 2;
    const double twice = microscope->defocus_angle * PI / 90;
    const struct ctf ctf = {
        .xx = (float)(mean + astigmatism * cos(twice)),
        .xy = (float)(2 * astigmatism * sin(twice)),
        .yy = (float)(mean - astigmatism * cos(twice)),
        .quartic = (float)(-PI / 2 * 1e7 * microscope->spherical_aberration * pow(wavelength, 3) /
                           pow(width, 4)),
        .phase = (float)(microscope->phase_shift * PI / 180 + asin(microscope->amplitude_contrast)),
        .scale = (float)microscope->scale,
        .damping = (float)(-microscope->b_factor / (4 * width * width)),
        .state = CTF_PRESENT};
    return ctf;
}

/* The function as it is in the image at the frequency (x, y), premultiplication aside, with `shift`
 * added to its phase. */
FORMULA float ctf_shifted_at(const struct ctf *ctf, float x, float y, float shift) {
    if (ctf->state == CTF_ABSENT)
        return 1.0F;
    const float k2 = x * x + y * y;
    const float phase =
        ctf->xx * x * x + ctf->xy * x * y + ctf->yy * y * y + ctf->quartic * k2 * k2 + ctf->phase;
    const float value =
        ctf->scale * sinf(phase + shift) * (ctf->damping == 0 ? 1.0F : expf(ctf->damping * k2));
    return ctf->state == CTF_PHASE_FLIPPED ? fabsf(value) : value;
}

FORMULA float ctf_at(const struct ctf *ctf, float x, float y) {
    return ctf_shifted_at(ctf, x, y, 0);
}

#endif
