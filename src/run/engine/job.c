#include "run/engine/job.h"

#include "core/text.h"
#include "io/file/input_watch.h"
#include "io/file/paths.h"
#include "io/frames/files/frame_files.h"
#include "io/scan/folder/folder_scan.h"
#include "io/volume/zarr/zarr_folder.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

struct job job_begin(struct observer *observer, const struct ranks *ranks, struct context *context,
                     const struct settings *settings, double started) {
    struct job job = {.observer = observer,
                      .ranks = ranks,
                      .context = context,
                      .settings = settings,
                      .threads = 1,
                      .started = started,
                      .phase_began = started};
    watch_forget_all();
    job_end_phase(&job, PHASE_START);
    return job;
}

void job_free(struct job *job) {
    name_list_free(&job->inputs);
    json_decref(job->roster);
    json_decref(job->report);
    job->roster = job->report = NULL;
}

status job_check_report(const struct job *job) {
    const char *path = job->settings->reporting.report;
    if (!path)
        return STATUS_OK;
    const status result = path_check_writable(path, "report");
    struct stat about;
    if (result || job->settings->output.overwrite || stat(path, &about) != 0 || about.st_size == 0)
        return result;
    json_t *found = json_from_file(path);
    const bool is_report = json_object_get(found, "seconds") && json_object_get(found, "devices");
    json_decref(found);
    if (is_report)
        return STATUS_OK;
    return fail_input(
        "the report would replace %s, which is not an earlier report; choose another name", path);
}

status job_check_paths(const struct job *job, const struct written_file *files, int count) {
    const struct settings *settings = job->settings;
    const struct written_file report = {.noun = "report", .path = settings->reporting.report};
    for (int i = 0; i <= count; i++) {
        const struct written_file *file = i < count ? &files[i] : &report;
        if (!file->path)
            continue;
        /* Only the main output may replace the config, which is then an earlier output. */
        const bool is_config =
            i > 0 && settings->general.config && path_same(settings->general.config, file->path);
        if (is_config || inputs_hold(&job->inputs, file->path))
            return fail_input("the %s %s is the same file as the input; choose another name",
                              file->noun, file->path);
        for (int j = 0; j < i; j++)
            if (files[j].path && path_same(file->path, files[j].path))
                return fail_input("the %s and the %s are both %s", files[j].noun, file->noun,
                                  file->path);
    }
    return job_check_report(job);
}

void job_warn_if_stale(const struct job *job, const char *path, const char *option) {
    if (path && access(path, F_OK) == 0)
        log_warning(job->observer, "%s stays, but is of an earlier run; %s renews it", path,
                    option);
}

static char *with_ending(const char *path, const char *ending) {
    char *stem = path ? path_stem(path) : NULL;
    char *named = stem ? text_format("%s%s", stem, ending) : NULL;
    free(stem);
    return named;
}

char *job_default_output(const char *input, const char *ending) {
    if (!path_is_folder(input) && !frame_files_is_pattern(input))
        return with_ending(path_name(input), ending);
    char *name = folder_scan_name(input);
    char *output = name ? text_format("%s%s", name, ending) : NULL;
    free(name);
    return output;
}

char *job_path_beside(const char *output, const char *ending) {
    if (output && zarr_is_name(output))
        return with_ending(path_with_ending(output, "").text, ending);
    if (output && path_is_folder_name(output))
        return text_format("%.*s%s", path_bare_length(output), output, ending);
    return with_ending(output, ending);
}

char *job_preview_path(const char *output) {
    return job_path_beside(output, "_preview.png");
}
