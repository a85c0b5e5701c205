#include "run/survey/center_search.h"

#include "run/survey/lines.h"
#include "tomo/survey/center_mass.h"

#include <stdlib.h>

enum {
    MOST_BLANK_ENDS = 3,
    NARROW = 48,      /* with fewer columns, a true match may not stand out from chance */
    SPARSE = 45,      /* with fewer projections, the ends of a half turn may mislead */
    COMPARISONS = 768 /* lines × pairs: the fewer the lines, the more pairs of views */
};

/* Views from many projections have little noise, so a poorer match is that of a wrong axis. */
static const double least_broad_match = 0.75;
/* In pixels: a centre of mass that keeps so well to its circle is to be trusted. */
static const double most_mass_uncertainty = 0.5;

struct search {
    const struct scan_file *file;
    int threads;
    const struct center_source *source;
    int64_t *kept, kept_count;            /* the projections that are not blank */
    double *angles;                       /* of those */
    bool joins_ends, is_coarse, is_broad; /* as in struct opposites, and for opposites_choose */
};

static status read_views(const struct search *search, const struct opposites *opposites,
                         float *values) {
    int64_t *projections = memory_zeroed(opposites->frame_count, sizeof *projections);
    if (!projections)
        return fail_memory("finding the centre");
    for (int64_t i = 0; i < opposites->frame_count; i++)
        projections[i] = search->kept[opposites->frames[i]];
    const struct center_source *source = search->source;
    const status result = source->read(source->self, projections, opposites->frame_count, values);
    free(projections);
    return result;
}

/* `blank` gets the place among the kept projections of one that should be left out, or −1. */
static status estimate_center(const struct search *search, const struct opposites *opposites,
                              struct center_estimate *estimate, int64_t *blank) {
    const int64_t columns = search->file->scan.columns;
    float *values =
        memory_zeroed(opposites->frame_count * search->source->lines * columns, sizeof(float));
    if (!values)
        return fail_memory("finding the centre");
    status result = read_views(search, opposites, values);
    if (!result) {
        const struct center_sample sample = {.opposites = opposites,
                                             .values = values,
                                             .lines = search->source->lines,
                                             .columns = (int)columns};
        *blank = center_blank_end(&sample);
        if (opposites->pair_count > 0)
            result = center_from_mirror(&sample, search->threads, estimate);
        else
            center_from_mass(&sample, search->angles, estimate);
    }
    free(values);
    return result;
}

static void leave_out(struct search *search, int64_t position) {
    search->kept_count--;
    for (int64_t i = position; i < search->kept_count; i++) {
        search->kept[i] = search->kept[i + 1];
        search->angles[i] = search->angles[i + 1];
    }
}

/* From up to `most_pairs` pairs of views; with 0, from the centre of mass. */
static status attempt(struct search *search, int most_pairs, struct center_estimate *estimate) {
    for (int left_out = 0;; left_out++) {
        struct opposites opposites;
        int64_t blank = -1;
        status result =
            opposites_choose(search->angles, search->kept_count, search->file->scan.columns,
                             most_pairs, search->is_broad, &opposites);
        search->joins_ends = opposites.has_ends;
        search->is_coarse = opposites.is_coarse;
        if (!result)
            result = estimate_center(search, &opposites, estimate, &blank);
        opposites_destroy(&opposites);
        if (result || blank < 0 || left_out == MOST_BLANK_ENDS)
            return result;
        leave_out(search, blank);
    }
}

/* From more projections at each end of a half turn. It keeps the estimate if that finds none. */
static status attempt_broad(struct search *search, int most_pairs,
                            struct center_estimate *estimate) {
    search->is_broad = true;
    struct center_estimate broad = {0};
    const status result = attempt(search, most_pairs, &broad);
    if (result || broad.confidence == CONFIDENCE_NONE || !(broad.match > least_broad_match))
        return result;
    *estimate = broad;
    estimate->confidence = CONFIDENCE_LOW;
    estimate->doubt = "the sample stands out from the noise only over many projections";
    return STATUS_OK;
}

static status attempt_narrow(struct search *search, struct center_estimate *estimate) {
    const status result = attempt(search, 0, estimate);
    estimate->doubt =
        estimate->confidence == CONFIDENCE_NONE
            ? "there are too few columns to match opposite views, and no sample that stays in view"
            : "there are too few columns to match opposite views, so it comes from the sample's "
              "centre of mass";
    return result;
}

static bool mass_prevails(const struct center_estimate *mass, const struct center_estimate *ends) {
    const double difference = fabs(mass->center - ends->center);
    if (mass->uncertainty > most_mass_uncertainty)
        return false;
    return difference > 3 * hypot(mass->uncertainty, ends->uncertainty) ||
           (mass->uncertainty < ends->uncertainty && ends->confidence == CONFIDENCE_LOW &&
            difference > ends->uncertainty);
}

/* The ends of a half turn in wide steps are far from opposite, and may match well about a wrong
 * axis. The centre of mass needs no opposite views. */
static status attempt_sparse(struct search *search, struct center_estimate *estimate) {
    struct center_estimate mass = {0};
    const status result = attempt(search, 0, &mass);
    if (result)
        return result;
    if (mass.confidence != CONFIDENCE_NONE && mass_prevails(&mass, estimate)) {
        *estimate = mass;
        estimate->doubt = "the steps are too wide to match opposite views, so it comes from the "
                          "sample's centre of mass";
    } else if (mass.confidence == CONFIDENCE_NONE && estimate->confidence == CONFIDENCE_HIGH) {
        estimate->confidence = CONFIDENCE_LOW;
        estimate->doubt = "the steps are too wide to match opposite views well";
    }
    return STATUS_OK;
}

static status find_center(struct search *search, struct center_estimate *estimate) {
    const int most_pairs = search->source->most_pairs;
    const status result = attempt(search, most_pairs, estimate);
    const bool is_unsure = estimate->confidence == CONFIDENCE_LOW ||
                           (estimate->confidence == CONFIDENCE_HIGH && search->kept_count < SPARSE);
    if (!result && is_unsure && search->is_coarse)
        return attempt_sparse(search, estimate);
    if (result || estimate->confidence != CONFIDENCE_NONE)
        return result;
    if (search->file->scan.columns < NARROW)
        return attempt_narrow(search, estimate);
    return search->joins_ends ? attempt_broad(search, most_pairs, estimate) : STATUS_OK;
}

status center_search_in(const struct scan_file *file, const struct center_source *source,
                        int threads, struct center_estimate *estimate) {
    const int64_t count = file->scan.frames[ROLE_PROJECTION];
    struct search search = {.file = file,
                            .threads = threads,
                            .source = source,
                            .kept = memory_zeroed(count, sizeof(int64_t)),
                            .kept_count = count,
                            .angles = memory_zeroed(count, sizeof(double))};
    const bool has_room = search.kept && search.angles;
    for (int64_t i = 0; i < count && has_room; i++) {
        search.kept[i] = i;
        search.angles[i] = file->scan.angles[i];
    }
    const status result =
        has_room ? find_center(&search, estimate) : fail_memory("finding the centre");
    free(search.kept);
    free(search.angles);
    if (result)
        return result;
    const double first_column = (double)file->columns.start;
    estimate->top += first_column;
    /* To the digits that are shown, so that giving them as --center repeats the run. */
    estimate->center = round(1000 * (estimate->center + first_column)) / 1000;
    return STATUS_OK;
}

struct spread {
    const struct scan_file *file;
    struct lines lines;
    int threads;
};

static status read_spread(const void *self, const int64_t *projections, int64_t count,
                          float *values) {
    const struct spread *spread = self;
    return lines_read(spread->file, &spread->lines, projections, count, spread->threads, values);
}

/* From the first and the last line to the detector's top and bottom rows. */
static void extend_tilt(const struct spread *spread, struct center_estimate *estimate) {
    const struct lines *lines = &spread->lines;
    const double first_row = (double)lines->rows[0] + (lines->rows_each - 1) / 2.0;
    const int last_line = (lines->count - 1) * lines->rows_each;
    const double slope =
        estimate->tilt / (double)larger(1, lines->rows[last_line] - lines->rows[0]);
    estimate->top -= slope * first_row;
    estimate->tilt = slope * (double)(spread->file->scan.rows - 1);
}

status center_search(const struct scan_file *file, int threads, struct center_estimate *estimate) {
    const struct spread spread = {
        .file = file, .lines = lines_spread(file->scan.rows), .threads = threads};
    const struct center_source source = {
        .lines = spread.lines.count,
        .most_pairs = (int)smaller(COMPARISONS / spread.lines.count, CENTER_MOST_PAIRS),
        .read = read_spread,
        .self = &spread};
    const status result = center_search_in(file, &source, threads, estimate);
    if (!result)
        extend_tilt(&spread, estimate);
    return result;
}
