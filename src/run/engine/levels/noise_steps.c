#include "run/engine/levels/noise_steps.h"

#include "core/text.h"

enum { LEVELS = 65536, BYTE_LEVELS = 256 };
/* The most levels that the values may span: of all slices, and of a sample of them. */
enum { WHOLE_SPAN = LEVELS - 8 * BYTE_LEVELS, SAMPLE_SPAN = LEVELS / 4 };
/* The low byte of zero's level. The noise of air, and of light matter above it, then leaves the
 * high byte alone, which makes real slices a quarter smaller than with a low byte of 0. */
enum { ZERO_BYTE = 64 };

/* With a step of 8 bits, every level's value is exact in float32, and zero comes back as zero. */
static double rounded_step(double step) {
    int exponent = 0;
    const double fraction = frexp(step, &exponent);
    return ldexp(round(ldexp(fraction, 8)), exponent - 8);
}

void noise_steps_choose(double least, double greatest, bool is_sample, struct volume *volume) {
    assert(volume->type == SAMPLE_UINT16);
    const double below = fmax(0, -least);
    const double span = fmax(below + fmax(0, greatest), 1e-25);
    const double step =
        rounded_step(fmax(volume->noise / 2, span / (is_sample ? SAMPLE_SPAN : WHOLE_SPAN)));
    /* Most of the spare levels go above, as what the sample missed is likely to be dense. */
    const double spare = LEVELS - span / step;
    const double zero = floor((below / step + spare / 4) / BYTE_LEVELS) * BYTE_LEVELS + ZERO_BYTE;
    volume->range[0] = -zero * step;
    volume->range[1] = (LEVELS - 1 - zero) * step;
}

bool noise_steps_were_widened(const struct volume *volume) {
    return volume_scale(volume) > rounded_step(volume->noise / 2);
}

int64_t noise_steps_clipped(struct array voxels) {
    assert(voxels.type == SAMPLE_UINT16 && array_is_dense(voxels));
    const uint16_t *levels = voxels.data;
    int64_t clipped = 0;
    for (int64_t i = 0; i < box_size(voxels.box); i++)
        clipped += levels[i] == 0 || levels[i] == LEVELS - 1;
    return clipped;
}

void noise_steps_tell(struct observer *observer, const struct volume *volume, int64_t clipped) {
    const double step = volume_scale(volume);
    const char *units = volume_units(volume);
    if (!noise_steps_were_widened(volume))
        log_info(observer, "noise: %.3g %s; stored in steps of %.3g", volume->noise, units, step);
    else
        log_warning(observer,
                    "there is too little noise (%.3g %s) for steps of half of it to span the "
                    "values, so the step was widened to %.3g; --compress lossless keeps every bit",
                    volume->noise, units, step);
    if (clipped > 0)
        log_warning(observer,
                    "%s beyond %g:%g %s had to be clipped, as the steps came from a sample of the "
                    "slices; use --compress lossless, alone or with --dtype uint16 and a --range",
                    text_counted(clipped, "voxel").text, volume->range[0], volume->range[1], units);
}
