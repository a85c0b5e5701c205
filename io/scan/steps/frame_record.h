/* Numbers that a file records for each frame, such as an exposure or a motor's position. */
#ifndef IO_SCAN_STEPS_FRAME_RECORD_H
#define IO_SCAN_STEPS_FRAME_RECORD_H

#include "io/scan/scan_opening.h"

/* The least, the greatest and the mean of `count` finite numbers. */
struct spread {
    double least, greatest, mean;
    int64_t count;
};

/* A dataset with one number for all frames, or one for each. It is empty if it cannot be read. */
struct frame_record {
    double *values;
    int64_t length;
};

struct frame_record frame_record_read(hid_t handle, const char *name);
/* Over `frames`, which count among the role's frames in use; of no numbers if its length fits
 * neither the role's stack nor the projections. */
struct spread frame_record_spread(const struct scan_opening *opening,
                                  const struct frame_record *record, enum frame_role role,
                                  struct range frames);
/* Its number for each projection in use. False if one is missing or not finite. */
bool frame_record_pick(const struct scan_opening *opening, const struct frame_record *record,
                       double *values);
void frame_record_free(struct frame_record *record);

/* The furthest that a dataset's reading travels within one time of a series, in its own unit. */
double frame_record_travel(const struct scan_opening *opening, const char *name);

static inline struct range scan_all_frames(const struct scan_file *file, enum frame_role role) {
    return (struct range){.start = 0, .stop = file->frames[role].count};
}

#endif
