#include "cli/info.h"

#include "run/reconstruct.h"

#include <stdio.h>
#include <stdlib.h>

/* Prints the lines unless JSON is asked for. Names from files may not be UTF-8, so they are mended
 * as in the JSON. */
static status describe(struct observer *observer, const struct settings *settings, const char *path,
                       struct input_info *info) {
    if (settings->reporting.json)
        return command_describe(observer, settings, path, NULL, info);
    char *lines = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&lines, &size);
    if (!stream)
        return fail_memory("a description");
    const status result = command_describe(observer, settings, path, stream, info);
    fclose(stream);
    json_t *mended = json_from_text(lines);
    if (json_is_string(mended))
        fputs(json_string_value(mended), stdout);
    json_decref(mended);
    free(lines);
    return result;
}

/* An object for one input, and a list for several. */
static void print_json(const json_t *list) {
    char *text = json_to_text(json_array_size(list) == 1 ? json_array_get(list, 0) : list);
    if (text)
        fputs(text, stdout);
    free(text);
}

/* Goes on past a bad file. The last failure is the result; earlier ones are logged. */
static status describe_all(struct observer *observer, const struct arguments *arguments) {
    json_t *all = json_array();
    struct failure last = {0};
    for (int i = 0; i < arguments->operand_count; i++) {
        struct input_info info = {0};
        const char *path = arguments->operands[i];
        const status result = describe(observer, &arguments->settings, path, &info);
        if (result) {
            if (failure_happened(&last))
                log_error(observer, last.message);
            last.code = STATUS_OK;
            failure_record(&last, result);
            info.json = json_pack("{s:o, s:o}", "path", json_from_text(path), "error",
                                  json_from_text(status_message()));
        }
        if (failure_happened(&info.needs_solver))
            log_warning(observer, "%s is described as for --algorithm cgls: %s", path,
                        info.needs_solver.message);
        json_array_append_new(all, info.json);
    }
    if (arguments->settings.reporting.json)
        print_json(all);
    json_decref(all);
    if (fflush(stdout) != 0)
        return fail_run("cannot write to standard output");
    return failure_adopt(&last);
}

status command_info(struct job *job, struct arguments *arguments) {
    const status own = job->ranks->rank == 0 ? describe_all(job->observer, arguments) : STATUS_OK;
    return ranks_agree(job->ranks, own);
}
