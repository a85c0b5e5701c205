#include "io/summary.h"

#include "core/checksum.h"
#include "core/text.h"
#include "io/csv.h"
#include "io/files.h"
#include "io/picture.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define ENTRIES ".batch"
enum { PICTURE_WIDTH = 720 };

status summary_prepare(const char *folder) {
    char *entries = path_join(folder, ENTRIES);
    const status result = entries ? folder_make(entries) : fail_memory("a path");
    free(entries);
    return result;
}

/* By the output's place below the folder, so that the folder may be moved or named otherwise. */
static char *entry_path(const char *folder, const char *output) {
    char *base = path_absolute(folder);
    char *whole = path_absolute(output);
    const char *below = base && whole && path_is_below(whole, base) ? whole + strlen(base) : whole;
    char *path = below ? text_format("%s/" ENTRIES "/%016" PRIx64 ".json", folder,
                                     hash_bytes(0, below, strlen(below)))
                       : NULL;
    free(base);
    free(whole);
    return path;
}

json_t *summary_load_entry(const char *folder, const char *output) {
    char *path = entry_path(folder, output);
    json_t *entry = path ? json_load_file(path, 0, NULL) : NULL;
    free(path);
    if (json_is_object(entry))
        return entry;
    json_decref(entry);
    return json_object();
}

status summary_save_entry(const char *folder, const char *output, const json_t *entry) {
    char *path = entry_path(folder, output);
    const status result = path ? json_save(entry, path) : fail_memory("a path");
    free(path);
    return result;
}

static json_t *base64(const unsigned char *data, size_t bytes) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const size_t length = (bytes + 2) / 3 * 4;
    char *text = malloc(length + 1);
    for (size_t i = 0; i < length && text; i++) {
        const size_t at = i * 6 / 8;
        const unsigned pair =
            at < bytes ? (unsigned)data[at] << 8 | (at + 1 < bytes ? data[at + 1] : 0) : 0;
        text[i] = (char)(at < bytes ? digits[pair >> (10 - i * 6 % 8) & 63] : '=');
    }
    json_t *value = text ? json_stringn(text, length) : NULL;
    free(text);
    return value;
}

void summary_add_picture(json_t *entry, const char *path) {
    struct picture picture = {0};
    void *encoded = NULL;
    size_t bytes = 0;
    json_object_del(entry, "picture");
    if (!picture_load(path, PICTURE_WIDTH, &picture) && !picture_encode(&picture, &encoded, &bytes))
        json_object_set_new(entry, "picture", base64(encoded, bytes));
    free(encoded);
    picture_destroy(&picture);
}

static void put_table(FILE *stream, const json_t *rows) {
    static const char *const keys[] = {"scan",    "status",     "center",     "seconds",
                                       "message", "confidence", "resolution", "output"};
    fputs("input,status,center,seconds,message,confidence,resolution,output\r\n", stream);
    for (size_t row = 0; row < json_array_size(rows); row++) {
        for (size_t i = 0; i < COUNT_OF(keys); i++) {
            const json_t *value = json_object_get(json_array_get(rows, row), keys[i]);
            if (json_is_number(value))
                fprintf(stream, "%.3f", json_number_value(value));
            else
                csv_put_text(stream, json_text_at(json_array_get(rows, row), keys[i]));
            fputs(i + 1 < COUNT_OF(keys) ? "," : "\r\n", stream);
        }
    }
}

static status save(const char *folder, const char *name, void (*put)(FILE *, const json_t *),
                   const json_t *rows) {
    char *text = NULL;
    size_t bytes = 0;
    char *path = path_join(folder, name);
    FILE *stream = open_memstream(&text, &bytes);
    if (stream)
        put(stream, rows);
    const status result = stream && fclose(stream) == 0 && path ? file_replace(path, text, bytes)
                                                                : fail_memory("the summary");
    free(text);
    free(path);
    return result;
}

/* False for the entry of a run with other settings, or of an output that is gone. */
static bool still_holds(const json_t *entry, const json_t *scan) {
    const json_t *request = json_object_get(entry, "request");
    return (!request || json_equal(request, json_object_get(scan, "request"))) &&
           (strcmp(json_text_at(entry, "status"), "done") != 0 ||
            access(json_text_at(scan, "output"), F_OK) == 0);
}

static json_t *collect(const char *folder, const json_t *scans) {
    json_t *rows = json_array();
    for (size_t i = 0; i < json_array_size(scans); i++) {
        const char *output = json_text_at(json_array_get(scans, i), "output");
        json_t *row = json_pack("{s:o, s:o, s:s}", "scan",
                                json_from_text(json_text_at(json_array_get(scans, i), "input")),
                                "output", json_from_text(output), "status", "pending");
        json_t *entry = summary_load_entry(folder, output);
        if (still_holds(entry, json_array_get(scans, i)))
            json_object_update(row, entry);
        json_object_del(row, "request");
        json_decref(entry);
        json_array_append_new(rows, row);
    }
    return rows;
}

status summary_write(const char *folder, const json_t *scans, json_t **rows) {
    /* Whichever shard writes last has then read the latest entries. */
    char *lock_path = path_join(folder, ENTRIES "/lock");
    const int lock = lock_path ? open(lock_path, O_RDWR | O_CREAT | O_CLOEXEC, 0666) : -1;
    if (lock >= 0)
        flock(lock, LOCK_EX);
    json_t *all = collect(folder, scans);
    status result = save(folder, "summary.csv", put_table, all);
    if (!result)
        result = save(folder, "summary.html", summary_put_page, all);
    if (lock >= 0)
        close(lock);
    free(lock_path);
    if (rows)
        *rows = json_incref(all);
    json_decref(all);
    return result;
}
