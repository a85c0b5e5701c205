/* A scan's geometry as it is used, for people and for programs. */
#ifndef RUN_TOMO_GEOMETRY_SUMMARY_H
#define RUN_TOMO_GEOMETRY_SUMMARY_H

#include "io/scan/scan_file.h"
#include "io/text/json.h"

struct geometry_words {
    char text[2 * ORIGIN_SIZE];
};

/* All that differs from an ideal, upright scanner on a circle; empty if nothing does. */
struct geometry_words geometry_in_words(const struct scan_file *file);
/* Logs that, if there is any. */
void geometry_announce(const struct scan_file *file);

/* `center` is a column of the full detector, or NaN if it is not known. A new reference. */
json_t *geometry_as_json(const struct scan_file *file, double center);

#endif
