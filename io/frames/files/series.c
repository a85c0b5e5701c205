#include "io/frames/files/series.h"

#include "core/memory.h"
#include "core/text.h"
#include "io/file/paths.h"
#include "io/frames/files/image.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

enum { MOST_FIELDS = NAME_MAX / 2 + 1 };
static const char digits[] = "0123456789";
static const char points[] = ".,p";

static bool says_degrees(const char *text) {
    return strncasecmp(text + strspn(text, "_ "), "deg", 3) == 0;
}

/* The length of the number that begins here, with its decimals. */
static size_t number_length(const char *text) {
    const size_t whole = strspn(text, digits);
    const bool has_point = text[whole] && strchr(points, text[whole]);
    const size_t decimals = has_point ? strspn(text + whole + 1, digits) : 0;
    const size_t length = whole + 1 + decimals;
    /* 3p75deg has decimals, but s3p75 may be projection 75 of sample 3. */
    if (decimals == 0 || (text[whole] == 'p' && !says_degrees(text + length)))
        return whole;
    return length;
}

struct series_key series_key_of(const char *path) {
    const char *name = path_name(path);
    const char *end = name + smaller((int64_t)image_stem_length(name), NAME_MAX);
    struct series_key key = {""};
    char *next = key.text;
    while (name < end) {
        if (isdigit((unsigned char)*name)) {
            *next++ = '#';
            name += number_length(name);
            continue;
        }
        if (*name != '-' && *name != '+')
            *next++ = (char)tolower((unsigned char)*name);
        name++;
    }
    const struct image_format *format = image_format_of(path);
    text_append(key.text, sizeof key.text, "/%s", format ? format->name : "");
    return key;
}

bool series_is_same(const char *a, const char *b) {
    return strcmp(series_key_of(a).text, series_key_of(b).text) == 0;
}

int64_t series_last_number(const char *path) {
    const char *name = path_name(path);
    const char *at = name + image_stem_length(name);
    while (at > name && !isdigit((unsigned char)at[-1]))
        at--;
    if (at == name)
        return -1;
    while (at > name && isdigit((unsigned char)at[-1]))
        at--;
    return strtoll(at, NULL, 10);
}

struct entry {
    double value;
    int64_t file;
    int dashes; /* just before the number */
};

/* The numbers at one place in all the names. */
struct field {
    struct entry *entries; /* by value */
    bool has_decimals, has_sign, has_unit;
    bool has_lone_dash; /* after another separator, as in s_-3.5 */
    bool varies, is_distinct;
};

static int by_value(const void *left, const void *right) {
    const struct entry *a = left;
    const struct entry *b = right;
    if (a->value != b->value)
        return a->value > b->value ? 1 : -1;
    return (a->file > b->file) - (a->file < b->file);
}

/* Reads the next number of a name, and moves past it. False if there is none. */
static bool read_entry(const char *name, const char **at, struct field *field,
                       struct entry *entry) {
    const char *start = *at + strcspn(*at, digits);
    if (!*start)
        return false;
    const size_t length = number_length(start);
    char number[NAME_MAX + 1] = "";
    text_append(number, sizeof number, "%.*s", (int)length, start);
    char *point = strpbrk(number, points);
    if (point)
        *point = '.';
    entry->value = strtod(number, NULL);
    while (start - entry->dashes > name && start[-entry->dashes - 1] == '-')
        entry->dashes++;
    const char *sign = start - entry->dashes;
    field->has_lone_dash |= entry->dashes == 1 && sign > name && strchr("_ =(", sign[-1]);
    *at = start + length;
    field->has_decimals |= point != NULL;
    field->has_unit |= says_degrees(*at);
    return true;
}

/* A dash that every name has is a hyphen, and one that only some have is a minus. So is one
 * that has nothing left to separate from an angle. */
static void apply_signs(struct field *field, int64_t count) {
    const bool is_minus = field->has_lone_dash && (field->has_decimals || field->has_unit);
    int hyphens = is_minus ? 0 : field->entries[0].dashes;
    for (int64_t i = 1; i < count; i++)
        hyphens = (int)smaller(hyphens, field->entries[i].dashes);
    for (int64_t i = 0; i < count; i++) {
        if (field->entries[i].dashes > hyphens) {
            field->entries[i].value *= -1;
            field->has_sign = true;
        }
    }
}

static void sort_field(struct field *field, int64_t count) {
    apply_signs(field, count);
    qsort(field->entries, (size_t)count, sizeof *field->entries, by_value);
    field->varies = field->entries[0].value != field->entries[count - 1].value;
    field->is_distinct = true;
    for (int64_t i = 1; i < count; i++)
        field->is_distinct &= field->entries[i].value != field->entries[i - 1].value;
}

/* The fields that vary. */
struct fields {
    struct field list[MOST_FIELDS];
    int count;
    const struct name_list *paths;
};

static status read_fields(struct fields *fields) {
    const struct name_list *paths = fields->paths;
    const char **places = memory_zeroed(paths->count, sizeof *places);
    if (!places)
        return fail_memory("a list of files");
    for (int64_t i = 0; i < paths->count; i++)
        places[i] = paths->names[i];
    status result = STATUS_OK;
    for (bool more = true; more && fields->count < MOST_FIELDS;) {
        struct field field = {.entries = memory_zeroed(paths->count, sizeof *field.entries)};
        if (!field.entries)
            result = fail_memory("a list of files");
        more = !result;
        for (int64_t i = 0; i < paths->count && more; i++) {
            field.entries[i].file = i;
            more = read_entry(paths->names[i], &places[i], &field, &field.entries[i]);
        }
        if (more)
            sort_field(&field, paths->count);
        if (field.varies)
            fields->list[fields->count++] = field;
        else
            free(field.entries);
    }
    free(places);
    return result;
}

static double span_of(const struct field *field, int64_t count) {
    return field->entries[count - 1].value - field->entries[0].value;
}

static bool is_written_as_angle(const struct field *field) {
    return field->has_decimals || field->has_sign || field->has_unit;
}

/* How much a field looks like a count of the frames; 0 if it cannot order them. */
static int merit_of(const struct field *field, int64_t count) {
    if (!field->is_distinct)
        return 0;
    if (is_written_as_angle(field))
        return 1;
    /* A few files may be lost. */
    return span_of(field, count) < 1.1 * (double)count ? 3 : 2;
}

/* The first place at which they put different files; `count` if there is none. */
static int64_t find_disagreement(const struct field *a, const struct field *b, int64_t count) {
    int64_t i = 0;
    while (i < count && a->entries[i].file == b->entries[i].file)
        i++;
    return i;
}

static status refuse_repeats(const struct fields *fields) {
    int64_t pair[2] = {0, 1};
    if (fields->count > 0) {
        const struct entry *entry = fields->list[fields->count - 1].entries;
        while (entry[0].value != entry[1].value)
            entry++;
        pair[0] = entry[0].file;
        pair[1] = entry[1].file;
    }
    return fail_input(
        "the order of the frames is unclear: no number in their names counts them, as "
        "%s and %s share one. If they are several scans, pick one with a quoted "
        "pattern; otherwise rename them",
        fields->paths->names[pair[0]], fields->paths->names[pair[1]]);
}

static status choose_counter(const struct fields *fields, const struct field **counter) {
    const int64_t count = fields->paths->count;
    int best = 0;
    for (int i = 0; i < fields->count; i++) {
        if (merit_of(&fields->list[i], count) >= best) {
            *counter = &fields->list[i];
            best = merit_of(*counter, count);
        }
    }
    if (best == 0)
        return refuse_repeats(fields);
    for (const struct field *rival = fields->list; rival < *counter; rival++) {
        const int64_t place = find_disagreement(rival, *counter, count);
        if (merit_of(rival, count) == best && place < count)
            return fail_input(
                "the order of the frames is unclear: two numbers in their names could "
                "count them, and frame %lld is %s by one and %s by the other. Rename "
                "them so that only one does",
                (long long)place, fields->paths->names[rival->entries[place].file],
                fields->paths->names[(*counter)->entries[place].file]);
    }
    return STATUS_OK;
}

/* Whole numbers that could as well count the frames are no proof of angles. */
static bool holds_angles(const struct field *field, const struct field *counter, int64_t count) {
    if (field->has_unit)
        return true;
    if (!is_written_as_angle(field) && (field == counter || merit_of(field, count) != 2))
        return false;
    const double least = field->entries[0].value;
    const double length = span_of(field, count);
    if (fabs(least) > 360)
        return false;
    const bool is_tilt_series = least <= -30 && least + length >= 30 && length <= 360;
    const double slack = fmin(3 * length / (double)count, 30);
    return is_tilt_series || fabs(length - 180) <= slack || fabs(length - 360) <= slack;
}

/* NULL unless exactly one field has them. */
static const struct field *find_angles(const struct fields *fields, const struct field *counter) {
    const struct field *found = NULL;
    for (int i = 0; i < fields->count; i++) {
        if (!holds_angles(&fields->list[i], counter, fields->paths->count))
            continue;
        if (found)
            return NULL;
        found = &fields->list[i];
    }
    return found;
}

static status apply_order(const struct field *counter, const struct field *angles,
                          struct name_list *paths, struct series_order *order) {
    const int64_t count = paths->count;
    struct {
        char *path;
        double degrees;
    } *files = memory_zeroed(count, sizeof *files);
    order->numbers = memory_zeroed(count, sizeof(double));
    order->degrees = angles ? memory_zeroed(count, sizeof(double)) : NULL;
    if (!files || !order->numbers || (angles && !order->degrees)) {
        free(files);
        return fail_memory("a list of files");
    }
    for (int64_t i = 0; i < count; i++) {
        files[i].path = paths->names[i];
        if (angles)
            files[angles->entries[i].file].degrees = angles->entries[i].value;
    }
    for (int64_t i = 0; i < count; i++) {
        paths->names[i] = files[counter->entries[i].file].path;
        order->numbers[i] = counter->entries[i].value;
        if (angles)
            order->degrees[i] = files[counter->entries[i].file].degrees;
    }
    order->is_by_angle = angles == counter;
    free(files);
    return STATUS_OK;
}

status series_sort(struct name_list *paths, struct series_order *order) {
    *order = (struct series_order){0};
    if (paths->count < 2)
        return STATUS_OK;
    struct fields fields = {.paths = paths};
    const struct field *counter = NULL;
    status result = read_fields(&fields);
    if (!result)
        result = choose_counter(&fields, &counter);
    if (!result)
        result = apply_order(counter, find_angles(&fields, counter), paths, order);
    order->had_choice = fields.count > 1;
    for (int i = 0; i < fields.count; i++)
        free(fields.list[i].entries);
    return result;
}

void series_order_free(struct series_order *order) {
    free(order->numbers);
    free(order->degrees);
    *order = (struct series_order){0};
}
