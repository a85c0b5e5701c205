#include "run/batch/batch_done.h"

#include "core/observer.h"
#include "core/text.h"
#include "core/version.h"
#include "io/file/claim.h"
#include "io/file/files.h"
#include "io/file/paths.h"
#include "io/inputs/input_match.h"
#include "io/volume/check/output_survey.h"
#include "io/volume/history.h"
#include "io/volume/record.h"
#include "run/batch/batch_files.h"
#include "run/batch/batch_owner.h"
#include "run/particles/post_request.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

static const char first_trusted_version[] = "0.2.0";

/* How an output was made, as its record says or else its entry, from which it then borrows. */
static struct history history_of(const char *output, const struct summary_entry *entry) {
    struct history history;
    history_read(output, &history);
    if (!history.record) {
        history.input = entry->input;
        history.version = entry->version;
    }
    /* A map in MRC has no record but the entry. Another output that has lost its record is not
     * done, but the entry still tells whose it is. */
    if (output_is_mrc_map(output))
        history.asked = entry->asked;
    return history;
}

static bool is_empty_folder(const char *output) {
    struct name_list names = {0};
    const bool is_empty =
        path_is_folder(output) && !folder_list(output, &names) && names.count == 0;
    name_list_free(&names);
    return is_empty;
}

/* A TIFF's record is replaced just before the volume is, so it may be that of the partial file. */
static bool may_await_rename(const char *output) {
    char *partial = claim_partial_path(output);
    const bool awaits = record_is_beside(output) && !output_is_mrc_map(output) && partial &&
                        access(partial, F_OK) == 0;
    free(partial);
    return awaits;
}

static status refuse_other_input(const struct batch_scan *scan, const struct history *history) {
    const char *owner = inputs_recorded_path(history->input);
    if (access(scan->input, F_OK) != 0)
        return fail_input("%s does not exist, and %s was made from another input, %s", scan->input,
                          scan->output, owner);
    const bool leads_elsewhere = inputs_is_sampled(history->input) &&
                                 inputs_match_main(scan->input, history->input) == FILE_IS_SAME;
    return fail_input("%s was made from another input, %s%s, and stays; give this batch another "
                      "output folder, or move that output away",
                      scan->output, owner,
                      leads_elsewhere ? " (alike, but the frames or images behind it have changed)"
                                      : "");
}

static status compare(const struct scan_arguments *own, const struct batch_scan *scan,
                      const struct name_list *files, const struct history *history) {
    if (!history->asked) {
        struct damage damage = {0};
        output_survey(scan->output, &damage);
        if (damage.grade == DAMAGE_LOST)
            return fail_input("%s is damaged: %s", scan->output, damage.cause);
        return fail_input("%s is there, with no record of how it was made", scan->output);
    }
    const bool is_gone = access(scan->input, F_OK) != 0;
    const char *option = batch_changed_option(own, history->asked, files->count > 0 || is_gone);
    if (option)
        return fail_input("%s was made with other settings: --%s has changed", scan->output,
                          option);
    if (files->count == 0 && !is_gone && batch_input_has_frames(scan->input) &&
        inputs_have_frames_left(history->input))
        return fail_input("%s is out of date: the scan's files have changed, and it cannot be "
                          "opened now (`recon_mpi info` says why)",
                          scan->output);
    const bool is_own_version = strcmp(history->version, RECON_MPI_VERSION) == 0;
    const status result = files->count > 0 ? inputs_compare(files, history->input, is_own_version)
                                           : inputs_compare_remains(scan->input, history->input);
    if (result)
        return fail_input("%s is out of date: %s", scan->output, status_message());
    return STATUS_OK;
}

/* The mask and the sharpened map that the options ask for, beside a map in MRC files. */
static void survey_extras(const struct scan_arguments *own, const char *output,
                          struct damage *damage) {
    struct post_request request;
    if (own->kind != FOR_MAP || !path_is_mrc_name(output) ||
        post_request_parse(&own->arguments.settings.particles, &request))
        return;
    for (enum map_extra extra = 0; extra < EXTRA_COUNT; extra++) {
        char *path = map_output_extra_path(output, extra);
        if (path && post_request_writes(&request, extra, path))
            output_survey_extra(path, damage);
        free(path);
    }
}

/* Fails if the output is not whole, unless it can be made again without losing anyone's work. */
static status check_whole(struct observer *observer, const struct scan_arguments *own,
                          const struct batch_scan *scan, const struct summary_entry *entry,
                          bool *is_whole) {
    const uint64_t mark = output_is_mrc_map(scan->output) ? entry->mark : 0;
    struct damage damage = {0};
    output_survey(scan->output, &damage);
    if (entry->resolution > 0)
        survey_extras(own, scan->output, &damage);
    if (damage.grade == DAMAGE_NONE && mark != 0 && mark != output_survey_mark(scan->output))
        return fail_input("%s, or one of its half maps, is from another run", scan->output);
    *is_whole = damage.grade == DAMAGE_NONE;
    if (damage.grade == DAMAGE_UNKNOWN)
        return fail_input("%s cannot be checked: %s", scan->output, damage.cause);
    if (damage.grade > DAMAGE_LOST)
        return fail_input("%s is not as it was written: %s", scan->output, damage.cause);
    if (*is_whole)
        return STATUS_OK;
    if (access(scan->input, F_OK) != 0)
        return fail_input("%s is damaged: %s", scan->output, damage.cause);
    log_warning(observer, "%s was found damaged, and is made again: %s", scan->output,
                damage.cause);
    return STATUS_OK;
}

/* The entry may have been lost. */
static void take_from_record(const struct history *history, struct summary_entry *entry) {
    if (!isnan(history->center))
        entry->center = history->center;
    if (*history->confidence)
        snprintf(entry->confidence, sizeof entry->confidence, "%s", history->confidence);
    snprintf(entry->verdict, sizeof entry->verdict, "%s", history->verdict);
    snprintf(entry->version, sizeof entry->version, "%s", history->version);
    const char *path = inputs_recorded_path(history->input);
    if (*path && strcmp(path, inputs_recorded_path(entry->input)) != 0) {
        json_decref(entry->input);
        entry->input = json_pack("{s:s}", "path", path);
    }
}

static status check_own_output(struct observer *observer, const struct scan_arguments *own,
                               const struct batch_scan *scan, const struct name_list *files,
                               const struct history *history, const struct summary_entry *entry,
                               bool *is_done) {
    status result = compare(own, scan, files, history);
    if (!result && !may_await_rename(scan->output))
        result = check_whole(observer, own, scan, entry, is_done);
    if (!result)
        return STATUS_OK;
    if (access(scan->input, F_OK) != 0)
        return fail_input("%s; %s is gone, so it cannot be redone", status_message(), scan->input);
    if (own->arguments.settings.output.overwrite)
        return STATUS_OK;
    return fail_input("%s; --overwrite redoes it", status_message());
}

/* The job is told to overwrite, so it would not spare others' files under the names of the half
 * maps and the FSC. */
static status check_side_files(const struct scan_arguments *own, const char *output) {
    struct damage damage = {0};
    if (output_is_mrc_map(output))
        output_survey(output, &damage);
    survey_extras(own, output, &damage);
    if (damage.grade <= DAMAGE_LOST)
        return STATUS_OK;
    return fail_input("%s, and stays; --overwrite replaces it", damage.cause);
}

status batch_check_output(struct observer *observer, const struct scan_arguments *own,
                          const struct batch_scan *scan, struct summary_entry *entry,
                          bool *is_done) {
    *is_done = false;
    if (access(scan->output, F_OK) != 0 || is_empty_folder(scan->output)) {
        summary_entry_clear(entry);
        const bool spares = own->kind == FOR_MAP && !own->arguments.settings.output.overwrite;
        return spares ? check_side_files(own, scan->output) : STATUS_OK;
    }
    struct history history = history_of(scan->output, entry);
    struct name_list files = batch_files_to_read(&own->arguments.settings, own->kind, scan->input);
    const status result =
        batch_input_owns(scan, &files, history.input, entry)
            ? check_own_output(observer, own, scan, &files, &history, entry, is_done)
            : refuse_other_input(scan, &history);
    if (*is_done && history.record)
        take_from_record(&history, entry);
    name_list_free(&files);
    history_free(&history);
    return result;
}

bool batch_made_by_earlier_version(const struct summary_entry *entry) {
    return strverscmp(entry->version, first_trusted_version) < 0;
}

void batch_warn_of_earlier_versions(struct observer *observer, int64_t count) {
    if (count == 0)
        return;
    log_warning(observer,
                "%s found done %s made by an earlier version. Versions before %s misread some "
                "files (mirrored frames, the flats' exposure, marked gaps). To redo such outputs, "
                "move them away or give another output folder, as --overwrite leaves them; the "
                "summary has each one's version",
                text_counted(count, "output").text, count == 1 ? "was" : "were",
                first_trusted_version);
}
