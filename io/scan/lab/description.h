/* The keys of a laboratory scanner's description. They are asked for as the vendor spells them;
 * letter case and spaces make no difference. A faulty value gives the fallback, and the first fault
 * is kept, so that a reader asks for all that it needs and then looks once. */
#ifndef IO_SCAN_LAB_DESCRIPTION_H
#define IO_SCAN_LAB_DESCRIPTION_H

#include "io/text/ini.h"

struct description {
    const char *path;
    char *text;
    struct ini_line *lines;
    int64_t count;
    bool has_decimal_points; /* rather than commas, in most of its numbers */
    struct failure fault;
};

/* Takes over `text`, which is as text_file_read gives it. Free the description even after failure.
 */
status description_parse(char *text, const char *path, struct description *description);
status description_read(const char *path, struct description *description);
void description_free(struct description *description);

bool description_has_section(const struct description *description, const char *section);
/* The last of several values; NULL if the key is absent. */
const char *description_last_text(const struct description *description, const char *section,
                                  const char *key);

/* For these, a key that is given two values in its section is a fault. */

/* "" if it is absent. */
const char *description_text(struct description *description, const char *section, const char *key);
double description_number(struct description *description, const char *section, const char *key,
                          double fallback);
/* A length or a level, which is not negative; 0 if it is absent. */
double description_size(struct description *description, const char *section, const char *key);
/* A whole number up to SCAN_MOST_FRAMES; 0 if it is absent. */
int64_t description_count(struct description *description, const char *section, const char *key);
/* Makes it a fault that the key is absent or 0. */
void description_require(struct description *description, const char *section, const char *key);

#endif
