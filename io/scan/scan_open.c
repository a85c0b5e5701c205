#include "io/scan/scan_open.h"

#include "core/text.h"
#include "io/frames/stack_gaps.h"
#include "io/scan/folder/folder_scan.h"
#include "io/scan/foreign_scan.h"
#include "io/scan/lab/lab_kind.h"
#include "io/scan/layouts/hdf5_scan.h"
#include "io/scan/layouts/scan_layout.h"
#include "io/scan/scan_file.h"
#include "io/scan/scan_quantities.h"
#include "io/scan/steps/scan_angles.h"
#include "io/scan/steps/scan_checks.h"
#include "io/scan/steps/scan_exposure.h"
#include "io/scan/steps/scan_file_angles.h"
#include "io/scan/steps/scan_frames.h"
#include "io/scan/steps/scan_geometry.h"
#include "io/scan/steps/scan_mirror.h"
#include "io/scan/steps/scan_selection.h"
#include "io/scan/steps/scan_unused.h"

#include <assert.h>
#include <stdlib.h>

/* The first that recognises a path opens it. */
static const struct scan_kind *const kinds[] = {&lab_scan_kind, &foreign_scan_kind,
                                                &folder_scan_kind, &hdf5_scan_kind};

static const struct scan_kind *kind_of(const char *path) {
    for (size_t i = 0; i + 1 < COUNT_OF(kinds); i++)
        if (kinds[i]->recognises(path))
            return kinds[i];
    return kinds[COUNT_OF(kinds) - 1];
}

static status open_frames(const struct scan_kind *kind, struct scan_opening *opening) {
    scan_take_given_quantities(opening->request, opening->file);
    status result = scan_check_request(opening->request);
    if (!result)
        result = kind->open(opening);
    if (result)
        return result;
    if (opening->layout->name)
        opening->file->layout = opening->layout->name;
    result = scan_open_frames(opening);
    if (!result)
        result = scan_select(opening->request, opening->file);
    if (!result)
        result = scan_choose_mirroring(opening);
    return result ? result : scan_find_file_angles(opening);
}

static status open_parts(struct scan_opening *opening) {
    status result = open_frames(kind_of(opening->file->path), opening);
    if (!result)
        result = scan_choose_geometry(opening);
    if (!result)
        result = scan_choose_exposure(opening);
    if (!result)
        scan_warn_of_unused(opening);
    return result;
}

static struct scan_opening begin_opening(struct observer *observer, const char *path,
                                         const struct scan_request *request,
                                         struct scan_file *file) {
    assert(observer && path && request);
    *file = (struct scan_file){
        .observer = observer, .path = path, .scan = {.kind = (enum input_kind)request->kind}};
    return (struct scan_opening){.handle = H5I_INVALID_HID, .request = request, .file = file};
}

static void end_opening(struct scan_opening *opening) {
    h5_close(opening->handle);
    for (int role = 0; role < ROLE_COUNT; role++)
        role_files_free(&opening->files[role]);
    series_order_free(&opening->order);
    name_list_free(&opening->other_logs);
}

static void warn_of_unmapped_pixels(const struct scan_file *file) {
    /* Counts of 0 are at or below the dark, and so filled in. That also hides the darks' own gaps.
     */
    const bool are_counts = file->scan.kind == INPUT_COUNTS;
    const bool projections_have_gaps = file->stacks[ROLE_PROJECTION].gap_count > 0;
    for (int role = 0; role < ROLE_COUNT; role++) {
        const struct picks used[3] = {file->frames[role], picks_of_range(file->rows),
                                      picks_of_range(file->columns)};
        const bool mends_zero = are_counts && (role != ROLE_DARK || projections_have_gaps);
        stack_warn_of_gaps(file->observer, file->path, &file->stacks[role], used, mends_zero);
    }
}

static status open_scan(struct scan_opening *opening) {
    struct scan_file *file = opening->file;
    const status result = open_parts(opening);
    end_opening(opening);
    if (result)
        return result;
    scan_file_update(file);
    warn_of_unmapped_pixels(file);
    scan_warn_of_no_darks(file);
    return STATUS_OK;
}

status scan_file_open(struct observer *observer, const char *path,
                      const struct scan_request *request, struct scan_file *file) {
    struct scan_opening opening = begin_opening(observer, path, request, file);
    return open_scan(&opening);
}

status scan_file_open_bare(struct observer *observer, const char *path,
                           const struct scan_request *request, struct scan_file *file) {
    struct scan_opening opening = begin_opening(observer, path, request, file);
    opening.is_for_copy = true;
    return open_scan(&opening);
}

/* `open` runs on rank 0, and then on the others with the headers that it has read. */
static status open_in_turn(const struct ranks *ranks, struct scan_opening *opening,
                           status (*open)(struct scan_opening *opening)) {
    struct shared_headers headers = {.are_received = ranks->rank != 0};
    opening->headers = &headers;
    status result = ranks_agree(ranks, ranks->rank == 0 ? open(opening) : STATUS_OK);
    if (!result)
        result = ranks_broadcast_copy(ranks, &headers.data, &headers.bytes);
    if (!result && ranks->rank != 0)
        result = open(opening);
    opening->headers = NULL;
    free(headers.data);
    return ranks_agree(ranks, result);
}

status scan_file_open_together(struct observer *observer, const struct ranks *ranks,
                               const char *path, const struct scan_request *request,
                               struct scan_file *file) {
    struct scan_opening opening = begin_opening(observer, path, request, file);
    const bool has_many_files = ranks->rank == 0 && kind_of(path) != &hdf5_scan_kind;
    if (ranks_any(ranks, has_many_files))
        return open_in_turn(ranks, &opening, open_scan);
    return ranks_agree(ranks, open_scan(&opening));
}

static status open_stored(struct scan_opening *opening) {
    const struct scan_request *request = opening->request;
    const bool is_foreign = foreign_scan_is(opening->file->path);
    status result = open_frames(is_foreign ? &foreign_scan_kind : &folder_scan_kind, opening);
    const bool has_angles = request->angles || opening->file->scan.angles;
    if (!result && has_angles)
        result = scan_choose_angles(opening);
    if (!result)
        result = scan_choose_exposure(opening);
    end_opening(opening);
    if (!result)
        scan_file_update(opening->file);
    return result;
}

status scan_file_open_stored(struct observer *observer, const struct ranks *ranks, const char *path,
                             const struct scan_request *request, struct scan_file *file) {
    struct scan_opening opening = begin_opening(observer, path, request, file);
    opening.is_for_copy = true;
    return open_in_turn(ranks, &opening, open_stored);
}
