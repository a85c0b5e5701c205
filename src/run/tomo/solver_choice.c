#include "run/tomo/solver_choice.h"

/* Up to so many fields, a sample fits in the wider slice that is solved for it. More than that
 * would be heaped up in a bright rim. */
static const double most_solved_fields = 1.8;
/* A sample stays within this share of the source's distance from the axis. */
static const double most_source_share = 0.8;

static const struct solver_kind *const kinds[] = {
    [ALGORITHM_CGLS] = &cgls_solver, [ALGORITHM_SIRT] = &sirt_solver, [ALGORITHM_TV] = &tv_solver};

status solver_choose(const struct reconstruction_settings *asked, struct solver_plan *plan) {
    const struct solver_kind *kind = kinds[asked->algorithm];
    if (asked->given.smoothing && !(kind && kind->weight))
        return fail_input("--smoothing applies only with --algorithm tv");
    if (asked->given.iterations && !kind)
        return fail_input("--iterations applies only with --algorithm cgls, sirt or tv");
    if (asked->given.positive && !kind)
        return fail_input("--%spositive applies only with --algorithm cgls, sirt or tv",
                          asked->positive ? "" : "no-");
    if (!kind)
        return STATUS_OK;
    plan->kind = kind;
    plan->settings = (struct solver_settings){
        .iterations = (int)asked->iterations,
        .smoothing = asked->given.smoothing ? asked->smoothing : 1,
        .positive = asked->given.positive ? asked->positive : kind->is_positive};
    return STATUS_OK;
}

double solver_assume_radius(struct observer *observer, const struct solver_plan *plan,
                            const struct geometry *geometry) {
    if (geometry->free_views || geometry->orbit.laminography != 0)
        return 0;
    const double source = geometry->orbit.source;
    double field = geometry_field_radius(geometry, false);
    double fields = plan->sample_fields;
    if (source > 0) {
        field *= source / hypot(source, field);
        fields = fmin(fields, most_source_share * source / field);
    }
    if (fields <= most_solved_fields)
        return 0;
    log_warning(observer,
                "the sample seems wider than the field: it is continued as a uniform cylinder %.1f "
                "times as wide, which its projections suggest. The grey values rest on that guess; "
                "--sample-diameter MM replaces it",
                fields);
    return fields * field;
}
