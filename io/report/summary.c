#include "io/report/summary.h"

#include "core/numbers.h"
#include "core/text.h"
#include "io/file/files.h"
#include "io/report/summary_page.h"
#include "io/text/csv.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define LAST_HEADER SUMMARY_ENTRIES "/header.csv"

/* Of the tables from before that header was kept. */
enum { FIRST_COLUMN_COUNT = 8 };

static const char *const columns[] = {"input",          "status",     "center",     "seconds",
                                      "message",        "confidence", "resolution", "output",
                                      "resumed_slices", "version",    "check"};

/* An earlier summary has these words near its start, even if a spreadsheet has saved it again. */
static status check_replaceable(const char *folder, const char *name, const char *word,
                                const char *other_word) {
    char *path = path_join(folder, name);
    if (!path)
        return fail_memory("a path");
    char start[256] = "";
    struct stat about;
    const bool has_text = stat(path, &about) == 0 && S_ISREG(about.st_mode) && about.st_size > 0;
    status result = has_text
                        ? file_read_part(path, start, smaller(about.st_size, sizeof start - 1), 0)
                        : STATUS_OK;
    static const char zeros[sizeof start] = "";
    /* A crash of the machine can leave zeros in place of a new file. */
    const bool is_blank = memcmp(start, zeros, sizeof start) == 0;
    const bool is_summary = strstr(start, word) && strstr(start, other_word);
    if (!result && !is_blank && !is_summary)
        result = fail_input("%s is not the summary of a batch, and would be replaced; move it "
                            "away, or choose another output folder",
                            path);
    free(path);
    return result;
}

status summary_prepare(const char *folder) {
    status result = check_replaceable(folder, SUMMARY_TABLE, "seconds", "confidence");
    if (!result)
        result = check_replaceable(folder, SUMMARY_PAGE, "<title>", "recon_mpi batch");
    if (result)
        return result;
    char *entries = path_join(folder, SUMMARY_ENTRIES);
    result = entries ? folder_make(entries) : fail_memory("a path");
    free(entries);
    return result;
}

static void put_text(FILE *stream, const char *before, const char *text) {
    json_t *valid = json_from_text(text);
    fputs(before, stream);
    if (json_is_string(valid))
        csv_put_text(stream, json_string_value(valid));
    json_decref(valid);
}

static void put_number(FILE *stream, double number) {
    fputs(",", stream);
    if (isfinite(number))
        fprintf(stream, "%.3f", number);
}

static bool is_own_column(const char *name) {
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        if (strcasecmp(columns[i], name) == 0)
            return true;
    return false;
}

static void put_header(FILE *stream, const struct summary_rows *rows) {
    const struct name_list *remark_names = rows->remark_names;
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        put_text(stream, i > 0 ? "," : "", columns[i]);
    for (int64_t i = 0; i < remark_names->count; i++) {
        const char *name = remark_names->names[i];
        put_text(stream, is_own_column(name) ? ",manifest " : ",", name);
    }
    fputs("\r\n", stream);
}

static void put_row(FILE *stream, const struct summary_row *row, int64_t remarks) {
    const struct summary_entry *entry = &row->entry;
    put_text(stream, "", row->input);
    put_text(stream, ",", summary_entry_state_name(entry->state));
    put_number(stream, entry->center);
    put_number(stream, entry->seconds);
    put_text(stream, ",", entry->message);
    put_text(stream, ",", entry->confidence);
    put_number(stream, entry->resolution);
    put_text(stream, ",", row->output);
    fputs(",", stream);
    if (entry->resumed_slices > 0)
        fprintf(stream, "%lld", (long long)entry->resumed_slices);
    put_text(stream, ",", entry->version);
    put_text(stream, ",", entry->verdict);
    for (int64_t i = 0; i < remarks; i++)
        put_text(stream, ",", summary_row_remark(row, i));
    fputs("\r\n", stream);
}

/* The doubtful scans come first. */
static void put_table(FILE *stream, const struct summary_rows *rows) {
    put_header(stream, rows);
    for (int64_t i = 0; i < rows->count; i++)
        if (summary_entry_is_doubtful(&rows->rows[i].entry))
            put_row(stream, &rows->rows[i], rows->remark_names->count);
    for (int64_t i = 0; i < rows->count; i++)
        if (!summary_entry_is_doubtful(&rows->rows[i].entry))
            put_row(stream, &rows->rows[i], rows->remark_names->count);
}

static status save(const char *folder, const char *name,
                   void (*put)(FILE *, const struct summary_rows *),
                   const struct summary_rows *rows) {
    char *text = NULL;
    size_t bytes = 0;
    char *path = path_join(folder, name);
    FILE *stream = open_memstream(&text, &bytes);
    if (stream)
        put(stream, rows);
    const bool is_composed = stream && fclose(stream) == 0 && path;
    const status result =
        is_composed ? file_replace(path, text, bytes) : fail_memory("the summary");
    free(text);
    free(path);
    return result;
}

static json_t *describe_remarks(const struct summary_row *row, const struct name_list *names) {
    json_t *remarks = names->count > 0 ? json_object() : NULL;
    for (int64_t i = 0; i < names->count; i++) {
        json_t *name = json_from_text(names->names[i]);
        json_object_set_new(remarks, json_string_value(name),
                            json_from_text(summary_row_remark(row, i)));
        json_decref(name);
    }
    return remarks;
}

static json_t *describe(const struct summary_rows *rows) {
    json_t *list = json_array();
    for (const struct summary_row *row = rows->rows; row < rows->rows + rows->count; row++) {
        json_t *scan = json_pack("{s:o, s:o, s:o*}", "scan", json_from_text(row->input), "output",
                                 json_from_text(row->output), "remarks",
                                 describe_remarks(row, rows->remark_names));
        json_array_append_new(list, json_merged(scan, summary_entry_describe(&row->entry)));
    }
    return list;
}

/* Drops the entry of a run with other settings, or of an output that is gone. */
static void load_entry(const char *folder, struct summary_row *row) {
    struct summary_entry *entry = &row->entry;
    if (row->skip_reason) {
        summary_entry_clear(entry);
        entry->state = ENTRY_SKIPPED;
        entry->message = strdup(row->skip_reason);
        return;
    }
    *entry = summary_entry_load(folder, row->output);
    const bool is_other_request = entry->request != 0 && entry->request != row->request;
    if (is_other_request || (entry->state == ENTRY_DONE && access(row->output, F_OK) != 0))
        summary_entry_clear(entry);
}

static status count_cells(void *self, const struct csv_row *row) {
    int64_t *most = self;
    /* Cells that a script has put after the carriage return come as a row with no input. */
    if (!*row->cells.names[0])
        *most = INT64_MAX;
    for (int64_t i = *most; i < row->cells.count; i++)
        if (*row->cells.names[i])
            *most = i + 1;
    return STATUS_OK;
}

/* 0 if there is no such table. */
static int64_t count_columns(const char *folder, const char *name) {
    char *path = path_join(folder, name);
    struct stat about;
    int64_t count = 0;
    if (path && stat(path, &about) == 0 && S_ISREG(about.st_mode))
        csv_read(path, "summary", count_cells, &count);
    free(path);
    return count;
}

/* Gives the table another name if it has more columns than were last written. */
static status keep_added_columns(struct observer *observer, const char *folder) {
    const int64_t written = count_columns(folder, LAST_HEADER);
    if (count_columns(folder, SUMMARY_TABLE) <= (written > 0 ? written : FIRST_COLUMN_COUNT))
        return STATUS_OK;
    char *table = path_join(folder, SUMMARY_TABLE);
    char *kept = text_format("%s/summary_edited.csv", folder);
    for (int number = 2; kept && access(kept, F_OK) == 0; number++) {
        free(kept);
        kept = text_format("%s/summary_edited_%d.csv", folder, number);
    }
    status result = table && kept ? STATUS_OK : fail_memory("a path");
    if (!result && rename(table, kept) != 0)
        result = fail_run("cannot rename %s: %s", table, strerror(errno));
    if (!result)
        log_warning(observer, "%s had been given more columns, and is kept as %s", table, kept);
    free(table);
    free(kept);
    return result;
}

status summary_write(struct observer *observer, const char *folder, const struct summary_rows *rows,
                     json_t **report) {
    /* Whichever shard writes last has then read the latest entries. */
    char *lock_path = path_join(folder, SUMMARY_ENTRIES "/lock");
    const int lock = lock_path ? open(lock_path, O_RDWR | O_CREAT | O_CLOEXEC, 0666) : -1;
    if (lock >= 0)
        flock(lock, LOCK_EX);
    for (int64_t i = 0; i < rows->count; i++)
        load_entry(folder, &rows->rows[i]);
    status result = keep_added_columns(observer, folder);
    if (!result)
        result = save(folder, SUMMARY_TABLE, put_table, rows);
    if (!result)
        result = save(folder, LAST_HEADER, put_header, rows);
    if (!result)
        result = save(folder, SUMMARY_PAGE, summary_put_page, rows);
    if (lock >= 0)
        close(lock);
    free(lock_path);
    if (report)
        *report = describe(rows);
    for (int64_t i = 0; i < rows->count; i++)
        summary_entry_clear(&rows->rows[i].entry);
    return result;
}
