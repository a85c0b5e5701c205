#include "run/particles/input/detector_mtf.h"

#include "io/text/star_read.h"
#include "particles/optics.h"

#include <stdlib.h>

enum { MEAN_POINTS = 1024 };
static const char pixel_column[] = "rlnMicrographOriginalPixelSize";

struct curve {
    int64_t count;
    struct curve_point {
        double frequency, value; /* 1/Å */
    } * points;
};

/* Linear between the points, and level beyond them. */
static double curve_at(const struct curve *curve, double frequency) {
    const struct curve_point *low = curve->points;
    const struct curve_point *high = low + curve->count - 1;
    if (frequency <= low->frequency)
        return low->value;
    if (frequency >= high->frequency)
        return high->value;
    while (high - low > 1) {
        const struct curve_point *middle = low + (high - low) / 2;
        if (middle->frequency <= frequency)
            low = middle;
        else
            high = middle;
    }
    return low->value + (high->value - low->value) * (frequency - low->frequency) /
                            (high->frequency - low->frequency);
}

static status curve_from_table(const char *path, const struct table *table, double pixel_size,
                               struct curve *curve) {
    const struct column *frequencies = table_find(table, "rlnResolutionInversePixel");
    const struct column *values = table_find(table, "rlnMtfValue");
    if (!table || !frequencies || !values || table->rows < 2)
        return fail_input("%s is no MTF: it needs rlnResolutionInversePixel and rlnMtfValue, in at "
                          "least two rows",
                          path);
    *curve = (struct curve){.count = table->rows,
                            .points = memory_zeroed(table->rows, sizeof *curve->points)};
    if (!curve->points)
        return fail_memory("an MTF");
    for (int64_t row = 0; row < table->rows; row++) {
        struct curve_point *point = &curve->points[row];
        const bool has_numbers = column_number(frequencies, row, &point->frequency) &&
                                 column_number(values, row, &point->value);
        point->frequency /= pixel_size;
        if (!has_numbers || point->value < 1e-10 || point->value > 1e3 ||
            (row > 0 && point->frequency < point[-1].frequency))
            return fail_input("%s, row %lld: an MTF needs rising frequencies and values above 0",
                              path, (long long)row + 1);
    }
    return STATUS_OK;
}

/* The file's frequencies are in periods per pixel of the detector. Free the points even after
 * failure. */
static status curve_read(const char *path, double pixel_size, struct curve *curve) {
    struct tables tables = {0};
    status result = star_read(path, &tables);
    const struct table *table = NULL;
    for (int i = 0; i < tables.count && !table; i++)
        table = table_find(tables.list[i], "rlnMtfValue") ? tables.list[i] : NULL;
    if (!result)
        result = curve_from_table(path, table, pixel_size, curve);
    tables_free(&tables);
    return result;
}

static double frequency_of_point(const struct optics_group *group, int point) {
    return (double)point / MTF_POINTS_PER_PERIOD / group->pixel_size;
}

/* Leaves the group's own curve in its gains, and adds its share to the mean. False if it has none.
 */
static bool add_group(struct reading *reading, int64_t row, struct optics_group *group,
                      const struct curve *mean) {
    const struct field names = field_named(reading, "rlnMtfFileName");
    const struct field pixels = field_named(reading, pixel_column);
    struct phrase spare;
    const char *name = field_text(reading, &names, row, &spare);
    char *path = *name ? particle_locate(reading->file->path, name) : NULL;
    if (!path) {
        log_warning(reading->observer,
                    "no MTF is corrected for, as the file '%s' of rlnMtfFileName is missing", name);
        return false;
    }
    const double pixel_size = field_value(reading, &pixels, row, 1);
    field_require(reading, pixel_size > 1e-3 && pixel_size < 1e4, &pixels, row, "0.001 to 10000 Å");
    struct curve own = {0};
    if (!reading->result)
        reading->result = curve_read(path, pixel_size, &own);
    for (int i = 0; i < MTF_POINTS && !reading->result; i++)
        group->mtf_gains[i] = (float)curve_at(&own, frequency_of_point(group, i));
    for (int i = 0; i < mean->count && !reading->result; i++)
        mean->points[i].value +=
            curve_at(&own, mean->points[i].frequency) / reading->file->set.group_count;
    free(own.points);
    free(path);
    return !reading->result;
}

void detector_mtf_read(struct reading *reading, const int64_t *first_rows) {
    struct particle_set *set = &reading->file->set;
    const struct field names = field_named(reading, "rlnMtfFileName");
    bool names_a_file = false;
    double highest = 0;
    for (int i = 0; i < set->group_count && set->pixel_size > 0; i++) {
        struct phrase spare;
        names_a_file |= *field_text(reading, &names, first_rows[i], &spare) != '\0';
        highest = fmax(highest, frequency_of_point(&set->groups[i], MTF_POINTS));
    }
    if (reading->result || !names_a_file)
        return;
    if (!field_named(reading, pixel_column).column) {
        log_warning(reading->observer, "no MTF is corrected for, as the table has no %s",
                    pixel_column);
        return;
    }
    struct curve_point points[MEAN_POINTS];
    for (int i = 0; i < MEAN_POINTS; i++)
        points[i] = (struct curve_point){.frequency = highest * i / MEAN_POINTS};
    const struct curve mean = {.count = MEAN_POINTS, .points = points};
    for (int i = 0; i < set->group_count; i++)
        if (!add_group(reading, first_rows[i], &set->groups[i], &mean))
            return;
    for (struct optics_group *group = set->groups; group < set->groups + set->group_count;
         group++) {
        group->has_mtf_gains = set->group_count > 1;
        for (int i = 0; i < MTF_POINTS; i++)
            group->mtf_gains[i] =
                (float)curve_at(&mean, frequency_of_point(group, i)) / group->mtf_gains[i];
    }
    set->mtf = memory_zeroed(set->box / 2 + 1, sizeof *set->mtf);
    if (!set->mtf)
        reading->result = fail_memory("the MTF");
    for (int shell = 0; shell <= set->box / 2 && set->mtf; shell++)
        set->mtf[shell] = (float)curve_at(&mean, shell / (set->box * set->pixel_size));
}
