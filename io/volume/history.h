/* What a later run needs to know of how an output was made. No call is collective. */
#ifndef IO_VOLUME_HISTORY_H
#define IO_VOLUME_HISTORY_H

#include "io/text/json.h"

struct history {
    json_t *record;         /* which holds the rest; NULL if the output has none */
    const json_t *asked;    /* the options, for run/option_record.h; or NULL */
    const json_t *input;    /* the files, for io/inputs/input_match.h; or NULL */
    const char *version;    /* "" if it is not known */
    const char *confidence; /* of the centre; likewise */
    const char *verdict;    /* of the check; likewise */
    double center;          /* NAN if it is not known */
};

/* Fails as record_read does, and then gives a history without a record. */
status history_read(const char *output, struct history *history);
void history_free(struct history *history);

#endif
