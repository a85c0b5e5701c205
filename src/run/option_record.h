/* The options as records and reports hold them: a JSON object from long names to what a user would
 * type, except that a switch is true or false. No call is collective. */
#ifndef RUN_OPTION_RECORD_H
#define RUN_OPTION_RECORD_H

#include "io/text/json.h"
#include "io/volume/record.h"
#include "run/options/groups/record.h"

/* A new reference. */
json_t *option_record_write(const struct option_texts *texts);
/* The text that sets the option to what `recorded` has, which owns it; NULL if it has nothing. */
const char *option_record_read(const json_t *recorded, const struct option *option);

/* Whether two valid texts give the option the same value. NULL, for none, is the same only as NULL.
 */
bool option_record_same(const struct option *option, const char *text, const char *other_text);
/* Adds to a hash the options that decide the result, however they were spelt. */
uint64_t option_record_hash(uint64_t hash, const struct record_settings *record);
/* The same with the program's version: another release may compute other values, so its unfinished
 * work is not taken up. */
uint64_t option_record_signature(const struct record_settings *record);

#endif
