/* What we add to Jansson. */
#ifndef IO_TEXT_JSON_H
#define IO_TEXT_JSON_H

#include "core/status.h"

#ifdef WITHOUT_FILE_FORMATS
/* What the library shares with the program may pass JSON along, but never looks into it. */
typedef struct json_t json_t;
#else
#include <jansson.h>
#endif

/* A string from a user's bytes, such as a file name: what is not UTF-8 becomes U+FFFD. NULL gives
 * null. */
json_t *json_from_text(const char *text);
/* An object's string; "" if it has none by that key. */
const char *json_text_at(const json_t *object, const char *key);
json_t *json_from_reals(const double *values, int64_t count);
/* Adds the fields of `more`, which it takes over, to `object`, and gives that. */
json_t *json_merged(json_t *object, json_t *more);

struct json_field {
    const char *key;
    json_t *value; /* NULL leaves the key as it is */
};

/* The same for a list of fields, whose values it takes over. */
json_t *json_with(json_t *object, const struct json_field *fields, size_t count);
/* Indented, ending in a new line, newly allocated; NULL when out of memory. */
char *json_to_text(const json_t *value);
/* Adds the value to a hash, whatever the order of its keys. */
uint64_t json_hash(uint64_t hash, const json_t *value);
/* A new reference; NULL, with the status message set, unless it is a regular file of JSON. */
json_t *json_from_file(const char *path);
status json_save(const json_t *value, const char *path);

#endif
