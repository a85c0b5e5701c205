#include "run/particles/map_report.h"

#include "io/text/json.h"
#include "run/engine/job_report.h"
#include "run/particles/map_resolution.h"

static const double good_coverage = 0.75;

void map_report_doubts(struct observer *observer, const struct map_result *result) {
    const struct resolution *resolution = &result->resolution;
    if (resolution->angstroms == 0)
        log_warning(observer, "%s", map_resolution_text("resolution", resolution).text);
    else if (resolution->coverage < good_coverage)
        log_warning(observer,
                    "the views measure only %.0f%% of the directions at %.2f Å, and the map is "
                    "less sharp along the others",
                    100 * resolution->coverage, resolution->angstroms);
}

void map_report_say(struct observer *observer, const struct map_result *result) {
    if (result->resolution.angstroms > 0)
        log_info(observer, "%s", map_resolution_text("resolution", &result->resolution).text);
    if (result->masked.resolution.angstroms > 0)
        log_info(observer, "%s, corrected by phase randomisation",
                 map_resolution_text("masked resolution", &result->masked.resolution).text);
    if (result->sharpened)
        log_info(observer, "sharpened with a B-factor of %.1f Å²", result->b_factor);
}

static json_t *curve(const double *fsc, int box, bool is_known) {
    if (!is_known)
        return json_null();
    return json_from_reals(fsc, box / 2 + 1);
}

json_t *map_report_fields(const struct map_result *result) {
    const struct masked_curves *masked = &result->masked;
    const char *why_none = result->resolution.angstroms > 0 ? masked->resolution.why_none
                                                            : result->resolution.why_none;
    const struct json_field fields[] = {
        {"resolution", positive_or_null(result->resolution.angstroms)},
        {"resolution_masked", positive_or_null(masked->resolution.angstroms)},
        {"why_no_resolution", json_from_text(*why_none ? why_none : NULL)},
        {"coverage", positive_or_null(result->resolution.coverage)},
        {"b_factor", result->sharpened ? json_real(result->b_factor) : json_null()},
        {"fsc", curve(result->fsc, result->box, true)},
        {"fsc_masked", curve(masked->uncorrected, result->box, masked->are_known)},
        {"fsc_randomised", curve(masked->randomised, result->box, masked->are_known)},
        {"fsc_corrected", curve(masked->corrected, result->box, masked->are_known)}};
    return json_with(json_object(), fields, COUNT_OF(fields));
}
