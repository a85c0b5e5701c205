#include "run/particles/post_request.h"

#include "core/memory.h"
#include "core/text.h"
#include "io/file/paths.h"
#include "io/frames/mrc.h"
#include "io/particles/map_input.h"
#include "particles/post/mask.h"

#include <stdlib.h>
#include <strings.h>

static const double usual_fit_from = 10, most_b_factor = 1e5;
/* A mask that was rescaled rings a little beyond 0 and 1. */
static const float overshoot = 0.01F;
/* A raised cosine over three voxels has steps of 0.5. */
static const float hard_step = 0.6F;

static bool is_on(const char *text) {
    return text && strcasecmp(text, "none") != 0 && strcasecmp(text, "off") != 0;
}

static bool is_automatic(const char *text) {
    return text && strcasecmp(text, "auto") == 0;
}

status post_request_parse(const struct particle_settings *settings, struct post_request *request) {
    *request = (struct post_request){.masks = is_on(settings->mask),
                                     .sharpens = is_on(settings->sharpen),
                                     .fits = is_automatic(settings->sharpen),
                                     .fit_from = settings->fit_from > 0 ? settings->fit_from
                                                                        : usual_fit_from,
                                     .has_fit_from = settings->fit_from > 0,
                                     .seed = (uint32_t)settings->seed,
                                     .is_cropped = settings->fourier_crop > 0,
                                     .is_calibrated = settings->angpix > 0};
    if (request->masks && !is_automatic(settings->mask))
        request->mask_path = settings->mask;
    if (request->has_fit_from && !request->fits)
        return fail_input("--fit-from applies only with --sharpen auto");
    if (!request->sharpens || request->fits)
        return STATUS_OK;
    if (!text_to_real(settings->sharpen, &request->b_factor) ||
        fabs(request->b_factor) > most_b_factor)
        return fail_input("--sharpen takes auto, none, or a B-factor in Å² such as -100, not '%s'",
                          settings->sharpen);
    return STATUS_OK;
}

bool post_request_writes(const struct post_request *request, enum map_extra extra,
                         const char *path) {
    if (extra == EXTRA_SHARPENED)
        return request->sharpens;
    return request->masks && !(request->mask_path && path_same(path, request->mask_path));
}

status post_request_name_files(const struct post_request *request, bool overwrite,
                               struct file_set *files) {
    status result = STATUS_OK;
    for (enum map_extra extra = 0; extra < EXTRA_COUNT && !result; extra++) {
        char *path = map_output_extra_path(files->claims->path, extra);
        if (!path)
            return fail_memory("a path");
        if (post_request_writes(request, extra, path))
            result = file_set_add(files, path, overwrite);
        else
            free(path);
    }
    return result;
}

json_t *post_request_describe(const struct post_request *request, const struct file_set *files,
                              enum map_extra extra, const float *map) {
    const int place = map_output_find(files, extra);
    if (!map)
        return json_null();
    if (!path_is_mrc_name(files->claims->path))
        return json_from_text(files->claims->path);
    return json_from_text(place < 0 ? request->mask_path : files->paths[place]);
}

/* The sizes that the mask's file must have. It comes from the refinement, which knew nothing of a
 * smaller box or a calibrated pixel. */
static struct particle_set grid_of_mask(const struct post_request *request,
                                        const struct particle_set *set, int64_t stored_box) {
    struct particle_set grid = {.box = set->box};
    for (int i = 0; i < set->group_count && request->is_cropped; i++)
        if (set->groups[i].box == stored_box && stored_box > set->box)
            grid.box = set->groups[i].box;
    if (!request->is_calibrated)
        grid.pixel_size = set->pixel_size * set->box / grid.box;
    return grid;
}

static status check_mask(struct observer *observer, const char *path, struct mask_survey survey) {
    if (!survey.is_finite)
        return fail_input("the mask %s has values that are not finite", path);
    if (survey.least < -overshoot || survey.most > 1 + overshoot)
        return fail_input("the mask %s has values from %g to %g, but a mask's lie between 0 and 1",
                          path, survey.least, survey.most);
    if (survey.most <= overshoot)
        return fail_input("the mask %s is empty: it is 0 everywhere", path);
    if (survey.steepest > hard_step * survey.most)
        log_warning(observer,
                    "the mask %s has a hard edge, which makes the half maps correlate; give it a "
                    "soft edge of 6 voxels or more",
                    path);
    return STATUS_OK;
}

status post_request_read_mask(struct observer *observer, const struct post_request *request,
                              const struct particle_set *set, int threads, float **mask) {
    const char *path = request->mask_path;
    struct mrc header;
    status result = mrc_describe(path, &header);
    if (result)
        return result;
    const struct particle_set grid = grid_of_mask(request, set, header.columns);
    result = map_input_read(path, &grid, mask);
    if (!result)
        result = check_mask(observer, path, mask_survey(*mask, grid.box, threads));
    if (result || grid.box == set->box)
        return result;
    float *small = memory_zeroed(map_bytes(set->box), 1);
    if (!small)
        return fail_memory("the mask");
    mask_shrink(*mask, grid.box, small, set->box);
    free(*mask);
    *mask = small;
    return STATUS_OK;
}
