/* The ranks of a job, and how they agree. Only the main thread calls MPI. */
#ifndef MPI_RANKS_H
#define MPI_RANKS_H

#include "core/sample.h"
#include "core/status.h"

struct ranks {
    int all, node; /* communicators, as the handles that mpi/native.h turns into MPI's own */
    int rank, size;
    int node_rank, node_size;
    /* Called, with the status message set, on a rank that has failed and cannot reach the others:
     * they may be stuck inside a library. It must end the whole job. */
    void (*stranded)(status code);
};

/* Collective. The ranks that give the same number. */
void ranks_split(const struct ranks *ranks, int number, struct ranks *group);
/* Collective. */
void ranks_close(struct ranks *ranks);

/* Collective. Every rank gets the status and the message of the lowest rank that failed. */
status ranks_agree(const struct ranks *ranks, status own);

/* Collective. The same, and replaces up to four counters by their sums over the ranks. */
status ranks_agree_and_sum(const struct ranks *ranks, status own, int64_t *counters, int count);

/* Collective. Every rank gets rank 0's bytes. */
void ranks_broadcast(const struct ranks *ranks, void *data, size_t bytes);
/* Collective. The same where only rank 0 knows how many they are. The others get a newly allocated
 * copy, to be freed even after failure. */
status ranks_broadcast_copy(const struct ranks *ranks, char **data, size_t *bytes);

enum reduction { REDUCE_SUM, REDUCE_MIN, REDUCE_MAX, REDUCE_BITS /* the bitwise or */ };

/* Collective. Replaces each value by its sum, or the like, over the ranks. */
void ranks_reduce(const struct ranks *ranks, void *values, int count, enum sample_type type,
                  enum reduction how);
/* Collective. Gives the sums over the lower ranks: zeros on rank 0. */
void ranks_sum_before(const struct ranks *ranks, const int64_t *own, int64_t *before, int count);
/* Collective. True if it is true on any rank. */
bool ranks_any(const struct ranks *ranks, bool own);
/* Collective. How many ranks of this node give true. */
int ranks_count_on_node(const struct ranks *ranks, bool own);

/* Collective. `all` gets the `bytes` of each rank, in the ranks' order. */
void ranks_gather(const struct ranks *ranks, const void *own, int bytes, void *all);
/* Collective. The same for rank 0 alone. */
void ranks_gather_to_first(const struct ranks *ranks, const void *own, int bytes, void *all);
/* Collective. The same among the ranks of each node. */
void ranks_gather_on_node(const struct ranks *ranks, const void *own, int bytes, void *all);

#endif
