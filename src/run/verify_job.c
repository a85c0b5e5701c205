#include "run/verify_job.h"

#include "core/checksum.h"
#include "core/text.h"
#include "io/crew.h"
#include "io/volume_input.h"
#include "mpi/placement.h"

#include <stdio.h>
#include <stdlib.h>

struct inspection {
    const struct volume_input *input;
    unsigned char *damaged;
};

static status inspect(const void *self, int64_t slice, struct buffers *own) {
    const struct inspection *inspection = self;
    const struct volume_input *input = inspection->input;
    const status result = scratch_reserve(&own->data, volume_slice_bytes(&input->volume));
    inspection->damaged[slice] =
        result || volume_input_read(input, slice, own->data.data) ||
        checksum_of(own->data.data, input->volume.rows * input->volume.columns,
                    sample_bytes(input->volume.type)) != input->checksums[slice];
    return result;
}

static status mark_damaged(const struct job *job, const struct inspection *inspection) {
    const struct volume *volume = &inspection->input->volume;
    return crew_run(placement_slab(volume_count(volume), 1, job->ranks->rank, job->ranks->size),
                    smaller(job->memory / volume_slice_bytes(volume), job->threads), inspect,
                    inspection);
}

static status judge(const char *path, const unsigned char *damaged, int64_t count) {
    char runs[256] = "";
    int64_t total = 0;
    for (int64_t slice = 0; slice < count; slice++) {
        total += damaged[slice];
        if (damaged[slice] && (slice == 0 || !damaged[slice - 1]))
            text_append(runs, sizeof runs, "%s%lld:", *runs ? ", " : "", (long long)slice);
        if (damaged[slice] && (slice + 1 == count || !damaged[slice + 1]))
            text_append(runs, sizeof runs, "%lld", (long long)slice + 1);
    }
    if (total > 0)
        return fail_run(
            "%s is damaged: %lld of %s are missing or differ from their checksums (%s%s)", path,
            (long long)total, text_counted(count, "slice").text, runs,
            strlen(runs) + 1 == sizeof runs ? "..." : "");
    printf("%s: OK, %s\n", path, text_counted(count, "slice").text);
    return STATUS_OK;
}

status verify_job_run(struct job *job, const char *path) {
    const struct ranks *ranks = job->ranks;
    char *folder =
        path_is_folder(path) && !path_is_folder_name(path) ? text_format("%s/", path) : NULL;
    struct volume_input input;
    job_take_cores(job);
    status result = volume_input_open(folder ? folder : path, &input);
    const int64_t count = result ? 0 : volume_count(&input.volume);
    unsigned char *damaged = memory_zeroed(count, 1);
    if (!result)
        result = damaged ? mark_damaged(job, &(struct inspection){&input, damaged})
                         : fail_memory("the list of slices");
    result = ranks_agree(ranks, result);
    if (!result && damaged) {
        ranks_reduce(ranks, damaged, (int)count, MPI_UNSIGNED_CHAR, MPI_MAX);
        result = ranks_agree(ranks, ranks->rank == 0 ? judge(path, damaged, count) : STATUS_OK);
    }
    volume_input_close(&input);
    free(damaged);
    free(folder);
    return result;
}
