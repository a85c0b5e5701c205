#include "run/make_scan/phantom_job.h"

#include "core/clock.h"
#include "core/observer.h"
#include "core/text.h"
#include "io/frames/workers.h"
#include "io/scan/geometry/geometry_check.h"
#include "io/scan/geometry/geometry_record.h"
#include "io/scan/phantom_file.h"
#include "io/scan/scan_file.h"
#include "io/scan/scan_output.h"
#include "io/scan/steps/scan_checks.h"
#include "io/text/angle_list.h"
#include "mpi/placement.h"
#include "tomo/prepare/preparer.h"
#include "tomo/simulate/phantom.h"

#include <stdio.h>
#include <stdlib.h>

static const int64_t piece_bytes = 4 * MEBIBYTE;

struct simulation {
    const struct job *job;
    struct phantom phantom;
    struct described_geometry described;
    double *given_angles; /* before --reverse; NULL with free views */
};

/* A helix makes as many turns as the projections sample well, but at least two, and travels no
 * more than four times the detector's height. */
static double usual_turns(const struct scan *scan, const struct geometry_request *terms) {
    if (terms->pitch == 0)
        return scan_is_cone(scan) || terms->laminography != 0 ? 1 : 0.5;
    const double height =
        (double)scan->rows * scan_pixel_aspect(scan) * scan_voxel_size(scan) / 1e3;
    const double sampled = (double)scan->frames[ROLE_PROJECTION] / (double)scan->columns;
    return fmax(2, floor(fmin(sampled, 4 * height / fabs(terms->pitch))));
}

static status choose_angles(const struct scan_request *request, struct simulation *simulation) {
    struct scan *scan = &simulation->phantom.scan;
    const int64_t projections = scan->frames[ROLE_PROJECTION];
    char usual[64];
    const double arc = 360 * usual_turns(scan, &request->geometry);
    snprintf(usual, sizeof usual, "0:%.17g", arc - arc / (double)projections);
    int64_t count = 0;
    const status result =
        angle_list_read(simulation->job->observer, request->angles ? request->angles : usual,
                        projections, &simulation->given_angles, &count);
    if (result)
        return result;
    if (count != projections)
        return fail_input("%s has %lld angles for %lld projections", request->angles,
                          (long long)count, (long long)projections);
    scan->angles = memory_zeroed(count, sizeof *scan->angles);
    if (!scan->angles)
        return fail_memory("the angles");
    memcpy(scan->angles, simulation->given_angles, (size_t)count * sizeof *scan->angles);
    return STATUS_OK;
}

static status choose_center(const struct settings *settings, const struct simulation *simulation,
                            double *center) {
    const struct described_geometry *described = &simulation->described;
    const double last = (double)described->columns - 1;
    *center = settings->reconstruction.center[0];
    if (isnan(*center)) {
        *center = described->views ? last / 2 : round(51.7 * last) / 100;
        return STATUS_OK;
    }
    if (described->views)
        return geometry_refuse_beside_views("--center", geometry_request_views(&described->terms));
    if (settings->reconstruction.center[1] != *center)
        return fail_input("a phantom's --center takes one column; --roll DEG tilts its axis");
    if (*center < 0 || *center > last)
        return fail_input("--center %g is outside the columns, 0 to %g", *center, last);
    return STATUS_OK;
}

static status choose_geometry(const struct settings *settings, struct simulation *simulation) {
    struct described_geometry *described = &simulation->described;
    struct scan *scan = &simulation->phantom.scan;
    double center = 0;
    status result = geometry_record_prepare(&settings->scan, scan, described);
    if (!result)
        result = scan_check_cone(scan);
    if (!result)
        result = choose_center(settings, simulation, &center);
    if (!result && !described->views)
        result = choose_angles(&settings->scan, simulation);
    const struct geometry_choice whole = described_geometry_whole(described);
    if (!result)
        result = described_geometry_apply(described, &whole, scan);
    if (!result)
        simulation->phantom.geometry = geometry_of_scan(scan, center, 1, 1);
    return result;
}

static status describe(const struct settings *settings, struct simulation *simulation) {
    struct phantom *phantom = &simulation->phantom;
    const struct phantom_settings *asked = &settings->phantom;
    const int64_t cube[3] = {asked->size, asked->size, asked->size};
    const int64_t *shape = asked->shape[0] > 0 ? asked->shape : cube;
    if (asked->shape[0] > 0 && asked->given.size)
        return fail_input("give --size or --shape, not both");
    if (shape[0] < 2 || shape[0] > SCAN_MOST_FRAMES || shape[1] > SCAN_MOST_ROWS ||
        shape[2] > SCAN_MOST_COLUMNS)
        return fail_input("a phantom has 2 to %d projections, and at most %d rows and %d columns",
                          SCAN_MOST_FRAMES, SCAN_MOST_ROWS, SCAN_MOST_COLUMNS);
    const enum sample_type type = asked->type == 0 ? SAMPLE_UINT16 : SAMPLE_FLOAT32;
    if (type == SAMPLE_UINT16 && asked->photons > 58000)
        return fail_input(
            "--photons %g would saturate uint16; give at most 58000, or --dtype float32",
            asked->photons);
    *phantom = (struct phantom){.scan = scan_as_requested(&settings->scan),
                                .photons = asked->photons,
                                .noisy = asked->noise,
                                .has_zingers = settings->cleaning.zingers,
                                .stripes = (float)asked->stripes,
                                .seed = (uint32_t)asked->seed};
    phantom->scan.rows = shape[1];
    phantom->scan.columns = shape[2];
    phantom->scan.frames[ROLE_PROJECTION] = shape[0];
    phantom->scan.frames[ROLE_FLAT] = asked->flats;
    phantom->scan.frames[ROLE_DARK] = asked->darks;
    for (int role = 0; role < ROLE_COUNT; role++)
        phantom->scan.types[role] = type;
    const status result = choose_geometry(settings, simulation);
    if (result)
        return result;
    double spread = 0;
    if (paganin_spread(&phantom->scan, settings->cleaning.delta_beta, &spread))
        return fail_input("--delta-beta needs %s", status_message());
    phantom->fringes = (float)(spread / (4 * PI * PI));
    phantom->bodies = bodies_place(&phantom->geometry, (enum phantom_object)asked->object);
    return STATUS_OK;
}

static int64_t line_bytes(const struct scan *scan) {
    return larger(1, scan->columns * sample_bytes(scan->types[ROLE_PROJECTION]));
}

static status create_file(const void *self, const char *path, int64_t offsets[ROLE_COUNT]) {
    const struct simulation *simulation = self;
    const struct phantom *phantom = &simulation->phantom;
    const struct phantom_truth truth = {.center = phantom->geometry.orbit.center,
                                        .central_row = phantom->geometry.orbit.central_row,
                                        .bodies = (const double *)phantom->bodies.list,
                                        .body_count = phantom->bodies.count,
                                        .field_count = sizeof(struct body) / sizeof(double),
                                        .fields = body_fields};
    struct scan as_given = phantom->scan;
    if (simulation->given_angles)
        as_given.angles = simulation->given_angles;
    return phantom_file_create(path, &as_given, &simulation->described, &truth, offsets);
}

struct writing {
    const struct phantom *phantom;
    enum frame_role role;
    struct bulk_file *file;
};

/* Makes the lines that the piece touches, and writes the piece. */
static status write_piece(const void *self, int64_t piece, struct buffers *own) {
    const struct writing *writing = self;
    const struct phantom *phantom = writing->phantom;
    struct bulk_file *file = writing->file;
    struct scratch *scratch = &own->data;
    const int64_t start = piece * piece_bytes;
    const struct scan *scan = &phantom->scan;
    const int64_t line = line_bytes(scan);
    const int64_t work_bytes = PHANTOM_WORK_ROWS * scan->columns * (int64_t)sizeof(float);
    const int64_t stop = smaller(start + piece_bytes, file->bytes);
    const status result =
        scratch_reserve(scratch, work_bytes + smaller(piece_bytes, file->bytes) + 2 * line);
    if (result)
        return result;
    const int64_t rows = larger(1, scan->rows);
    char *lines = scratch->data + work_bytes;
    for (int64_t i = start / line; i * line < stop; i++)
        phantom_row(phantom, writing->role, i / rows, i % rows, (float *)scratch->data,
                    lines + (i - start / line) * line);
    return bulk_write(file, start, lines + start % line, stop - start);
}

static status write_frames(const void *self, enum frame_role role, struct bulk_file *file) {
    const struct simulation *simulation = self;
    const struct ranks *ranks = simulation->job->ranks;
    const struct range own =
        placement_slab(divide_up(file->bytes, piece_bytes), 1, ranks->rank, ranks->size);
    const struct writing writing = {.phantom = &simulation->phantom, .role = role, .file = file};
    return workers_run(own, simulation->job->threads, write_piece, &writing);
}

status phantom_job_run(struct job *job, const char *path) {
    const struct ranks *ranks = job->ranks;
    const struct settings *settings = job->settings;
    job_take_cores(job);
    struct simulation simulation = {.job = job};
    const struct scan *scan = &simulation.phantom.scan;
    struct file_set files;
    status result = file_set_name(path, NULL, 0, settings->output.overwrite, &files);
    if (!result)
        result = describe(settings, &simulation);
    if (!result)
        result = scan_request_list(&settings->scan, &job->inputs);
    if (!result)
        result = job_check_paths(job, &(struct written_file){.noun = "output", .path = path}, 1);
    files.inputs = &job->inputs;
    result = ranks_agree(ranks, result);
    const struct scan_output request = {.scan = scan,
                                        .sync = settings->output.sync,
                                        .create = create_file,
                                        .fill = write_frames,
                                        .self = &simulation};
    if (!result)
        result = scan_output_write(job->observer, ranks, &files, &request);
    if (!result)
        log_info(
            job->observer,
            "wrote %s: %lld projections of %lld x %lld with the axis at column %g, %s, in %.2f s",
            path, (long long)scan->frames[ROLE_PROJECTION], (long long)scan->rows,
            (long long)scan->columns, simulation.phantom.geometry.orbit.center,
            text_from_bytes(scan_output_bytes(scan)).text, clock_seconds() - job->started);
    file_set_release(&files);
    scan_free_lists(&simulation.phantom.scan);
    described_geometry_free(&simulation.described);
    free(simulation.given_angles);
    return result;
}
