#include "particles/refine/candidates.h"

#include "particles/refine/belief.h"

#include <stdlib.h>

/* The most steps in each stage. */
enum { COARSE_STEPS = 2, FINEST_STEPS = 4 };
/* A peak with a smaller share of the posterior is dropped. */
static const double least_weight = 0.02;
/* The references have errors of their own, so the peaks' log odds are divided by this. */
static const double temperature = 2.5;

struct stage {
    float radius;
    bool is_finest;
};

struct climber *candidates_add(struct candidates *candidates, const struct fine_pose *pose) {
    if (candidates->count == MOST_TRIALS_OF_AN_IMAGE)
        return NULL;
    candidates->list[candidates->count] = climber_at(pose, &candidates->prior);
    return &candidates->list[candidates->count++];
}

void candidates_add_neighbours(struct candidates *candidates, const struct fine_pose *pose,
                               double step, uint32_t key) {
    key = scramble(key);
    const struct rotation axes =
        rotation_from_euler((struct euler){.rot = 360 * uniform(key),
                                           .tilt = acos(2 * uniform(key + 1) - 1) * 180 / PI,
                                           .psi = 360 * uniform(key + 2)});
    for (int i = 0; i < 2 * TURNS; i++) {
        const double *axis = axes.m[i / 2];
        const struct move move = {{axis[0], axis[1], axis[2]}};
        const struct fine_pose near =
            fine_pose_moved(pose, move_scaled(move, i % 2 ? -step : step));
        candidates_add(candidates, &near);
    }
}

static bool takes_part(const struct climber *climber, struct stage stage) {
    return stage.is_finest || !climber->skips_coarse;
}

/* Scores at another radius mean nothing at this one. */
static void begin_stage(struct candidates *candidates, struct stage stage) {
    for (int i = 0; i < candidates->count; i++) {
        struct climber *climber = &candidates->list[i];
        climber->score = -INFINITY;
        climber->is_done = !takes_part(climber, stage);
    }
}

static double prospect(const struct climber *climber) {
    return climber->score + climber->gain;
}

static void sort_by(struct candidates *candidates, double (*merit)(const struct climber *)) {
    struct climber *list = candidates->list;
    for (int i = 0; i + 1 < candidates->count; i++) {
        int best = i;
        for (int j = i + 1; j < candidates->count; j++)
            if (merit(&list[j]) > merit(&list[best]))
                best = j;
        if (best == i)
            continue;
        const struct climber displaced = list[i];
        list[i] = list[best];
        list[best] = displaced;
    }
}

/* True if one of the first `count` is on the same peak. */
static bool is_known(const struct climber *list, int count, const struct climber *climber,
                     const struct symmetry *symmetry) {
    for (int i = 0; i < count; i++) {
        struct fine_pose pose = climber->next;
        if (symmetry)
            pose = fine_pose_nearest(&pose, symmetry, &list[i].next);
        if (list[i].score > -INFINITY && climber_covers(&list[i], &pose))
            return true;
    }
    return false;
}

/* With no `symmetry`, a peak's copies count as other peaks. */
static void thin_out(struct candidates *candidates, struct stage stage,
                     const struct symmetry *symmetry) {
    struct climber *list = candidates->list;
    sort_by(candidates, prospect);
    const double least = list[0].score - candidates_margin(list[0].power);
    int kept = (int)smaller(1, candidates->count);
    for (int i = 1; i < candidates->count; i++) {
        const bool has_hope = prospect(&list[i]) + list[i].gain > least;
        if (!takes_part(&list[i], stage) || (has_hope && !is_known(list, kept, &list[i], symmetry)))
            list[kept++] = list[i];
    }
    candidates->count = kept;
}

/* Lists the poses that are to be compared next, and gives their number. */
static int list_trials(const struct candidates *of_images, const struct workspace *workspace,
                       int32_t *starts) {
    int count = 0;
    for (int image = 0; image < range_length(workspace->rows); image++) {
        const struct candidates *own = &of_images[image];
        starts[image] = count;
        for (int i = 0; i < own->count; i++)
            if (!own->list[i].is_done)
                workspace->trials[count++] =
                    (struct pose_trial){.pose = own->list[i].next, .image = image, .weight = 1};
    }
    return count;
}

static status climb_stage(struct candidates *of_images, const struct workspace *workspace,
                          const struct local_search *search, struct stage stage, int32_t *starts) {
    const int images = (int)range_length(workspace->rows);
    for (int image = 0; image < images; image++)
        begin_stage(&of_images[image], stage);
    for (int step = 0; step < (stage.is_finest ? FINEST_STEPS : COARSE_STEPS); step++) {
        const int count = list_trials(of_images, workspace, starts);
        if (count == 0)
            break;
        const status result = workspace_compare(workspace, count, search->maps, stage.radius);
        if (result)
            return result;
#pragma omp parallel for num_threads(workspace->device->threads) schedule(dynamic, 16)
        for (int image = 0; image < images; image++) {
            struct candidates *own = &of_images[image];
            const struct trial_sums *sums = workspace->sums + starts[image];
            for (int i = 0; i < own->count; i++)
                if (!own->list[i].is_done)
                    climber_step(&own->list[i], sums++, &own->prior, fmax(search->step, 0.05));
            if (sums > workspace->sums + starts[image])
                thin_out(own, stage, NULL);
        }
    }
    return STATUS_OK;
}

static void share_out(struct candidates *candidates, double best) {
    double sum = 0;
    for (int i = 0; i < candidates->count; i++) {
        struct climber *climber = &candidates->list[i];
        climber->weight = i == 0 ? 1 : exp((climber_evidence(climber) - best) / temperature);
        sum += climber->weight;
    }
    for (int i = 0; i < candidates->count; i++)
        candidates->list[i].weight /= sum;
}

static void weigh_peaks(struct candidates *candidates, const struct symmetry *symmetry) {
    thin_out(candidates, (struct stage){.is_finest = true}, symmetry);
    sort_by(candidates, climber_evidence);
    const double best = climber_evidence(candidates->list);
    share_out(candidates, best);
    candidates->count = (int)smaller(candidates->count, BELIEF_MOST_POSES);
    while (candidates->count > 1 &&
           !(candidates->list[candidates->count - 1].weight > least_weight))
        candidates->count--;
    share_out(candidates, best);
}

status candidates_climb(struct candidates *of_images, const struct workspace *workspace,
                        const struct local_search *search) {
    const int images = (int)range_length(workspace->rows);
    int32_t *starts = memory_zeroed(images, sizeof *starts);
    if (!starts)
        return fail_memory("the search");
    status result = STATUS_OK;
    for (struct stage stage = {.radius = search->coarse_radius}; !result && !stage.is_finest;
         stage.radius *= 2) {
        /* A stage just short of the finest would not be worth its time. */
        stage.is_finest = 1.3F * stage.radius >= search->radius;
        if (stage.is_finest)
            stage.radius = search->radius;
        result = climb_stage(of_images, workspace, search, stage, starts);
    }
    free(starts);
    if (result)
        return result;
#pragma omp parallel for num_threads(workspace->device->threads) schedule(dynamic, 16)
    for (int image = 0; image < images; image++)
        if (of_images[image].count > 0)
            weigh_peaks(&of_images[image], search->symmetry);
    return STATUS_OK;
}
