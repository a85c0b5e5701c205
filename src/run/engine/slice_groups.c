#include "run/engine/slice_groups.h"

#include "mpi/placement.h"

#include <assert.h>
#include <string.h>

int64_t slice_groups_count(struct slice_groups groups) {
    assert(groups.period > 0 && groups.slices % groups.period == 0);
    return groups.slices / groups.period * divide_up(groups.period, groups.length);
}

struct range slice_groups_at(struct slice_groups groups, int64_t number) {
    const int64_t periods = groups.slices / groups.period;
    const int64_t each = divide_up(groups.period, groups.length);
    const int64_t start = groups.period * (groups.shares_by_row ? number % periods : number / each);
    const int64_t first = groups.length * (groups.shares_by_row ? number / periods : number % each);
    return (struct range){start + first, start + smaller(first + groups.length, groups.period)};
}

void slice_groups_share(struct slice_groups groups, const unsigned char *done,
                        const struct ranks *ranks, unsigned char *own) {
    const int64_t count = slice_groups_count(groups);
    int64_t left = 0;
    for (int64_t group = 0; group < count; group++)
        left += !done[group];
    const struct range share = placement_slab(left, 1, ranks->rank, ranks->size);
    int64_t number = 0; /* among those that are left */
    for (int64_t group = 0; group < count; group++) {
        const struct range slices = slice_groups_at(groups, group);
        const bool is_own = !done[group] && number >= share.start && number < share.stop;
        memset(own + slices.start, is_own, (size_t)range_length(slices));
        number += !done[group];
    }
}
