/* The one table of options. It drives parsing, help, config files and the record in the output. */
#ifndef RUN_OPTIONS_OPTIONS_H
#define RUN_OPTIONS_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>

/* Where an option applies. A command that works on several kinds of data has a bit for each. */
enum command_bit {
    FOR_VOLUME = 1 << 0,
    FOR_MAP = 1 << 1,
    FOR_SCANNER = 1 << 2,
    FOR_RECONSTRUCT = FOR_VOLUME | FOR_MAP | FOR_SCANNER,
    FOR_INFO = 1 << 3,
    FOR_SCAN_PHANTOM = 1 << 4,
    FOR_PARTICLE_PHANTOM = 1 << 5,
    FOR_SCANNER_PHANTOM = 1 << 6,
    FOR_PHANTOM = FOR_SCAN_PHANTOM | FOR_PARTICLE_PHANTOM | FOR_SCANNER_PHANTOM,
    FOR_PARTICLE_CONVERT = 1 << 7,
    FOR_SCAN_CONVERT = 1 << 8,
    FOR_SCANNER_CONVERT = 1 << 9,
    FOR_CONVERT = FOR_PARTICLE_CONVERT | FOR_SCAN_CONVERT | FOR_SCANNER_CONVERT,
    FOR_ALIGN = 1 << 10,
    FOR_SWEEP = 1 << 11,
    FOR_VERIFY = 1 << 12,
    FOR_BATCH = 1 << 13, /* which also takes all that reconstruction does */
    FOR_PROJECT = 1 << 14,
    FOR_REFINE = 1 << 15,
    FOR_ALL = (1 << 16) - 1,
    /* The library's two tasks, which take arrays and no files. */
    FOR_ARRAYS = 1 << 28,
    FOR_ARRAY_PROJECT = 1 << 29,
    FOR_LIBRARY = FOR_ARRAYS | FOR_ARRAY_PROJECT
};

enum option_kind {
    OPTION_SWITCH,  /* bool; also has a --no- form */
    OPTION_TEXT,    /* const char * */
    OPTION_CHOICE,  /* int: which of the words in `value`, between bars */
    OPTION_INTEGER, /* int64_t from `least` to `most` */
    OPTION_REAL,    /* double, likewise */
    OPTION_CENTER,  /* double[2]: X for both, or TOP,BOTTOM; "auto" is NAN */
    OPTION_SWEEP,   /* struct steps; with `least` and `most` it has no "auto" */
    OPTION_CURVE,   /* double[2]: C2 or C2,C3; "off" is 0,0 and "auto" is NAN */
    OPTION_LIMITS,  /* double[2]: LOW:HIGH; "auto" is 0:0 */
    OPTION_CROP,    /* struct range[2] */
    OPTION_RANGE,   /* struct range; a stop of 0 is the end */
    OPTION_BYTES,   /* int64_t; "auto" is 0 */
    OPTION_SHARD,   /* int64_t[2]: I/N */
    OPTION_SHAPE    /* int64_t[3] */
};

struct option {
    const char *name;     /* NULL for a heading in the help */
    const char *value;    /* what it takes, as the help shows it */
    const char *fallback; /* its default, as a user would type it; NULL if it has none */
    const char *help;
    enum option_kind kind;
    unsigned commands; /* command_bits */
    size_t offset;     /* in struct settings */
    double least, most;
    size_t given_offset; /* of a bool that is set if the user gives it; 0 for none */
    const char *bare;    /* the value when the option is given with none; NULL if it needs one */
    char letter;         /* of its short form, or 0 */
    bool shapes_result;  /* so an earlier output gives it, unlike file names and resources */
    bool locates; /* a part of the input: it decides the result, but no earlier output gives it */
    bool suits_one_scan; /* another scan that takes it from an earlier output gets a warning */
};

extern const struct option options[];
extern const size_t option_count;

/* True if the option is part of what makes one result differ from another. */
static inline bool option_decides_result(const struct option *option) {
    return option->shapes_result || option->locates;
}

#endif
