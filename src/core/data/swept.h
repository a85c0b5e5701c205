/* What a sweep can step through. */
#ifndef CORE_DATA_SWEPT_H
#define CORE_DATA_SWEPT_H

#include <stdbool.h>

enum swept { SWEPT_CENTER, SWEPT_ROLL, SWEPT_LAMINOGRAPHY, SWEPT_SMOOTHING, SWEPT_COUNT };

struct swept_names {
    const char *option;
    const char *word; /* in messages and pictures */
    const char *list; /* of the values, in the output */
    const char *units;
};

static inline struct swept_names swept_names(enum swept swept) {
    static const struct swept_names names[SWEPT_COUNT] = {
        {.option = "center", .word = "centre", .list = "centers", .units = "pixels"},
        {.option = "roll", .word = "roll", .list = "rolls", .units = "degrees"},
        {.option = "laminography",
         .word = "laminography",
         .list = "laminography_angles",
         .units = "degrees"},
        {.option = "smoothing", .word = "smoothing", .list = "smoothings", .units = "1"}};
    return names[swept];
}

/* Whether the right value is the one with the sharpest slice. Less smoothing is always sharper. */
static inline bool swept_has_focus(enum swept swept) {
    return swept != SWEPT_SMOOTHING;
}

#endif
