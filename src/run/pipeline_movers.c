/* How many threads move a job's data, and how much at a time. */
#include "core/memory.h"
#include "run/pipeline.h"

enum { MOST_READERS = 8, MOST_WRITERS = 16, MOST_BESIDE_CPU = 4 };
/* Whole huge pages. Longer transfers wake fewer threads; shorter ones are quicker to pin. */
static const int64_t shortest = 2 * MEBIBYTE, longest = 16 * MEBIBYTE, collective = 32 * MEBIBYTE;

void pipeline_choose_movers(struct pipeline_job *job, const struct device *device, int64_t memory,
                            int64_t least_transfer) {
    /* The cores of a device that computes on them are better spent on that. */
    int64_t readers = smaller(device->threads, !device->is_gpu         ? MOST_BESIDE_CPU
                                               : job->output_slots > 0 ? MOST_READERS
                                                                       : MOST_WRITERS);
    int64_t writers =
        job->lockstep ? 1
                      : smaller(device->threads, device->is_gpu ? MOST_WRITERS : MOST_BESIDE_CPU);
    const int64_t moved =
        larger(pipeline_inputs(job) * job->input_bytes, job->batches * job->output_bytes);
    const int64_t liked =
        job->lockstep ? smaller(collective, moved) : smaller(longest, moved / 128);
    const int64_t affordable =
        device->is_gpu ? memory / (readers + writers) / shortest * shortest : liked;
    job->transfer_bytes = round_up(larger(least_transfer, smaller(liked, affordable)), shortest);
    if (device->is_gpu && (readers + writers) * job->transfer_bytes > memory) {
        readers = clamped(memory / 2 / job->transfer_bytes, 1, readers);
        writers = clamped(memory / 2 / job->transfer_bytes, 1, writers);
    }
    job->readers = (int)smaller(readers, pipeline_inputs(job) *
                                             divide_up(job->input_bytes, job->transfer_bytes));
    job->writers =
        (int)smaller(writers, job->batches * divide_up(job->output_bytes, job->transfer_bytes));
}
