/* The numbers in the names of a series of files, and the order that they give. */
#ifndef IO_FRAMES_FILES_SERIES_H
#define IO_FRAMES_FILES_SERIES_H

#include "io/file/name_list.h"

#include <limits.h>

/* A file's name in lower case with # for each number, and its format: alike within a series. */
struct series_key {
    char text[NAME_MAX + 16];
};

struct series_key series_key_of(const char *path);
bool series_is_same(const char *a, const char *b);
/* The name's last run of digits; −1 if it has none. */
int64_t series_last_number(const char *path);

struct series_order {
    double *numbers;  /* of each file, ascending: those that give the order; NULL if none do */
    double *degrees;  /* of each file, if the names certainly hold angles; else NULL */
    bool is_by_angle; /* nothing but those angles gives the order */
    bool had_choice;  /* other numbers in the names vary too */
};

/* Sorts the paths of one series by the number that counts them. If there is no such number, or
 * several that disagree, it fails and leaves them as they were. Free the order in any case. */
status series_sort(struct name_list *paths, struct series_order *order);
void series_order_free(struct series_order *order);

#endif
