/* What frame_source.h does for sources that lie in files. */
#include "io/frames/frame_source.h"

#include "core/checksum.h"
#include "io/file/files.h"
#include "io/file/input_watch.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

uint64_t frame_file_signature(const char *path, uint64_t hash, int64_t samples) {
    struct stat about = {0};
    stat(path, &about);
    const int64_t identity[] = {about.st_size, about.st_mtim.tv_sec, about.st_mtim.tv_nsec};
    return watch_hash_samples(hash_bytes(hash, identity, sizeof identity), path, about.st_size,
                              samples);
}

uint64_t frame_source_sign_file(const struct frame_source *source, uint64_t hash, int64_t samples) {
    return frame_file_signature(source->path, hash, samples);
}

status reader_fetch(struct reader *reader, const struct frame_source *source, int64_t offset,
                    int64_t bytes, void *target) {
    if (source->descriptor >= 0)
        return file_read_at(source->descriptor, source->path, target, bytes, offset);
    if (reader->opened != source) {
        reader_close_file(reader);
        reader->descriptor = open(source->path, O_RDONLY | O_CLOEXEC);
        if (reader->descriptor < 0)
            return fail_run("cannot open %s: %s", source->path, strerror(errno));
        reader->opened = source;
    }
    return file_read_at(reader->descriptor, source->path, target, bytes, offset);
}
