#include "io/scanner/scanner_description.h"

#include "core/text.h"
#include "io/text/ini.h"
#include "io/text/text_file.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

/* The files of share/scanners, which the build turns into this table's rows. */
static const struct {
    const char *name, *text;
} built_in[] = {
#include "scanners.inc"
};

enum field_kind { FIELD_COUNT, FIELD_REAL, FIELD_PAIR, FIELD_EACH_PLANE };

#define FIELD(name, how, member, low, high)                                                       \
    {                                                                                             \
        .key = (name), .kind = (how), .offset = offsetof(struct scanner, member), .least = (low), \
        .most = (high)                                                                            \
    }
static const struct field {
    const char *key;
    enum field_kind kind;
    size_t offset;
    double least, most;
} fields[] = {FIELD("modules", FIELD_COUNT, modules, 1, 512),
              FIELD("module-detectors", FIELD_COUNT, module_detectors, 1, 4096),
              FIELD("detector-radius", FIELD_REAL, detector_radius, 1e-3, 1e5),
              FIELD("first-detector-angle", FIELD_REAL, first_detector_angle, -720, 720),
              FIELD("planes", FIELD_COUNT, planes, 1, SCANNER_MOST_PLANES),
              FIELD("projections", FIELD_COUNT, projections, 8, 16384),
              FIELD("first-phase", FIELD_REAL, first_phase, -720, 720),
              FIELD("arc", FIELD_PAIR, arc, -720, 720),
              FIELD("target-radius", FIELD_EACH_PLANE, target_radius, 1e-3, 1e5),
              FIELD("gun-x", FIELD_EACH_PLANE, gun_x, -1e6, 1e6),
              FIELD("gun-z", FIELD_EACH_PLANE, gun_z, 1e-3, 1e6),
              FIELD("angles", FIELD_COUNT, angles, 8, 8192),
              FIELD("bins", FIELD_COUNT, bins, 8, 4096),
              FIELD("field-of-view", FIELD_REAL, field_of_view, 1e-3, 1e5)};

struct parsing {
    struct scanner *scanner;
    int counts[COUNT_OF(fields)];
};

status scanner_find(const char *name, char **text) {
    char names[256] = "";
    *text = NULL;
    for (size_t i = 0; i < COUNT_OF(built_in); i++) {
        text_append(names, sizeof names, " %s", built_in[i].name);
        if (strcasecmp(name, built_in[i].name) == 0) {
            *text = strdup(built_in[i].text);
            return *text ? STATUS_OK : fail_memory("the scanner");
        }
    }
    if (access(name, F_OK) == 0)
        return text_file_read(name, "scanner file", text);
    return fail_input("--scanner %s is neither a file nor built in; those are:%s", name, names);
}

static int values_of(enum field_kind kind, int planes) {
    if (kind == FIELD_EACH_PLANE)
        return planes;
    return kind == FIELD_PAIR ? 2 : 1;
}

static bool is_allowed(const struct field *field, double number) {
    if (field->kind == FIELD_COUNT && number != floor(number))
        return false;
    return number >= field->least && number <= field->most;
}

static status take(void *self, struct ini_line line) {
    const char *key = line.key;
    char *value = line.value;
    struct parsing *parsing = self;
    const struct field *field = fields;
    while (field < fields + COUNT_OF(fields) && strcmp(field->key, key) != 0)
        field++;
    if (field == fields + COUNT_OF(fields))
        return fail_input("a scanner has no %s", key);
    int *count = &parsing->counts[field - fields];
    void *target = (char *)parsing->scanner + field->offset;
    if (*count > 0)
        return fail_input("%s is set a second time", key);
    for (; value; ++*count) {
        const char *text = text_trim(strsep(&value, ","));
        double number = 0;
        if (*count == values_of(field->kind, SCANNER_MOST_PLANES))
            return fail_input("%s takes at most %s; a fraction takes a point", key,
                              text_counted(*count, "number").text);
        if (!text_to_real(text, &number) || !is_allowed(field, number))
            return fail_input("%s takes a %snumber from %g to %g, not '%.40s'", key,
                              field->kind == FIELD_COUNT ? "whole " : "", field->least, field->most,
                              text);
        if (field->kind == FIELD_COUNT)
            *(int *)target = (int)number;
        else
            ((double *)target)[*count] = number;
    }
    return STATUS_OK;
}

/* One value serves all planes. */
static status complete(const struct parsing *parsing) {
    const int planes = parsing->scanner->planes;
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        const int count = parsing->counts[i];
        const int wanted = values_of(fields[i].kind, planes);
        const bool serves_all = count == 1 && fields[i].kind == FIELD_EACH_PLANE;
        if (count == 0)
            return fail_input("%s is missing", fields[i].key);
        if (count != wanted && !serves_all)
            return fail_input("%s has %s, not %d", fields[i].key,
                              text_counted(count, "number").text, wanted);
        for (int plane = count; plane < wanted; plane++) {
            double *values = (double *)((char *)parsing->scanner + fields[i].offset);
            values[plane] = values[0];
        }
    }
    return STATUS_OK;
}

static status check(const struct scanner *scanner) {
    const double radius = scanner->field_of_view / 2;
    const double arc = scanner->arc[1] - scanner->arc[0];
    if (scanner_detectors(scanner) < 16 || scanner_detectors(scanner) > 8192)
        return fail_input("it has %d detectors; a ring has 16 to 8192", scanner_detectors(scanner));
    if (scanner->detector_radius <= radius)
        return fail_input(
            "the detectors, at %g mm, are inside the field of view, which reaches %g mm",
            scanner->detector_radius, radius);
    for (int plane = 0; plane < scanner->planes; plane++)
        if (scanner->target_radius[plane] <= radius)
            return fail_input(
                "the source, at %g mm, is inside the field of view, which reaches %g mm",
                scanner->target_radius[plane], radius);
    /* Lines in the outer tenth of the field may be missing: a pipe does not reach them. */
    double least_arc = 0;
    for (int plane = 0; plane < scanner->planes; plane++)
        least_arc =
            fmax(least_arc, 180 + 360 / PI * asin(0.9 * radius / scanner->target_radius[plane]));
    if (arc >= least_arc && arc <= 360)
        return STATUS_OK;
    return fail_input("the arc covers %g degrees; a field of view of %g mm needs %.1f, which "
                      "is 180 and the fan, and at most 360",
                      arc, scanner->field_of_view, least_arc);
}

status scanner_parse(const char *text, const char *name, struct scanner *scanner) {
    *scanner = (struct scanner){0};
    struct parsing parsing = {.scanner = scanner};
    char *copy = strdup(text);
    const status result =
        copy ? ini_read(copy, name, INI_PERSON, take, &parsing) : fail_memory("the scanner");
    free(copy);
    if (result)
        return result;
    if (complete(&parsing) || check(scanner))
        return fail_input("%s: %s", name, status_message());
    return STATUS_OK;
}
