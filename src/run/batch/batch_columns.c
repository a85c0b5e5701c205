#include "run/batch/batch_columns.h"

#include "core/text.h"
#include "io/text/ini.h"

#include <stdio.h>
#include <string.h>

static bool is_among(const char *word, const char *const *words, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(word, words[i]) == 0)
            return true;
    return false;
}

/* Headings of a logbook that happen to look like options. */
static bool is_ordinary_word(const char *name) {
    static const char *const words[] = {"date",   "time", "type",   "scan",  "scanned", "done",
                                        "code",   "core", "zone",   "speed", "marks",   "review",
                                        "folder", "pin",  "source", "image", "phase",   "back"};
    return is_among(name, words, COUNT_OF(words));
}

/* As in "energy (keV)" and "pixel_size_um". */
static bool is_unit(const char *rest) {
    static const char *const units[] = {"um",     "µm",      "μm",     "nm",     "mm",  "cm",
                                        "m",      "px",      "ev",     "kev",    "deg", "rad",
                                        "pixels", "degrees", "micron", "microns"};
    const char *word = rest + strspn(rest, "-/");
    return *word == '(' || *word == '[' || is_among(word, units, COUNT_OF(units));
}

static bool is_near(const char *name, const char *option) {
    const size_t length = strlen(name);
    if (length < 3)
        return false;
    if (strncmp(name, option, length) == 0)
        return true;
    if (strncmp(name, option, strlen(option)) == 0 && is_unit(name + strlen(option)))
        return true;
    const int most_slips = length >= 6 && *name == *option ? 2 : 1;
    return text_distance(name, option) <= most_slips;
}

/* What other programs call an option; NULL if the name is none of those. */
static const char *option_by_synonym(const char *name) {
    static const char *const centers[] = {
        "rotation-center", "rotation-centre",    "rotation-axis",      "rot-center",
        "rot-centre",      "center-of-rotation", "centre-of-rotation", "cor"};
    static const char *const bins[] = {"binning", "bin-factor"};
    if (is_among(name, centers, COUNT_OF(centers)))
        return "center";
    return is_among(name, bins, COUNT_OF(bins)) ? "bin" : NULL;
}

/* NULL if the name is far from all. The list is closed: an option that joined it would refuse
 * manifests whose remarks, such as "sample" beside sample-diameter, are accepted today. */
static const char *nearest_heading(const char *name) {
    static const char *const guarded[] = {"input",         "center",      "filter",
                                          "algorithm",     "wide",        "rings",
                                          "ring-strength", "zingers",     "zinger-threshold",
                                          "zinger-window", "air",         "delta-beta",
                                          "paganin-alpha", "rows",        "columns",
                                          "projections",   "bin",         "time-series",
                                          "times",         "angles",      "axes",
                                          "input-kind",    "pixel-size",  "energy",
                                          "distance",      "entry",       "data",
                                          "flats",         "darks",       "theta",
                                          "image-key",     "source-axis", "source-detector",
                                          "cone",          "scanner",     "symmetry",
                                          "angpix",        "ctf",         "phase-flipped",
                                          "seed",          "output",      "overwrite",
                                          "dtype",         "range",       "crop",
                                          "layout",        "io",          "io-hints",
                                          "sync",          "preview",     "report",
                                          "backend",       "memory",      "threads",
                                          "scratch",       "config",      "quiet",
                                          "help",          "version"};
    const char *nearest = NULL;
    for (size_t i = 0; i < COUNT_OF(guarded); i++) {
        if (!is_near(name, guarded[i]))
            continue;
        if (!nearest || text_distance(name, guarded[i]) < text_distance(name, nearest))
            nearest = guarded[i];
    }
    return nearest;
}

static status check_remark(const char *name) {
    const bool is_negated = strncmp(name, "no-", 3) == 0;
    const struct option *negated = is_negated ? option_find(name + 3, FOR_RECONSTRUCT) : NULL;
    if (negated)
        return fail_input("unknown option %s; did you mean %s, with yes or no in its cells?", name,
                          negated->name);
    if (option_find(name, FOR_BATCH))
        return fail_input("%s does not apply to one scan; give --%s on the command line", name,
                          name);
    if (is_ordinary_word(name))
        return STATUS_OK;
    const char *synonym = option_by_synonym(name);
    const char *nearest = synonym ? synonym : nearest_heading(name);
    if (!nearest)
        return STATUS_OK;
    return fail_input(
        "unknown option %s; did you mean %s? A column of remarks needs a name that is "
        "less like an option's",
        name, nearest);
}

status batch_read_heading(const char *heading, struct manifest_column *column) {
    char copy[128];
    snprintf(copy, sizeof copy, "%s", heading);
    const char *name = ini_spelling(copy);
    *column = (struct manifest_column){.option = option_find(name, FOR_RECONSTRUCT)};
    if (!*name)
        column->role = COLUMN_UNNAMED;
    else if (strcmp(name, "input") == 0)
        column->role = COLUMN_INPUT;
    else if (strcmp(name, "output") == 0)
        column->role = COLUMN_OUTPUT;
    else
        column->role = column->option ? COLUMN_OPTION : COLUMN_REMARK;
    return column->role == COLUMN_REMARK ? check_remark(name) : STATUS_OK;
}
