/* Every rank sends bytes to every other. */
#ifndef MPI_EXCHANGE_H
#define MPI_EXCHANGE_H

#include "core/array.h"
#include "mpi/ranks.h"

/* Collective. Rank r is sent the bytes from send_offsets[r] to send_offsets[r + 1] of `outgoing`,
 * and its bytes arrive likewise in `incoming`. A message may be longer than an int can count. */
status exchange_bytes(const struct ranks *ranks, const char *outgoing, const int64_t *send_offsets,
                      char *incoming, const int64_t *receive_offsets);

/* Collective. Each rank sends a dense array of floats to the one that is `step` after it, counted
 * round, and gets one from the rank as far before it. Both know its size, which may be 0. */
void exchange_round(const struct ranks *ranks, int step, struct array outgoing,
                    struct array incoming);

/* A step of a chain: sends floats to the rank before, and gets floats from the rank after. Both
 * sides know the count, and with 0 there need be no such rank. */
void exchange_down(const struct ranks *ranks, const float *outgoing, int64_t sent, float *incoming,
                   int64_t received);

#endif
