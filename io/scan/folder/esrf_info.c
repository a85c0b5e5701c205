#include "io/scan/folder/esrf_info.h"

#include "core/text.h"
#include "io/file/paths.h"
#include "io/frames/files/edf.h"
#include "io/scan/lab/description.h"
#include "io/scan/scan_quantities.h"
#include "io/text/units.h"

#include <stdlib.h>
#include <unistd.h>

/* After a full turn, frames at 360°, 270°, 180°, 90° and 0° show whether the sample has moved. */
enum { MOST_RETURN_FRAMES = 5 };
enum { COUNTER_DIGITS = 4, COUNTER_LIMIT = 10000 };

/* Newly allocated; NULL if there is none. Frames are NAME0000.edf or NAME_0000.edf. */
static char *find_info(const char *projection) {
    if (image_format_of(projection) != &edf_format)
        return NULL;
    const int length = (int)image_stem_length(projection) - COUNTER_DIGITS;
    for (int cut = 0; cut <= 1 && cut < length; cut++) {
        char *path = text_format("%.*s.info", length - cut, projection);
        if (path && access(path, F_OK) == 0 && !path_is_special(path))
            return path;
        free(path);
        if (projection[length - 1] != '_')
            break;
    }
    return NULL;
}

bool esrf_info_exists(const char *first_projection) {
    char *path = find_info(first_projection);
    const bool exists = path != NULL;
    free(path);
    return exists;
}

static void take_quantities(struct scan_file *file, struct description *info) {
    static const char *const keys[] = {[QUANTITY_PIXEL_SIZE] = "PixelSize",
                                       [QUANTITY_ENERGY] = "Energy",
                                       [QUANTITY_DISTANCE] = "Distance"};
    for (enum quantity quantity = 0; quantity < COUNT_OF(keys); quantity++)
        if (!*file->origins[quantity])
            scan_take_quantity(file, quantity, description_number(info, "", keys[quantity], 0),
                               path_name(info->path));
}

/* The dark that ends a scan adds up DARK_N exposures; dark.edf is made from it by dividing. */
static void count_dark_exposures(struct scan_opening *opening, struct description *info) {
    const struct name_list *darks = &opening->files[ROLE_DARK].files.names;
    if (darks->count == 1 && !scan_request_gives(opening->request, ROLE_DARK) &&
        strcmp(path_name(darks->names[0]), "darkend0000.edf") == 0)
        opening->summed_darks = description_count(info, "", "DARK_N");
}

static status leave_out_returns(struct scan_opening *opening, const char *info, int64_t planned) {
    struct name_list *names = &opening->files[ROLE_PROJECTION].files.names;
    const int64_t stop = opening->request->projections.stop;
    const bool is_aborted = stop > 0 && stop <= names->count;
    if ((names->count < planned && !is_aborted) || names->count > planned + MOST_RETURN_FRAMES)
        return fail_input("%s plans %lld projections (TOMO_N), but there are %lld files such as "
                          "%s; --angles gives their angles, and --projections 0:N takes the first "
                          "N of a scan that was aborted",
                          info, (long long)planned, (long long)names->count, names->names[0]);
    if (names->count != planned && series_last_number(names->names[0]) % COUNTER_LIMIT > 0)
        return fail_input("%s plans projections from 0000 on, but the first is %s; --angles FILE "
                          "gives an angle for each frame that is there",
                          info, names->names[0]);
    if (names->count > planned)
        log_info(opening->file->observer, "leaving out %s after the %lld that %s plans",
                 text_counted(names->count - planned, "frame").text, (long long)planned, info);
    while (names->count > planned)
        free(names->names[--names->count]);
    return STATUS_OK;
}

static status plan_angles(struct scan_opening *opening, const char *info, double step) {
    struct scan_file *file = opening->file;
    opening->angle_count = opening->files[ROLE_PROJECTION].files.names.count;
    file->scan.angles = memory_zeroed(opening->angle_count, sizeof *file->scan.angles);
    if (!file->scan.angles)
        return fail_memory("the angles");
    for (int64_t i = 0; i < opening->angle_count; i++)
        file->scan.angles[i] = step * (double)i * DEGREE;
    text_append(file->angles_origin, ORIGIN_SIZE, "%s", path_name(info));
    log_info(file->observer, "angles: 0 to %g degrees, from %s",
             step * (double)(opening->angle_count - 1), info);
    return STATUS_OK;
}

static status take_keys(struct scan_opening *opening, struct description *info, bool plans_angles) {
    take_quantities(opening->file, info);
    count_dark_exposures(opening, info);
    const int64_t planned = description_count(info, "", "TOMO_N");
    const double degrees = description_number(info, "", "ScanRange", 0);
    if (failure_happened(&info->fault))
        return failure_adopt(&info->fault);
    if (planned == 0)
        return STATUS_OK;
    if (plans_angles && degrees != 0) {
        const status result = leave_out_returns(opening, info->path, planned);
        return result ? result : plan_angles(opening, info->path, degrees / (double)planned);
    }
    const int64_t count = opening->files[ROLE_PROJECTION].files.names.count;
    if (count > planned + 1)
        log_warning(opening->file->observer,
                    "%s plans %lld projections, so the last %lld frames are likely from the way "
                    "back. They are used, and the angles must allow for that",
                    info->path, (long long)planned, (long long)(count - planned - 1));
    return STATUS_OK;
}

status esrf_info_apply(struct scan_opening *opening, bool plans_angles) {
    const struct name_list *projections = &opening->files[ROLE_PROJECTION].files.names;
    char *path = find_info(projections->names[0]);
    if (!path)
        return STATUS_OK;
    struct description info;
    status result = description_read(path, &info);
    if (!result)
        result = name_list_add(&opening->file->other_files, path);
    if (!result)
        result = take_keys(opening, &info, plans_angles && projections->count > 1);
    description_free(&info);
    free(path);
    return result;
}
