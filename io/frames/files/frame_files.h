/* A list of TIFF, EDF or FITS files as one stack, which reads them where they lie. No call is
 * collective. */
#ifndef IO_FRAMES_FILES_FRAME_FILES_H
#define IO_FRAMES_FILES_FRAME_FILES_H

#include "io/frames/files/image.h"
#include "io/frames/stack.h"

/* Zero it first. */
struct frame_files {
    struct name_list names;
    struct images *images; /* for each name, once they are described */
};

/* True for a folder, a pattern, or a name with the ending of a format. */
bool frame_files_are_named(const char *text);
bool frame_files_is_pattern(const char *text);
/* Adds the paths of a folder's or a pattern's files that have such an ending and are not hidden, in
 * natural order; or the one file that `text` names. There may be none. */
status frame_files_list(const char *text, struct name_list *names);
/* The error for a folder or pattern that has none. */
status frame_files_refuse_none(const char *text);

/* Reads the headers, in threads, and refuses frames that differ in size or type. With `turns`, the
 * frames are put upright as their tags say. */
status frame_files_describe(struct frame_files *files, bool turns);
/* Of a file that is described. */
int64_t frame_files_count(const struct images *images);
/* The stack has no label yet. With `inverts`, MinIsWhite is undone. Close it even after failure. */
status frame_files_stack(const struct frame_files *files, bool inverts, struct stack *stack);
void frame_files_free(struct frame_files *files);

#endif
