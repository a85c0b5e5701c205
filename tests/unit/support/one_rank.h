/* A job of one rank, for the tests of collective calls. */
#ifndef TESTS_ONE_RANK_H
#define TESTS_ONE_RANK_H

#include "io/hdf5/h5_library.h"
#include "mpi/launch.h"
#include "mpi/native.h"

#include <stdlib.h>

/* What MPI allocates as it starts is never freed, and is no leak of ours. */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#define IGNORING_LEAKS(call) (__lsan_disable(), (call), __lsan_enable())
#else
#define IGNORING_LEAKS(call) (call)
#endif

static struct ranks ranks;

static inline void end_stranded(status code) {
    exit((int)code);
}

/* A group's setup and teardown. */
static inline int start_one_rank(void **state) {
    (void)state;
    int granted = 0;
    launch_prepare();
    h5_start();
    IGNORING_LEAKS(MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &granted));
    ranks_open(MPI_COMM_WORLD, end_stranded, &ranks);
    return 0;
}

static inline int end_one_rank(void **state) {
    (void)state;
    ranks_close(&ranks);
    return MPI_Finalize();
}

#endif
