/* The fields of a cryoSPARC table, together with those of its passthrough file. */
#ifndef IO_PARTICLES_CRYOSPARC_FIELDS_H
#define IO_PARTICLES_CRYOSPARC_FIELDS_H

#include "io/particles/npy.h"

struct cs_fields {
    const char *path;
    struct npy_table own, passed;
    int64_t *passed_rows; /* for each own row, the one with its uid */
};

/* A field of either file. */
struct cs_field {
    const struct npy_field *field; /* NULL if neither has it */
    const struct npy_table *table;
    const int64_t *rows; /* NULL for an own field */
};

/* `passthrough` may be NULL. Close the fields even after failure. */
status cs_fields_open(const char *path, const char *passthrough, struct cs_fields *fields);
void cs_fields_close(struct cs_fields *fields);

/* An own field comes before a passed one of its name. */
struct cs_field cs_field_named(const struct cs_fields *fields, const char *name);
/* The same, if it has at least so many numbers in each row, or if it is a text. */
struct cs_field cs_numbers_named(const struct cs_fields *fields, const char *name, int count);
struct cs_field cs_text_named(const struct cs_fields *fields, const char *name);

static inline int64_t cs_row(struct cs_field field, int64_t row) {
    return field.rows ? field.rows[row] : row;
}

/* A float32 is given as a short decimal, where one rounds to it. */
double cs_number(struct cs_field field, int64_t row, int64_t element);

#endif
