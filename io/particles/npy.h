/* NumPy's .npy file of a one-dimensional structured array, which is a table of records. */
#ifndef IO_PARTICLES_NPY_H
#define IO_PARTICLES_NPY_H

#include "core/status.h"

#define NPY_MAGIC "\x93NUMPY"

struct npy_field {
    char name[128];
    char kind; /* NumPy's letter: f, i, u or b for numbers, S or U for texts, V for plain bytes */
    bool is_big_endian;
    int64_t offset;       /* within a record */
    int64_t count, bytes; /* its elements, and the size of one */
};

struct npy_table {
    struct npy_field *fields;
    int field_count;
    int64_t rows, record_bytes;
    const unsigned char *records;
    char *storage; /* the whole file */
};

/* Free the table even after failure. */
status npy_read(const char *path, struct npy_table *table);
/* The same for a file's bytes, which the table takes over. */
status npy_parse(char *bytes, int64_t length, const char *path, struct npy_table *table);
void npy_free(struct npy_table *table);

/* NULL if there is none. */
const struct npy_field *npy_find(const struct npy_table *table, const char *name);

static inline bool npy_is_text(const struct npy_field *field) {
    return field->kind == 'S' || field->kind == 'U';
}

static inline bool npy_is_number(const struct npy_field *field) {
    return !npy_is_text(field) && field->kind != 'V';
}

double npy_number(const struct npy_table *table, const struct npy_field *field, int64_t row,
                  int64_t element);
/* A number's first element as it is stored, for identifiers that a double cannot hold. */
uint64_t npy_bits(const struct npy_table *table, const struct npy_field *field, int64_t row);
/* A text's first element, for which `text` has field->bytes + 1. Of Unicode only ASCII is kept. */
void npy_text(const struct npy_table *table, const struct npy_field *field, int64_t row,
              char *text);

#endif
