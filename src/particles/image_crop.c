#include "particles/image_crop.h"

#include "core/numbers.h"
#include "particles/insertion.h"

#include <fftw3.h>
#include <stdlib.h>

static int64_t spectrum_bytes(int box) {
    return round_up((int64_t)box * (box / 2 + 1), 8) * (int64_t)sizeof(struct complex32);
}

status image_crop_create(int from, int to, struct image_crop *crop) {
    *crop = (struct image_crop){.from = from, .to = to};
    struct scratch example = {0};
    const status result = scratch_reserve(&example, spectrum_bytes(from));
    if (result)
        return result;
    float *pixels = (float *)example.data;
    crop->forward =
        fftwf_plan_dft_r2c_2d(from, from, pixels, (fftwf_complex *)pixels, FFTW_ESTIMATE);
    crop->backward = fftwf_plan_dft_c2r_2d(to, to, (fftwf_complex *)pixels, pixels, FFTW_ESTIMATE);
    scratch_free(&example);
    return crop->forward && crop->backward ? STATUS_OK : fail_memory("a transform");
}

void image_crop_destroy(struct image_crop *crop) {
    if (crop->forward)
        fftwf_destroy_plan(crop->forward);
    if (crop->backward)
        fftwf_destroy_plan(crop->backward);
    *crop = (struct image_crop){0};
}

/* The pixel box/2 stays the origin, which takes a shift where either box is odd. */
static void crop_spectrum(int from, const struct complex32 *large, int to,
                          struct complex32 *small) {
    const float shift = (float)(to % 2) / (float)(2 * to) - (float)(from % 2) / (float)(2 * from);
    for (int64_t row = 0; row < to; row++) {
        const int y = signed_frequency((int)row, to);
        const struct complex32 *line = large + (int64_t)wrapped(y, from) * (from / 2 + 1);
        for (int x = 0; x <= to / 2; x++) {
            const bool is_kept = 2 * x < to && 2 * abs(y) < to;
            small[row * (to / 2 + 1) + x] =
                complex_scaled(complex_product(line[x], turned_by(shift * (float)(x + y))),
                               is_kept ? 1 / (float)(from * from) : 0);
        }
    }
}

status image_crop_apply(const struct image_crop *crop, enum sample_type type, const void *image,
                        struct scratch *scratch, float *cropped) {
    const int from = crop->from;
    const int to = crop->to;
    const status result = scratch_reserve(scratch, spectrum_bytes(from) + spectrum_bytes(to));
    if (result)
        return result;
    struct complex32 *large = (struct complex32 *)scratch->data;
    struct complex32 *small = (struct complex32 *)(scratch->data + spectrum_bytes(from));
    for (int64_t y = 0; y < from; y++)
        for (int x = 0; x < from; x++)
            ((float *)large)[2 * y * (from / 2 + 1) + x] = sample_load(type, image, y * from + x);
    fftwf_execute_dft_r2c(crop->forward, (float *)large, (fftwf_complex *)large);
    crop_spectrum(from, large, to, small);
    fftwf_execute_dft_c2r(crop->backward, (fftwf_complex *)small, (float *)small);
    for (int64_t y = 0; y < to; y++)
        memcpy(cropped + y * to, small + y * (to / 2 + 1), (size_t)to * sizeof *cropped);
    return STATUS_OK;
}
