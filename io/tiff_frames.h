/* Frames in grey TIFF files: the pages of one file, of a folder's files or of a pattern's. */
#ifndef IO_TIFF_FRAMES_H
#define IO_TIFF_FRAMES_H

#include "io/stack.h"

struct tiff_frames {
    struct name_list files; /* in natural order */
    int64_t *starts;        /* the first frame of each file, and then the number of all */
    int64_t count, rows, columns;
    enum sample_type type;
};

/* True for a folder, a pattern, or a name that ends in .tif or .tiff. */
bool tiff_names_frames(const char *text);
/* Lists the files; it fails if there are none. Free them even after failure. */
status tiff_list(const char *text, struct tiff_frames *frames);
/* Refuses a list whose names differ in more than their numbers: it mixes kinds of frames. */
status tiff_check_names(const struct tiff_frames *frames);
/* Counts the pages of the listed files, and checks that they are alike. */
status tiff_describe(struct tiff_frames *frames);
void tiff_free(struct tiff_frames *frames);

static inline int64_t tiff_frame_bytes(const struct tiff_frames *frames) {
    return frames->rows * frames->columns * sample_bytes(frames->type);
}

/* Decodes the pages of one file into `buffer`, and calls `take` after each. Any thread may call. */
status tiff_read_file(const struct tiff_frames *frames, int64_t index, char *buffer,
                      status (*take)(void *self, int64_t frame, const char *pixels), void *self);

/* All of that, into a stack in memory. Close it even after failure. */
status tiff_load_stack(const char *text, struct stack *stack);

#endif
