/* Decodes compressed frames before the slices are made. */
#include "run/tomo/tomo_input.h"

#include "io/file/paths.h"
#include "run/engine/block_marks.h"
#include "run/engine/staging.h"

#include <stdlib.h>

/* The batches need their share afterwards. */
static int64_t memory_for_staging(const struct budget *budget, const struct scan *scan,
                                  int64_t margin) {
    const int64_t left = budget_host_left(budget);
    const int64_t for_batches = (48 + 24 * margin) * scan_row_bytes(scan) + 512 * MEBIBYTE;
    return left - smaller(left / 2, for_batches);
}

static status stage_role(struct tomo_input *input, const struct job *job, int role,
                         struct staging_plan *plan) {
    struct selection *selection = &input->selections[role];
    if (selection->frames.count == 0 || stack_codec(selection->stack) == CODEC_NONE)
        return STATUS_OK;
    if (stack_reads_rows(selection->stack))
        return block_marks_find(job, plan->slabs, selection);
    input->is_staged = true;
    const char *noun = role == ROLE_PROJECTION ? "frames decoded" : NULL;
    return staging_run(job->ranks, plan, noun, selection);
}

status tomo_input_stage(struct tomo_input *input, struct job *job, struct range rows,
                        int64_t margin, const char *output) {
    const char *scratch = job->settings->resources.scratch;
    char *beside_output = path_folder(output);
    struct range *slabs = memory_zeroed(job->ranks->size, sizeof *slabs);
    const int64_t offered = memory_for_staging(&job->budget, &input->file->scan, margin);
    struct staging_plan plan = {.observer = job->observer,
                                .slabs = slabs,
                                .memory = offered,
                                .scratch_folder = scratch ? scratch : beside_output,
                                .threads = job->threads};
    status result =
        ranks_agree(job->ranks, beside_output && slabs ? STATUS_OK : fail_memory("staging"));
    if (!result)
        ranks_gather(job->ranks, &rows, sizeof rows, slabs);
    for (int role = 0; role < ROLE_COUNT && !result; role++)
        result = stage_role(input, job, role, &plan);
    input->budget = &job->budget;
    input->taken.host = offered - plan.memory;
    budget_take(input->budget, input->taken);
    input->is_spilled = plan.spilled;
    free(slabs);
    free(beside_output);
    return result;
}
