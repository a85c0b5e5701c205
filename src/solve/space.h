/* A space keeps vectors of one shape, and runs formulas on them. A solver cannot tell whether they
 * lie whole on one device, or in pieces on several ranks or on the host. Where they are spread over
 * ranks, every call is collective, and the ranks agree on its status and its totals. */
#ifndef SOLVE_SPACE_H
#define SOLVE_SPACE_H

#include "solve/formulas.h"

/* A vector of floats. Only its space knows what it holds. */
struct field;

enum access {
    ACCESS_READ,
    ACCESS_WRITE, /* every element, without reading any */
    ACCESS_UPDATE,
    /* These also read the frame before the piece, or the one after it, where the space has one. It
     * adjoins the piece in memory. */
    ACCESS_READ_BEFORE,
    ACCESS_READ_AFTER
};

/* For each piece, the space sets the formula's `array` to that part of the field. Two operands may
 * be the same field if neither writes. */
struct operand {
    struct field *field;
    enum access access;
    float **array;
};

enum { SPACE_MOST_OPERANDS = 5 };

/* A formula, and what it works on. The operands end at the first with no field. */
struct task {
    formula_runner *runner;
    const void *formula;
    struct operand operands[SPACE_MOST_OPERANDS + 1];
};

struct space_kind {
    /* Its values are not set. */
    status (*create_field)(void *self, struct field **field);
    /* NULL is ignored. It is not collective. */
    void (*destroy_field)(void *self, struct field *field);
    /* Sets the totals to the sums over the whole space. */
    status (*run)(void *self, const struct task *task, struct totals *totals);
};

struct space {
    const struct space_kind *kind;
    void *self;
    const struct formulas *formulas; /* of its back end */
    struct box box;
};

/* `totals` may be NULL. */
status space_run(const struct space *space, const struct task *task, struct totals *totals);

status space_fill(const struct space *space, struct field *target, float value);
/* Gives Σ a·b and Σ a. */
status space_dot(const struct space *space, struct field *a, struct field *b,
                 struct totals *totals);
/* target = keep·target + take·source. The two are different fields. */
status space_mix(const struct space *space, double keep, struct field *target, double take,
                 struct field *source);

#endif
