/* One file of a checkpoint: a head, and parts of fields as plain floats. It does not depend on how
 * the ranks share them. It appears whole or not at all. All calls are collective. */
#ifndef RUN_COUPLED_SAVED_FIELDS_H
#define RUN_COUPLED_SAVED_FIELDS_H

#include "io/volume/ledger.h"
#include "run/coupled/spread_space.h"
#include "solve/solver.h"

struct saved_head {
    struct signature signature;
    int64_t number; /* of the solution among the job's */
    struct solver_scales scales;
    struct solver_progress progress;
    double data_square, noise_square;
    double seconds;    /* that its iterations have taken */
    uint64_t checksum; /* of the floats */
};

/* With no space, reading it only checks it. */
struct saved_part {
    const struct spread_space *space;
    struct field *field;
    struct box box;
};

/* Sets the head's checksum. The signature counts on rank 0. */
status saved_fields_write(const struct job *job, const char *path, struct saved_head *head,
                          const struct saved_part *parts, int count);
/* False if the file is damaged; the fields may then hold anything. */
bool saved_fields_read(const struct ranks *ranks, const char *path, const struct saved_head *head,
                       const struct saved_part *parts, int count);

/* Not collective. So many bytes of the floats, from that one on. Any thread may call. */
status saved_fields_read_bytes(const char *path, struct range bytes, void *data);

#endif
