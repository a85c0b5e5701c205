/* The headers of frames' files, as bytes that one rank reads and the others are sent: a thousand
 * ranks that each open every file would overwhelm a file server. No call is collective. */
#ifndef IO_FRAMES_FILES_SHARED_HEADERS_H
#define IO_FRAMES_FILES_SHARED_HEADERS_H

#include "io/frames/files/frame_files.h"

/* Zero it first, and free `data`. */
struct shared_headers {
    char *data;
    size_t bytes, used;
    bool are_received;
};

/* Describes the files as frame_files_describe does. The first rank adds them to the headers, and
 * the others, which must ask in the same order, take them from there. */
status shared_headers_describe(struct shared_headers *headers, struct frame_files *files,
                               bool turns);

#endif
