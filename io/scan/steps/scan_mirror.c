#include "io/scan/steps/scan_mirror.h"

#include "core/observer.h"
#include "core/text.h"
#include "io/scan/layouts/nexus_fields.h"
#include "io/scan/layouts/nexus_mirror.h"
#include "io/scan/scan_opening.h"

/* Flats or darks from another scan are stored as that one records, or else as the projections. */
static status read_others(struct scan_opening *opening, enum frame_role role, int *flip) {
    struct place place;
    struct mirroring found = {.flip = FLIP_NONE};
    status result = place_open(opening, opening->request->frames[role], &place);
    if (!result)
        result = nexus_read_mirroring(opening->file->observer, place.handle, place.path,
                                      nexus_detector_of(place.handle, place.name).text, &found);
    place_close(&place);
    if (result || !*found.origin || found.flip == *flip)
        return result;
    log_info(opening->file->observer,
             "the %ss are mirrored otherwise than the projections: %s (%s)", role_name(role),
             flip_name(found.flip), found.origin);
    *flip = found.flip;
    return STATUS_OK;
}

/* TIFF flats or darks were put upright as they were decoded, unless --flip replaces their tag. The
 * projections may have come from the same camera with or without that. */
static void follow_orientation(const struct scan_opening *opening, enum frame_role role,
                               int *flip) {
    const char *name = opening->request->frames[role];
    if (opening->request->has_flip) {
        log_warning(opening->file->observer,
                    "--flip replaces the Orientation tag of %s, so the %ss are taken to be stored "
                    "like the projections",
                    name, role_name(role));
        return;
    }
    *flip = FLIP_NONE;
    if (!*opening->file->flip_origin)
        log_warning(opening->file->observer,
                    "%s is put upright by its Orientation tag, and the projections are taken to be "
                    "upright already. If both are stored alike, --flip says how",
                    name);
}

status scan_choose_mirroring(struct scan_opening *opening) {
    const struct scan_request *request = opening->request;
    struct scan_file *file = opening->file;
    struct mirroring found = {.flip = FLIP_NONE};
    status result = STATUS_OK;
    if (request->has_flip)
        found = (struct mirroring){.flip = request->flip, .origin = "--flip"};
    else if (*opening->detector)
        result = nexus_read_mirroring(opening->file->observer, opening->handle, file->path,
                                      opening->detector, &found);
    file->flip = found.flip;
    text_append(file->flip_origin, ORIGIN_SIZE, "%s", found.origin);
    if (found.flip != FLIP_NONE)
        log_info(opening->file->observer,
                 "the frames' %s are stored mirrored (%s); that is undone, and positions count "
                 "afterwards",
                 found.flip == FLIP_BOTH ? "rows and columns" : flip_name(found.flip),
                 found.origin);
    for (int role = 0; role < ROLE_COUNT && !result; role++) {
        int flip = found.flip;
        if (role != ROLE_PROJECTION && !request->has_flip &&
            scan_names_dataset(opening, (enum frame_role)role))
            result = read_others(opening, (enum frame_role)role, &flip);
        if (file->stacks[role].has_orientation && !scan_has_files(opening, ROLE_PROJECTION))
            follow_orientation(opening, (enum frame_role)role, &flip);
        file->stacks[role].is_mirrored[AXIS_ROW] = flip & FLIP_ROWS;
        file->stacks[role].is_mirrored[AXIS_COLUMN] = flip & FLIP_COLUMNS;
    }
    return result;
}
