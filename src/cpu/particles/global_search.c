#include "cpu/particles/global_search.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <float.h>
#include <omp.h>
#include <stdlib.h>

/* A tile of the product is TILE_SHIFTS rows by a panel of projections, and stays in registers. */
enum { LANES = 8, PANEL_VECTORS = 3, PANEL = LANES * PANEL_VECTORS, TILE_SHIFTS = 4 };

typedef float lanes __attribute__((vector_size(LANES * sizeof(float)), aligned(4), may_alias));

struct thread_buffers {
    struct complex32 *rows; /* [shift][sample]: one image, moved back from each origin */
    float *scores;          /* [shift][PANEL] */
    float *kept_scores;     /* [slot][shift] */
    int *slots;             /* for each candidate in order, where its scores are */
};

struct global_plan {
    struct global_shape shape;
    int threads;
    struct scratch memory;
    float *panels;            /* [projection / PANEL][sample][re, im][PANEL] */
    struct complex32 *phases; /* [shift][sample] */
    float *priors;
    struct thread_buffers *buffers;
};

static int64_t panel_length(const struct global_shape *shape) {
    return (int64_t)shape->samples * 2 * PANEL;
}

static int64_t lay_out(struct global_plan *plan, char *block) {
    const struct global_shape *shape = &plan->shape;
    const int64_t rows = round_up(shape->shifts, TILE_SHIFTS);
    struct carver carver = {.block = block};
    plan->panels =
        carve(&carver, divide_up(shape->projections, PANEL) * panel_length(shape), sizeof(float));
    plan->phases = carve(&carver, rows * shape->samples, sizeof(struct complex32));
    plan->priors = carve(&carver, rows, sizeof(float));
    plan->buffers = carve(&carver, plan->threads, sizeof *plan->buffers);
    for (int thread = 0; thread < plan->threads; thread++) {
        struct thread_buffers own;
        own.rows = carve(&carver, rows * shape->samples, sizeof(struct complex32));
        own.scores = carve(&carver, rows * PANEL, sizeof(float));
        own.kept_scores = carve(&carver, rows * shape->kept, sizeof(float));
        own.slots = carve(&carver, shape->kept, sizeof(int));
        if (block)
            plan->buffers[thread] = own;
    }
    return carved_bytes(&carver);
}

static int64_t workspace_bytes(const struct device *device, const struct global_shape *shape) {
    return lay_out(&(struct global_plan){.shape = *shape, .threads = device->threads}, NULL);
}

static status make_plan(struct device *device, const struct global_shape *shape,
                        const struct global_grid *grid, void **made) {
    assert(global_shape_is_valid(shape));
    struct global_plan *plan = *made = memory_zeroed(1, sizeof *plan);
    if (!plan)
        return fail_memory("the plan");
    plan->shape = *shape;
    plan->threads = device->threads;
    const status result = scratch_reserve(&plan->memory, lay_out(plan, NULL));
    if (result)
        return result;
    memset(plan->memory.data, 0, (size_t)plan->memory.bytes);
    lay_out(plan, plan->memory.data);
    for (int64_t shift = 0; shift < shape->shifts; shift++) {
        plan->priors[shift] = grid->shifts[shift].prior;
        for (int k = 0; k < shape->samples; k++)
            plan->phases[shift * shape->samples + k] =
                global_shift_phase(grid->frequencies[k], grid->shifts[shift]);
    }
    return STATUS_OK;
}

static status set_projections(void *made, const struct complex32 *projections) {
    const struct global_plan *plan = made;
    const struct global_shape *shape = &plan->shape;
#pragma omp parallel for num_threads(plan->threads) schedule(static, PANEL)
    for (int64_t i = 0; i < shape->projections; i++) {
        float *column = plan->panels + i / PANEL * panel_length(shape) + i % PANEL;
        for (int64_t k = 0; k < shape->samples; k++) {
            column[2 * k * PANEL] = projections[i * shape->samples + k].re;
            column[(2 * k + 1) * PANEL] = projections[i * shape->samples + k].im;
        }
    }
    return STATUS_OK;
}

/* −½ Σ weights·|P|² for each projection of a panel. */
FUSED_CLONES static void weigh_panel(const float *panel, const float *weights, int samples,
                                     float terms[PANEL]) {
    const lanes *columns = (const lanes *)panel;
    lanes sums[PANEL_VECTORS] = {0};
    for (int64_t k = 0; k < samples; k++) {
#pragma GCC unroll 4
        for (int j = 0; j < PANEL_VECTORS; j++) {
            const lanes re = columns[2 * k * PANEL_VECTORS + j];
            const lanes im = columns[(2 * k + 1) * PANEL_VECTORS + j];
            sums[j] += weights[k] * (re * re + im * im);
        }
    }
    for (int j = 0; j < PANEL_VECTORS; j++)
        ((lanes *)terms)[j] = -0.5F * sums[j];
}

/* Re(a·conj(b)) is the real dot product of the parts, so rows are `depth` plain numbers. */
FUSED_CLONES static void multiply_tile(const float *panel, const float *rows, int64_t depth,
                                       const float terms[PANEL], const float *priors,
                                       float *scores) {
    const lanes *columns = (const lanes *)panel;
    lanes sums[TILE_SHIFTS][PANEL_VECTORS] = {0};
    for (int64_t k = 0; k < depth; k++) {
#pragma GCC unroll 4
        for (int i = 0; i < TILE_SHIFTS; i++) {
#pragma GCC unroll 4
            for (int j = 0; j < PANEL_VECTORS; j++)
                sums[i][j] += rows[i * depth + k] * columns[k * PANEL_VECTORS + j];
        }
    }
#pragma GCC unroll 4
    for (int i = 0; i < TILE_SHIFTS; i++) {
#pragma GCC unroll 4
        for (int j = 0; j < PANEL_VECTORS; j++)
            ((lanes *)scores)[i * PANEL_VECTORS + j] =
                sums[i][j] + ((const lanes *)terms)[j] + priors[i];
    }
}

/* The best score of each projection of a panel; the lowest number where all are NaN. */
VECTOR_CLONES static void best_of_panel(const float *scores, int64_t shifts, float best[PANEL]) {
    for (int j = 0; j < PANEL; j++)
        best[j] = -FLT_MAX;
    for (int64_t shift = 0; shift < shifts; shift++) {
#pragma omp simd
        for (int j = 0; j < PANEL; j++)
            best[j] = scores[shift * PANEL + j] > best[j] ? scores[shift * PANEL + j] : best[j];
    }
}

/* Puts a projection among the candidates, which are in order. All before it have been offered. */
static void offer(const struct global_shape *shape, const struct thread_buffers *own,
                  int projection, float score, struct global_candidate *candidates) {
    const bool is_full = projection >= shape->kept;
    int place = is_full ? shape->kept - 1 : projection;
    if (is_full && score <= candidates[place].score)
        return;
    const int slot = is_full ? own->slots[place] : place;
    for (; place > 0 && candidates[place - 1].score < score; place--) {
        candidates[place] = candidates[place - 1];
        own->slots[place] = own->slots[place - 1];
    }
    float *scores = own->kept_scores + (int64_t)slot * shape->shifts;
    for (int64_t shift = 0; shift < shape->shifts; shift++)
        scores[shift] = own->scores[shift * PANEL + projection % PANEL];
    own->slots[place] = slot;
    candidates[place] = global_candidate_of(projection, scores, shape->shifts);
}

static void search_image(const struct global_plan *plan, const struct global_batch *batch,
                         int64_t image, const struct thread_buffers *own) {
    const struct global_shape *shape = &plan->shape;
    const int64_t samples = shape->samples;
    struct global_candidate *candidates = batch->candidates + image * shape->kept;
    for (int64_t shift = 0; shift < shape->shifts; shift++)
        for (int64_t k = 0; k < samples; k++)
            own->rows[shift * samples + k] = complex_product(batch->values[image * samples + k],
                                                             plan->phases[shift * samples + k]);
    for (int first = 0; first < shape->projections; first += PANEL) {
        const float *panel = plan->panels + first / PANEL * panel_length(shape);
        float terms[PANEL] = {0};
        if (batch->weights)
            weigh_panel(panel, batch->weights + image * samples, shape->samples, terms);
        for (int64_t shift = 0; shift < shape->shifts; shift += TILE_SHIFTS)
            multiply_tile(panel, (const float *)(own->rows + shift * samples), 2 * samples, terms,
                          plan->priors + shift, own->scores + shift * PANEL);
        float best[PANEL];
        best_of_panel(own->scores, shape->shifts, best);
        for (int j = 0; j < PANEL && first + j < shape->projections; j++)
            offer(shape, own, first + j, best[j], candidates);
    }
    for (int i = 0; i < shape->kept && batch->scores; i++)
        memcpy(batch->scores + (image * shape->kept + i) * shape->shifts,
               own->kept_scores + (int64_t)own->slots[i] * shape->shifts,
               (size_t)shape->shifts * sizeof(float));
}

static status search(void *made, const struct global_batch *batch) {
    const struct global_plan *plan = made;
    assert(batch->count <= plan->shape.batch);
#pragma omp parallel for num_threads(plan->threads) schedule(dynamic)
    for (int image = 0; image < batch->count; image++)
        search_image(plan, batch, image, &plan->buffers[omp_get_thread_num()]);
    return STATUS_OK;
}

static void destroy(void *made) {
    struct global_plan *plan = made;
    if (!plan)
        return;
    scratch_free(&plan->memory);
    free(plan);
}

const struct global_backend cpu_global = {.workspace_bytes = workspace_bytes,
                                          .plan = make_plan,
                                          .set_projections = set_projections,
                                          .search = search,
                                          .destroy = destroy};
