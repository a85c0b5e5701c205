/* Frames that lie in a file as plain numbers, one after the other. No call is collective. */
#ifndef IO_FRAMES_RAW_SOURCE_H
#define IO_FRAMES_RAW_SOURCE_H

#include "io/frames/frame_source.h"

struct raw_layout {
    int64_t offset; /* of the first number */
    int64_t shape[3];
    enum sample_type type;
    bool swapped;    /* stored in the other byte order */
    int packed_bits; /* of each uint16, if fewer are stored: highest first, each row from a new byte
                      */
    uint64_t toggled_bits; /* of each integer, to be toggled once it is read */
};

int64_t raw_line_bytes(const struct raw_layout *layout);
/* Spreads packed rows out to uint16, in place. */
void raw_unpack(void *data, int64_t rows, int64_t columns, int bits);
void raw_toggle_bits(const struct raw_layout *layout, void *data, int64_t count);

/* Takes over the descriptor, which may be −1. Close the source even after failure. */
status raw_source_open(const char *path, int descriptor, const struct raw_layout *layout,
                       struct frame_source *source);
/* In a new file with no name, which the caller fills through the source's descriptor. */
status raw_source_on_scratch_file(const char *folder, const int64_t shape[3], enum sample_type type,
                                  struct frame_source *source);

#endif
