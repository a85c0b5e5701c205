#include "mpi/exchange.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "mpi/native.h"

#include <limits.h>
#include <stdlib.h>

static const int64_t longest_message = 512 * MEBIBYTE;

status exchange_bytes(const struct ranks *ranks, const char *outgoing, const int64_t *send_offsets,
                      char *incoming, const int64_t *receive_offsets) {
    const int size = ranks->size;
    const int64_t most =
        (int64_t)2 * size + (send_offsets[size] + receive_offsets[size]) / longest_message;
    MPI_Request *requests = memory_zeroed(most, sizeof(MPI_Request));
    const status result = ranks_agree(ranks, requests ? STATUS_OK : fail_memory("an exchange"));
    int count = 0;
    /* Each rank starts with its own neighbours, so that they do not all call on rank 0 at once. */
    for (int turn = 0; turn < size && requests && !result; turn++) {
        const int from = (ranks->rank + size - turn) % size;
        const int to = (ranks->rank + turn) % size;
        for (int64_t at = receive_offsets[from]; at < receive_offsets[from + 1];
             at += longest_message)
            MPI_Irecv(incoming + at, (int)smaller(longest_message, receive_offsets[from + 1] - at),
                      MPI_BYTE, from, 0, native_all(ranks), &requests[count++]);
        for (int64_t at = send_offsets[to]; at < send_offsets[to + 1]; at += longest_message)
            MPI_Isend(outgoing + at, (int)smaller(longest_message, send_offsets[to + 1] - at),
                      MPI_BYTE, to, 0, native_all(ranks), &requests[count++]);
    }
    MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
    free(requests);
    return result;
}

void exchange_round(const struct ranks *ranks, int step, struct array outgoing,
                    struct array incoming) {
    const int64_t sent = box_size(outgoing.box);
    const int64_t received = box_size(incoming.box);
    assert(abs(step) <= ranks->size && sent <= INT_MAX && received <= INT_MAX);
    MPI_Request receiving = MPI_REQUEST_NULL;
    MPI_Request sending = MPI_REQUEST_NULL;
    if (received > 0)
        MPI_Irecv(incoming.data, (int)received, MPI_FLOAT,
                  (ranks->rank + ranks->size - step) % ranks->size, 0, native_all(ranks),
                  &receiving);
    if (sent > 0)
        MPI_Isend(outgoing.data, (int)sent, MPI_FLOAT,
                  (ranks->rank + ranks->size + step) % ranks->size, 0, native_all(ranks), &sending);
    ranks_wait(&receiving);
    ranks_wait(&sending);
}

/* It spins, as between the ranks of a node both ends do the copying. */
void exchange_down(const struct ranks *ranks, const float *outgoing, int64_t sent, float *incoming,
                   int64_t received) {
    assert(sent <= INT_MAX && received <= INT_MAX);
    MPI_Sendrecv(outgoing, (int)sent, MPI_FLOAT, sent > 0 ? ranks->rank - 1 : MPI_PROC_NULL, 0,
                 incoming, (int)received, MPI_FLOAT, received > 0 ? ranks->rank + 1 : MPI_PROC_NULL,
                 0, native_all(ranks), MPI_STATUS_IGNORE);
}
