/* A particle's values, from its own row or else from that of its optics group. */
#ifndef RUN_PARTICLES_INPUT_FIELDS_H
#define RUN_PARTICLES_INPUT_FIELDS_H

#include "io/particles/particle_file.h"
#include "run/options/settings.h"

/* A column of the particles, or else of their optics groups. */
struct field {
    const char *name;
    const struct column *column; /* NULL if neither table has it */
    bool in_optics;
};

struct reading {
    struct observer *observer;
    const struct particle_settings *settings;
    struct particle_file *file;
    int32_t *optics_rows; /* each particle's row in the optics table */
    status result;        /* the first failure; once it is set, every read gives the default */
};

/* Fills in `optics_rows`, which comes before any other read. */
void fields_join_optics(struct reading *reading);

struct field field_named(const struct reading *reading, const char *name);
/* Looks the columns up, and fails naming those of the first `required` that are missing. */
void fields_find(struct reading *reading, const char *const *names, int count, int required,
                 const char *advice, struct field *fields);

double field_value(struct reading *reading, const struct field *field, int64_t row,
                   double fallback);
/* Empty if there is no such column. */
const char *field_text(const struct reading *reading, const struct field *field, int64_t row,
                       struct phrase *spare);
/* Unless it `holds`, fails with the value and what it must be. */
void field_require(struct reading *reading, bool holds, const struct field *field, int64_t row,
                   const char *rule);
/* Fails with the cell's text and what it is not. */
void field_refuse(struct reading *reading, const struct field *field, int64_t row,
                  const char *wanted);

#endif
