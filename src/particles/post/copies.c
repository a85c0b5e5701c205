#include "particles/post/copies.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "particles/post/views.h"

#include <assert.h>
#include <stdlib.h>

/* Of an image's copies, each is compared with so many. Those are enough to withhold a resolution.
 */
enum { MOST_COMPARED = 16 };

struct marked_row {
    int32_t fingerprint, row;
};

static int by_fingerprint(const void *left, const void *right) {
    const struct marked_row *a = left;
    const struct marked_row *b = right;
    if (a->fingerprint != b->fingerprint)
        return a->fingerprint - b->fingerprint;
    return a->row - b->row;
}

status copies_count_pairs(const struct particle_set *set, const struct symmetry *symmetry,
                          int64_t *pairs) {
    assert(set->fingerprints);
    struct marked_row *rows = memory_zeroed(set->count, sizeof *rows);
    if (!rows)
        return fail_memory("the images' fingerprints");
    int64_t count = 0;
    for (int32_t row = 0; row < set->count; row++)
        if (set->fingerprints[row] != 0)
            rows[count++] = (struct marked_row){.fingerprint = set->fingerprints[row], .row = row};
    qsort(rows, (size_t)count, sizeof *rows, by_fingerprint);
    *pairs = 0;
    for (int64_t i = 0; i < count; i++) {
        const struct particle *one = &set->particles[rows[i].row];
        const int64_t stop = smaller(count, i + 1 + MOST_COMPARED);
        for (int64_t k = i + 1; k < stop && rows[k].fingerprint == rows[i].fingerprint; k++) {
            const struct particle *other = &set->particles[rows[k].row];
            *pairs += one->half != other->half && views_share_pose(one, other, symmetry);
        }
    }
    free(rows);
    return STATUS_OK;
}
