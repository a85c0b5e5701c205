#include "io/file/input_watch.h"

#include "core/checksum.h"
#include "core/observer.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

enum { SAMPLES = 8, SAMPLE_BYTES = 1024 };

struct note {
    struct stat about;
    bool has_sample;
    uint64_t sample;
};

static pthread_mutex_t notes_lock = PTHREAD_MUTEX_INITIALIZER;
static json_t *notes; /* for each path, the bytes of its note */

/* Gives 0 or an errno. An NFS client answers stat from its cache for up to a minute, but asks the
 * server when a file is opened. A pipe is left alone, as opening it would disturb its writer. */
static int look_at(const char *path, struct stat *about) {
    if (stat(path, about) != 0) {
        *about = (struct stat){0};
        return errno;
    }
    const int descriptor = S_ISREG(about->st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (descriptor >= 0) {
        fstat(descriptor, about);
        close(descriptor);
    }
    return 0;
}

/* Under the lock. */
static void store(const char *path, const struct note *note) {
    if (!notes)
        notes = json_object();
    json_object_set_new_nocheck(notes, path,
                                json_stringn_nocheck((const char *)note, sizeof *note));
}

static struct note note_of(const char *path) {
    struct note note = {0};
    pthread_mutex_lock(&notes_lock);
    const char *stored = json_string_value(json_object_get(notes, path));
    if (stored)
        memcpy(&note, stored, sizeof note);
    pthread_mutex_unlock(&notes_lock);
    /* Outside the lock, so that threads can wait for a file server together. */
    if (stored || look_at(path, &note.about) != 0)
        return note;
    pthread_mutex_lock(&notes_lock);
    if (!json_object_get(notes, path))
        store(path, &note);
    pthread_mutex_unlock(&notes_lock);
    return note;
}

static void revise(const char *path, const struct note *note) {
    pthread_mutex_lock(&notes_lock);
    store(path, note);
    pthread_mutex_unlock(&notes_lock);
}

void watch_forget_all(void) {
    pthread_mutex_lock(&notes_lock);
    json_decref(notes);
    notes = NULL;
    pthread_mutex_unlock(&notes_lock);
}

void watch_note(const char *path) {
    note_of(path);
}

struct stat watch_noted(const char *path) {
    return note_of(path).about;
}

/* What cannot be read counts as zeros. */
uint64_t watch_hash_samples(uint64_t hash, const char *path, int64_t file_bytes, int64_t samples) {
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    for (int64_t i = 0; i < samples; i++) {
        char sample[SAMPLE_BYTES] = {0};
        const int64_t spacing = file_bytes / samples;
        while (pread(descriptor, sample, sizeof sample, spacing * i + spacing / 2) < 0 &&
               errno == EINTR) {
        }
        hash = hash_bytes(hash, sample, sizeof sample);
    }
    if (descriptor >= 0)
        close(descriptor);
    return hash;
}

uint64_t watch_present_sample(const char *path) {
    struct stat about = {0};
    stat(path, &about);
    return S_ISREG(about.st_mode) ? watch_hash_samples(0, path, about.st_size, SAMPLES) : 0;
}

uint64_t watch_noted_sample(const char *path) {
    struct note note = note_of(path);
    if (!note.has_sample) {
        note.sample = watch_present_sample(path);
        note.has_sample = true;
        revise(path, &note);
    }
    return note.sample;
}

static bool same_time(struct timespec a, struct timespec b) {
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

static bool same_rights_and_links(const struct stat *a, const struct stat *b) {
    return a->st_mode == b->st_mode && a->st_uid == b->st_uid && a->st_gid == b->st_gid &&
           a->st_nlink == b->st_nlink;
}

/* What happened to the file; NULL if nothing did. */
static const char *find_change(const char *path, const struct note *note, const struct stat *now) {
    if (now->st_ino != note->about.st_ino)
        return "replaced";
    if (now->st_size != note->about.st_size || !same_time(now->st_mtim, note->about.st_mtim))
        return "changed";
    /* A program can set the time of modification back, but not the time of status change. */
    const bool was_touched = !same_time(now->st_ctim, note->about.st_ctim);
    if (was_touched && note->has_sample && watch_present_sample(path) != note->sample)
        return "changed";
    return NULL;
}

static status fail_changed(const char *path, const char *change) {
    return fail_run("the input %s was %s during the run, so no output was made; run again once it "
                    "is complete and at rest",
                    path, change);
}

status watch_check(struct observer *observer, const struct name_list *inputs) {
    const char *doubtful = NULL;
    for (int64_t i = 0; i < inputs->count; i++) {
        const char *path = inputs->names[i];
        struct note note = note_of(path);
        struct stat now;
        if (!S_ISREG(note.about.st_mode))
            continue;
        const int error = look_at(path, &now);
        if (error == ENOENT)
            return fail_changed(path, "moved or removed");
        if (error)
            return fail_run("cannot tell whether the input %s has changed: %s", path,
                            strerror(error));
        const char *change = find_change(path, &note, &now);
        if (change)
            return fail_changed(path, change);
        if (same_time(now.st_ctim, note.about.st_ctim))
            continue;
        if (same_rights_and_links(&now, &note.about))
            doubtful = path;
        note.about = now;
        revise(path, &note);
    }
    if (doubtful)
        log_warning(observer,
                    "the input %s was touched during the run, but has its old size and time; if "
                    "its data were changed, run again",
                    doubtful);
    return STATUS_OK;
}

bool watch_sees_change(const struct name_list *inputs) {
    for (int64_t i = 0; i < inputs->count; i++) {
        const char *path = inputs->names[i];
        const struct note note = note_of(path);
        struct stat now;
        if (S_ISREG(note.about.st_mode) && look_at(path, &now) == 0 &&
            find_change(path, &note, &now))
            return true;
    }
    return false;
}
