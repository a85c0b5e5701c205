#include "run/options/option_values.h"

#include "core/text.h"

#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

/* Room for the field of any kind. */
union value {
    bool is_on;
    int index;
    const char *text;
    int64_t integers[4];
    double reals[3];
    struct steps steps;
    struct range ranges[2];
};

/* Which of the words between bars the text is, letter case aside; −1 if none. */
static int choose_word(const char *words, const char *text) {
    for (int index = 0; *words; index++) {
        const size_t length = strcspn(words, "|");
        if (strlen(text) == length && strncasecmp(words, text, length) == 0)
            return index;
        words += length + (words[length] == '|');
    }
    return -1;
}

bool option_parse_switch(const char *text, bool *value) {
    const int index = choose_word("no|yes|false|true|off|on|0|1", text);
    *value = index % 2 == 1;
    return index >= 0;
}

/* A copy that a parser may cut up; false if the text is too long for it. */
static bool copy_text(char *copy, size_t size, const char *text) {
    return snprintf(copy, size, "%s", text) < (int)size;
}

static bool is_auto(const char *text) {
    return strcasecmp(text, "auto") == 0;
}

static bool parse_range(const char *text, struct range *range) {
    char copy[64];
    char *stop = copy_text(copy, sizeof copy, text) ? strchr(copy, ':') : NULL;
    if (!stop)
        return false;
    *stop++ = '\0';
    *range = (struct range){0};
    const char *start = text_trim(copy);
    if (*start && !text_to_integer(start, &range->start))
        return false;
    if (range->start < 0 || range->start == INT64_MAX)
        return false;
    return !*stop || (text_to_integer(stop, &range->stop) && range->stop > range->start);
}

static bool parse_counts(const char *text, const char *separators, int count, int64_t least,
                         int64_t *counts) {
    char copy[96];
    char *rest = copy_text(copy, sizeof copy, text) ? copy : NULL;
    for (int i = 0; i < count; i++) {
        if (!rest)
            return false;
        const char *word = text_trim(strsep(&rest, separators));
        if (!text_to_integer(word, &counts[i]) || counts[i] < least)
            return false;
    }
    return !rest;
}

static bool parse_crop(const char *text, struct range crop[2]) {
    char copy[128];
    if (!copy_text(copy, sizeof copy, strcmp(text, ":") == 0 ? ":,:" : text))
        return false;
    char *columns = copy;
    const char *rows = strsep(&columns, ",");
    return columns && parse_range(rows, &crop[0]) && parse_range(columns, &crop[1]);
}

/* How many numbers there are between the separators; 0 for more than `most`, or anything else. */
static int parse_reals(const char *text, const char *separator, int most, double *reals) {
    char copy[128];
    char *rest = copy_text(copy, sizeof copy, text) ? copy : NULL;
    int count = 0;
    while (rest)
        if (count == most || !text_to_real(text_trim(strsep(&rest, separator)), &reals[count++]))
            return 0;
    return count;
}

static bool parse_center(const char *text, double ends[2]) {
    ends[0] = ends[1] = NAN;
    if (is_auto(text))
        return true;
    const int count = parse_reals(text, ",", 2, ends);
    if (count == 1)
        ends[1] = ends[0];
    return count > 0;
}

static bool is_allowed(const struct option *option, double value) {
    return value >= option->least && value <= option->most;
}

static bool parse_curve(const struct option *option, const char *text, double factors[2]) {
    factors[0] = factors[1] = is_auto(text) ? NAN : 0;
    if (is_auto(text) || choose_word("off|no|none", text) >= 0)
        return true;
    return parse_reals(text, ",", 2, factors) > 0 && is_allowed(option, factors[0]) &&
           is_allowed(option, factors[1]);
}

static bool has_limits(const struct option *option) {
    return option->least < option->most;
}

static bool parse_sweep(const struct option *option, const char *text, struct steps *steps) {
    *steps = (struct steps){.first = NAN, .last = NAN, .step = 1};
    if (is_auto(text))
        return !has_limits(option);
    double reals[3] = {0, 0, 1};
    const int count = parse_reals(text, ":", 3, reals);
    if (count == 1)
        *steps = (struct steps){.first = reals[0], .last = reals[0]};
    else
        *steps = (struct steps){.first = reals[0], .last = reals[1], .step = reals[2]};
    if (has_limits(option) &&
        !(is_allowed(option, steps->first) && is_allowed(option, steps->last)))
        return false;
    return count == 1 || (count > 1 && steps_are_range(*steps));
}

static bool parse_limits(const char *text, double limits[2]) {
    limits[0] = limits[1] = 0;
    if (is_auto(text) || strcmp(text, ":") == 0)
        return true;
    if (parse_reals(text, ":", 2, limits) != 2)
        return false;
    return limits[1] - limits[0] > 1e-30 && fabs(limits[0]) + fabs(limits[1]) < 1e30;
}

static bool parse_value(const struct option *option, const char *text, void *field) {
    int64_t *integer = field;
    double *real = field;
    switch (option->kind) {
    case OPTION_SWITCH:
        return option_parse_switch(text, field);
    case OPTION_TEXT:
        *(const char **)field = text;
        return *text != '\0';
    case OPTION_CHOICE:
        *(int *)field = choose_word(option->value, text);
        return *(int *)field >= 0;
    case OPTION_INTEGER:
        return text_to_integer(text, integer) && is_allowed(option, (double)*integer);
    case OPTION_REAL:
        return text_to_real(text, real) && is_allowed(option, *real);
    case OPTION_CENTER:
        return parse_center(text, field);
    case OPTION_SWEEP:
        return parse_sweep(option, text, field);
    case OPTION_CURVE:
        return parse_curve(option, text, field);
    case OPTION_LIMITS:
        return parse_limits(text, field);
    case OPTION_CROP:
        return parse_crop(text, field);
    case OPTION_RANGE:
        return parse_range(text, field);
    case OPTION_BYTES:
        *integer = 0;
        return is_auto(text) || (text_to_bytes(text, integer) && *integer >= 1024);
    case OPTION_SHARD:
        return parse_counts(text, "/", 2, 0, integer) && integer[0] < integer[1] &&
               integer[1] <= INT32_MAX;
    case OPTION_SHAPE:
        return parse_counts(text, ",x", 3, 1, integer);
    }
    return false;
}

static status refuse(const struct option *option, const char *text) {
    static const char *const wanted[] = {
        [OPTION_SWITCH] = "yes or no",
        [OPTION_CENTER] = "a column such as 1023.5, two as TOP,BOTTOM, or auto",
        [OPTION_SWEEP] = "FIRST:LAST:STEP with FIRST <= LAST and STEP > 0, as in 1010:1040:0.5",
        [OPTION_CURVE] = "auto, off, or C2 or C2,C3 from -1000 to 1000, as in 0.1,0.02",
        [OPTION_LIMITS] = "LO:HI with LO < HI, or auto",
        [OPTION_CROP] = "Y0:Y1,X0:X1 with 0 <= Y0 < Y1 and 0 <= X0 < X1, any end optional",
        [OPTION_RANGE] =
            "START:STOP with 0 <= START < STOP, either end optional (2:3 is number 2 alone)",
        [OPTION_BYTES] = "a size such as 512M or 4G",
        [OPTION_SHARD] = "I/N with I from 0 to N - 1",
        [OPTION_SHAPE] = "three counts, as in 900,64,512"};
    if (option->kind == OPTION_INTEGER || option->kind == OPTION_REAL)
        return fail_input("--%s takes a %snumber from %.10g to %.10g, not '%s'", option->name,
                          option->kind == OPTION_INTEGER ? "whole " : "", option->least,
                          option->most, text);
    if (option->kind == OPTION_SWEEP && has_limits(option))
        return fail_input(
            "--%s takes a number from %.10g to %.10g, or FIRST:LAST:STEP of such with "
            "FIRST <= LAST and STEP > 0, not '%s'",
            option->name, option->least, option->most, text);
    return fail_input("--%s takes %s, not '%s'", option->name,
                      wanted[option->kind] ? wanted[option->kind] : option->value, text);
}

status option_parse(const struct option *option, const char *text, struct settings *settings) {
    assert(option->name && text);
    return parse_value(option, text, (char *)settings + option->offset) ? STATUS_OK
                                                                        : refuse(option, text);
}

status option_check(const struct option *option, const char *text) {
    union value unused;
    return parse_value(option, text, &unused) ? STATUS_OK : refuse(option, text);
}

int option_as_index(const struct option *option, const char *text) {
    assert(option->kind == OPTION_SWITCH || option->kind == OPTION_CHOICE);
    union value value = {.integers = {0}};
    parse_value(option, text, &value);
    return option->kind == OPTION_SWITCH ? value.is_on : value.index;
}

void option_as_numbers(const struct option *option, const char *text, char *numbers, size_t size) {
    static const int counts[] = {
        [OPTION_INTEGER] = 1, [OPTION_REAL] = 1,  [OPTION_CENTER] = 2, [OPTION_SWEEP] = 3,
        [OPTION_LIMITS] = 2,  [OPTION_CROP] = 4,  [OPTION_RANGE] = 2,  [OPTION_BYTES] = 1,
        [OPTION_SHARD] = 2,   [OPTION_SHAPE] = 3, [OPTION_CURVE] = 2};
    assert(counts[option->kind] > 0);
    union value value = {.integers = {0}};
    parse_value(option, text, &value);
    const bool is_real = option->kind >= OPTION_REAL && option->kind <= OPTION_LIMITS;
    *numbers = '\0';
    for (int i = 0; i < counts[option->kind]; i++)
        text_append(numbers, size, "%.17g ", is_real ? value.reals[i] : (double)value.integers[i]);
}
