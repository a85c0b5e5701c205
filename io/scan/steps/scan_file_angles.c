#include "io/scan/steps/scan_file_angles.h"

#include "core/text.h"
#include "io/scan/folder/named_angles.h"
#include "io/text/angle_list.h"
#include "io/text/angle_span.h"
#include "io/text/units.h"

#include <stdlib.h>

/* A motor that moves less than this many degrees is not the one that turns the sample. */
static const double least_travel = 20;

static void drop_closing_angle(struct scan_opening *opening, const char *source) {
    const int64_t wanted = opening->file->all_projections;
    if (opening->has_gap || wanted < 2 || opening->angle_count != wanted + 1)
        return;
    const double *angles = opening->file->scan.angles;
    const double step = angle_span_of(angles, wanted).step;
    if (fabs(remainder(angles[wanted] - angles[0], PI)) > step / 2)
        return;
    log_info(opening->file->observer,
             "%s has one angle more than the %lld projections; leaving out the last, which closes "
             "the scan",
             source, (long long)wanted);
    opening->angle_count = wanted;
}

status scan_fit_list_to_files(struct scan_opening *opening, const char *list) {
    const struct scan_file *file = opening->file;
    if (!scan_has_files(opening, ROLE_PROJECTION))
        return STATUS_OK;
    drop_closing_angle(opening, list);
    const struct name_list *names = &opening->files[ROLE_PROJECTION].files.names;
    if (!angle_list_is_file(list) || names->count != file->all_projections ||
        names->count != opening->angle_count)
        return STATUS_OK;
    return named_angles_sort(file->observer, list, names, file->scan.angles);
}

static status read_log(struct scan_opening *opening, const char *path) {
    struct scan_file *file = opening->file;
    free(file->scan.angles);
    status result = angle_list_read(file->observer, path, file->all_projections, &file->scan.angles,
                                    &opening->angle_count);
    if (!result)
        result = scan_fit_list_to_files(opening, path);
    if (result)
        return result;
    *file->angles_origin = '\0';
    text_append(file->angles_origin, ORIGIN_SIZE, "%s", path);
    return name_list_add(&file->other_files, path);
}

/* For a log whose name does not say so: it must have about as many, over a half or a full turn. */
static bool lists_angles(const char *path, int64_t wanted) {
    struct observer silent = {0};
    double *angles = NULL;
    int64_t count = 0;
    bool lists = !angle_list_read(&silent, path, wanted, &angles, &count) &&
                 silent.warning_count == 0 && count > wanted / 2 && count < 2 * wanted;
    for (int64_t i = 0; i < count && lists; i++)
        angles[i] /= DEGREE;
    lists = lists && angle_span_is_turn(angle_span_of(angles, count));
    free(angles);
    return lists;
}

/* NULL if there is none. */
static const char *choose_log(const struct scan_opening *opening) {
    if (*opening->angle_log)
        return opening->angle_log;
    for (int64_t i = 0; i < opening->other_logs.count; i++)
        if (lists_angles(opening->other_logs.names[i], opening->file->all_projections))
            return opening->other_logs.names[i];
    return NULL;
}

/* False unless each frame has a header of its own, with that key. */
static bool read_key(const struct frame_files *files, int key, double *degrees) {
    for (int64_t i = 0; i < files->names.count; i++) {
        for (int64_t k = 0; k < files->images[i].count; k++) {
            const struct image *image = &files->images[i].list[k];
            if (image->layout.shape[0] != 1 || isnan(image->angles[key]))
                return false;
            *degrees++ = image->angles[key];
        }
    }
    return true;
}

/* The one key whose values travel as a scan's angles do; −1 if none does, or several that differ.
 */
static int choose_key(const struct scan_opening *opening, double *degrees) {
    const struct frame_files *files = &opening->files[ROLE_PROJECTION].files;
    int chosen = -1;
    double travel = 0;
    for (int key = 0; key < IMAGE_ANGLE_KEYS; key++) {
        if (!read_key(files, key, degrees))
            continue;
        const struct angle_span span = angle_span_of(degrees, opening->file->all_projections);
        if (span.length < least_travel && !angle_span_suits_radians(span))
            continue;
        if (chosen >= 0 && fabs(span.length - travel) > span.step) {
            log_warning(opening->file->observer,
                        "both %s and %s change in the frames' headers, so neither is taken for the "
                        "angle",
                        image_angle_key(chosen), image_angle_key(key));
            return -1;
        }
        if (chosen < 0) {
            chosen = key;
            travel = span.length;
        }
    }
    return chosen;
}

/* The scan takes over the values. */
static status adopt(struct scan_opening *opening, double *values, double unit) {
    struct scan_file *file = opening->file;
    const struct angle_span span = angle_span_of(values, file->all_projections);
    struct observer silent = {0};
    struct observer *observer = opening->request->angles ? &silent : file->observer;
    file->scan.angles = values;
    opening->angle_count = file->all_projections;
    const status result =
        unit > 0 ? STATUS_OK : angle_span_guess_unit(observer, file->angles_origin, span, &unit);
    if (result)
        return opening->request->angles ? STATUS_OK : result;
    angle_span_tell(observer, file->angles_origin, span, unit);
    for (int64_t i = 0; i < opening->angle_count; i++)
        values[i] *= unit;
    return STATUS_OK;
}

static status read_headers(struct scan_opening *opening) {
    double *values = memory_zeroed(opening->file->all_projections, sizeof *values);
    if (!values)
        return fail_memory("the angles");
    const int key = choose_key(opening, values);
    if (key < 0) {
        free(values);
        return STATUS_OK;
    }
    read_key(&opening->files[ROLE_PROJECTION].files, key, values);
    text_append(opening->file->angles_origin, ORIGIN_SIZE, "%s in the frames' headers",
                image_angle_key(key));
    return adopt(opening, values, 0);
}

static status read_names(struct scan_opening *opening) {
    double *degrees = opening->order.degrees;
    opening->order.degrees = NULL;
    text_append(opening->file->angles_origin, ORIGIN_SIZE, "the files' names");
    return adopt(opening, degrees, DEGREE);
}

/* Names may be rounded, and may start elsewhere. */
static bool names_agree(const struct scan_opening *opening) {
    const double *named = opening->order.degrees;
    const double *angles = opening->file->scan.angles;
    const int64_t count = smaller(opening->angle_count, opening->file->all_projections);
    for (int64_t i = 0; i < count; i++)
        if (fabs(remainder((angles[i] - angles[0]) / DEGREE - (named[i] - named[0]), 360)) > 1)
            return false;
    return true;
}

/* Files that are sorted by their angles may have been taken, and logged, in any other order. */
static status compare_with_names(struct scan_opening *opening) {
    struct scan_file *file = opening->file;
    if (names_agree(opening))
        return STATUS_OK;
    const bool names_win = opening->order.is_by_angle;
    log_warning(file->observer, "the angles in the files' names are not those of %s; taking %s",
                file->angles_origin, names_win ? "the names'" : "the latter");
    if (!names_win)
        return STATUS_OK;
    free(file->scan.angles);
    *file->angles_origin = '\0';
    return read_names(opening);
}

/* As in p_0, p_2, ... p_358. Steps of 1 are a count, whatever else they may be. */
static bool count_may_be_degrees(const struct scan_opening *opening) {
    const struct angle_span span =
        angle_span_of(opening->order.numbers, opening->file->all_projections);
    return span.step > 1.5 && angle_span_is_turn(span);
}

/* True if each angle is among the numbers, but they are not in the same order. */
static bool lists_count_out_of_order(const struct scan_opening *opening) {
    const double *numbers = opening->order.numbers;
    const int64_t count = opening->file->all_projections;
    bool differs = false;
    for (int64_t i = 0; i < smaller(count, opening->angle_count); i++) {
        const double degrees = opening->file->scan.angles[i] / DEGREE;
        int64_t place = 0;
        while (place < count && fabs(numbers[place] - degrees) >= 1)
            place++;
        if (place == count)
            return false;
        differs |= place != i;
    }
    return differs;
}

static status doubt_count(const struct scan_opening *opening, const char *log) {
    const double first = opening->order.numbers[0];
    const double last = opening->order.numbers[opening->file->all_projections - 1];
    if (log && lists_count_out_of_order(opening))
        return fail_input("the numbers in the files' names, %g to %g, could count the frames or be "
                          "their angles, which %s lists in another order. If they are angles, give "
                          "--angles %g:%g; if not, --angles %s",
                          first, last, log, first, last, log);
    if (!opening->file->scan.angles && !opening->request->angles)
        log_warning(opening->file->observer,
                    "the numbers in the files' names are taken as a count; if they are degrees, "
                    "give --angles %g:%g",
                    first, last);
    return STATUS_OK;
}

status scan_find_file_angles(struct scan_opening *opening) {
    const struct scan_request *request = opening->request;
    struct scan_file *file = opening->file;
    if (!scan_has_files(opening, ROLE_PROJECTION) || request->theta ||
        geometry_request_views(&request->geometry))
        return STATUS_OK;
    const bool files_are_views = file->stacks[ROLE_PROJECTION].order[AXIS_FRAME] == 0;
    const bool names_number_views =
        files_are_views && opening->order.numbers &&
        opening->files[ROLE_PROJECTION].files.names.count == file->all_projections;
    const char *log = request->angles ? NULL : choose_log(opening);
    status result = STATUS_OK;
    if (log)
        result = read_log(opening, log);
    else if (files_are_views && !file->scan.angles && opening->angle_step == 0)
        result = read_headers(opening);
    if (result || !names_number_views)
        return result;
    if (!opening->order.degrees)
        return count_may_be_degrees(opening) ? doubt_count(opening, log) : STATUS_OK;
    return file->scan.angles ? compare_with_names(opening) : read_names(opening);
}
