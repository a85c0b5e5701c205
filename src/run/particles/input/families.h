/* Finds the rows whose images have noise in common. They form a family. No call is collective. */
#ifndef RUN_PARTICLES_INPUT_FAMILIES_H
#define RUN_PARTICLES_INPUT_FAMILIES_H

#include "io/particles/particle_file.h"
#include "particles/symmetry.h"

enum kinship {
    KIN_COPY,    /* rows that name one image */
    KIN_SEGMENT, /* segments of one filament */
    KIN_PICK,    /* picks at one place in a micrograph, with one pose */
    KINSHIP_COUNT
};

struct families {
    const struct particle_file *file;
    const struct symmetry *symmetry;
    int64_t *elders;         /* each row points to an earlier member, or to itself */
    uint64_t *stacks;        /* a hash for each, which is the same for the same file */
    struct keyed_row *keyed; /* room to sort the rows */
};

/* Each row begins as a family of its own. Close them even after failure. */
status families_open(const struct particle_file *file, const struct symmetry *symmetry,
                     struct families *families);
void families_close(struct families *families);
void families_dissolve(const struct families *families);

/* Joins the families of the rows that are related in this way. */
void families_join(const struct families *families, enum kinship kinship);
/* The same for picks that are so near each other that a search may find one particle in both. */
void families_join_near_picks(const struct families *families);
/* The first row of that row's family. */
int64_t families_first(const struct families *families, int64_t row);

#endif
