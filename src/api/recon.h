/* librecon: tomographic reconstruction and projection of arrays, on the host or on a GPU.
 *
 * Plan once, execute as often as needed, and destroy the plan. The values are those of the
 * recon_mpi program. No call prints or exits. Any thread may call, but a plan serves one call at a
 * time. Zero each structure first: a field that is zero has its default. */
#ifndef RECON_H
#define RECON_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The values are the program's exit statuses. After a failure, recon_error() names the cause. */
enum recon_status { RECON_OK = 0, RECON_FAILED = 1, RECON_BAD_INPUT = 2, RECON_STOPPED = 75 };

enum recon_task {
    RECON_RECONSTRUCT = 0, /* from a scan to a volume */
    RECON_PROJECT = 1      /* from a volume to the line integrals of a scan */
};

enum recon_type {
    RECON_FLOAT32 = 0,
    RECON_FLOAT64 = 1,
    RECON_FLOAT16 = 2,
    RECON_UINT8 = 3,
    RECON_INT8 = 4,
    RECON_UINT16 = 5,
    RECON_INT16 = 6,
    RECON_UINT32 = 7,
    RECON_INT32 = 8,
    RECON_UINT64 = 9,
    RECON_INT64 = 10
};

/* Frames as (frame, row, column), or a volume as (slice, row, column). It stays the caller's. */
struct recon_array {
    void *data;
    enum recon_type type;
    int on_gpu; /* 1 if `data` is a CUDA pointer; that GPU then does the work */
    int64_t shape[3];
    /* Elements from one frame, and from one row, to the next; both 0 if there are no gaps. They are
     * not negative. The elements of a row lie side by side, and a frame's rows do not overlap. Only
     * an input's frames may: if the first stride alone is 0, one frame stands for them all. */
    int64_t strides[2];
};

struct recon_scan {
    struct recon_array projections;
    struct recon_array flats, darks; /* with no `data`, there are none */
    /* Each list is on the host, with an entry for each projection, or is NULL. Only planning reads
     * them. They are what the options of the same names read from files. */
    const double *angles;                      /* degrees; free views take their place */
    const double *shifts;                      /* 2 numbers each: columns, and rows */
    const double *cone_views, *parallel_views; /* 12 numbers each, in mm */
};

enum recon_event {
    RECON_INFO = 0,    /* `text` is a line that the program would print */
    RECON_WARNING = 1, /* likewise */
    RECON_PROGRESS = 2 /* `text` is empty; it comes between the steps of the work */
};

/* What a call is given besides its data. NULL stands for one that is zeroed. */
struct recon_caller {
    /* Is called only on the thread of the call. `done` runs from 0 to 1. If it returns anything
     * but 0, the call soon ends with RECON_STOPPED, and a plan can still be used. */
    int (*callback)(void *user, enum recon_event event, const char *text, double done);
    void *user;
    /* A cudaStream_t. Arrays on the GPU are touched only after the work that it already holds, and
     * the result is complete when the call returns. */
    void *stream;
};

struct recon_plan;

/* `option_list` is NULL, or a list that ends with NULL. Each is a long option of the program,
 * without its dashes: {"center=295.75", "rings", "no-check", NULL}. */

/* Checks everything, and prepares the work. After a failure, `*plan` is NULL.
 *
 * RECON_RECONSTRUCT looks at the scan's values as the program does, finds the centre unless it is
 * given, and sets the shape and the type of `volume`. If that has both `data` and a shape already,
 * they are checked instead.
 * RECON_PROJECT reads no values, and needs only the shapes of `volume` and of the projections.
 * Both are RECON_FLOAT32, and the centre is the middle column unless it is given.
 * If the result has no `data` yet, room is left for it in the memory that holds the input. */
enum recon_status recon_make_plan(enum recon_task task, const struct recon_scan *scan,
                                  struct recon_array *volume, const char *const *option_list,
                                  const struct recon_caller *caller, struct recon_plan **plan);

/* Fills `volume` or, for RECON_PROJECT, the scan's projections. The arrays may be other ones than
 * were planned for, with the same shapes and types. What planning found in the first scan, such as
 * the centre and the frames that are of no use, holds for them all. The result may not lie among
 * the inputs, and its values mean nothing unless the call succeeds. */
enum recon_status recon_execute(struct recon_plan *plan, const struct recon_scan *scan,
                                const struct recon_array *volume,
                                const struct recon_caller *caller);

/* NULL is ignored. */
void recon_destroy(struct recon_plan *plan);

/* The column of the rotation axis that the plan uses; column 0's middle is 0.0. */
double recon_center(const struct recon_plan *plan);

/* Only finds that column. It takes the options of RECON_RECONSTRUCT, but no centre. */
enum recon_status recon_find_center(const struct recon_scan *scan, const char *const *option_list,
                                    const struct recon_caller *caller, double *center);

/* A row of the program's table of options. The texts are never freed. */
struct recon_option {
    const char *name;     /* as in "ring-strength" */
    const char *value;    /* what it takes, as in "X" or "auto|on|off"; NULL for a switch */
    const char *fallback; /* its default; NULL if it has none */
    const char *help;
};

/* Gives the task's option of that number, counted from 0, and returns 1; past the last, 0. */
int recon_get_option(enum recon_task task, int number, struct recon_option *option);

/* Why this thread's last call failed. It is valid until the thread's next call. */
const char *recon_error(void);

/* As in "1.2.3". */
const char *recon_version(void);

#ifdef __cplusplus
}
#endif
#endif
