/* A list of names of files or datasets. Zero it first. No call is collective. */
#ifndef IO_FILE_NAME_LIST_H
#define IO_FILE_NAME_LIST_H

#include "core/numbers.h"
#include "core/status.h"

struct name_list {
    char **names;
    int64_t count;
};

/* Adds a copy. */
status name_list_add(struct name_list *list, const char *name);
/* Natural order: runs of digits compare as numbers, so p2 comes before p10. */
void name_list_sort(struct name_list *list);
/* For paths: by their last names, byte for byte. */
void name_list_sort_by_name(struct name_list *list);
/* In a list that is so sorted, the paths that end in that name. */
struct range name_list_find_name(const struct name_list *list, const char *name);
void name_list_free(struct name_list *list);

#endif
