#include "io/file/claim.h"

#include "core/observer.h"
#include "core/text.h"
#include "io/file/files.h"
#include "io/file/name_list.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* NFS locks only what is open for writing, so a folder's lock is a file in it. */
#define FOLDER_LOCK ".lock"

static struct path lock_path(const struct claim *claim) {
    return path_with_ending(claim->partial, claim->contents ? "/" FOLDER_LOCK : "");
}

char *claim_partial_path(const char *path) {
    return strdup(path_with_ending(path, ".partial").text);
}

status claim_name(const char *path, bool overwrite, struct claim *claim) {
    *claim = (struct claim){.path = path,
                            .partial = claim_partial_path(path),
                            .descriptor = -1,
                            .overwrite = overwrite};
    return claim->partial ? STATUS_OK : fail_memory("a path");
}

/* A lock that a kill left, and what the file browsers of macOS and Windows leave. */
static bool is_clutter(const char *name) {
    return strcmp(name, FOLDER_LOCK) == 0 || strcmp(name, ".DS_Store") == 0 ||
           strncmp(name, "._", 2) == 0 || strcmp(name, "Thumbs.db") == 0;
}

static void remove_clutter(const char *path) {
    struct name_list entries;
    folder_list(path, &entries);
    const int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (int64_t i = 0; i < entries.count; i++)
        if (is_clutter(entries.names[i]))
            unlinkat(folder, entries.names[i], 0);
    if (folder >= 0)
        close(folder);
    name_list_free(&entries);
}

/* The folder is replaced as a whole, so it may hold nothing but an earlier output. */
static status check_folder(const char *path, const struct folder_contents *contents, bool *exists) {
    struct name_list entries = {0};
    struct stat about;
    status result = path_check_writable(path_with_ending(path, ".json").text, "output's record");
    if (!result && lstat(path_with_ending(path, "").text, &about) == 0)
        result = S_ISDIR(about.st_mode)
                     ? folder_list(path, &entries)
                     : fail_input("the output %s would be a folder, but a file or a link has that "
                                  "name; move it, or name another output",
                                  path);
    for (int64_t i = 0; i < entries.count && !result; i++)
        if (!contents->includes(entries.names[i]) && !is_clutter(entries.names[i]))
            result = fail_input(
                "the output %s would be replaced as a whole, but besides %s it "
                "holds %s; name a new folder or a file such as %s, or move that away",
                path, contents->noun, entries.names[i], path_with_ending(path, "/volume.h5").text);
    *exists = entries.count > 0;
    name_list_free(&entries);
    return result;
}

status claim_check(const struct claim *claim) {
    const char *path = claim->path;
    struct stat about;
    bool exists = lstat(path, &about) == 0;
    const status result = claim->contents ? check_folder(path, claim->contents, &exists)
                                          : path_check_writable(path, "output");
    if (!result && !claim->overwrite && exists)
        return fail_input("the output %s already exists; --overwrite replaces it", path);
    return result;
}

static void let_go(struct claim *claim) {
    close(claim->descriptor);
    claim->descriptor = -1;
}

status claim_yield(struct claim *claim) {
    let_go(claim);
    return fail_input("another job is writing %s (it has locked %s)", claim->path, claim->partial);
}

status claim_take(struct claim *claim) {
    const bool is_folder = claim->contents != NULL;
    if (path_is_special(lock_path(claim).text))
        return fail_input("cannot create %s: it is not a regular file", lock_path(claim).text);
    if (is_folder && path_is_link(claim->partial))
        return fail_input("cannot create %s: it is a link", claim->partial);
    const bool made_folder = is_folder && mkdir(claim->partial, 0777) == 0;
    claim->descriptor =
        open(lock_path(claim).text, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
    if (claim->descriptor < 0)
        return fail_as(errno == ENOSPC || errno == EDQUOT ? STATUS_FAILED : STATUS_BAD_INPUT,
                       "cannot create %s: %s", claim->partial, strerror(errno));
    /* A file system without locks gives another error, and we go on unprotected. */
    const bool is_held = flock(claim->descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    /* The other job may also have renamed the file between our opening and locking it. */
    if (is_held || !claim_is_own(claim))
        return claim_yield(claim);
    claim->is_new = is_folder ? made_folder : lseek(claim->descriptor, 0, SEEK_END) == 0;
    const status result = claim_check(claim);
    if (result && !claim->is_new)
        let_go(claim);
    return result;
}

/* What is not yet written reads as zeros. An MRC file has our name in its label, and a TIFF in its
 * description. */
static bool begins_like_our_work(const char *path) {
    static const char *const openings[] = {"\x89HDF", "II+", "\n# version", "\ndata_"};
    char head[1024] = "";
    file_read_part(path, head, sizeof head, 0);
    for (size_t i = 0; i < COUNT_OF(openings); i++)
        if (strncmp(head, openings[i], strlen(openings[i])) == 0)
            return true;
    return *head == '\0' || memmem(head, sizeof head, "recon_mpi", strlen("recon_mpi"));
}

status claim_check_leftover(struct claim *claim) {
    if (begins_like_our_work(lock_path(claim).text))
        return STATUS_OK;
    let_go(claim);
    return fail_input("the output's work file %s would replace a file that recon_mpi did not "
                      "write; move that, or name another output",
                      claim->partial);
}

/* A folder that holds strangers' files cannot be removed, so it steps aside with them. */
static void move_aside(struct observer *observer, const char *folder) {
    struct path aside = path_with_ending(folder, "-XXXXXX");
    if (mkdtemp(aside.text) && rename(folder, aside.text) == 0)
        log_warning(observer, "%s held other files than slices; they are now in %s", folder,
                    aside.text);
}

void claim_discard(struct claim *claim) {
    const bool is_own = claim_is_own(claim);
    const bool has_folder = is_own && claim->contents != NULL;
    if (has_folder)
        claim->contents->remove(claim->partial);
    if (is_own)
        unlink(lock_path(claim).text);
    /* NFS keeps a removed file in its folder until it is closed. */
    let_go(claim);
    if (!has_folder || rmdir(claim->partial) == 0)
        return;
    const bool has_new_holder = access(lock_path(claim).text, F_OK) == 0;
    if (!has_new_holder && path_is_folder(claim->partial))
        move_aside(claim->observer, claim->partial);
}

void claim_unlock(const struct claim *claim) {
    flock(claim->descriptor, LOCK_UN);
}

bool claim_is_own(const struct claim *claim) {
    return file_is_at(claim->descriptor, lock_path(claim).text);
}

status claim_confirm(const struct claim *claim) {
    if (claim_is_own(claim))
        return STATUS_OK;
    return fail_run("%s was removed or replaced during the run, so this job has not made %s",
                    claim->partial, claim->path);
}

status claim_check_ready(const struct claim *claim) {
    /* The request was sound when the job began, so this is no fault of the input's. */
    if (claim_confirm(claim) || claim_check(claim))
        return STATUS_FAILED;
    return STATUS_OK;
}

status claim_agree_opened(const struct ranks *ranks, const struct claim *claim, status opened) {
    struct failure opening = {0};
    failure_record(&opening, ranks_agree(ranks, opened));
    const status result = ranks_agree(ranks, ranks->rank == 0 ? claim_confirm(claim) : STATUS_OK);
    return result ? result : failure_adopt(&opening);
}

/* A folder cannot be renamed over a full one, so the old one steps aside first. */
static int rename_folder(const struct claim *claim, const char *name) {
    const struct path old = path_with_ending(name, ".replaced");
    int outcome = rename(claim->partial, name);
    if (outcome != 0 && (errno == ENOTEMPTY || errno == EEXIST)) {
        claim->contents->remove(old.text);
        remove_clutter(name);
        outcome = rename(name, old.text) == 0 ? rename(claim->partial, name) : -1;
    }
    if (outcome != 0)
        return outcome;
    unlink(path_with_ending(name, "/" FOLDER_LOCK).text);
    /* It may have stepped aside for a job that was then killed. */
    if (claim->overwrite)
        claim->contents->remove(old.text);
    return 0;
}

status claim_publish(struct claim *claim, bool sync) {
    assert(claim->descriptor >= 0);
    const bool is_folder = claim->contents != NULL;
    const struct path name = path_with_ending(claim->path, "");
    if (sync && fsync(claim->descriptor) != 0 && errno != EINVAL)
        return fail_run("cannot write %s: %s", claim->partial, strerror(errno));
    if (sync && is_folder)
        path_sync(claim->partial);
    if (claim_check_ready(claim))
        return STATUS_FAILED;
    const int outcome =
        is_folder ? rename_folder(claim, name.text) : rename(claim->partial, name.text);
    if (outcome != 0)
        return fail_run("cannot rename %s to %s: %s", claim->partial, claim->path, strerror(errno));
    char *folder = sync ? path_folder(name.text) : NULL;
    if (folder)
        path_sync(folder);
    free(folder);
    let_go(claim);
    return STATUS_OK;
}

void claim_release(struct claim *claim) {
    const bool is_taken = claim->partial && claim->descriptor >= 0;
    if (is_taken && claim->keeps_work)
        let_go(claim);
    else if (is_taken)
        claim_discard(claim);
    free(claim->partial);
    *claim = (struct claim){.descriptor = -1};
}
