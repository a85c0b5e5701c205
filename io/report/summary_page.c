#include "io/report/summary_page.h"

#include "core/text.h"

#include <math.h>
#include <string.h>

enum group {
    GROUP_DOUBTFUL,
    GROUP_FAILED,
    GROUP_WARNED,
    GROUP_PENDING,
    GROUP_GOOD,
    GROUP_SKIPPED,
    GROUPS
};

static const char *const classes[] = {
    [GROUP_DOUBTFUL] = "doubtful", [GROUP_FAILED] = "failed", [GROUP_WARNED] = "doubtful",
    [GROUP_PENDING] = "pending",   [GROUP_GOOD] = "good",     [GROUP_SKIPPED] = "pending"};

static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width\">\n<title>recon_mpi batch</title>\n"
    "<style>\n"
    "body { font: 15px/1.4 system-ui, sans-serif; margin: 1.5em; color: #222; background: #fff }\n"
    "article { display: flex; flex-wrap: wrap; gap: .5em 1.5em; margin: .6em 0; padding: .6em "
    "1em;\n"
    "  background: #f5f5f5; border-left: 6px solid #2e7d32 }\n"
    "article div { flex: 1 1 22em; overflow-wrap: anywhere }\n"
    "h3, p { margin: .2em 0 } img { max-width: 100%; align-self: start } small { color: #555 }\n"
    ".failed { border-color: #c62828 } .doubtful { border-color: #ef8f00 } .pending { "
    "border-color: #888 }\n"
    "</style>\n<h1>recon_mpi batch</h1>\n";

static enum group group_of(const struct summary_entry *entry) {
    if (entry->state == ENTRY_SKIPPED)
        return GROUP_SKIPPED;
    if (entry->state != ENTRY_DONE)
        return entry->state == ENTRY_FAILED ? GROUP_FAILED : GROUP_PENDING;
    if (summary_entry_is_doubtful(entry))
        return GROUP_DOUBTFUL;
    return entry->message && *entry->message ? GROUP_WARNED : GROUP_GOOD;
}

static void put_text(FILE *stream, const char *before, const char *text, const char *after) {
    if (!text || !*text)
        return;
    json_t *valid = json_from_text(text);
    fputs(before, stream);
    for (const char *letter = json_string_value(valid); letter && *letter; letter++)
        fprintf(stream, strchr("<>&\"'", *letter) ? "&#%d;" : "%c", *letter);
    fputs(after, stream);
    json_decref(valid);
}

static void put_number(FILE *stream, const char *before, double number, const char *after) {
    if (isfinite(number))
        fprintf(stream, "%s%.2f%s", before, number, after);
}

static void put_results(FILE *stream, const struct summary_entry *entry) {
    put_text(stream, "<p>", summary_entry_state_name(entry->state), "");
    put_number(stream, " &middot; centre ", entry->center, "");
    put_text(stream, " &middot; confidence ", entry->confidence, "");
    put_text(stream, " &middot; check: ", entry->verdict, "");
    put_number(stream, " &middot; resolution ", entry->resolution, " &Aring;");
    put_number(stream, " &middot; masked ", entry->resolution_masked, " &Aring;");
    put_number(stream, " &middot; ", entry->seconds, " s");
    put_text(stream, " &middot; version ", entry->version, "");
    if (entry->resumed_slices > 0)
        fprintf(stream, " &middot; resumed, with %s done",
                text_counted(entry->resumed_slices, "slice").text);
    fputs("</p>", stream);
}

static void put_scan(FILE *stream, const struct summary_row *row,
                     const struct name_list *remark_names, enum group group) {
    const struct summary_entry *entry = &row->entry;
    const int64_t warnings = entry->state == ENTRY_DONE ? entry->warnings.count : 0;
    fprintf(stream, "<article class=\"%s\"><div>", classes[group]);
    put_text(stream, "<h3>", row->input, "</h3>");
    put_results(stream, entry);
    for (int64_t i = 0; i < warnings; i++)
        put_text(stream, "<p>", entry->warnings.names[i], "</p>");
    if (warnings == 0)
        put_text(stream, "<p>", entry->message, "</p>");
    for (int64_t i = 0; i < remark_names->count; i++) {
        if (!*summary_row_remark(row, i))
            continue;
        put_text(stream, "<p><i>", remark_names->names[i], ":</i> ");
        put_text(stream, "", summary_row_remark(row, i), "</p>");
    }
    put_text(stream, "<small>", row->output, "</small>");
    fputs("</div>", stream);
    put_text(stream, "<img alt=\"preview\" src=\"data:image/png;base64,",
             json_string_value(entry->picture), "\">");
    fputs("</article>\n", stream);
}

void summary_put_page(FILE *stream, const struct summary_rows *rows) {
    static const char *const titles[] = {[GROUP_DOUBTFUL] = "Done, but the geometry is doubtful",
                                         [GROUP_FAILED] = "Failed",
                                         [GROUP_WARNED] = "Done, with warnings",
                                         [GROUP_PENDING] = "Pending",
                                         [GROUP_GOOD] = "Done",
                                         [GROUP_SKIPPED] = "Skipped"};
    size_t counts[GROUPS] = {0};
    for (int64_t i = 0; i < rows->count; i++)
        counts[group_of(&rows->rows[i].entry)]++;
    const size_t warned = counts[GROUP_DOUBTFUL] + counts[GROUP_WARNED];
    fputs(head, stream);
    fprintf(stream, "<p>%zu done, %zu of them with warnings; %zu failed; %zu pending.</p>\n",
            counts[GROUP_GOOD] + warned, warned, counts[GROUP_FAILED], counts[GROUP_PENDING]);
    for (enum group group = 0; group < GROUPS; group++) {
        if (counts[group] > 0)
            fprintf(stream, "<h2>%s (%zu)</h2>\n", titles[group], counts[group]);
        for (int64_t i = 0; i < rows->count; i++)
            if (group_of(&rows->rows[i].entry) == group)
                put_scan(stream, &rows->rows[i], rows->remark_names, group);
    }
    fputs("</html>\n", stream);
}
