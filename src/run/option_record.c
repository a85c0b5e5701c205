#include "run/option_record.h"

#include "core/checksum.h"
#include "core/version.h"
#include "io/volume/record.h"
#include "run/options/option_values.h"

json_t *option_record_write(const struct option_texts *texts) {
    json_t *object = json_object();
    for (int i = 0; i < texts->count; i++) {
        const struct option *option = texts->list[i].option;
        const char *text = texts->list[i].text;
        json_t *value = option->kind == OPTION_SWITCH ? json_boolean(option_as_index(option, text))
                                                      : json_from_text(text);
        json_object_set_new(object, option->name, value);
    }
    return object;
}

const char *option_record_read(const json_t *recorded, const struct option *option) {
    const json_t *value = json_object_get(recorded, option->name);
    if (!value)
        return NULL;
    if (json_is_string(value))
        return json_string_value(value);
    return json_is_true(value) ? "yes" : "no";
}

/* The same however the value was spelt; null without a text. Unfinished outputs hold a hash of
 * these, so a change here makes them start again. */
static json_t *plain_value(const struct option *option, const char *text) {
    if (!text || option->kind == OPTION_TEXT)
        return json_from_text(text);
    if (option->kind == OPTION_SWITCH || option->kind == OPTION_CHOICE)
        return json_integer(option_as_index(option, text));
    char numbers[128];
    option_as_numbers(option, text, numbers, sizeof numbers);
    return json_string(numbers);
}

uint64_t option_record_hash(uint64_t hash, const struct record_settings *record) {
    json_t *deciding = json_object();
    for (int i = 0; i < record->effective.count; i++) {
        const struct option_text *entry = &record->effective.list[i];
        if (option_decides_result(entry->option))
            json_object_set_new(deciding, entry->option->name,
                                plain_value(entry->option, entry->text));
    }
    hash = json_hash(hash, deciding);
    json_decref(deciding);
    return hash;
}

bool option_record_same(const struct option *option, const char *text, const char *other_text) {
    json_t *value = plain_value(option, text);
    json_t *other = plain_value(option, other_text);
    const bool is_same = json_equal(value, other);
    json_decref(value);
    json_decref(other);
    return is_same;
}

uint64_t option_record_signature(const struct record_settings *record) {
    return option_record_hash(hash_bytes(0, RECON_MPI_VERSION, sizeof RECON_MPI_VERSION), record);
}
