/* A stack of detector frames, joined from boxes of any number of sources (frame_source.h), which
 * may store the axes in any order. A format makes one, as in io/hdf5/h5_stack.h, and stack_read.h
 * reads it. No call is collective. */
#ifndef IO_FRAMES_STACK_H
#define IO_FRAMES_STACK_H

#include "io/frames/frame_source.h"
#include "io/frames/picks.h"

enum stack_axis { AXIS_FRAME, AXIS_ROW, AXIS_COLUMN };

/* More sources than this are opened for each read, to stay far below the limit on open files. */
enum { STACK_MOST_HELD_SOURCES = 32 };

/* The boxes of these three have the stored order of axes. */

/* A box that comes from one source. */
struct segment {
    struct box box;
    int64_t shift[3]; /* a position in the stack, less that in the source */
    int64_t source;
};

/* A box whose source is missing or ends too soon. */
struct hole {
    struct box box;
    char *cause;
};

/* A box that nothing was measured in, and that reads as one value. */
struct gap {
    struct box box;
    _Alignas(double) char value[sizeof(double)]; /* of the stack's type */
};

struct stack {
    char *label;      /* the dataset's name, for messages */
    int64_t shape[3]; /* in the stored order */
    enum sample_type type;
    int rank; /* 2 for a single frame that is stored without an axis of frames; else 3 */
    /* Of a series, whose first two axes are folded into one: the frames of each step, and how many
     * axes it had. Else 0. */
    int64_t inner;
    int series_rank;

    /* The caller may set these after opening. Reading undoes them, and positions count in the order
     * that reading gives. */
    int order[3];        /* the stored axis for each stack_axis */
    bool is_mirrored[3]; /* AXIS_ROW or AXIS_COLUMN is stored last to first */

    bool has_orientation; /* its frames are from TIFF pages with a tag that turns or mirrors them */

    struct frame_source *sources;
    struct segment *segments;
    struct hole *holes;
    struct gap *gaps;
    int64_t source_count, segment_count, hole_count, gap_count;
    bool is_unordered; /* unless so, each segment begins where those before it end, or later */
    /* Files that are no source's own, such as those of virtual datasets. */
    struct name_list other_files;
};

static inline int64_t stack_length(const struct stack *stack, enum stack_axis axis) {
    return stack->shape[stack->order[axis]];
}

/* Where a stored box lies along an axis, in the order that reading gives. */
struct range stack_range_of(const struct stack *stack, struct box stored, enum stack_axis axis);

/* The segments that may hold any of these positions along the first stored axis. */
struct range stack_segments_near(const struct stack *stack, struct range positions);

/* Making a stack. Close it even after failure. */

/* Takes over the source, and puts its frames after those of the stack, which may be zeroed. They
 * must be alike. */
status stack_add_frames(struct stack *stack, struct frame_source *source);
/* Moves the frames of `more` to the end of `stack`, which may be zeroed, and closes `more`. */
status stack_append(struct stack *stack, struct stack *more);
/* Over memory that the caller keeps. */
status stack_on_memory(char *memory, const int64_t shape[3], enum sample_type type,
                       struct stack *stack);
/* The same, but the stack frees the memory. */
status stack_adopt_memory(char *memory, const int64_t shape[3], enum sample_type type,
                          struct stack *stack);
void stack_close(struct stack *stack);

/* For a format that places the parts itself. */

/* Takes over the source. */
status stack_add_source(struct stack *stack, struct frame_source *source);
status stack_add_segment(struct stack *stack, const struct segment *segment);
status stack_add_hole(struct stack *stack, struct box box, const char *cause);
status stack_add_gap(struct stack *stack, const struct gap *gap);
/* Empties its lists, but keeps its shape, type and label. */
void stack_drop_parts(struct stack *stack);

/* How it is stored. */

/* The first of the picks that was never written in full; picks->count if there is none. */
int64_t stack_first_unwritten(const struct stack *stack, const struct picks *frames);
bool stack_has_none_written(const struct stack *stack, const struct picks *frames);
/* Why a source cannot give the frame; NULL if none is at fault. */
const char *stack_hole_at(const struct stack *stack, int64_t frame);
/* The size of a compressed grain of this frame alone, if that is too large to hold only zeros; else
 * 0. */
int64_t stack_content_bytes(const struct stack *stack, int64_t frame);
/* The slowest way in which any part is stored. */
enum codec stack_codec(const struct stack *stack);
/* Whether a band of rows can be read without decoding much of the others. */
bool stack_reads_rows(const struct stack *stack);
/* The length of the largest grain that must be decoded whole; 1 if none must. */
int64_t stack_grain(const struct stack *stack, enum stack_axis axis);
/* How far the first such grain reaches below position 0, as it can on a mirrored axis. */
int64_t stack_grain_overhang(const struct stack *stack, enum stack_axis axis);

/* Adds its files to the inputs. */
status stack_list_files(const struct stack *stack, struct name_list *inputs);
/* Adds to a hash the size, time and samples of each of its files, of which `frames` are in use. */
uint64_t stack_signature(uint64_t hash, const struct stack *stack, int64_t frames);

#endif
