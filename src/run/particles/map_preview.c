#include "run/particles/map_preview.h"

#include "core/text.h"
#include "io/report/picture.h"
#include "particles/post/fsc.h"
#include "particles/post/views.h"

/* A row of panels has a title above it and a caption below. */
enum { SIDE = 384, MARGIN = 8, TOP = 2 * MARGIN + LETTER_HEIGHT, ROW_HEIGHT = SIDE + 2 * TOP };
enum { WHITE = 255, GRID_GREY = 90, OUTLINE_GREY = 220 };
enum { TICKS = 3 };
/* The curves' range. */
static const double lowest = -0.2, highest = 1.05;

/* The top left corner of a panel. */
struct corner {
    int left, top;
};

static struct corner corner_of(int row, int column) {
    return (struct corner){.left = MARGIN + column * (SIDE + MARGIN),
                           .top = TOP + row * ROW_HEIGHT};
}

static void write_title(struct picture *picture, struct corner at, const char *text) {
    picture_label(picture, at.left, at.top - TOP + MARGIN, text);
}

static void write_caption(struct picture *picture, struct corner at, const char *text) {
    picture_label(picture, at.left, at.top + SIDE + MARGIN, text);
}

static float section_value(const float *map, int64_t box, int section, int64_t down,
                           int64_t across) {
    const int64_t places[3][3] = {
        {box / 2, down, across}, {down, box / 2, across}, {down, across, box / 2}};
    return map[(places[section][0] * box + places[section][1]) * box + places[section][2]];
}

static float shown_value(const float *map, int box, int section, int x, int y) {
    return section_value(map, box, section, y * box / SIDE, x * box / SIDE);
}

static void draw_sections(struct picture *picture, const float *map, int box, int row) {
    static const char *const labels[] = {"XY section", "XZ section", "YZ section"};
    float least = INFINITY;
    float most = -INFINITY;
    for (int i = 0; i < 3 * box * box; i++) {
        least = fminf(least, section_value(map, box, i / box / box, i / box % box, i % box));
        most = fmaxf(most, section_value(map, box, i / box / box, i / box % box, i % box));
    }
    const float gain = most > least ? WHITE / (most - least) : 0;
    for (int section = 0; section < 3; section++) {
        const struct corner at = corner_of(row, section);
        write_title(picture, at, labels[section]);
        for (int y = 0; y < SIDE; y++)
            for (int x = 0; x < SIDE; x++)
                picture_set(picture, at.left + x, at.top + y,
                            (uint8_t)(gain * (shown_value(map, box, section, x, y) - least)));
    }
}

/* The line where the mask is one half. */
static void draw_outlines(struct picture *picture, const float *mask, int box, int row) {
    for (int section = 0; section < 3; section++) {
        const struct corner at = corner_of(row, section);
        for (int y = 1; y < SIDE; y++) {
            for (int x = 1; x < SIDE; x++) {
                const bool is_inside = shown_value(mask, box, section, x, y) > 0.5F;
                if (is_inside != (shown_value(mask, box, section, x - 1, y) > 0.5F) ||
                    is_inside != (shown_value(mask, box, section, x, y - 1) > 0.5F))
                    picture_set(picture, at.left + x, at.top + y, OUTLINE_GREY);
            }
        }
    }
}

static int height_of(double value) {
    return (int)((highest - fmax(value, lowest)) / (highest - lowest) * (SIDE - 2));
}

struct curve {
    const char *name;
    const double *fsc;
    uint8_t grey;
    int thickness;
    int dash; /* its length; 0 for a full line */
};

static void draw_stroke(struct picture *picture, const struct curve *curve, int x, int from,
                        int to) {
    if (curve->dash > 0 && x / curve->dash % 2 == 1)
        return;
    for (int y = (int)smaller(from, to); y < larger(from, to) + curve->thickness; y++)
        picture_set(picture, x, y, curve->grey);
}

static void draw_curve(struct picture *picture, struct corner at, const struct curve *curve,
                       int last) {
    for (int x = 0, before = height_of(curve->fsc[0]); x < SIDE; x++) {
        const double shell = (double)x * last / SIDE;
        const double *near = &curve->fsc[(int)shell];
        const int now = height_of(near[0] + (shell - floor(shell)) * (near[1] - near[0]));
        draw_stroke(picture, curve, at.left + x, at.top + before, at.top + now);
        before = now;
    }
}

/* A dotted line up the plot, with its resolution below it. The last is at the sampling limit. */
static void draw_tick(struct picture *picture, struct corner at, const struct map_result *result,
                      int tick) {
    const int last = result->box / 2;
    const int x = tick * SIDE / TICKS - 1;
    for (int y = 0; y < SIDE; y += 4)
        picture_set(picture, at.left + x, at.top + y, GRID_GREY);
    struct phrase label = {""};
    text_append(label.text, sizeof label.text, "%.3g A",
                result->box * result->pixel_size / last * TICKS / tick);
    const int width = (int)strlen(label.text) * LETTER_WIDTH;
    at.left += (int)smaller(x - width / 2, SIDE - width);
    write_caption(picture, at, label.text);
}

static void draw_axes(struct picture *picture, struct corner at, const struct map_result *result) {
    static const double levels[] = {0, FSC_THRESHOLD, 1};
    write_title(picture, at, "FSC of the half maps");
    for (int i = 0; i < SIDE * SIDE; i++)
        picture_set(picture, at.left + i % SIDE, at.top + i / SIDE, 0);
    for (size_t i = 0; i < COUNT_OF(levels); i++) {
        struct phrase label = {""};
        for (int x = 0; x < SIDE; x += i == 1 ? 4 : 1)
            picture_set(picture, at.left + x, at.top + height_of(levels[i]), GRID_GREY);
        text_append(label.text, sizeof label.text, "%g", levels[i]);
        picture_label(picture, at.left + 4, at.top + height_of(levels[i]) + 6, label.text);
    }
    for (int tick = 1; tick <= TICKS; tick++)
        draw_tick(picture, at, result, tick);
}

/* Draws the curves, and their key at `key`. */
static void draw_masked_curves(struct picture *picture, struct corner at, struct corner key,
                               const struct map_result *result) {
    enum { SAMPLE_LENGTH = 48 };
    const struct masked_curves *masked = &result->masked;
    const struct curve curves[] = {
        {.name = "random phases",
         .fsc = masked->randomised,
         .grey = 170,
         .thickness = 2,
         .dash = 2},
        {.name = "masked", .fsc = masked->uncorrected, .grey = 200, .thickness = 1},
        {.name = "unmasked", .fsc = result->fsc, .grey = 130, .thickness = 3},
        {.name = "masked and corrected", .fsc = masked->corrected, .grey = WHITE, .thickness = 3}};
    for (size_t i = 0; i < COUNT_OF(curves); i++) {
        const int top = key.top + (int)(COUNT_OF(curves) - 1 - i) * TOP;
        const int middle = top + LETTER_HEIGHT / 2 - 1;
        draw_curve(picture, at, &curves[i], result->box / 2);
        for (int x = 0; x < SAMPLE_LENGTH; x++)
            draw_stroke(picture, &curves[i], key.left + x, middle, middle);
        picture_label(picture, key.left + SAMPLE_LENGTH + MARGIN, top, curves[i].name);
    }
}

/* Only a cell with no view at all is black. */
static void draw_views(struct picture *picture, struct corner at, const struct particle_set *set,
                       const struct symmetry *symmetry) {
    enum { FAINTEST = 70 };
    struct view_counts counts;
    views_count(set, symmetry, &counts);
    for (int y = 0; y < SIDE; y++) {
        for (int x = 0; x < SIDE; x++) {
            const double across = (2.0 * x + 1) / SIDE - 1;
            const double down = (2.0 * y + 1) / SIDE - 1;
            if (across * across + down * down > 1)
                continue;
            const int64_t count = counts.cells[views_cell(counts.rings, across, down)];
            const double share = (double)count / (double)larger(counts.most, 1);
            picture_set(picture, at.left + x, at.top + y,
                        count > 0 ? (uint8_t)(FAINTEST + (WHITE - FAINTEST) * share) : 0);
        }
    }
    struct phrase caption = {""};
    text_append(caption.text, sizeof caption.text, "black 0, white %lld", (long long)counts.most);
    write_title(picture, at, "views, with Z in the middle");
    at.left += (SIDE - (int)strlen(caption.text) * LETTER_WIDTH) / 2;
    write_caption(picture, at, caption.text);
}

static struct phrase resolution_label(const char *noun, const struct resolution *resolution) {
    struct phrase label = {""};
    if (resolution->angstroms > 0)
        text_append(label.text, sizeof label.text, "%s %.2f A", noun, resolution->angstroms);
    else
        text_append(label.text, sizeof label.text, "no %s", noun);
    return label;
}

static void write_captions(struct picture *picture, const struct map_result *result) {
    char caption[256] = "";
    text_append(caption, sizeof caption, "box %d at %g A, %s", result->box, result->pixel_size,
                resolution_label("resolution", &result->resolution).text);
    write_caption(picture, corner_of(0, 0), caption);
    const struct corner last = corner_of(0, 2);
    const struct scale_bar bar = {.left = last.left,
                                  .top = last.top + SIDE + MARGIN,
                                  .width = SIDE,
                                  .zoom = (double)SIDE / result->box,
                                  .voxel_size = 1e-4 * result->pixel_size};
    picture_scale_bar(picture, &bar);
}

/* The second row: the sharpened map, or else the plain one, with the mask's outline. */
static void draw_post_processing(struct picture *picture, const struct map_result *result) {
    char caption[256] = "";
    draw_sections(picture, result->sharpened ? result->sharpened : result->maps[MAP_FULL],
                  result->box, 1);
    if (result->sharpened)
        text_append(caption, sizeof caption, "sharpened with B = %.1f", result->b_factor);
    if (result->mask) {
        draw_outlines(picture, result->mask, result->box, 1);
        text_append(caption, sizeof caption, "%sthe line is the mask at 0.5, %s",
                    result->sharpened ? ", " : "",
                    resolution_label("masked resolution", &result->masked.resolution).text);
    }
    write_caption(picture, corner_of(1, 0), caption);
}

/* A bar for each round, as high as its resolution's frequency. A line marks the start's. */
static void draw_history(struct picture *picture, struct corner at,
                         const struct resolution_history *history) {
    enum { BAR_GREY = 190, HIGHEST = SIDE - TOP };
    double best = history->start;
    for (int round = 0; round < history->rounds; round++)
        if (history->resolutions[round] > 0)
            best = fmin(best, history->resolutions[round]);
    const int start = (int)(HIGHEST * best / history->start);
    for (int x = 0; x < SIDE; x++) {
        const int round = x * history->rounds / SIDE;
        const double resolution = history->resolutions[round];
        const bool is_bar = resolution > 0 && (x + 1) * history->rounds / SIDE == round;
        const int height = is_bar ? (int)(HIGHEST * best / resolution) : 0;
        for (int y = 0; y < SIDE; y++)
            picture_set(picture, at.left + x, at.top + SIDE - 1 - y, y < height ? BAR_GREY : 0);
        picture_set(picture, at.left + x, at.top + SIDE - start, GRID_GREY);
    }
    struct phrase label = {""};
    struct phrase caption = {""};
    if (best < history->start)
        text_append(label.text, sizeof label.text, "best %.2f A", best);
    text_append(caption.text, sizeof caption.text, "%s, line at %.3g A",
                text_counted(history->rounds, "round").text, history->start);
    picture_label(picture, at.left + MARGIN, at.top + MARGIN, label.text);
    write_title(picture, at, "resolution in each round");
    write_caption(picture, at, caption.text);
}

status map_preview_save(const struct map_result *result, const struct particle_set *set,
                        const struct symmetry *symmetry, const struct resolution_history *history,
                        const char *path) {
    const bool is_post_processed = result->mask || result->sharpened;
    const int rows = is_post_processed || history ? 2 : 1;
    struct picture picture;
    status saved =
        picture_create(5 * SIDE + 6 * MARGIN, rows * ROW_HEIGHT, BACKGROUND_GREY, &picture);
    if (saved)
        return saved;
    draw_sections(&picture, result->maps[MAP_FULL], result->box, 0);
    write_captions(&picture, result);
    draw_axes(&picture, corner_of(0, 3), result);
    const struct curve only = {.fsc = result->fsc, .grey = WHITE, .thickness = 2};
    if (result->masked.are_known)
        draw_masked_curves(&picture, corner_of(0, 3), corner_of(1, 3), result);
    else
        draw_curve(&picture, corner_of(0, 3), &only, result->box / 2);
    draw_views(&picture, corner_of(0, 4), set, symmetry);
    if (is_post_processed)
        draw_post_processing(&picture, result);
    if (history)
        draw_history(&picture, corner_of(1, 4), history);
    saved = picture_save(&picture, path);
    picture_destroy(&picture);
    return saved;
}
