/* What a batch would do, found by opening each scan. */
#include "cli/batch.h"
#include "core/stop.h"
#include "core/text.h"
#include "io/summary.h"
#include "particles/symmetry.h"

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
                            const json_t *info) {
    if (kind == FOR_MAP && !json_is_true(json_object_get(info, "poses")))
        return fail_input("%s has no poses; `recon_mpi align` finds them", input);
    if (kind == FOR_MAP)
        return symmetry_from_name(settings->particles.symmetry, &(struct symmetry){0});
    char *folder = nearest_folder(settings->output.path);
    bool is_collective = false;
    const status result = volume_check_request(&settings->output, folder, &is_collective);
    free(folder);
    return result;
}

status batch_try_scan(const struct arguments *batch, const json_t *scan, struct trial *trial) {
    const char *input = json_text_at(scan, "input");
    struct arguments own;
    json_t *entry = summary_load_entry(batch->settings.output.path, json_text_at(scan, "output"));
    json_t *info = NULL;
    unsigned kind = 0;
    *trial = (struct trial){0};
    status result = batch_arguments(batch, scan, &kind, &own);
    if (!result)
        result = batch_check_output(&own, kind, scan, entry, &trial->is_done);
    if (!result && !trial->is_done)
        result = command_describe(&own.settings, input, &info);
    if (!result && !trial->is_done)
        result = check_request(&own.settings, kind, input, info);
    if (!result)
        trial->bytes =
            json_integer_value(json_object_get(json_object_get(info, "output"), "bytes"));
    json_decref(info);
    json_decref(entry);
    arguments_free(&own);
    return result;
}

/* Prints the scan's line, and adds its output's size. */
static status tell_of(const struct batch *batch, const json_t *scan, int64_t *bytes) {
    const char *input = json_text_at(scan, "input");
    struct trial trial = {0};
    status result = batch_probe(scan);
    if (!result)
        result = batch_try_scan(batch->arguments, scan, &trial);
    *bytes += trial.bytes;
    if (result)
        printf("failed   %s: %s\n", input, status_message());
    else
        printf("%-8s %s -> %s%s%s\n", trial.is_done ? "done" : "pending", input,
               json_text_at(scan, "output"), trial.is_done ? "" : ", ",
               trial.is_done ? "" : text_from_bytes(trial.bytes).text);
    return result;
}

status batch_dry_run(const struct batch *batch) {
    const char *folder = batch->job->settings->output.path;
    int64_t bytes = 0;
    long long failed = 0;
    for (int64_t number = 0; number < batch->own_count; number++) {
        failed += tell_of(batch, batch_scan(batch, number), &bytes) != STATUS_OK;
        if (stop_is_requested())
            return stop_now();
    }
    printf("%s, of which %lld would fail; the outputs still to make take %s\n",
           text_counted(batch->own_count, "scan").text, failed, text_from_bytes(bytes).text);
    char *place = nearest_folder(folder);
    const status result =
        place ? file_system_check_room(place, bytes, folder) : fail_memory("a path");
    free(place);
    return result || failed == 0 ? result
                                 : fail_run("%lld of %s would fail", failed,
                                            text_counted(batch->own_count, "scan").text);
}
