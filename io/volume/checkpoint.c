#include "io/volume/checkpoint.h"

#include "core/checksum.h"
#include "io/file/files.h"

#include <assert.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PREFIX "recon_mpi-"

/* The work between two checkpoints lasts so many times as long as saving one, and at least so many
 * seconds. Before the first is saved, a disk is taken to write so many bytes a second. */
static const double work_for_saving = 25, least_interval = 1, usual_disk_rate = 500e6;

struct path checkpoint_folder(const char *output) {
    return path_with_ending(output, ".checkpoint");
}

struct path checkpoint_of_solver(const char *output) {
    return path_with_ending(output, ".checkpoint/" PREFIX "solver");
}

struct path checkpoint_of_solution(const char *output, int64_t number) {
    char ending[64];
    snprintf(ending, sizeof ending, ".checkpoint/" PREFIX "solution-%lld", (long long)number);
    return path_with_ending(output, ending);
}

struct path checkpoint_of_sums(const char *output) {
    return path_with_ending(output, ".checkpoint/" PREFIX "sums");
}

struct path checkpoint_of_round(const char *output) {
    return path_with_ending(output, ".checkpoint/" PREFIX "round");
}

void checkpoint_remove(const char *output) {
    folder_remove(checkpoint_folder(output).text, PREFIX, "");
}

double checkpoint_interval(double saving_seconds) {
    return fmax(least_interval, work_for_saving * saving_seconds);
}

double checkpoint_usual_seconds(int64_t bytes) {
    return (double)bytes / usual_disk_rate;
}

struct path checkpoint_unfinished(const char *path) {
    return path_with_ending(path, ".new");
}

static status begin_file(const char *unfinished) {
    char *folder = path_folder(unfinished);
    const status result = folder ? folder_make(folder) : fail_memory("a path");
    free(folder);
    unlink(unfinished);
    return result ? result : file_write_part(unfinished, "", 1, 0, false);
}

status checkpoint_begin(const struct ranks *ranks, const char *path) {
    return ranks_agree(ranks,
                       ranks->rank == 0 ? begin_file(checkpoint_unfinished(path).text) : STATUS_OK);
}

/* It follows the head. */
static uint64_t seal_of(const void *head, size_t bytes) {
    assert(bytes + sizeof(uint64_t) <= CHECKPOINT_HEAD_BYTES);
    return hash_bytes(bytes, head, bytes);
}

static status seal_file(const char *unfinished, const char *path, const void *head, size_t bytes,
                        bool sync) {
    const uint64_t seal = seal_of(head, bytes);
    status result = file_write_part(unfinished, head, (int64_t)bytes, 0, false);
    if (!result)
        result = file_write_part(unfinished, &seal, sizeof seal, (int64_t)bytes, sync);
    if (!result && rename(unfinished, path) != 0)
        return fail_run("cannot write %s: %s", path, strerror(errno));
    return result;
}

status checkpoint_finish(const struct ranks *ranks, status written, const char *path,
                         const void *head, size_t head_bytes, bool sync) {
    const struct path unfinished = checkpoint_unfinished(path);
    if (!written && sync)
        path_sync(unfinished.text);
    status result = ranks_agree(ranks, written);
    if (!result && ranks->rank == 0)
        result = seal_file(unfinished.text, path, head, head_bytes, sync);
    if (result && ranks->rank == 0)
        unlink(unfinished.text);
    return ranks_agree(ranks, result);
}

enum checkpoint_state checkpoint_read_head(const struct ranks *ranks, const char *path, void *head,
                                           size_t head_bytes) {
    enum checkpoint_state state = CHECKPOINT_ABSENT;
    memset(head, 0, head_bytes);
    if (ranks->rank == 0 && access(path, F_OK) == 0) {
        uint64_t seal = 0;
        const bool is_whole = !file_read_part(path, head, (int64_t)head_bytes, 0) &&
                              !file_read_part(path, &seal, sizeof seal, (int64_t)head_bytes) &&
                              seal == seal_of(head, head_bytes);
        state = is_whole ? CHECKPOINT_WHOLE : CHECKPOINT_DAMAGED;
    }
    ranks_broadcast(ranks, &state, sizeof state);
    ranks_broadcast(ranks, head, head_bytes);
    return state;
}
