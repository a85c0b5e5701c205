/* The options of `project` alone. */
#ifndef RUN_OPTIONS_GROUPS_PROJECT_H
#define RUN_OPTIONS_GROUPS_PROJECT_H

struct project_settings {
    const char *like; /* a scan */
};

#endif
