#include "run/tomo/lone_slice.h"

#include "run/engine/slice_stream.h"
#include "run/tomo/tomo_slices.h"

#include <stdlib.h>

static struct tomo_recipe narrowed(const struct lone_slice *lone) {
    struct tomo_recipe recipe = *lone->recipe;
    recipe.slices = (struct range){lone->slice, lone->slice + 1};
    recipe.volume.slices = 1;
    recipe.volume.type = recipe.fbp.output_type = SAMPLE_FLOAT32;
    return recipe;
}

static status plan(const struct tomo_recipe *recipe, const struct tomo_input *input, int64_t time,
                   struct sink *sink, struct tomo_slices *slices) {
    sink->own = memory_zeroed(volume_count(&recipe->volume), 1);
    if (!sink->own)
        return fail_memory("the list of slices");
    const status result = tomo_slices_create(recipe, input, sink, slices);
    if (result || sink->job->ranks->rank > 0)
        return result;
    sink->own[time] = 1;
    sink->own_count = 1;
    struct range share;
    return sink->maker.plan(sink->maker.self, &share);
}

status lone_slice_make(struct job *job, const struct lone_slice *lone) {
    const struct tomo_recipe recipe = narrowed(lone);
    /* It has no files, and only holds the maker and what that asks about. */
    struct sink sink = {.job = job, .output = {.volume = recipe.volume}};
    struct tomo_input input;
    struct tomo_slices slices = {0};
    tomo_input_open(lone->file, &input);
    status result = ranks_agree(job->ranks, plan(&recipe, &input, lone->time, &sink, &slices));
    const struct slice_stream stream = {.maker = &sink.maker,
                                        .volume = recipe.volume,
                                        .crop = job->settings->volume.crop,
                                        .wanted = sink.own,
                                        .batch_slices = 1,
                                        .self = lone->self,
                                        .take = lone->take};
    int64_t clipped = 0;
    if (!result)
        result = slice_stream_run(job, &stream, &clipped);
    tomo_slices_free(&slices);
    tomo_input_close(&input);
    free(sink.own);
    return result;
}
