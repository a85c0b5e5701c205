#include "run/tomo/geometry_summary.h"

#include "core/text.h"
#include "io/text/units.h"

static const char *kind_of(const struct scan *scan) {
    if (scan->views)
        return "free views";
    if (scan->heights)
        return "helical";
    return scan->laminography != 0 ? "laminography" : "circular";
}

static const char *beam_of(const struct scan *scan) {
    const bool is_cone = scan->views ? scan->beam_of_views == BEAM_CONE : scan_is_cone(scan);
    return is_cone ? "cone" : "parallel";
}

static double central_row_of(const struct scan *scan) {
    return (double)(scan->rows - 1) / 2 + scan->central_row_offset;
}

/* Without the noise of the way through radians, so that 5 degrees come back as 5. */
static double round_degrees(double radians) {
    return round(radians / DEGREE * 1e10) / 1e10;
}

struct geometry_words geometry_in_words(const struct scan_file *file) {
    const struct scan *scan = &file->scan;
    struct geometry_words details = {""};
    char *text = details.text;
    const size_t size = sizeof details.text;
    if (scan->views)
        text_append(text, size, ", from %s, with pixels of %.4g um at the origin",
                    file->list_origin, scan->pixel_size);
    if (scan->heights)
        text_append(text, size, ", a pitch of %g mm (%.4g rows) for each turn", file->pitch,
                    1e3 * fabs(file->pitch) / (scan_voxel_size(scan) * scan_pixel_aspect(scan)));
    if (scan->laminography != 0)
        text_append(text, size, ", rays tilted by %g degrees", round_degrees(scan->laminography));
    if (scan->roll != 0)
        text_append(text, size, ", a roll of %g degrees", round_degrees(scan->roll));
    if (scan->central_row_offset != 0)
        text_append(text, size, ", the central plane at row %g", central_row_of(scan));
    if (scan->shifts) {
        const struct shift spans = scan_shift_spans(scan->shifts, scan->frames[ROLE_PROJECTION]);
        text_append(text, size, ", shifts over %.3g columns and %.3g rows (%s)", spans.columns,
                    spans.rows, file->list_origin);
    }
    if (file->is_reversed)
        text_append(text, size, ", angles negated");
    struct geometry_words words = {""};
    if (*text)
        text_append(words.text, size, "%s, %s beam%s", kind_of(scan), beam_of(scan), text);
    return words;
}

void geometry_announce(const struct scan_file *file) {
    const struct geometry_words words = geometry_in_words(file);
    if (*words.text)
        log_info(file->observer, "geometry: %s", words.text);
}

/* Free views have none of an orbit's numbers. */
static json_t *of_orbit(const struct scan *scan, double value) {
    return scan->views || isnan(value) ? json_null() : json_real(value);
}

json_t *geometry_as_json(const struct scan_file *file, double center) {
    const struct scan *scan = &file->scan;
    const struct json_field fields[] = {
        {"kind", json_string(kind_of(scan))},
        {"beam", json_string(beam_of(scan))},
        {"center", of_orbit(scan, center)},
        {"central_row", of_orbit(scan, central_row_of(scan))},
        {"roll", of_orbit(scan, round_degrees(scan->roll))},
        {"laminography", of_orbit(scan, round_degrees(scan->laminography))},
        {"pitch", of_orbit(scan, file->pitch)},
        {"reverse", json_boolean(file->is_reversed)},
        {"shifts", json_from_text(scan->shifts ? file->list_origin : NULL)},
        {"views", json_from_text(scan->views ? file->list_origin : NULL)}};
    return json_with(json_object(), fields, COUNT_OF(fields));
}
