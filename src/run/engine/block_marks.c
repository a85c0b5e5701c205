#include "run/engine/block_marks.h"

#include "io/frames/block_index.h"
#include "io/frames/workers.h"
#include "mpi/placement.h"

struct search {
    const struct job *job;
    const struct range *slabs;
    const struct selection *selection;
};

/* Reading the row that each rank has first in the file leaves the marks up to there. */
static status mark_frame(const void *self, int64_t frame, struct buffers *own) {
    const struct search *search = self;
    const struct selection *selection = search->selection;
    if (stop_is_requested(search->job->observer))
        return stop_now();
    const int64_t columns = selection->columns.count;
    status result = scratch_reserve(&own->data, columns * sample_bytes(selection->stack->type));
    for (int rank = 0; rank < search->job->ranks->size && !result; rank++) {
        const struct range slab = search->slabs[rank];
        const int64_t row = selection->stack->is_mirrored[AXIS_ROW] ? slab.stop - 1 : slab.start;
        const struct box box = {
            .frames = {frame, frame + 1}, .rows = {row, row + 1}, .columns = {0, columns}};
        if (range_length(slab) > 0)
            result = selection_read(selection, box, &own->reader, own->data.data);
    }
    return result;
}

status block_marks_find(const struct job *job, const struct range *slabs,
                        const struct selection *selection) {
    const struct ranks *ranks = job->ranks;
    const struct stack *stack = selection->stack;
    /* One rank finds them on its way. So does each, where the rows come before the frames. */
    if (ranks->size == 1 || stack->order[AXIS_FRAME] != 0)
        return STATUS_OK;
    const struct search search = {.job = job, .slabs = slabs, .selection = selection};
    const struct range own = placement_slab(selection->frames.count, 1, ranks->rank, ranks->size);
    const status result = ranks_agree(ranks, workers_run(own, job->threads, mark_frame, &search));
    for (int64_t i = 0; i < stack->source_count && !result; i++) {
        struct block_index *index = stack->sources[i].blocks;
        if (index)
            ranks_reduce(ranks, (void *)index->marks, (int)index->count, SAMPLE_UINT32, REDUCE_MAX);
    }
    return result;
}
