#include "run/calibrate/findings.h"

#include "core/text.h"

static const struct {
    const char *words, *key;
} names[POSE_PARTS] = {[POSE_AXIS] = {.words = "centre", .key = "center"},
                       [POSE_ROLL] = {.words = "roll", .key = "roll"},
                       [POSE_CENTRAL_PLANE] = {.words = "central row", .key = "central_row"},
                       [PART_DIRECTION] = {.words = "direction", .key = "direction"},
                       [PART_COLUMN_SHIFTS] = {.words = "column shifts", .key = "column_shifts"},
                       [PART_ROW_SHIFTS] = {.words = "row shifts", .key = "row_shifts"}};

static const struct {
    const char *words, *key;
} outcome_names[] = {
    [OUTCOME_UNDETERMINED] = {.words = "left alone, as these data cannot determine it",
                              .key = "undetermined"},
    [OUTCOME_HELD] = {.words = "kept as given", .key = "given"},
    [OUTCOME_CONFIRMED] = {.words = "already right", .key = "confirmed"},
    [OUTCOME_CHANGED] = {.words = "found", .key = "found"}};

/* So that a shell gives it back as it is. */
static void append_quoted(struct option_words *words, const char *path) {
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./,:@";
    const char *quote = strspn(path, plain) == strlen(path) ? "" : "'";
    text_append(words->text, sizeof words->text, "%s", quote);
    for (const char *letter = path; *letter; letter++) {
        if (*letter == '\'')
            text_append(words->text, sizeof words->text, "'\\''");
        else
            text_append(words->text, sizeof words->text, "%c", *letter);
    }
    text_append(words->text, sizeof words->text, "%s", quote);
}

struct option_words findings_as_options(const struct calibration_findings *findings,
                                        const char *shifts_path) {
    struct option_words words = {""};
    char *text = words.text;
    const size_t size = sizeof words.text;
    text_append(text, size, "--center %.15g", findings->center);
    if (findings_change(findings, POSE_ROLL))
        text_append(text, size, " --roll %.12g", findings->roll);
    if (findings_change(findings, POSE_CENTRAL_PLANE))
        text_append(text, size, " --central-row %.12g", findings->central_row);
    if (findings_change(findings, PART_DIRECTION))
        text_append(text, size, findings->is_reversed ? " --reverse" : " --no-reverse");
    if (findings_have_shifts(findings)) {
        text_append(text, size, " --shifts ");
        append_quoted(&words, shifts_path);
    }
    return words;
}

static void tell_outcome(const struct calibration_findings *findings, enum outcome outcome,
                         struct observer *observer) {
    char parts[128] = "";
    for (int part = 0; part < POSE_PARTS; part++)
        if (findings->outcomes[part] == outcome)
            text_append(parts, sizeof parts, "%s%s", *parts ? ", " : "", names[part].words);
    if (*parts)
        log_info(observer, "calibration: %s: %s", outcome_names[outcome].words, parts);
}

void findings_tell(const struct calibration_findings *findings, const struct scan_file *file,
                   const char *shifts_path) {
    for (int outcome = OUTCOME_CHANGED; outcome >= 0; outcome--)
        tell_outcome(findings, (enum outcome)outcome, file->observer);
    if (findings_have_shifts(findings)) {
        const struct shift spread =
            shifts_spread(file->scan.shifts, file->scan.frames[ROLE_PROJECTION]);
        log_info(file->observer, "calibration: the views move by %.2f columns and %.2f rows (rms)",
                 spread.columns, spread.rows);
    }
    if (shifts_path || !findings_have_shifts(findings))
        log_info(file->observer, "calibration: these options repeat the result: %s",
                 findings_as_options(findings, shifts_path).text);
}

const char *findings_part_key(int part) {
    return names[part].key;
}

const char *findings_outcome_key(enum outcome outcome) {
    return outcome_names[outcome].key;
}
