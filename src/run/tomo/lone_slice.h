/* Makes one slice on rank 0, apart from the job's output. */
#ifndef RUN_TOMO_LONE_SLICE_H
#define RUN_TOMO_LONE_SLICE_H

#include "io/volume/piece.h"
#include "run/engine/job.h"
#include "run/tomo/tomo_recipe.h"

struct lone_slice {
    const struct scan_file *file;
    const struct tomo_recipe *recipe;
    int64_t time;  /* among those in use */
    int64_t slice; /* of the recipe's grid */
    /* Gets it in pieces, cropped and as floats, from several threads at once. */
    status (*take)(void *self, const struct piece *piece);
    void *self;
};

/* Collective, once the job has its device. It reads from the scan's own files, and gives back all
 * the memory that it takes. */
status lone_slice_make(struct job *job, const struct lone_slice *lone);

#endif
