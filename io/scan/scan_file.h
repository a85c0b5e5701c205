/* An open scan: its description, where each part came from, and its frames. scan_open.h
 * opens one. No call here is collective. */
#ifndef IO_SCAN_SCAN_FILE_H
#define IO_SCAN_SCAN_FILE_H

#include "core/data/scan.h"
#include "core/numbers.h"
#include "core/observer.h"
#include "core/request/scan_request.h"
#include "io/frames/stack.h"

enum { ORIGIN_SIZE = 1024 };
enum quantity {
    QUANTITY_PIXEL_SIZE,
    QUANTITY_ENERGY,
    QUANTITY_DISTANCE,
    QUANTITY_SOURCE,
    QUANTITY_COUNT
};

/* The correction of beam hardening that a scanner's own program would apply. We do not. */
struct vendor_hardening {
    bool is_recorded;
    double square, cube; /* as --beam-hardening takes them; both 0 if it has another form */
};

struct scan_file {
    struct observer *observer;
    const char *path;
    const char *layout;
    /* Of the columns and projections that were asked for, and all rows. */
    struct scan scan;
    struct range rows, columns; /* those asked for, on the full detector */
    struct range projections;   /* those asked for, among the file's */
    int64_t detector_columns, all_projections;
    /* In a time series, time t has the file's projections from time_origin + t·time_length on; else
     * the length is 0. The times before those asked for stay in use until they are dropped. */
    int64_t time_origin, time_length;
    struct range times;
    struct stack stacks[ROLE_COUNT];
    struct picks frames[ROLE_COUNT]; /* those of each stack that are used */
    int64_t *lists[ROLE_COUNT];      /* the memory of those picks */
    int64_t *taken_at[ROLE_COUNT];   /* for each pick, how many projections came before it */
    struct name_list other_files;    /* descriptions, and those that options name */
    bool has_level[ROLE_COUNT];      /* the role's stack is one frame, filled with its level */
    double levels[ROLE_COUNT];
    bool is_cone_recorded; /* the cone beam is the file's, and --no-cone would undo it */
    int flip;              /* how the projections are stored, which reading undoes */
    bool is_reversed;      /* the scan's angles are the negated ones */
    double pitch;          /* mm for each turn of the angles as given; 0 unless it is a helix */
    /* All of the scan's motion along the columns, or the rows, is from a stage's readings. */
    bool stage_moves_columns, stage_moves_rows;
    double center; /* as the scanner measured it, if that has an origin */
    struct vendor_hardening vendor_hardening;
    /* Where each came from; empty if from nowhere. */
    char entry[ORIGIN_SIZE], keys_origin[ORIGIN_SIZE], angles_origin[ORIGIN_SIZE];
    char origins[QUANTITY_COUNT][ORIGIN_SIZE];
    char flip_origin[ORIGIN_SIZE], exposure_origin[ORIGIN_SIZE], aspect_origin[ORIGIN_SIZE];
    char center_origin[ORIGIN_SIZE];
    char list_origin[ORIGIN_SIZE]; /* of the shifts or the views */
};

void scan_file_close(struct scan_file *file);

/* `asked` may stop at 0, for the end. `option` is also the noun in the message. */
status scan_choose_range(struct range asked, int64_t length, const char *option,
                         struct range *chosen);

/* Stops using the role's frames that are marked; some must remain. */
void scan_file_leave_out(struct scan_file *file, enum frame_role role, const unsigned char *marks);
/* The error for a scan whose projections in use are good only before number `good` of them.
 * `fault` is what is wrong with that one, as in "was never written". */
status scan_file_refuse_aborted(const struct scan_file *file, int64_t good, const char *fault);

/* The projections of one time, among those in use. A scan that is no series has the one time 0. */
struct range scan_file_time(const struct scan_file *file, int64_t time);
/* The scan with only those projections. It borrows all that it holds, and is not closed. */
struct scan_file scan_file_part(const struct scan_file *file, struct range frames);
/* Refuses a time with nothing to reconstruct. */
status scan_file_check_times(const struct scan_file *file);
void scan_file_keep_times(struct scan_file *file, struct range times);

/* A hash that changes with the scan's files, frames, angles and quantities. */
uint64_t scan_file_signature(const struct scan_file *file);

/* Adds the files that hold a part of the scan to the inputs. */
status scan_file_list(const struct scan_file *file, struct name_list *inputs);
/* Likewise the lists of angles, shifts and views that the user names. */
status scan_request_list(const struct scan_request *request, struct name_list *inputs);

/* For the steps that open a scan. */

/* Gives the role `count` picks, all zero, in place of those that it had. */
status scan_make_list(struct scan_file *file, enum frame_role role, int64_t count);
/* Refuses a stack that is empty, over the limits, or unlike the projections. */
status scan_check_shape(const struct scan_file *file, enum frame_role role);
/* Checks that, and picks all its frames. */
status scan_take_all(struct scan_file *file, enum frame_role role);
/* Brings file->scan's counts, types and series of flats in line with the frames in use. */
void scan_file_update(struct scan_file *file);

#endif
