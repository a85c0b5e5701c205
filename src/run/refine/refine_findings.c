#include "run/refine/refine_findings.h"

#include "run/engine/job_report.h"
#include "run/particles/input/screening.h"
#include "run/particles/map_maker.h"
#include "run/particles/map_report.h"
#include "run/particles/map_resolution.h"
#include "run/refine/refine_round.h"

#include <stdlib.h>

/* The correlation of a start with its own copies. */
static const double least_symmetry = 0.8;
static const double most_roundness = 0.98;
/* Where the structure is right, few poses still change in the last round. */
static const double most_leaps = 0.1;
/* Of the best peak. Where the map is right, even a set with 40% of junk has 0.7. */
static const double least_probability = 0.55;
/* A start of the right structure keeps 0.85 or more, and one that is 15% too large about this. */
static const double least_likeness = 0.75;
/* Of the origins. Their prior keeps even those of noise off the limit, and most particles that lie
 * beyond it get a wrong pose well inside it. */
static const double most_at_limit = 0.05;

status refine_check_halves(const struct refinement *run, int64_t halves[2]) {
    const struct particle_set *set = &run->particles.set;
    for (int64_t row = 0; row < set->count; row++)
        halves[set->particles[row].half] += !set->particles[row].fault;
    if (halves[0] > 0 && halves[1] > 0) {
        map_warn_of_halves(run->job->observer, halves);
        return STATUS_OK;
    }
    return fail_input("%s has no particles in half %d, and a refinement needs both halves%s",
                      run->particles.path, halves[0] == 0 ? 1 : 2,
                      set->has_halves ? "; remove rlnRandomSubset to split them anew" : "");
}

static void warn_of_opposed_groups(const struct refinement *run) {
    const struct start_findings *start = &run->course.start;
    int64_t row = 0;
    while (run->particles.set.particles[row].group != start->opposed_group)
        row++;
    log_warning(run->job->observer,
                "the contrast is inverted in %s, such as that of row %lld, against the other "
                "groups; those particles get wrong poses. Multiply their images by -1",
                text_counted(start->opposed_groups, "optics group").text,
                particle_file_row(&run->particles, row));
}

void refine_warn_of_start(const struct refinement *run) {
    const struct job *job = run->job;
    const struct start_findings *start = &run->course.start;
    if (start->is_inverted)
        log_warning(job->observer,
                    "the contrast is inverted: the images are like the negative of the start, so "
                    "that is used, and the map will have the images' sign. Multiply the images by "
                    "-1 if the particles in them are dark");
    if (start->opposed_groups > 0)
        warn_of_opposed_groups(run);
    if (start->roundness > most_roundness && !run->limits.is_local)
        log_warning(
            job->observer,
            "the low-passed start looks the same from all sides, so the poses may settle on a "
            "wrong structure, "
            "and the halves may still agree; give a start with a shape, or a finer --lowpass");
    if (start->symmetry < least_symmetry)
        log_warning(job->observer,
                    "the start does not have the symmetry %s in RELION's orientation, as it "
                    "correlates by only %.2f with a copy of itself; turn it onto the symmetry's "
                    "axes, or refine without --symmetry",
                    job->settings->particles.symmetry, start->symmetry);
}

/* The limit holds round each particle's anchor. */
static status count_origins(const struct refinement *run, struct findings *findings) {
    const struct particle_set *set = &run->particles.set;
    const int box = set->groups[set->particles->group].box;
    struct found_pose *moves = memory_zeroed(set->count, sizeof *moves);
    if (!moves)
        return fail_memory("the poses");
    for (int64_t row = 0; row < set->count; row++) {
        const struct fine_pose anchor = belief_anchor(set, row, run->limits.is_local);
        const struct belief *belief = &run->beliefs[row];
        moves[row].score = belief->peaks;
        for (int axis = 0; axis < 2; axis++)
            moves[row].origin[axis] =
                (double)box * (belief->poses->origin[axis] - anchor.origin[axis]);
    }
    findings_count_origins(findings, moves, set->count, box * run->limits.max_shift);
    free(moves);
    return STATUS_OK;
}

/* A start of the wrong sign has been negated, so the contrast is no finding here. */
status refine_judge_poses(const struct refinement *run, struct findings *findings) {
    const status result = count_origins(run, findings);
    screening_warn(run->job->observer, &run->particles);
    findings_warn(run->job->observer, findings, most_at_limit);
    return result;
}

/* Half maps also agree on a wrong structure, since they share the start and see the same particle.
 */
static void warn_of_poses(const struct refinement *run) {
    const struct schedule *schedule = &run->course.schedule;
    const struct belief_summary *poses = &run->course.rounds[schedule->round - 1].poses;
    if (poses->probability < least_probability)
        log_warning(
            run->job->observer,
            "most poses are uncertain, as the best one of a particle has a weight of only "
            "%.0f%% on average, so the map may be wrong whatever the resolution says; check "
            "the start, and remove bad particles",
            100 * poses->probability);
    else if (schedule->has_converged && poses->leaps > most_leaps)
        log_warning(run->job->observer,
                    "%.0f%% of the poses still changed in the last round, so many are likely "
                    "wrong, whatever the resolution says; check the start, and the particles",
                    100 * poses->leaps);
}

static status compare_with_start(struct refinement *run, const struct map_result *maps) {
    if (!run->given.map)
        return STATUS_OK;
    const status result = likeness_to_start(run->job->context->device, &run->given,
                                            maps->maps[MAP_FULL], maps->box, &run->likeness);
    if (run->likeness < least_likeness)
        log_warning(run->job->observer,
                    "the map is unlike the start, with which its coarse shape correlates by only "
                    "%.2f. From so far off, a refinement may end on a wrong structure whatever the "
                    "resolution says; check the start, and its pixel size",
                    run->likeness);
    return result;
}

static void judge_resolution(const struct refinement *run, const struct findings *findings,
                             struct resolution *resolution) {
    const int round = run->course.schedule.round;
    findings_judge_resolution(findings, &run->particles.set, run->limits.start_radius, resolution);
    if (resolution->angstroms > 0 && !refine_sees_particles(run, round))
        *resolution = (struct resolution){
            .coverage = resolution->coverage,
            .why_none = "the mean of the images shows no particle, so the half maps may agree only "
                        "because noise was aligned to the start"};
    if (resolution->angstroms > 0 && refine_resolution(run, round) == 0)
        *resolution = (struct resolution){
            .coverage = resolution->coverage,
            .why_none = "the FSC does not clearly pass the start's low-pass: beyond that, the half "
                        "maps share no more than noise that is aligned to the start may"};
}

status refine_judge_maps(struct refinement *run, const struct findings *findings,
                         struct map_result *maps) {
    const struct schedule *schedule = &run->course.schedule;
    const status result = map_find_resolution(run->job, &run->particles.set, &run->symmetry, maps);
    if (result)
        return result;
    judge_resolution(run, findings, &maps->resolution);
    map_report_doubts(run->job->observer, maps);
    if (run->limits.is_local && maps->resolution.angstroms > 0)
        log_info(run->job->observer,
                 "with --local, the resolution holds only if the table's poses were found in "
                 "independent halves, from a low-passed map");
    if (maps->resolution.angstroms > 0)
        warn_of_poses(run);
    if (!schedule->has_converged)
        log_warning(run->job->observer,
                    "the refinement has not converged in %s; run it anew with more --iterations",
                    text_counted(schedule->round, "round").text);
    return compare_with_start(run, maps);
}

static json_t *describe_round(const struct refinement *run, int round) {
    const struct round_record *record = &run->course.rounds[round - 1];
    const struct json_field fields[] = {
        {"resolution", positive_or_null(refine_resolution(run, round))},
        {"search", json_string(record->is_global ? "global" : "local")},
        {"angular_step", json_real(record->step * 180 / PI)},
        {"angular_accuracy", json_real(record->poses.accuracy * 180 / PI)},
        {"changed", json_real(record->poses.leaps)},
        {"probability", json_real(record->poses.probability)},
        {"box", json_integer(record->box)},
        {"seconds", json_real(record->seconds)}};
    return json_with(json_object(), fields, COUNT_OF(fields));
}

json_t *refine_describe_course(const struct refinement *run) {
    static const char *const parts[PART_COUNT] = {
        [PART_LOAD] = "load",   [PART_GLOBAL] = "global_search", [PART_LOCAL] = "local_search",
        [PART_NOISE] = "noise", [PART_INSERT] = "insertion",     [PART_MAPS] = "maps"};
    const struct refine_course *course = &run->course;
    json_t *rounds = json_array();
    json_t *resolutions = json_array();
    for (int round = 1; round <= course->schedule.round; round++) {
        json_array_append_new(rounds, describe_round(run, round));
        json_array_append_new(resolutions, positive_or_null(refine_resolution(run, round)));
    }
    const struct json_field fields[] = {
        {"lowpass", json_real(run->rules.width / run->limits.start_radius)},
        {"converged", json_boolean(course->schedule.has_converged)},
        {"inverted_contrast", json_boolean(course->start.is_inverted)},
        {"likeness_to_start", positive_or_null(run->likeness)},
        {"rounds", rounds},
        {"resolutions", resolutions},
        {"refinement_seconds", named_seconds(parts, run->seconds, PART_COUNT)}};
    return json_with(json_object(), fields, COUNT_OF(fields));
}
