#include "particles/optics.h"

#include "core/numbers.h"

#include <assert.h>
#include <stdlib.h>

/* The terms of all lower orders of the same parity. */
static int terms_before(int order) {
    return order * order / 4;
}

int zernike_most_terms(bool is_odd) {
    return terms_before(is_odd ? ABERRATION_MOST_ORDER + 2 : ABERRATION_MOST_ORDER + 1);
}

/* The tilt's phase, −2π·Cs·λ²·s²·(tilt·s), is a third of the coma (3s² − 2)·s and two of s. */
bool zernike_set_tilt(struct zernike *odd, const double tilt[2],
                      const struct microscope *microscope) {
    enum { SHIFT_Y, SHIFT_X, TREFOIL_Y, COMA_Y, COMA_X, TREFOIL_X, TERMS };
    const double per_mrad = -2 * PI * 1e7 * microscope->spherical_aberration *
                            pow(electron_wavelength(microscope->voltage), 2) * 1e-3 / 3;
    const bool had_coma = odd->coefficients[COMA_X] != 0 || odd->coefficients[COMA_Y] != 0;
    odd->coefficients[COMA_X] = per_mrad * tilt[0];
    odd->coefficients[COMA_Y] = per_mrad * tilt[1];
    odd->coefficients[SHIFT_X] += 2 * per_mrad * tilt[0];
    odd->coefficients[SHIFT_Y] += 2 * per_mrad * tilt[1];
    odd->count = (int)larger(odd->count, TERMS);
    return had_coma;
}

static double binomial(int n, int k) {
    double value = 1;
    for (int i = 1; i <= k; i++)
        value = value * (n - k + i) / i;
    return value;
}

static int minus_one_to(int power) {
    return 1 - 2 * (power % 2);
}

/* Adds weight·s^degree·cos(mφ), or sin(−mφ) for a negative m, to the terms of that degree. It is
 * (x² + y²)^((degree − |m|)/2) times the real or the imaginary part of (x + iy)^|m|. */
static void add_harmonic(int degree, int m, double weight, double *terms) {
    const int squares = (degree - abs(m)) / 2;
    const int least_power_of_y = m < 0; /* the imaginary part has the odd powers */
    for (int a = 0; a <= squares; a++)
        for (int b = least_power_of_y; b <= abs(m); b += 2)
            terms[2 * a + b] +=
                minus_one_to(b / 2) * weight * binomial(squares, a) * binomial(abs(m), b);
}

/* Adds weight times the Zernike polynomial (n, m), whose radial part has the degrees n, n − 2, ...,
 * |m|. */
static void add_zernike(int n, int m, double weight, double *terms) {
    for (int k = 0; k <= (n - abs(m)) / 2; k++) {
        const int degree = n - 2 * k;
        const double radial =
            minus_one_to(k) * binomial(n - k, k) * binomial(degree, (degree - abs(m)) / 2);
        add_harmonic(degree, m, weight * radial, terms + terms_before(degree));
    }
}

struct aberration aberration_from_zernike(const struct zernike *zernike, bool is_odd) {
    assert(zernike->count <= zernike_most_terms(is_odd));
    struct aberration aberration = {.order = -1};
    double terms[ABERRATION_MOST_TERMS] = {0};
    for (int i = 0, n = is_odd; i < zernike->count; i++) {
        if (i == terms_before(n + 2))
            n += 2;
        if (zernike->coefficients[i] == 0)
            continue;
        aberration.order = n;
        const int m = 2 * (i - terms_before(n)) - n;
        add_zernike(n, m, zernike->coefficients[i], terms);
    }
    for (int i = 0; i < ABERRATION_MOST_TERMS; i++)
        aberration.terms[i] = (float)terms[i];
    return aberration;
}

struct optics_group optics_plain(int box, double pixel_size) {
    return (struct optics_group){.box = box,
                                 .pixel_size = pixel_size,
                                 .to_map = {{1, 0}, {0, 1}},
                                 .gain = 1,
                                 .odd.order = -1,
                                 .even.order = -1};
}

/* A pixel's value is a sum through the specimen, whatever its size, and a transform is a sum over
 * pixels. So the gain is the ratio of the pixels' true areas. */
void optics_set_geometry(struct optics_group *group, const double magnification[2][2],
                         struct map_sampling map) {
    const double pixel = group->pixel_size > 0 ? group->pixel_size : 1;
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < 2; j++)
            group->to_map[i][j] = (float)(magnification[i][j] * map.width / (group->box * pixel));
    const double determinant =
        magnification[0][0] * magnification[1][1] - magnification[0][1] * magnification[1][0];
    group->map_period = (float)(1 / map.width);
    group->gain = (float)(pow(pixel * map.full_box / map.width, 2) / determinant *
                          pow((double)map.box / map.full_box, 3));
}

double optics_distortion(const struct optics_group *group) {
    double most = 0;
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < 2; j++)
            most = fmax(most, fabs((double)group->to_map[i][j] - (i == j)));
    return most;
}
