#include "run/particles/input/halves.h"

#include "core/checksum.h"
#include "core/memory.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

/* Shared noise that can add no more than this to the FSC gets only a warning. */
static const double harmless_correlation = 1e-3;

/* The rows that share pixels form a family. Each points to an earlier member, or to itself. */
struct families {
    const struct particle_file *file;
    int64_t count;
    uint64_t *stacks; /* a hash for each, which is the same for the same file */
    int64_t *elders;
    struct keyed_row {
        uint64_t key;
        int64_t row;
    } * keyed;
    int64_t (*sizes)[2]; /* at a family's first row: its members in each half */
};

static int64_t first_of_family(const struct families *families, int64_t row) {
    int64_t *elders = families->elders;
    for (; elders[row] != row; row = elders[row])
        elders[row] = elders[elders[row]];
    return row;
}

static int by_key(const void *left, const void *right) {
    const struct keyed_row *a = left;
    const struct keyed_row *b = right;
    return (a->key > b->key) - (a->key < b->key);
}

/* Joins the families of those among the first `count` keyed rows whose keys are equal. */
static void join_equal_keys(const struct families *families, int64_t count) {
    struct keyed_row *keyed = families->keyed;
    qsort(keyed, (size_t)count, sizeof *keyed, by_key);
    for (int64_t i = 1; i < count; i++) {
        if (keyed[i].key != keyed[i - 1].key)
            continue;
        const int64_t one = first_of_family(families, keyed[i].row);
        const int64_t other = first_of_family(families, keyed[i - 1].row);
        families->elders[larger(one, other)] = smaller(one, other);
    }
}

/* Zeros in front count for nothing, so 1@a.mrcs is 000001@a.mrcs. */
static uint64_t hash_cell(uint64_t hash, const struct column *column, int64_t row) {
    struct phrase spare;
    const char *text = column ? column_text(column, row, &spare) : "";
    text += strspn(text, "0");
    return hash_bytes(hash, text, strlen(text) + 1);
}

/* Only a name with a number counts: other cells may be placeholders. */
static void join_by_name(const struct families *families, const char *column_name) {
    const struct column *names = table_find(families->file->table, column_name);
    int64_t count = 0;
    for (int64_t row = 0; row < families->count && names && names->texts; row++)
        if (strchr(names->texts[row], '@'))
            families->keyed[count++] =
                (struct keyed_row){.key = hash_cell(1, names, row), .row = row};
    join_equal_keys(families, count);
}

/* One stack may go by several paths. Newly allocated; NULL when out of memory. */
static uint64_t *identify_stacks(const struct particle_stacks *stacks) {
    uint64_t *identities = memory_zeroed(stacks->count, sizeof *identities);
    for (int32_t i = 0; i < stacks->count && identities; i++) {
        char real[PATH_MAX];
        const char *path = realpath(stacks->list[i].path, real) ? real : stacks->list[i].path;
        identities[i] = hash_bytes(1, path, strlen(path));
    }
    return identities;
}

/* As after symmetry expansion, or in a table that was joined with a part of itself. Subtraction
 * makes new images, and keeps the old names. */
static void join_copies(const struct families *families) {
    const struct image_place *places = families->file->stacks.places;
    for (int64_t row = 0; row < families->count && places; row++)
        families->keyed[row] =
            (struct keyed_row){.key = hash_bytes(families->stacks[places[row].stack],
                                                 &places[row].index, sizeof places[row].index),
                               .row = row};
    if (places)
        join_equal_keys(families, families->count);
    else
        join_by_name(families, "rlnImageName");
    join_by_name(families, "rlnImageOriginalName");
}

/* Each micrograph numbers its own filaments. A column of zeros is none. */
static void join_segments(const struct families *families) {
    const struct column *tubes = table_find(families->file->table, "rlnHelicalTubeID");
    const struct column *micrographs = table_find(families->file->table, "rlnMicrographName");
    int64_t count = 0;
    bool has_filaments = false;
    for (int64_t row = 0; row < families->count && tubes; row++) {
        double tube = 0;
        if (!column_number(tubes, row, &tube) || tube < 0)
            continue;
        has_filaments |= tube > 0;
        families->keyed[count++] = (struct keyed_row){
            .key = hash_cell(hash_bytes(1, &tube, sizeof tube), micrographs, row), .row = row};
    }
    join_equal_keys(families, has_filaments ? count : 0);
}

static void count_members(const struct families *families) {
    memset(families->sizes, 0, (size_t)families->count * sizeof *families->sizes);
    for (int64_t row = 0; row < families->count; row++)
        families->sizes[first_of_family(families, row)][families->file->set.particles[row].half]++;
}

/* Each family joins the half that is smaller so far. A seeded toss decides between equals. One
 * family alone cannot be split, and the halves then stay as they are. */
static void split_families(const struct families *families, uint32_t seed) {
    struct particle *particles = families->file->set.particles;
    count_members(families);
    if (families->sizes[0][0] + families->sizes[0][1] == families->count && families->count > 1)
        return;
    int64_t totals[2] = {0, 0};
    for (int64_t row = 0, family = 0; row < families->count; row++) {
        const int64_t first = first_of_family(families, row);
        if (first != row) {
            particles[row].half = particles[first].half;
            continue;
        }
        const bool toss = scramble(scramble(seed + 1) + (uint32_t)(family++ / 2)) >> 31;
        particles[row].half = totals[0] == totals[1] ? toss : totals[1] < totals[0];
        totals[particles[row].half] += families->sizes[row][0] + families->sizes[row][1];
    }
}

/* The families that have members in both halves. */
struct overlap {
    int64_t families;
    double correlation; /* of the halves' noise, if all members of a family had the same */
};

static struct overlap find_overlap(const struct families *families) {
    count_members(families);
    struct overlap overlap = {0};
    double totals[2] = {0, 0};
    for (int64_t row = 0; row < families->count; row++) {
        const int64_t *sizes = families->sizes[row];
        overlap.families += sizes[0] > 0 && sizes[1] > 0;
        overlap.correlation += (double)sizes[0] * (double)sizes[1];
        totals[0] += (double)sizes[0];
        totals[1] += (double)sizes[1];
    }
    overlap.correlation /= fmax(1, sqrt(totals[0] * totals[1]));
    return overlap;
}

static void make_families(const struct families *families, bool with_segments) {
    for (int64_t row = 0; row < families->count; row++)
        families->elders[row] = row;
    join_copies(families);
    if (with_segments)
        join_segments(families);
}

static void judge_halves(struct observer *observer, const struct families *families,
                         struct particle_set *set) {
    const struct overlap all = find_overlap(families);
    if (all.families == 0)
        return;
    make_families(families, false);
    const struct overlap copies = find_overlap(families);
    const char *advice =
        set->has_halves ? " (a table without rlnRandomSubset is split so that they do not)" : "";
    char reason[sizeof set->why_dependent];
    if (copies.correlation > harmless_correlation || copies.correlation == all.correlation)
        snprintf(reason, sizeof reason, "both halves have copies of %.30s%s",
                 text_counted(copies.families, "image").text, advice);
    else
        snprintf(reason, sizeof reason, "both halves have overlapping segments of %.30s%s",
                 text_counted(all.families, "filament").text, advice);
    if (all.correlation > harmless_correlation)
        memcpy(set->why_dependent, reason, sizeof reason);
    else
        log_warning(observer, "too few to change the resolution, but %s", reason);
}

status halves_complete(struct observer *observer, uint32_t seed, struct particle_file *file) {
    const int64_t count = file->set.count;
    const struct families families = {.file = file,
                                      .count = count,
                                      .stacks = identify_stacks(&file->stacks),
                                      .elders = memory_zeroed(count, sizeof *families.elders),
                                      .keyed = memory_zeroed(count, sizeof *families.keyed),
                                      .sizes = memory_zeroed(count, sizeof *families.sizes)};
    const bool has_memory = families.stacks && families.elders && families.keyed && families.sizes;
    if (has_memory && !file->set.has_halves && table_find(file->table, "rlnHelicalTubeID")) {
        /* For a table that is all one filament. */
        make_families(&families, false);
        split_families(&families, seed);
    }
    if (has_memory) {
        make_families(&families, true);
        if (!file->set.has_halves)
            split_families(&families, seed);
        judge_halves(observer, &families, &file->set);
    }
    free(families.stacks);
    free(families.elders);
    free(families.keyed);
    free(families.sizes);
    return has_memory ? STATUS_OK : fail_memory("the halves");
}
