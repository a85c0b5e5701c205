#include "run/batch/batch_trial.h"

#include "io/file/files.h"
#include "io/volume/record.h"
#include "io/volume/stores/store_list.h"
#include "io/volume/volume_output.h"
#include "particles/symmetry.h"
#include "run/batch/batch_done.h"
#include "run/batch/batch_glance.h"
#include "run/reconstruct.h"

#include <stdlib.h>

/* The nearest folder that exists, at or above `path`; newly allocated, NULL when out of memory. */
static char *nearest_folder(const char *path) {
    char *place = path_absolute(path);
    while (place && *place && !path_is_folder(place))
        *strrchr(place, '/') = '\0';
    if (!place || *place)
        return place;
    free(place);
    return strdup("/");
}

/* What a run checks, and `info` does not. */
static status check_request(const struct settings *settings, unsigned kind, const char *input,
                            const struct input_info *info) {
    if (kind == FOR_MAP && !info->has_poses)
        return fail_input("%s has no poses; `recon_mpi align` finds them", input);
    if (kind == FOR_MAP)
        return symmetry_from_name(settings->particles.symmetry, &(struct symmetry){0});
    char *folder = nearest_folder(settings->output.path);
    int store = 0;
    const status result = store_choose(&settings->output, folder, &store);
    free(folder);
    return result;
}

status batch_probe_scan(const struct batch_guard *guard, const struct batch_scan *scan) {
    const status result = guard->probe_record(scan->output);
    if (result == STATUS_BAD_INPUT)
        return fail_input("%s; move it away to have the scan redone", status_message());
    if (result)
        return result;
    return guard->probe(PROBE_SCAN, scan);
}

status batch_try_scan(struct observer *observer, const struct arguments *batch,
                      const struct batch_scan *scan, struct trial *trial) {
    struct scan_arguments own;
    const struct settings *settings = &own.arguments.settings;
    struct summary_entry entry = summary_entry_load(batch->settings.output.path, scan->output);
    struct input_info info = {0};
    *trial = (struct trial){0};
    status result = batch_arguments(observer, batch, scan, &own);
    if (!result)
        result = batch_check_output(observer, &own, scan, &entry, &trial->is_done);
    trial->is_by_earlier_version = trial->is_done && batch_made_by_earlier_version(&entry);
    if (!result && !trial->is_done)
        result = command_describe(observer, settings, scan->input, NULL, &info);
    if (!result)
        result = failure_adopt(&info.needs_solver);
    if (!result && !trial->is_done)
        result = check_request(settings, own.kind, scan->input, &info);
    if (!result) {
        trial->bytes = info.output_bytes;
        trial->is_compressed = info.output_bytes > 0 && settings->output.compression;
    }
    json_decref(info.json);
    summary_entry_clear(&entry);
    arguments_free(&own.arguments);
    return result;
}

void batch_try_target(struct observer *observer, const struct arguments *batch,
                      enum probe_target target, const struct batch_scan *scan) {
    json_t *record = NULL;
    if (target == PROBE_KIND)
        command_kind_of(&batch->settings, scan->input);
    else if (target == PROBE_GLANCE)
        batch_glance(scan->input, &(struct scan_glance){0});
    else if (target == PROBE_RECORD)
        record_read(scan->output, &record);
    else
        batch_try_scan(observer, batch, scan, &(struct trial){0});
    json_decref(record);
}

status batch_try_room(const char *folder, int64_t bytes) {
    char *place = nearest_folder(folder);
    const status result =
        place ? file_system_check_room(place, bytes, folder) : fail_memory("a path");
    free(place);
    return result;
}
