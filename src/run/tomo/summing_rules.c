/* A summing method's memory goes to the voxels of a band. Each band reads all that its slices need,
 * so groups and batches give way to it. */
#include "run/tomo/size_rules.h"

/* A method may look at every view to say what it needs, so it is asked seldom. */
enum { MOST_TRIED_RUNS = 8 };
/* A group or a batch that takes no more than this part of the room is not worth shrinking. */
enum { SMALL_PART = 8 };

/* Of at most so many slices, and such that the last band is about as thick as the others. */
static void set_band(const struct tomo_work *work, int64_t own_slices, int64_t most,
                     struct method_sizes *sizes) {
    const struct volume *volume = &work->recipe->volume;
    const int64_t bands = divide_up(own_slices, most);
    sizes->band_slices = smaller(most, round_up(divide_up(own_slices, bands), 2));
    sizes->batch_slices = (int)smaller(sizes->batch_slices, sizes->band_slices);
    /* The method knows the views of one time, and another may need other rows. */
    if (volume->times > 1)
        sizes->band.rows = work->scan->rows / work->recipe->steps.row_bin;
    else
        sizes->band.rows =
            work_most_rows(work, sizes->band_slices, divide_up(volume->slices, MOST_TRIED_RUNS));
}

static int64_t pixels_for_middle(const struct tomo_work *work, int64_t slices) {
    const int64_t first = (work->recipe->volume.slices - slices) / 2;
    return box_size(work_needs(work, (struct range){first, first + slices}));
}

/* Neighbouring bands read some pixels twice, about those of one batch. A band that reads four times
 * as many is thick enough. In laminography none does, and on a helix it is three detectors high. */
static int64_t enough_slices(const struct tomo_work *work, int64_t own_slices, int64_t batch) {
    const int64_t enough = 4 * pixels_for_middle(work, batch);
    int64_t slices = batch;
    while (slices < own_slices && pixels_for_middle(work, slices) < enough)
        slices = round_up(slices + slices / 4 + 1, 2);
    return smaller(slices, own_slices);
}

static struct tomo_sizes best(const struct tomo_work *work, int64_t own_slices) {
    const struct tuning *tuning = &work->device->backend->tuning;
    struct method_sizes sizes = {.band = {.frames = work->frames},
                                 .batch_slices = work_best_batch(work, own_slices)};
    set_band(work, own_slices, enough_slices(work, own_slices, sizes.batch_slices), &sizes);
    sizes.band.group = work_group_of(work, sizes.band, tuning->load_pixels);
    return (struct tomo_sizes){.method = sizes, .output_slots = tuning->output_slots};
}

/* The method's part, the output slots, and a batch that waits to be converted. */
static int64_t batch_bytes(const struct tomo_work *work, const struct tomo_sizes *sizes) {
    const struct voxel_grid *grid = &work->recipe->grid;
    const int64_t voxels = sizes->method.batch_slices * grid->rows * grid->columns;
    return work_method_bytes(work, sizes->method).batch +
           (sizes->output_slots + 1) * voxels * (int64_t)sizeof(float);
}

static bool shrink(const struct tomo_work *work, int64_t own_slices, int64_t room,
                   struct tomo_sizes *all) {
    struct method_sizes *sizes = &all->method;
    const bool band_can_shrink = sizes->band_slices > 2;
    const bool group_is_small = work_group_bytes(work, sizes->band) <= room / SMALL_PART;
    const bool batch_is_small = batch_bytes(work, all) <= room / SMALL_PART;

    if (all->output_slots > 2)
        all->output_slots = 2;
    else if (sizes->band.group > 2 && (!group_is_small || !band_can_shrink))
        sizes->band.group = round_up(sizes->band.group / 2, 2);
    else if (sizes->batch_slices > 2 && !batch_is_small)
        sizes->batch_slices = (int)round_up(sizes->batch_slices / 2, 2);
    else if (band_can_shrink)
        set_band(work, own_slices, (sizes->band_slices * 7 - 1) / 8 / 2 * 2, sizes);
    else
        return false;
    return true;
}

/* Each run of the sample may read the whole scan. */
static int sample_runs(const struct tomo_work *work) {
    (void)work;
    return 4;
}

const struct size_rules summing_rules = {
    .best = best, .shrink = shrink, .sample_runs = sample_runs};
