#include "run/options/option_names.h"

#include "core/numbers.h"
#include "core/text.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

const struct option *option_find(const char *name, unsigned commands) {
    for (size_t i = 0; i < option_count; i++)
        if (options[i].name && (options[i].commands & commands) &&
            strcmp(options[i].name, name) == 0)
            return &options[i];
    return NULL;
}

const struct option *option_find_letter(char letter, unsigned commands) {
    assert(letter != '\0');
    for (size_t i = 0; i < option_count; i++)
        if (options[i].letter == letter && (options[i].commands & commands))
            return &options[i];
    return NULL;
}

const struct option *option_find_either(const char *name, unsigned commands, bool *is_negated) {
    const struct option *option = option_find(name, commands);
    *is_negated = !option && strncmp(name, "no-", 3) == 0;
    if (!*is_negated)
        return option;
    option = option_find(name + 3, commands);
    return option && option->kind == OPTION_SWITCH ? option : NULL;
}

status option_unknown(const char *name, const char *dashes, unsigned commands) {
    const bool is_negated = strncmp(name, "no-", 3) == 0;
    const struct option *elsewhere = option_find(name + (is_negated ? 3 : 0), FOR_ALL);
    const bool is_library = commands & FOR_LIBRARY;
    if (elsewhere && !(elsewhere->commands & commands))
        return fail_input("%s%s does not apply to this %s", dashes, name,
                          is_library ? "call of the library" : "command");
    char nearest[64] = "";
    int least = (int)larger(2, (int64_t)strlen(name) / 3) + 1;
    for (size_t i = 0; i < option_count; i++) {
        if (!options[i].name || !(options[i].commands & commands))
            continue;
        char candidate[64];
        snprintf(candidate, sizeof candidate, "%s%s",
                 is_negated && options[i].kind == OPTION_SWITCH ? "no-" : "", options[i].name);
        const bool is_start = strlen(name) >= 3 && strncasecmp(candidate, name, strlen(name)) == 0;
        const int distance = is_start ? 1 : text_distance(name, candidate);
        if (distance < least) {
            least = distance;
            memcpy(nearest, candidate, sizeof nearest);
        }
    }
    if (*nearest)
        return fail_input("unknown option %s%s; did you mean %s%s?", dashes, name, dashes, nearest);
    return fail_input("unknown option %s%s; %s lists the options", dashes, name,
                      is_library ? "Python's help() or C's recon_get_option" : "--help");
}
