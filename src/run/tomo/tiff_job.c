#include "run/tomo/tiff_job.h"

#include "core/clock.h"
#include "core/observer.h"
#include "core/text.h"
#include "io/frames/tiff_frames.h"
#include "io/frames/workers.h"
#include "io/scan/geometry/geometry_record.h"
#include "io/scan/layouts/dxchange_write.h"
#include "io/scan/scan_file.h"
#include "io/scan/scan_output.h"
#include "io/scan/steps/scan_cone.h"
#include "io/text/angle_list.h"
#include "io/volume/volume_format.h"
#include "mpi/placement.h"

#include <ctype.h>
#include <stdlib.h>
#include <unistd.h>

struct conversion {
    struct tiff_frames frames[ROLE_COUNT];
    struct scan scan;
    struct described_geometry geometry;
    const struct job *job;
    const char *sources[ROLE_COUNT]; /* folders, patterns or files; NULL for a role with none */
    int64_t listed[ROLE_COUNT];      /* how many files each had at first */
};

static bool lists(const struct tiff_frames *frames, const char *path) {
    for (int64_t i = 0; i < frames->files.count; i++)
        if (strcmp(path_name(frames->files.names[i]), path_name(path)) == 0 &&
            path_same(frames->files.names[i], path))
            return true;
    return false;
}

/* Flats and darks may lie in the projections' folder. */
static void drop_calibration(struct conversion *conversion) {
    struct name_list *files = &conversion->frames[ROLE_PROJECTION].files;
    int64_t kept = 0;
    for (int64_t i = 0; i < files->count; i++) {
        if (lists(&conversion->frames[ROLE_FLAT], files->names[i]) ||
            lists(&conversion->frames[ROLE_DARK], files->names[i]))
            free(files->names[i]);
        else
            files->names[kept++] = files->names[i];
    }
    files->count = kept;
}

static int64_t last_number(const char *path) {
    const char *name = path_name(path);
    const char *at = name + strlen(name);
    while (at > name && !isdigit((unsigned char)at[-1]))
        at--;
    while (at > name && isdigit((unsigned char)at[-1]))
        at--;
    return strtoll(at, NULL, 10);
}

/* A lost file would shift every later angle. */
static void warn_of_missing_files(struct observer *observer, const struct name_list *files) {
    int64_t step = INT64_MAX;
    for (int64_t i = 1; i < files->count; i++)
        step = smaller(step, last_number(files->names[i]) - last_number(files->names[i - 1]));
    for (int64_t i = 1; i < files->count; i++) {
        if (last_number(files->names[i]) - last_number(files->names[i - 1]) != step) {
            log_warning(observer,
                        "the numbers jump between %s and %s. If files are missing, the angles are "
                        "not even; list them with --angles FILE",
                        files->names[i - 1], files->names[i]);
            return;
        }
    }
}

static status describe_role(struct observer *observer, struct conversion *conversion,
                            enum frame_role role) {
    struct tiff_frames *frames = &conversion->frames[role];
    struct scan *scan = &conversion->scan;
    status result = tiff_check_names(frames);
    if (!result)
        result = tiff_describe(observer, frames);
    scan->frames[role] = frames->count;
    scan->types[role] = frames->type;
    if (role == ROLE_PROJECTION) {
        scan->rows = frames->rows;
        scan->columns = frames->columns;
    }
    const bool fits = frames->rows == scan->rows && frames->columns == scan->columns;
    if (result || frames->count == 0 || fits)
        return result;
    return fail_input(
        "the %ss in %s have the shape %lld x %lld, but the projections have %lld x %lld",
        role_name(role), frames->files.names[0], (long long)frames->rows,
        (long long)frames->columns, (long long)scan->rows, (long long)scan->columns);
}

/* Some programs write MinIsWhite for counts that they merely show inverted, as on film. Flats are
 * brighter than projections, and those than darks, so any two of them tell which is meant. */
static status check_inversion(struct observer *observer, struct conversion *conversion) {
    struct tiff_frames *frames = conversion->frames;
    const struct tiff_frames *bright =
        &frames[frames[ROLE_FLAT].is_inverted ? ROLE_FLAT : ROLE_PROJECTION];
    const struct tiff_frames *dim =
        &frames[frames[ROLE_DARK].is_inverted ? ROLE_DARK : ROLE_PROJECTION];
    if (bright == dim || !bright->is_inverted || !dim->is_inverted) {
        for (int role = 0; role < ROLE_COUNT; role++)
            tiff_warn_of_inversion(observer, &frames[role]);
        return STATUS_OK;
    }
    double bright_mean = 0;
    double dim_mean = 0;
    status result = tiff_typical_value(bright, &bright_mean);
    if (!result)
        result = tiff_typical_value(dim, &dim_mean);
    if (result || bright_mean >= dim_mean)
        return result;
    log_warning(observer,
                "%s is marked MinIsWhite, but its values rise with the light, so the frames are "
                "taken as they are stored",
                bright->files.names[0]);
    for (int role = 0; role < ROLE_COUNT; role++)
        frames[role].rules.ignores_inversion = true;
    return STATUS_OK;
}

static status describe(struct observer *observer, const struct scan_request *request,
                       const char *input, struct conversion *conversion) {
    struct scan *scan = &conversion->scan;
    *scan = scan_as_requested(request);
    status result = scan_check_cone(scan);
    for (int role = 0; role < ROLE_COUNT && !result; role++) {
        conversion->sources[role] = role == ROLE_PROJECTION ? input : request->frames[role];
        if (conversion->sources[role])
            result = tiff_list(conversion->sources[role], &conversion->frames[role]);
        conversion->listed[role] = conversion->frames[role].files.count;
    }
    drop_calibration(conversion);
    const struct tiff_rules rules = {.ignores_orientation = request->has_flip,
                                     .mirrors_rows = request->flip & FLIP_ROWS,
                                     .mirrors_columns = request->flip & FLIP_COLUMNS};
    for (int role = 0; role < ROLE_COUNT && !result; role++) {
        conversion->frames[role].rules = rules;
        result = describe_role(observer, conversion, (enum frame_role)role);
    }
    if (!result)
        result = check_inversion(observer, conversion);
    const int64_t projections = scan->frames[ROLE_PROJECTION];
    int64_t count = projections;
    if (!result && projections < 2)
        return fail_input("%s has %s besides flats and darks; a scan needs at least 2", input,
                          text_counted(projections, "projection").text);
    if (!result && request->angles)
        result = angle_list_read(observer, request->angles, projections, &scan->angles, &count);
    if (!result && count != projections)
        return fail_input("%s has %lld projections but %lld angles (%s); give one for each, or "
                          "--angles FIRST:LAST",
                          input, (long long)projections, (long long)count, request->angles);
    return result ? result : geometry_record_prepare(request, scan, &conversion->geometry);
}

static void warn_of_omissions(struct observer *observer, const struct scan_request *request,
                              const struct conversion *conversion) {
    if (!request->angles || access(request->angles, F_OK) != 0)
        warn_of_missing_files(observer, &conversion->frames[ROLE_PROJECTION].files);
    if (!request->angles && !conversion->geometry.views)
        log_warning(observer,
                    "without --angles the scan has none, and a run will assume a half turn");
    if (!request->frames[ROLE_FLAT])
        log_warning(observer,
                    "without --flats the scan has none, and a run will need --flats, --white-level "
                    "or --input-kind");
}

static status create_file(const void *self, const char *path, int64_t offsets[ROLE_COUNT]) {
    const struct conversion *conversion = self;
    return dxchange_make(path, &conversion->scan, &conversion->geometry, offsets);
}

struct copy {
    const struct tiff_frames *frames;
    struct bulk_file *file;
};

static status write_frame(void *self, int64_t frame, const char *pixels) {
    const struct copy *copy = self;
    const int64_t bytes = tiff_frame_bytes(copy->frames);
    return bulk_write(copy->file, frame * bytes, pixels, bytes);
}

static status copy_file(const void *self, int64_t number, struct buffers *own) {
    struct copy copy = *(const struct copy *)self;
    const status result = scratch_reserve(&own->data, tiff_frame_bytes(copy.frames));
    return result ? result
                  : tiff_read_file(copy.frames, number, own->data.data, write_frame, &copy);
}

/* A scan that is still being taken or copied gains files, though none of them changes. */
static status check_same_files(const struct conversion *conversion, enum frame_role role) {
    struct tiff_frames now;
    status result = tiff_list(conversion->sources[role], &now);
    if (!result && now.files.count != conversion->listed[role])
        result =
            fail_run("the input %s went from %lld to %lld files during the run, so no output was "
                     "made; run again once it is complete and at rest",
                     conversion->sources[role], (long long)conversion->listed[role],
                     (long long)now.files.count);
    tiff_free(&now);
    return result;
}

static status copy_frames(const void *self, enum frame_role role, struct bulk_file *file) {
    const struct conversion *conversion = self;
    const struct job *job = conversion->job;
    const struct copy copy = {.frames = &conversion->frames[role], .file = file};
    const struct range own =
        placement_slab(copy.frames->files.count, 1, job->ranks->rank, job->ranks->size);
    const status result = workers_run(own, job->threads, copy_file, &copy);
    if (result || job->ranks->rank != 0)
        return result;
    return check_same_files(conversion, role);
}

static status list_inputs(const struct conversion *conversion, struct name_list *inputs) {
    status result = scan_request_list(&conversion->job->settings->scan, inputs);
    for (int role = 0; role < ROLE_COUNT; role++) {
        const struct name_list *files = &conversion->frames[role].files;
        for (int64_t i = 0; i < files->count && !result; i++)
            result = inputs_add(inputs, files->names[i]);
    }
    return result;
}

status tiff_job_run(struct job *job, const char *input, const char *output) {
    const struct ranks *ranks = job->ranks;
    const struct settings *settings = job->settings;
    job_take_cores(job);
    struct conversion conversion = {.job = job};
    const struct scan *scan = &conversion.scan;
    struct file_set files;
    status result = file_set_name(output, NULL, 0, settings->output.overwrite, &files);
    if (!result)
        result = volume_check_name(output);
    if (!result)
        result = describe(job->observer, &settings->scan, input, &conversion);
    if (!result && ranks->rank == 0)
        result = list_inputs(&conversion, &job->inputs);
    if (!result && ranks->rank == 0)
        result = job_check_paths(job, &(struct written_file){.noun = "output", .path = output}, 1);
    files.inputs = &job->inputs;
    result = ranks_agree(ranks, result);
    if (!result) {
        warn_of_omissions(job->observer, &settings->scan, &conversion);
        const struct scan_output request = {.scan = scan,
                                            .sync = settings->output.sync,
                                            .create = create_file,
                                            .fill = copy_frames,
                                            .self = &conversion};
        result = scan_output_write(job->observer, ranks, &files, &request);
    }
    if (!result)
        log_info(job->observer, "wrote %s: %lld projections of %lld x %lld, %s, %s, %s, in %.2f s",
                 output, (long long)scan->frames[ROLE_PROJECTION], (long long)scan->rows,
                 (long long)scan->columns, text_counted(scan->frames[ROLE_FLAT], "flat").text,
                 text_counted(scan->frames[ROLE_DARK], "dark").text,
                 text_from_bytes(scan_output_bytes(scan)).text, clock_seconds() - job->started);
    file_set_release(&files);
    for (int role = 0; role < ROLE_COUNT; role++)
        tiff_free(&conversion.frames[role]);
    scan_free_lists(&conversion.scan);
    described_geometry_free(&conversion.geometry);
    return result;
}
