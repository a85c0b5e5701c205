/* Lines of key = value, under headings in brackets. */
#ifndef IO_TEXT_INI_H
#define IO_TEXT_INI_H

#include "core/status.h"

enum ini_author {
    INI_PERSON,    /* may write key: value, quote a value or put a comment after it */
    INI_INSTRUMENT /* a value is the whole rest of its line, and other lines are passed over */
};

struct ini_line {
    const char *section; /* as it is written; "" before the first heading */
    const char *key;     /* as ini_spelling gives it */
    char *value;
};

/* A key as a file may spell it, with dashes first, capitals or "_", made plain in place. */
char *ini_spelling(char *key);

/* Calls `take` for each line, with pieces of `text`, which it cuts up. A failure gets `name` and
 * the line's number. */
status ini_read(char *text, const char *name, enum ini_author author,
                status (*take)(void *self, struct ini_line line), void *self);

#endif
