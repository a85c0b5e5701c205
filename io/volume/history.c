#include "io/volume/history.h"

#include "io/volume/record.h"

#include <math.h>

status history_read(const char *output, struct history *history) {
    json_t *record = NULL;
    const status result = record_read(output, &record);
    const json_t *resolved = json_object_get(record, "resolved");
    const json_t *center = json_object_get(resolved, "center");
    *history = (struct history){.record = record,
                                .asked = json_object_get(record, "asked"),
                                .input = json_object_get(record, "input"),
                                .version = json_text_at(record, "version"),
                                .confidence = json_text_at(resolved, "center-confidence"),
                                .verdict = json_text_at(resolved, "check-verdict"),
                                .center = json_is_number(center) ? json_number_value(center) : NAN};
    return result;
}

void history_free(struct history *history) {
    json_decref(history->record);
    *history = (struct history){0};
}
