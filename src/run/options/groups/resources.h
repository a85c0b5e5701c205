/* The options for what a rank may use. */
#ifndef RUN_OPTIONS_GROUPS_RESOURCES_H
#define RUN_OPTIONS_GROUPS_RESOURCES_H

#include <stdint.h>

enum backend_choice { BACKEND_AUTO, BACKEND_GPU, BACKEND_CPU };

struct resource_settings {
    int backend;         /* a backend_choice */
    int64_t memory;      /* bytes for each rank; 0: from the node's */
    int64_t gpu_memory;  /* bytes for each rank; 0: its share of what is free */
    int64_t threads;     /* for each rank; 0: its share of the cores */
    const char *scratch; /* a folder; NULL: beside the output */
};

#endif
