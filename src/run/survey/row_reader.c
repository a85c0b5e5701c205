#include "run/survey/row_reader.h"

#include "core/floats.h"
#include "run/survey/scattered.h"
#include "tomo/prepare/raw_batch.h"

#include <stdlib.h>

enum {
    MOST_CALIBRATION_FRAMES = 12,
    PROBED_PROJECTIONS = 4,
    WIDEST_DEAD = 3,    /* pixels side by side */
    RUN = 128,          /* columns that are corrected at once */
    BEAM_SAMPLES = 1009 /* a prime, so that they fall in different columns */
};

/* A pixel with under this share of the open beam lies behind a slit, and sees only noise. */
static const double least_beam = 0.1;
/* Transmissions: the most of a dead pixel, and the least of those on both sides of it. */
static const float most_dead = 0.03F, least_beside_dead = 0.15F;

/* Adds up to `most` frames, spread evenly over `part` of the picks; gives the new count. */
static int64_t add_spread(const struct picks *picks, struct range part, int64_t most,
                          int64_t *frames, int64_t count) {
    const int64_t taken = smaller(range_length(part), most);
    for (int64_t i = 0; i < taken; i++)
        frames[count + i] = picks_at(picks, part.start + range_length(part) * i / taken);
    return count + taken;
}

/* Lists the flats or darks to read, by their place in their stack, and gives their number. */
static int64_t choose_frames(struct row_reader *reader, enum frame_role role, int64_t *frames) {
    const struct scan *whole = &reader->file->scan;
    const struct picks *picks = &reader->file->frames[role];
    if (role == ROLE_DARK || whole->flat_series < 2)
        return add_spread(picks, (struct range){.stop = picks->count}, MOST_CALIBRATION_FRAMES,
                          frames, 0);
    int64_t count = 0;
    for (int series = 0; series < whole->flat_series; series++) {
        const struct range part = {.start = scan_flat_stop(whole, series - 1),
                                   .stop = scan_flat_stop(whole, series)};
        count = add_spread(picks, part, divide_up(MOST_CALIBRATION_FRAMES, whole->flat_series),
                           frames, count);
        reader->scan.flat_stops[series] = (int32_t)count;
    }
    return count;
}

static status read_frames(struct row_reader *reader, enum frame_role role, const int64_t *frames,
                          int64_t count) {
    reader->scan.frames[role] = count;
    if (count == 0)
        return STATUS_OK;
    const struct stack *stack = &reader->file->stacks[role];
    const int64_t columns = reader->scan.columns;
    const struct picks picks[3] = {{.list = frames, .count = count},
                                   reader->rows,
                                   {.start = reader->file->columns.start, .count = columns}};
    struct scratch *raw = &reader->raw[role];
    const status result =
        scratch_reserve(raw, count * reader->rows.count * columns * sample_bytes(stack->type));
    if (result)
        return result;
    return scattered_read(stack, picks, reader->neighbours, reader->threads, raw->data);
}

/* From the upper quartile: a mean would follow a few very hot pixels. */
static float shadow_level(const float *open, int64_t pixels) {
    float levels[BEAM_SAMPLES];
    for (int64_t i = 0; i < BEAM_SAMPLES; i++)
        levels[i] = open[pixels * i / BEAM_SAMPLES];
    qsort(levels, BEAM_SAMPLES, sizeof *levels, compare_floats);
    return (float)(least_beam * levels[3 * BEAM_SAMPLES / 4]);
}

/* Whether the beam comes back within a gap's width. */
static bool is_in_gap(const struct line *line, float shadow, int last_lit, int column) {
    const int64_t stop = smaller(last_lit + line->widest_gap + 2, line->columns);
    for (int next = column + 1; next < stop && column > last_lit; next++)
        if (line_open(line, next) >= shadow)
            return isnan(line_measured(line, column));
    return false;
}

/* The commonest type gets a loop of its own, which vectorises. */
static inline void load_run(const struct line *line, int first, int count, float *restrict raw) {
    if (line->type == SAMPLE_UINT16) {
#pragma omp simd
        for (int i = 0; i < count; i++)
            raw[i] = sample_load(SAMPLE_UINT16, line->raw, (int64_t)first + i);
        return;
    }
    for (int i = 0; i < count; i++)
        raw[i] = sample_load(line->type, line->raw, first + i);
}

/* The line integrals of some columns, by loops that vectorise. False unless all are lit and good.
 */
VECTOR_CLONES static bool measure_run(const struct line *line, float shadow, int first, int count,
                                      float *restrict measured) {
    if (line->kind != INPUT_COUNTS)
        return false;
    load_run(line, first, count, measured);
    const float *dark = line->dark + first;
    const float *open = line->open + first;
    float mixed[RUN];
    if (line->next_open) {
#pragma omp simd
        for (int i = 0; i < count; i++)
            mixed[i] = mixed_open(open[i], line->next_open[first + i], line->share);
        open = mixed;
    }
    int faults = 0;
#pragma omp simd reduction(| : faults)
    for (int i = 0; i < count; i++) {
        measured[i] = counts_to_attenuation(measured[i], dark[i], open[i], line->limit);
        faults |= isnan(measured[i]) | (open[i] < shadow);
    }
    return !faults;
}

/* A pixel in the shadow repeats the last `lit` one, so that a slit has no edge to mirror. */
static float mended_pixel(const struct line *line, float shadow, int column, int *lit) {
    if (line->kind != INPUT_COUNTS || line_open(line, column) >= shadow)
        *lit = column;
    const int source = is_in_gap(line, shadow, *lit, column) ? column : *lit;
    const float value = line_measured(line, source);
    return isnan(value) ? line_repaired(line, source) : value;
}

static void add_row(const struct line *line, float shadow, float weight, float *values) {
    int lit = 0;
    while (line->kind == INPUT_COUNTS && lit < line->columns && line_open(line, lit) < shadow)
        lit++;
    for (int first = 0; first < line->columns && lit < line->columns; first += RUN) {
        const int count = (int)smaller(RUN, line->columns - first);
        float measured[RUN];
        if (measure_run(line, shadow, first, count, measured))
            lit = first + count - 1;
        else
            for (int i = 0; i < count; i++)
                measured[i] = mended_pixel(line, shadow, first + i, &lit);
        add_multiple(values + first, measured, weight, count);
    }
}

static status calibrate(struct row_reader *reader) {
    const struct scan *scan = &reader->scan;
    const int64_t pixels = reader->rows.count * scan->columns;
    reader->dark = memory_zeroed((1 + scan_flat_means(scan)) * pixels, sizeof(float));
    if (!reader->dark)
        return fail_memory("finding the centre");
    reader->open = reader->dark + pixels;
#pragma omp parallel for num_threads(reader->threads)
    for (int64_t pixel = 0; pixel < pixels; pixel++)
        calibrate_pixel(scan, reader->raw[ROLE_FLAT].data, reader->raw[ROLE_DARK].data, pixel,
                        pixels, reader->dark, reader->open);
    reader->shadow = shadow_level(reader->open, pixels);
    return STATUS_OK;
}

/* In the projections that are loaded; NaN if the pixel has no flat. */
static float greatest_transmission(const struct row_reader *reader, int64_t pixel) {
    const struct scan *scan = &reader->scan;
    const int64_t pixels = reader->rows.count * scan->columns;
    float greatest = -INFINITY;
    for (int64_t frame = 0; frame < scan->frames[ROLE_PROJECTION]; frame++)
        greatest =
            fmaxf(greatest, sample_load(scan->types[ROLE_PROJECTION],
                                        reader->raw[ROLE_PROJECTION].data, frame * pixels + pixel));
    const float open = reader->open[pixel];
    return open > LEAST_SIGNAL ? (greatest - reader->dark[pixel]) / open : NAN;
}

static bool has_light_beside(const struct row_reader *reader, int64_t pixel, int64_t direction) {
    for (int distance = 1; distance <= WIDEST_DEAD; distance++)
        if (greatest_transmission(reader, pixel + direction * distance) > least_beside_dead)
            return true;
    return false;
}

static void close_dead_pixels_of_row(struct row_reader *reader, int64_t row) {
    const int64_t columns = reader->scan.columns;
    const int64_t pixels = reader->rows.count * columns;
    for (int64_t pixel = row * columns + WIDEST_DEAD; pixel < (row + 1) * columns - WIDEST_DEAD;
         pixel++) {
        const bool is_dead = greatest_transmission(reader, pixel) < most_dead &&
                             has_light_beside(reader, pixel, -1) &&
                             has_light_beside(reader, pixel, 1);
        for (int mean = 0; is_dead && mean < scan_flat_means(&reader->scan); mean++)
            reader->open[mean * pixels + pixel] = 0;
    }
}

/* A pixel may be dead although its flats are sound. Its attenuation would outweigh the sample's in
 * every comparison of views, so it is given no flat, and is then repaired like any bad pixel. */
static status close_dead_pixels(struct row_reader *reader) {
    const struct picks *projections = &reader->file->frames[ROLE_PROJECTION];
    int64_t frames[PROBED_PROJECTIONS];
    const int64_t count = add_spread(projections, (struct range){.stop = projections->count},
                                     PROBED_PROJECTIONS, frames, 0);
    const status result = read_frames(reader, ROLE_PROJECTION, frames, count);
    if (result)
        return result;
#pragma omp parallel for num_threads(reader->threads)
    for (int64_t row = 0; row < reader->rows.count; row++)
        close_dead_pixels_of_row(reader, row);
    return STATUS_OK;
}

status row_reader_open(const struct scan_file *file, struct picks rows, int neighbours, int threads,
                       struct row_reader *reader) {
    *reader = (struct row_reader){.file = file,
                                  .rows = rows,
                                  .neighbours = neighbours,
                                  .threads = threads,
                                  .scan = file->scan};
    int64_t frames[MOST_CALIBRATION_FRAMES + SCAN_MOST_FLAT_SERIES];
    status result = STATUS_OK;
    for (enum frame_role role = ROLE_FLAT; role <= ROLE_DARK && !result; role++)
        result = read_frames(reader, role, frames, choose_frames(reader, role, frames));
    if (!result)
        result = calibrate(reader);
    if (!result && file->scan.kind == INPUT_COUNTS)
        result = close_dead_pixels(reader);
    scratch_free(&reader->raw[ROLE_FLAT]);
    scratch_free(&reader->raw[ROLE_DARK]);
    return result;
}

status row_reader_load(struct row_reader *reader, const int64_t *projections, int64_t count) {
    int64_t *frames = memory_zeroed(count, sizeof *frames);
    if (!frames)
        return fail_memory("finding the centre");
    for (int64_t i = 0; i < count; i++)
        frames[i] = picks_at(&reader->file->frames[ROLE_PROJECTION], projections[i]);
    reader->projections = projections;
    const status result = read_frames(reader, ROLE_PROJECTION, frames, count);
    free(frames);
    return result;
}

void row_reader_add(const struct row_reader *reader, int frame, int row, float weight,
                    float *values) {
    const struct scan *scan = &reader->scan;
    const int rows = (int)reader->rows.count;
    const float flat_mix = scan_flat_mix(&reader->file->scan, reader->projections[frame]);
    const struct line line =
        batch_line(scan, reader->raw[ROLE_PROJECTION].data, dense_pitch(scan, rows), reader->dark,
                   reader->open, rows, frame, flat_mix, row);
    add_row(&line, reader->shadow, weight, values);
}

static void bin_run(const struct row_reader *reader, int frame, int run, int bin, float *line,
                    float *binned) {
    const int64_t columns = reader->scan.columns;
    const float weight = 1 / (float)(bin * reader->neighbours);
    memset(line, 0, (size_t)columns * sizeof *line);
    for (int i = 0; i < reader->neighbours; i++)
        row_reader_add(reader, frame, run * reader->neighbours + i, weight, line);
    for (int64_t column = 0; column < columns / bin; column++) {
        float sum = 0;
        for (int i = 0; i < bin; i++)
            sum += line[column * bin + i];
        binned[column] = sum;
    }
}

status row_reader_bin(const struct row_reader *reader, int bin, float *const *frames) {
    const int64_t columns = reader->scan.columns;
    const int64_t count = reader->scan.frames[ROLE_PROJECTION];
    const int64_t tasks = count * (reader->rows.count / reader->neighbours);
    float *lines = memory_zeroed(reader->threads * columns, sizeof *lines);
    if (!lines)
        return fail_memory("binning rows");
#pragma omp parallel for num_threads(reader->threads)
    for (int thread = 0; thread < reader->threads; thread++) {
        const int64_t stop = tasks * (thread + 1) / reader->threads;
        for (int64_t task = tasks * thread / reader->threads; task < stop; task++) {
            const int frame = (int)(task % count);
            const int run = (int)(task / count);
            bin_run(reader, frame, run, bin, lines + thread * columns,
                    frames[frame] + run * (columns / bin));
        }
    }
    free(lines);
    return STATUS_OK;
}

void row_reader_close(struct row_reader *reader) {
    scratch_free(&reader->raw[ROLE_PROJECTION]);
    free(reader->dark);
}
