#include "mpi/ranks.h"

#include "core/clock.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* How long a failed rank waits for the others before it ends the job without them. */
static const double patience_seconds = 60;

void ranks_open(MPI_Comm communicator, void (*stranded)(status), struct ranks *ranks) {
    ranks->stranded = stranded;
    MPI_Comm_dup(communicator, &ranks->all);
    MPI_Comm_rank(ranks->all, &ranks->rank);
    MPI_Comm_size(ranks->all, &ranks->size);
    MPI_Comm_split_type(ranks->all, MPI_COMM_TYPE_SHARED, ranks->rank, MPI_INFO_NULL, &ranks->node);
    MPI_Comm_rank(ranks->node, &ranks->node_rank);
    MPI_Comm_size(ranks->node, &ranks->node_size);
}

void ranks_split(const struct ranks *ranks, int number, struct ranks *group) {
    MPI_Comm own;
    MPI_Comm_split(ranks->all, number, ranks->rank, &own);
    ranks_open(own, ranks->stranded, group);
    MPI_Comm_free(&own);
}

void ranks_close(struct ranks *ranks) {
    MPI_Comm_free(&ranks->node);
    MPI_Comm_free(&ranks->all);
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
    wait_at_most(request, 1e30);
}

static status share_first_failure(const struct ranks *ranks, status own) {
    int first = own ? ranks->rank : ranks->size;
    ranks_reduce(ranks, &first, 1, MPI_INT, MPI_MIN);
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
    MPI_Bcast(&failure, sizeof failure, MPI_BYTE, first, ranks->all);
    return failure_adopt(&failure);
}

status ranks_agree_and_sum(const struct ranks *ranks, status own, int64_t *counters, int count) {
    enum { MOST_COUNTERS = 3 };
    int64_t sums[1 + MOST_COUNTERS] = {own != STATUS_OK};
    for (int i = 0; i < count; i++)
        sums[1 + i] = counters[i];
    MPI_Request request;
    MPI_Iallreduce(MPI_IN_PLACE, sums, 1 + MOST_COUNTERS, MPI_INT64_T, MPI_SUM, ranks->all,
                   &request);
    if (!wait_at_most(&request, own ? patience_seconds : 1e30))
        ranks->stranded(own);
    for (int i = 0; i < count; i++)
        counters[i] = sums[1 + i];
    return sums[0] > 0 ? share_first_failure(ranks, own) : STATUS_OK;
}

status ranks_agree(const struct ranks *ranks, status own) {
    return ranks_agree_and_sum(ranks, own, NULL, 0);
}

void ranks_broadcast(const struct ranks *ranks, void *data, size_t bytes) {
    MPI_Request request;
    MPI_Ibcast(data, (int)bytes, MPI_BYTE, 0, ranks->all, &request);
    ranks_wait(&request);
}

void ranks_reduce(const struct ranks *ranks, void *values, int count, MPI_Datatype type,
                  MPI_Op how) {
    MPI_Allreduce(MPI_IN_PLACE, values, count, type, how, ranks->all);
}
