/* From files, folders and manifests to a list of scans, each with an output of its own. */
#include "cli/batch.h"
#include "core/text.h"

#include <stdlib.h>
#include <sys/stat.h>

enum { MOST_DEPTH = 64 };

struct listing {
    const struct settings *settings;
    json_t *scans;
    char *parent; /* the deepest folder that holds all inputs, absolute */
};

static bool is_scan_name(const char *name) {
    return (!volume_check_name(name) || text_ends_with(name, ".star")) &&
           !text_ends_with(name, "_rec.h5") && !text_ends_with(name, "_sweep.h5") &&
           !text_ends_with(name, "_fsc.star");
}

/* Links to folders are not followed, as they may lead in a circle. */
static status add_folder(struct listing *listing, const char *folder, int depth) {
    struct name_list names;
    status result = folder_list(folder, &names);
    /* A folder below that cannot be read gets its row in the summary, like a file. */
    if (result == STATUS_BAD_INPUT && depth > 0)
        result = json_array_append_new(listing->scans,
                                       json_pack("{s:o}", "input", json_from_bytes(folder)))
                     ? result
                     : STATUS_OK;
    for (int64_t i = 0; i < names.count && !result; i++) {
        const char *name = names.names[i];
        char *path = path_join(folder, name);
        struct stat about;
        if (!path)
            result = fail_memory("a path");
        else if (*name == '.' || strstr(name, ".parts-") || lstat(path, &about) != 0)
            result = STATUS_OK;
        else if (!S_ISDIR(about.st_mode) && is_scan_name(name))
            json_array_append_new(listing->scans,
                                  json_pack("{s:o}", "input", json_from_bytes(path)));
        else if (S_ISDIR(about.st_mode) && depth < MOST_DEPTH &&
                 !path_same(path, listing->settings->output.path))
            result = add_folder(listing, path, depth + 1);
        free(path);
    }
    name_list_free(&names);
    return result;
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
    const size_t first = json_array_size(listing->scans);
    status result = STATUS_OK;
    if (path_is_folder(path)) {
        result = widen_parent(listing, path, true);
        return result ? result : add_folder(listing, path, 0);
    }
    if (text_ends_with(path, ".csv") || text_ends_with(path, ".tsv"))
        result = batch_read_manifest(path, listing->scans);
    else
        json_array_append_new(listing->scans, json_pack("{s:o}", "input", json_from_bytes(path)));
    for (size_t i = first; i < json_array_size(listing->scans) && !result; i++)
        result =
            widen_parent(listing, json_text_at(json_array_get(listing->scans, i), "input"), false);
    return result;
}

/* `taken` maps outputs, absolute, to their scans. Gives the one that has the output by now. */
static json_t *take_output(json_t *taken, json_t *scan) {
    char *key = path_absolute(json_text_at(scan, "output"));
    json_t *owner = key ? json_object_get(taken, key) : NULL;
    if (key && !owner)
        json_object_set_nocheck(taken, key, scan);
    free(key);
    return owner ? owner : scan;
}

static bool is_repeat(const json_t *scan, const json_t *earlier) {
    const json_t *cells[] = {json_object_get(scan, "cells"), json_object_get(earlier, "cells")};
    return path_same(json_text_at(scan, "input"), json_text_at(earlier, "input")) &&
           (json_equal(cells[0], cells[1]) ||
            json_object_size(cells[0]) + json_object_size(cells[1]) == 0);
}

/* A format applies to the inputs that it fits. Only a format that needs it makes us open them. */
static const char *ending_of(const struct settings *settings, const json_t *scan) {
    const char *input = json_text_at(scan, "input");
    static const char *const endings[] = {".h5", ".tif", ".tiff", "/", ".mrc"};
    const int format = settings->batch.format;
    const bool fits = format == BATCH_H5 ||
                      (!batch_probe(scan) &&
                       (format == BATCH_MRC) == (command_kind_of(settings, input) == FOR_MAP));
    return endings[fits ? format : BATCH_H5];
}

/* Scans that would share a name get _2, _3 and so on. Gives the scan that has the output: an
 * earlier one if this only repeats it. */
static json_t *name_output(const struct listing *listing, json_t *taken, json_t *scan) {
    const char *input = json_text_at(scan, "input");
    const char *ending = ending_of(listing->settings, scan);
    char *whole = path_absolute(input);
    char *stem = whole && strlen(whole) > strlen(listing->parent)
                     ? path_stem(whole + strlen(listing->parent) + 1)
                     : NULL;
    char *start = stem ? path_join(listing->settings->output.path, stem) : NULL;
    json_t *owner = NULL;
    for (int copy = 1; start && (!owner || (owner != scan && !is_repeat(scan, owner))); copy++) {
        char *output = copy == 1 ? text_format("%s_rec%s", start, ending)
                                 : text_format("%s_%d_rec%s", start, copy, ending);
        json_object_set_new(scan, "output", json_from_bytes(output));
        owner = take_output(taken, scan);
        free(output);
    }
    free(whole);
    free(stem);
    free(start);
    return owner;
}

/* Outputs that a manifest names come first. */
static status name_outputs(const struct listing *listing, json_t *kept) {
    json_t *taken = json_object();
    status result = STATUS_OK;
    for (size_t i = 0; i < json_array_size(listing->scans) && !result; i++) {
        json_t *scan = json_array_get(listing->scans, i);
        const json_t *owner = json_object_get(scan, "output") ? take_output(taken, scan) : scan;
        if (owner != scan)
            result = fail_input("%s and %s both name the output %s", json_text_at(owner, "origin"),
                                json_text_at(scan, "origin"), json_text_at(scan, "output"));
    }
    for (size_t i = 0; i < json_array_size(listing->scans) && !result; i++) {
        json_t *scan = json_array_get(listing->scans, i);
        const json_t *owner =
            json_object_get(scan, "output") ? scan : name_output(listing, taken, scan);
        if (!owner)
            result = fail_input("cannot name an output for %s", json_text_at(scan, "input"));
        else if (owner == scan)
            json_array_append(kept, scan);
    }
    json_decref(taken);
    return result;
}

struct identity {
    char text[40]; /* empty if there is no such file */
};

static struct identity identity_of(const char *path) {
    struct identity identity = {""};
    struct stat about;
    if (path && stat(path, &about) == 0)
        text_append(identity.text, sizeof identity.text, "%llx:%llx",
                    (unsigned long long)about.st_dev, (unsigned long long)about.st_ino);
    return identity;
}

static bool is_earlier_output(const char *path) {
    json_t *record = NULL;
    record_read(path, &record);
    const bool has_record = record != NULL;
    json_decref(record);
    return has_record;
}

/* A scan's job guards its own input, but knows nothing of the others'. */
static status guard_inputs(const struct arguments *arguments, const json_t *scans) {
    json_t *inputs = json_object();
    for (size_t i = 0; i < json_array_size(scans); i++)
        json_object_set_new(
            inputs, identity_of(json_text_at(json_array_get(scans, i), "input")).text, json_true());
    for (int i = 0; i < arguments->operand_count; i++)
        json_object_set_new(inputs, identity_of(arguments->operands[i]).text, json_true());
    json_object_set_new(inputs, identity_of(arguments->settings.config).text, json_true());
    json_object_del(inputs, "");
    const char *report = arguments->settings.report;
    status result =
        json_object_get(inputs, identity_of(report).text)
            ? fail_input("the report %s is an input of the batch; choose another name", report)
            : STATUS_OK;
    for (size_t i = 0; i < json_array_size(scans) && !result; i++) {
        const json_t *scan = json_array_get(scans, i);
        const char *output = json_text_at(scan, "output");
        /* A shell pattern takes in the outputs of the run before. */
        if (json_object_get(inputs, identity_of(output).text) && !is_earlier_output(output))
            result = fail_input("%s, the output of %s, is an input of the batch", output,
                                json_text_at(scan, "input"));
    }
    json_decref(inputs);
    return result;
}

status batch_list(const struct arguments *arguments, json_t **scans) {
    struct listing listing = {&arguments->settings, json_array(), NULL};
    status result = STATUS_OK;
    *scans = json_array();
    for (int i = 0; i < arguments->operand_count && !result; i++)
        result = add_operand(&listing, arguments->operands[i]);
    if (!result && json_array_size(listing.scans) == 0)
        result = fail_input("there are no scans in %s; a folder is searched for .h5, .hdf5, .hdf, "
                            ".nxs, .nx and .star files",
                            arguments->operands[0]);
    if (!result && listing.parent)
        result = name_outputs(&listing, *scans);
    if (!result)
        result = guard_inputs(arguments, *scans);
    json_decref(listing.scans);
    free(listing.parent);
    return result;
}
