/* Every rank sends bytes to every other. */
#ifndef MPI_EXCHANGE_H
#define MPI_EXCHANGE_H

#include "mpi/ranks.h"

/* Collective. Rank r is sent the bytes from send_offsets[r] to send_offsets[r + 1] of `outgoing`,
 * and its bytes arrive likewise in `incoming`. A message may be longer than an int can count. */
status exchange_bytes(const struct ranks *ranks, const char *outgoing, const int64_t *send_offsets,
                      char *incoming, const int64_t *receive_offsets);

#endif
