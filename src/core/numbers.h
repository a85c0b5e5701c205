/* Small arithmetic on counts and ranges. */
#ifndef CORE_NUMBERS_H
#define CORE_NUMBERS_H

#include "core/portable.h"

/* START:STOP with STOP excluded. */
struct range {
    int64_t start, stop;
};

FORMULA int64_t smaller(int64_t a, int64_t b) {
    return a < b ? a : b;
}

FORMULA int64_t larger(int64_t a, int64_t b) {
    return a > b ? a : b;
}

FORMULA int64_t clamped(int64_t value, int64_t low, int64_t high) {
    return larger(low, smaller(value, high));
}

/* Where an index from −length to length lies in a periodic array. */
FORMULA int wrapped(int index, int length) {
    if (index < 0)
        return index + length;
    return index >= length ? index - length : index;
}

FORMULA int64_t divide_up(int64_t count, int64_t step) {
    return (count + step - 1) / step;
}

FORMULA int64_t round_up(int64_t count, int64_t step) {
    return divide_up(count, step) * step;
}

FORMULA int64_t range_length(struct range range) {
    return larger(0, range.stop - range.start);
}

FORMULA bool range_holds(struct range range, int64_t number) {
    return number >= range.start && number < range.stop;
}

FORMULA struct range range_moved(struct range range, int64_t by) {
    struct range moved = {.start = range.start + by, .stop = range.stop + by};
    return moved;
}

FORMULA struct range range_overlap(struct range a, struct range b) {
    struct range both = {.start = larger(a.start, b.start), .stop = smaller(a.stop, b.stop)};
    return both;
}

/* The least range that holds both. */
FORMULA struct range range_hull(struct range a, struct range b) {
    if (range_length(a) == 0)
        return b;
    if (range_length(b) == 0)
        return a;
    struct range both = {.start = smaller(a.start, b.start), .stop = larger(a.stop, b.stop)};
    return both;
}

/* One of the groups of `length` into which a range is cut. The last may be shorter. */
static inline struct range range_group(struct range all, int64_t length, int64_t number) {
    const int64_t first = smaller(all.start + number * length, all.stop);
    const struct range group = {.start = first, .stop = smaller(first + length, all.stop)};
    return group;
}

/* Of `count` things in `shares` equal shares, the middle one of that share. */
static inline int64_t middle_of_share(int64_t count, int64_t share, int64_t shares) {
    return count * (2 * share + 1) / (2 * shares);
}

/* a·b for counts that come from a file; INT64_MAX, which no limit admits, on overflow. */
FORMULA int64_t checked_product(int64_t a, int64_t b) {
    if (a < 0 || b < 0)
        return INT64_MAX;
    const bool overflows = b != 0 && a > INT64_MAX / b;
    return overflows ? INT64_MAX : a * b;
}

/* The shortest quick transform of at least `least`: `unit` times a power of two times an odd factor
 * up to `most_odd`. */
static inline int quick_length(double least, int unit, int most_odd) {
    static const int odd_factors[] = {1, 3, 5, 9, 15, 25};
    int best = INT32_MAX;
    for (size_t i = 0; i < COUNT_OF(odd_factors) && odd_factors[i] <= most_odd; i++) {
        int length = unit * odd_factors[i];
        while (length < least)
            length *= 2;
        best = length < best ? length : best;
    }
    return best;
}

/* Ascending orders for qsort. */
static inline int compare_floats(const void *left, const void *right) {
    const float a = *(const float *)left;
    const float b = *(const float *)right;
    return (a > b) - (a < b);
}

static inline int compare_doubles(const void *left, const void *right) {
    const double a = *(const double *)left;
    const double b = *(const double *)right;
    return (a > b) - (a < b);
}

#endif
