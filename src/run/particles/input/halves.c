#include "run/particles/input/halves.h"

#include "core/memory.h"
#include "core/random.h"
#include "particles/post/fsc.h"
#include "run/particles/input/families.h"

#include <stdlib.h>

struct halving {
    struct particle_set *set;
    bool has_poses;
    struct families families;
    int64_t (*sizes)[2]; /* at a family's first row: its members in each half */
};

static void count_members(const struct halving *halving) {
    const struct particle_set *set = halving->set;
    memset(halving->sizes, 0, (size_t)set->count * sizeof *halving->sizes);
    for (int64_t row = 0; row < set->count; row++)
        halving->sizes[families_first(&halving->families, row)][set->particles[row].half]++;
}

/* Each family joins the half that is smaller so far. A seeded toss decides between equals. One
 * family alone cannot be split, and the halves then stay as they are. */
static void split_families(const struct halving *halving, uint32_t seed) {
    struct particle *particles = halving->set->particles;
    const int64_t count = halving->set->count;
    count_members(halving);
    if (halving->sizes[0][0] + halving->sizes[0][1] == count && count > 1)
        return;
    int64_t totals[2] = {0, 0};
    for (int64_t row = 0, family = 0; row < count; row++) {
        const int64_t first = families_first(&halving->families, row);
        if (first != row) {
            particles[row].half = particles[first].half;
            continue;
        }
        const bool toss = scramble(scramble(seed + 1) + (uint32_t)(family++ / 2)) >> 31;
        particles[row].half = totals[0] == totals[1] ? toss : totals[1] < totals[0];
        totals[particles[row].half] += halving->sizes[row][0] + halving->sizes[row][1];
    }
}

/* The families that have members in both halves. */
struct overlap {
    int64_t families;
    double correlation; /* of the halves' noise, if all members of a family had the same */
};

static struct overlap find_overlap(const struct halving *halving) {
    count_members(halving);
    struct overlap overlap = {0};
    double totals[2] = {0, 0};
    for (int64_t row = 0; row < halving->set->count; row++) {
        const int64_t *sizes = halving->sizes[row];
        overlap.families += sizes[0] > 0 && sizes[1] > 0;
        overlap.correlation += (double)sizes[0] * (double)sizes[1];
        totals[0] += (double)sizes[0];
        totals[1] += (double)sizes[1];
    }
    overlap.correlation /= fmax(1, sqrt(totals[0] * totals[1]));
    return overlap;
}

/* Names the kinship that adds most to the overlap. */
static void judge_halves(struct observer *observer, const struct halving *halving) {
    static const struct {
        const char *members, *noun;
    } words[KINSHIP_COUNT] = {
        [KIN_COPY] = {.members = "copies", .noun = "image"},
        [KIN_SEGMENT] = {.members = "overlapping segments", .noun = "filament"},
        [KIN_PICK] = {.members = "duplicate picks", .noun = "particle"}};
    struct particle_set *set = halving->set;
    char reason[sizeof set->why_dependent] = "";
    double correlation = 0;
    double most_added = 0;
    families_dissolve(&halving->families);
    for (enum kinship kinship = 0; kinship < KINSHIP_COUNT; kinship++) {
        families_join(&halving->families, kinship);
        const struct overlap overlap = find_overlap(halving);
        if (overlap.correlation - correlation > most_added) {
            most_added = overlap.correlation - correlation;
            *reason = '\0';
            text_append(reason, sizeof reason, "both halves have %s of %s", words[kinship].members,
                        text_counted(overlap.families, words[kinship].noun).text);
        }
        correlation = overlap.correlation;
    }
    if (!*reason)
        return;
    if (set->has_halves)
        text_append(reason, sizeof reason,
                    " (a table without rlnRandomSubset is split so that they do not)");
    if (correlation > FSC_HARMLESS_SHARING)
        memcpy(set->why_dependent, reason, sizeof reason);
    else if (halving->has_poses)
        log_warning(observer, "too few to change the resolution, but %s", reason);
}

static int64_t largest_family(const struct halving *halving) {
    count_members(halving);
    int64_t largest = 0;
    for (int64_t row = 0; row < halving->set->count; row++)
        largest = larger(largest, halving->sizes[row][0] + halving->sizes[row][1]);
    return largest;
}

static void split(const struct halving *halving, uint32_t seed) {
    /* A kinship may join all rows, as in one long filament. The split before it then stays. */
    for (enum kinship kinship = 0; kinship < KINSHIP_COUNT; kinship++) {
        families_join(&halving->families, kinship);
        split_families(halving, seed);
    }
    if (halving->has_poses)
        return;
    /* Dense picks form long chains, which are mostly other particles, and would skew the halves. */
    families_join_near_picks(&halving->families);
    if (10 * largest_family(halving) <= halving->set->count)
        split_families(halving, seed);
}

/* Close it even after failure. */
static status halving_open(struct particle_file *file, const struct symmetry *symmetry,
                           bool has_poses, struct halving *halving) {
    *halving = (struct halving){.set = &file->set,
                                .has_poses = has_poses,
                                .sizes = memory_zeroed(file->set.count, sizeof *halving->sizes)};
    if (!halving->sizes)
        return fail_memory("the halves");
    return families_open(file, symmetry, &halving->families);
}

static void halving_close(struct halving *halving) {
    families_close(&halving->families);
    free(halving->sizes);
}

status halves_judge(struct observer *observer, const struct symmetry *symmetry,
                    struct particle_file *file) {
    struct halving halving;
    const status result = halving_open(file, symmetry, true, &halving);
    if (!result && halving.sizes)
        judge_halves(observer, &halving);
    halving_close(&halving);
    return result;
}

status halves_complete(struct observer *observer, const struct particle_settings *settings,
                       bool has_poses, struct particle_file *file) {
    struct symmetry symmetry;
    status result = symmetry_from_name(settings->symmetry ? settings->symmetry : "C1", &symmetry);
    if (result)
        return result;
    struct halving halving;
    result = halving_open(file, &symmetry, has_poses, &halving);
    if (!result && halving.sizes) {
        if (!file->set.has_halves)
            split(&halving, (uint32_t)settings->seed);
        if (file->set.has_halves || find_overlap(&halving).families > 0)
            judge_halves(observer, &halving);
    }
    halving_close(&halving);
    return result;
}
