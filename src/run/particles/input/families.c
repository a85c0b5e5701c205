#include "run/particles/input/families.h"

#include "core/checksum.h"
#include "core/memory.h"
#include "io/file/paths.h"
#include "particles/post/views.h"

#include <limits.h>
#include <stdlib.h>

/* Å. The centres of two particles are never this close. */
static const float pick_distance = 20;
/* In widths of the box. Two picks of one particle are hardly ever further apart. */
static const double near_distance = 0.25;
/* More picks than this in a strip of that width are placeholders, or copies of one image. */
enum { MOST_PICKS_IN_A_STRIP = 64 };

struct keyed_row {
    uint64_t key;
    int64_t row;
    float x, y; /* Å, of a pick's centre in its micrograph; else 0 */
};

int64_t families_first(const struct families *families, int64_t row) {
    int64_t *elders = families->elders;
    for (; elders[row] != row; row = elders[row])
        elders[row] = elders[elders[row]];
    return row;
}

static void join_rows(const struct families *families, int64_t row, int64_t other_row) {
    const int64_t one = families_first(families, row);
    const int64_t other = families_first(families, other_row);
    families->elders[larger(one, other)] = smaller(one, other);
}

static int by_key_and_x(const void *left, const void *right) {
    const struct keyed_row *a = left;
    const struct keyed_row *b = right;
    if (a->key != b->key)
        return (a->key > b->key) - (a->key < b->key);
    return (a->x > b->x) - (a->x < b->x);
}

/* Among the first `count` keyed rows. */
static void join_equal_keys(const struct families *families, int64_t count) {
    struct keyed_row *keyed = families->keyed;
    qsort(keyed, (size_t)count, sizeof *keyed, by_key_and_x);
    for (int64_t i = 1; i < count; i++)
        if (keyed[i].key == keyed[i - 1].key)
            join_rows(families, keyed[i].row, keyed[i - 1].row);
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
    for (int64_t row = 0; row < families->file->set.count && names && names->texts; row++)
        if (strchr(names->texts[row], '@'))
            families->keyed[count++] =
                (struct keyed_row){.key = hash_cell(1, names, row), .row = row};
    join_equal_keys(families, count);
}

/* As after symmetry expansion, or in a table that was joined with a part of itself. Subtraction
 * makes new images, and keeps the old names. */
static void join_copies(const struct families *families) {
    const struct image_place *places = families->file->stacks.places;
    const int64_t count = families->file->set.count;
    for (int64_t row = 0; row < count && places; row++)
        families->keyed[row] =
            (struct keyed_row){.key = hash_bytes(families->stacks[places[row].stack],
                                                 &places[row].index, sizeof places[row].index),
                               .row = row};
    if (places)
        join_equal_keys(families, count);
    else
        join_by_name(families, "rlnImageName");
    join_by_name(families, "rlnImageOriginalName");
}

/* Particles are extracted into a stack for each micrograph, so a table without the micrographs'
 * names has them in its images' first names. NULL if those say nothing, or are not needed. */
static const struct column *names_of_extraction(const struct particle_file *file) {
    const bool has_stacks = 2 * (int64_t)file->stacks.count <= file->set.count;
    if (table_find(file->table, "rlnMicrographName") || !has_stacks ||
        table_find(file->table, "filament.filament_uid"))
        return NULL;
    const struct column *original = table_find(file->table, "rlnImageOriginalName");
    return original ? original : table_find(file->table, "rlnImageName");
}

static uint64_t hash_stack(uint64_t hash, const struct column *names, int64_t row) {
    const char *stack = names && names->texts ? strchr(names->texts[row], '@') : NULL;
    return stack ? hash_bytes(hash, stack, strlen(stack)) : hash;
}

/* Each micrograph numbers its own filaments. A column of zeros is none. */
static void join_segments(const struct families *families) {
    const struct column *tubes = table_find(families->file->table, "rlnHelicalTubeID");
    const struct column *micrographs = table_find(families->file->table, "rlnMicrographName");
    const struct column *images = names_of_extraction(families->file);
    int64_t count = 0;
    bool has_filaments = false;
    for (int64_t row = 0; row < families->file->set.count && tubes; row++) {
        double tube = 0;
        if (!column_number(tubes, row, &tube) || tube < 0)
            continue;
        has_filaments |= tube > 0;
        const uint64_t key = hash_cell(hash_bytes(1, &tube, sizeof tube), micrographs, row);
        families->keyed[count++] =
            (struct keyed_row){.key = hash_stack(key, images, row), .row = row};
    }
    if (has_filaments)
        join_equal_keys(families, count);
}

struct pick_columns {
    const struct column *micrographs, *places[2];
    double pixel_size; /* Å, of the micrographs; 0 where unknown */
};

/* 0 if the table has no such number. */
static double first_number(const struct table *table, const char *name) {
    const struct column *column = table_find(table, name);
    double value = 0;
    return column && table->rows > 0 && column_number(column, 0, &value) ? value : 0;
}

static struct pick_columns find_pick_columns(const struct particle_file *file) {
    const struct table *table = file->table;
    struct pick_columns columns = {
        .micrographs = table_find(table, "rlnMicrographName"),
        .places = {table_find(table, "rlnCoordinateX"), table_find(table, "rlnCoordinateY")},
        .pixel_size = first_number(file->optics, "rlnMicrographPixelSize")};
    if (columns.pixel_size <= 0)
        columns.pixel_size = first_number(file->optics, "rlnMicrographOriginalPixelSize");
    if (columns.pixel_size <= 0)
        columns.pixel_size = first_number(table, "location.micrograph_psize_A");
    return columns;
}

/* Coordinates that are the same in all rows are placeholders. */
static bool varies(const struct column *column, int64_t rows) {
    double first = 0;
    double value = 0;
    if (!column || !column_number(column, 0, &first))
        return false;
    for (int64_t row = 1; row < rows; row++)
        if (column_number(column, row, &value) && value != first)
            return true;
    return false;
}

/* The centre that the refinement found. False if the row has no place, or the placeholder 0. */
static bool place_pick(const struct particle_set *set, const struct pick_columns *columns,
                       int64_t row, struct keyed_row *pick) {
    const double image_pixel = particle_own_pixel_size(set, row);
    const double pixel = columns->pixel_size > 0 ? columns->pixel_size : image_pixel;
    float centre[2];
    for (int axis = 0; axis < 2; axis++) {
        double place = 0;
        if (!column_number(columns->places[axis], row, &place) || place == 0)
            return false;
        centre[axis] = (float)(place * pixel - set->particles[row].origin[axis] * image_pixel);
    }
    /* Each job keeps the same micrograph in a folder of its own. */
    struct phrase spare;
    const char *name = path_name(column_text(columns->micrographs, row, &spare));
    *pick = (struct keyed_row){
        .key = hash_bytes(1, name, strlen(name)), .row = row, .x = centre[0], .y = centre[1]};
    return true;
}

static bool are_in_one_strip(const struct keyed_row *left, const struct keyed_row *right,
                             float width) {
    return left->key == right->key && right->x - left->x < width;
}

static void join_picks_within(const struct families *families, float distance,
                              bool needs_one_pose) {
    const struct particle_set *set = &families->file->set;
    const struct pick_columns columns = find_pick_columns(families->file);
    if (!columns.micrographs || !varies(columns.places[0], set->count) || !columns.places[1])
        return;
    struct keyed_row *picks = families->keyed;
    int64_t count = 0;
    for (int64_t row = 0; row < set->count; row++)
        count += place_pick(set, &columns, row, &picks[count]);
    qsort(picks, (size_t)count, sizeof *picks, by_key_and_x);
    for (int64_t i = 0; i < count; i++) {
        const int64_t last = i + MOST_PICKS_IN_A_STRIP;
        if (last < count && are_in_one_strip(&picks[i], &picks[last], distance))
            continue;
        for (int64_t k = i + 1; k < count && are_in_one_strip(&picks[i], &picks[k], distance);
             k++) {
            if (hypotf(picks[k].x - picks[i].x, picks[k].y - picks[i].y) >= distance)
                continue;
            if (!needs_one_pose ||
                views_share_pose(&set->particles[picks[i].row], &set->particles[picks[k].row],
                                 families->symmetry))
                join_rows(families, picks[i].row, picks[k].row);
        }
    }
}

/* As after two pickers' lists were merged, or two picks were refined onto one particle. */
static void join_picks(const struct families *families) {
    join_picks_within(families, pick_distance, true);
}

void families_join_near_picks(const struct families *families) {
    const struct particle_set *set = &families->file->set;
    join_picks_within(families, (float)(near_distance * set->box * particle_pixel_size(set)),
                      false);
}

void families_join(const struct families *families, enum kinship kinship) {
    static void (*const joins[KINSHIP_COUNT])(const struct families *) = {
        [KIN_COPY] = join_copies, [KIN_SEGMENT] = join_segments, [KIN_PICK] = join_picks};
    joins[kinship](families);
}

void families_dissolve(const struct families *families) {
    for (int64_t row = 0; row < families->file->set.count; row++)
        families->elders[row] = row;
}

status families_open(const struct particle_file *file, const struct symmetry *symmetry,
                     struct families *families) {
    const struct particle_stacks *stacks = &file->stacks;
    *families = (struct families){.file = file,
                                  .symmetry = symmetry,
                                  .elders = memory_zeroed(file->set.count, sizeof(int64_t)),
                                  .stacks = memory_zeroed(stacks->count, sizeof(uint64_t)),
                                  .keyed = memory_zeroed(file->set.count, sizeof *families->keyed)};
    if (!families->elders || !families->stacks || !families->keyed)
        return fail_memory("the halves");
    /* One stack may go by several paths. */
    for (int32_t i = 0; i < stacks->count; i++) {
        char real[PATH_MAX];
        const char *path = realpath(stacks->list[i].path, real) ? real : stacks->list[i].path;
        families->stacks[i] = hash_bytes(1, path, strlen(path));
    }
    families_dissolve(families);
    return STATUS_OK;
}

void families_close(struct families *families) {
    free(families->elders);
    free(families->stacks);
    free(families->keyed);
}
