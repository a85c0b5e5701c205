#include "run/engine/levels/value_range.h"

#include "core/text.h"
#include "run/engine/levels/noise_meter.h"
#include "run/engine/levels/noise_steps.h"
#include "run/engine/slice_stream.h"

#include <stdlib.h>

/* A volume of up to twice the sample is taken whole. */
enum { SAMPLE_SLICES = 64, WHOLE_SAMPLE = 2 * SAMPLE_SLICES };
/* The share of the sample's span that is left free at each end, for the other slices. */
static const double headroom = 0.05;

static_assert((int)WHOLE_SAMPLE <= (int)MOST_METERED_SLICES, "the meter must hold any sample");

/* What is known of the sample. */
struct findings {
    const struct volume *volume;
    int64_t slices[WHOLE_SAMPLE]; /* in order */
    int count;
    pthread_mutex_t lock;
    double least, greatest;
    bool has_seen_all;
    struct noise_meter meter; /* has no counts unless the noise is wanted */
};

static bool follows_noise(const struct settings *settings) {
    return settings->output.compression == COMPRESS_NOISE;
}

static bool has_range(const struct settings *settings) {
    return settings->volume.range[1] > settings->volume.range[0];
}

/* The sample is a few runs of slices, one in each equal share, and the same for any number of
 * ranks. In a series, the middles of the shares could all be the same row; steps of the golden
 * ratio are not. */
static bool is_in_sample(const struct volume *volume, int64_t runs, int64_t slice) {
    const int64_t count = volume_count(volume);
    if (count <= WHOLE_SAMPLE)
        return true;
    const int64_t share = slice * runs / count;
    const int64_t length = SAMPLE_SLICES / runs;
    const double place = volume->times > 1 ? fmod(0.5 + 0.6180339887 * (double)share, 1) : 0.5;
    const int64_t room = count / runs - length - 1;
    const int64_t first =
        round_up(divide_up(share * count, runs) + (int64_t)(place * (double)room), 2);
    return slice >= first && slice < first + length;
}

static void measure_box(struct findings *findings, struct array box) {
    const float *values = box.data;
    const int64_t count = box_size(box.box);
    float least = INFINITY;
    float greatest = -INFINITY;
#pragma omp simd reduction(min : least) reduction(max : greatest)
    for (int64_t i = 0; i < count; i++) {
        least = values[i] < least ? values[i] : least;
        greatest = values[i] > greatest ? values[i] : greatest;
    }
    pthread_mutex_lock(&findings->lock);
    findings->least = fmin(findings->least, least);
    findings->greatest = fmax(findings->greatest, greatest);
    pthread_mutex_unlock(&findings->lock);
}

static void measure_noise(struct findings *findings, struct array box) {
    for (int i = 0; i < findings->count; i++) {
        const struct range slice = {findings->slices[i], findings->slices[i] + 1};
        if (range_holds(box.box.frames, slice.start))
            noise_meter_add(&findings->meter, i, array_frames(box, slice));
    }
}

static status measure_piece(void *self, const struct piece *piece) {
    struct findings *findings = self;
    for (int i = 0; i < piece->count; i++) {
        measure_box(findings, piece->boxes[i]);
        if (findings->meter.counts)
            measure_noise(findings, piece->boxes[i]);
    }
    return STATUS_OK;
}

static struct grain whole_rows(void *self, int64_t slice) {
    (void)slice;
    const struct findings *findings = self;
    struct grain grain = grain_of_whole(findings->volume);
    grain.voxels = findings->volume->columns;
    return grain;
}

static void round_outwards(const struct findings *findings, struct volume *volume) {
    const double least = findings->least;
    const double greatest = findings->greatest;
    const double span = fmax(greatest - least, 1e-30 + 1e-3 * fabs(greatest));
    const double rim = span * (findings->has_seen_all ? 1e-4 : headroom);
    const double steps = pow(10, 2 - floor(log10(span)));
    volume->range[0] = floor((least - rim) * steps) / steps;
    volume->range[1] = ceil((greatest + rim) * steps) / steps;
}

/* Collective. This rank makes the slices that are marked in `wanted`. */
static status measure_slices(struct job *job, const struct slice_maker *maker,
                             const unsigned char *wanted, struct findings *findings) {
    struct slice_stream stream = {
        .maker = maker,
        .volume = *findings->volume,
        .crop = job->settings->volume.crop,
        .wanted = wanted,
        /* These slices are floats, in slots that were budgeted for integers. */
        .batch_slices = larger(smaller(2, maker->batch_slices), maker->batch_slices / 8 * 2),
        .self = findings,
        .grain = whole_rows,
        .take = measure_piece};
    stream.volume.type = SAMPLE_FLOAT32;
    int64_t clipped = 0;
    const status result = slice_stream_run(job, &stream, &clipped);
    if (result)
        return result;
    ranks_reduce(job->ranks, &findings->least, 1, SAMPLE_FLOAT64, REDUCE_MIN);
    ranks_reduce(job->ranks, &findings->greatest, 1, SAMPLE_FLOAT64, REDUCE_MAX);
    return STATUS_OK;
}

/* Collective. */
static status measure_sample(struct job *job, const struct slice_maker *maker,
                             const unsigned char *own, struct findings *findings) {
    const struct volume *volume = findings->volume;
    unsigned char *wanted = memory_zeroed(volume_count(volume), 1);
    for (int i = 0; wanted && i < findings->count; i++)
        wanted[findings->slices[i]] = own[findings->slices[i]];
    status result = wanted ? STATUS_OK : fail_memory("the list of slices");
    if (!result && follows_noise(job->settings))
        result = noise_meter_create(volume->rows, volume->columns, &findings->meter);
    result = ranks_agree(job->ranks, result);
    if (!result)
        result = measure_slices(job, maker, wanted, findings);
    free(wanted);
    return result;
}

/* A GPU's division leaves rounding errors of 1e-7 in the line integrals of air. */
static bool holds_only_rounding(const struct findings *findings) {
    const double micrometres = findings->volume->voxel_size;
    const double voxel_length = micrometres > 0 ? micrometres / 1e4 : 1;
    return (findings->greatest - findings->least) * voxel_length < 1e-5;
}

/* Collective. */
static void follow_noise(const struct ranks *ranks, const struct findings *findings,
                         struct volume *volume) {
    /* An empty slice has the rounding errors of the one that it is made with. */
    const double negligible = 1e-6 * (findings->greatest - findings->least);
    volume->noise = noise_meter_read(&findings->meter, ranks, negligible);
    noise_steps_choose(findings->least, findings->greatest, !findings->has_seen_all, volume);
}

status value_range_find(struct job *job, const struct slice_maker *maker, const unsigned char *own,
                        struct volume *volume) {
    assert(volume_top_level(volume->type) > 0);
    struct findings findings = {.volume = volume,
                                .lock = PTHREAD_MUTEX_INITIALIZER,
                                .least = INFINITY,
                                .greatest = -INFINITY};
    /* The maker of a rank that has no slices has not planned. */
    int64_t runs = maker->sample_runs;
    ranks_reduce(job->ranks, &runs, 1, SAMPLE_INT64, REDUCE_MAX);
    for (int64_t slice = 0; slice < volume_count(volume) && findings.count < WHOLE_SAMPLE; slice++)
        if (is_in_sample(volume, runs, slice))
            findings.slices[findings.count++] = slice;
    findings.has_seen_all = findings.count == volume_count(volume);
    status result = measure_sample(job, maker, own, &findings);
    /* Empty slices say nothing of the others, all of which would be clipped. */
    if (!result && !findings.has_seen_all && holds_only_rounding(&findings)) {
        maker->restart(maker->self);
        result = measure_slices(job, maker, own, &findings);
        findings.has_seen_all = true;
    }
    if (!result && follows_noise(job->settings))
        follow_noise(job->ranks, &findings, volume);
    else if (!result)
        round_outwards(&findings, volume);
    noise_meter_destroy(&findings.meter);
    return result;
}

void value_range_tell(const struct job *job, const struct volume *volume, int64_t clipped) {
    if (volume_top_level(volume->type) == 0)
        return;
    if (follows_noise(job->settings)) {
        noise_steps_tell(job->observer, volume, clipped);
        return;
    }
    const double share =
        (double)clipped * (double)sample_bytes(volume->type) / (double)volume_bytes(volume);
    log_info(job->observer, "range: %g:%g %s; %s beyond it", volume->range[0], volume->range[1],
             volume_units(volume), text_counted(clipped, "voxel").text);
    if (!has_range(job->settings) && share > 1e-5)
        log_warning(job->observer,
                    "%s (%.2g%%) are clipped, as the range came from a sample of the slices; "
                    "--range gives a wider one",
                    text_counted(clipped, "voxel").text, 100 * share);
}

json_t *value_range_describe(const struct volume *volume) {
    return volume_top_level(volume->type) > 0 ? json_from_reals(volume->range, 2) : NULL;
}

json_t *value_range_report(const struct job *job, const struct volume *volume, int64_t clipped) {
    json_t *fields = json_pack("{s:o?, s:I}", "range", value_range_describe(volume), "clipped",
                               (json_int_t)clipped);
    if (!follows_noise(job->settings))
        return fields;
    return json_merged(
        fields, json_pack("{s:f, s:f}", "noise", volume->noise, "step", volume_scale(volume)));
}
