#include "run/tomo/analytic_preview.h"

#include "run/tomo/lone_slice.h"

/* What the scan gives cause to warn of has been said. */
static status choose_recipe(const struct settings *asked, const struct scan_file *file,
                            const double centers[2], struct tomo_recipe *recipe) {
    struct observer silent = {0};
    struct scan_file same = *file;
    same.observer = &silent;
    struct settings settings = *asked;
    /* A Fourier method in three dimensions spends as much on one slice as on all. */
    const bool is_direct = file->scan.laminography != 0;
    settings.reconstruction.algorithm = is_direct ? ALGORITHM_DIRECT : ALGORITHM_FOURIER;
    settings.reconstruction.given.algorithm = is_direct;
    recipe->solver = (struct solver_plan){0};
    recipe->steps.weighs = false;
    recipe->is_coupled = false;
    return tomo_choose_method(&settings, &same, centers, recipe);
}

static status collect(void *self, const struct piece *piece) {
    for (int i = 0; i < piece->count; i++)
        preview_collect_rival(self, piece->boxes[i]);
    return STATUS_OK;
}

status analytic_preview_make(struct sink *sink, const struct scan_file *file,
                             const struct tomo_recipe *solved, const double centers[2]) {
    struct job *job = sink->job;
    struct preview *preview = &sink->preview;
    const int64_t shown = preview_shown_slice(preview);
    struct tomo_recipe recipe = *solved;
    const struct lone_slice lone = {.file = file,
                                    .recipe = &recipe,
                                    .time = shown / solved->volume.slices,
                                    .slice = solved->slices.start + shown % solved->volume.slices,
                                    .take = collect,
                                    .self = preview};
    status result = ranks_agree(job->ranks, choose_recipe(job->settings, file, centers, &recipe));
    if (!result)
        result = lone_slice_make(job, &lone);
    if (!result)
        preview->rival = "FBP of that slice";
    return result == STATUS_STOPPED ? result : STATUS_OK;
}
