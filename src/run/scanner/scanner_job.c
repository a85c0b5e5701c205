#include "run/scanner/scanner_job.h"

#include "core/checksum.h"
#include "core/observer.h"
#include "core/text.h"
#include "run/engine/job_report.h"
#include "run/info_text.h"
#include "run/scanner/scanner_slices.h"

struct scanner_run {
    struct job *job;
    struct scanner_input input;
    struct volume volume;
    struct scanner_reference reference;
    struct scanner_slices slices;
    struct sink sink;
};

/* Close the input's file even after failure. */
static status open_frames(struct observer *observer, const struct settings *settings,
                          const char *path, struct scanner_input *input, struct volume *volume) {
    const status result = scanner_input_open(observer, path, &settings->scan, input);
    if (result)
        return result;
    const struct scanner *scanner = &input->file.scanner;
    const double voxel = 1e3 * scanner->field_of_view / scanner->bins;
    *volume = (struct volume){.times = range_length(input->times),
                              .slices = scanner->planes,
                              .center = (scanner->bins - 1) / 2.0,
                              .voxel_size = voxel,
                              .slice_thickness = voxel};
    return sink_shape(settings, scanner->bins, scanner->bins, volume);
}

status scanner_info(struct observer *observer, const struct settings *settings, const char *path,
                    FILE *text, struct input_info *info) {
    struct scanner_input input = {0};
    struct volume volume;
    const struct scanner_file *file = &input.file;
    const status result = open_frames(observer, settings, path, &input, &volume);
    if (!result) {
        json_t *more = json_pack(
            "{s:o, s:s, s:I, s:I, s:o}", "path", json_from_text(path), "kind", "ring scanner",
            "reference_frames", (json_int_t)file->frames[ROLE_FLAT], "dark_frames",
            (json_int_t)file->frames[ROLE_DARK], "output", record_describe_volume(&volume));
        *info = (struct input_info){.output_bytes = volume_bytes(&volume),
                                    .json = json_merged(scanner_input_describe(&input), more)};
        if (text)
            info_print_scanner(text, file, &volume);
    }
    scanner_file_close(&input.file);
    return result;
}

static status list_inputs(const void *self, struct name_list *inputs) {
    const struct scanner_run *run = self;
    status result = inputs_add(inputs, run->input.file.path);
    for (int role = 0; role < ROLE_COUNT && !result; role++)
        result = stack_list_files(&run->input.file.stacks[role], inputs);
    return result ? result : inputs_add(inputs, run->job->settings->scan.scanner);
}

/* Collective. */
static status survey(struct scanner_run *run, const char *path) {
    struct job *job = run->job;
    status result = ranks_agree(
        job->ranks, open_frames(job->observer, job->settings, path, &run->input, &run->volume));
    if (!result)
        result = sink_name(&run->sink, job, path, "_rec.h5", list_inputs, run);
    if (result)
        return result;
    log_info(job->observer, "%s: %s of a ring scanner, in %s", path,
             text_counted(run->volume.times, "frame").text,
             text_counted(run->volume.slices, "plane").text);
    job_take_resources(job, job->ranks->rank < divide_up(volume_count(&run->volume), 2));
    return scanner_reference_measure(job, &run->input, &run->reference);
}

static uint64_t input_signature(const struct scanner_file *file) {
    uint64_t signature = hash_bytes(0, file->description, strlen(file->description));
    for (int role = 0; role < ROLE_COUNT; role++)
        signature = stack_signature(signature, &file->stacks[role], file->frames[role]);
    return signature;
}

/* Collective. */
static status open_output(struct scanner_run *run) {
    const uint64_t signature = run->job->ranks->rank == 0 ? input_signature(&run->input.file) : 0;
    scanner_slices_create(&run->input, &run->reference, &run->sink, &run->slices);
    const status result = sink_open(&run->sink, &run->volume, signature, true);
    if (run->sink.preview.runs_in_time)
        run->sink.preview.label_first = run->input.times.start;
    return result;
}

/* Collective. */
static status report(struct scanner_run *run) {
    const struct scanner_input *input = &run->input;
    const struct scanner *scanner = &input->file.scanner;
    const int64_t readings =
        volume_count(&run->volume) * range_length(input->projections) * scanner_detectors(scanner);
    json_t *steps = tally_sum_steps(run->job, &run->slices.tally);
    json_t *clamped = tally_sum_faults(run->job, &run->slices.tally, readings, false);
    json_t *common = sink_report(&run->sink, scanner_input_sweep_bytes(input, ROLE_PROJECTION));
    json_t *own = json_pack(
        "{s:o, s:o, s:{s:o, s:o}}", "compute_steps", steps, "clamped", clamped, "detectors", "dead",
        scanner_reference_list(&run->reference, scanner, DETECTOR_DEAD), "flickering",
        scanner_reference_list(&run->reference, scanner, DETECTOR_FLICKERING));
    return job_save_report(run->job, json_merged(common, own));
}

status scanner_job_run(struct job *job, const char *input) {
    struct scanner_run run = {.job = job};
    status result = survey(&run, input);
    job_end_phase(job, PHASE_OPEN);
    if (!result)
        result = open_output(&run);
    job_end_phase(job, PHASE_CREATE);
    if (!result)
        result = sink_fill(&run.sink);
    const char *caption =
        run.sink.preview.runs_in_time ? "plane 0, time runs down" : "the middle frame";
    result = sink_finish(&run.sink, result, caption);
    job_end_phase(job, PHASE_FINISH);
    if (!result)
        result = report(&run);
    scanner_slices_free(&run.slices);
    scanner_reference_free(&run.reference);
    sink_free(&run.sink);
    scanner_file_close(&run.input.file);
    return result;
}
