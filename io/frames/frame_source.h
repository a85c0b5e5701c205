/* A source is one stored array of frames, in any format. A stack (stack.h) joins sources, and reads
 * any choice of pixels from them; so a format only has to read whole grains, with the axes in the
 * order in which it stores them. No call is collective. */
#ifndef IO_FRAMES_FRAME_SOURCE_H
#define IO_FRAMES_FRAME_SOURCE_H

#include "core/memory.h"
#include "core/sample.h"
#include "core/status.h"
#include "io/file/name_list.h"
#include "io/frames/box_axes.h"
#include "io/frames/codec.h"

struct frame_source {
    const struct frame_format *format;
    void *self; /* the format's own state */
    int64_t shape[3];
    enum sample_type type;
    /* The least box that is stored alone. With CODEC_NONE it is a line, or a part of one. */
    int64_t grain[3];
    enum codec codec;
    struct block_index *blocks; /* NULL unless a grain's lines can be decoded without the rest */
    char *path;                 /* NULL if it is from no file */
    int descriptor;             /* of that file; −1 unless it is held open */
};

/* Otherwise, only whole grains can be read. */
static inline bool frame_source_reads_lines(const struct frame_source *source) {
    return source->codec == CODEC_NONE || source->blocks;
}

/* A thread's buffers for reading. Zero it first. */
struct reader {
    struct scratch stored, spare;      /* for the source */
    struct scratch decoded;            /* for the stack: grains of which only a part is wanted */
    struct scratch stored_picks[3];    /* for the stack: the picks of a mirrored axis */
    const struct frame_source *opened; /* whose file the reader has open; or NULL */
    int descriptor;
};

struct frame_format {
    /* Gives a dense array in this machine's byte order. The box is a single grain or, if the
     * source reads lines, a stack of lines that is one grain wide. The last grain may reach past
     * the source's end. Any thread may call. */
    status (*read)(const struct frame_source *source, struct box box, struct reader *reader,
                   void *target);
    /* Adds to a hash what would show that the source has changed, from about so many samples. */
    uint64_t (*signature)(const struct frame_source *source, uint64_t hash, int64_t samples);
    /* Frees `self`. */
    void (*close)(struct frame_source *source);

    /* A format may leave out the rest. */

    /* False if the writer never came to some of the box. */
    bool (*is_written)(const struct frame_source *source, struct box box);
    /* The stored size of the box's first grain, if that lies within the box and is too large to
     * hold only zeros; else 0. */
    int64_t (*content_bytes)(const struct frame_source *source, struct box box);
    /* Closes what it holds open besides `descriptor`. */
    void (*let_go)(struct frame_source *source);
};

/* From now on, its file is open only while it is read. */
void frame_source_let_go(struct frame_source *source);
/* Also for a source that failed to open. */
void frame_source_close(struct frame_source *source);

/* The signature of a source that is all in the file `path`. */
uint64_t frame_source_sign_file(const struct frame_source *source, uint64_t hash, int64_t samples);
/* Adds a file's size and time to a hash, and samples of it, for programs that keep the time. */
uint64_t frame_file_signature(const char *path, uint64_t hash, int64_t samples);

/* Reads from the source's file. Unless the source holds that open, the reader does, until
 * reader_close_file. */
status reader_fetch(struct reader *reader, const struct frame_source *source, int64_t offset,
                    int64_t bytes, void *target);
void reader_close_file(struct reader *reader);
void reader_free(struct reader *reader);

#endif
