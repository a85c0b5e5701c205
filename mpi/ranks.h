/* The ranks of a job, and how they agree. Only the main thread calls MPI. */
#ifndef MPI_RANKS_H
#define MPI_RANKS_H

#include "core/status.h"

#include <mpi.h>

struct ranks {
    MPI_Comm all, node;
    int rank, size;
    int node_rank, node_size;
    /* Called, with the status message set, on a rank that has failed and cannot reach the others:
     * they may be stuck inside a library. It must end the whole job. */
    void (*stranded)(status code);
};

/* Collective. Works on a duplicate of `communicator`. */
void ranks_open(MPI_Comm communicator, void (*stranded)(status), struct ranks *ranks);
/* Collective. The ranks that give the same number. */
void ranks_split(const struct ranks *ranks, int number, struct ranks *group);
void ranks_close(struct ranks *ranks);

/* Collective. Every rank gets the status and the message of the lowest rank that failed. */
status ranks_agree(const struct ranks *ranks, status own);

/* Collective. The same, and replaces up to three counters by their sums over the ranks. */
status ranks_agree_and_sum(const struct ranks *ranks, status own, int64_t *counters, int count);

/* Sleeps until the request is complete. MPI_Wait would spin, and take a core from working ranks. */
void ranks_wait(MPI_Request *request);

/* Collective. */
void ranks_broadcast(const struct ranks *ranks, void *data, size_t bytes);
void ranks_reduce(const struct ranks *ranks, void *values, int count, MPI_Datatype type,
                  MPI_Op how);

#endif
