#include "mpi/ranks.h"

#include "core/clock.h"
#include "mpi/native.h"

#include <assert.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* How long a failed rank waits for the others before it ends the job without them. */
static const double patience_seconds = 60;
static const double no_limit = 1e30;

void ranks_open(MPI_Comm communicator, void (*stranded)(status), struct ranks *ranks) {
    MPI_Comm all;
    MPI_Comm node;
    MPI_Comm_dup(communicator, &all);
    MPI_Comm_rank(all, &ranks->rank);
    MPI_Comm_size(all, &ranks->size);
    MPI_Comm_split_type(all, MPI_COMM_TYPE_SHARED, ranks->rank, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &ranks->node_rank);
    MPI_Comm_size(node, &ranks->node_size);
    ranks->all = MPI_Comm_c2f(all);
    ranks->node = MPI_Comm_c2f(node);
    ranks->stranded = stranded;
}

void ranks_close(struct ranks *ranks) {
    MPI_Comm all = native_all(ranks);
    MPI_Comm node = native_node(ranks);
    MPI_Comm_free(&node);
    MPI_Comm_free(&all);
}

void ranks_split(const struct ranks *ranks, int number, struct ranks *group) {
    MPI_Comm own;
    MPI_Comm_split(native_all(ranks), number, ranks->rank, &own);
    ranks_open(own, ranks->stranded, group);
    MPI_Comm_free(&own);
}

/* Polls briskly at first, for the many waits that are short. False if `seconds` pass. */
static bool wait_at_most(MPI_Request *request, double seconds) {
    const double start = clock_seconds();
    for (int polls = 0;; polls++) {
        int complete = 0;
        MPI_Test(request, &complete, MPI_STATUS_IGNORE);
        if (complete)
            return true;
        const double waited = clock_seconds() - start;
        if (waited > seconds)
            return false;
        if (polls > 100)
            usleep(waited < 0.01 ? 20 : 500);
    }
}

void ranks_wait(MPI_Request *request) {
    wait_at_most(request, no_limit);
}

static status share_first_failure(const struct ranks *ranks, status own) {
    int first = own ? ranks->rank : ranks->size;
    ranks_reduce(ranks, &first, 1, SAMPLE_INT32, REDUCE_MIN);
    struct failure failure = {.code = (int)own};
    /* Trouble with the machine, unlike trouble with the input, belongs to one rank. */
    if (own == STATUS_FAILED && ranks->rank > 0) {
        char host[64] = "";
        gethostname(host, sizeof host - 1);
        snprintf(failure.message, sizeof failure.message, "rank %d on %s: %.1900s", ranks->rank,
                 host, status_message());
    } else {
        snprintf(failure.message, sizeof failure.message, "%s", status_message());
    }
    MPI_Bcast(&failure, sizeof failure, MPI_BYTE, first, native_all(ranks));
    return failure_adopt(&failure);
}

status ranks_agree_and_sum(const struct ranks *ranks, status own, int64_t *counters, int count) {
    enum { MOST_COUNTERS = 4 };
    assert(count >= 0 && count <= MOST_COUNTERS);
    int64_t sums[1 + MOST_COUNTERS] = {own != STATUS_OK};
    for (int i = 0; i < count; i++)
        sums[1 + i] = counters[i];
    MPI_Request request;
    MPI_Iallreduce(MPI_IN_PLACE, sums, 1 + MOST_COUNTERS, MPI_INT64_T, MPI_SUM, native_all(ranks),
                   &request);
    if (!wait_at_most(&request, own ? patience_seconds : no_limit))
        ranks->stranded(own);
    for (int i = 0; i < count; i++)
        counters[i] = sums[1 + i];
    return sums[0] > 0 ? share_first_failure(ranks, own) : STATUS_OK;
}

status ranks_agree(const struct ranks *ranks, status own) {
    return ranks_agree_and_sum(ranks, own, NULL, 0);
}

void ranks_broadcast(const struct ranks *ranks, void *data, size_t bytes) {
    assert(bytes <= INT_MAX);
    MPI_Request request;
    MPI_Ibcast(data, (int)bytes, MPI_BYTE, 0, native_all(ranks), &request);
    ranks_wait(&request);
}

status ranks_broadcast_copy(const struct ranks *ranks, char **data, size_t *bytes) {
    ranks_broadcast(ranks, bytes, sizeof *bytes);
    if (ranks->rank != 0)
        *data = malloc(*bytes + 1);
    const bool fits = *data && *bytes <= INT_MAX;
    const status result = ranks_agree(ranks, fits ? STATUS_OK : fail_memory("a list to share"));
    if (!result)
        ranks_broadcast(ranks, *data, *bytes);
    return result;
}

static MPI_Datatype native_type(enum sample_type type) {
    const MPI_Datatype types[] = {[SAMPLE_UINT8] = MPI_UINT8_T,   [SAMPLE_INT32] = MPI_INT32_T,
                                  [SAMPLE_UINT32] = MPI_UINT32_T, [SAMPLE_FLOAT32] = MPI_FLOAT,
                                  [SAMPLE_UINT64] = MPI_UINT64_T, [SAMPLE_INT64] = MPI_INT64_T,
                                  [SAMPLE_FLOAT64] = MPI_DOUBLE};
    assert(type < COUNT_OF(types) && types[type]);
    return types[type];
}

void ranks_reduce(const struct ranks *ranks, void *values, int count, enum sample_type type,
                  enum reduction how) {
    const MPI_Op operations[] = {[REDUCE_SUM] = MPI_SUM,
                                 [REDUCE_MIN] = MPI_MIN,
                                 [REDUCE_MAX] = MPI_MAX,
                                 [REDUCE_BITS] = MPI_BOR};
    MPI_Allreduce(MPI_IN_PLACE, values, count, native_type(type), operations[how],
                  native_all(ranks));
}

void ranks_sum_before(const struct ranks *ranks, const int64_t *own, int64_t *before, int count) {
    MPI_Scan(own, before, count, MPI_INT64_T, MPI_SUM, native_all(ranks));
    for (int i = 0; i < count; i++)
        before[i] -= own[i];
}

bool ranks_any(const struct ranks *ranks, bool own) {
    MPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_C_BOOL, MPI_LOR, native_all(ranks));
    return own;
}

int ranks_count_on_node(const struct ranks *ranks, bool own) {
    int count = own;
    MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_INT, MPI_SUM, native_node(ranks));
    return count;
}

void ranks_gather(const struct ranks *ranks, const void *own, int bytes, void *all) {
    MPI_Allgather(own, bytes, MPI_BYTE, all, bytes, MPI_BYTE, native_all(ranks));
}

void ranks_gather_to_first(const struct ranks *ranks, const void *own, int bytes, void *all) {
    MPI_Gather(own, bytes, MPI_BYTE, all, bytes, MPI_BYTE, 0, native_all(ranks));
}

void ranks_gather_on_node(const struct ranks *ranks, const void *own, int bytes, void *all) {
    MPI_Allgather(own, bytes, MPI_BYTE, all, bytes, MPI_BYTE, native_node(ranks));
}
