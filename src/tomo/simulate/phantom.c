#include "tomo/simulate/phantom.h"

#include "core/numbers.h"
#include "core/random.h"

FORMULA void transmit(const struct phantom *phantom, enum frame_role role, int64_t frame,
                      int64_t row, float *restrict values) {
    const int columns = (int)phantom->scan.columns;
    memset(values, 0, (size_t)columns * sizeof *values);
    if (role == ROLE_PROJECTION)
        bodies_add_integrals(&phantom->bodies, &phantom->geometry, frame, row, values);
    for (int column = 0; column < columns; column++)
        values[column] = quick_exp(-values[column]);
}

/* The transport of intensity for one material: the transmission less `fringes` times its Laplacian.
 */
static void propagate(const struct phantom *phantom, int64_t frame, int64_t row, float *values) {
    const int64_t columns = phantom->scan.columns;
    float *rows = values + columns;
    for (int i = 0; i < 3; i++)
        transmit(phantom, ROLE_PROJECTION, frame, row + i - 1, rows + i * columns);
    const float *own = rows + columns;
    const float per_row = (float)pow(phantom->geometry.orbit.aspect, -2);
    for (int64_t x = 0; x < columns; x++) {
        const float down = own[x - columns] + own[x + columns] - 2 * own[x];
        const float across = own[larger(0, x - 1)] + own[smaller(columns - 1, x + 1)] - 2 * own[x];
        values[x] = fmaxf(0, own[x] - phantom->fringes * (across + per_row * down));
    }
}

/* A pixel's gain in the projections is not quite that in the flats, and some pixels are hit. */
static void add_faults(const struct phantom *phantom, enum frame_role role, uint32_t pixel_key,
                       uint32_t noise_key, float *values) {
    for (uint32_t column = 0; column < phantom->scan.columns; column++) {
        const uint32_t pixel = scramble(~pixel_key + column);
        const uint32_t event = scramble(~noise_key + column);
        if (role == ROLE_PROJECTION && pixel % 10 == 0)
            values[column] *= 1 + phantom->stripes * bell(pixel);
        if (phantom->has_zingers && event % 1000 == 0)
            values[column] += 0.5F + (float)uniform(event);
    }
}

VECTOR_CLONES static void simulate_row(const struct phantom *phantom, enum frame_role role,
                                       int64_t frame, int64_t row, float *restrict work,
                                       void *restrict output) {
    const struct scan *scan = &phantom->scan;
    const int columns = (int)scan->columns;
    if (phantom->fringes > 0 && role == ROLE_PROJECTION)
        propagate(phantom, frame, row, work);
    else
        transmit(phantom, role, frame, row, work);

    /* The beam fades towards the edges, and every pixel has its own gain and dark. */
    const float height = ((float)row + 0.5F) / (float)scan->rows - 0.5F;
    const float beam =
        role == ROLE_DARK ? 0 : (float)phantom->photons * (1 - 0.8F * height * height);
    const float per_column = 1 / (float)columns;
    const float noise = phantom->noisy ? 1 : 0;
    const uint32_t pixel_key = scramble((uint32_t)row + 1);
    const uint32_t noise_key = scramble(
        scramble(scramble(phantom->seed + 0x9e3779b9U * role) + (uint32_t)frame) + (uint32_t)row);
    if (phantom->stripes > 0 || phantom->has_zingers)
        add_faults(phantom, role, pixel_key, noise_key, work);
    for (int column = 0; column < columns; column++) {
        const float across = (float)column * per_column - 0.45F;
        const float fixed = bell(pixel_key + (uint32_t)column);
        const float signal =
            beam * (1 - 0.5F * across * across) * (1 + 0.02F * fixed) * work[column];
        work[column] = 100 - 3 * fixed + signal +
                       noise * sqrtf(signal + 4) * bell(noise_key + (uint32_t)column);
    }
    if (scan->types[role] == SAMPLE_FLOAT32) {
        memcpy(output, work, (size_t)columns * sizeof *work);
        return;
    }
    for (int column = 0; column < columns; column++) {
        const int32_t count = (int32_t)(work[column] + 0.5F);
        const int32_t positive = count < 0 ? 0 : count;
        ((uint16_t *)output)[column] = (uint16_t)(positive > UINT16_MAX ? UINT16_MAX : positive);
    }
}

void phantom_row(const struct phantom *phantom, enum frame_role role, int64_t frame, int64_t row,
                 float *work, void *output) {
    simulate_row(phantom, role, frame, row, work, output);
}
