#include "run/scanner/scanner_slices.h"

#include "tomo/method/method_choice.h"
#include "tomo/passes.h"

#include <stdlib.h>

/* `angles` has room for the scanner's. */
static status create_method(struct scanner_slices *slices, double *angles) {
    const struct scanner *scanner = &slices->input->file.scanner;
    const struct reconstruction_settings *asked = &slices->sink->job->settings->reconstruction;
    const struct volume *volume = sink_volume(slices->sink);
    if (algorithm_is_solver(asked->algorithm))
        return fail_input("the iterative solvers do not apply to a ring scanner; give --algorithm "
                          "fourier or direct");
    for (int angle = 0; angle < scanner->angles; angle++)
        angles[angle] = PI * angle / scanner->angles;
    const struct method_setup setup = {
        .scan = {.columns = scanner->bins,
                 .frames = {[ROLE_PROJECTION] = scanner->angles},
                 .types = {[ROLE_PROJECTION] = SAMPLE_FLOAT32},
                 .kind = INPUT_ATTENUATION,
                 .angles = angles,
                 .pixel_size = volume->voxel_size},
        .settings = {.algorithm = (enum algorithm)asked->algorithm,
                     .filter = (enum filter)asked->filter,
                     .size = scanner->bins,
                     .output_type = sink_made_type(volume, scanner->bins)},
        .grid_is_level = true,
        .axis = volume->center};
    return method_create(method_for(&setup), &setup, &slices->method);
}

/* The tables come first, so that one copy brings them from the host. */
static struct scanner_buffers carve_buffers(const struct scanner_input *input, int64_t sweeps,
                                            struct carver *carver) {
    const struct scanner *scanner = &input->file.scanner;
    const int64_t readings = range_length(input->projections) * scanner_detectors(scanner);
    struct scanner_buffers buffers = {.tables = scanner_tables_carve(input, carver)};
    buffers.values = carve(carver, sweeps * readings, sizeof(float));
    buffers.sinograms = carve(carver, sweeps * scanner->angles * scanner->bins, sizeof(float));
    return buffers;
}

static struct method_sizes method_sizes(const struct scanner_slices *slices) {
    return (struct method_sizes){.batch_slices = slices->method_slices};
}

/* Of the buffers and the method. */
static int64_t own_bytes(const struct scanner_slices *slices) {
    const struct method_bytes method =
        slices->method.kind->bytes(slices->method.self, slices->device, method_sizes(slices));
    return slices->workspace_bytes + method.band + method.batch;
}

/* Sets the sizes for batches of so many sweeps, and gives the bytes of everything. */
static int64_t try_batches(struct scanner_slices *slices, int64_t sweeps) {
    struct slice_maker *maker = &slices->sink->maker;
    struct carver measure = {0};
    carve_buffers(slices->input, sweeps, &measure);
    slices->workspace_bytes = carved_bytes(&measure);
    const struct method method = slices->method;
    slices->method_slices =
        (int)smaller(method.kind->best_slices(method.self, slices->device), sweeps);
    maker->batch_slices = sweeps;
    maker->input_bytes = sweeps * scanner_input_sweep_bytes(slices->input, ROLE_PROJECTION);
    return own_bytes(slices) + sink_device_bytes(slices->sink);
}

static status fit_batches(struct scanner_slices *slices, struct budget *budget) {
    const struct tuning *tuning = &slices->device->backend->tuning;
    int64_t sweeps = smaller(tuning->scanner_sweeps, slices->sink->own_count);
    slices->sink->maker.output_slots = tuning->output_slots;
    while (sweeps > 2 && try_batches(slices, sweeps) > budget_device_left(budget))
        sweeps = round_up(sweeps / 2, 2);
    const status result = budget_check_smallest(budget, try_batches(slices, sweeps));
    if (result)
        return result;
    slices->taken = (struct need){.device = own_bytes(slices)};
    budget_take(budget, slices->taken);
    return STATUS_OK;
}

static status allocate(struct scanner_slices *slices) {
    const struct scratch *tables = &slices->reference->tables;
    const status result =
        device_allocate(slices->device, slices->workspace_bytes, &slices->workspace);
    if (result)
        return result;
    slices->buffers = carve_buffers(slices->input, slices->sink->maker.batch_slices,
                                    &(struct carver){.block = slices->workspace});
    device_copy_bytes(slices->device, slices->workspace, tables->data, tables->bytes);
    return slices->method.kind->plan(slices->method.self, slices->device, method_sizes(slices));
}

static status plan(void *self, struct range *share) {
    struct scanner_slices *slices = self;
    struct job *job = slices->sink->job;
    *share = sink_own_rows(slices->sink);
    slices->sink->maker.type = sink_made_type(sink_volume(slices->sink), slices->sink->maker.rows);
    slices->device = job->context->device;
    double *angles = memory_zeroed(slices->input->file.scanner.angles, sizeof *angles);
    if (!angles)
        return fail_memory("the angles");
    status result = create_method(slices, angles);
    if (!result)
        result = fit_batches(slices, &job->budget);
    if (!result)
        result = allocate(slices);
    free(angles);
    return result;
}

static struct range input_piece(void *self, const struct band *band, int load, int64_t from,
                                int64_t transfer) {
    (void)load;
    const struct scanner_slices *slices = self;
    const int64_t each = scanner_input_sweep_bytes(slices->input, ROLE_PROJECTION);
    return (struct range){
        from, smaller(range_length(band->slices) * each, from + transfer / each * each)};
}

static status read_piece(void *self, struct reader *reader, const struct band *band, int load,
                         struct range piece, void *data) {
    (void)load;
    const struct scanner_input *input = ((const struct scanner_slices *)self)->input;
    const int64_t each = scanner_input_sweep_bytes(input, ROLE_PROJECTION);
    const int64_t first = input->times.start * input->file.scanner.planes + band->slices.start;
    const struct range sweeps = {first + piece.start / each, first + piece.stop / each};
    return scanner_input_read(input, ROLE_PROJECTION, sweeps, reader, data);
}

static status correct_and_rebin(struct scanner_slices *slices, struct range numbers,
                                const void *raw) {
    const struct scanner_input *input = slices->input;
    const struct scanner *scanner = &input->file.scanner;
    const struct scanner_buffers *buffers = &slices->buffers;
    const struct passes *passes = slices->device->backend->passes;
    const int count = (int)range_length(numbers);
    const struct scanner_sweeps sweeps = {.grid = {.columns = scanner_detectors(scanner),
                                                   .rows = (int)range_length(input->projections),
                                                   .frames = count},
                                          .planes = scanner->planes,
                                          .first_plane = (int)(numbers.start % scanner->planes),
                                          .values = buffers->values};
    const struct scanner_correct_pass correct = {.sweeps = sweeps,
                                                 .type = input->file.stacks[ROLE_PROJECTION].type,
                                                 .raw = raw,
                                                 .dark = buffers->tables.dark,
                                                 .open = buffers->tables.open};
    const struct scanner_rebin_pass rebin = {
        .sweeps = sweeps,
        .table = buffers->tables.table,
        .grid = {.columns = scanner->bins, .rows = scanner->angles, .frames = count},
        .sinograms = buffers->sinograms};
    const status result = passes->begin(slices->device);
    if (result)
        return result;
    passes->scanner_correct(slices->device, &correct, sweeps.grid);
    passes->scanner_rebin(slices->device, &rebin, rebin.grid);
    return passes->finish(slices->device, &slices->tally.prepare_seconds, slices->tally.counts);
}

/* To the method, each sweep is a row of one detector. */
static status reconstruct(struct scanner_slices *slices, struct range numbers, void *output) {
    const struct volume *volume = sink_volume(slices->sink);
    const int bins = slices->input->file.scanner.bins;
    const int angles = slices->input->file.scanner.angles;
    const struct array sinograms = {
        .data = slices->buffers.sinograms,
        .type = SAMPLE_FLOAT32,
        .box = {.frames = {0, angles}, .rows = numbers, .columns = {0, bins}},
        .frame_pitch = bins,
        .row_pitch = (int64_t)angles * bins};
    const struct array voxels =
        array_dense(output, sink_made_type(volume, bins),
                    (struct box){.frames = numbers, .rows = {0, bins}, .columns = {0, bins}});
    const int most = slices->method_slices;
    status result = STATUS_OK;
    for (int64_t first = numbers.start; first < numbers.stop && !result; first += most) {
        const struct range some = {first, smaller(first + most, numbers.stop)};
        struct method_batch batch = {.frames = {[ROLE_PROJECTION] = sinograms},
                                     .frames_are_new = first == numbers.start,
                                     .voxels = array_frames(voxels, some)};
        for (int64_t row = some.start; row < some.stop; row++)
            batch.places[row - first] = (struct slice_place){.row = row, .axis = volume->center};
        result = slices->method.kind->make(slices->method.self, &batch, &slices->tally.method);
    }
    return result;
}

static status make(void *self, const struct band *band, struct range numbers, const void *slot,
                   void *output, double *seconds) {
    (void)band;
    struct scanner_slices *slices = self;
    const double before = tally_seconds(&slices->tally);
    status result = correct_and_rebin(slices, numbers, slot);
    if (!result)
        result = reconstruct(slices, numbers, output);
    *seconds = tally_seconds(&slices->tally) - before;
    return result;
}

static void restart(void *self) {
    struct scanner_slices *slices = self;
    slices->tally = (struct tally){0};
}

static json_t *describe_settings(const void *self) {
    const struct scanner_slices *slices = self;
    const struct scanner_input *input = slices->input;
    return json_merged(sink_describe_settings(slices->sink),
                       json_pack("{s:[I,I], s:o}", "times", (json_int_t)input->times.start,
                                 (json_int_t)input->times.stop, "scanner-description",
                                 json_from_text(input->file.description)));
}

static json_t *describe_input(const void *self) {
    const struct scanner_slices *slices = self;
    return scanner_input_describe(slices->input);
}

void scanner_slices_create(const struct scanner_input *input,
                           const struct scanner_reference *reference, struct sink *sink,
                           struct scanner_slices *slices) {
    assert(reference->tables.data && sink->job);
    *slices = (struct scanner_slices){.input = input, .reference = reference, .sink = sink};
    sink->maker =
        (struct slice_maker){.self = slices,
                             .rows = input->file.scanner.bins,
                             .columns = input->file.scanner.bins,
                             .period = range_length(input->times) * input->file.scanner.planes,
                             .describe_settings = describe_settings,
                             .describe_input = describe_input,
                             .plan = plan,
                             .least_transfer = scanner_input_sweep_bytes(input, ROLE_PROJECTION),
                             .sample_runs = 32,
                             .input_piece = input_piece,
                             .read = read_piece,
                             .make = make,
                             .restart = restart};
}

void scanner_slices_free(struct scanner_slices *slices) {
    method_destroy(&slices->method);
    device_release(slices->device, slices->workspace, slices->workspace_bytes);
    if (slices->sink)
        budget_give_back(&slices->sink->job->budget, slices->taken);
    *slices = (struct scanner_slices){0};
}
