#include "cpu/particles/align.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <fftw3.h>
#include <omp.h>
#include <stdlib.h>

/* Eight angular frequencies of a ring. */
typedef float lanes __attribute__((vector_size(32), aligned(4)));
struct octet {
    lanes re, im;
};

enum { SHIFTS_AT_ONCE = 4 };

/* What one thread works in. */
struct thread_buffers {
    float *samples;             /* [ring][angle] */
    struct complex32 *rings;    /* [ring][angles/2 + 1] */
    struct octet *rows;         /* SHIFTS_AT_ONCE of [frequency/8][ring] */
    struct complex32 *products; /* SHIFTS_AT_ONCE of `pitch` */
    struct peak *peaks;
};

struct align_plan {
    struct align_shape shape;
    int threads;
    struct scratch memory;
    struct complex32 *spectra; /* [image][y][box/2 + 1], as they came */
    struct complex32 *images;  /* the same after the matched filter, as real rows */
    struct octet *references;  /* [candidate][frequency/8][ring], weighted and normalised */
    struct complex32 *directions;
    float *sums;
    struct thread_buffers *buffers;
    struct align_references given;
    fftwf_plan image_forward, image_backward, rings_forward, correlation_backward;
};

static int64_t plane_length(const struct polar *polar) {
    return round_up((int64_t)polar->box * (polar->box / 2 + 1), 8);
}

static int64_t row_octets(const struct polar *polar) {
    return (int64_t)polar->angles / 16 * polar->rings;
}

static int64_t product_pitch(const struct polar *polar) {
    return polar->angles / 2 + 8;
}

static int64_t lay_out(struct align_plan *plan, char *block) {
    const struct align_shape *shape = &plan->shape;
    const struct polar *polar = &shape->polar;
    struct carver carver = {.block = block};
    plan->spectra = carve(&carver, shape->batch * plane_length(polar), sizeof(struct complex32));
    plan->images = carve(&carver, shape->batch * plane_length(polar), sizeof(struct complex32));
    plan->references =
        carve(&carver, align_candidates(shape) * row_octets(polar), sizeof(struct octet));
    plan->directions = carve(&carver, polar->angles, sizeof(struct complex32));
    plan->sums =
        carve(&carver, shape->has_map ? 0 : (int64_t)shape->references * polar->box * polar->box,
              sizeof(float));
    plan->buffers = carve(&carver, plan->threads, sizeof *plan->buffers);
    for (int thread = 0; thread < plan->threads; thread++) {
        struct thread_buffers own;
        own.samples = carve(&carver, (int64_t)polar->rings * polar->angles, sizeof(float));
        own.rings = carve(&carver, (int64_t)polar->rings * (polar->angles / 2 + 1),
                          sizeof(struct complex32));
        own.rows = carve(&carver, SHIFTS_AT_ONCE * row_octets(polar), sizeof(struct octet));
        own.products =
            carve(&carver, SHIFTS_AT_ONCE * product_pitch(polar), sizeof(struct complex32));
        own.peaks = carve(&carver, (int64_t)polar_shifts(polar) * align_candidates(shape),
                          sizeof(struct peak));
        if (block)
            plan->buffers[thread] = own;
    }
    return carved_bytes(&carver);
}

static int64_t workspace_bytes(const struct device *device, const struct align_shape *shape) {
    return lay_out(&(struct align_plan){.shape = *shape, .threads = device->threads}, NULL);
}

static status make_plan(struct device *device, const struct align_shape *shape, void **made) {
    struct align_plan *plan = *made = memory_zeroed(1, sizeof *plan);
    if (!plan)
        return fail_memory("the plan");
    const struct polar *polar = &shape->polar;
    plan->shape = *shape;
    plan->threads = device->threads;
    const status result = scratch_reserve(&plan->memory, lay_out(plan, NULL));
    if (result)
        return result;
    lay_out(plan, plan->memory.data);
    for (int angle = 0; angle < polar->angles; angle++)
        plan->directions[angle] = polar_direction(polar, angle);
    const struct thread_buffers *own = plan->buffers;
    fftwf_complex *plane = (fftwf_complex *)plan->images;
    plan->image_forward =
        fftwf_plan_dft_r2c_2d(polar->box, polar->box, *plane, plane, FFTW_ESTIMATE);
    plan->image_backward =
        fftwf_plan_dft_c2r_2d(polar->box, polar->box, plane, *plane, FFTW_ESTIMATE);
    plan->rings_forward = fftwf_plan_many_dft_r2c(
        1, &polar->angles, polar->rings, own->samples, NULL, 1, polar->angles,
        (fftwf_complex *)own->rings, NULL, 1, polar->angles / 2 + 1, FFTW_ESTIMATE);
    plan->correlation_backward = fftwf_plan_dft_c2r_1d(
        polar->angles, (fftwf_complex *)own->products, own->samples, FFTW_ESTIMATE);
    const bool is_planned = plan->image_forward && plan->image_backward && plan->rings_forward &&
                            plan->correlation_backward;
    return is_planned ? STATUS_OK : fail_memory("a transform");
}

/* Fills `row` with the rings' transforms less their mean, and gives what normalises them. */
static float transform_rings(const struct align_plan *plan, const float *image, int pitch,
                             int shift, bool mirror, const struct thread_buffers *own,
                             struct octet *row) {
    const struct polar *polar = &plan->shape.polar;
    const int64_t width = polar->angles / 2 + 1;
    for (int ring = 0; ring < polar->rings; ring++)
        for (int angle = 0; angle < polar->angles; angle++)
            own->samples[ring * polar->angles + angle] =
                polar_sample(polar, image, pitch, shift, mirror, ring, plan->directions[angle]);
    fftwf_execute_dft_r2c(plan->rings_forward, own->samples, (fftwf_complex *)own->rings);
    float mean = 0;
    for (int ring = 0; ring < polar->rings; ring++)
        mean +=
            (float)(polar->first_ring + ring) * own->rings[ring * width].re / polar_weight(polar);
    double energy = 0;
    for (int frequency = 0; frequency < polar->angles / 2; frequency++) {
        for (int ring = first_ring_at(polar, frequency); ring < polar->rings; ring++) {
            struct complex32 value = own->rings[ring * width + frequency];
            value.re -= frequency == 0 ? mean : 0;
            row[frequency / 8 * polar->rings + ring].re[frequency % 8] = value.re;
            row[frequency / 8 * polar->rings + ring].im[frequency % 8] = value.im;
            energy += (frequency == 0 ? 1.0 : 2.0) * (polar->first_ring + ring) *
                      (value.re * value.re + value.im * value.im);
        }
    }
    return polar_scale(polar, mean, (float)energy);
}

static status set_references(void *made, const struct align_references *references) {
    struct align_plan *plan = made;
    const struct align_shape *shape = &plan->shape;
    const struct polar *polar = &shape->polar;
    const int64_t pixels = (int64_t)polar->box * polar->box;
    plan->given = *references;
    if (!shape->has_map)
        memset(plan->sums, 0, (size_t)(shape->references * pixels) * sizeof(float));
#pragma omp parallel for num_threads(plan->threads)
    for (int i = 0; i < align_candidates(shape); i++) {
        struct octet *row = plan->references + i * row_octets(polar);
        const float scale =
            transform_rings(plan, references->images + i % shape->references * pixels, polar->box,
                            polar_shifts(polar) / 2, i >= shape->references,
                            &plan->buffers[omp_get_thread_num()], row);
        for (int64_t k = 0; k < row_octets(polar); k++) {
            const float gain = scale * (float)(polar->first_ring + k % polar->rings);
            row[k] = (struct octet){gain * row[k].re, gain * row[k].im};
        }
    }
    return STATUS_OK;
}

static void prepare_image(const struct align_plan *plan, const struct align_batch *batch,
                          int64_t i) {
    const int box = plan->shape.polar.box;
    const int width = box / 2 + 1;
    struct complex32 *plane = plan->images + i * plane_length(&plan->shape.polar);
    struct complex32 *spectrum = plan->spectra + i * plane_length(&plan->shape.polar);
    for (int64_t y = 0; y < box; y++) {
        float *row = &plane[y * width].re;
        for (int x = 0; x < box; x++)
            row[x] = sample_load(plan->shape.type, batch->images,
                                 ((int64_t)batch->picks[i] * box + y) * box + x);
    }
    if (!plan->shape.has_ctf && !plan->shape.has_map)
        return;
    const struct particle *particle = &batch->particles[i];
    fftwf_execute_dft_r2c(plan->image_forward, &plane->re, (fftwf_complex *)plane);
    for (int k = 0; k < box * width; k++) {
        const struct complex32 gain =
            matched_filter(&particle->ctf, &plan->shape.groups[particle->group],
                           plan->given.typical_ctf, k % width, signed_frequency(k / width, box));
        spectrum[k] = plane[k];
        plane[k] = complex_product(plane[k], complex_scaled(gain, 1 / (float)(box * box)));
    }
    fftwf_execute_dft_c2r(plan->image_backward, (fftwf_complex *)plane, &plane->re);
}

/* One reference against several shifts, so that it is loaded once for them all. */
FUSED_CLONES static void multiply(const struct polar *polar, const struct octet *reference,
                                  const struct octet *rows, struct complex32 *products) {
    const int64_t length = row_octets(polar);
    for (int64_t group = 0; group < polar->angles / 16; group++) {
        struct octet sums[SHIFTS_AT_ONCE] = {0};
        for (int64_t k = group * polar->rings + first_ring_at(polar, 8 * (int)group);
             k < (group + 1) * polar->rings; k++) {
#pragma GCC unroll 4
            for (int i = 0; i < SHIFTS_AT_ONCE; i++) {
                const struct octet *row = &rows[i * length + k];
                sums[i].re = sums[i].re + reference[k].re * row->re + reference[k].im * row->im;
                sums[i].im = sums[i].im + reference[k].im * row->re - reference[k].re * row->im;
            }
        }
#pragma GCC unroll 4
        for (int i = 0; i < SHIFTS_AT_ONCE; i++)
            for (int lane = 0; lane < 8; lane++)
                products[i * product_pitch(polar) + 8 * group + lane] =
                    (struct complex32){sums[i].re[lane], sums[i].im[lane]};
    }
}

VECTOR_CLONES static int highest(const float *values, int count) {
    float most = values[0];
#pragma omp simd reduction(max : most)
    for (int i = 0; i < count; i++)
        most = values[i] > most ? values[i] : most;
    int place = count - 1;
#pragma omp simd reduction(min : place)
    for (int i = 0; i < count; i++)
        place = values[i] == most && i < place ? i : place;
    return place;
}

static struct match match_image(const struct align_plan *plan, const float *image,
                                const struct thread_buffers *own) {
    const struct polar *polar = &plan->shape.polar;
    const int candidates = align_candidates(&plan->shape);
    for (int first = 0; first < polar_shifts(polar); first += SHIFTS_AT_ONCE) {
        const int count = (int)smaller(SHIFTS_AT_ONCE, polar_shifts(polar) - first);
        float scales[SHIFTS_AT_ONCE] = {0};
        for (int i = 0; i < count; i++)
            scales[i] = transform_rings(plan, image, 2 * (polar->box / 2 + 1), first + i, false,
                                        own, own->rows + i * row_octets(polar));
        for (int candidate = 0; candidate < candidates; candidate++) {
            multiply(polar, plan->references + candidate * row_octets(polar), own->rows,
                     own->products);
            for (int i = 0; i < count; i++) {
                struct complex32 *product = own->products + i * product_pitch(polar);
                product[polar->angles / 2] = (struct complex32){0, 0};
                fftwf_execute_dft_c2r(plan->correlation_backward, (fftwf_complex *)product,
                                      own->samples);
                own->peaks[(first + i) * candidates + candidate] =
                    peak_near(polar, own->samples, highest(own->samples, polar->angles), scales[i]);
            }
        }
    }
    struct match best = match_of(polar, own->peaks, candidates, 0);
    for (int candidate = 1; candidate < candidates; candidate++) {
        const struct match other = match_of(polar, own->peaks, candidates, candidate);
        best = other.score > best.score ? other : best;
    }
    return best;
}

static const float *image_of(const struct align_plan *plan, int64_t i) {
    return &plan->images[i * plane_length(&plan->shape.polar)].re;
}

static status match(void *made, const struct align_batch *batch, struct match *matches) {
    const struct align_plan *plan = made;
    assert(batch->count <= plan->shape.batch);
#pragma omp parallel for num_threads(plan->threads) schedule(dynamic)
    for (int i = 0; i < batch->count; i++) {
        prepare_image(plan, batch, i);
        matches[i] = match_image(plan, image_of(plan, i), &plan->buffers[omp_get_thread_num()]);
    }
    return STATUS_OK;
}

static status refine(void *made, const struct align_batch *batch, float *scores) {
    const struct align_plan *plan = made;
    const int box = plan->shape.polar.box;
    const struct padded_map map = {.values = plan->given.map, .box = box};
#pragma omp parallel for num_threads(plan->threads) schedule(dynamic)
    for (int i = 0; i < batch->count; i++) {
        const struct complex32 *spectrum = plan->spectra + i * plane_length(&plan->shape.polar);
        const struct optics_group *group = &plan->shape.groups[batch->particles[i].group];
        for (int step = 0; step <= REFINE_STEPS; step++) {
            const int limit = refine_limit(step, plan->shape.spacing, box);
            struct fit fit = {{{0}}};
            for (int y = -limit; y <= limit; y++)
                for (int x = 0; x <= limit; x++)
                    fit_add(&fit, &map, &batch->particles[i], group, x, y, limit,
                            spectrum[(y < 0 ? y + box : y) * (box / 2 + 1) + x]);
            scores[i] = fit_score(&fit);
            if (step < REFINE_STEPS)
                fit_apply(&fit, plan->shape.spacing, &batch->particles[i]);
        }
    }
    return STATUS_OK;
}

static status add_to_classes(void *made, const struct align_batch *batch, const int32_t *classes) {
    const struct align_plan *plan = made;
    const int box = plan->shape.polar.box;
#pragma omp parallel for num_threads(plan->threads)
    for (int y = 0; y < box; y++)
        for (int i = 0; i < batch->count; i++)
            for (int x = 0; x < box && classes[i] >= 0; x++)
                plan->sums[((int64_t)classes[i] * box + y) * box + x] += aligned_pixel(
                    &batch->particles[i], image_of(plan, i), box, 2 * (box / 2 + 1), x, y);
    return STATUS_OK;
}

static status class_sums(void *made, float *sums) {
    const struct align_plan *plan = made;
    memcpy(sums, plan->sums,
           sizeof(float) * (size_t)plan->shape.references * (size_t)plan->shape.polar.box *
               (size_t)plan->shape.polar.box);
    return STATUS_OK;
}

static void destroy(void *made) {
    struct align_plan *plan = made;
    if (!plan)
        return;
    const fftwf_plan transforms[] = {plan->image_forward, plan->image_backward, plan->rings_forward,
                                     plan->correlation_backward};
    for (size_t i = 0; i < COUNT_OF(transforms); i++)
        if (transforms[i])
            fftwf_destroy_plan(transforms[i]);
    scratch_free(&plan->memory);
    free(plan);
}

const struct align_backend cpu_align = {.workspace_bytes = workspace_bytes,
                                        .plan = make_plan,
                                        .set_references = set_references,
                                        .match = match,
                                        .refine = refine,
                                        .add_to_classes = add_to_classes,
                                        .class_sums = class_sums,
                                        .destroy = destroy};
