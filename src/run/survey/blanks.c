#include "run/survey/blanks.h"

#include "core/text.h"
#include "run/survey/glance.h"
#include "tomo/survey/beam.h"
#include "tomo/survey/presence.h"

static int64_t count_faults(const struct glances *glances, struct range frames,
                            enum frame_fault fault) {
    int64_t count = 0;
    for (int64_t i = frames.start; i < frames.stop; i++)
        count += glances->faults[i] == fault;
    return count;
}

static int64_t count_all_faults(const struct glances *glances, enum frame_fault fault) {
    return count_faults(glances, (struct range){.stop = glances->count}, fault);
}

static void forgive(const struct glances *glances, struct range frames, enum frame_fault fault) {
    for (int64_t i = frames.start; i < frames.stop; i++)
        if (glances->faults[i] == fault)
            glances->faults[i] = FRAME_SOUND;
}

/* As attenuation, the views that have travelled past the sample may hold only zeros. Unlike frames
 * that were lost, those follow or lead to views that show little. */
static void forgive_air(const struct glances *projections) {
    const double *levels = projections->levels;
    double faint = 0;
    for (int64_t i = 0; i < projections->count; i++)
        faint = fmax(faint, levels[i] / 4);
    for (int64_t first = 0; first < projections->count; first++) {
        int64_t stop = first;
        while (stop < projections->count && projections->faults[stop] == FRAME_ZEROS)
            stop++;
        const bool ends_suddenly = (first > 0 && levels[first - 1] > faint) ||
                                   (stop < projections->count && levels[stop] > faint);
        if (!ends_suddenly)
            forgive(projections, (struct range){first, stop}, FRAME_ZEROS);
        first = stop;
    }
}

static status judge_blanks(const struct scan_file *file, enum frame_role role,
                           const struct glances *glances) {
    if (role == ROLE_PROJECTION && file->scan.kind == INPUT_ATTENUATION &&
        scan_may_travel(&file->scan))
        forgive_air(glances);
    const int64_t count = glances->count;
    const int64_t zeros = count_all_faults(glances, FRAME_ZEROS);
    const int64_t unmeasured = count_all_faults(glances, FRAME_NO_MEASUREMENT);
    if (unmeasured > 0 && count_all_faults(glances, FRAME_SOUND) < 2)
        return fail_input("%s: in %lld of %s, all pixels are not finite, or at the largest value "
                          "of %s, so there is nothing to reconstruct",
                          file->path, (long long)unmeasured, text_counted(count, "projection").text,
                          sample_name(file->stacks[role].type));
    if (zeros == 0)
        return STATUS_OK;
    /* Zeros are air in attenuation, and the true darks of a detector that counts photons. */
    if (zeros == count && (role == ROLE_DARK || file->scan.kind == INPUT_ATTENUATION)) {
        forgive(glances, (struct range){.stop = count}, FRAME_ZEROS);
        return STATUS_OK;
    }
    int64_t written = count;
    while (written > 0 && glances->faults[written - 1] == FRAME_ZEROS)
        written--;
    if (role == ROLE_PROJECTION && written < count)
        return scan_file_refuse_aborted(file, written,
                                        "and all after it hold only zeros, as if never written");
    if (count - zeros < (role == ROLE_PROJECTION ? 2 : 1))
        return fail_input("%s: the %ss in %s hold only zeros; --%s names others", file->path,
                          role_name(role), file->stacks[role].label,
                          role == ROLE_FLAT ? "flats" : "data");
    return STATUS_OK;
}

/* A series must keep all of its times, even one that is mostly dark. */
static void spare_dark_time(const struct scan_file *file, int64_t time,
                            const struct glances *projections) {
    const struct range frames = scan_file_time(file, time);
    int64_t dark = 0;
    for (int fault = FRAME_BEAM; fault <= FRAME_ONE_VALUE; fault++)
        dark += count_faults(projections, frames, (enum frame_fault)fault);
    if (dark == 0 || 2 * dark <= range_length(frames) - 2)
        return;
    for (int fault = FRAME_BEAM; fault <= FRAME_ONE_VALUE; fault++)
        forgive(projections, frames, (enum frame_fault)fault);
    if (time >= file->times.start)
        log_warning(file->observer, "time %lld has no beam in %s", (long long)time,
                    text_counted(dark, "projection").text);
}

/* In a series, the sample may appear or vanish. */
static void spare_empty_time(struct range frames, const struct glances *projections) {
    if (4 * count_faults(projections, frames, FRAME_SAMPLE) > range_length(frames))
        forgive(projections, frames, FRAME_SAMPLE);
}

static void warn_of_flats(const struct scan_file *file, const struct presence_findings *found) {
    if (found->projection_like_flats >= 0)
        log_warning(
            file->observer,
            "the sample seems to be in the flats: they look like projection %lld, and other "
            "projections are brighter in places. The slices then show only a part of it; "
            "--flats names others",
            (long long)file->taken_at[ROLE_PROJECTION][found->projection_like_flats]);
    else if (found->changed_flat >= 0)
        log_warning(
            file->observer,
            "flat %lld differs in shape from the one before it, as if the sample was in "
            "some flats or the beam moved. Their mean leaves rings and wrong levels; --flats "
            "names others",
            (long long)found->changed_flat);
}

static status find_wrong_states(const struct scan_file *file,
                                const struct glances roles[ROLE_COUNT]) {
    status result = beam_find_faults(&file->scan, roles);
    if (result)
        return result;
    struct presence_findings found;
    result = presence_find_faults(&file->scan, roles, &found);
    if (result)
        return result;
    warn_of_flats(file, &found);
    for (int64_t time = 0; time < file->times.stop && file->time_length > 0; time++) {
        spare_dark_time(file, time, &roles[ROLE_PROJECTION]);
        spare_empty_time(scan_file_time(file, time), &roles[ROLE_PROJECTION]);
    }
    return STATUS_OK;
}

static const char *describe_fault(enum frame_fault fault, enum frame_role role) {
    switch (fault) {
    case FRAME_ZEROS:
        return "only zeros";
    case FRAME_NO_MEASUREMENT:
        return "only NaN or the type's largest value";
    case FRAME_ONE_VALUE:
        return "one value throughout";
    case FRAME_SAMPLE:
        return role == ROLE_FLAT ? "the sample in view" : "no sample";
    default:
        return role == ROLE_DARK ? "the beam on" : "no beam";
    }
}

static void leave_out(struct scan_file *file, enum frame_role role, const struct glances *glances) {
    if (count_all_faults(glances, FRAME_SOUND) == glances->count)
        return;
    for (enum frame_fault fault = FRAME_ZEROS; fault < FRAME_FAULTS; fault++) {
        const int64_t count = count_all_faults(glances, fault);
        if (count == 0)
            continue;
        int64_t first = 0;
        while (glances->faults[first] != fault)
            first++;
        log_warning(file->observer, "leaving out %s of %lld with %s, the first being %s %lld",
                    text_counted(count, role_name(role)).text, (long long)glances->count,
                    describe_fault(fault, role), role_name(role),
                    (long long)(role == ROLE_PROJECTION ? file->taken_at[role][first] : first));
    }
    scan_file_leave_out(file, role, glances->faults);
}

status blanks_leave_out(const struct job *job, struct scan_file *file) {
    struct glances roles[ROLE_COUNT] = {0};
    status result = STATUS_OK;
    for (enum frame_role role = 0; role < ROLE_COUNT && !result; role++) {
        if (file->frames[role].count == 0)
            continue;
        result = glance_at_frames(job, file, role, &roles[role]);
        if (!result)
            result = judge_blanks(file, role, &roles[role]);
    }
    if (!result)
        result = ranks_agree(job->ranks, find_wrong_states(file, roles));
    for (enum frame_role role = 0; role < ROLE_COUNT; role++) {
        if (!result)
            leave_out(file, role, &roles[role]);
        glances_free(&roles[role]);
    }
    return result;
}
