/* What a batch would do, found by opening each scan. */
#include "cli/batch.h"
#include "core/text.h"
#include "io/summary.h"

#include <stdlib.h>

/* Prints the scan's line, and adds its output's size. */
static status try_scan(const struct batch *batch, const json_t *scan, int64_t *bytes) {
    const char *input = json_text_at(scan, "input");
    struct arguments own;
    json_t *entry =
        summary_load_entry(batch->job->settings->output.path, json_text_at(scan, "output"));
    json_t *info = NULL;
    unsigned kind = 0;
    bool is_done = false;
    status result = batch_arguments(batch->arguments, scan, &kind, &own);
    if (!result)
        result = batch_check_output(&own, kind, scan, entry, &is_done);
    if (!result && !is_done)
        result = command_describe(&own.settings, input, &info);
    const int64_t size =
        json_integer_value(json_object_get(json_object_get(info, "output"), "bytes"));
    *bytes += size;
    if (result)
        printf("failed   %s: %s\n", input, status_message());
    else
        printf("%-8s %s -> %s%s%s\n", is_done ? "done" : "pending", input,
               json_text_at(scan, "output"), is_done ? "" : ", ",
               is_done ? "" : text_from_bytes(size).text);
    json_decref(info);
    json_decref(entry);
    arguments_free(&own);
    return result;
}

status batch_dry_run(const struct batch *batch) {
    const char *folder = batch->job->settings->output.path;
    int64_t bytes = 0;
    long long failed = 0;
    for (int64_t number = 0; number < batch->own_count; number++)
        failed += try_scan(batch, batch_scan(batch, number), &bytes) != STATUS_OK;
    printf("%s, of which %lld would fail; the outputs still to make take %s\n",
           text_counted(batch->own_count, "scan").text, failed, text_from_bytes(bytes).text);
    char *place = path_absolute(folder);
    while (place && *place && !path_is_folder(place))
        *strrchr(place, '/') = '\0';
    const status result = file_system_check_room(place && *place ? place : "/", bytes, folder);
    free(place);
    return result || failed == 0 ? result
                                 : fail_run("%lld of %s would fail", failed,
                                            text_counted(batch->own_count, "scan").text);
}
