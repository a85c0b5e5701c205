#include "cpu/solve/formulas.h"

typedef struct terms line_function(const void *formula, struct element start);

static status each_line(struct device *device, line_function *run, const void *formula,
                        struct space_piece piece, struct totals *totals) {
    const int64_t lines = range_length(piece.box.frames) * range_length(piece.box.rows);
    double first = 0;
    double second = 0;
#pragma omp parallel for num_threads(device->threads) reduction(+ : first, second) if (box_size(piece.box) > 1 << 16)
    for (int64_t line = 0; line < lines; line++) {
        const struct terms terms = run(formula, element_in_line(piece, line));
        first += terms.first;
        second += terms.second;
    }
    totals->first += first;
    totals->second += second;
    return STATUS_OK;
}

/* The copy of the formula lets the compiler see that the loop's stores do not change it. */
#define DEFINE_RUNNER(name)                                                                        \
    FORMULA void add_##name(const struct name##_formula *formula, const struct element *start,     \
                            int column, float *first, float *second) {                             \
        const struct terms terms = name##_at(formula, element_in_column(*start, column));          \
        *first += terms.first;                                                                     \
        *second += terms.second;                                                                   \
    }                                                                                              \
    VECTOR_CLONES static struct terms name##_line(const void *given, struct element start) {       \
        const struct name##_formula formula = *(const struct name##_formula *)given;               \
        float first = 0;                                                                           \
        float second = 0;                                                                          \
        _Pragma("omp simd reduction(+ : first, second)") for (int column = 0;                      \
                                                              column < start.columns; column++)    \
            add_##name(&formula, &start, column, &first, &second);                                 \
        return terms_of(first, second);                                                            \
    }                                                                                              \
    static status run_##name(struct device *device, const void *formula, struct space_piece piece, \
                             struct totals *totals) {                                              \
        return each_line(device, name##_line, formula, piece, totals);                             \
    }
EACH_FORMULA(DEFINE_RUNNER)

#define NAME_RUNNER(name) .name = run_##name,

const struct formulas cpu_formulas = {EACH_FORMULA(NAME_RUNNER)};
