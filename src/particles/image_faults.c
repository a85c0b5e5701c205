#include "particles/image_faults.h"

#include "core/checksum.h"
#include "core/numbers.h"
#include "particles/image_lines.h"

#include <stdlib.h>

/* Times the usual one. The peak of noise is 3 to 5 standard deviations. */
static const float most_peak_ratio = 20, most_level_ratio = 100;
/* Times the usual spread, among images that are all alike. */
static const float least_strong_ratio = 3.5F;
/* No particle has this share of its image's variance in one pixel. */
static const double most_share_of_a_pixel = 0.99;
/* An image gets a closer look if its peak is this many times its standard deviation. */
static const double suspect_peak = 6;
/* A lone pixel is hot if it is this many times the standard deviation of the others. */
static const double most_lone_peak = 50;

enum { RUN_PIXELS = 4096, SAMPLED_PIXELS = 1024 };

/* Of the pixels' differences from a pivot near their mean, which keeps the sums exact enough. */
struct moments {
    double sum, squares;
    float least, most;
};

/* Four streams of pixels, so that no addition waits for the one before. */
VECTOR_CLONES static void add_run(const float *pixels, int count, float pivot,
                                  struct moments *moments) {
    const int quarter = count / 4;
    float sum = 0;
    float squares = 0;
    float least = moments->least;
    float most = moments->most;
#pragma omp simd reduction(+ : sum, squares) reduction(min : least) reduction(max : most)
    for (int i = 0; i < quarter; i++) {
        const float a = pixels[i] - pivot;
        const float b = pixels[i + quarter] - pivot;
        const float c = pixels[i + 2 * quarter] - pivot;
        const float d = pixels[i + 3 * quarter] - pivot;
        sum += (a + b) + (c + d);
        squares += (a * a + b * b) + (c * c + d * d);
        least = lower(least, lower(lower(a, b), lower(c, d)));
        most = higher(most, higher(higher(a, b), higher(c, d)));
    }
    for (int i = 4 * quarter; i < count; i++) {
        const float value = pixels[i] - pivot;
        sum += value;
        squares += value * value;
        least = lower(least, value);
        most = higher(most, value);
    }
    *moments = (struct moments){.sum = moments->sum + sum,
                                .squares = moments->squares + squares,
                                .least = least,
                                .most = most};
}

/* RELION writes float16, so that type has a loop of its own, which is vectorised. */
VECTOR_CLONES static void load_run(enum sample_type type, const void *image, int64_t first,
                                   int count, float *restrict pixels) {
    if (type == SAMPLE_FLOAT16) {
#pragma omp simd
        for (int i = 0; i < count; i++)
            pixels[i] = half_to_float(((const uint16_t *)image)[first + i]);
        return;
    }
    for (int i = 0; i < count; i++)
        pixels[i] = sample_load(type, image, first + i);
}

/* The median of a pixel and its eight neighbours, where the image repeats at its edges. */
static float median_around(enum sample_type type, const void *image, int box, int64_t place) {
    float values[9];
    for (int i = 0; i < 9; i++) {
        const int64_t y = (place / box + box + i / 3 - 1) % box;
        const int64_t x = (place % box + box + i % 3 - 1) % box;
        values[i] = sample_load(type, image, y * box + x);
    }
    qsort(values, 9, sizeof *values, compare_floats);
    return values[4];
}

/* The standard deviation of the pixels within `reach` of the mean, from a sample of them. */
static double ordinary_spread(enum sample_type type, const void *image, int box, double mean,
                              double reach) {
    const int64_t pixels = (int64_t)box * box;
    double count = 0;
    double sum = 0;
    double squares = 0;
    for (int64_t i = 0; i < pixels; i += pixels / SAMPLED_PIXELS + 1) {
        const double value = sample_load(type, image, i) - mean;
        if (fabs(value) < reach) {
            count++;
            sum += value;
            squares += value * value;
        }
    }
    return count > 0 ? sqrt(fmax(0, squares / count - pow(sum / count, 2))) : 0;
}

/* The farthest pixel is hot if it towers over the ordinary ones, its neighbours among them. The
 * peak of a particle with no noise does the first, but it has slopes. */
static bool has_lone_peak(enum sample_type type, const void *image, int box, double mean,
                          double peak) {
    const double spread = ordinary_spread(type, image, box, mean, peak / 4);
    /* Sparse counts have no spread once their peaks are gone, apart from rounding. */
    if (spread < 1e-7 * peak || peak < most_lone_peak * spread)
        return false;
    for (int64_t i = 0; i < (int64_t)box * box; i++)
        if (fabs(sample_load(type, image, i) - mean) > 0.99 * peak)
            return fabs(median_around(type, image, box, i) - mean) < peak / 10;
    return false;
}

enum image_fault image_measure(enum sample_type type, const void *image, int box,
                               struct image_levels *levels) {
    const int64_t pixels = (int64_t)box * box;
    const float a = sample_load(type, image, 0);
    const float b = sample_load(type, image, pixels / 3);
    const float c = sample_load(type, image, 2 * pixels / 3);
    const float pivot = fmaxf(fminf(a, b), fminf(fmaxf(a, b), c));
    struct moments moments = {0};
    for (int64_t first = 0; first < pixels; first += RUN_PIXELS) {
        const int count = (int)smaller(RUN_PIXELS, pixels - first);
        float loaded[RUN_PIXELS];
        if (type != SAMPLE_FLOAT32)
            load_run(type, image, first, count, loaded);
        add_run(type == SAMPLE_FLOAT32 ? (const float *)image + first : loaded, count, pivot,
                &moments);
    }
    if (!isfinite(moments.squares))
        return IMAGE_NOT_FINITE;
    if (moments.least == moments.most)
        return IMAGE_CONSTANT;
    const double mean = moments.sum / (double)pixels;
    const double variance = fmax(0, moments.squares / (double)pixels - mean * mean);
    const double peak = fmax(moments.most - mean, mean - moments.least);
    if (variance > 0 && peak * peak > most_share_of_a_pixel * variance * (double)(pixels - 1))
        return IMAGE_HOT_PIXEL;
    const enum image_fault fault = image_lines_fault(type, image, box, sqrt(variance));
    if (fault)
        return fault;
    if (peak > suspect_peak * sqrt(variance) && has_lone_peak(type, image, box, mean + pivot, peak))
        return IMAGE_HOT_PIXEL;
    *levels = (struct image_levels){.level = (float)sqrt(variance + pow(mean + pivot, 2)),
                                    .spread = (float)sqrt(variance),
                                    .peak = (float)peak};
    return IMAGE_SOUND;
}

int32_t image_fingerprint(enum sample_type type, const void *image, int box,
                          struct image_levels levels) {
    const int64_t line_bytes = (int64_t)box * sample_bytes(type);
    const char *middle_line = (const char *)image + box / 2 * line_bytes;
    const uint64_t hash = hash_bytes(hash_bytes(1, &levels, sizeof levels), middle_line,
                                     (size_t)smaller(line_bytes, 64));
    return (int32_t)(hash % INT32_MAX) + 1;
}

enum image_fault image_compare(struct image_levels own, const struct optics_group *group) {
    const struct image_levels usual = group->usual;
    if (usual.spread == 0)
        return IMAGE_SOUND;
    const float strong_ratio =
        fminf(least_strong_ratio * group->variety * group->variety, MOST_SPREAD_RATIO);
    const bool is_strong = own.spread > strong_ratio * usual.spread;
    const float peak_ratio = own.peak / usual.peak;
    /* An image that is strong all over has a high peak too. */
    const bool peak_stands_out = !is_strong || peak_ratio > 2 * own.spread / usual.spread;
    if (peak_ratio > most_peak_ratio && peak_stands_out)
        return IMAGE_HOT_PIXEL;
    if (is_strong)
        return IMAGE_TOO_STRONG;
    if (MOST_SPREAD_RATIO * own.spread < usual.spread)
        return IMAGE_TOO_FAINT;
    if (own.level > most_level_ratio * usual.level)
        return IMAGE_OFFSET;
    return IMAGE_SOUND;
}

static const struct {
    const char *name, *text;
} words[IMAGE_FAULT_COUNT] = {
    [IMAGE_NOT_FINITE] = {"not_finite", "a pixel that is not finite or is far too large"},
    [IMAGE_CONSTANT] = {"constant", "the same value in every pixel"},
    [IMAGE_HOT_PIXEL] = {"hot_pixel", "a hot pixel"},
    [IMAGE_TOO_STRONG] = {"too_strong", "several times the usual standard deviation"},
    [IMAGE_TOO_FAINT] = {"too_faint", "under a tenth of the usual standard deviation"},
    [IMAGE_OFFSET] = {"offset", "a mean that is far from the usual one"},
    [IMAGE_PARTLY_BLANK] = {"partly_blank", "a blank part that reaches the middle"},
    [IMAGE_HOT_LINE] = {"hot_line", "a hot row or column"}};

const char *image_fault_name(enum image_fault fault) {
    return words[fault].name;
}

const char *image_fault_text(enum image_fault fault) {
    return words[fault].text;
}
