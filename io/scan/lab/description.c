#include "io/scan/lab/description.h"

#include "core/data/scan.h"
#include "core/text.h"
#include "io/text/text_file.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* Real ones have a few hundred. */
enum { MOST_LINES = 20000 };

static bool is_same_name(const char *a, const char *b) {
    for (;; a++, b++) {
        a += strspn(a, " -_");
        b += strspn(b, " -_");
        if (tolower((unsigned char)*a) != tolower((unsigned char)*b))
            return false;
        if (!*a)
            return true;
    }
}

/* Windows writes numbers as the operator's country does. */
static bool parse_number(const char *text, double *number) {
    struct phrase copy = {""};
    if (strlen(text) >= sizeof copy.text)
        return false;
    text_append(copy.text, sizeof copy.text, "%s", text);
    char *comma = strchr(copy.text, ',');
    if (comma)
        *comma = '.';
    return text_to_real(copy.text, number);
}

static bool has_decimal_points(const struct description *description) {
    int64_t lead = 0;
    for (int64_t i = 0; i < description->count; i++) {
        const char *value = description->lines[i].value;
        if (parse_number(value, &(double){0}))
            lead += (strchr(value, '.') != NULL) - (strchr(value, ',') != NULL);
    }
    return lead > 0;
}

static status add_line(void *self, struct ini_line line) {
    struct description *description = self;
    if (description->count == MOST_LINES)
        return fail_input("a scanner's description has at most %d keys", MOST_LINES);
    description->lines[description->count++] = line;
    return STATUS_OK;
}

status description_parse(char *text, const char *path, struct description *description) {
    /* A line with a key has at least its "=". */
    const size_t room = (size_t)smaller((int64_t)strlen(text) + 1, MOST_LINES);
    *description = (struct description){
        .path = path, .text = text, .lines = malloc(room * sizeof *description->lines)};
    if (!description->lines)
        return fail_memory("the description");
    const status result = ini_read(text, path, INI_INSTRUMENT, add_line, description);
    description->has_decimal_points = has_decimal_points(description);
    return result;
}

status description_read(const char *path, struct description *description) {
    *description = (struct description){0};
    char *text = NULL;
    const status result = text_file_read(path, "scanner's description", &text);
    return result ? result : description_parse(text, path, description);
}

void description_free(struct description *description) {
    free(description->text);
    free(description->lines);
}

bool description_has_section(const struct description *description, const char *section) {
    for (int64_t i = 0; i < description->count; i++)
        if (is_same_name(description->lines[i].section, section))
            return true;
    return false;
}

static bool is_line_of(const struct ini_line *line, const char *section, const char *key) {
    return is_same_name(line->key, key) && is_same_name(line->section, section);
}

const char *description_last_text(const struct description *description, const char *section,
                                  const char *key) {
    for (int64_t i = description->count - 1; i >= 0; i--)
        if (is_line_of(&description->lines[i], section, key))
            return description->lines[i].value;
    return NULL;
}

static void note_fault(struct description *description, const char *section, const char *key,
                       const char *fault) {
    failure_record(&description->fault,
                   fail_input("%s: [%s] %s is '%.60s', %s", description->path, section, key,
                              description_last_text(description, section, key), fault));
}

const char *description_text(struct description *description, const char *section,
                             const char *key) {
    const char *text = description_last_text(description, section, key);
    if (!text)
        return "";
    for (int64_t i = 0; i < description->count; i++) {
        const struct ini_line *line = &description->lines[i];
        if (is_line_of(line, section, key) && strcmp(line->value, text) != 0)
            note_fault(description, section, key, "but an earlier line gives it another value");
    }
    return text;
}

double description_number(struct description *description, const char *section, const char *key,
                          double fallback) {
    const char *text = description_text(description, section, key);
    double number = 0;
    if (!*text)
        return fallback;
    if (!parse_number(text, &number) || fabs(number) > 1e12) {
        note_fault(description, section, key, "which is no number of a scan");
        return fallback;
    }
    const char *comma = strchr(text, ',');
    if (comma && strlen(comma + 1) == 3 && fabs(number) >= 1 && description->has_decimal_points)
        note_fault(description, section, key,
                   "whose comma may mark decimals or thousands; write it without one");
    return number;
}

double description_size(struct description *description, const char *section, const char *key) {
    const double size = description_number(description, section, key, 0);
    if (size >= 0)
        return size;
    note_fault(description, section, key, "but cannot be negative");
    return 0;
}

int64_t description_count(struct description *description, const char *section, const char *key) {
    const double count = description_size(description, section, key);
    if (count == floor(count) && count <= SCAN_MOST_FRAMES)
        return (int64_t)count;
    note_fault(description, section, key, "which is no whole number up to 1048576");
    return 0;
}

void description_require(struct description *description, const char *section, const char *key) {
    if (!*description_text(description, section, key))
        failure_record(&description->fault,
                       fail_input("%s has no %s in [%s]", description->path, key, section));
    else if (description_number(description, section, key, 1) == 0)
        note_fault(description, section, key, "which it cannot be");
}
