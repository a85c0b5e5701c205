#include "io/scan/scan_open.h"

#include "core/text.h"
#include "io/file/files.h"
#include "io/frames/stack_gaps.h"
#include "io/frames/tiff_frames.h"
#include "io/hdf5/h5_read.h"
#include "io/scan/layouts/als.h"
#include "io/scan/layouts/dxchange.h"
#include "io/scan/layouts/entries.h"
#include "io/scan/layouts/nexus.h"
#include "io/scan/layouts/nexus_fields.h"
#include "io/scan/layouts/nxtomo.h"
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
#include "io/volume/record.h"

#include <assert.h>
#include <stdlib.h>
#include <unistd.h>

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

/* An entry may be a link to a file that is gone, which is then the thing to say. */
static status refuse_layout(const struct scan_opening *opening) {
    const char *path = opening->file->path;
    if (h5_has_link(opening->handle, "/process/resolved") && h5_has_link(opening->handle, "/map"))
        return fail_input("%s is a map that recon_mpi made, not a scan or particles", path);
    struct name_list groups;
    char all[ORIGIN_SIZE] = "";
    char dangling[ORIGIN_SIZE] = "";
    const status result = h5_list(opening->handle, "/", &groups);
    for (int64_t i = 0; i < groups.count; i++) {
        text_append(all, sizeof all, "%s%s", i ? ", " : "", groups.names[i]);
        if (!*dangling && scan_may_use(opening, groups.names[i]) &&
            h5_check_links(opening->handle, path, groups.names[i]))
            text_append(dangling, sizeof dangling, "%s", status_message());
    }
    name_list_free(&groups);
    if (result)
        return result;
    if (*dangling)
        return fail_input("%s", dangling);
    if (opening->request->entry)
        return fail_input("--entry %s names no scan in %s, which has: %s", opening->request->entry,
                          path, all);
    return fail_input("%s has no dataset /exchange/data, no NXtomo entry, no detector with an "
                      "image_key and no ALS frames; "
                      "say where its parts are with --data, --flats, --darks and --theta",
                      path);
}

static const struct scan_layout *const layouts[] = {&dxchange_layout, &nxtomo_layout, &nexus_layout,
                                                    &als_layout};

static const struct scan_layout no_layout = {.name = "given by options",
                                             .flats_hint = "none were named"};

static status read_layout(struct scan_opening *opening) {
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        bool found = false;
        const status result = layouts[i]->read(opening, &found);
        if (found)
            opening->layout = layouts[i];
        if (result || found)
            return result;
    }
    const char *data = opening->request->frames[ROLE_PROJECTION];
    if (opening->request->entry || !data)
        return refuse_layout(opening);
    opening->layout = &no_layout;
    if (h5_has_link(opening->handle, data))
        text_append(opening->detector, ORIGIN_SIZE, "%s",
                    nexus_detector_of(opening->handle, data).text);
    return STATUS_OK;
}

static status open_parts(struct scan_opening *opening) {
    status result = read_layout(opening);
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

static status refuse_tiff(const char *path) {
    char *record = record_path(path);
    json_t *beside = record ? json_from_file(record) : NULL;
    const bool is_ours =
        json_object_get(beside, "resolved") && json_object_get(beside, "checksums");
    json_decref(beside);
    free(record);
    if (is_ours)
        return fail_input("%s is a volume that recon_mpi made, not a scan", path);
    return fail_input(
        "%s is not an HDF5 file. TIFF projections are converted first: `recon_mpi convert "
        "%s scan.h5 --flats FILES --darks FILES --angles FIRST:LAST`",
        path, path);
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
    struct scan_opening opening = {.request = request, .file = file};
    scan_take_given_quantities(request, file);
    status result = check_request(request);
    if (result)
        return result;
    result = h5_open_file(path, &opening.handle);
    if (result && access(path, R_OK) == 0 && tiff_names_frames(path))
        return refuse_tiff(path);
    if (result && text_ends_with(status_message(), "is not an HDF5 file"))
        return fail_input(
            "%s. Scans are read from HDF5, or converted from TIFF; particles are read "
            "from STAR, MRC or HDF5",
            status_message());
    if (!result)
        result = open_parts(&opening);
    h5_close(opening.handle);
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
