#include "particles/molecule.h"

#include "core/numbers.h"
#include "core/random.h"
#include "particles/insertion.h"
#include "particles/section.h"

#include <fftw3.h>
#include <stdlib.h>

/* A knot that opens out along its length, so it has a hand and no symmetry. Every third atom is
 * wide, and the others are a voxel or two, so that there is signal at every frequency. */
status molecule_create(int box, struct molecule *molecule) {
    molecule->box = box;
    for (int i = 0; i < MOLECULE_ATOMS; i++) {
        const double t = (double)i / MOLECULE_ATOMS;
        const double radius = box * (0.08 + 0.13 * t + 0.05 * cos(19 * t));
        const bool is_wide = i % 3 == 0;
        const double narrow = fmax(1.0, box / 128.0) * (i % 3 == 1 ? 1.1 : 1.8);
        const double sigma =
            is_wide ? fmax(1.5, box * (0.025 + 0.02 * uniform((uint32_t)i))) : narrow;
        molecule->atoms[i] =
            (struct atom){.position = {radius * cos(11 * t), radius * sin(11 * t),
                                       box * (0.3 * (t - 0.5) + 0.07 * sin(19 * t))},
                          .sigma = sigma,
                          .height = is_wide ? 1 : 2.5};
    }
    fftwf_complex *spectrum = fftwf_alloc_complex((size_t)plane_length(box));
    molecule->inverse =
        spectrum ? fftwf_plan_dft_c2r_2d(box, box, spectrum, *spectrum, FFTW_ESTIMATE) : NULL;
    fftwf_free(spectrum);
    return molecule->inverse ? STATUS_OK : fail_memory("a transform");
}

void molecule_destroy(struct molecule *molecule) {
    if (molecule->inverse)
        fftwf_destroy_plan(molecule->inverse);
    molecule->inverse = NULL;
}

void molecule_map(const struct molecule *molecule, int threads, float *map) {
    const int box = molecule->box;
    const int middle = box / 2;
#pragma omp parallel for num_threads(threads)
    for (int64_t row = 0; row < (int64_t)box * box; row++) {
        const int64_t z = row / box;
        memset(map + row * box, 0, (size_t)box * sizeof *map);
        for (const struct atom *atom = molecule->atoms; atom < molecule->atoms + MOLECULE_ATOMS;
             atom++) {
            const double across = pow((double)(z - middle) - atom->position[2], 2) +
                                  pow((double)(row % box - middle) - atom->position[1], 2);
            for (int x = 0; x < box && across < 40 * atom->sigma * atom->sigma; x++)
                map[row * box + x] +=
                    (float)(atom->height * exp(-(across + pow(x - middle - atom->position[0], 2)) /
                                               (2 * atom->sigma * atom->sigma)));
        }
    }
}

/* A Gaussian's transform at frequency k along one axis of the image; 0 where it is negligible. */
static struct complex32 wave_of(const struct atom *atom, double place, int k, int box) {
    const double exponent = 2 * pow(PI * atom->sigma * k / box, 2);
    const float size = exponent < 20 && 2 * abs(k) < box ? (float)exp(-exponent) : 0;
    const struct complex32 phase =
        size > 0 ? turned_by((float)remainder(-k * place / box, 1)) : (struct complex32){0, 0};
    return (struct complex32){size * phase.re, size * phase.im};
}

VECTOR_CLONES static void add_atom(const struct atom *atom, const struct particle *particle,
                                   int box, struct complex32 *restrict across,
                                   struct complex32 *restrict spectrum) {
    const int middle = box / 2;
    double place[2];
    for (int axis = 0; axis < 2; axis++)
        place[axis] = middle - (double)particle->origin[axis] +
                      particle->axes[axis][0] * atom->position[0] +
                      particle->axes[axis][1] * atom->position[1] +
                      particle->axes[axis][2] * atom->position[2];
    const float mass = (float)(atom->height * pow(sqrt(2 * PI) * atom->sigma, 3) / box / box);
    for (int x = 0; x <= middle; x++)
        across[x] = complex_product(wave_of(atom, place[0], x, box), (struct complex32){mass, 0});
    for (int64_t row = 0; row < box; row++) {
        const struct complex32 down = wave_of(atom, place[1], signed_frequency((int)row, box), box);
        struct complex32 *line = spectrum + row * (middle + 1);
        const int width = down.re != 0 || down.im != 0 ? middle + 1 : 0;
        for (int x = 0; x < width; x++) {
            const struct complex32 term = complex_product(across[x], down);
            line[x] = (struct complex32){line[x].re + term.re, line[x].im + term.im};
        }
    }
}

VECTOR_CLONES static void add_noise(const float *restrict clean, int length, float noise,
                                    uint32_t key, float *restrict noisy) {
    for (int x = 0; x < length; x++)
        noisy[x] = clean[x] + noise * bell(key + (uint32_t)x);
}

status molecule_image(const struct molecule *molecule, const struct particle *particle, float noise,
                      uint32_t key, struct scratch *scratch, float *image) {
    const int box = molecule->box;
    const int width = box / 2 + 1;
    const int64_t length = plane_length(box);
    const status result =
        scratch_reserve(scratch, (length + width) * (int64_t)sizeof(struct complex32));
    if (result)
        return result;
    struct complex32 *spectrum = memset(scratch->data, 0, (size_t)length * sizeof *spectrum);
    for (int i = 0; i < MOLECULE_ATOMS; i++)
        add_atom(&molecule->atoms[i], particle, box, spectrum + length, spectrum);
    for (int64_t i = 0; i < length; i++) {
        if (spectrum[i].re == 0)
            continue;
        const float ctf = ctf_at(&particle->ctf, (float)(i % width),
                                 (float)signed_frequency((int)(i / width), box));
        spectrum[i] = (struct complex32){ctf * spectrum[i].re, ctf * spectrum[i].im};
    }
    fftwf_execute_dft_c2r(molecule->inverse, (fftwf_complex *)spectrum, &spectrum->re);
    for (int64_t y = 0; y < box; y++)
        add_noise(&spectrum[y * width].re, box, noise, scramble(key + (uint32_t)y),
                  image + y * box);
    return STATUS_OK;
}
