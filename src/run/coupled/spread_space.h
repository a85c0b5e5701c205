/* A space whose frames are shared out among the ranks. A rank's frames stay on its device if they
 * fit there. Otherwise they pass through a room on the device, a few at a time. */
#ifndef RUN_COUPLED_SPREAD_SPACE_H
#define RUN_COUPLED_SPREAD_SPACE_H

#include "run/coupled/float_store.h"
#include "run/engine/job.h"
#include "solve/space.h"

/* In frames: one of each operand, and the neighbour of one of them. */
enum { SPREAD_LEAST_ROOM = SPACE_MOST_OPERANDS + 1 };

struct spread_request {
    const char *noun; /* for messages, as in "the solver's voxels" */
    struct box box;
    int64_t granule;     /* shares are cut at multiples of so many frames */
    int fields;          /* the most that there will be at once */
    bool has_neighbours; /* formulas may read the frames before and after a piece */
    /* Of the device: the most that the fields may take; and the room, if they would take more. */
    int64_t most_bytes, room_bytes;
    const char *scratch_folder;
};

/* It must stay where it is while it is in use. */
struct spread_space {
    struct space space;
    struct job *job;
    struct device *device;
    struct spread_request request;
    struct box own;
    struct box held; /* with a frame of each neighbour, if there are any */
    enum home home;
    struct float_store room;
    float *halos; /* on the host: a frame to send, and one to receive */
    struct need taken;
};

/* Collective. Close it even after failure. */
status spread_space_open(struct job *job, const struct spread_request *request,
                         struct spread_space *own);
/* Once its fields are destroyed. A zeroed one is ignored. */
void spread_space_close(struct spread_space *own);

/* The calls below are not collective, and their boxes are among this rank's own frames. */

struct range spread_share(const struct spread_space *own, int rank);
/* The most frames that can be borrowed at once. */
int64_t spread_most_frames(const struct spread_space *own);
/* Gives that part of a field on the device, until the next is borrowed or a formula runs. */
status spread_borrow(const struct spread_space *own, struct field *field, struct box box,
                     enum access access, struct array *part);
/* Keeps what was written to a borrowed part. */
status spread_return(const struct spread_space *own, struct field *field, struct array part);
/* These copy the box of an array, which is the host's or the device's. */
status spread_read(const struct spread_space *own, struct field *field, struct array target);
status spread_write(const struct spread_space *own, struct field *field, struct array source);

#endif
