#include "tomo/project/unblur.h"

#include "core/numbers.h"

#include <string.h>

enum { STRIP_COLUMNS = 1024 };

static void unblur_along_row(float *row, int64_t columns, float variance) {
    float before = row[0];
    for (int64_t column = 0; column < columns; column++) {
        const float value = row[column];
        row[column] = unblurred(before, value, row[smaller(column + 1, columns - 1)], variance);
        before = value;
    }
}

static void unblur_down_strip(float *strip, int64_t rows, int64_t pitch, int64_t width,
                              float variance) {
    float above[STRIP_COLUMNS];
    memcpy(above, strip, (size_t)width * sizeof *above);
    for (int64_t row = 0; row < rows; row++) {
        float *values = strip + row * pitch;
        const float *below = strip + smaller(row + 1, rows - 1) * pitch;
        for (int64_t column = 0; column < width; column++) {
            const float value = values[column];
            values[column] = unblurred(above[column], value, below[column], variance);
            above[column] = value;
        }
    }
}

void unblur_slice(float *slice, int64_t rows, int64_t columns, float variance) {
    for (int64_t row = 0; row < rows; row++)
        unblur_along_row(slice + row * columns, columns, variance);
    for (int64_t first = 0; first < columns; first += STRIP_COLUMNS)
        unblur_down_strip(slice + first, rows, columns, smaller(STRIP_COLUMNS, columns - first),
                          variance);
}
