#include "run/engine/transfers.h"

#include "core/memory.h"

/* Whole huge pages. Longer transfers wake fewer threads; shorter ones are quicker to pin. */
static const int64_t shortest = 2 * MEBIBYTE, longest = 16 * MEBIBYTE, collective = 32 * MEBIBYTE;

void transfers_choose(struct pipeline_job *job, const struct device *device,
                      int64_t least_transfer) {
    assert(job->batches > 0 && job->budget);
    const int64_t memory = budget_host_left(job->budget);
    const struct tuning *tuning = &device->backend->tuning;
    int64_t readers =
        smaller(device->threads, job->output_slots > 0 ? tuning->readers : tuning->readers_alone);
    /* In lockstep, one part is fetched while the other is written. */
    int64_t writers = job->lockstep ? 2 : smaller(device->threads, tuning->writers);
    const int64_t moved =
        larger(pipeline_inputs(job) * job->input_bytes, job->batches * job->output_bytes);
    int64_t transfer = job->lockstep ? smaller(collective, moved) : smaller(longest, moved / 128);
    /* Each thread needs a buffer on the host only if the device has memory of its own. */
    if (device->has_own_memory)
        transfer = smaller(transfer, memory / (readers + writers) / shortest * shortest);
    job->transfer_bytes = round_up(larger(least_transfer, transfer), shortest);
    if (device->has_own_memory && (readers + writers) * job->transfer_bytes > memory) {
        readers = clamped(memory / 2 / job->transfer_bytes, 1, readers);
        writers = clamped(memory / 2 / job->transfer_bytes, 1, writers);
    }
    job->readers = (int)smaller(readers, pipeline_inputs(job) *
                                             divide_up(job->input_bytes, job->transfer_bytes));
    job->writers =
        (int)smaller(writers, job->batches * divide_up(job->output_bytes, job->transfer_bytes));
}
