#include "run/tomo/pilot.h"

#include "core/text.h"
#include "run/survey/lines.h"
#include "run/tomo/lone_slice.h"
#include "tomo/iterative/solver_account.h"

#include <stdlib.h>

enum { MOST_PROJECTIONS = 3 };
/* Pixels this far apart share the sample, but not their noise. */
enum { LAG = 3 };
/* A line with less than this share of the greatest contrast is taken for air. */
static const double least_contrast = 0.01;

struct candidate {
    int64_t row;
    double contrast;
};

/* The line's variance, without that of its noise. */
static double contrast_of(const float *line, int64_t columns) {
    double mean = 0;
    for (int64_t i = 0; i < columns; i++)
        mean += line[i] / (double)columns;
    double sum = 0;
    for (int64_t i = LAG; i < columns; i++)
        sum += (line[i] - mean) * (line[i - LAG] - mean);
    return isfinite(sum) ? fmax(sum, 0) : 0;
}

/* The greatest contrast comes first. */
static int compare_candidates(const void *first, const void *second) {
    const struct candidate *a = first;
    const struct candidate *b = second;
    if (a->contrast == b->contrast)
        return (a->row > b->row) - (a->row < b->row);
    return a->contrast > b->contrast ? -1 : 1;
}

/* The median of those that cross the sample, so that neither air nor a dense holder is taken. */
static int64_t typical_row(const struct lines *lines, const float *values, int64_t projections,
                           int64_t columns) {
    struct candidate candidates[CENTER_MOST_LINES] = {0};
    for (int line = 0; line < lines->count; line++) {
        candidates[line].row = lines->rows[line * lines->rows_each + lines->rows_each / 2];
        for (int64_t i = 0; i < projections; i++)
            candidates[line].contrast +=
                contrast_of(values + (i * lines->count + line) * columns, columns);
    }
    qsort(candidates, (size_t)lines->count, sizeof *candidates, compare_candidates);
    int in_sample = 0;
    while (in_sample < lines->count &&
           candidates[in_sample].contrast >= least_contrast * candidates[0].contrast)
        in_sample++;
    return candidates[in_sample / 2].row;
}

static status choose_row(const struct scan_file *file, struct range frames, int threads,
                         int64_t *row) {
    const struct lines lines = lines_spread(file->scan.rows);
    const int64_t count = smaller(MOST_PROJECTIONS, range_length(frames));
    int64_t projections[MOST_PROJECTIONS];
    for (int64_t i = 0; i < count; i++)
        projections[i] = frames.start + middle_of_share(range_length(frames), i, count);
    float *values = memory_zeroed(count * lines.count * file->scan.columns, sizeof *values);
    if (!values)
        return fail_memory("choosing the first slices");
    const status result = lines_read(file, &lines, projections, count, threads, values);
    if (!result)
        *row = typical_row(&lines, values, count, file->scan.columns);
    free(values);
    return result;
}

/* Its grid has a slice for each row. */
static struct tomo_recipe recipe_of_pilot(const struct scan_file *file,
                                          const struct tomo_recipe *recipe, struct range frames) {
    const struct geometry geometry = tomo_geometry_of(file, recipe, frames);
    const struct voxel_grid level = geometry_upright_grid(&geometry, recipe->fbp.size);
    struct tomo_recipe pilot = *recipe;
    pilot.grid.slices = level.slices;
    pilot.grid.thickness = level.thickness;
    pilot.grid.first_height = level.first_height;
    pilot.solver.is_pilot = true;
    return pilot;
}

static status discard(void *self, const struct piece *piece) {
    (void)self;
    (void)piece;
    return STATUS_OK;
}

status pilot_solve(struct job *job, const struct scan_file *file,
                   const struct tomo_recipe *recipe) {
    const int64_t time = range_length(file->times) / 2;
    const struct range frames = scan_file_time(file, file->times.start + time);
    int64_t row = 0;
    status result =
        job->ranks->rank == 0 ? choose_row(file, frames, job->threads, &row) : STATUS_OK;
    result = ranks_agree(job->ranks, result);
    if (result)
        return result;
    const struct tomo_recipe pilot = recipe_of_pilot(file, recipe, frames);
    const struct lone_slice lone = {.file = file,
                                    .recipe = &pilot,
                                    .time = time,
                                    .slice =
                                        smaller(row / recipe->steps.row_bin, pilot.grid.slices - 1),
                                    .take = discard};
    result = lone_slice_make(job, &lone);
    if (result)
        return result;
    struct solver_pilot *found = &recipe->solver.account->pilot;
    ranks_broadcast(job->ranks, found, sizeof *found);
    log_info(job->observer, "%s: the slices around row %lld took %s, and the others follow them",
             recipe->solver.kind->name, (long long)row,
             text_counted(found->iterations, "iteration").text);
    return STATUS_OK;
}
