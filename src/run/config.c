#include "run/config.h"

#include "core/text.h"
#include "io/file/paths.h"
#include "io/text/ini.h"
#include "io/text/text_file.h"
#include "io/volume/history.h"
#include "io/volume/zarr/zarr_folder.h"
#include "run/calibrate/shifts_file.h"
#include "run/option_record.h"
#include "run/options/option_values.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* `info` and `sweep` can be given a reconstruction's file; they take the keys that concern them. */
static unsigned accepted_commands(const struct arguments *arguments) {
    if (arguments->command & (FOR_INFO | FOR_SWEEP))
        return arguments->command | FOR_RECONSTRUCT;
    return arguments->command;
}

static bool can_take(const struct arguments *arguments, const struct option *option) {
    return (option->commands & arguments->command) && !arguments_given(arguments, option);
}

struct ini_reading {
    struct arguments *arguments;
    struct option_texts seen; /* in the lines before */
};

static status apply_line(void *self, struct ini_line line) {
    const char *key = line.key;
    const char *value = line.value;
    struct ini_reading *reading = self;
    const unsigned commands = accepted_commands(reading->arguments);
    bool is_negated = false;
    const struct option *option = option_find_either(key, commands, &is_negated);
    if (!option)
        return option_unknown(key, "", commands);
    /* A sweep has options of its own for what it can step through. */
    const struct option *own = option_find(key, reading->arguments->command);
    if (own && own->kind == OPTION_SWEEP && !strchr(value, ','))
        option = own;
    const bool only_prints =
        option->kind == OPTION_SWITCH && !option->fallback && !option->shapes_result;
    if (only_prints || strcmp(key, "config") == 0)
        return fail_input("%s belongs on the command line", key);
    if (option_texts_find(&reading->seen, option->name))
        return fail_input("%s is set a second time", option->name);
    option_texts_set(&reading->seen, option, value);

    const char *text = value;
    bool is_on = false;
    if (is_negated && option_parse_switch(text, &is_on))
        text = is_on ? "no" : "yes";
    if (!can_take(reading->arguments, option))
        return option_check(option, text);
    return arguments_set_copy(reading->arguments, option, text);
}

static status apply_ini(struct arguments *arguments, const char *path) {
    char *text = NULL;
    struct ini_reading reading = {.arguments = arguments};
    status result = text_file_read(path, "config file", &text);
    if (!result)
        result = ini_read(text, path, INI_PERSON, apply_line, &reading);
    free(text);
    return result;
}

static bool suits_algorithm(const struct option *option, int algorithm) {
    if (strcmp(option->name, "smoothing") == 0)
        return algorithm == ALGORITHM_TV;
    const bool is_for_solvers =
        strcmp(option->name, "iterations") == 0 || strcmp(option->name, "positive") == 0;
    return !is_for_solvers || algorithm_is_solver(algorithm);
}

/* --compress noise chooses the type and the range itself, and floats have no range. */
static bool suits_voxels(const struct option *option, const char *text,
                         const struct settings *settings) {
    const struct volume_settings *volume = &settings->volume;
    const bool follows_noise = settings->output.compression == COMPRESS_NOISE;
    const bool is_float = volume->dtype == OUTPUT_FLOAT32 || volume->dtype == OUTPUT_FLOAT16;
    if (strcmp(option->name, "dtype") == 0)
        return !follows_noise;
    if (strcmp(option->name, "range") == 0)
        return !follows_noise && !(volume->given.dtype && is_float);
    if (strcmp(option->name, "compress") != 0 || strcmp(text, "noise") != 0)
        return true;
    const bool has_other_type = volume->given.dtype && volume->dtype != OUTPUT_UINT16;
    return !has_other_type && volume->range[1] <= volume->range[0];
}

static bool writes_zarr(const struct settings *settings) {
    const char *path = settings->output.path;
    return settings->batch.format == BATCH_ZARR || (path && zarr_is_name(path));
}

/* Whether an earlier run's value still has a meaning in this one. */
static bool carries_over(const struct option *option, const char *text,
                         const struct settings *settings) {
    if (!suits_algorithm(option, settings->reconstruction.algorithm))
        return false;
    if (strcmp(option->name, "zarr-version") == 0)
        return writes_zarr(settings);
    /* A range is of use only to a sweep that has none, and a sweep follows no tilted axis. */
    if (option->kind == OPTION_SWEEP && strchr(text, ':'))
        return sweep_next_range(&settings->sweep, 0) == SWEPT_COUNT;
    if (option->kind == OPTION_SWEEP)
        return !strchr(text, ',');
    if (option->kind == OPTION_CENTER || option->kind == OPTION_REAL)
        return !strchr(text, ':');
    return suits_voxels(option, text, settings);
}

static status apply_earlier_output(struct observer *observer, struct arguments *arguments,
                                   const char *path, const struct history *earlier) {
    struct record_settings *record = &arguments->settings.record;
    const char *scan = json_string_value(json_object_get(earlier->input, "path"));
    text_append(record->config_scan, sizeof record->config_scan, "%s",
                scan ? scan : "another scan");
    char taken[1024] = "";
    for (const struct option *option = options; option < options + option_count; option++) {
        if (!option_decides_result(option) || !can_take(arguments, option))
            continue;
        const char *text = option_record_read(earlier->asked, option);
        if (!text || !carries_over(option, text, &arguments->settings))
            continue;
        if (option->locates) {
            log_warning(
                observer,
                "%s was made with --%s %s, which is not taken from it; give it again if it applies",
                path, option->name, text);
            continue;
        }
        if (arguments_set_copy(arguments, option, text))
            return fail_input("%s: %s", path, status_message());
        if (option->suits_one_scan && !option_record_same(option, option->fallback, text))
            option_texts_set(&record->inherited, option, record->config_scan);
        text_append(taken, sizeof taken, " --%s %s", option->name, text);
    }
    log_info(observer, "taken from %s:%s", path,
             *taken ? taken : " nothing; it used the defaults, or the command line overrides it");
    return STATUS_OK;
}

status config_apply(struct observer *observer, struct arguments *arguments) {
    const char *path = arguments->settings.general.config;
    if (!path)
        return STATUS_OK;
    struct history earlier;
    status result = history_read(path, &earlier);
    if (!result && earlier.record)
        result = apply_earlier_output(observer, arguments, path, &earlier);
    else if (!result)
        result = apply_ini(arguments, path);
    history_free(&earlier);
    return result;
}

/* The options of a run with --calibrate do not say which geometry it found. */
static status take_calibrated_geometry(struct arguments *arguments, const struct history *earlier) {
    static const char *const names[][2] = {{"roll", "roll"},
                                           {"central-row", "central_row"},
                                           {"reverse", "reverse"},
                                           {"shifts", "shifts"}};
    if (!json_is_true(json_object_get(earlier->asked, "calibrate")))
        return STATUS_OK;
    const json_t *geometry =
        json_object_get(json_object_get(earlier->record, "resolved"), "geometry");
    status result = STATUS_OK;
    for (size_t i = 0; i < COUNT_OF(names) && !result; i++) {
        const struct option *option = option_find(names[i][0], arguments->command);
        const json_t *value = json_object_get(geometry, names[i][1]);
        struct phrase number = {""};
        text_append(number.text, sizeof number.text, "%.15g", json_number_value(value));
        const char *text = json_is_number(value) ? number.text : json_string_value(value);
        if (json_is_true(value))
            text = "yes";
        /* Any other shifts are the user's option, or come with the scan. */
        if (json_is_string(value) && !text_ends_with(text, SHIFTS_FILE_ENDING))
            continue;
        if (text && can_take(arguments, option))
            result = arguments_set_copy(arguments, option, text);
    }
    return result;
}

status config_take_output(struct observer *observer, struct arguments *arguments,
                          const char *path) {
    struct history earlier;
    status result = history_read(path, &earlier);
    if (!result)
        result = take_calibrated_geometry(arguments, &earlier);
    if (!result)
        result = apply_earlier_output(observer, arguments, path, &earlier);
    history_free(&earlier);
    return result;
}

/* A scan that is no longer where it was is known by its name. */
static bool is_same_scan(const char *earlier, const char *input) {
    if (access(earlier, F_OK) != 0)
        return strcmp(path_name(earlier), path_name(input)) == 0;
    return path_same(earlier, input);
}

void config_warn_of_inherited(struct observer *observer, const struct record_settings *record,
                              const char *input) {
    for (int i = 0; i < record->inherited.count; i++) {
        const struct option *option = record->inherited.list[i].option;
        const char *scan = record->inherited.list[i].text;
        const char *text = option_texts_find(&record->asked, option->name);
        if (!text || is_same_scan(scan, input))
            continue;
        struct phrase way_out = {""};
        if (option->fallback)
            text_append(way_out.text, sizeof way_out.text, ", and --%s %s drops it", option->name,
                        option->fallback);
        log_warning(observer,
                    "--%s %s comes through --config from %s, and may not suit this scan. Giving it "
                    "yourself confirms it%s",
                    option->name, text, scan, way_out.text);
    }
}
