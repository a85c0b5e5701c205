/* An output of several files with one stem. They get their names together, the main one last. No
 * call is collective. */
#ifndef IO_FILE_FILE_SET_H
#define IO_FILE_FILE_SET_H

#include "core/observer.h"
#include "io/file/claim.h"
#include "io/file/name_list.h"

enum { MOST_FILES_IN_SET = 8 };

struct file_set {
    struct observer *observer; /* of the job that has taken the files */
    int count;
    struct claim claims[MOST_FILES_IN_SET]; /* the main file first */
    char *paths[MOST_FILES_IN_SET];
    /* A file that was not made after all. Publishing removes the one that it would have replaced.
     */
    bool is_dropped[MOST_FILES_IN_SET];
    /* Set it after naming: the files are not published if one of these has changed. */
    const struct name_list *inputs;
};

/* The others are the main file's stem with these endings. Release the set even after failure. */
status file_set_name(const char *path, const char *const *endings, int ending_count, bool overwrite,
                     struct file_set *files);
/* Adds a file to a set that is not yet taken, and takes over `path`, which is NULL when memory ran
 * out. */
status file_set_add(struct file_set *files, char *path, bool overwrite);
/* On one rank: checks every name, takes empty partial files, and checks for room. */
status file_set_take(struct observer *observer, struct file_set *files, int64_t bytes);
/* Fails unless all of the files could have their names now. */
status file_set_check_ready(const struct file_set *files);
status file_set_publish(struct file_set *files, bool sync);
void file_set_release(struct file_set *files);

#endif
