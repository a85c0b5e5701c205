#include "run/batch/batch_names.h"

#include "core/text.h"
#include "io/file/paths.h"
#include "io/text/name_map.h"
#include "run/reconstruct.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

struct naming {
    const struct settings *settings;
    const struct batch_guard *guard;
    const char *parent;
    struct batch_scans *list;
    bool mrc_is_for_maps;    /* and leaves the volumes in HDF5 */
    struct name_map outputs; /* absolute, to the scan that has each */
    struct name_map numbers; /* from a first name to the last number that was tried for it */
    struct name_map repeats; /* from what makes a scan's work, to the first such scan */
};

/* Gives the scan that has the output by now: this one, unless another came first. */
static status take_output(struct naming *naming, int64_t index, int64_t *owner) {
    char *whole = path_absolute(naming->list->scans[index].output);
    *owner = name_map_get(&naming->outputs, whole);
    status result = STATUS_OK;
    if (*owner < 0) {
        *owner = index;
        result = name_map_set(&naming->outputs, whole, index);
    }
    free(whole);
    return result;
}

static bool has_maps(const struct naming *naming) {
    for (int64_t i = 0; i < naming->list->count; i++) {
        const struct batch_scan *scan = &naming->list->scans[i];
        if (!naming->guard->probe(PROBE_KIND, scan) &&
            command_kind_of(naming->settings, scan->input) == FOR_MAP)
            return true;
    }
    return false;
}

/* A format applies to the inputs that it fits. Only a format that needs it makes us open them. */
static const char *ending_of(const struct naming *naming, const struct batch_scan *scan) {
    static const char *const endings[] = {
        [BATCH_H5] = ".h5",   [BATCH_TIF] = ".tif", [BATCH_TIFF] = ".tiff", [BATCH_FOLDER] = "/",
        [BATCH_MRC] = ".mrc", [BATCH_NXS] = ".nxs", [BATCH_ZARR] = ".zarr"};
    const int format = naming->settings->batch.format;
    if (format == BATCH_H5 || naming->guard->probe(PROBE_KIND, scan))
        return endings[BATCH_H5];
    const bool is_map = command_kind_of(naming->settings, scan->input) == FOR_MAP;
    const bool format_fits = is_map ? format == BATCH_MRC : !naming->mrc_is_for_maps;
    return endings[format_fits ? format : BATCH_H5];
}

/* Newly allocated. A folder's name has no ending, and it may be the parent itself. */
static char *stem_below(const char *parent, const char *whole) {
    const size_t skipped = strlen(parent) + 1;
    if (strlen(whole) < skipped)
        return *whole ? strdup(path_name(whole)) : NULL;
    return path_is_folder(whole) ? strdup(whole + skipped) : path_stem(whole + skipped);
}

static status take_stem(const struct naming *naming, struct batch_scan *scan) {
    char *whole = path_absolute(scan->input);
    char *below = whole ? stem_below(naming->parent, whole) : NULL;
    scan->stem = below ? path_join(naming->settings->output.path, below) : NULL;
    scan->ending = ending_of(naming, scan);
    free(whole);
    free(below);
    return scan->stem ? STATUS_OK : fail_input("cannot name an output for %s", scan->input);
}

/* Equal for scans of one file with the same stem and cells. Newly allocated. */
static char *describe_work(const struct batch_scan *scan) {
    const uint64_t cells = batch_scan_hash_cells(scan);
    struct stat about;
    if (stat(scan->input, &about) != 0)
        return text_format("%" PRIx64 " %s %s", cells, path_name(scan->input), scan->stem);
    return text_format("%" PRIx64 " %llx:%llx %s", cells, (unsigned long long)about.st_dev,
                       (unsigned long long)about.st_ino, scan->stem);
}

static bool is_repeat(const struct batch_scan *scan, const struct batch_scan *other) {
    return path_same(scan->input, other->input) &&
           batch_scan_hash_cells(scan) == batch_scan_hash_cells(other);
}

/* `*owner` gets the scan itself, or one that it repeats and whose manifest gave it such a name. */
static status take_free_name(struct naming *naming, int64_t index, int64_t *owner) {
    struct batch_scan *scans = naming->list->scans;
    char *first = text_format("%s_rec%s", scans[index].stem, scans[index].ending);
    int64_t number = larger(0, name_map_get(&naming->numbers, first));
    status result = STATUS_OK;
    do {
        result = batch_scan_name_output(&scans[index], ++number);
        if (!result)
            result = take_output(naming, index, owner);
    } while (!result && *owner != index && !is_repeat(&scans[index], &scans[*owner]));
    if (!result)
        result = name_map_set(&naming->numbers, first, number);
    free(first);
    return result;
}

/* Empties a scan that only repeats another, which gets its remarks. */
static status name_output(struct naming *naming, int64_t index) {
    struct batch_scan *scan = &naming->list->scans[index];
    status result = take_stem(naming, scan);
    if (result)
        return result;
    char *work = describe_work(scan);
    int64_t owner = name_map_get(&naming->repeats, work);
    if (owner < 0)
        result = take_free_name(naming, index, &owner);
    if (!result)
        result = name_map_set(&naming->repeats, work, owner);
    free(work);
    if (result || owner == index)
        return result;
    for (int64_t i = 0; i < scan->remarks.count && !result; i++)
        result = batch_scan_add_remark(&naming->list->scans[owner], i, scan->remarks.names[i]);
    batch_scan_free(scan);
    return result;
}

static status take_named_output(struct naming *naming, int64_t index) {
    const struct batch_scan *scans = naming->list->scans;
    int64_t owner = index;
    const status result = take_output(naming, index, &owner);
    if (result || owner == index)
        return result;
    return fail_input("%s and %s both name the output %s", scans[owner].origin, scans[index].origin,
                      scans[index].output);
}

status batch_name_outputs(const struct settings *settings, const struct batch_guard *guard,
                          const char *parent, struct batch_scans *list) {
    struct naming naming = {.settings = settings, .guard = guard, .parent = parent, .list = list};
    /* As in 0.1.1, so that a batch of both kinds still finds its volumes done. */
    naming.mrc_is_for_maps = settings->batch.format == BATCH_MRC && has_maps(&naming);
    status result = STATUS_OK;
    for (int64_t i = 0; i < list->count && !result; i++)
        if (list->scans[i].output)
            result = take_named_output(&naming, i);
    for (int64_t i = 0; i < list->count && !result; i++)
        if (!list->scans[i].output)
            result = name_output(&naming, i);
    batch_scans_close_gaps(list);
    name_map_free(&naming.outputs);
    name_map_free(&naming.numbers);
    name_map_free(&naming.repeats);
    return result;
}
