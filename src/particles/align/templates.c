#include "particles/align/templates.h"

#include "core/memory.h"
#include "particles/align/fit.h"
#include "particles/map.h"

#include <fftw3.h>
#include <omp.h>
#include <stdlib.h>

enum { MOST_PROBED = 32 };
static const double least_share_seen = 0.95;

static bool is_in_rings(const struct align_shape *shape, int64_t pixel) {
    const int middle = shape->box / 2;
    const int64_t y = pixel / shape->box;
    return rings_hold(shape->rings, (float)(pixel % shape->box - middle), (float)(y - middle), 0);
}

void templates_normalise(const struct align_shape *shape, float *images, int threads) {
    const int64_t pixels = (int64_t)shape->box * shape->box;
#pragma omp parallel for num_threads(threads)
    for (int64_t i = 0; i < shape->references; i++) {
        float *image = images + i * pixels;
        double count = 0;
        double sum = 0;
        double squares = 0;
        for (int64_t k = 0; k < pixels; k++) {
            if (!is_in_rings(shape, k))
                continue;
            count++;
            sum += image[k];
            squares += (double)image[k] * image[k];
        }
        const double mean = sum / count;
        const double variance = squares / count - mean * mean;
        const double gain = variance > 1e-10 * mean * mean ? 1 / sqrt(variance) : 0;
        for (int64_t k = 0; k < pixels; k++)
            image[k] = (float)((image[k] - mean) * gain);
    }
}

/* For each thread, a reference's transform, padded by 2. */
struct padded_planes {
    const struct align_shape *shape;
    struct complex32 *data;
    fftwf_plan forward;
    float corrections[PARTICLE_MOST_BOX]; /* for the interpolation */
};

static int64_t padded_length(int box) {
    return round_up(plane_length(2 * box), 8);
}

/* Close them even after failure. */
static status planes_open(const struct align_shape *shape, int threads,
                          struct padded_planes *planes) {
    const int box = shape->box;
    fftwf_complex *data = fftwf_alloc_complex((size_t)(threads * padded_length(box)));
    *planes = (struct padded_planes){.shape = shape, .data = (struct complex32 *)data};
    if (data)
        planes->forward = fftwf_plan_dft_r2c_2d(2 * box, 2 * box, *data, data, FFTW_ESTIMATE);
    for (int i = 0; i < box; i++)
        planes->corrections[i] = (float)(1 / interpolation_gain(i, box));
    return planes->forward ? STATUS_OK : fail_memory("a transform");
}

static void planes_close(const struct padded_planes *planes) {
    if (planes->forward)
        fftwf_destroy_plan(planes->forward);
    fftwf_free(planes->data);
}

/* Gives the calling thread's plane. */
static const struct complex32 *transform_rings(const struct padded_planes *planes,
                                               const float *images, int64_t reference) {
    const int box = planes->shape->box;
    const float *image = images + reference * box * box;
    struct complex32 *plane = planes->data + omp_get_thread_num() * padded_length(box);
    memset(plane, 0, (size_t)padded_length(box) * sizeof *plane);
    for (int y = 0; y < box; y++) {
        float *row = plane_row(plane, 2 * box, 0, padded_place(y, box));
        for (int x = 0; x < box; x++)
            if (is_in_rings(planes->shape, y * box + x))
                row[padded_place(x, box)] =
                    image[y * box + x] * planes->corrections[y] * planes->corrections[x];
    }
    fftwf_execute_dft_r2c(planes->forward, (float *)plane, (fftwf_complex *)plane);
    return plane;
}

/* Bilinear, at a frequency of the unpadded box below its Nyquist frequency. */
static inline struct complex32 plane_between(const struct complex32 *plane, int box, float x,
                                             float y) {
    const struct grid_point point = grid_point_at(2 * x, 2 * y, 0);
    struct complex32 sum = {0, 0};
    UNROLLED
    for (int corner = 0; corner < 4; corner++) {
        const int row = wrapped(point.y + corner / 2, 2 * box);
        const struct complex32 cell = plane[row * (box + 1) + point.x + corner % 2];
        sum.re += corner_weight(&point, corner) * cell.re;
        sum.im += corner_weight(&point, corner) * cell.im;
    }
    sum.im *= point.sign;
    return sum;
}

/* What differs around the circle of that radius and between the references is what tells poses
 * apart. A real transform's circle has a real mean. */
struct circle_sums {
    double sum, squares;
};

static struct circle_sums sum_circle(const struct complex32 *plane, int box, int radius) {
    const int count = 4 * radius;
    struct circle_sums sums = {0, 0};
    for (int i = 0; i < count; i++) {
        const struct complex32 at =
            complex_scaled(turned_by((float)i / (float)(2 * count)), (float)radius);
        const struct complex32 value = plane_between(plane, box, at.re, at.im);
        sums.sum += value.re / (float)count;
        sums.squares += (value.re * value.re + value.im * value.im) / (float)count;
    }
    return sums;
}

/* `energies` are summed up to each radius. */
static int radius_that_sees_most(const double *energies, int highest) {
    int radius = 1;
    while (energies[radius] < least_share_seen * energies[highest] && radius < highest)
        radius++;
    return radius;
}

status templates_choose_grid(const struct align_shape *shape, const float *images, int threads,
                             struct coarse_grid *grid) {
    const int highest = (shape->box - 1) / 2;
    const int probed = (int)smaller(MOST_PROBED, shape->references);
    struct circle_sums *circles = memory_zeroed((int64_t)probed * (highest + 1), sizeof *circles);
    if (!circles)
        return fail_memory("the references' spectra");
    struct padded_planes planes;
    const status result = planes_open(shape, threads, &planes);
    const int count = result ? 0 : probed;
#pragma omp parallel for num_threads(threads)
    for (int i = 0; i < count; i++) {
        const struct complex32 *plane =
            transform_rings(&planes, images, middle_of_share(shape->references, i, probed));
        for (int radius = 1; radius <= highest; radius++)
            circles[radius * probed + i] = sum_circle(plane, shape->box, radius);
    }
    double energies[PARTICLE_MOST_BOX / 2] = {0};
    for (int radius = 1; radius <= highest; radius++) {
        struct circle_sums mean = {0, 0};
        for (int i = 0; i < probed; i++) {
            mean.sum += circles[radius * probed + i].sum / probed;
            mean.squares += circles[radius * probed + i].squares / probed;
        }
        energies[radius] = energies[radius - 1] + radius * (mean.squares - mean.sum * mean.sum);
    }
    *grid = coarse_grid_for(shape, radius_that_sees_most(energies, highest));
    planes_close(&planes);
    free(circles);
    return result;
}

void templates_list_frequencies(const struct coarse_grid *grid, struct frequency *frequencies) {
    int count = 0;
    for (int y = -grid->radius; y <= grid->radius; y++)
        for (int x = y > 0 ? 0 : 1; x * x + y * y <= grid->radius * grid->radius; x++)
            frequencies[count++] = (struct frequency){.x = (float)x, .y = (float)y};
    assert(count == grid->samples);
}

/* Fills the projection of one view at one angle. */
VECTOR_CLONES static void turn_view(const struct align_shape *shape, const struct coarse_grid *grid,
                                    const struct frequency *frequencies,
                                    const struct complex32 *plane, bool is_mirrored, int angle,
                                    struct complex32 *projection) {
    const struct complex32 turn = complex_phase(coarse_angle(shape, grid, angle));
    const float flip = is_mirrored ? -1.0F : 1.0F;
    float energy = 0;
    for (int k = 0; k < grid->samples; k++) {
        const struct complex32 at =
            complex_product((struct complex32){frequencies[k].x, frequencies[k].y}, turn);
        projection[k] = plane_between(plane, shape->box, flip * at.re, at.im);
        energy += projection[k].re * projection[k].re + projection[k].im * projection[k].im;
    }
    const float gain = energy > 0 ? 1 / sqrtf(energy) : 0.0F;
    for (int k = 0; k < grid->samples; k++)
        projection[k] = complex_scaled(projection[k], gain);
}

/* The views that are made before they are copied to the device. */
static int views_at_once(const struct align_shape *shape, int threads) {
    return (int)smaller(align_views(shape), 4 * (int64_t)threads);
}

int64_t templates_bytes(const struct align_shape *shape, int threads) {
    const struct coarse_grid grid = coarse_grid_finest(shape);
    const int64_t made = (int64_t)views_at_once(shape, threads) * grid.angles * grid.samples;
    return (threads * padded_length(shape->box) + made) * (int64_t)sizeof(struct complex32);
}

status templates_make(struct device *device, const struct align_shape *shape,
                      const struct coarse_grid *grid, const float *images,
                      struct complex32 *projections) {
    const int64_t length = (int64_t)grid->angles * grid->samples;
    const int at_once = views_at_once(shape, device->threads);
    struct frequency *frequencies = memory_zeroed(grid->samples, sizeof *frequencies);
    struct complex32 *made = memory_zeroed(at_once * length, sizeof *made);
    struct padded_planes planes;
    status result = planes_open(shape, device->threads, &planes);
    if (frequencies && made)
        templates_list_frequencies(grid, frequencies);
    else
        result = fail_memory("the references");
    for (int first = 0; first < align_views(shape) && !result; first += at_once) {
        const int count = (int)smaller(at_once, align_views(shape) - first);
#pragma omp parallel for num_threads(device->threads)
        for (int i = 0; i < count; i++) {
            const struct complex32 *plane =
                transform_rings(&planes, images, (first + i) % shape->references);
            for (int angle = 0; angle < grid->angles; angle++)
                turn_view(shape, grid, frequencies, plane, first + i >= shape->references, angle,
                          made + i * length + (int64_t)angle * grid->samples);
        }
        device_copy_bytes(device, projections + first * length, made,
                          count * length * (int64_t)sizeof *made);
    }
    planes_close(&planes);
    free(made);
    free(frequencies);
    return result;
}
