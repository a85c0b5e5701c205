#include "tomo/survey/silhouette.h"

#include "core/numbers.h"
#include "tomo/prepare/attenuation.h"

#include <assert.h>

enum { LEAST_ZONES = 8, LEAST_ZONE_COLUMNS = 3, EDGE_FRACTION = 8 };
/* Each pixel gives way to a lower one so many columns off, which removes spots up to this width. */
enum { WIDEST_ZINGER = 4 };

static float zone_mean(enum sample_type type, const void *pixels, int64_t rows, int64_t columns,
                       struct range zone) {
    const float marker = sample_top(type);
    const int64_t offset = zone.stop + WIDEST_ZINGER <= columns ? WIDEST_ZINGER : -WIDEST_ZINGER;
    double sum = 0;
    int64_t count = 0;
    for (int64_t row = 0; row < rows; row++) {
        for (int64_t column = zone.start; column < zone.stop; column++) {
            const float own = sample_load(type, pixels, row * columns + column);
            const float other = sample_load(type, pixels, row * columns + column + offset);
            const bool is_known = is_measurement(own, marker) && is_measurement(other, marker);
            sum += is_known ? lower(own, other) : 0;
            count += is_known;
        }
    }
    return count > 0 ? (float)(sum / (double)count) : NAN;
}

struct silhouette silhouette_measure(enum sample_type type, const void *pixels, int64_t rows,
                                     int64_t columns) {
    assert(rows > 0 && columns > 0);
    struct silhouette silhouette = silhouette_filled(NAN);
    const int64_t zones = smaller(SILHOUETTE_ZONES, columns / LEAST_ZONE_COLUMNS);
    if (zones < LEAST_ZONES)
        return silhouette;
    for (int64_t i = 0; i < zones; i++) {
        const struct range zone = {.start = columns * i / zones, .stop = columns * (i + 1) / zones};
        silhouette.zones[i] = zone_mean(type, pixels, rows, columns, zone);
    }
    return silhouette;
}

struct silhouette silhouette_filled(float value) {
    struct silhouette silhouette;
    for (int zone = 0; zone < SILHOUETTE_ZONES; zone++)
        silhouette.zones[zone] = value;
    return silhouette;
}

bool silhouette_is_uniform(const struct silhouette *silhouette) {
    const struct silhouette zero = silhouette_filled(0);
    const struct difference values = silhouette_compare(silhouette, &zero);
    return values.least == values.greatest;
}

static double mean_of(const double *values, int count) {
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += values[i];
    return sum / count;
}

static double deviation_of(const double *values, int count) {
    const double mean = mean_of(values, count);
    double squares = 0;
    for (int i = 0; i < count; i++)
        squares += (values[i] - mean) * (values[i] - mean);
    return sqrt(squares / count);
}

struct difference silhouette_compare(const struct silhouette *one, const struct silhouette *other) {
    double values[SILHOUETTE_ZONES];
    int count = 0;
    for (int zone = 0; zone < SILHOUETTE_ZONES; zone++)
        if (!isnan(one->zones[zone] - other->zones[zone]))
            values[count++] = one->zones[zone] - other->zones[zone];
    if (count < LEAST_ZONES) {
        values[0] = NAN;
        count = 1;
    }
    const int edge = count / EDGE_FRACTION;
    struct difference difference = {.mean = mean_of(values, count),
                                    .contrast = deviation_of(values, count),
                                    .inner_contrast = deviation_of(values + edge, count - 2 * edge),
                                    .least = values[0],
                                    .greatest = values[0],
                                    .lower_edge = fmin(values[0], values[count - 1])};
    for (int i = 1; i < count; i++) {
        difference.least = fmin(difference.least, values[i]);
        difference.greatest = fmax(difference.greatest, values[i]);
    }
    return difference;
}
