/* The options for what is told and shown beside the result. */
#ifndef RUN_OPTIONS_GROUPS_REPORTING_H
#define RUN_OPTIONS_GROUPS_REPORTING_H

#include <stdbool.h>

struct reporting_settings {
    const char *report; /* a file; NULL for none */
    bool preview, quiet;
    bool check; /* compare a scan's geometry with its data */
    bool json;  /* `info` prints that */
};

#endif
