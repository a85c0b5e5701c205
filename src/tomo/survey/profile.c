#include "tomo/survey/profile.h"

#include "core/memory.h"
#include "tomo/grid.h"

#include <stdlib.h>

enum { LEAST_ZONE_COLUMNS = 4, EDGE_FRACTION = 64 };
/* With under this share of the brightest zone's open beam, a pixel lies behind a slit. */
static const double least_beam = 0.1;
/* Shares of that too: where the beam begins, and the mean of what lies outside. */
static const double slit_edge = 0.05, most_stray_light = 0.01;

struct calibrated {
    const struct excerpt *excerpt;
    float *dark, *open; /* NaN where the frames have no measurement */
};

/* The median, so that one frame with the beam in the wrong state has no say. Of two middle values,
 * a `sign` of 1 takes the higher and −1 the lower. */
static float usual_sample(const struct excerpt *excerpt, enum frame_role role, int pixel,
                          float sign) {
    float values[EXCERPT_MOST_FRAMES] = {0};
    int count = 0;
    for (int frame = 0; frame < excerpt->frames[role]; frame++) {
        const float value = excerpt_at(excerpt, role, frame, pixel);
        if (is_measurement(value, excerpt->scan->markers[role]))
            values[count++] = sign * value;
    }
    return count > 0 ? sign * median_of(values, count) : NAN;
}

static void calibrate(const struct calibrated *data) {
    const struct excerpt *excerpt = data->excerpt;
    for (int pixel = 0; pixel < excerpt_pixels(excerpt); pixel++) {
        data->dark[pixel] =
            excerpt->frames[ROLE_DARK] > 0 ? usual_sample(excerpt, ROLE_DARK, pixel, -1) : 0;
        const float open = usual_sample(excerpt, ROLE_FLAT, pixel, 1) - data->dark[pixel];
        data->open[pixel] =
            excerpt->scan->kind == INPUT_COUNTS ? open * scan_flat_gain(excerpt->scan) : 1;
    }
}

/* A projection's pixel less the dark; NaN where it, the dark or the flat has no measurement. */
static float signal_at(const struct calibrated *data, int frame, int pixel) {
    const float value = excerpt_at(data->excerpt, ROLE_PROJECTION, frame, pixel);
    const bool is_known = is_measurement(value, data->excerpt->scan->markers[ROLE_PROJECTION]) &&
                          !isnan(data->open[pixel]);
    return is_known ? value - data->dark[pixel] : NAN;
}

static void measure_means(const struct calibrated *data, struct profile *profile) {
    double count = 0;
    for (int frame = 0; frame < data->excerpt->frames[ROLE_PROJECTION]; frame++) {
        for (int pixel = 0; pixel < excerpt_pixels(data->excerpt); pixel++) {
            const float signal = signal_at(data, frame, pixel);
            if (isnan(signal))
                continue;
            count++;
            profile->dark += data->dark[pixel];
            profile->open.value += data->open[pixel];
            profile->open.magnitude += fabsf(data->open[pixel]);
            profile->signal.value += signal;
            profile->signal.magnitude += fabsf(signal);
        }
    }
    double *const sums[] = {&profile->dark, &profile->open.value, &profile->open.magnitude,
                            &profile->signal.value, &profile->signal.magnitude};
    for (size_t i = 0; i < COUNT_OF(sums); i++)
        *sums[i] /= fmax(1, count);
}

/* Sums over some columns of one projection. Their ratio weighs each pixel by its beam. */
struct sums {
    double signal, open;
    double steps; /* from each pixel to the next, beyond what the open beam explains */
    int pixels;
};

static struct sums add_up(const struct calibrated *data, int frame, struct range columns) {
    struct sums sums = {0};
    for (int row = 0; row < data->excerpt->rows; row++) {
        float before = NAN;
        for (int64_t column = columns.start; column < columns.stop; column++) {
            const int pixel = row * data->excerpt->columns + (int)column;
            const float signal = signal_at(data, frame, pixel);
            const float open = data->open[pixel];
            if (isnan(signal) || !(open > 0))
                continue;
            sums.signal += signal;
            sums.open += open;
            sums.steps += isnan(before) ? 0 : lower(fabsf(signal - before * open), fabsf(signal));
            sums.pixels++;
            before = signal / open;
        }
    }
    return sums;
}

static struct range zone_columns(const struct excerpt *excerpt, int zone, int zones) {
    return (struct range){.start = excerpt->columns * zone / zones,
                          .stop = excerpt->columns * (zone + 1) / zones};
}

static void add_zone(const struct calibrated *data, struct range columns, double shadow,
                     struct profile *profile) {
    double values[EXCERPT_MOST_FRAMES] = {0};
    double noise = 0;
    int count = 0;
    for (int frame = 0; frame < data->excerpt->frames[ROLE_PROJECTION]; frame++) {
        const struct sums sums = add_up(data, frame, columns);
        if (sums.open > shadow * sums.pixels) {
            values[count++] = sums.signal / sums.open;
            noise += sums.steps / sums.open / sqrt(sums.pixels);
        }
    }
    if (count == 0)
        return;
    qsort(values, (size_t)count, sizeof *values, compare_doubles);
    profile->medians[profile->zones] = values[count / 2];
    profile->lower_quartiles[profile->zones] = values[count / 4];
    profile->zones++;
    profile->noise += (noise / count - profile->noise) / profile->zones;
}

static double edge_value(const struct calibrated *data, struct range columns, double shadow) {
    struct sums all = {0};
    for (int frame = 0; frame < data->excerpt->frames[ROLE_PROJECTION]; frame++) {
        const struct sums sums = add_up(data, frame, columns);
        all.signal += sums.signal;
        all.open += sums.open;
        all.pixels += sums.pixels;
    }
    return all.open > shadow * all.pixels ? all.signal / all.open : NAN;
}

/* Some detectors mark their gaps with negative counts. */
static bool is_dead(const struct calibrated *data, int pixel) {
    const struct excerpt *excerpt = data->excerpt;
    for (int frame = 0; frame < excerpt->frames[ROLE_PROJECTION]; frame++) {
        const float value = excerpt_at(excerpt, ROLE_PROJECTION, frame, pixel);
        const bool is_marked = excerpt->scan->kind != INPUT_ATTENUATION && value < 0 &&
                               value == excerpt_at(excerpt, ROLE_PROJECTION, 0, pixel);
        if (data->open[pixel] > 0 && !isnan(signal_at(data, frame, pixel)) && !is_marked)
            return false;
    }
    return true;
}

static void find_gaps(const struct calibrated *data, double shadow, struct profile *profile) {
    int runs = 0;
    for (int row = 0; row < data->excerpt->rows; row++) {
        int lit = -1; /* the last live column, if that is in the beam */
        for (int column = 0; column < data->excerpt->columns; column++) {
            const int pixel = row * data->excerpt->columns + column;
            if (is_dead(data, pixel))
                continue;
            const bool is_lit = data->open[pixel] > shadow;
            const struct range gap = {.start = lit + 1, .stop = column};
            if (is_lit && lit >= 0 && range_length(gap) > 0) {
                runs++;
                if (range_length(gap) > range_length(profile->widest_gap))
                    profile->widest_gap = gap;
            }
            lit = is_lit ? column : -1;
        }
    }
    profile->dead_runs = (double)runs / excerpt_pixels(data->excerpt);
}

static double column_beam(const struct calibrated *data, int64_t column) {
    double sum = 0;
    for (int row = 0; row < data->excerpt->rows; row++) {
        const float open = data->open[(int64_t)row * data->excerpt->columns + column];
        sum += isnan(open) ? 0 : open;
    }
    return sum / data->excerpt->rows;
}

/* The columns from one edge up to the beam, if they have next to none of it. A beam that fades
 * slowly leaves them more. */
static int unlit_columns(const struct calibrated *data, bool from_first, double brightest) {
    const int columns = data->excerpt->columns;
    double sum = 0;
    for (int count = 0; count < columns; count++) {
        const double beam = column_beam(data, from_first ? count : columns - 1 - count);
        if (beam > slit_edge * brightest)
            return sum < most_stray_light * brightest * count ? count : 0;
        sum += beam;
    }
    return 0;
}

status profile_measure(const struct excerpt *excerpt, struct profile *profile) {
    float *memory = memory_zeroed((int64_t)2 * excerpt_pixels(excerpt), sizeof *memory);
    if (!memory)
        return fail_memory("checking the values");
    const struct calibrated data = {
        .excerpt = excerpt, .dark = memory, .open = memory + excerpt_pixels(excerpt)};
    *profile = (struct profile){.flat_gain = scan_flat_gain(excerpt->scan),
                                .lit_columns = {.stop = excerpt->columns}};
    calibrate(&data);
    measure_means(&data, profile);

    const int zones = (int)clamped(excerpt->columns / LEAST_ZONE_COLUMNS, 1, PROFILE_MOST_ZONES);
    double shadow = 0;
    for (int zone = 0; zone < zones; zone++) {
        const struct sums sums = add_up(&data, 0, zone_columns(excerpt, zone, zones));
        shadow = fmax(shadow, least_beam * sums.open / fmax(1, sums.pixels));
    }
    profile->brightest = shadow / least_beam;
    for (int zone = 0; zone < zones; zone++)
        add_zone(&data, zone_columns(excerpt, zone, zones), shadow, profile);
    const int64_t edge = divide_up(excerpt->columns, EDGE_FRACTION);
    profile->edges[0] = edge_value(&data, (struct range){.stop = edge}, shadow);
    profile->edges[1] = edge_value(
        &data, (struct range){.start = excerpt->columns - edge, .stop = excerpt->columns}, shadow);
    if (!profile_is_unlit(profile)) {
        find_gaps(&data, shadow, profile);
        profile->lit_columns.start += unlit_columns(&data, true, profile->brightest);
        profile->lit_columns.stop -= unlit_columns(&data, false, profile->brightest);
    }
    free(memory);
    return STATUS_OK;
}

/* The mean of the middle half of the lit pixels' values; NaN if there are none. */
static double middle_mean(const struct calibrated *data, int frame, struct range columns,
                          double shadow, float *values) {
    int count = 0;
    for (int row = 0; row < data->excerpt->rows; row++) {
        for (int64_t column = columns.start; column < columns.stop; column++) {
            const int pixel = row * data->excerpt->columns + (int)column;
            const float signal = signal_at(data, frame, pixel);
            if (!isnan(signal) && data->open[pixel] > shadow)
                values[count++] = signal / data->open[pixel];
        }
    }
    qsort(values, (size_t)count, sizeof *values, compare_floats);
    const int left_out = count / 4;
    double sum = 0;
    for (int i = left_out; i < count - left_out; i++)
        sum += values[i];
    return count > 0 ? sum / (count - 2 * left_out) : NAN;
}

status profile_measure_strip(const struct excerpt *excerpt, const struct profile *profile,
                             struct range columns, struct strip *strip) {
    const int64_t pixels = excerpt_pixels(excerpt);
    float *memory = memory_zeroed(3 * pixels, sizeof *memory);
    if (!memory)
        return fail_memory("checking the values");
    const struct calibrated data = {.excerpt = excerpt, .dark = memory, .open = memory + pixels};
    calibrate(&data);
    const bool is_attenuation = excerpt->scan->kind == INPUT_ATTENUATION;
    for (int frame = 0; frame < excerpt->frames[ROLE_PROJECTION]; frame++) {
        const double mean = middle_mean(&data, frame, columns, least_beam * profile->brightest,
                                        memory + 2 * pixels);
        const struct sums sums = add_up(&data, frame, columns);
        const int steps = sums.pixels - excerpt->rows;
        const double noise = sums.steps / sums.open * sqrt(sums.pixels) / steps;
        strip->values[frame] = is_attenuation ? mean : -log(mean);
        strip->noises[frame] = is_attenuation ? noise : noise / mean;
    }
    free(memory);
    return STATUS_OK;
}

status profile_line_integrals(const struct excerpt *excerpt, const struct profile *profile,
                              float *integrals) {
    const int pixels = excerpt_pixels(excerpt);
    float *memory = memory_zeroed((int64_t)2 * pixels, sizeof *memory);
    if (!memory)
        return fail_memory("checking the values");
    const struct calibrated data = {.excerpt = excerpt, .dark = memory, .open = memory + pixels};
    calibrate(&data);
    for (int i = 0; i < excerpt_samples(excerpt, ROLE_PROJECTION); i++) {
        const float open = data.open[i % pixels];
        float value = signal_at(&data, i / pixels, i % pixels) / open;
        if (excerpt->scan->kind != INPUT_ATTENUATION)
            value = -logf(value);
        integrals[i] = isfinite(value) && open > least_beam * profile->brightest ? value : NAN;
    }
    free(memory);
    return STATUS_OK;
}
