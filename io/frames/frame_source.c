#include "io/frames/frame_source.h"

#include <stdlib.h>
#include <unistd.h>

void frame_source_let_go(struct frame_source *source) {
    if (source->descriptor >= 0)
        close(source->descriptor);
    source->descriptor = -1;
    if (source->self && source->format->let_go)
        source->format->let_go(source);
}

void frame_source_close(struct frame_source *source) {
    frame_source_let_go(source);
    if (source->self)
        source->format->close(source);
    free(source->blocks);
    free(source->path);
    *source = (struct frame_source){.descriptor = -1};
}

void reader_close_file(struct reader *reader) {
    if (reader->opened)
        close(reader->descriptor);
    reader->opened = NULL;
}

void reader_free(struct reader *reader) {
    reader_close_file(reader);
    scratch_free(&reader->stored);
    scratch_free(&reader->spare);
    scratch_free(&reader->decoded);
    for (int axis = 0; axis < 3; axis++)
        scratch_free(&reader->stored_picks[axis]);
}
