#include "solve/space.h"

status space_run(const struct space *space, const struct task *task, struct totals *totals) {
    struct totals unused;
    return space->kind->run(space->self, task, totals ? totals : &unused);
}

status space_fill(const struct space *space, struct field *target, float value) {
    struct fill_formula fill = {.value = value};
    const struct task task = {.runner = space->formulas->fill,
                              .formula = &fill,
                              .operands = {{target, ACCESS_WRITE, &fill.target}}};
    return space_run(space, &task, NULL);
}

status space_dot(const struct space *space, struct field *a, struct field *b,
                 struct totals *totals) {
    struct dot_formula dot;
    const struct task task = {.runner = space->formulas->dot,
                              .formula = &dot,
                              .operands = {{a, ACCESS_READ, &dot.a}, {b, ACCESS_READ, &dot.b}}};
    return space_run(space, &task, totals);
}

status space_mix(const struct space *space, double keep, struct field *target, double take,
                 struct field *source) {
    assert(target != source);
    struct mix_formula mix = {.keep = (float)keep, .take = (float)take, .floor = -INFINITY};
    const struct task task = {
        .runner = space->formulas->mix,
        .formula = &mix,
        .operands = {{target, ACCESS_UPDATE, &mix.target}, {source, ACCESS_READ, &mix.source}}};
    return space_run(space, &task, NULL);
}
