#include "io/scan/folder/folder_order.h"

#include "core/numbers.h"
#include "core/text.h"
#include "io/file/paths.h"

#include <stdlib.h>
#include <unistd.h>

/* How many projections have a lower number. */
static int64_t count_below(const double *numbers, int64_t count, double number) {
    int64_t low = 0;
    for (int64_t high = count; low < high;) {
        const int64_t middle = (low + high) / 2;
        if (numbers[middle] < number)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* For each projection, and for the end, counts the flats and darks whose numbers come just before
 * it. False unless they share the projections' count: each has a number that no projection has. */
static bool place_calibration(const struct scan_opening *opening, int64_t count, int64_t *before) {
    const double *numbers = opening->order.numbers;
    int64_t placed = 0;
    for (enum frame_role role = ROLE_FLAT; role < ROLE_COUNT; role++) {
        const struct name_list *names = &opening->files[role].files.names;
        for (int64_t i = 0; i < names->count; i++, placed++) {
            const double number = (double)series_last_number(names->names[i]);
            const int64_t place = count_below(numbers, count, number);
            const bool repeats = i > 0 && number <= (double)series_last_number(names->names[i - 1]);
            if (number < 0 || repeats || (place < count && numbers[place] == number))
                return false;
            before[place]++;
        }
    }
    /* Flats and darks that are each counted from 0 or 1 may happen to fit into a gap. */
    return placed > 1 && before[0] + before[count] > 0;
}

static void time_flats(struct scan_opening *opening, int64_t count) {
    struct role_files *flats = &opening->files[ROLE_FLAT];
    const struct name_list *names = &flats->files.names;
    if (!flats->taken_at || flats->taken_at[names->count - 1] > 0)
        return;
    for (int64_t i = 0; i < names->count; i++)
        flats->taken_at[i] =
            count_below(opening->order.numbers, count, (double)series_last_number(names->names[i]));
}

/* The first file whose number is half a usual step further on than it should be; 0 if none is. */
static status find_gap(struct scan_opening *opening, int64_t count, int64_t *gap) {
    const double *numbers = opening->order.numbers;
    double *steps = memory_zeroed(count, sizeof *steps);
    int64_t *before = memory_zeroed(count + 1, sizeof *before);
    const status result = steps && before ? STATUS_OK : fail_memory("a list of files");
    if (!result) {
        const bool shares_count = place_calibration(opening, count, before);
        if (shares_count)
            time_flats(opening, count);
        for (int64_t i = 1; i < count; i++)
            steps[i - 1] = numbers[i] - numbers[i - 1];
        qsort(steps, (size_t)count - 1, sizeof *steps, compare_doubles);
        const double usual = steps[(count - 2) / 2];
        for (int64_t i = count - 1; i > 0; i--)
            if (numbers[i] - numbers[i - 1] >
                usual * (1.5 + (shares_count ? (double)before[i] : 0)))
                *gap = i;
    }
    free(steps);
    free(before);
    return result;
}

/* A lost file would shift every later angle, unless each file has its own. */
static status report_gap(struct scan_opening *opening, const char *before, const char *after) {
    const struct scan_request *request = opening->request;
    opening->has_gap = true;
    const bool has_list = (request->angles && access(request->angles, F_OK) == 0) ||
                          request->theta || geometry_request_views(&request->geometry);
    if (has_list || (opening->order.is_by_angle && !request->angles))
        log_warning(opening->file->observer,
                    "the numbers jump between %s and %s; each file that is there takes the next "
                    "angle that is listed",
                    before, after);
    else if (opening->is_for_copy)
        log_warning(opening->file->observer,
                    "the numbers jump between %s and %s. If files are missing, the angles are not "
                    "even; list them with --angles FILE",
                    before, after);
    else
        return fail_input(
            "the numbers jump between %s and %s, so a file is missing. To go on "
            "without it, give --angles FILE with an angle for each frame that is there",
            before, after);
    return STATUS_OK;
}

/* Sorts the numbered files, and adds them to the opening's. */
static status take_numbered(struct name_list *paths, struct scan_opening *opening) {
    status result = series_sort(paths, &opening->order);
    int64_t gap = 0;
    if (!result && paths->count > 1)
        result = find_gap(opening, paths->count, &gap);
    if (!result && gap > 0)
        result = report_gap(opening, paths->names[gap - 1], paths->names[gap]);
    for (int64_t i = 0; i < paths->count && !result; i++)
        result = name_list_add(&opening->files[ROLE_PROJECTION].files.names, paths->names[i]);
    return result;
}

/* After a part with no number, most cameras count from 1, and some from 2. */
static status check_second_part(const struct folder_parts *parts, struct scan_opening *opening) {
    const char *second = parts->projections.names[0];
    const bool counts_first = strpbrk(second + image_stem_length(parts->first_part), "X(") != NULL;
    if (series_last_number(second) <= 1 + counts_first)
        return STATUS_OK;
    return report_gap(opening, parts->first_part, second);
}

status folder_order_projections(struct folder_parts *parts, struct scan_opening *opening) {
    struct name_list *names = &opening->files[ROLE_PROJECTION].files.names;
    status result = parts->first_part ? name_list_add(names, parts->first_part) : STATUS_OK;
    if (!result)
        result = take_numbered(&parts->projections, opening);
    if (!result && parts->first_part)
        result = check_second_part(parts, opening);
    if (!result && (opening->order.had_choice || opening->order.is_by_angle))
        log_info(opening->file->observer, "the frames are in the order of their %s: %s, %s, ...",
                 opening->order.is_by_angle ? "angles" : "count", path_name(names->names[0]),
                 path_name(names->names[1]));
    return result;
}
