#include "run/batch/batch_list.h"

#include "core/text.h"
#include "io/file/files.h"
#include "io/frames/files/image.h"
#include "io/report/summary.h"
#include "io/text/name_map.h"
#include "io/volume/record.h"
#include "run/batch/batch_converted.h"
#include "run/batch/batch_earlier.h"
#include "run/batch/batch_manifest.h"
#include "run/batch/batch_names.h"
#include "run/batch/batch_search.h"

#include <stdlib.h>
#include <sys/stat.h>

struct listing {
    struct observer *observer;
    const struct settings *settings;
    const struct batch_guard *guard;
    struct batch_scans *list;
    char *parent; /* the deepest folder that holds all inputs, absolute */
};

static status add_input(const struct listing *listing, const char *path) {
    return batch_scans_add(listing->list, (struct batch_scan){.input = strdup(path)});
}

/* A folder of frames that the user names, and that holds no other scan, needs no angles. */
static status add_folder(const struct listing *listing, const char *folder) {
    struct batch_scans *list = listing->list;
    const int64_t scans = list->count;
    const int64_t skipped = list->skipped.count;
    const status result = batch_search(listing->settings, listing->guard, folder, list);
    if (result || list->count > scans || list->skipped.count != skipped + 1 ||
        !path_same(list->skipped.names[skipped], folder))
        return result;
    free(list->skipped.names[--list->skipped.count]);
    free(list->skip_reasons.names[--list->skip_reasons.count]);
    return add_input(listing, folder);
}

static status widen_parent(struct listing *listing, const char *path, bool is_folder) {
    char *whole = path_absolute(path);
    if (!whole)
        return fail_memory("a path");
    if (!is_folder)
        *strrchr(whole, '/') = '\0';
    while (listing->parent && !path_is_below(whole, listing->parent))
        *strrchr(listing->parent, '/') = '\0';
    if (listing->parent)
        free(whole);
    else
        listing->parent = whole;
    return STATUS_OK;
}

static status add_operand(struct listing *listing, const char *path) {
    if (path_is_folder(path)) {
        const status result = widen_parent(listing, path, true);
        if (result)
            return result;
        return add_folder(listing, path);
    }
    const int64_t first = listing->list->count;
    const bool is_manifest = text_ends_with(path, ".csv") || text_ends_with(path, ".tsv");
    status result = is_manifest ? batch_read_manifest(listing->observer, path, listing->list)
                                : add_input(listing, path);
    for (int64_t i = first; i < listing->list->count && !result; i++)
        result = widen_parent(listing, listing->list->scans[i].input, false);
    return result;
}

/* The same for all names of one file; empty if there is no such file. */
static struct phrase identity_of(const char *path) {
    struct phrase identity = {0};
    struct stat about;
    if (path && stat(path, &about) == 0)
        text_append(identity.text, sizeof identity.text, "%llx:%llx",
                    (unsigned long long)about.st_dev, (unsigned long long)about.st_ino);
    return identity;
}

static status note_input(struct name_map *inputs, const char *path) {
    const struct phrase identity = identity_of(path);
    return *identity.text ? name_map_set(inputs, identity.text, 0) : STATUS_OK;
}

static bool is_input(const struct name_map *inputs, const char *path) {
    return name_map_get(inputs, identity_of(path).text) >= 0;
}

static bool is_earlier_output(const struct batch_guard *guard, const char *path) {
    json_t *record = NULL;
    if (!guard->probe_record(path))
        record_read(path, &record);
    const bool has_record = record != NULL;
    json_decref(record);
    return has_record;
}

/* A scan's job guards its own input, but knows nothing of the others'. */
static status check_inputs_stay(const struct arguments *arguments, const struct batch_guard *guard,
                                const struct batch_scans *list) {
    struct name_map inputs = {0};
    status result = note_input(&inputs, arguments->settings.general.config);
    for (int64_t i = 0; i < list->count && !result; i++)
        result = note_input(&inputs, list->scans[i].input);
    for (int i = 0; i < arguments->operand_count && !result; i++)
        result = note_input(&inputs, arguments->operands[i]);
    const char *report = arguments->settings.reporting.report;
    if (!result && is_input(&inputs, report))
        result = fail_input("the report %s is an input of the batch; choose another name", report);
    char *table = path_join(arguments->settings.output.path, SUMMARY_TABLE);
    if (!result && is_input(&inputs, table))
        result = fail_input("%s is an input of the batch, and its summary would replace it; give a "
                            "copy under another name",
                            table);
    free(table);
    for (int64_t i = 0; i < list->count && !result; i++) {
        const struct batch_scan *scan = &list->scans[i];
        /* A shell pattern takes in the outputs of the run before. */
        if (is_input(&inputs, scan->output) && !is_earlier_output(guard, scan->output))
            result = fail_input("%s, the output of %s, is an input of the batch", scan->output,
                                scan->input);
    }
    name_map_free(&inputs);
    return result;
}

/* Which files such scans read is known only once they are opened, so none that could be is lost. */
static status check_frames_stay(const struct settings *settings, const struct batch_guard *guard,
                                const struct batch_scans *list) {
    bool has_frames = false;
    for (int64_t i = 0; i < list->count; i++)
        has_frames |= batch_input_has_frames(list->scans[i].input);
    if (!has_frames)
        return STATUS_OK;
    const char *report = settings->reporting.report;
    struct stat about;
    if (report && !text_ends_with(report, ".json") && stat(report, &about) == 0 &&
        about.st_size > 0)
        return fail_input("the report %s may be a file of one of the scans; choose another name",
                          report);
    for (const struct batch_scan *scan = list->scans; scan < list->scans + list->count; scan++)
        if (!scan->stem && image_format_of(scan->output) && stat(scan->output, &about) == 0 &&
            !is_earlier_output(guard, scan->output))
            return fail_input("%s, the output of %s, may be a frame of one of the scans; choose "
                              "another name",
                              scan->output, scan->input);
    return STATUS_OK;
}

static status name_outputs(const struct listing *listing) {
    const struct settings *settings = listing->settings;
    const status result =
        batch_name_outputs(settings, listing->guard, listing->parent, listing->list);
    if (result)
        return result;
    return batch_keep_earlier_names(settings->output.path, listing->guard, listing->list);
}

/* The outputs tell which of a scan and its converted copy to skip; that then frees its name. */
static status name_each_scan_once(const struct listing *listing) {
    struct batch_scans *list = listing->list;
    const int64_t skipped = list->skipped.count;
    status result = name_outputs(listing);
    if (!result)
        result = batch_skip_converted(listing->guard, list);
    if (result || list->skipped.count == skipped)
        return result;
    for (int64_t i = 0; i < list->count; i++)
        batch_scan_forget_output(&list->scans[i]);
    return name_outputs(listing);
}

status batch_list(struct observer *observer, const struct arguments *arguments,
                  const struct batch_guard *guard, struct batch_scans *list) {
    const struct settings *settings = &arguments->settings;
    struct listing listing = {
        .observer = observer, .settings = settings, .guard = guard, .list = list};
    status result = STATUS_OK;
    for (int i = 0; i < arguments->operand_count && !result; i++)
        result = add_operand(&listing, arguments->operands[i]);
    if (!result)
        result = name_each_scan_once(&listing);
    for (int64_t i = 0; i < list->skipped.count && !result; i++)
        log_info(observer, "%s: skipped: %s", list->skipped.names[i], list->skip_reasons.names[i]);
    if (!result && list->count == 0)
        result = fail_input("there are no scans in %s; a folder is searched for .h5, .hdf5, .hdf, "
                            ".nxs, .nx and .star files, for laboratory scanners' descriptions, and "
                            "for folders of frames that have angles",
                            arguments->operands[0]);
    if (!result)
        result = check_inputs_stay(arguments, guard, list);
    if (!result)
        result = check_frames_stay(settings, guard, list);
    free(listing.parent);
    return result;
}
