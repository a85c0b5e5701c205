#include "particles/image_lines.h"

#include "core/numbers.h"

/* In standard deviations of the image: what neighbours in noise mostly differ by, and by how much
 * a hot line differs from the next. */
static const double least_change = 0.01, hot_line_gap = 3;
/* Fewer pixels could look like a hot line by chance. */
enum { SHORTEST_LINE = 16 };

/* The rows of an image, or its columns. Only the middle half of each counts: the particle is
 * there, and masks and padded edges are not. */
struct lines {
    enum sample_type type;
    const void *image;
    double spread;
    int count;
    int64_t across, along; /* pixels to the next line, and to the next pixel of a line */
    int start, stop;       /* of the middle half */
};

static float pixel_at(const struct lines *lines, int line, int place) {
    return sample_load(lines->type, lines->image, line * lines->across + place * lines->along);
}

static bool is_blank(const struct lines *lines, int line) {
    const float first = pixel_at(lines, line, lines->start);
    for (int i = lines->start + 1; i < lines->stop; i++)
        if (pixel_at(lines, line, i) != first)
            return false;
    return true;
}

static bool is_noisy(const struct lines *lines, int line) {
    int changes = 0;
    for (int i = lines->start + 1; i < lines->stop; i++)
        changes += fabsf(pixel_at(lines, line, i) - pixel_at(lines, line, i - 1)) >
                   least_change * lines->spread;
    return 3 * changes > 2 * (lines->stop - lines->start);
}

/* A third of the middle lines are blank, and the others noisy, but for one that may be cut short.
 * Around a particle without noise, blank lines give way to nearly blank ones instead. */
static bool are_partly_blank(const struct lines *lines) {
    const int start = lines->count / 4;
    const int stop = lines->count - start;
    int blank = 0;
    for (int line = start; line < stop; line++)
        blank += is_blank(lines, line);
    if (3 * blank < stop - start)
        return false;
    int noisy = 0;
    for (int line = start; line < stop; line++)
        noisy += is_noisy(lines, line);
    return blank + noisy + 1 >= stop - start;
}

/* In nearly all of its pixels. An ordinary line is known after two or three. */
static bool is_far_from_next(const struct lines *lines, int line) {
    for (int i = lines->start, misses = 0; i < lines->stop; i++) {
        misses += fabsf(pixel_at(lines, line, i) - pixel_at(lines, line + 1, i)) <=
                  hot_line_gap * lines->spread;
        if (misses > 1 + (i - lines->start) / 8)
            return false;
    }
    return true;
}

static enum image_fault fault_of(const struct lines *lines) {
    if (are_partly_blank(lines))
        return IMAGE_PARTLY_BLANK;
    for (int line = 0; line + 1 < lines->count; line++)
        if (is_far_from_next(lines, line))
            return IMAGE_HOT_LINE;
    return IMAGE_SOUND;
}

enum image_fault image_lines_fault(enum sample_type type, const void *image, int box,
                                   double spread) {
    const int margin = (int)clamped((box - SHORTEST_LINE) / 2, 0, box / 4);
    const struct lines rows = {.type = type,
                               .image = image,
                               .spread = spread,
                               .count = box,
                               .across = box,
                               .along = 1,
                               .start = margin,
                               .stop = box - margin};
    struct lines columns = rows;
    columns.across = 1;
    columns.along = box;
    const enum image_fault fault = fault_of(&rows);
    return fault ? fault : fault_of(&columns);
}
