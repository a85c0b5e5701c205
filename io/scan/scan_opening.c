#include "io/scan/scan_opening.h"

#include "core/text.h"
#include "io/hdf5/h5_read.h"

#include <stdlib.h>
#include <unistd.h>

void role_files_free(struct role_files *role) {
    frame_files_free(&role->files);
    free(role->taken_at);
    *role = (struct role_files){0};
}

status place_open(struct scan_opening *opening, const char *text, struct place *place) {
    *place = (struct place){.handle = opening->handle, .path = opening->file->path, .name = text};
    if (h5_has_link(opening->handle, text))
        return STATUS_OK;
    const char *divider = NULL;
    for (const char *at = strstr(text, "::"); at; at = strstr(at + 1, "::"))
        divider = at;
    if (!divider && opening->handle < 0)
        return fail_input("%s is not a TIFF, EDF or FITS file or a folder of them; name a dataset "
                          "as FILE::PATH",
                          text);
    if (!divider && access(text, F_OK) != 0)
        return STATUS_OK;
    if (!divider)
        return fail_input("%s is no dataset of %s; name one in another file as FILE::PATH", text,
                          place->path);
    char *path = strndup(text, (size_t)(divider - text));
    if (!path)
        return fail_memory("a path");
    *place = (struct place){
        .handle = H5I_INVALID_HID, .path = path, .name = divider + 2, .own_path = path};
    const status result = name_list_add(&opening->file->other_files, path);
    return result ? result : h5_open_file(path, &place->handle);
}

void place_close(struct place *place) {
    if (place->own_path)
        h5_close(place->handle);
    free(place->own_path);
}

bool scan_names_dataset(const struct scan_opening *opening, enum frame_role role) {
    const char *text = opening->request->frames[role];
    return text && (strstr(text, "::") || h5_has_link(opening->handle, text) ||
                    !frame_files_are_named(text));
}
