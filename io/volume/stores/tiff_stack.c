/* A volume in one TIFF file, with a page for each slice and its record beside it. */
#include "io/file/paths.h"
#include "io/volume/stores/one_file.h"
#include "io/volume/stores/tiff_volume.h"

/* The tags are written again when the work is resumed, so they need no check. */
static status create(struct store *store, const struct record *record) {
    (void)record;
    const int64_t offset = bulk_alignment(volume_bytes(store->volume));
    const status result = tiff_stack_describe(store->claim->partial, store->volume, offset);
    return result ? result : one_file_reserve(store, offset);
}

const struct volume_store tiff_stack_store = {
    .format = "TIFF",
    .fits_name = path_is_tiff_name,
    .layout = LAYOUT_SINGLE,
    .state_bytes = sizeof(struct one_file),
    .check = one_file_check,
    .create = create,
    .read = one_file_read,
    .open = one_file_open,
    .grain = one_file_grain,
    .write = one_file_write,
    .close = one_file_close,
    .publish = one_file_publish,
};
