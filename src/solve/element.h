/* What a formula is told about the element that it works on. */
#ifndef SOLVE_ELEMENT_H
#define SOLVE_ELEMENT_H

#include "core/box.h"
#include "core/elementary.h"

/* Whole rows of a space. Only its frames can have neighbours in another piece. */
struct space_piece {
    struct box box;
    struct range all_frames; /* of the space */
};

struct element {
    int64_t place; /* in the piece's arrays */
    int column, columns;
    int row, rows;        /* in the piece */
    int64_t row_in_space; /* a key that does not depend on how the space is cut */
    bool has_frame_before, has_frame_after;
};

/* So many rows and columns at each side of a frame. */
struct margins {
    int rows, columns;
};

FORMULA bool is_within(struct margins margins, struct element at) {
    return at.row >= margins.rows && at.row < at.rows - margins.rows &&
           at.column >= margins.columns && at.column < at.columns - margins.columns;
}

/* So many columns of rays, at the start and at the end of each row, were not measured. */
struct guessed_columns {
    int first, last;
};

FORMULA bool is_guessed(struct guessed_columns guessed, struct element at) {
    return at.column < guessed.first || at.column >= at.columns - guessed.last;
}

/* What an element adds to the totals. */
struct terms {
    float first, second;
};

FORMULA struct terms terms_of(float first, float second) {
    const struct terms terms = {.first = first, .second = second};
    return terms;
}

/* The first element of one of the piece's lines, which count through all of its frames. */
FORMULA struct element element_in_line(struct space_piece piece, int64_t line) {
    const int rows = (int)range_length(piece.box.rows);
    const int columns = (int)range_length(piece.box.columns);
    const int64_t frame = piece.box.frames.start + line / rows;
    const int row = (int)(line % rows);
    const struct element element = {.place = line * columns,
                                    .column = 0,
                                    .columns = columns,
                                    .row = row,
                                    .rows = rows,
                                    .row_in_space = frame * 65599 + piece.box.rows.start + row,
                                    .has_frame_before = frame > piece.all_frames.start,
                                    .has_frame_after = frame + 1 < piece.all_frames.stop};
    return element;
}

FORMULA struct element element_in_column(struct element first, int column) {
    first.place += column;
    first.column = column;
    return first;
}

#endif
