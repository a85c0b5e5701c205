#include "io/particles/cryosparc_groups.h"

#include "core/memory.h"
#include "io/particles/particle_file.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Particles of one exposure group that agree in all of these form an optics group. */
static const struct {
    const char *field, *column;
} of_optics[] = {{.field = "blob/psize_A", .column = "rlnImagePixelSize"},
                 {.field = "blob/shape", .column = "rlnImageSize"},
                 {.field = "ctf/accel_kv", .column = "rlnVoltage"},
                 {.field = "ctf/cs_mm", .column = "rlnSphericalAberration"},
                 {.field = "ctf/amp_contrast", .column = "rlnAmplitudeContrast"}};

enum { KEY_PARTS = 1 + COUNT_OF(of_optics) };

struct keyed_row {
    double key[KEY_PARTS];
    int64_t row;
};

/* Any order will do for a NaN, which is refused later. */
static int by_key(const void *left, const void *right) {
    const double *a = ((const struct keyed_row *)left)->key;
    const double *b = ((const struct keyed_row *)right)->key;
    for (int i = 0; i < KEY_PARTS; i++) {
        const double one = isnan(a[i]) ? INFINITY : a[i];
        const double other = isnan(b[i]) ? INFINITY : b[i];
        if (one != other)
            return one < other ? -1 : 1;
    }
    return 0;
}

/* Numbers the different keys from 1, in their order, in a new column. They are then the first of
 * `keyed`. Gives how many they are, or 0 on failure. */
static int64_t number_keys(struct keyed_row *keyed, const char *name, struct table *table) {
    double *column = table_set_numbers(table, name);
    qsort(keyed, (size_t)table->rows, sizeof *keyed, by_key);
    int64_t count = 0;
    for (int64_t i = 0; i < table->rows && column; i++) {
        if (count == 0 || by_key(&keyed[i], &keyed[count - 1]) != 0)
            keyed[count++] = keyed[i];
        column[keyed[i].row] = (double)count;
    }
    return count;
}

/* A filament's uid is too long for RELION. A field of zeros is none. */
static bool add_filaments(const struct cs_fields *fields, struct keyed_row *keyed,
                          struct table *table) {
    const struct cs_field uids = cs_numbers_named(fields, "filament/filament_uid", 1);
    bool has_filaments = false;
    for (int64_t row = 0; row < table->rows && uids.field; row++) {
        const uint64_t uid = npy_bits(uids.table, uids.field, cs_row(uids, row));
        keyed[row] = (struct keyed_row){.key = {(uint32_t)(uid >> 32), (uint32_t)uid}, .row = row};
        has_filaments |= uid != 0;
    }
    return !has_filaments || number_keys(keyed, "rlnHelicalTubeID", table) > 0;
}

static bool add_optics(const struct cs_fields *fields, struct keyed_row *keyed, struct table *table,
                       struct table *optics) {
    struct cs_field parts[KEY_PARTS] = {cs_numbers_named(fields, "ctf/exp_group_id", 1)};
    for (int i = 1; i < KEY_PARTS; i++)
        parts[i] = cs_numbers_named(fields, of_optics[i - 1].field, 1);
    for (int64_t row = 0; row < table->rows; row++) {
        keyed[row].row = row;
        for (int i = 0; i < KEY_PARTS; i++)
            keyed[row].key[i] = parts[i].field ? cs_number(parts[i], row, 0) : 0;
    }
    optics->rows = number_keys(keyed, "rlnOpticsGroup", table);
    if (optics->rows == 0 || !particle_name_groups(optics))
        return false;
    for (int i = 1; i < KEY_PARTS; i++) {
        if (!parts[i].field)
            continue;
        double *column = table_set_numbers(optics, of_optics[i - 1].column);
        if (!column)
            return false;
        for (int64_t group = 0; group < optics->rows; group++)
            column[group] = keyed[group].key[i];
    }
    return table_fill(optics, "rlnImageDimensionality", 2);
}

bool cs_groups_add(const struct cs_fields *fields, struct table *table, struct table *optics) {
    struct keyed_row *keyed = memory_zeroed(table->rows, sizeof *keyed);
    if (!keyed) {
        status_set_message("out of memory for the optics groups");
        return false;
    }
    bool good = add_filaments(fields, keyed, table);
    if (good && optics)
        good = add_optics(fields, keyed, table, optics);
    free(keyed);
    return good;
}

bool cs_groups_take(const char *field) {
    for (size_t i = 0; i < COUNT_OF(of_optics); i++)
        if (strcmp(field, of_optics[i].field) == 0)
            return true;
    return false;
}
