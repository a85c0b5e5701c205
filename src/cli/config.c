/* Options from an INI file, or from the record in an earlier output. */
#include "cli/arguments.h"
#include "core/log.h"
#include "core/text.h"
#include "io/text_file.h"

#include <ctype.h>
#include <stdlib.h>

/* `info` and `sweep` can be given a reconstruction's file; they take the keys that concern them. */
static unsigned accepted_commands(const struct arguments *arguments) {
    return arguments->command | (arguments->command & (FOR_INFO | FOR_SWEEP) ? FOR_RECONSTRUCT : 0);
}

static bool is_open(const struct arguments *arguments, const struct option *option) {
    return (option->commands & arguments->command) &&
           !json_object_get(arguments->settings.asked, option->name);
}

/* Takes away the quotes around a value, or else a comment after it. */
static char *bare_value(char *value) {
    char *closing = *value == '"' || *value == '\'' ? strchr(value + 1, *value) : NULL;
    if (closing) {
        const char *after = text_trim(closing + 1);
        if (*after == '\0' || *after == '#' || *after == ';') {
            *closing = '\0';
            return value + 1;
        }
    }
    for (char *letter = value; *letter; letter++)
        if ((*letter == '#' || *letter == ';') &&
            (letter == value || isspace((unsigned char)letter[-1])))
            *letter = '\0';
    return text_trim(value);
}

/* `seen` holds the keys of the lines before. */
static status apply_line(struct arguments *arguments, char *line, json_t *seen) {
    if (!*line || *line == '#' || *line == ';' || (*line == '[' && strchr(line, ']')))
        return STATUS_OK;
    char *value = line + strcspn(line, "=:");
    if (!*value)
        return fail_input("'%.60s' is not of the form key = value", line);
    *value = '\0';
    const char *text = bare_value(text_trim(value + 1));
    const char *key = option_spelling(line);

    bool is_negated = false;
    bool is_on = false;
    const struct option *option = arguments_lookup(key, accepted_commands(arguments), &is_negated);
    if (!option)
        return option_unknown(key, "", accepted_commands(arguments));
    if (strcmp(key, "config") == 0 || (option->kind == OPTION_SWITCH && !option->fallback))
        return fail_input("%s belongs on the command line", key);
    if (json_object_get(seen, option->name))
        return fail_input("%s is set a second time", option->name);
    json_object_set_new(seen, option->name, json_true());
    if (is_negated && option_parse_switch(text, &is_on))
        text = is_on ? "no" : "yes";
    struct settings unused;
    return is_open(arguments, option) ? arguments_set(arguments, option, text)
                                      : option_parse(option, text, &unused);
}

static status apply_ini(struct arguments *arguments, const char *path) {
    status result = text_file_read(path, "config file", &arguments->config_text);
    json_t *seen = json_object();
    char *rest = arguments->config_text;
    for (int number = 1; rest && !result; number++) {
        result = apply_line(arguments, text_trim(strsep(&rest, "\n")), seen);
        if (result)
            status_set_message("%s, line %d: %s", path, number, status_message());
    }
    json_decref(seen);
    return result;
}

static status apply_earlier_output(struct arguments *arguments, const char *path) {
    const json_t *asked = json_object_get(arguments->earlier, "asked");
    char taken[1024] = "";
    for (size_t i = 0; i < option_count; i++) {
        const struct option *option = &options[i];
        const json_t *value = option->shapes_result ? json_object_get(asked, option->name) : NULL;
        /* A sweep's list of centres is no centre, nor the reverse. */
        const bool is_list = json_is_string(value) && strchr(json_string_value(value), ':');
        if (!value || !is_open(arguments, option) ||
            (strcmp(option->name, "center") == 0 && is_list != (option->kind == OPTION_SWEEP)))
            continue;
        const char *text = arguments_recorded_text(value);
        if (arguments_set(arguments, option, text))
            return fail_input("%s: %s", path, status_message());
        text_append(taken, sizeof taken, " --%s %s", option->name, text);
    }
    log_info("taken from %s:%s", path,
             *taken ? taken : " nothing; it used the defaults, or the command line overrides it");
    return STATUS_OK;
}

status config_apply(struct arguments *arguments) {
    const char *path = arguments->settings.config;
    if (!path)
        return STATUS_OK;
    const status result = record_read(path, &arguments->earlier);
    if (result)
        return result;
    return arguments->earlier ? apply_earlier_output(arguments, path) : apply_ini(arguments, path);
}
