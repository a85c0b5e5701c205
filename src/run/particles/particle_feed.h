/* Streams a rank's slab of particle images through the pipeline, to a sink that accumulates. */
#ifndef RUN_PARTICLES_PARTICLE_FEED_H
#define RUN_PARTICLES_PARTICLE_FEED_H

#include "core/observer.h"
#include "io/file/file_set.h"
#include "io/particles/particle_file.h"
#include "run/engine/job.h"

enum { PARTICLE_MOST_IN_A_BATCH = 4096 };

struct particle_feed {
    const struct particle_file *file;
    struct range slab;
    int batch;     /* images */
    bool is_quiet; /* it shows no progress, being a short step of a longer job */
    /* As in struct pipeline_job. */
    struct progress *progress;
    int64_t done_before;
    /* Takes the images of these rows, which are on the device. One with a fault is blank. */
    status (*take)(void *self, struct range rows, const void *images, double *seconds);
    void *self;
};

/* A rank's rows. Ranks that would get only a handful stay idle. */
struct range particle_slab(const struct particle_set *set, const struct ranks *ranks);
/* The same of some rows. A rank that has no slab gets none of these. */
struct range particle_share(struct range rows, const struct ranks *ranks);
/* The images that make a good batch on this job's device. */
int particle_batch(const struct job *job, const struct particle_set *set, struct range slab);

/* Collective. Adds to the job's busy times. */
status particle_feed_run(struct job *job, const struct particle_feed *feed);

/* job_check_paths for a set of outputs. */
status particle_check_outputs(const struct job *job, const struct file_set *outputs,
                              const char *preview);
/* The line that says what was found. */
void particle_announce(struct observer *observer, const struct particle_file *file);

#endif
