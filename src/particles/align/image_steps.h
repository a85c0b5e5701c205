/* The steps that prepare images for the search, and add them to their classes. */
#ifndef PARTICLES_ALIGN_IMAGE_STEPS_H
#define PARTICLES_ALIGN_IMAGE_STEPS_H

#include "particles/align/work.h"

FORMULA void load_step(const struct align_work *work, int image, struct lane lane) {
    const int box = work->shape.box;
    const int64_t first = (int64_t)work->picks[image] * box * box;
    for (int y = lane.y; y < box; y += lane.rows) {
        float *row = plane_row(work->filtered, box, image, y);
        for (int x = lane.x; x < box; x += lane.columns)
            row[x] = sample_load(work->shape.type, work->images, first + (int64_t)y * box + x);
    }
}

/* The matched filter is the image's CTF, with its optics' correction. It is divided here by the
 * set's root-mean-square CTF, `typical` at each whole radius, and the references are multiplied by
 * that instead: their norms are then those that they have in the images, and are computed once. */
FORMULA struct complex32 matched_filter(const struct ctf *ctf, const struct optics_group *group,
                                        const float *typical, int x, int y) {
    const struct transfer transfer = optics_transfer(group, ctf, x, y);
    const float gain = ctf->state == CTF_PREMULTIPLIED ? 1.0F : transfer.ctf;
    return complex_scaled(transfer.correction,
                          gain / typical[(int)(sqrtf((float)(x * x + y * y)) + 0.5F)]);
}

/* While `filtered` holds the transforms. */
FORMULA void filter_step(const struct align_work *work, int image, struct lane lane) {
    const int box = work->shape.box;
    const struct particle *particle = &work->particles[image];
    for (int y = lane.y; y < box; y += lane.rows) {
        for (int x = lane.x; x <= box / 2; x += lane.columns) {
            const int64_t place = image * plane_length(box) + (int64_t)y * (box / 2 + 1) + x;
            const struct complex32 gain =
                matched_filter(&particle->ctf, &work->groups[particle->group], work->typical_ctf, x,
                               signed_frequency(y, box));
            const struct complex32 value = work->filtered[place];
            if (work->spectra)
                work->spectra[place] = value;
            work->filtered[place] =
                complex_product(value, complex_scaled(gain, 1 / (float)(box * box)));
        }
    }
}

/* True for a pixel that lies in the rings at some shift. */
FORMULA bool window_holds(const struct align_shape *shape, int x, int y) {
    const int middle = shape->box / 2;
    return rings_hold(shape->rings, (float)(x - middle), (float)(y - middle),
                      1.42F * shape->max_shift);
}

/* The sums are of differences from one pixel of the window, so a large offset costs no digits. */
struct scale_sums {
    float count, sum, size;
};

FORMULA float scale_pivot(const struct align_work *work, int image) {
    const int box = work->shape.box;
    return plane_row(work->filtered, box, image, box / 2)[box / 2 + work->shape.rings.last];
}

FORMULA void scale_add(const struct align_work *work, int image, struct lane lane,
                       struct scale_sums *sums) {
    const int box = work->shape.box;
    const float pivot = scale_pivot(work, image);
    for (int y = lane.y; y < box; y += lane.rows) {
        const float *row = plane_row(work->filtered, box, image, y);
        for (int x = lane.x; x < box; x += lane.columns) {
            if (!window_holds(&work->shape, x, y))
                continue;
            sums->count += 1;
            sums->sum += row[x] - pivot;
            sums->size += fabsf(row[x] - pivot);
        }
    }
}

FORMULA void scale_end(const struct align_work *work, int image, const struct scale_sums *sums) {
    const float mean = scale_pivot(work, image) + sums->sum / sums->count;
    const float size = sums->size / sums->count;
    const bool has_contrast = size > 1e-6F * fabsf(mean) && size > 1e-30F;
    work->scales[image].mean = mean;
    work->scales[image].gain = has_contrast ? 1 / size : 0.0F;
}

/* The global search sees low frequencies only, which would blur pixels into the rings from afar. */
FORMULA void window_step(const struct align_work *work, int image, struct lane lane) {
    const int box = work->shape.box;
    const struct image_scale scale = work->scales[image];
    for (int y = lane.y; y < box; y += lane.rows) {
        const float *row = plane_row(work->filtered, box, image, y);
        float *windowed = plane_row(work->windowed, box, image, y);
        for (int x = lane.x; x < box; x += lane.columns)
            windowed[x] = window_holds(&work->shape, x, y) ? (row[x] - scale.mean) * scale.gain : 0;
    }
}

/* While `windowed` holds the transforms. */
FORMULA void sample_step(const struct align_work *work, int image, struct lane lane) {
    const int box = work->shape.box;
    const int samples = work->grid.samples;
    const struct complex32 *plane = work->windowed + image * plane_length(box);
    for (int k = lane.y * lane.columns + lane.x; k < samples; k += lane.rows * lane.columns) {
        const int x = (int)work->frequencies[k].x;
        const int y = (int)work->frequencies[k].y;
        const struct complex32 to_middle =
            turned_by((float)((x + y) * (box / 2) % box) / (float)box);
        work->values[(int64_t)image * samples + k] = complex_product(
            plane[wrapped(y, box) * (box / 2 + 1) + x], complex_scaled(to_middle, work->sign));
    }
}

struct interpolated {
    float value, along_x, along_y;
};

/* Bilinear, with its slopes, at (x, y) from the pixel box/2; 0 outside. Rows are `pitch` apart.
 * It has no branch, so that a CPU can run it on vectors. */
FORMULA struct interpolated image_between(const float *image, int box, int pitch, float x,
                                          float y) {
    const int middle = box / 2;
    /* In this order, even a NaN gives a place in the image. */
    const float across = lower(higher(0, x + (float)middle), (float)(box - 1));
    const float down = lower(higher(0, y + (float)middle), (float)(box - 1));
    const bool is_inside = (across == x + (float)middle) & (down == y + (float)middle);
    const float weight = is_inside ? 1.0F : 0.0F;
    const int left = (int)across < box - 2 ? (int)across : box - 2;
    const int top = (int)down < box - 2 ? (int)down : box - 2;
    const int corner = top * pitch + left;
    const float upper_slope = image[corner + 1] - image[corner];
    const float lower_slope = image[corner + pitch + 1] - image[corner + pitch];
    const float upper = image[corner] + (across - (float)left) * upper_slope;
    const float along_y = image[corner + pitch] + (across - (float)left) * lower_slope - upper;
    const float along_x = upper_slope + (down - (float)top) * (lower_slope - upper_slope);
    const struct interpolated found = {.value = weight * (upper + (down - (float)top) * along_y),
                                       .along_x = weight * along_x,
                                       .along_y = weight * along_y};
    return found;
}

/* A job is one row of one class. Its members are brought into their reference's frame, and are
 * added in their order, so that a run repeats to the bit. */
FORMULA void class_step(const struct align_work *work, int job, struct lane lane) {
    const int box = work->shape.box;
    const int middle = box / 2;
    const int32_t *start = work->starts + job / box;
    const float v = (float)(job % box - middle);
    if (start[0] == start[1])
        return;
    for (int x = lane.y * lane.columns + lane.x; x < box; x += lane.rows * lane.columns) {
        const float u = (float)(x - middle);
        float sum = 0;
        for (int i = start[0]; i < start[1]; i++) {
            const int image = work->members[i];
            const struct particle *pose = &work->best[image].particle;
            sum += image_between(plane_row(work->filtered, box, image, 0), box, plane_pitch(box),
                                 pose->axes[0][0] * u + pose->axes[0][1] * v - pose->origin[0],
                                 pose->axes[1][0] * u + pose->axes[1][1] * v - pose->origin[1])
                       .value;
        }
        work->class_sums[(int64_t)job * box + x] += sum;
    }
}

#endif
