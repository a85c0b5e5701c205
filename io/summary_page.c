/* summary.html: one file, with no scripts, that shows the doubtful scans first. */
#include "io/summary.h"

#include <string.h>

enum verdict { VERDICT_FAILED, VERDICT_DOUBTFUL, VERDICT_PENDING, VERDICT_GOOD, VERDICTS };

static const char *const classes[] = {"failed", "doubtful", "pending", "good"};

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

static enum verdict verdict_of(const json_t *row) {
    const char *state = json_text_at(row, "status");
    if (strcmp(state, "done") != 0)
        return strcmp(state, "failed") == 0 ? VERDICT_FAILED : VERDICT_PENDING;
    return *json_text_at(row, "message") ? VERDICT_DOUBTFUL : VERDICT_GOOD;
}

static void put_text(FILE *stream, const char *before, const char *text, const char *after) {
    if (!*text)
        return;
    fputs(before, stream);
    for (; *text; text++)
        fprintf(stream, strchr("<>&\"'", *text) ? "&#%d;" : "%c", *text);
    fputs(after, stream);
}

static void put_number(FILE *stream, const char *before, const json_t *value, const char *after) {
    if (json_is_number(value))
        fprintf(stream, "%s%.2f%s", before, json_number_value(value), after);
}

static void put_scan(FILE *stream, const json_t *row, enum verdict verdict) {
    const json_t *warnings = verdict == VERDICT_DOUBTFUL ? json_object_get(row, "warnings") : NULL;
    fprintf(stream, "<article class=\"%s\"><div>", classes[verdict]);
    put_text(stream, "<h3>", json_text_at(row, "scan"), "</h3>");
    put_text(stream, "<p>", json_text_at(row, "status"), "");
    put_number(stream, " &middot; centre ", json_object_get(row, "center"), "");
    put_text(stream, " &middot; confidence ", json_text_at(row, "confidence"), "");
    put_number(stream, " &middot; resolution ", json_object_get(row, "resolution"), " &Aring;");
    put_number(stream, " &middot; ", json_object_get(row, "seconds"), " s");
    fputs("</p>", stream);
    for (size_t i = 0; i < json_array_size(warnings); i++)
        if (json_is_string(json_array_get(warnings, i)))
            put_text(stream, "<p>", json_string_value(json_array_get(warnings, i)), "</p>");
    if (json_array_size(warnings) == 0)
        put_text(stream, "<p>", json_text_at(row, "message"), "</p>");
    put_text(stream, "<small>", json_text_at(row, "output"), "</small>");
    fputs("</div>", stream);
    put_text(stream, "<img alt=\"preview\" src=\"data:image/png;base64,",
             json_text_at(row, "picture"), "\">");
    fputs("</article>\n", stream);
}

void summary_put_page(FILE *stream, const json_t *rows) {
    static const char *const titles[] = {"Failed", "Done, with warnings", "Pending", "Done"};
    size_t counts[VERDICTS] = {0};
    for (size_t i = 0; i < json_array_size(rows); i++)
        counts[verdict_of(json_array_get(rows, i))]++;
    fputs(head, stream);
    fprintf(stream, "<p>%zu done, %zu of them with warnings; %zu failed; %zu pending.</p>\n",
            counts[VERDICT_GOOD] + counts[VERDICT_DOUBTFUL], counts[VERDICT_DOUBTFUL],
            counts[VERDICT_FAILED], counts[VERDICT_PENDING]);
    for (enum verdict verdict = 0; verdict < VERDICTS; verdict++) {
        if (counts[verdict] > 0)
            fprintf(stream, "<h2>%s (%zu)</h2>\n", titles[verdict], counts[verdict]);
        for (size_t i = 0; i < json_array_size(rows); i++)
            if (verdict_of(json_array_get(rows, i)) == verdict)
                put_scan(stream, json_array_get(rows, i), verdict);
    }
    fputs("</html>\n", stream);
}
