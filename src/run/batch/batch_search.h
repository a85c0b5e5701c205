/* Finds the scans below a folder. No call is collective. */
#ifndef RUN_BATCH_BATCH_SEARCH_H
#define RUN_BATCH_BATCH_SEARCH_H

#include "run/batch/batch_guard.h"
#include "run/options/settings.h"

/* Adds them to the list, and notes there what it skips. The folder may be a scan itself. */
status batch_search(const struct settings *settings, const struct batch_guard *guard,
                    const char *folder, struct batch_scans *list);

#endif
