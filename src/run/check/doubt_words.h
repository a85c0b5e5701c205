/* A doubt for the user: its likely cause, and the option that mends it. */
#ifndef RUN_CHECK_DOUBT_WORDS_H
#define RUN_CHECK_DOUBT_WORDS_H

#include "io/scan/scan_file.h"
#include "tomo/check/verdict.h"

/* Adds to the string in a buffer of `size` bytes. */
void doubt_in_words(const struct scan_file *file, const struct miniature *miniature,
                    const struct judgement *doubt, char *text, size_t size);

#endif
