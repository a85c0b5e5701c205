#include "run/coupled/coupled_slices.h"

#include "io/file/files.h"
#include "io/volume/checkpoint.h"
#include "run/coupled/saved_fields.h"
#include "run/coupled/solution.h"
#include "run/coupled/spread_problem.h"

#include <unistd.h>

/* What one solution is made from: a time of the scan, or a trial of a sweep. It points into itself.
 */
struct part {
    struct trial_scan scan;
    struct tomo_slices slices;
    int64_t time;
};

static int64_t slices_in_solution(const struct tomo_slices *slices) {
    const int64_t count = range_length(slices->recipe->slices);
    assert(count > 0);
    return count;
}

static int64_t solution_count(const struct tomo_slices *slices) {
    return volume_count(&slices->recipe->volume) / slices_in_solution(slices);
}

static void take_part(const struct tomo_slices *slices, int64_t number, struct part *part) {
    *part = (struct part){.scan = {.file = *slices->file, .recipe = *slices->recipe},
                          .slices = *slices,
                          .time = slices->trials.set ? 0 : number};
    part->slices.file = &part->scan.file;
    part->slices.recipe = &part->scan.recipe;
    if (slices->trials.set)
        slices->trials.set(slices->trials.self, number, &part->scan);
}

struct range coupled_slices_rows(const struct tomo_slices *slices) {
    struct range rows = {0, 0};
    for (int64_t number = 0; number < solution_count(slices); number++) {
        struct part part;
        take_part(slices, number, &part);
        rows = range_hull(rows, spread_problem_rays(&part.slices, part.time).rows);
    }
    return preparation_raw_rows(&slices->recipe->steps, &slices->file->scan, rows);
}

/* Collective. */
static bool has_slices_to_do(const struct tomo_slices *slices, int64_t number) {
    const int64_t count = slices_in_solution(slices);
    const struct sink *sink = slices->sink;
    return ranks_any(sink->job->ranks, memchr(sink->own + number * count, 1, (size_t)count));
}

/* Collective. The solutions wait beside the output, and no work should be lost for want of room. */
static status check_room(const struct tomo_slices *slices) {
    const struct sink *sink = slices->sink;
    const struct volume_output *output = &sink->output;
    int64_t bytes = 0;
    for (int64_t number = 0; number < solution_count(slices); number++)
        if (has_slices_to_do(slices, number) &&
            access(checkpoint_of_solution(output->request.path, number).text, F_OK) != 0)
            bytes += box_size(slices->recipe->solved.wanted) * (int64_t)sizeof(float);
    status result = STATUS_OK;
    if (sink->job->ranks->rank == 0)
        result = file_system_check_room(output->claim.partial, bytes,
                                        checkpoint_folder(output->request.path).text);
    return ranks_agree(sink->job->ranks, result);
}

/* Collective. */
static status solve_part(struct tomo_slices *slices, int64_t number) {
    struct part part;
    take_part(slices, number, &part);
    const status result = solution_find(&part.slices, part.time, number);
    /* Each trial reads the same pixels. */
    if (slices->trials.set && number > 0)
        memcpy(part.slices.tally.counts, slices->tally.counts, sizeof slices->tally.counts);
    slices->tally = part.slices.tally;
    return result;
}

static status read_checkpoint(const void *self, int64_t solution, struct range bytes, void *data) {
    const struct sink *sink = self;
    const struct path path = checkpoint_of_solution(sink->output.request.path, solution);
    return saved_fields_read_bytes(path.text, bytes, data);
}

status coupled_slices_fill(struct tomo_slices *slices) {
    struct sink *sink = slices->sink;
    struct job *job = sink->job;
    status result = sink_take_device(sink, coupled_slices_rows(slices));
    if (!result)
        result = check_room(slices);
    for (int64_t number = 0; number < solution_count(slices) && !result; number++)
        if (has_slices_to_do(slices, number))
            result = solve_part(slices, number);
    job_end_phase(job, PHASE_SOLVE);
    if (result)
        return volume_output_confirm(&sink->output, result, &job->inputs);
    double solving[STAGE_COUNT];
    memcpy(solving, job->busy, sizeof solving);
    slices->solutions = (struct solution_source){.self = sink, .read = read_checkpoint};
    result = sink_fill(sink);
    for (int stage = 0; stage < STAGE_COUNT; stage++)
        job->busy[stage] += solving[stage];
    return result;
}
