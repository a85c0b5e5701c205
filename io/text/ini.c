#include "io/text/ini.h"

#include "core/text.h"

#include <ctype.h>
#include <string.h>

char *ini_spelling(char *key) {
    key = text_trim(key + strspn(key, "-"));
    for (char *letter = key; *letter; letter++)
        *letter = (char)(*letter == '_' || *letter == ' ' ? '-' : tolower((unsigned char)*letter));
    return key;
}

static bool starts_comment(char letter) {
    return letter == '#' || letter == ';';
}

/* Takes away the quotes around a value, or else a comment after it. */
static char *bare_value(char *value) {
    char *closing = *value == '"' || *value == '\'' ? strchr(value + 1, *value) : NULL;
    if (closing) {
        const char *after = text_trim(closing + 1);
        if (*after == '\0' || starts_comment(*after)) {
            *closing = '\0';
            return value + 1;
        }
    }
    for (char *letter = value; *letter; letter++) {
        const bool starts_word = letter == value || isspace((unsigned char)letter[-1]);
        if (starts_word && starts_comment(*letter))
            *letter = '\0';
    }
    return text_trim(value);
}

status ini_read(char *text, const char *name, enum ini_author author,
                status (*take)(void *self, struct ini_line line), void *self) {
    const char *section = "";
    for (int number = 1; text; number++) {
        char *line = text_trim(strsep(&text, "\n"));
        if (*line == '[' && strchr(line, ']')) {
            *strchr(line, ']') = '\0';
            section = text_trim(line + 1);
            continue;
        }
        char *value = strpbrk(line, author == INI_PERSON ? "=:" : "=");
        if (!*line || starts_comment(*line) || (!value && author == INI_INSTRUMENT))
            continue;
        if (!value)
            return fail_input("%s, line %d: '%.60s' is not of the form key = value", name, number,
                              line);
        *value = '\0';
        value = text_trim(value + 1);
        if (author == INI_PERSON)
            value = bare_value(value);
        const status result = take(
            self, (struct ini_line){.section = section, .key = ini_spelling(line), .value = value});
        if (result)
            return fail_as(result, "%s, line %d: %s", name, number, status_message());
    }
    return STATUS_OK;
}
