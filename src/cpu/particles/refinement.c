#include "cpu/particles/refinement.h"

#include <fftw3.h>

/* The planes of the sums are dealt to the threads in slabs of this many. Only a plane's owner adds
 * to it, so there are no locks. */
enum { SLAB_PLANES = 4 };
enum { LANES = 16 };

// clang-format off
#define DEFINE_STEP(name) \
    static void run_##name(struct device *device, const struct name##_step *step, \
                           struct grid over) { \
        _Pragma("omp parallel for num_threads(device->threads) collapse(2) schedule(dynamic, 8)") \
        for (int z = 0; z < over.frames; z++) \
            for (int y = 0; y < over.rows; y++) \
                for (int x = 0; x < over.columns; x++) \
                    name##_at(step, x, y, z); \
    }
// clang-format on

EACH_REFINE_STEP(DEFINE_STEP)

static status transform(struct device *device, const struct planes_step *step, int count,
                        int capacity) {
    (void)capacity;
    fftwf_complex *first = (fftwf_complex *)step->planes;
    fftwf_plan plan =
        fftwf_plan_dft_r2c_2d(step->box, step->box, *first, first, FFTW_ESTIMATE | FFTW_UNALIGNED);
    if (!plan)
        return fail_memory("a transform");
#pragma omp parallel for num_threads(device->threads)
    for (int image = 0; image < count; image++) {
        fftwf_complex *plane = first + image * plane_length(step->box);
        fftwf_execute_dft_r2c(plan, *plane, plane);
    }
    fftwf_destroy_plan(plan);
    return STATUS_OK;
}

/* Each lane of a vector has sums of its own. */
FUSED_CLONES static struct trial_sums sum_trial(const struct trials *trials,
                                                const struct padded_map maps[2], int number) {
    const struct trial_view view = trial_view_of(trials, maps, number);
    float lanes[TRIAL_SUMS * LANES] = {0};
    for (int sample = 1; sample < trials->samples;) {
        struct fetched_sample fetched[LANES + 1];
        int count = 0;
        for (; count < LANES && sample < trials->samples; sample++)
            count += trial_fetch(&view, sample, &fetched[count]);
        memset(fetched + count, 0, (size_t)(LANES + 1 - count) * sizeof *fetched);
        for (int lane = 0; lane < LANES; lane++)
            trial_add(&view.pose, &fetched[lane], lanes + lane, LANES);
    }
    struct trial_sums sums = {{0}};
    for (int lane = 0; lane < LANES; lane++)
        for (int i = 0; i < TRIAL_SUMS; i++)
            sums.values[i] += lanes[i * LANES + lane];
    return sums;
}

static void compare(struct device *device, const struct trials *trials,
                    const struct padded_map maps[2], struct trial_sums *sums) {
#pragma omp parallel for num_threads(device->threads) schedule(dynamic, 4)
    for (int number = 0; number < trials->count; number++)
        sums[number] = sum_trial(trials, maps, number);
}

/* `owns` is indexed by z + box + 1. */
FUSED_CLONES static void insert_own_planes(const struct trials *trials,
                                           const struct pose_trial *trial,
                                           const struct insertion *insertion, const bool *owns) {
    const int box = insertion->box;
    const struct particle *particle = &trials->spectra.particles[trial->image];
    const struct optics_group *group = &trials->spectra.groups[particle->group];
    struct cell *cells = insertion->cells + particle->half * sums_cells(box);
    for (int sample = 0; sample < trials->samples; sample++) {
        const struct sample_index index = trials->spectra.indices[sample];
        const struct frequency at = optics_frequency(group, index.x, index.y);
        if (!frequency_is_within(at, trials->radius))
            continue;
        const struct grid_point point = section_point(trial->pose.axes, at);
        const bool *owned = &owns[point.z + box + 1];
        if (!owned[0] && !owned[1])
            continue;
        const struct cell added = trial_contribution(trials, trial, insertion, sample, at);
        UNROLLED
        for (int corner = 0; corner < 8; corner++)
            if (owned[corner / 4])
                cell_add(&cells[corner_index(&point, corner, box)], added,
                         corner_weight(&point, corner), point.sign);
    }
}

static void insert(struct device *device, const struct trials *trials,
                   const struct insertion *insertion) {
#pragma omp parallel for num_threads(device->threads)
    for (int thread = 0; thread < device->threads; thread++) {
        bool owns[2 * PARTICLE_MOST_BOX + 3];
        for (int plane = 0; plane < 2 * insertion->box + 3; plane++)
            owns[plane] = plane / SLAB_PLANES % device->threads == thread;
        for (int number = 0; number < trials->count; number++)
            insert_own_planes(trials, &trials->list[number], insertion, owns);
    }
}

#define NAME_STEP(name) .name = run_##name,

const struct refine_backend cpu_refine = {EACH_REFINE_STEP(NAME_STEP).transform = transform,
                                          .compare = compare, .insert = insert};
