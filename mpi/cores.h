/* The cores that a rank may use. */
#ifndef MPI_CORES_H
#define MPI_CORES_H

#include "mpi/ranks.h"

/* Collective; call it before starting any thread. Where mpirun confined the rank by default (to one
 * core, for one or two ranks), widens it to the cores that mpirun itself was given. A binding that
 * someone asked for stays. */
void cores_claim(const struct ranks *ranks);

/* Collective. This rank's share of its cores, at least 1: a core that several working ranks may
 * run on counts for a part each. OMP_NUM_THREADS replaces it. */
int cores_share(const struct ranks *ranks, bool working);

/* The cores that this rank may run on, as in "0-7,16". */
void cores_describe(char *text, size_t size);

#endif
