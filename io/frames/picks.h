/* A choice of positions along one axis. */
#ifndef IO_FRAMES_PICKS_H
#define IO_FRAMES_PICKS_H

#include "core/numbers.h"

#include <stddef.h>

/* They ascend: list[0 .. count) or, with no list, `count` from `start`. */
struct picks {
    const int64_t *list;
    int64_t start, count;
};

static inline struct picks picks_of_range(struct range range) {
    return (struct picks){.start = range.start, .count = range_length(range)};
}

static inline int64_t picks_at(const struct picks *picks, int64_t i) {
    return picks->list ? picks->list[i] : picks->start + i;
}

static inline struct picks picks_part(const struct picks *picks, int64_t first, int64_t count) {
    return (struct picks){.list = picks->list ? picks->list + first : NULL,
                          .start = picks->start + first,
                          .count = count};
}

/* From the first to just past the last. */
static inline struct range picks_span(const struct picks *picks) {
    if (picks->count == 0)
        return (struct range){0};
    return (struct range){.start = picks_at(picks, 0),
                          .stop = picks_at(picks, picks->count - 1) + 1};
}

/* How many picks are below `position`. */
static inline int64_t picks_below(const struct picks *picks, int64_t position) {
    if (!picks->list)
        return clamped(position - picks->start, 0, picks->count);
    int64_t low = 0;
    for (int64_t high = picks->count; low < high;) {
        const int64_t middle = (low + high) / 2;
        if (picks->list[middle] < position)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Which of the picks lie at these positions. */
static inline struct range picks_within(const struct picks *picks, struct range positions) {
    return (struct range){picks_below(picks, positions.start), picks_below(picks, positions.stop)};
}

#endif
