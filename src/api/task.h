/* What the library can do. Each task is one table, and recon.c has the list. */
#ifndef API_TASK_H
#define API_TASK_H

#include "api/workplace.h"

struct task_kind {
    unsigned options;  /* its command_bit */
    size_t plan_bytes; /* of `self`, which begins as zeros */
    /* As in recon.h. A plan is destroyed even after failure. */
    status (*plan)(void *self, struct workplace *workplace, const struct recon_scan *scan,
                   struct recon_array *volume, double *center);
    status (*execute)(void *self, const struct recon_scan *scan, const struct recon_array *volume);
    void (*destroy)(void *self);
};

/* A search for the centre is only planned, and needs no volume. */
extern const struct task_kind reconstruction_task, center_task, projection_task;

#endif
