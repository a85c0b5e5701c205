#include "io/report/summary_entry.h"

#include "core/checksum.h"
#include "core/text.h"
#include "io/file/paths.h"
#include "io/report/picture.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PICTURE_WIDTH = 720 };

static struct summary_entry summary_entry_empty(void) {
    return (struct summary_entry){
        .seconds = NAN, .center = NAN, .resolution = NAN, .resolution_masked = NAN};
}

void summary_entry_clear(struct summary_entry *entry) {
    free(entry->message);
    name_list_free(&entry->warnings);
    json_decref(entry->asked);
    json_decref(entry->input);
    json_decref(entry->picture);
    *entry = summary_entry_empty();
}

const char *summary_entry_state_name(enum entry_state state) {
    static const char *const names[] = {[ENTRY_PENDING] = "pending",
                                        [ENTRY_DONE] = "done",
                                        [ENTRY_FAILED] = "failed",
                                        [ENTRY_SKIPPED] = "skipped"};
    return names[state];
}

bool summary_entry_is_doubtful(const struct summary_entry *entry) {
    return entry->state == ENTRY_DONE && strcmp(entry->verdict, "doubtful") == 0;
}

/* By the output's place below the folder, so that the folder may be moved or named otherwise. */
char *summary_entry_path(const char *folder, const char *output, const char *ending) {
    char *base = path_absolute(folder);
    char *whole = path_absolute(output);
    const char *below = base && whole && path_is_below(whole, base) ? whole + strlen(base) : whole;
    char *path = below ? text_format("%s/" SUMMARY_ENTRIES "/%016" PRIx64 "%s", folder,
                                     hash_bytes(0, below, strlen(below)), ending)
                       : NULL;
    free(base);
    free(whole);
    return path;
}

static double number_at(const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static uint64_t hash_at(const json_t *object, const char *key) {
    return strtoull(json_text_at(object, key), NULL, 16);
}

/* Takes the fields that a job's report and a saved entry have in common. */
static struct summary_entry read_results(const json_t *fields, const char *confidence) {
    struct summary_entry entry = {
        .seconds = number_at(fields, "seconds"),
        .center = number_at(fields, "center"),
        .is_map = json_object_get(fields, "resolution") != NULL,
        .resolution = number_at(fields, "resolution"),
        .resolution_masked = number_at(fields, "resolution_masked"),
        .resumed_slices = json_integer_value(json_object_get(fields, "resumed_slices")),
        .peak_memory_bytes = json_integer_value(json_object_get(fields, "peak_memory_bytes")),
        .input = json_deep_copy(json_object_get(fields, "input"))};
    snprintf(entry.confidence, sizeof entry.confidence, "%s", confidence);
    snprintf(entry.verdict, sizeof entry.verdict, "%s",
             json_text_at(json_object_get(fields, "check"), "verdict"));
    snprintf(entry.version, sizeof entry.version, "%s", json_text_at(fields, "version"));
    const json_t *warnings = json_object_get(fields, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++)
        if (json_is_string(json_array_get(warnings, i)))
            name_list_add(&entry.warnings, json_string_value(json_array_get(warnings, i)));
    return entry;
}

struct summary_entry summary_entry_from_report(const json_t *report) {
    struct summary_entry entry =
        read_results(report, json_text_at(json_object_get(report, "center_search"), "confidence"));
    entry.made_preview = *json_text_at(json_object_get(report, "output"), "preview") != 0;
    return entry;
}

struct summary_entry summary_entry_load(const char *folder, const char *output) {
    char *path = summary_entry_path(folder, output, ".json");
    json_t *saved = path ? json_from_file(path) : NULL;
    free(path);
    struct summary_entry entry = read_results(saved, json_text_at(saved, "confidence"));
    for (enum entry_state state = ENTRY_PENDING; state <= ENTRY_FAILED; state++)
        if (strcmp(json_text_at(saved, "status"), summary_entry_state_name(state)) == 0)
            entry.state = state;
    if (json_object_get(saved, "message"))
        entry.message = strdup(json_text_at(saved, "message"));
    entry.request = hash_at(saved, "request");
    entry.place = hash_at(saved, "place");
    entry.route = hash_at(saved, "route");
    entry.mark = hash_at(saved, "mark");
    entry.cells = hash_at(saved, "cells");
    entry.asked = json_incref(json_object_get(saved, "asked"));
    entry.picture = json_incref(json_object_get(saved, "picture"));
    json_decref(saved);
    return entry;
}

static json_t *if_known(double number) {
    return isfinite(number) ? json_real(number) : NULL;
}

static json_t *known_or_null(double number) {
    return isfinite(number) ? json_real(number) : json_null();
}

static json_t *if_any(int64_t count) {
    return count > 0 ? json_integer(count) : NULL;
}

static json_t *describe_warnings(const struct name_list *warnings) {
    json_t *list = json_array();
    for (int64_t i = 0; i < warnings->count; i++)
        json_array_append_new(list, json_from_text(warnings->names[i]));
    return list;
}

json_t *summary_entry_describe(const struct summary_entry *entry) {
    const bool has_run = isfinite(entry->seconds);
    const struct json_field fields[] = {
        {.key = "status", .value = json_string(summary_entry_state_name(entry->state))},
        {.key = "message", .value = entry->message ? json_from_text(entry->message) : NULL},
        {.key = "seconds", .value = if_known(entry->seconds)},
        {.key = "center", .value = if_known(entry->center)},
        {.key = "confidence",
         .value = *entry->confidence ? json_from_text(entry->confidence) : NULL},
        {.key = "check",
         .value = *entry->verdict ? json_pack("{s:s}", "verdict", entry->verdict) : NULL},
        {.key = "resolution", .value = entry->is_map ? known_or_null(entry->resolution) : NULL},
        {.key = "resolution_masked", .value = if_known(entry->resolution_masked)},
        {.key = "resumed_slices", .value = if_any(entry->resumed_slices)},
        {.key = "warnings", .value = has_run ? describe_warnings(&entry->warnings) : NULL},
        {.key = "peak_memory_bytes", .value = if_any(entry->peak_memory_bytes)},
        {.key = "version", .value = *entry->version ? json_from_text(entry->version) : NULL},
        {.key = "asked", .value = json_incref(entry->asked)},
        {.key = "input", .value = json_incref(entry->input)}};
    return json_with(json_object(), fields, COUNT_OF(fields));
}

static json_t *hash_text(uint64_t hash) {
    return json_sprintf("%016" PRIx64, hash);
}

status summary_entry_save(const char *folder, const char *output,
                          const struct summary_entry *entry) {
    const struct json_field fields[] = {{.key = "request", .value = hash_text(entry->request)},
                                        {.key = "place", .value = hash_text(entry->place)},
                                        {.key = "route", .value = hash_text(entry->route)},
                                        {.key = "mark", .value = hash_text(entry->mark)},
                                        {.key = "cells", .value = hash_text(entry->cells)},
                                        {.key = "picture", .value = json_incref(entry->picture)}};
    json_t *saved = json_with(summary_entry_describe(entry), fields, COUNT_OF(fields));
    char *path = summary_entry_path(folder, output, ".json");
    const status result = path ? json_save(saved, path) : fail_memory("a path");
    free(path);
    json_decref(saved);
    return result;
}

static json_t *base64(const unsigned char *data, size_t bytes) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const size_t length = (bytes + 2) / 3 * 4;
    char *text = malloc(length + 1);
    if (!text)
        return NULL;
    /* Three bytes give four digits, of which those with no bits of the data are '='. */
    for (size_t at = 0; at < bytes; at += 3) {
        unsigned char three[3] = {0};
        const size_t count = bytes - at < 3 ? bytes - at : 3;
        memcpy(three, data + at, count);
        const int bits = three[0] << 16 | three[1] << 8 | three[2];
        for (size_t i = 0; i < 4; i++)
            text[at / 3 * 4 + i] = (char)(i <= count ? digits[bits >> (18 - 6 * i) & 63] : '=');
    }
    json_t *value = json_stringn(text, length);
    free(text);
    return value;
}

void summary_entry_add_picture(struct summary_entry *entry, const char *path) {
    struct picture picture = {0};
    void *encoded = NULL;
    size_t bytes = 0;
    if (!picture_load(path, PICTURE_WIDTH, &picture) &&
        !picture_encode(&picture, &encoded, &bytes)) {
        json_decref(entry->picture);
        entry->picture = base64(encoded, bytes);
    }
    free(encoded);
    picture_destroy(&picture);
}
