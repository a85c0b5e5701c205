#include "run/check/doubt_words.h"

#include "core/text.h"
#include "io/text/units.h"

struct wording {
    const struct scan_file *file;
    const struct miniature *miniature;
    const struct judgement *doubt;
    char *text;
    size_t size;
};

static double better_center(const struct wording *wording) {
    return (double)wording->file->columns.start +
           miniature_unbinned(wording->doubt->better.center, wording->miniature->bin);
}

static void tell_center(const struct wording *wording) {
    const struct miniature *miniature = wording->miniature;
    const double error = (wording->doubt->better.center - miniature->used.center) * miniature->bin;
    text_append(wording->text, wording->size,
                "the rotation centre seems %.1f pixels off; try --center %.2f, or --calibrate",
                fabs(error), better_center(wording));
}

static void tell_direction(const struct wording *wording) {
    text_append(wording->text, wording->size,
                "the scanner seems to turn in the other direction, which doubles the edges; try %s",
                wording->file->is_reversed ? "--no-reverse, in place of --reverse" : "--reverse");
}

static void tell_roll(const struct wording *wording) {
    text_append(wording->text, wording->size,
                "the axis seems to lean on the detector; try --roll %.3f --center %.2f, or "
                "--calibrate",
                wording->doubt->better.roll / DEGREE, better_center(wording));
}

static void tell_arc(const struct wording *wording) {
    const struct scan_file *file = wording->file;
    const double sign = file->is_reversed ? -1 : 1;
    const double first = sign * file->scan.angles[0] / DEGREE;
    const double last = sign * file->scan.angles[file->scan.frames[ROLE_PROJECTION] - 1] / DEGREE;
    const double stretch = wording->doubt->better.stretch;
    const double span = miniature_span(wording->miniature) / DEGREE;
    text_append(wording->text, wording->size,
                "the angles span %.1f degrees, but the sample seems to turn through an arc of "
                "%.1f; ",
                span, span * stretch);
    if (file->scan.frames[ROLE_PROJECTION] == file->all_projections && file->time_length == 0)
        text_append(wording->text, wording->size, "if they are even, try --angles %.2f:%.2f",
                    first + 0.0, first + (last - first) * stretch);
    else
        text_append(wording->text, wording->size, "give the true ones with --angles");
}

static void tell_open_arc(const struct wording *wording) {
    text_append(wording->text, wording->size,
                "the two ends of the half turn do not meet. The arc may be shorter or longer than "
                "its angles say, so check --angles; or the sample drifted, so try --calibrate");
}

static void tell_divergence(const struct wording *wording) {
    const double divergence = wording->doubt->better.divergence;
    const double used = wording->miniature->used.divergence;
    const struct scan *scan = &wording->file->scan;
    const double pixels = wording->miniature->bin / fabs(divergence);
    if (used != 0 && pixels > 50 * (double)scan->columns) {
        text_append(wording->text, wording->size, "the beam seems to be parallel; try --no-cone");
        return;
    }
    text_append(wording->text, wording->size,
                "%s, from a source about %.0f pixel widths before the detector; %s --source-axis, "
                "--source-detector and --pixel-size",
                used == 0 ? "the beam is taken as parallel, but seems to be a fan or a cone"
                          : "the cone seems to have another angle",
                pixels, used == 0 ? "give" : "check");
    if (divergence < 0)
        text_append(wording->text, wording->size, ", and try %s",
                    wording->file->is_reversed ? "--no-reverse" : "--reverse");
}

static void tell_central_row(const struct wording *wording) {
    text_append(
        wording->text, wording->size,
        "the cone's central plane seems to meet the detector elsewhere; try --central-row "
        "%.1f, or --calibrate",
        miniature_unbinned(wording->doubt->better.central_row, wording->miniature->row_bin));
}

static void tell_shifts(const struct wording *wording) {
    text_append(wording->text, wording->size,
                "single projections seem shifted by about %.1f pixels, as by jitter or drift; try "
                "--calibrate, or give --shifts",
                wording->doubt->shift * wording->miniature->bin);
}

static void tell_stray_views(const struct wording *wording) {
    const struct judgement *doubt = wording->doubt;
    const double sign = wording->file->is_reversed ? -1 : 1;
    text_append(
        wording->text, wording->size,
        "%d of the %d projections that were compared do not fit the others, worst the one "
        "at %.1f degrees. They may be out of order, or shifted by jitter or a moving sample; "
        "check the order of the frames and --angles, or try --calibrate",
        doubt->stray_views, wording->miniature->views,
        sign * wording->miniature->angles[doubt->worst_view] / DEGREE + 0.0);
}

static void tell_unknown(const struct wording *wording) {
    text_append(wording->text, wording->size,
                "the projections contradict each other, and no one change mends that; check the "
                "order of the frames, --angles and --center, or try --calibrate");
}

void doubt_in_words(const struct scan_file *file, const struct miniature *miniature,
                    const struct judgement *doubt, char *text, size_t size) {
    static void (*const tellers[])(const struct wording *) = {
        [CAUSE_CENTER] = tell_center,
        [CAUSE_DIRECTION] = tell_direction,
        [CAUSE_ROLL] = tell_roll,
        [CAUSE_ARC] = tell_arc,
        [CAUSE_OPEN_ARC] = tell_open_arc,
        [CAUSE_DIVERGENCE] = tell_divergence,
        [CAUSE_CENTRAL_ROW] = tell_central_row,
        [CAUSE_SHIFTS] = tell_shifts,
        [CAUSE_STRAY_VIEWS] = tell_stray_views,
        [CAUSE_UNKNOWN] = tell_unknown};
    const struct wording wording = {
        .file = file, .miniature = miniature, .doubt = doubt, .text = text, .size = size};
    tellers[doubt->cause](&wording);
    text_append(text, size, " (misfit %.3f", doubt->misfit);
    if (doubt->better_misfit < doubt->misfit)
        text_append(text, size, ", and then %.3f", doubt->better_misfit);
    text_append(text, size, ")");
}
