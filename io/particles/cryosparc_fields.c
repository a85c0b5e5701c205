#include "io/particles/cryosparc_fields.h"

#include "core/memory.h"
#include "core/text.h"
#include "io/file/files.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct uid_row {
    uint64_t uid;
    int64_t row;
};

static int by_uid(const void *left, const void *right) {
    const struct uid_row *a = left;
    const struct uid_row *b = right;
    return (a->uid > b->uid) - (a->uid < b->uid);
}

static status read_table(const char *path, struct npy_table *table) {
    if (text_ends_with(path, ".csg"))
        return fail_input("%s only lists cryoSPARC's tables; give the .cs file that it names for "
                          "alignments3D, and any other with --passthrough",
                          path);
    char start[6] = "";
    if (!path_is_special(path) && !file_read_part(path, start, sizeof start, 0) &&
        memcmp(start + 1, "CSDAT", 5) == 0)
        return fail_input(
            "%s is in cryoSPARC's compressed CSDAT format, which is not read; save it "
            "in the NumPy format with cryosparc-tools",
            path);
    return npy_read(path, table);
}

static status find_uid(const char *path, const struct npy_table *table,
                       const struct npy_field **uid) {
    *uid = npy_find(table, "uid");
    if (*uid && ((*uid)->kind == 'u' || (*uid)->kind == 'i'))
        return STATUS_OK;
    return fail_input("%s has no field uid of integers, on which --passthrough is joined", path);
}

/* The passthrough file may have more particles, but must have each of ours once. */
static status match_rows(struct cs_fields *fields, const char *passthrough,
                         const struct npy_field *own_uid, const struct uid_row *sorted) {
    const int64_t count = fields->passed.rows;
    for (int64_t row = 0; row < fields->own.rows; row++) {
        const struct uid_row wanted = {.uid = npy_bits(&fields->own, own_uid, row)};
        const struct uid_row *found =
            bsearch(&wanted, sorted, (size_t)count, sizeof wanted, by_uid);
        if (!found)
            return fail_input("%s, row %lld: its uid %llu is not in %s, which may be another job's "
                              "passthrough file",
                              fields->path, (long long)row + 1, (unsigned long long)wanted.uid,
                              passthrough);
        if ((found > sorted && found[-1].uid == wanted.uid) ||
            (found + 1 < sorted + count && found[1].uid == wanted.uid))
            return fail_input("%s has the uid %llu more than once, so it cannot be joined to %s",
                              passthrough, (unsigned long long)wanted.uid, fields->path);
        fields->passed_rows[row] = found->row;
    }
    return STATUS_OK;
}

static status join(struct cs_fields *fields, const char *passthrough) {
    const struct npy_field *own_uid = NULL;
    const struct npy_field *passed_uid = NULL;
    status result = find_uid(fields->path, &fields->own, &own_uid);
    if (!result)
        result = find_uid(passthrough, &fields->passed, &passed_uid);
    if (result)
        return result;
    const int64_t count = fields->passed.rows;
    fields->passed_rows = memory_zeroed(fields->own.rows, sizeof *fields->passed_rows);
    struct uid_row *sorted = fields->passed_rows ? memory_zeroed(count, sizeof *sorted) : NULL;
    if (!sorted)
        return fail_memory("the passthrough file");
    for (int64_t row = 0; row < count; row++)
        sorted[row] =
            (struct uid_row){.uid = npy_bits(&fields->passed, passed_uid, row), .row = row};
    qsort(sorted, (size_t)count, sizeof *sorted, by_uid);
    result = match_rows(fields, passthrough, own_uid, sorted);
    free(sorted);
    return result;
}

status cs_fields_open(const char *path, const char *passthrough, struct cs_fields *fields) {
    *fields = (struct cs_fields){.path = path};
    status result = read_table(path, &fields->own);
    if (result || !passthrough)
        return result;
    result = read_table(passthrough, &fields->passed);
    return result ? result : join(fields, passthrough);
}

void cs_fields_close(struct cs_fields *fields) {
    npy_free(&fields->own);
    npy_free(&fields->passed);
    free(fields->passed_rows);
}

struct cs_field cs_field_named(const struct cs_fields *fields, const char *name) {
    const struct npy_field *own = npy_find(&fields->own, name);
    if (own)
        return (struct cs_field){.field = own, .table = &fields->own};
    return (struct cs_field){.field = npy_find(&fields->passed, name),
                             .table = &fields->passed,
                             .rows = fields->passed_rows};
}

struct cs_field cs_numbers_named(const struct cs_fields *fields, const char *name, int count) {
    const struct cs_field found = cs_field_named(fields, name);
    const bool suits = found.field && npy_is_number(found.field) && found.field->count >= count;
    return suits ? found : (struct cs_field){0};
}

struct cs_field cs_text_named(const struct cs_fields *fields, const char *name) {
    const struct cs_field found = cs_field_named(fields, name);
    return found.field && npy_is_text(found.field) ? found : (struct cs_field){0};
}

double cs_number(struct cs_field field, int64_t row, int64_t element) {
    const double value = npy_number(field.table, field.field, cs_row(field, row), element);
    if (field.field->kind != 'f' || field.field->bytes != sizeof(float))
        return value;
    const double thousandths = round(1e3 * value) / 1e3;
    if ((float)thousandths == (float)value)
        return thousandths;
    const double millionths = round(1e6 * value) / 1e6;
    return (float)millionths == (float)value ? millionths : value;
}
