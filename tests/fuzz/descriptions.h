/* What must hold of the parsers of laboratory scanners' files for any bytes. */
#ifndef TESTS_FUZZ_DESCRIPTIONS_H
#define TESTS_FUZZ_DESCRIPTIONS_H

#include "io/scan/lab/lab_angles.h"
#include "io/scan/lab/vendor.h"

#include <stdlib.h>
#include <string.h>

static inline bool is_sound(const struct lab_scan *scan) {
    const double numbers[] = {scan->source_axis, scan->source_detector, scan->white_level,
                              scan->first_angle, scan->angle_step,      scan->roll,
                              scan->laminography};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (!isfinite(numbers[i]))
            return false;
    return scan->frames.count > 0 && scan->frames.count <= SCAN_MOST_FRAMES &&
           scan->pixel_size >= 0 && (!scan->has_center || !isnan(scan->center));
}

/* A description that is accepted has frames, and numbers that are numbers. */
static inline bool description_survives(const void *data, size_t length) {
    const struct vendor *const vendors[] = {&nikon_vendor, &skyscan_vendor, &waygate_vendor};
    bool good = true;
    for (size_t i = 0; i < COUNT_OF(vendors); i++) {
        struct observer unheard = {0};
        struct description description;
        const struct scan_request request = {0};
        const struct lab_reading reading = {
            .observer = &unheard, .request = &request, .description = &description};
        struct lab_scan scan = {0};
        if (!description_parse(strndup(data, length), "input", &description) &&
            !vendor_read(vendors[i], &reading, &scan))
            good &= is_sound(&scan);
        description_free(&description);
    }
    return good;
}

/* A list that is accepted gives every angle. */
static inline bool angle_table_survives(const void *data, size_t length) {
    double angles[2] = {NAN, NAN};
    char *text = strndup(data, length);
    const status result = lab_angles_parse(text, "input", COUNT_OF(angles), angles);
    free(text);
    return result || (isfinite(angles[0]) && isfinite(angles[1]));
}

#endif
