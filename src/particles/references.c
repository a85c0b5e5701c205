#include "particles/references.h"

#include "core/memory.h"
#include "particles/post/fsc.h"
#include "particles/section.h"

#include <assert.h>
#include <fftw3.h>
#include <omp.h>
#include <stdlib.h>

enum { CTF_SAMPLES = 512 };
/* A shell with this share of a map's power cannot steer the noise of a million images. */
static const double negligible_power = 1e-6;
static const float least_typical_ctf = 0.05F;

void typical_ctf(const struct particle_set *set, float *typical) {
    for (int radius = 0; radius <= set->box; radius++) {
        double sum = 0;
        for (int64_t i = 0; i < CTF_SAMPLES; i++) {
            const struct complex32 direction = turned_by(0.38196601F * (float)i);
            sum += pow(ctf_at(&set->particles[i * set->count / CTF_SAMPLES].ctf,
                              (float)radius * direction.re, (float)radius * direction.im),
                       2);
        }
        typical[radius] = fmaxf((float)sqrt(sum / CTF_SAMPLES), least_typical_ctf);
    }
}

/* An image's transform for each thread, in place. */
struct planes {
    int box;
    int64_t length;
    struct complex32 *data;
    fftwf_plan forward, backward;
};

static void planes_close(struct planes *planes) {
    if (planes->forward)
        fftwf_destroy_plan(planes->forward);
    if (planes->backward)
        fftwf_destroy_plan(planes->backward);
    fftwf_free(planes->data);
}

static status planes_open(int box, int threads, struct planes *planes) {
    *planes = (struct planes){.box = box, .length = round_up((int64_t)box * (box / 2 + 1), 8)};
    fftwf_complex *data = fftwf_alloc_complex((size_t)(threads * planes->length));
    if (!data)
        return fail_memory("a transform");
    planes->data = (struct complex32 *)data;
    planes->forward = fftwf_plan_dft_r2c_2d(box, box, *data, data, FFTW_ESTIMATE);
    planes->backward = fftwf_plan_dft_c2r_2d(box, box, data, *data, FFTW_ESTIMATE);
    if (planes->forward && planes->backward)
        return STATUS_OK;
    planes_close(planes);
    return fail_memory("a transform");
}

static void plane_to_image(const struct planes *planes, struct complex32 *plane, float *image) {
    const int64_t box = planes->box;
    fftwf_execute_dft_c2r(planes->backward, (fftwf_complex *)plane, &plane->re);
    for (int64_t y = 0; y < box; y++)
        for (int64_t x = 0; x < box; x++)
            image[y * box + x] = (&plane[y * (box / 2 + 1)].re)[x] / (float)(box * box);
}

/* What the matched filter leaves in an average: the mean CTF², over the typical CTF of the nearest
 * shell. The CTF can double across a shell near the origin, where it is linear in radius². */
static float left_in_average(const float *typical, double radius) {
    const int inner = (int)radius;
    const float share = (float)((radius * radius - inner * inner) / (2 * inner + 1));
    const float exact = typical[inner] + share * (typical[inner + 1] - typical[inner]);
    return exact * exact / typical[(int)(radius + 0.5)];
}

status images_filter(float *images, int64_t count, int box, const float *gains, bool divide,
                     int threads) {
    const int width = box / 2 + 1;
    struct planes planes;
    const status result = planes_open(box, threads, &planes);
    if (result)
        return result;
#pragma omp parallel for num_threads(threads)
    for (int64_t i = 0; i < count; i++) {
        struct complex32 *plane = planes.data + omp_get_thread_num() * planes.length;
        for (int64_t y = 0; y < box; y++)
            memcpy(plane + y * width, images + (i * box + y) * box, (size_t)box * sizeof *images);
        fftwf_execute_dft_r2c(planes.forward, &plane->re, (fftwf_complex *)plane);
        for (int k = 0; k < box * width; k++) {
            const double radius = hypot(k % width, signed_frequency(k / width, box));
            const float gain =
                divide ? 1 / left_in_average(gains, radius) : gains[(int)(radius + 0.5)];
            plane[k] = complex_product(plane[k], (struct complex32){gain, 0});
        }
        plane_to_image(&planes, plane, images + i * box * box);
    }
    planes_close(&planes);
    return STATUS_OK;
}

/* True if the direction is nearer to a fixed point than to any of that point's copies, give or take
 * a margin that closes the seams between neighbouring units. */
static bool is_in_unit(const struct symmetry *symmetry, const double direction[3], double margin) {
    static const double point[3] = {0.3039, 0.1116, 0.9461};
    for (int i = 1; i < symmetry->order; i++) {
        const double(*m)[3] = symmetry->rotations[i].m;
        double along = 0;
        double length = 0;
        for (int axis = 0; axis < 3; axis++) {
            const double apart = point[axis] - (m[axis][0] * point[0] + m[axis][1] * point[1] +
                                                m[axis][2] * point[2]);
            along += apart * direction[axis];
            length += apart * apart;
        }
        if (along < -margin * sqrt(length))
            return false;
    }
    return true;
}

/* A Fibonacci lattice: equal areas, each turned from the last by the golden angle. */
struct euler *directions_cover(const struct symmetry *symmetry, double spacing, int *count) {
    assert(spacing > 0);
    const int all = (int)ceil(4 * PI / (spacing * spacing));
    struct euler *directions = memory_zeroed(all, sizeof *directions);
    *count = 0;
    for (int i = 0; i < all && directions; i++) {
        const double z = 1 - (2.0 * i + 1) / all;
        const double rot = remainder(i * PI * (3 - sqrt(5)), 2 * PI);
        const double direction[3] = {sqrt(1 - z * z) * cos(rot), sqrt(1 - z * z) * sin(rot), z};
        const bool is_last_chance = i + 1 == all && *count == 0;
        if (is_in_unit(symmetry, direction, 0.4 * spacing) || is_last_chance)
            directions[(*count)++] =
                (struct euler){.rot = rot * 180 / PI, .tilt = acos(z) * 180 / PI};
    }
    return directions;
}

status map_pad(const float *map, int box, const float *gains, int threads, struct cube *padded) {
    assert(box <= PARTICLE_MOST_BOX);
    status result = cube_create(2 * box, padded);
    if (result)
        return result;
    float corrections[PARTICLE_MOST_BOX];
    for (int i = 0; i < box; i++)
        corrections[i] = (float)(1 / interpolation_gain(i, box));
#pragma omp parallel for num_threads(threads)
    for (int z = 0; z < box; z++)
        for (int y = 0; y < box; y++)
            for (int x = 0; x < box; x++)
                cube_real_row(padded, padded_place(z, box),
                              padded_place(y, box))[padded_place(x, box)] =
                    map[((int64_t)z * box + y) * box + x] * corrections[z] * corrections[y] *
                    corrections[x];
    result = cube_forward(padded, threads);
    const int last = box / 2;
#pragma omp parallel for num_threads(threads)
    for (int z = 0; z < 2 * box; z++) {
        for (int y = 0; y < 2 * box; y++) {
            const float across = (float)(pow(signed_frequency(z, 2 * box), 2) +
                                         pow(signed_frequency(y, 2 * box), 2));
            struct complex32 *row = cube_row(padded, z, y);
            for (int x = 0; x <= box; x++) {
                const float radius = fminf(sqrtf(across + (float)(x * x)) / 2, (float)last);
                const float *near = &gains[(int)radius];
                row[x] = complex_product(
                    row[x], (struct complex32){
                                near[0] + (radius - floorf(radius)) * (near[1] - near[0]), 0});
            }
        }
    }
    return result;
}

void gains_of_lowpass(int box, double radius, float *gains) {
    for (int shell = 0; shell <= box / 2 + 1; shell++)
        gains[shell] = (float)(0.5 + 0.5 * cos(PI * fmin(fmax((shell - radius) / 2, 0), 1)));
}

status map_find_lowpass(const float *map, int box, int threads, double *radius) {
    struct cube cube;
    status result = cube_create(box, &cube);
    for (int64_t row = 0; row < (int64_t)box * box && !result; row++)
        memcpy(cube_real_row(&cube, row / box, row % box), map + row * box,
               (size_t)box * sizeof *map);
    if (!result)
        result = cube_forward(&cube, threads);
    /* An image holds of a shell's power what falls to one of its circles. */
    double powers[MOST_SHELLS] = {0};
    for (int row = 0; row < box * box && !result; row++) {
        for (int x = 0; x <= box / 2; x++) {
            const int shell =
                (int)(sqrtf((float)frequency_squared(box, x, row % box, row / box)) + 0.5F);
            const struct complex32 value = cube_row(&cube, row / box, row % box)[x];
            if (shell > 0 && shell <= box / 2)
                powers[shell] +=
                    ((double)value.re * value.re + (double)value.im * value.im) / shell;
        }
    }
    cube_destroy(&cube);
    double total = 0;
    for (int shell = 1; shell <= box / 2; shell++)
        total += powers[shell];
    int last = box / 2;
    while (last > 2 && powers[last] <= negligible_power * total)
        last--;
    *radius = last - 1;
    return result;
}

void gains_of_fsc(int box, const double *fsc, float *gains) {
    gains_of_lowpass(box, fmax(2, fsc_crossing(fsc, box, FSC_THRESHOLD)), gains);
    for (int shell = 0; shell <= box / 2 + 1; shell++)
        gains[shell] *= (float)fmax(fsc[smaller(shell, box / 2)], 0.1);
}

status map_project(const struct cube *padded, const struct euler *directions, int count,
                   int threads, float *images) {
    const int box = padded->side / 2;
    const int width = box / 2 + 1;
    const struct padded_map map = {.values = padded->data, .box = box};
    struct planes planes;
    const status result = planes_open(box, threads, &planes);
    if (result)
        return result;
#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (int64_t i = 0; i < count; i++) {
        struct complex32 *plane = planes.data + omp_get_thread_num() * planes.length;
        const struct rotation rotation = rotation_from_euler(directions[i]);
        struct particle view = {0};
        particle_set_rotation(&view, &rotation);
        for (int k = 0; k < box * width; k++) {
            const int x = k % width;
            const int y = signed_frequency(k / width, box);
            const struct grid_point point =
                sample_point(&view, (struct frequency){(float)x, (float)y});
            struct complex32 slopes[3];
            const int turns = (x + y) * (box / 2) % box;
            plane[k] = 4 * (x * x + y * y) < box * box
                           ? complex_product(map_between(&map, &point, slopes),
                                             turned_by((float)-turns / (float)box))
                           : (struct complex32){0, 0};
        }
        plane_to_image(&planes, plane, images + i * box * box);
    }
    planes_close(&planes);
    return STATUS_OK;
}

void classes_average(const float *sums, const int64_t *members, int classes, int box,
                     float *averages) {
    const int64_t pixels = (int64_t)box * box;
    for (int64_t i = 0; i < classes; i++) {
        if (members[i] == 0)
            continue;
        for (int64_t k = i * pixels; k < (i + 1) * pixels; k++)
            averages[k] = sums[k] / (float)members[i];
    }
}
