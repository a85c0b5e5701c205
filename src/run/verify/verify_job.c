#include "run/verify/verify_job.h"

#include "core/memory.h"
#include "core/text.h"
#include "io/file/paths.h"
#include "io/volume/record.h"
#include "io/volume/volume_input.h"
#include "mpi/placement.h"

#include <stdlib.h>

/* This rank's share of the slices. */
static status mark_damaged(const struct job *job, const struct volume_input *input,
                           struct damage *damage) {
    const struct volume *volume = &input->volume;
    const struct range own =
        placement_slab(volume_count(volume), 1, job->ranks->rank, job->ranks->size);
    volume_input_survey(input, own, damage);
    return volume_input_check(input, own, job->threads, budget_host_left(&job->budget), damage);
}

/* `cause` is what is wrong with the structure; "" if nothing is. */
static status judge(FILE *out, const char *path, const unsigned char *damaged, int64_t count,
                    const char *cause) {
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
            "%s is damaged: %lld of %s are missing or differ from their checksums (%s%s)%s%s", path,
            (long long)total, text_counted(count, "slice").text, runs,
            strlen(runs) + 1 == sizeof runs ? "..." : "", *cause ? "; " : "", cause);
    if (*cause)
        return fail_run("%s is damaged: %s", path, cause);
    fprintf(out, "%s: OK, %s\n", path, text_counted(count, "slice").text);
    return STATUS_OK;
}

static void check_record(const char *path, struct damage *damage) {
    json_t *record = NULL;
    if (record_read(path, &record)) {
        status_set_message("its record of how it was made cannot be read");
        damage_note(damage, DAMAGE_ALTERED, (struct range){0});
    }
    json_decref(record);
}

/* Collective. */
static status verify(const struct job *job, const struct volume_input *input, const char *name,
                     FILE *out) {
    const struct ranks *ranks = job->ranks;
    const int64_t count = volume_count(&input->volume);
    struct damage damage = {.slices = memory_zeroed(count, 1)};
    status result = ranks_agree(ranks, damage.slices ? mark_damaged(job, input, &damage)
                                                     : fail_memory("the list of slices"));
    if (!result && damage.slices) {
        if (ranks->rank == 0)
            check_record(input->path, &damage);
        ranks_reduce(ranks, damage.slices, (int)count, SAMPLE_UINT8, REDUCE_MAX);
        /* Agreeing brings the first cause that any rank found to rank 0. */
        const status found =
            damage.grade == DAMAGE_NONE ? STATUS_OK : fail_input("%s", damage.cause);
        if (ranks_agree(ranks, found))
            snprintf(damage.cause, sizeof damage.cause, "%s", status_message());
        result = ranks_agree(ranks, ranks->rank == 0
                                        ? judge(out, name, damage.slices, count, damage.cause)
                                        : STATUS_OK);
    }
    free(damage.slices);
    return result;
}

status verify_job_run(struct job *job, const char *path, status (*probe_record)(const char *output),
                      FILE *out) {
    const status probed =
        ranks_agree(job->ranks, job->ranks->rank == 0 ? probe_record(path) : STATUS_OK);
    if (probed)
        return probed == STATUS_BAD_INPUT ? STATUS_FAILED : probed;
    char *folder =
        path_is_folder(path) && !path_is_folder_name(path) ? text_format("%s/", path) : NULL;
    struct volume_input input;
    job_take_cores(job);
    status result = ranks_agree(job->ranks, volume_input_open(folder ? folder : path, &input));
    if (!result)
        result = verify(job, &input, path, out);
    volume_input_close(&input);
    free(folder);
    return result;
}
