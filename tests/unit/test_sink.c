/* The sink on the CPU, with a maker whose voxels say where they lie. */
#include "core/checksum.h"
#include "core/text.h"
#include "io/file/files.h"
#include "io/volume/check/tiff_survey.h"
#include "io/volume/stores/tiff_volume.h"
#include "io/volume/volume_input.h"
#include "run/engine/sink.h"
#include "support/one_rank.h"
#include "support/unit.h"

#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

/* The wide volume is large enough to be mapped, and no piece of it ends with a row. */
enum { SLICES = 13, NARROW = 20, WIDE = 601, NEVER = -1 };

static const struct output_request forms[] = {
    {.path = "single.h5", .io = IO_INDEPENDENT},
    {.path = "collective.h5", .io = IO_COLLECTIVE},
    {.path = "parts.h5", .layout = LAYOUT_PARTS},
    {.path = "compressed.h5", .compression = COMPRESS_LOSSLESS},
    {.path = "compressed_parts.h5", .layout = LAYOUT_PARTS, .compression = COMPRESS_LOSSLESS},
    {.path = "stack.tif"},
    {.path = "stack.mrc"},
    {.path = "folder/"},
};

struct trial {
    struct settings settings;
    int size;
    int64_t failing_slice;
    struct sink sink;

    int64_t made, resumed, clipped;
    struct volume volume;
};

/* Whole numbers below 2^24, so floats hold them exactly. */
static float value_at(int size, int64_t slice, int64_t row, int64_t column) {
    return (float)((slice * size + row) * size + column);
}

static json_t *describe(const void *self) {
    (void)self;
    return json_object();
}

static status list_no_inputs(const void *self, struct name_list *inputs) {
    (void)self;
    (void)inputs;
    return STATUS_OK;
}

static status plan(void *self, struct range *share) {
    struct trial *trial = self;
    *share = sink_own_rows(&trial->sink);
    return STATUS_OK;
}

/* A band's input is the number of its first slice. */
static struct range input_piece(void *self, const struct band *band, int load, int64_t from,
                                int64_t transfer) {
    (void)self, (void)band, (void)load, (void)transfer;
    return (struct range){from, sizeof(int64_t)};
}

static status read_piece(void *self, struct reader *reader, const struct band *band, int load,
                         struct range piece, void *data) {
    (void)self, (void)reader, (void)load, (void)piece;
    *(int64_t *)data = band->slices.start;
    return STATUS_OK;
}

static status make(void *self, const struct band *band, struct range slices, const void *input,
                   void *output, double *seconds) {
    (void)band;
    struct trial *trial = self;
    const int64_t first = *(const int64_t *)input;
    if (first == trial->failing_slice)
        return fail_run("the maker has failed");
    float *next = output;
    for (int64_t slice = first; slice < first + range_length(slices); slice++)
        for (int row = 0; row < trial->size; row++)
            for (int column = 0; column < trial->size; column++)
                *next++ = value_at(trial->size, slice, row, column);
    trial->made += range_length(slices);
    *seconds = 0;
    return STATUS_OK;
}

static void restart(void *self) {
    struct trial *trial = self;
    trial->made = 0;
}

static struct trial trial_of(struct output_request form, int size) {
    form.overwrite = true;
    return (struct trial){.settings = {.output = form,
                                       .resources = {.backend = BACKEND_CPU, .threads = 3},
                                       .reporting = {.preview = true},
                                       .record = {.command = "test"}},
                          .size = size,
                          .failing_slice = NEVER};
}

static status fill(struct trial *trial, struct job *job) {
    struct sink *sink = &trial->sink;
    struct volume volume = {.slices = SLICES};
    assert_int_equal(sink_shape(&trial->settings, trial->size, trial->size, &volume), STATUS_OK);
    assert_int_equal(sink_name(sink, job, "scan.h5", "_rec.h5", list_no_inputs, NULL), STATUS_OK);
    job_take_resources(job, true);
    sink->maker = (struct slice_maker){.self = trial,
                                       .rows = trial->size,
                                       .columns = trial->size,
                                       .type = sink_made_type(&volume, trial->size),
                                       .period = SLICES,
                                       .describe_settings = describe,
                                       .describe_input = describe,
                                       .plan = plan,
                                       .batch_slices = 2,
                                       .input_bytes = sizeof(int64_t),
                                       .output_slots = 2,
                                       .sample_runs = 4,
                                       .input_piece = input_piece,
                                       .read = read_piece,
                                       .make = make,
                                       .restart = restart};
    assert_int_equal(sink_open(sink, &volume, 1, true), STATUS_OK);
    assert_int_equal(job->budget.taken.host, preview_bytes(&sink->preview));
    return sink_fill(sink);
}

static status run(struct trial *trial) {
    struct observer observer = {0};
    struct context context = {0};
    struct job job = job_begin(&observer, &ranks, &context, &trial->settings, 0);
    trial->sink = (struct sink){0};
    trial->made = 0;
    const status result = sink_finish(&trial->sink, fill(trial, &job), "");
    trial->resumed = trial->sink.resumed;
    trial->clipped = trial->sink.clipped;
    trial->volume = *sink_volume(&trial->sink);
    assert_int_equal(trial->sink.has_preview, !result);
    sink_free(&trial->sink);
    assert_int_equal(job.budget.taken.host + job.budget.taken.device, 0);
    assert_int_equal(observer.warning_count, 0);
    job_free(&job);
    context_close(&context);
    return result;
}

/* The greatest difference between the slice and what the maker made, as far as the range holds it.
 */
static double slice_error(const struct trial *trial, int64_t slice, const void *voxels) {
    const struct volume *volume = &trial->volume;
    const struct range *crop = trial->settings.volume.crop;
    double error = 0;
    for (int64_t i = 0; i < volume->rows * volume->columns; i++) {
        double made = value_at(trial->size, slice, crop[0].start + i / volume->columns,
                               crop[1].start + i % volume->columns);
        if (volume_top_level(volume->type) > 0)
            made = fmin(fmax(made, volume->range[0]), volume->range[1]);
        const double stored =
            volume_offset(volume) + volume_scale(volume) * sample_load(volume->type, voxels, i);
        if (!(fabs(stored - made) <= error))
            error = isnan(stored) ? INFINITY : fabs(stored - made);
    }
    return error;
}

static void assert_is_stored(const struct trial *trial, double tolerance) {
    const struct volume *volume = &trial->volume;
    struct volume_input input;
    assert_int_equal(volume_input_open(trial->settings.output.path, &input), STATUS_OK);
    assert_int_equal(volume_bytes(&input.volume), volume_bytes(volume));
    void *voxels = memory_zeroed(volume_slice_bytes(volume), 1);
    for (int64_t slice = 0; slice < SLICES; slice++) {
        assert_int_equal(volume_input_read(&input, slice, voxels), STATUS_OK);
        assert_near(slice_error(trial, slice, voxels), 0, tolerance);
        assert_int_equal(input.checksums[slice], checksum_of(voxels, volume->rows * volume->columns,
                                                             sample_bytes(volume->type)));
    }
    free(voxels);
    volume_input_close(&input);
}

static void each_store_gets_every_voxel(void **state) {
    (void)state;
    for (size_t form = 0; form < COUNT_OF(forms); form++) {
        struct trial trial = trial_of(forms[form], WIDE);
        assert_int_equal(run(&trial), STATUS_OK);
        assert_int_equal(trial.made, SLICES);
        assert_is_stored(&trial, 0);
    }
}

static void crops(void **state) {
    (void)state;
    struct trial trial = trial_of(forms[0], NARROW);
    trial.settings.volume.crop[0] = (struct range){3, 8};
    trial.settings.volume.crop[1] = (struct range){11, 0};
    assert_int_equal(run(&trial), STATUS_OK);
    assert_int_equal(trial.volume.rows, 5);
    assert_int_equal(trial.volume.columns, NARROW - 11);
    assert_is_stored(&trial, 0);
}

static void finds_a_range_for_integers(void **state) {
    (void)state;
    const double greatest = SLICES * NARROW * NARROW - 1;
    for (size_t form = 0; form < COUNT_OF(forms); form++) {
        struct trial trial = trial_of(forms[form], NARROW);
        trial.settings.volume.dtype = OUTPUT_UINT16;
        assert_int_equal(run(&trial), STATUS_OK);
        assert_near(trial.volume.range[0], 0, 0.01 * greatest);
        assert_near(trial.volume.range[1], greatest, 0.01 * greatest);
        assert_int_equal(trial.clipped, 0);
        assert_is_stored(&trial, 0.51 * volume_scale(&trial.volume));
    }
}

static void counts_what_a_given_range_clips(void **state) {
    (void)state;
    struct trial trial = trial_of(forms[0], NARROW);
    trial.settings.volume.dtype = OUTPUT_UINT8;
    trial.settings.volume.range[0] = 1000;
    trial.settings.volume.range[1] = 1255;
    assert_int_equal(run(&trial), STATUS_OK);
    /* 256 voxels are within the range, and the one that is zero counts as no loss. */
    assert_int_equal(trial.clipped, SLICES * NARROW * NARROW - 256 - 1);
    assert_is_stored(&trial, 0);
}

/* With two slots, the batch of slices 8 and 9 begins only once slices 0 to 5 are written. */
static void each_store_resumes(void **state) {
    (void)state;
    for (size_t form = 0; form < COUNT_OF(forms); form++) {
        struct trial trial = trial_of(forms[form], 257);
        trial.failing_slice = 8;
        assert_int_equal(run(&trial), STATUS_FAILED);
        assert_string_equal(status_message(), "the maker has failed");
        trial.failing_slice = NEVER;
        assert_int_equal(run(&trial), STATUS_OK);
        assert_in_range(trial.resumed, 6, 8);
        assert_int_equal(trial.made, SLICES - trial.resumed);
        assert_is_stored(&trial, 0);
    }
}

/* Only the tags are written, so the files take no space. libtiff walks their pages. */
static void a_stack_is_bigtiff_only_from_4_gib_on(void **state) {
    (void)state;
    for (int is_big = 0; is_big < 2; is_big++) {
        const struct volume volume = {
            .slices = 255 + is_big, .rows = 2048, .columns = 2048, .type = SAMPLE_FLOAT32};
        const char *path = is_big ? "big.tif" : "classic.tif";
        struct damage damage = {0};
        char opening[4] = "";
        assert_int_equal(tiff_stack_describe(path, &volume, 2 * MEBIBYTE), STATUS_OK);
        assert_int_equal(file_read_part(path, opening, sizeof opening, 0), STATUS_OK);
        assert_string_equal(opening, is_big ? "II+" : "II*");
        tiff_survey_stack(path, &volume, 2 * MEBIBYTE, &damage);
        assert_string_equal(damage.cause, "");
    }
}

static void any_run_of_voxels_is_a_few_boxes(void **state) {
    (void)state;
    enum { VOXELS = 4 * 3 * 5 };
    const struct volume volume = {.slices = 4, .rows = 3, .columns = 5, .type = SAMPLE_UINT16};
    uint16_t voxels[VOXELS] = {0};
    const struct array whole = piece_slices(&volume, (struct range){0, volume.slices}, voxels);
    for (int64_t start = 0; start < VOXELS; start++) {
        for (int64_t stop = start + 1; stop <= VOXELS; stop++) {
            const struct piece piece =
                piece_of(&volume, (struct range){start, stop}, voxels + start);
            assert_in_range(piece.count, 1, MOST_BOXES_IN_PIECE);
            for (int i = 0; i < piece.count; i++) {
                const struct array part = array_part(whole, piece.boxes[i].box);
                assert_true(array_is_dense(part));
                assert_ptr_equal(part.data, piece.boxes[i].data);
            }
            const struct flat_piece flat = piece_flatten(&volume, &piece);
            assert_int_equal(flat.at, 2 * start);
            assert_int_equal(flat.bytes, 2 * (stop - start));
        }
    }
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *place) {
    (void)about, (void)kind, (void)place;
    return remove(path);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_store_gets_every_voxel),
        cmocka_unit_test(crops),
        cmocka_unit_test(finds_a_range_for_integers),
        cmocka_unit_test(counts_what_a_given_range_clips),
        cmocka_unit_test(each_store_resumes),
        cmocka_unit_test(a_stack_is_bigtiff_only_from_4_gib_on),
        cmocka_unit_test(any_run_of_voxels_is_a_few_boxes),
    };
    char folder[] = "/tmp/test_sink.XXXXXX";
    if (!mkdtemp(folder) || chdir(folder) != 0)
        return EXIT_FAILURE;
    const int failures = cmocka_run_group_tests(tests, start_one_rank, end_one_rank);
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    return failures;
}
