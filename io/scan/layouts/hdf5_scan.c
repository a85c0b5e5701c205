#include "io/scan/layouts/hdf5_scan.h"

#include "core/text.h"
#include "io/hdf5/h5_read.h"
#include "io/scan/layouts/als.h"
#include "io/scan/layouts/dxchange.h"
#include "io/scan/layouts/entries.h"
#include "io/scan/layouts/nexus.h"
#include "io/scan/layouts/nexus_fields.h"
#include "io/scan/layouts/nxtomo.h"
#include "io/scan/layouts/scan_layout.h"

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

static bool recognises(const char *path) {
    (void)path;
    return true;
}

static status open_file(struct scan_opening *opening) {
    const status result = h5_open_file(opening->file->path, &opening->handle);
    if (result && text_ends_with(status_message(), "is not an HDF5 file"))
        return fail_input(
            "%s. Scans are read from HDF5, or from TIFF, EDF or FITS frames; particles "
            "are read from STAR, .cs, MRC or HDF5",
            status_message());
    return result ? result : read_layout(opening);
}

const struct scan_kind hdf5_scan_kind = {.recognises = recognises, .open = open_file};
