/* What the library has in place of mpi/: a job of one rank, for which all that is collective is
 * trivial. It also has no encoder, as it stores nothing. */
#include "mpi/ranks.h"

#include "core/allowance.h"
#include "core/encoder.h"
#include "mpi/cores.h"
#include "mpi/exchange.h"

#include <omp.h>

const struct encoder_backend cpu_encoder = {0};

status ranks_agree(const struct ranks *ranks, status own) {
    (void)ranks;
    return own;
}

status ranks_agree_and_sum(const struct ranks *ranks, status own, int64_t *counters, int count) {
    (void)ranks, (void)counters, (void)count;
    return own;
}

void ranks_broadcast(const struct ranks *ranks, void *data, size_t bytes) {
    (void)ranks, (void)data, (void)bytes;
}

void ranks_reduce(const struct ranks *ranks, void *values, int count, enum sample_type type,
                  enum reduction how) {
    (void)ranks, (void)values, (void)count, (void)type, (void)how;
}

bool ranks_any(const struct ranks *ranks, bool own) {
    (void)ranks;
    return own;
}

int ranks_count_on_node(const struct ranks *ranks, bool own) {
    (void)ranks;
    return own;
}

void ranks_gather(const struct ranks *ranks, const void *own, int bytes, void *all) {
    (void)ranks;
    memcpy(all, own, (size_t)bytes);
}

void ranks_gather_on_node(const struct ranks *ranks, const void *own, int bytes, void *all) {
    ranks_gather(ranks, own, bytes, all);
}

void exchange_round(const struct ranks *ranks, int step, struct array outgoing,
                    struct array incoming) {
    (void)ranks, (void)step;
    assert(array_bytes(outgoing) == array_bytes(incoming));
    if (array_bytes(outgoing) > 0)
        memcpy(incoming.data, outgoing.data, (size_t)array_bytes(outgoing));
}

/* OpenMP knows the cores that the process may use, and OMP_NUM_THREADS. */
int cores_share(const struct ranks *ranks, bool working) {
    (void)ranks, (void)working;
    return (int)smaller(omp_get_max_threads(), allowance_cores());
}
