/* Slices are shared out in groups. Those are pairs, so that a slice has the same partner in a
 * transform for any number of ranks, or else as many pairs as are stored together. No call is
 * collective. */
#ifndef RUN_ENGINE_SLICE_GROUPS_H
#define RUN_ENGINE_SLICE_GROUPS_H

#include "core/numbers.h"
#include "mpi/ranks.h"

struct slice_groups {
    int64_t slices;
    int64_t length;     /* of a group; even */
    int64_t period;     /* no group reaches across a multiple of it */
    bool shares_by_row; /* a rank takes the same slices of each period, not whole periods */
};

int64_t slice_groups_count(struct slice_groups groups);
/* The groups are numbered in the order in which they are shared out. A period's last may be
 * shorter. */
struct range slice_groups_at(struct slice_groups groups, int64_t number);
/* Marks, in `own`, the slices of this rank's share of the groups that are not marked in `done`. */
void slice_groups_share(struct slice_groups groups, const unsigned char *done,
                        const struct ranks *ranks, unsigned char *own);

#endif
