/* The formulas that turn images into what a refinement compares.
 *
 * An image is kept as its spectrum: its transform on one half of the plane, as a list of samples
 * that is ordered by shell. So the samples up to any resolution are the start of that list. */
#ifndef PARTICLES_REFINE_IMAGE_STEPS_H
#define PARTICLES_REFINE_IMAGE_STEPS_H

#include "core/numbers.h"
#include "particles/section.h"

/* A place in an image's own transform. */
struct __attribute__((aligned(4))) sample_index {
    int16_t x, y;
};

FORMULA int sample_shell(struct sample_index index) {
    return (int)(sqrtf((float)(index.x * index.x + index.y * index.y)) + 0.5F);
}

FORMULA bool frequency_is_within(struct frequency at, float radius) {
    return at.x * at.x + at.y * at.y < radius * radius;
}

FORMULA bool sample_is_in_image(struct sample_index index, const struct optics_group *group) {
    return 4 * (index.x * index.x + index.y * index.y) < group->box * group->box;
}

/* A batch of images on the device. */
struct spectra {
    const struct sample_index *indices;
    int length;               /* of each image's list */
    struct complex32 *values; /* [image][sample], about the middle, and with the optics corrected */
    const struct particle *particles;
    const struct optics_group *groups;
};

/* The axes are those of `struct particle`. The origin is in widths of the map. */
struct fine_pose {
    float axes[2][3];
    float origin[2];
};

/* An image of the batch in a pose. */
struct pose_trial {
    struct fine_pose pose;
    int32_t image;
    float weight;
};

/* As turned_by, to 4e-5, for less than 1024 turns. It has no calls, so that loops over it become
 * vectors. It squares the phase of half the angle. */
FORMULA struct complex32 quickly_turned_by(float turns) {
    const float half = (float)PI * (turns - (float)((int)(turns + 1024.5F) - 1024));
    const float q = half * half;
    const struct complex32 root = {
        .re = 1 - q * (1.0F / 2 - q * (1.0F / 24 - q * (1.0F / 720 - q * (1.0F / 41400)))),
        .im = half *
              (1 - q * (1.0F / 6 - q * (1.0F / 120 - q * (1.0F / 5040 - q * (1.0F / 371000)))))};
    return complex_product(root, root);
}

/* A sample of an image, moved back from the pose's origin. */
FORMULA struct complex32 moved_back(const struct fine_pose *pose, struct frequency at,
                                    struct complex32 value) {
    return complex_product(value,
                           quickly_turned_by(-(at.x * pose->origin[0] + at.y * pose->origin[1])));
}

/* The slopes of an image's background along x and y. */
struct ramp {
    float x, y;
};

/* Over (column, row, image). It fills planes that are then transformed in place. A ramp would jump
 * at the image's edges, and look like detail in every shell, so it is taken off. */
struct planes_step {
    const void *images;
    enum sample_type type;
    int slot_box, box;
    struct ramp *ramps;
    struct complex32 *planes;
};

FORMULA float planes_pixel(const struct planes_step *step, int x, int y, int image) {
    const int64_t slot = (int64_t)image * step->slot_box * step->slot_box;
    return sample_load(step->type, step->images, slot + (int64_t)y * step->box + x);
}

/* Over the images. It fits their ramps to the corners, outside the inscribed circle. */
struct ramps_step {
    struct planes_step of;
};

FORMULA void ramps_at(const struct ramps_step *step, int image, int unused_row, int unused_frame) {
    (void)unused_row;
    (void)unused_frame;
    const struct planes_step *of = &step->of;
    const int last = of->box - 1;
    struct ramp sums = {0, 0};
    float squares = 0;
    for (int y = 0; 2 * y < last; y++) {
        const int down = last - 2 * y; /* from this row to the opposite one */
        for (int x = 0, across = last;
             across > 0 && across * across + down * down > of->box * of->box; x++, across -= 2) {
            const float falling =
                planes_pixel(of, last - x, last - y, image) - planes_pixel(of, x, y, image);
            const float rising =
                planes_pixel(of, last - x, y, image) - planes_pixel(of, x, last - y, image);
            sums.x += (float)across * (falling + rising);
            sums.y += (float)down * (falling - rising);
            squares += (float)(across * across + down * down);
        }
    }
    of->ramps[image].x = sums.x / squares;
    of->ramps[image].y = sums.y / squares;
}

FORMULA void planes_at(const struct planes_step *step, int x, int y, int image) {
    float *plane = &step->planes[image * plane_length(step->box)].re;
    const float middle = (float)(step->box - 1) / 2;
    const struct ramp ramp = step->ramps[image];
    plane[y * 2 * (step->box / 2 + 1) + x] = planes_pixel(step, x, y, image) -
                                             ramp.x * ((float)x - middle) -
                                             ramp.y * ((float)y - middle);
}

/* Over (sample, image). It lists the samples of those images that have the planes' box. */
struct list_step {
    const struct complex32 *planes;
    int box;
    struct spectra spectra;
};

FORMULA void list_at(const struct list_step *step, int sample, int image, int unused) {
    (void)unused;
    const struct spectra *spectra = &step->spectra;
    const struct particle *particle = &spectra->particles[image];
    const struct optics_group *group = &spectra->groups[particle->group];
    const struct sample_index index = spectra->indices[sample];
    const int box = step->box;
    if (group->box != box)
        return;
    struct complex32 value = {0, 0};
    if (sample_is_in_image(index, group)) {
        const int place = wrapped(index.y, box) * (box / 2 + 1) + index.x;
        const float turns = (float)((index.x + index.y) * (box / 2) % box) / (float)box;
        value = complex_product(step->planes[image * plane_length(box) + place], turned_by(turns));
        value = complex_product(
            value, optics_transfer(group, &particle->ctf, index.x, index.y).correction);
    }
    spectra->values[(int64_t)image * spectra->length + sample] = value;
}

/* With X a sample, C its CTF and σ² the variance of the noise in each of its two parts, these are
 * C·X/σ² and C²/σ², as [image][sample]. */
struct weighted {
    int length;
    struct complex32 *values;
    float *weights;
};

/* The frequencies below a radius of the map, with or without the origin. */
struct sample_band {
    float radius;
    bool has_origin;
};

/* Over (sample, trial). Each trial fills one list, about its origin and times its weight. */
struct weigh_step {
    struct spectra spectra;
    const struct pose_trial *trials;
    const float *precisions; /* 1/σ², as [group][shell] */
    int shells;
    struct sample_band band; /* samples outside it get 0 */
    struct weighted weighted;
};

FORMULA void weigh_at(const struct weigh_step *step, int sample, int number, int unused) {
    (void)unused;
    const struct spectra *spectra = &step->spectra;
    const struct pose_trial *trial = &step->trials[number];
    const struct particle *particle = &spectra->particles[trial->image];
    const struct optics_group *group = &spectra->groups[particle->group];
    const struct sample_index index = spectra->indices[sample];
    const struct transfer transfer = optics_transfer(group, &particle->ctf, index.x, index.y);
    float precision = 0;
    if (sample_is_in_image(index, group) && frequency_is_within(transfer.at, step->band.radius) &&
        (sample > 0 || step->band.has_origin))
        precision =
            trial->weight * step->precisions[particle->group * step->shells + sample_shell(index)];
    const float gain = particle->ctf.state == CTF_PREMULTIPLIED ? 1.0F : transfer.ctf;
    const struct complex32 value =
        moved_back(&trial->pose, transfer.at,
                   spectra->values[(int64_t)trial->image * spectra->length + sample]);
    const int64_t place = (int64_t)number * step->weighted.length + sample;
    step->weighted.values[place] = complex_scaled(value, gain * precision);
    step->weighted.weights[place] = transfer.ctf * transfer.ctf * precision;
}

#endif
