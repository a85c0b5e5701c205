#include "io/scan/scan_open.h"

#include "core/text.h"
#include "io/frames/stack_gaps.h"
#include "io/scan/lab/lab_kind.h"
#include "io/scan/layouts/hdf5_scan.h"
#include "io/scan/layouts/scan_layout.h"
#include "io/scan/scan_file.h"
#include "io/scan/scan_quantities.h"
#include "io/scan/steps/scan_exposure.h"
#include "io/scan/steps/scan_frames.h"
#include "io/scan/steps/scan_geometry.h"
#include "io/scan/steps/scan_levels.h"
#include "io/scan/steps/scan_mirror.h"
#include "io/scan/steps/scan_selection.h"
#include "io/scan/steps/scan_unused.h"

#include <assert.h>

static status check_request(const struct scan_request *request) {
    if (request->theta && request->angles)
        return fail_input("give --theta or --angles, not both");
    for (int role = ROLE_FLAT; role < ROLE_COUNT; role++)
        if (request->frames[role] && request->kind != INPUT_COUNTS)
            return fail_input(
                "--%ss does not apply to projections that --input-kind calls corrected",
                role_name((enum frame_role)role));
    if (request->flat_exposure > 0 &&
        (request->kind != INPUT_COUNTS || request->has_level[ROLE_FLAT]))
        return fail_input("--flat-exposure applies only to flats, and %s leaves none",
                          request->kind != INPUT_COUNTS ? "--input-kind" : "--white-level");
    return scan_check_levels(request);
}

/* The first that recognises a path opens it. */
static const struct scan_kind *const kinds[] = {&lab_scan_kind, &hdf5_scan_kind};

static const struct scan_kind *kind_of(const char *path) {
    for (size_t i = 0; i + 1 < COUNT_OF(kinds); i++)
        if (kinds[i]->recognises(path))
            return kinds[i];
    return kinds[COUNT_OF(kinds) - 1];
}

static status open_parts(struct scan_opening *opening) {
    status result = kind_of(opening->file->path)->open(opening);
    if (result)
        return result;
    opening->file->layout = opening->layout->name;
    result = scan_open_frames(opening);
    if (!result)
        result = scan_select(opening->request, opening->file);
    if (!result)
        result = scan_choose_mirroring(opening);
    if (!result)
        result = scan_choose_geometry(opening);
    if (!result)
        result = scan_choose_exposure(opening);
    if (!result)
        scan_warn_of_unused(opening);
    return result;
}

static void end_opening(struct scan_opening *opening) {
    h5_close(opening->handle);
    for (int role = 0; role < ROLE_COUNT; role++)
        role_files_free(&opening->files[role]);
    series_order_free(&opening->order);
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

status scan_file_open(struct observer *observer, const char *path,
                      const struct scan_request *request, struct scan_file *file) {
    assert(observer && path && request);
    *file = (struct scan_file){
        .observer = observer, .path = path, .scan = {.kind = (enum input_kind)request->kind}};
    struct scan_opening opening = {.handle = H5I_INVALID_HID, .request = request, .file = file};
    scan_take_given_quantities(request, file);
    status result = check_request(request);
    if (result)
        return result;
    result = open_parts(&opening);
    end_opening(&opening);
    if (result)
        return result;
    scan_file_update(file);
    warn_of_unmapped_pixels(file);
    /* Frames that were scaled to a white level have had their dark taken off. */
    if (file->scan.kind == INPUT_COUNTS && file->scan.frames[ROLE_DARK] == 0 &&
        !file->has_level[ROLE_FLAT])
        log_warning(observer,
                    "%s has no darks; taking them as 0. --darks or --dark-level gives them", path);
    return STATUS_OK;
}
