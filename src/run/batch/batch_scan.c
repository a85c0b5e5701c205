#include "run/batch/batch_scan.h"

#include "core/checksum.h"
#include "core/numbers.h"
#include "core/text.h"
#include "io/file/paths.h"
#include "io/scan/lab/lab_vendors.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool batch_input_has_frames(const char *input) {
    return path_is_folder(input) || lab_vendor_of(input);
}

status batch_scan_name_output(struct batch_scan *scan, int64_t number) {
    assert(scan->stem && number >= 1);
    free(scan->output);
    scan->output = number == 1
                       ? text_format("%s_rec%s", scan->stem, scan->ending)
                       : text_format("%s_%lld_rec%s", scan->stem, (long long)number, scan->ending);
    return scan->output ? STATUS_OK : fail_memory("a path");
}

void batch_scan_forget_output(struct batch_scan *scan) {
    if (!scan->stem)
        return;
    free(scan->stem);
    free(scan->output);
    scan->stem = scan->output = NULL;
}

status batch_scan_add_remark(struct batch_scan *scan, int64_t column, const char *text) {
    assert(column >= 0);
    while (scan->remarks.count <= column)
        if (name_list_add(&scan->remarks, ""))
            return STATUS_FAILED;
    char **remark = &scan->remarks.names[column];
    if (strstr(*remark, text))
        return STATUS_OK;
    char *both = text_format("%s%s%s", *remark, **remark ? " | " : "", text);
    if (!both)
        return fail_memory("the manifest");
    free(*remark);
    *remark = both;
    return STATUS_OK;
}

uint64_t batch_scan_hash_cells(const struct batch_scan *scan) {
    uint64_t sum = 0;
    for (int64_t i = 0; i < scan->options.count; i++) {
        const char *name = scan->options.names[i];
        const char *value = scan->values.names[i];
        sum += hash_bytes(hash_bytes(0, name, strlen(name) + 1), value, strlen(value));
    }
    return sum == 0 ? 1 : sum;
}

uint64_t batch_scan_request(const struct batch_scan *scan, uint64_t settings) {
    const uint64_t cells = batch_scan_hash_cells(scan);
    char *whole = path_absolute(scan->input);
    const uint64_t hash = hash_bytes(settings, whole, whole ? strlen(whole) : 0);
    free(whole);
    return hash_bytes(hash, &cells, sizeof cells);
}

void batch_scan_free(struct batch_scan *scan) {
    free(scan->input);
    free(scan->output);
    free(scan->origin);
    free(scan->doubt);
    free(scan->stem);
    name_list_free(&scan->options);
    name_list_free(&scan->values);
    name_list_free(&scan->remarks);
    *scan = (struct batch_scan){0};
}

static bool make_room(struct batch_scans *list) {
    if (list->count < list->room)
        return true;
    const int64_t room = larger(16, 2 * list->room);
    struct batch_scan *scans = realloc(list->scans, (size_t)room * sizeof *scans);
    if (!scans)
        return false;
    list->scans = scans;
    list->room = room;
    return true;
}

status batch_scans_add(struct batch_scans *list, struct batch_scan scan) {
    if (!scan.input || !make_room(list)) {
        batch_scan_free(&scan);
        return fail_memory("the list of scans");
    }
    list->scans[list->count++] = scan;
    return STATUS_OK;
}

status batch_scans_skip(struct batch_scans *list, const char *path) {
    const status result = name_list_add(&list->skip_reasons, status_message());
    return result ? result : name_list_add(&list->skipped, path);
}

void batch_scans_close_gaps(struct batch_scans *list) {
    int64_t kept = 0;
    for (int64_t i = 0; i < list->count; i++)
        if (list->scans[i].input)
            list->scans[kept++] = list->scans[i];
    list->count = kept;
}

static void pack_text(FILE *stream, const char *text) {
    fputs(text ? text : "", stream);
    fputc('\0', stream);
}

/* Each scan is four texts, then its cells' names and values, then an empty text. */
char *batch_scans_pack(const struct batch_scan *scans, int64_t count, size_t *bytes) {
    char *packed = NULL;
    FILE *stream = open_memstream(&packed, bytes);
    if (!stream)
        return NULL;
    for (const struct batch_scan *scan = scans; scan < scans + count; scan++) {
        pack_text(stream, scan->input);
        pack_text(stream, scan->output);
        pack_text(stream, scan->origin);
        pack_text(stream, scan->doubt);
        for (int64_t i = 0; i < scan->options.count; i++) {
            pack_text(stream, scan->options.names[i]);
            pack_text(stream, scan->values.names[i]);
        }
        pack_text(stream, NULL);
    }
    if (fclose(stream) == 0)
        return packed;
    free(packed);
    return NULL;
}

static const char *next_text(const char **at) {
    const char *text = *at;
    *at += strlen(text) + 1;
    return text;
}

static status unpack_scan(const char **at, struct batch_scan *scan) {
    char **const optional[] = {&scan->output, &scan->origin, &scan->doubt};
    scan->input = strdup(next_text(at));
    for (size_t i = 0; i < COUNT_OF(optional); i++) {
        const char *text = next_text(at);
        *optional[i] = *text ? strdup(text) : NULL;
        if (*text && !*optional[i])
            return fail_memory("a scan");
    }
    for (const char *name = next_text(at); *name; name = next_text(at))
        if (name_list_add(&scan->options, name) || name_list_add(&scan->values, next_text(at)))
            return STATUS_FAILED;
    return STATUS_OK;
}

status batch_scans_unpack(const char *packed, size_t bytes, struct batch_scans *list) {
    for (const char *at = packed; at < packed + bytes;) {
        struct batch_scan scan = {0};
        if (unpack_scan(&at, &scan)) {
            batch_scan_free(&scan);
            return STATUS_FAILED;
        }
        if (batch_scans_add(list, scan))
            return STATUS_FAILED;
    }
    return STATUS_OK;
}

status batch_scans_share(const struct ranks *ranks, struct batch_scans *list) {
    size_t bytes = 0;
    char *packed = ranks->rank == 0 ? batch_scans_pack(list->scans, list->count, &bytes) : NULL;
    status result = ranks_broadcast_copy(ranks, &packed, &bytes);
    if (!result && ranks->rank != 0)
        result = batch_scans_unpack(packed, bytes, list);
    free(packed);
    return ranks_agree(ranks, result);
}

void batch_scans_free(struct batch_scans *list) {
    for (int64_t i = 0; i < list->count; i++)
        batch_scan_free(&list->scans[i]);
    free(list->scans);
    name_list_free(&list->remark_names);
    name_list_free(&list->skipped);
    name_list_free(&list->skip_reasons);
    *list = (struct batch_scans){0};
}
