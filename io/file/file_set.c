#include "io/file/file_set.h"

#include "core/memory.h"
#include "core/text.h"
#include "io/file/files.h"
#include "io/file/input_watch.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

status file_set_add(struct file_set *files, char *path, bool overwrite) {
    assert(files->count < MOST_FILES_IN_SET);
    if (!path)
        return fail_memory("a path");
    files->paths[files->count] = path;
    return claim_name(path, overwrite, &files->claims[files->count++]);
}

status file_set_name(const char *path, const char *const *endings, int ending_count, bool overwrite,
                     struct file_set *files) {
    *files = (struct file_set){0};
    char *stem = path_stem(path);
    status result = stem ? file_set_add(files, strdup(path), overwrite) : fail_memory("a path");
    for (int i = 0; i < ending_count && !result; i++)
        result = file_set_add(files, text_format("%s%s", stem, endings[i]), overwrite);
    free(stem);
    return result;
}

static status take_empty(struct claim *claim) {
    const status result = claim_take(claim);
    if (result || claim->is_new)
        return result;
    if (claim_check_leftover(claim))
        return STATUS_BAD_INPUT;
    claim_discard(claim);
    return claim_take(claim);
}

status file_set_take(struct observer *observer, struct file_set *files, int64_t bytes) {
    files->observer = observer;
    status result = STATUS_OK;
    for (int i = 0; i < files->count && !result; i++)
        result = claim_check(&files->claims[i]);
    for (int i = 0; i < files->count && !result; i++)
        result = take_empty(&files->claims[i]);
    if (result)
        return result;
    return file_system_check_room(files->claims->partial, bytes + MEBIBYTE / 16,
                                  files->claims->path);
}

status file_set_check_ready(const struct file_set *files) {
    status result = files->inputs ? watch_check(files->observer, files->inputs) : STATUS_OK;
    for (int i = 0; i < files->count && !result; i++)
        result = claim_check_ready(&files->claims[i]);
    return result;
}

status file_set_publish(struct file_set *files, bool sync) {
    status result = file_set_check_ready(files);
    for (int i = files->count - 1; i >= 0 && !result; i--) {
        if (!files->is_dropped[i])
            result = claim_publish(&files->claims[i], sync);
        else if (files->claims[i].overwrite)
            unlink(files->claims[i].path);
    }
    return result;
}

void file_set_release(struct file_set *files) {
    for (int i = 0; i < files->count; i++) {
        claim_release(&files->claims[i]);
        free(files->paths[i]);
    }
    files->count = 0;
}
