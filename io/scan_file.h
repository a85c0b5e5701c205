/* An open scan: its description, where each part came from, and its frames. */
#ifndef IO_SCAN_FILE_H
#define IO_SCAN_FILE_H

#include "core/numbers.h"
#include "core/scan.h"
#include "io/stack.h"

/* What the user says about the scan. All zero means: go by the file, and take all of it. */
struct scan_request {
    const char *axes;   /* as in "y:theta:x" */
    const char *angles; /* FIRST:LAST in degrees, or a file */
    int kind;           /* an input_kind */
    double pixel_size;  /* µm */
    /* A stop of 0 means the end. */
    struct range rows, columns, projections;
};

enum { ORIGIN_SIZE = 256 };

struct scan_file {
    const char *path;
    const char *layout;
    /* Of the columns and projections that were asked for, and all rows. */
    struct scan scan;
    struct range rows, columns; /* those asked for, on the full detector */
    int64_t detector_columns;
    struct stack stacks[ROLE_COUNT];
    struct picks frames[ROLE_COUNT]; /* those of each stack that are used */
    char angles_origin[ORIGIN_SIZE], pixel_size_origin[ORIGIN_SIZE];
};

/* Opens and checks a scan, and warns of what it had to assume. Every rank opens the file for
 * itself: the MPI-IO driver cannot read virtual datasets. Close it even after failure. */
status scan_file_open(const char *path, const struct scan_request *request, struct scan_file *file);
void scan_file_close(struct scan_file *file);

/* True if the scan's frames are in the file at `path`. */
bool scan_file_uses(const struct scan_file *file, const char *path);

/* The reader of one layout. It opens the stacks, and fills in the angles (with their number) and
 * the pixel size where the file has them and the request does not. */
status dxchange_read(hid_t handle, const struct scan_request *request, struct scan_file *file,
                     int64_t *angle_count);

/* Sets a stack's order from text such as "theta:y:x"; false if that names no order. */
bool stack_order_from_text(const char *text, int rank, int order[3]);

#endif
