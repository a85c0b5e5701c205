#include "io/scan/steps/scan_angles.h"

#include "core/observer.h"
#include "core/text.h"
#include "io/hdf5/h5_items.h"
#include "io/scan/scan_items.h"
#include "io/scan/scan_opening.h"
#include "io/scan/steps/scan_file_angles.h"
#include "io/text/angle_list.h"
#include "io/text/angle_span.h"
#include "io/text/units.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* With image keys there may be an angle for every frame, or only for every projection. In a time
 * series, one list may serve all times. */
static int64_t angle_index(const struct scan_opening *opening, int64_t projection) {
    const struct scan_file *file = opening->file;
    if (opening->angle_count == file->time_length)
        return (file->taken_at[ROLE_PROJECTION][projection] - file->time_origin) %
               file->time_length;
    const bool is_keyed = opening->key_count > 0 && opening->angle_count == opening->key_count;
    return is_keyed ? file->lists[ROLE_PROJECTION][projection]
                    : file->taken_at[ROLE_PROJECTION][projection];
}

/* Writers get the unit wrong too. Only a time series or a helix makes many turns. */
static status check_named_unit(const struct scan_opening *opening, const char *text,
                               const char *name, struct angle_span span) {
    const struct scan_file *file = opening->file;
    const double unit = unit_in_radians(name);
    if (unit == 0)
        return fail_input(
            "%s: %s has the unit '%s', which is neither degrees nor radians; give the "
            "angles with --angles",
            file->path, text, name);
    const bool has_many_turns = unit == 1 && span.length >= 90 && file->time_length == 0;
    if (has_many_turns && angle_span_is_turn(span))
        return fail_input(
            "%s: %s has the unit '%s', but spans %g, as degrees would; give the angles "
            "with --angles",
            file->path, text, name, span.length);
    if (has_many_turns && !opening->knows.heights)
        log_warning(file->observer,
                    "%s has the unit '%s' and spans %g, which is %.0f turns; if they are degrees, "
                    "give them with --angles",
                    text, name, span.length, span.length / (2 * PI));
    if (unit == DEGREE && angle_span_suits_radians(span))
        log_warning(
            file->observer,
            "%s has the unit '%s', but spans only %.3f; if they are radians, give the angles "
            "with --angles",
            text, name, span.length);
    return STATUS_OK;
}

/* From the first projection to the last: the flats and darks around them may have any angle. */
static struct angle_span span_of_projections(const struct scan_opening *opening) {
    const struct scan_file *file = opening->file;
    const struct picks *frames = &file->frames[ROLE_PROJECTION];
    const bool is_keyed = opening->key_count > 0 && opening->angle_count == opening->key_count;
    if (!is_keyed || frames->count < file->all_projections)
        return angle_span_of(file->scan.angles, opening->angle_count);
    const int64_t first = picks_at(frames, 0);
    return angle_span_of(file->scan.angles + first,
                         picks_at(frames, frames->count - 1) + 1 - first);
}

static status apply_unit(struct scan_opening *opening, const struct place *place,
                         const char *text) {
    struct scan_file *file = opening->file;
    const struct angle_span span = span_of_projections(opening);
    char *name = scan_read_unit(place->handle, place->name);
    double unit = name ? unit_in_radians(name) : 0;
    const status result = name ? check_named_unit(opening, text, name, span)
                               : angle_span_guess_unit(file->observer, text, span, &unit);
    if (name)
        text_append(file->angles_origin, ORIGIN_SIZE, "%s, in %s", text, name);
    else
        text_append(file->angles_origin, ORIGIN_SIZE, "%s, taken as %s", text,
                    unit == 1 ? "radians" : "degrees");
    free(name);
    if (result)
        return result;
    angle_span_tell(file->observer, file->angles_origin, span, unit);
    for (int64_t i = 0; i < opening->angle_count; i++)
        file->scan.angles[i] *= unit;
    return STATUS_OK;
}

static status read_dataset(struct scan_opening *opening, const char *text) {
    struct place place;
    status result = place_open(opening, text, &place);
    if (!result)
        result = h5_read_numbers(place.handle, place.path, place.name, SCAN_MOST_FRAMES,
                                 &opening->file->scan.angles, &opening->angle_count);
    if (result)
        status_set_message("%s; --theta or --angles gives other angles", status_message());
    else
        result = apply_unit(opening, &place, text);
    place_close(&place);
    return result;
}

static status follow_plan(struct scan_opening *opening) {
    double *angles = memory_zeroed(opening->file->all_projections, sizeof *angles);
    if (!angles)
        return fail_memory("the angles");
    opening->file->scan.angles = angles;
    opening->angle_count = opening->file->all_projections;
    if (opening->planned_angles > opening->angle_count)
        log_warning(opening->file->observer,
                    "%s has only %lld of its %lld planned projections, and no angle for each; they "
                    "are taken as the first ones, which is wrong if frames were dropped on the way",
                    opening->file->path, (long long)opening->angle_count,
                    (long long)opening->planned_angles);
    for (int64_t i = 0; i < opening->angle_count; i++)
        angles[i] = (opening->first_angle + opening->angle_step * (double)i) * PI / 180;
    return STATUS_OK;
}

static status find_angles(struct scan_opening *opening) {
    const struct scan_request *request = opening->request;
    struct scan_file *file = opening->file;
    const char *own = *opening->theta ? opening->theta : opening->lost_theta;
    const char *theta = request->theta ? request->theta : own;
    if (file->scan.angles && !request->angles && !*theta)
        return STATUS_OK;
    if (opening->angle_step != 0 && !request->angles && !*theta)
        return follow_plan(opening);
    free(file->scan.angles);
    file->scan.angles = NULL;
    *file->angles_origin = '\0';
    if (!request->angles && *theta)
        return read_dataset(opening, theta);
    const bool is_for_each_time =
        file->stacks[ROLE_PROJECTION].inner > 0 || (file->time_length > 0 && !request->angles);
    const int64_t count = is_for_each_time ? file->time_length : file->all_projections;
    char assumed[64];
    snprintf(assumed, sizeof assumed, "0:%.17g", 180 - 180 / (double)count);
    if (request->angles) {
        text_append(file->angles_origin, ORIGIN_SIZE, "--angles %s", request->angles);
    } else {
        text_append(file->angles_origin, ORIGIN_SIZE, "assumed");
        log_warning(opening->file->observer,
                    "%s has no angles: assuming an even half turn that stops one step short of 180 "
                    "degrees. If it did not, give --angles FIRST:LAST",
                    file->path);
    }
    const status result =
        angle_list_read(opening->file->observer, request->angles ? request->angles : assumed, count,
                        &file->scan.angles, &opening->angle_count);
    if (!result && request->angles)
        return scan_fit_list_to_files(opening, request->angles);
    return result;
}

/* An aborted scan may have fewer frames than angles, or the reverse. But so has one that dropped
 * frames, so the user must say where it stopped. */
static status check_count(const struct scan_opening *opening) {
    const struct scan_file *file = opening->file;
    const long long count = opening->angle_count;
    const long long projections = file->all_projections;
    if (count == projections || (count > 0 && count == file->time_length) ||
        (opening->key_count > 0 && count == opening->key_count))
        return STATUS_OK;
    const long long both = smaller(count, projections);
    const bool may_be_aborted = !opening->request->angles && opening->key_count == 0 && both > 1 &&
                                file->stacks[ROLE_PROJECTION].inner == 0;
    const int64_t stop = opening->request->projections.stop;
    if (may_be_aborted && stop > 0 && stop <= both) {
        log_warning(opening->file->observer,
                    "%s has %lld projections but %lld angles; pairing them from the first on",
                    file->path, projections, count);
        return STATUS_OK;
    }
    char advice[128] = "";
    if (may_be_aborted)
        text_append(advice, sizeof advice,
                    ". If the scan was aborted, --projections 0:%lld takes the first %lld", both,
                    both);
    return fail_input(
        "%s has %lld projections but %lld angles (%s); --angles FIRST:LAST gives others%s",
        file->path, projections, count, file->angles_origin, advice);
}

/* `convert` stores degrees. Rounded as those are, the angles give the same volume to the bit. */
static void round_as_in_copy(double *angles, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        angles[i] = angles[i] * 180 / PI * DEGREE;
}

static status choose_angles(struct scan_opening *opening) {
    struct scan_file *file = opening->file;
    status result = find_angles(opening);
    if (!result)
        result = check_count(opening);
    if (result || !file->scan.angles)
        return result;
    double *angles = memory_zeroed(file->frames[ROLE_PROJECTION].count, sizeof *angles);
    if (!angles)
        return fail_memory("the angles");
    for (int64_t i = 0; i < file->frames[ROLE_PROJECTION].count; i++)
        angles[i] = file->scan.angles[angle_index(opening, i)];
    if (scan_has_files(opening, ROLE_PROJECTION) && !opening->is_for_copy)
        round_as_in_copy(angles, file->frames[ROLE_PROJECTION].count);
    free(file->scan.angles);
    file->scan.angles = angles;
    bool differ = false;
    for (int64_t i = 0; i < file->frames[ROLE_PROJECTION].count; i++) {
        if (!(fabs(angles[i]) < 1e9))
            return fail_input("%s: angle %lld (%s) is not a finite number", file->path,
                              (long long)angle_index(opening, i), file->angles_origin);
        differ |= angles[i] != angles[0];
    }
    if (differ)
        return STATUS_OK;
    return fail_input("%s: all projections have the same angle, %g degrees (%s); --angles "
                      "FIRST:LAST gives others",
                      file->path, angles[0] * 180 / PI, file->angles_origin);
}

/* Gives `own` the angles that the file would have without --angles. False if it has none, or they
 * are in doubt themselves. Free them in any case. */
static bool read_own_angles(const struct scan_opening *opening, struct scan_file *own) {
    struct scan_request request = *opening->request;
    struct scan_opening trial = *opening;
    struct observer silent = {0};
    const double *from_layout = opening->file->scan.angles;
    request.angles = NULL;
    trial.request = &request;
    trial.file = own;
    *own = *opening->file;
    if (from_layout) {
        own->scan.angles = memory_zeroed(opening->angle_count, sizeof(double));
        if (!own->scan.angles)
            return false;
        memcpy(own->scan.angles, from_layout, (size_t)opening->angle_count * sizeof(double));
    }
    own->observer = &silent;
    const bool are_sound = !choose_angles(&trial) && silent.warning_count == 0;
    own->observer = NULL;
    return are_sound && own->scan.angles;
}

/* Another start only turns the slices, and files often misstate the last angle by a step. */
static void warn_of_contradiction(const struct scan_file *file, const struct scan_file *own) {
    const int64_t count = file->frames[ROLE_PROJECTION].count;
    const double *given = file->scan.angles;
    const double *recorded = own->scan.angles;
    double most = 0;
    for (int64_t i = 0; i < count; i++) {
        const double difference = (given[i] - given[0]) - (recorded[i] - recorded[0]);
        most = fmax(most, fabs(remainder(difference, 2 * PI)));
    }
    const double step = fmin(angle_span_of(recorded, count).step, 10 * DEGREE);
    if (most > fmax(1.5 * step, 0.5 * DEGREE))
        log_warning(
            file->observer,
            "%s puts the projections at %g to %g degrees, but the file has them at %g to "
            "%g (%s), up to %.3g degrees apart. Leave out --angles unless the file is wrong",
            file->angles_origin, given[0] / DEGREE, given[count - 1] / DEGREE, recorded[0] / DEGREE,
            recorded[count - 1] / DEGREE, own->angles_origin, most / DEGREE);
}

status scan_choose_angles(struct scan_opening *opening) {
    if (!opening->request->angles)
        return choose_angles(opening);
    struct scan_file own;
    const bool has_own = read_own_angles(opening, &own);
    const status result = choose_angles(opening);
    if (!result && has_own)
        warn_of_contradiction(opening->file, &own);
    free(own.scan.angles);
    return result;
}
