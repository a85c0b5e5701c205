#include "run/make_scan/copy_job.h"

#include "core/clock.h"
#include "core/text.h"
#include "io/frames/files/frame_files.h"
#include "io/frames/stack_read.h"
#include "io/frames/workers.h"
#include "io/scan/geometry/geometry_record.h"
#include "io/scan/lab/lab_vendors.h"
#include "io/scan/layouts/dxchange_write.h"
#include "io/scan/scan_open.h"
#include "io/scan/scan_output.h"
#include "io/scan/steps/scan_checks.h"
#include "io/volume/volume_format.h"
#include "mpi/placement.h"

struct conversion {
    const struct job *job;
    struct scan_file file;
    struct scan scan; /* as it is written; it borrows the file's angles */
    struct described_geometry geometry;
    int64_t listed[ROLE_COUNT]; /* on rank 0: how many files each role's source had at first */
};

/* The folder, pattern or file that the user names for the role; or NULL. */
static const char *source_of(const struct job *job, const char *input, enum frame_role role) {
    return role == ROLE_PROJECTION ? input : job->settings->scan.frames[role];
}

static int64_t count_files(const char *source) {
    struct name_list names = {0};
    const int64_t count = source && !frame_files_list(source, &names) ? names.count : 0;
    name_list_free(&names);
    return count;
}

static status describe(const struct scan_request *request, struct conversion *conversion) {
    const struct scan *stored = &conversion->file.scan;
    struct scan *scan = &conversion->scan;
    *scan = scan_as_requested(request);
    scan->pixel_size = stored->pixel_size;
    scan->energy = stored->energy;
    scan->distance = stored->distance;
    scan->rows = stored->rows;
    scan->columns = stored->columns;
    scan->angles = geometry_request_views(&request->geometry) ? NULL : stored->angles;
    memcpy(scan->frames, stored->frames, sizeof scan->frames);
    memcpy(scan->types, stored->types, sizeof scan->types);
    const status result = scan_check_cone(scan);
    return result ? result : geometry_record_prepare(request, scan, &conversion->geometry);
}

static void warn_of_omissions(struct observer *observer, const struct conversion *conversion) {
    const struct scan *stored = &conversion->file.scan;
    if (lab_is_scan(conversion->file.path))
        log_warning(observer,
                    "the copy keeps nothing of the scanner's description in %s, such as its cone "
                    "beam; `recon_mpi %s` reads all of it, and needs no copy",
                    conversion->file.path, conversion->file.path);
    if (!stored->angles && !conversion->geometry.views)
        log_warning(observer,
                    "without --angles the scan has none, and a run will assume a half turn");
    if (stored->frames[ROLE_FLAT] == 0)
        log_warning(observer,
                    "without --flats the scan has none, and a run will need --flats, --white-level "
                    "or --input-kind");
    if (stored->flat_series > 1)
        log_warning(observer, "the copy does not say when each flat was taken, so a run will "
                              "average them all; on the files themselves it interpolates");
    if (stored->flat_exposure > 0)
        log_warning(observer,
                    "the copy does not keep the exposures, so a run will need --flat-exposure %g",
                    stored->flat_exposure);
}

static status create_file(const void *self, const char *path, int64_t offsets[ROLE_COUNT]) {
    const struct conversion *conversion = self;
    return dxchange_make(path, &conversion->scan, &conversion->geometry, offsets);
}

struct copy {
    const struct scan_file *from;
    enum frame_role role;
    struct bulk_file *to;
};

static status copy_frame(const void *self, int64_t frame, struct buffers *own) {
    const struct copy *copy = self;
    const struct scan *scan = &copy->from->scan;
    const struct picks picks[3] = {picks_part(&copy->from->frames[copy->role], frame, 1),
                                   {.count = scan->rows},
                                   {.count = scan->columns}};
    const int64_t bytes = scan->rows * scan->columns * sample_bytes(scan->types[copy->role]);
    status result = scratch_reserve(&own->data, bytes);
    if (!result)
        result = stack_read(&copy->from->stacks[copy->role], picks, &own->reader, own->data.data);
    return result ? result : bulk_write(copy->to, frame * bytes, own->data.data, bytes);
}

/* A scan that is still being taken or copied gains files, though none of them changes. */
static status check_same_files(const struct conversion *conversion, enum frame_role role) {
    const char *source = source_of(conversion->job, conversion->file.path, role);
    const long long now = count_files(source);
    if (now == conversion->listed[role])
        return STATUS_OK;
    return fail_run("the input %s went from %lld to %lld files during the run, so no output was "
                    "made; run again once it is complete and at rest",
                    source, (long long)conversion->listed[role], now);
}

static status copy_frames(const void *self, enum frame_role role, struct bulk_file *file) {
    const struct conversion *conversion = self;
    const struct job *job = conversion->job;
    const struct copy copy = {.from = &conversion->file, .role = role, .to = file};
    const struct range own =
        placement_slab(conversion->scan.frames[role], 1, job->ranks->rank, job->ranks->size);
    const status result = workers_run(own, job->threads, copy_frame, &copy);
    if (result || job->ranks->rank != 0)
        return result;
    return check_same_files(conversion, role);
}

static status check_paths(struct job *job, const struct scan_file *file, const char *output) {
    status result = scan_file_list(file, &job->inputs);
    if (!result)
        result = scan_request_list(&job->settings->scan, &job->inputs);
    if (result)
        return result;
    return job_check_paths(job, &(struct written_file){.noun = "output", .path = output}, 1);
}

/* Collective. */
static status open_input(struct job *job, const char *input, const char *output,
                         struct conversion *conversion) {
    const struct scan_request *request = &job->settings->scan;
    for (enum frame_role role = ROLE_PROJECTION; role < ROLE_COUNT && job->ranks->rank == 0; role++)
        conversion->listed[role] = count_files(source_of(job, input, role));
    status result =
        scan_file_open_stored(job->observer, job->ranks, input, request, &conversion->file);
    if (!result)
        result = describe(request, conversion);
    if (!result && job->ranks->rank == 0)
        result = check_paths(job, &conversion->file, output);
    return ranks_agree(job->ranks, result);
}

status copy_job_run(struct job *job, const char *input, const char *output) {
    const struct settings *settings = job->settings;
    job_take_cores(job);
    struct conversion conversion = {.job = job};
    const struct scan *scan = &conversion.scan;
    struct file_set files;
    status result = file_set_name(output, NULL, 0, settings->output.overwrite, &files);
    files.inputs = &job->inputs;
    result = ranks_agree(job->ranks, result ? result : volume_check_name(output));
    if (!result)
        result = open_input(job, input, output, &conversion);
    if (!result) {
        warn_of_omissions(job->observer, &conversion);
        const struct scan_output request = {.scan = scan,
                                            .sync = settings->output.sync,
                                            .create = create_file,
                                            .fill = copy_frames,
                                            .self = &conversion};
        result = scan_output_write(job->observer, job->ranks, &files, &request);
    }
    if (!result)
        log_info(job->observer, "wrote %s: %lld projections of %lld x %lld, %s, %s, %s, in %.2f s",
                 output, (long long)scan->frames[ROLE_PROJECTION], (long long)scan->rows,
                 (long long)scan->columns, text_counted(scan->frames[ROLE_FLAT], "flat").text,
                 text_counted(scan->frames[ROLE_DARK], "dark").text,
                 text_from_bytes(scan_output_bytes(scan)).text, clock_seconds() - job->started);
    file_set_release(&files);
    scan_file_close(&conversion.file);
    described_geometry_free(&conversion.geometry);
    return result;
}
