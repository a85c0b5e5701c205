#include "run/phantom_job.h"

#include "core/clock.h"
#include "core/log.h"
#include "core/text.h"
#include "io/angle_list.h"
#include "io/phantom_file.h"
#include "mpi/placement.h"
#include "tomo/phantom.h"

#include <stdio.h>
#include <stdlib.h>

static const int64_t piece_bytes = 4 * MEBIBYTE;

static status describe(const struct settings *settings, struct phantom *phantom) {
    const struct phantom_settings *asked = &settings->phantom;
    const int64_t cube[3] = {asked->size, asked->size, asked->size};
    const int64_t *shape = asked->shape[0] > 0 ? asked->shape : cube;
    if (asked->shape[0] > 0 && json_object_get(settings->asked, "size"))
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
    *phantom = (struct phantom){.scan = {.rows = shape[1],
                                         .columns = shape[2],
                                         .frames = {shape[0], asked->flats, asked->darks},
                                         .types = {type, type, type},
                                         .pixel_size = settings->scan.pixel_size},
                                .center = settings->center,
                                .photons = asked->photons,
                                .noisy = asked->noise,
                                .seed = (uint32_t)asked->seed};
    if (isnan(phantom->center))
        phantom->center = round(51.7 * (double)(shape[2] - 1)) / 100;
    if (phantom->center < 0 || phantom->center > (double)shape[2] - 1)
        return fail_input("--center %g is outside the columns, 0 to %lld", phantom->center,
                          (long long)shape[2] - 1);
    phantom_place_bodies(phantom, (enum phantom_object)asked->object);

    char half_turn[64];
    snprintf(half_turn, sizeof half_turn, "0:%.17g", 180 - 180 / (double)shape[0]);
    int64_t count = 0;
    const status result = angle_list_read(settings->scan.angles ? settings->scan.angles : half_turn,
                                          shape[0], &phantom->scan.angles, &count);
    if (!result && count != shape[0])
        return fail_input("%s has %lld angles for %lld projections", settings->scan.angles,
                          (long long)count, (long long)shape[0]);
    return result;
}

static int64_t line_bytes(const struct scan *scan) {
    return larger(1, scan->columns * sample_bytes(scan->types[ROLE_PROJECTION]));
}

static int64_t role_bytes(const struct scan *scan, int role) {
    return scan->frames[role] * scan->rows * line_bytes(scan);
}

static int64_t scan_bytes(const struct scan *scan) {
    return role_bytes(scan, ROLE_PROJECTION) + role_bytes(scan, ROLE_FLAT) +
           role_bytes(scan, ROLE_DARK);
}

static status create_file(const struct phantom *phantom, struct claim *claim,
                          int64_t offsets[ROLE_COUNT]) {
    const struct phantom_truth truth = {phantom->center, (const double *)phantom->bodies,
                                        phantom->body_count, sizeof(struct body) / sizeof(double),
                                        phantom_body_fields};
    status result = claim_check(claim->path, claim->overwrite);
    if (!result)
        result = claim_take(claim);
    if (!result)
        result = file_truncate(claim->descriptor, claim->partial);
    if (!result)
        result = file_system_check_room(claim->partial, scan_bytes(&phantom->scan) + MEBIBYTE / 16,
                                        claim->path);
    if (!result)
        result = phantom_file_create(claim->partial, &phantom->scan, &truth, offsets);
    return result ? result
                  : bulk_reserve(claim->partial,
                                 offsets[ROLE_DARK] + role_bytes(&phantom->scan, ROLE_DARK));
}

/* Makes the lines that the piece touches, and writes the piece. */
static status write_piece(const struct phantom *phantom, enum frame_role role, int64_t start,
                          struct bulk_file *file, struct scratch *scratch) {
    const struct scan *scan = &phantom->scan;
    const int64_t line = line_bytes(scan);
    const int64_t work_bytes = scan->columns * (int64_t)sizeof(float);
    const int64_t stop = smaller(start + piece_bytes, file->bytes);
    const status result =
        scratch_reserve(scratch, work_bytes + smaller(piece_bytes, file->bytes) + 2 * line);
    if (result)
        return result;
    const int64_t rows = larger(1, scan->rows);
    char *lines = scratch->data + work_bytes;
    for (int64_t i = start / line; i * line < stop; i++)
        phantom_row(phantom, role, i / rows, i % rows, (float *)scratch->data,
                    lines + (i - start / line) * line);
    return bulk_write(file, start, lines + start % line, stop - start);
}

static status write_frames(const struct ranks *ranks, const struct phantom *phantom,
                           enum frame_role role, struct bulk_file *file, int threads) {
    const struct range own = placement_slab(file->bytes, piece_bytes, ranks->rank, ranks->size);
    struct failure failure = {0};
#pragma omp parallel num_threads(threads)
    {
        struct scratch scratch = {0};
#pragma omp for schedule(dynamic)
        for (int64_t start = own.start; start < own.stop; start += piece_bytes)
            if (!failure_happened(&failure))
                failure_record(&failure, write_piece(phantom, role, start, file, &scratch));
        scratch_free(&scratch);
    }
    return failure_adopt(&failure);
}

status phantom_job_run(struct job *job, const char *path) {
    const struct ranks *ranks = job->ranks;
    const struct settings *settings = job->settings;
    job_take_cores(job);
    struct phantom phantom = {0};
    struct claim claim;
    int64_t offsets[ROLE_COUNT] = {0};
    status result = claim_name(path, settings->output.overwrite, &claim);
    if (!result)
        result = describe(settings, &phantom);
    if (!result && ranks->rank == 0)
        result = create_file(&phantom, &claim, offsets);
    result = ranks_agree(ranks, result);
    ranks_broadcast(ranks, offsets, sizeof offsets);
    for (int role = 0; role < ROLE_COUNT && !result; role++) {
        struct bulk_file file;
        result = bulk_open(claim.partial, offsets[role], role_bytes(&phantom.scan, role), true,
                           settings->output.sync, &file);
        if (!result)
            result = write_frames(ranks, &phantom, (enum frame_role)role, &file, job->threads);
        const status closed = bulk_close(&file, !result);
        result = ranks_agree(ranks, result ? result : closed);
    }
    if (!result)
        result = ranks_agree(ranks, ranks->rank == 0 ? claim_publish(&claim, settings->output.sync)
                                                     : STATUS_OK);
    const struct scan *scan = &phantom.scan;
    if (!result)
        log_info(
            "wrote %s: %lld projections of %lld x %lld with the axis at column %g, %s, in %.2f s",
            path, (long long)scan->frames[ROLE_PROJECTION], (long long)scan->rows,
            (long long)scan->columns, phantom.center, text_from_bytes(scan_bytes(scan)).text,
            clock_seconds() - job->started);
    claim_release(&claim);
    free(phantom.scan.angles);
    return result;
}
