/* The pipeline on the CPU, with a job that only passes numbered bytes along. Its threads cannot use
 * cmocka's assertions, so they count their faults. */
#include "core/memory.h"
#include "cpu/cpu.h"
#include "run/engine/pipeline.h"
#include "support/one_rank.h"
#include "support/unit.h"

#include <stdatomic.h>

enum { BATCHES = 12, BYTES = 1000, TRANSFER = 96, OUTPUT_PIECE = 250, FAILING_BATCH = 5 };
/* With loads, so many of them are absorbed for each band of so many batches. */
enum { BAND_LOADS = 3, BAND_BATCHES = 2, LOADS = BATCHES / BAND_BATCHES * BAND_LOADS };

struct trial {
    struct pipeline_job job;
    struct budget budget;
    struct observer observer;
    const char *failing; /* the name of the stage that fails */
    bool wants_stop;

    atomic_int faults;
    atomic_int computed, absorbed;
    atomic_uchar reads[LOADS][BYTES], writes[BATCHES][BYTES];
    int64_t budget_taken; /* as the computation saw it */
};

static struct trial trial;

static unsigned char byte_of(int64_t batch, int64_t place) {
    return (unsigned char)(batch * 37 + place * 11 + place / 256);
}

/* Batches differ in length, and few end with a whole transfer. */
static int64_t length_of(int64_t batch) {
    return BYTES - 53 * batch;
}

static status outcome(const char *stage, int64_t batch) {
    const bool fails = trial.failing && strcmp(trial.failing, stage) == 0 && batch == FAILING_BATCH;
    return fails ? fail_input("%s has failed", stage) : STATUS_OK;
}

static struct range input_piece(void *self, int64_t batch, int64_t from) {
    (void)self;
    return (struct range){from, smaller(from + TRANSFER, length_of(batch))};
}

static struct range output_piece(void *self, int64_t batch, int64_t from) {
    (void)self;
    return (struct range){from, smaller(from + OUTPUT_PIECE, length_of(batch))};
}

static int64_t one_item(void *self, int64_t batch) {
    (void)self;
    (void)batch;
    return 1;
}

static status read_piece(void *self, int reader, int64_t batch, struct range piece, void *data) {
    (void)self;
    trial.faults += reader < 0 || reader >= trial.job.readers;
    for (int64_t place = piece.start; place < piece.stop; place++) {
        ((unsigned char *)data)[place - piece.start] = byte_of(batch, place);
        trial.reads[batch][place]++;
    }
    return outcome("read", batch);
}

static void check_input(int64_t batch, const unsigned char *input) {
    for (int64_t place = 0; place < length_of(batch); place++)
        trial.faults += input[place] != byte_of(batch, place);
}

static int64_t loads_before(void *self, int64_t batch) {
    (void)self;
    return (batch / BAND_BATCHES + 1) * BAND_LOADS;
}

static status absorb(void *self, int64_t load, const void *input, double *seconds) {
    (void)self;
    trial.faults += load != trial.absorbed++;
    check_input(load, input);
    *seconds = 1;
    return outcome("absorb", load);
}

static status compute(void *self, int64_t batch, const void *input, void *output, double *seconds) {
    trial.faults += batch != trial.computed++;
    trial.budget_taken = trial.budget.taken.device;
    if (trial.job.loads > 0)
        trial.faults += input != NULL || trial.absorbed != loads_before(self, batch);
    else
        check_input(batch, input);
    for (int64_t place = 0; place < length_of(batch) && output; place++)
        ((unsigned char *)output)[place] = (unsigned char)~byte_of(batch, place);
    *seconds = 1;
    return outcome("compute", batch);
}

static status write_piece(void *self, int64_t batch, struct range piece, const void *data) {
    (void)self;
    const unsigned char *bytes = data;
    trial.faults += range_length(piece) > TRANSFER;
    for (int64_t place = piece.start; place < piece.stop; place++) {
        trial.faults += bytes[place - piece.start] != (unsigned char)~byte_of(batch, place);
        trial.writes[batch][place]++;
    }
    return outcome("write", batch);
}

static status fail_upload(struct device *device, int channel, void *target, int64_t bytes,
                          double *seconds) {
    (void)device, (void)channel, (void)target, (void)bytes;
    *seconds = 0;
    return fail_input("upload has failed");
}

static status fail_download(struct device *device, int channel, const void *source, int64_t bytes,
                            void **on_host, double *seconds) {
    (void)device, (void)channel, (void)source, (void)bytes, (void)on_host;
    *seconds = 0;
    return fail_input("download has failed");
}

static bool wants_stop(void *self) {
    (void)self;
    return trial.wants_stop && trial.writes[FAILING_BATCH][length_of(FAILING_BATCH) - 1] > 0;
}

static void prepare(int64_t loads, bool lockstep) {
    trial = (struct trial){.budget = budget_open(MEBIBYTE), .observer = {.wants_stop = wants_stop}};
    trial.job = (struct pipeline_job){.observer = &trial.observer,
                                      .budget = &trial.budget,
                                      .batches = BATCHES,
                                      .loads = loads,
                                      .input_bytes = BYTES,
                                      .output_bytes = BYTES,
                                      .output_slots = 3,
                                      .readers = 3,
                                      .writers = 4,
                                      .transfer_bytes = TRANSFER,
                                      .lockstep = lockstep,
                                      .total = BATCHES,
                                      .input_piece = input_piece,
                                      .output_piece = output_piece,
                                      .items = one_item,
                                      .read = read_piece,
                                      .compute = compute,
                                      .write = write_piece,
                                      .loads_before = loads_before,
                                      .absorb = absorb};
}

static status run(double busy[STAGE_COUNT]) {
    struct device *device = NULL;
    assert_int_equal(cpu_open(2, &device), STATUS_OK);
    struct backend backend = *device->backend;
    if (outcome("upload", FAILING_BATCH))
        backend.channels.upload = fail_upload;
    if (outcome("download", FAILING_BATCH))
        backend.channels.download = fail_download;
    device->backend = &backend;
    status_set_message("none");
    const status result = pipeline_run(&ranks, device, &trial.job, busy);
    device_close(device);
    assert_int_equal(trial.faults, 0);
    assert_int_equal(trial.budget.taken.device, 0);
    return result;
}

static void assert_each_once(atomic_uchar (*counts)[BYTES], int64_t batches) {
    for (int64_t batch = 0; batch < batches; batch++)
        for (int64_t place = 0; place < BYTES; place++)
            assert_int_equal(counts[batch][place], place < length_of(batch));
}

static void passes_every_byte_once_and_in_order(void **state) {
    (void)state;
    for (int variant = 0; variant < 4; variant++) {
        const int64_t loads = variant / 2 * (int64_t)LOADS;
        double busy[STAGE_COUNT];
        prepare(loads, variant % 2);
        assert_int_equal(run(busy), STATUS_OK);
        assert_each_once(trial.reads, pipeline_inputs(&trial.job));
        assert_each_once(trial.writes, BATCHES);
        assert_near(busy[STAGE_COMPUTE], BATCHES + loads, 0);
        assert_int_equal(trial.budget_taken, (PIPELINE_INPUT_SLOTS + 3) * BYTES);
    }
}

static void a_job_may_write_nothing(void **state) {
    (void)state;
    double busy[STAGE_COUNT];
    prepare(0, false);
    trial.job.output_slots = trial.job.writers = 0;
    trial.job.write = NULL;
    assert_int_equal(run(busy), STATUS_OK);
    assert_each_once(trial.reads, BATCHES);
    assert_int_equal(trial.computed, BATCHES);
}

static void a_rank_with_no_batches_needs_no_device(void **state) {
    (void)state;
    double busy[STAGE_COUNT];
    prepare(0, true);
    trial.job.batches = 0;
    assert_int_equal(pipeline_run(&ranks, NULL, &trial.job, busy), STATUS_OK);
    assert_int_equal(trial.computed, 0);
}

static void a_failure_in_any_stage_ends_it_with_that_message(void **state) {
    (void)state;
    static const char *const stages[] = {"read",    "upload",   "absorb",
                                         "compute", "download", "write"};
    for (size_t variant = 0; variant < 2 * COUNT_OF(stages); variant++) {
        double busy[STAGE_COUNT];
        prepare(LOADS, variant % 2);
        trial.failing = stages[variant / 2];
        assert_int_equal(run(busy), STATUS_BAD_INPUT);
        assert_ptr_equal(strstr(status_message(), trial.failing), status_message());
        assert_int_equal(trial.writes[BATCHES - 1][0], 0);
    }
}

/* The input of one batch never ends. */
static struct range endless_piece(void *self, int64_t batch, int64_t from) {
    return batch > FAILING_BATCH ? (struct range){0, 1} : input_piece(self, batch, from);
}

/* The ranks hear of each other's failures where they ask the observer. */
static void the_observer_can_stop_it_while_a_batch_is_awaited(void **state) {
    (void)state;
    for (int lockstep = 0; lockstep < 2; lockstep++) {
        double busy[STAGE_COUNT];
        prepare(0, lockstep);
        trial.wants_stop = true;
        trial.job.input_piece = endless_piece;
        trial.job.readers = 1;
        assert_int_equal(run(busy), STATUS_STOPPED);
        assert_int_equal(trial.computed, FAILING_BATCH + 1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(passes_every_byte_once_and_in_order),
        cmocka_unit_test(a_job_may_write_nothing),
        cmocka_unit_test(a_rank_with_no_batches_needs_no_device),
        cmocka_unit_test(a_failure_in_any_stage_ends_it_with_that_message),
        cmocka_unit_test(the_observer_can_stop_it_while_a_batch_is_awaited),
    };
    return cmocka_run_group_tests(tests, start_one_rank, end_one_rank);
}
