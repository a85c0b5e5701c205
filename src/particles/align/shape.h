/* What an alignment compares, and how finely its global search does so. */
#ifndef PARTICLES_ALIGN_SHAPE_H
#define PARTICLES_ALIGN_SHAPE_H

#include "core/data/particle.h"
#include "core/numbers.h"
#include "core/status.h"

#include <math.h>

/* The pixels that are compared lie between two radii about the origin, both included. */
struct rings {
    int first, last;
};

struct align_shape {
    int box;
    enum sample_type type; /* of the images */
    int batch;             /* the most images in one call */
    int references;        /* images, without their mirrors */
    bool mirror;           /* view r + references is then r mirrored */
    bool has_ctf;
    bool has_map;  /* poses are fitted to a map; else images are summed into classes */
    float spacing; /* of the map's projections, in radians */
    struct rings rings;
    float span;      /* of the in-plane angles: 2π, or π for the half circle */
    float max_shift; /* pixels */
    int group_count;
    int most_radius; /* of the global search, that the memory allows */
};

enum { COARSE_LEAST_RADIUS = 8 };

/* The global search's grid. Its steps follow from the highest frequency. */
struct coarse_grid {
    int radius; /* periods across the box */
    int detail; /* the radius that the references ask for */
    int samples;
    int angles;  /* of each view */
    int side;    /* the shifts along each axis */
    float pitch; /* pixels: how far the grid may move a feature from one point to the next */
};

FORMULA int align_views(const struct align_shape *shape) {
    return shape->mirror ? 2 * shape->references : shape->references;
}

/* False if the matched filter leaves the images as they are, and their transforms are not needed.
 */
FORMULA bool align_filters(const struct align_shape *shape) {
    return shape->has_ctf || shape->has_map;
}

/* True for a point that lies in the rings, or within `margin` of them. It has no branch. */
FORMULA bool rings_hold(struct rings rings, float x, float y, float margin) {
    const float inner = (float)rings.first - 0.5F - margin;
    const float outer = (float)rings.last + 0.5F + margin;
    const float squared = x * x + y * y;
    return (squared < outer * outer) & (squared >= inner * fabsf(inner));
}

/* The shifts lie in the middles of equal parts of the range. */
FORMULA float coarse_shift(const struct align_shape *shape, const struct coarse_grid *grid,
                           int index) {
    return shape->max_shift * ((float)(2 * index + 1) / (float)grid->side - 1);
}

FORMULA float coarse_angle(const struct align_shape *shape, const struct coarse_grid *grid,
                           int index) {
    return shape->span * (float)index / (float)grid->angles;
}

/* By default from max(2, box/20) to what stays in the image at every shift. An end of `radii` that
 * is 0 takes its default. */
status rings_choose(int box, struct range radii, double max_shift, struct rings *rings);

/* For references with detail up to that radius, as far as the time and the memory allow. */
struct coarse_grid coarse_grid_for(const struct align_shape *shape, int detail);
/* No other is larger. */
struct coarse_grid coarse_grid_finest(const struct align_shape *shape);

#endif
