#include "io/file/name_list.h"

#include "io/file/paths.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

status name_list_add(struct name_list *list, const char *name) {
    if ((list->count & (list->count - 1)) == 0) {
        char **names = realloc(list->names, (size_t)larger(1, 2 * list->count) * sizeof *names);
        if (!names)
            return fail_memory("a list of names");
        list->names = names;
    }
    list->names[list->count] = strdup(name);
    if (!list->names[list->count])
        return fail_memory("a list of names");
    list->count++;
    return STATUS_OK;
}

static int natural_order(const void *left, const void *right) {
    static const char digits[] = "0123456789";
    const char *a = *(char *const *)left;
    const char *b = *(char *const *)right;
    size_t shared = 0;
    for (size_t i = 0; a[i] && a[i] == b[i]; i++)
        if (!isdigit((unsigned char)a[i]))
            shared = i + 1;
    a += shared;
    b += shared;
    int order = 0;
    while (order == 0 && (*a || *b)) {
        if (!isdigit((unsigned char)*a) || !isdigit((unsigned char)*b)) {
            order = tolower((unsigned char)*a++) - tolower((unsigned char)*b++);
            continue;
        }
        a += strspn(a, "0");
        b += strspn(b, "0");
        const size_t length = strspn(a, digits);
        const size_t other = strspn(b, digits);
        order = length != other ? (length > other) - (length < other) : strncmp(a, b, length);
        a += length;
        b += other;
    }
    return order ? order : strcmp(*(char *const *)left, *(char *const *)right);
}

void name_list_sort(struct name_list *list) {
    if (list->count > 1)
        qsort(list->names, (size_t)list->count, sizeof *list->names, natural_order);
}

static int by_last_name(const void *left, const void *right) {
    return strcmp(path_name(*(char *const *)left), path_name(*(char *const *)right));
}

void name_list_sort_by_name(struct name_list *list) {
    if (list->count > 1)
        qsort(list->names, (size_t)list->count, sizeof *list->names, by_last_name);
}

struct range name_list_find_name(const struct name_list *list, const char *name) {
    struct range found = {0};
    for (int64_t high = list->count; found.start < high;) {
        const int64_t middle = (found.start + high) / 2;
        if (strcmp(path_name(list->names[middle]), name) < 0)
            found.start = middle + 1;
        else
            high = middle;
    }
    found.stop = found.start;
    while (found.stop < list->count && strcmp(path_name(list->names[found.stop]), name) == 0)
        found.stop++;
    return found;
}

void name_list_free(struct name_list *list) {
    for (int64_t i = 0; i < list->count; i++)
        free(list->names[i]);
    free(list->names);
    *list = (struct name_list){0};
}
