/* One page of a TIFF file: what its tags say, and its pixels as they say to see them. */
#ifndef IO_FRAMES_FILES_TIFF_PAGE_H
#define IO_FRAMES_FILES_TIFF_PAGE_H

#include "core/sample.h"
#include "core/status.h"

#include <tiffio.h>

/* How a stored picture becomes upright: first it is transposed, then mirrored. */
struct tiff_turn {
    bool transposes, mirrors_rows, mirrors_columns;
};

static inline bool tiff_turns(struct tiff_turn turn) {
    return turn.transposes || turn.mirrors_rows || turn.mirrors_columns;
}

struct tiff_page {
    int64_t stored_rows, stored_columns;
    enum sample_type type;
    int bits; /* of each stored number, which are fewer than the type's if they are packed */
    struct tiff_turn turn;
    bool has_orientation; /* its tag turns or mirrors it, whatever `turn` is then set to */
    bool is_inverted;     /* its integers fall as the light rises */
    /* A clause on a tag that may change what the values mean, but is not applied; or NULL. */
    const char *unused_tag;
};

static inline int64_t tiff_page_rows(const struct tiff_page *page) {
    return page->turn.transposes ? page->stored_columns : page->stored_rows;
}

static inline int64_t tiff_page_columns(const struct tiff_page *page) {
    return page->turn.transposes ? page->stored_rows : page->stored_columns;
}

/* All work on the file's current page. Without `turns`, its orientation is left as stored. */
status tiff_page_describe(TIFF *file, const char *path, bool turns, struct tiff_page *page);
/* A number in the description that ImageJ writes, such as "images"; 0 if there is none. */
int64_t tiff_page_imagej_count(TIFF *file, const char *key);
/* Decodes it, and turns it as `page` says. */
bool tiff_page_read(TIFF *file, const struct tiff_page *page, char *pixels);

#endif
