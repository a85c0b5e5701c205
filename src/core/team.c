#include "core/team.h"

#include "core/memory.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static void *wait_at(void *gate) {
    pthread_mutex_lock(gate);
    pthread_mutex_unlock(gate);
    return NULL;
}

/* Gives pthread_create's error, if so many cannot exist at once. */
static int try_threads(pthread_t *threads, int count) {
    pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&gate);
    int started = 0;
    int error = 0;
    while (started < count && !error) {
        error = pthread_create(&threads[started], NULL, wait_at, &gate);
        started += !error;
    }
    pthread_mutex_unlock(&gate);
    for (int i = 0; i < started; i++)
        pthread_join(threads[i], NULL);
    return error;
}

status team_start(int threads) {
    pthread_t *others = memory_zeroed(threads - 1, sizeof *others);
    if (!others)
        return fail_memory("the threads");
    const int error = try_threads(others, threads - 1);
    free(others);
    if (error)
        return fail_run("out of memory or of processes for %d threads: %s; a lower --threads needs "
                        "fewer",
                        threads, strerror(error));
        /* The compiler would drop an empty region. */
#pragma omp parallel num_threads(threads)
    {
#pragma omp barrier
    }
    return STATUS_OK;
}

status team_start_for(const struct device *device) {
    return device->has_own_memory ? STATUS_OK : team_start(device->threads);
}
