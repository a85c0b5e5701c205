/* Numbers and words to and from text. A parser accepts the whole string or nothing. */
#ifndef CORE_TEXT_H
#define CORE_TEXT_H

#include "core/portable.h"

C_DECLARATIONS_BEGIN

/* A short string that can be returned by value and used within one expression. */
struct phrase {
    char text[96];
};

bool text_to_integer(const char *text, int64_t *value);
/* Finite decimal numbers only. */
bool text_to_real(const char *text, double *value);
/* "512M", "1.5G", "2GiB": powers of 1024. */
bool text_to_bytes(const char *text, int64_t *bytes);
/* "34.4 GB": powers of 1000. */
struct phrase text_from_bytes(int64_t bytes);
/* "1 row", "2 rows". */
struct phrase text_counted(int64_t count, const char *noun);

/* A newly allocated formatted string; NULL when out of memory. */
char *text_format(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Adds to the string in a buffer of `size` bytes as much as fits. */
void text_append(char *buffer, size_t size, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Cuts white space from both ends, in place. */
char *text_trim(char *text);
/* Letter case aside. */
bool text_ends_with(const char *text, const char *ending);
/* The number of letters to insert, delete, change or swap to turn one word into the other. */
int text_distance(const char *a, const char *b);

C_DECLARATIONS_END
#endif
