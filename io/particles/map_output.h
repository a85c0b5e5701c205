/* A map with its half maps and FSC, and what post-processing adds: as MRC files and a STAR file, or
 * as one HDF5 file. No call is collective. */
#ifndef IO_PARTICLES_MAP_OUTPUT_H
#define IO_PARTICLES_MAP_OUTPUT_H

#include "core/data/particle.h"
#include "io/file/file_set.h"
#include "io/volume/volume_format.h"

enum { MAP_FULL, MAP_HALF1, MAP_HALF2, MAP_COUNT };
enum map_extra { EXTRA_MASK, EXTRA_SHARPENED, EXTRA_COUNT };

struct resolution {
    double angstroms; /* at FSC 0.143; 0 if the data support none */
    bool is_at_limit;
    double coverage; /* the share of that shell that the views measure; 0 if it was not asked */
    char why_none[240];
};

struct masked_curves {
    bool are_known;
    double uncorrected[PARTICLE_MOST_BOX / 2 + 1];
    double randomised[PARTICLE_MOST_BOX / 2 + 1];
    double corrected[PARTICLE_MOST_BOX / 2 + 1];
    struct resolution resolution;
};

struct map_result {
    int box;
    double pixel_size; /* Å */
    float *maps[MAP_COUNT];
    double fsc[PARTICLE_MOST_BOX / 2 + 1];
    struct resolution resolution;

    float *mask, *sharpened; /* from the heap; either may be NULL */
    struct masked_curves masked;
    double b_factor; /* Å², of the sharpened map */
};

/* The name's ending picks the format. Release the set even after failure. */
status map_output_name(const char *path, bool overwrite, struct file_set *files);
/* Where an output of MRC files has that map. Newly allocated; NULL when out of memory. */
char *map_output_extra_path(const char *path, enum map_extra extra);
/* Which file of the set holds that map; −1 if none does. */
int map_output_find(const struct file_set *files, enum map_extra extra);
/* Fills the partial files of a set that was taken, and drops those of maps that were not made. */
status map_output_write(struct file_set *files, const struct map_result *result,
                        const struct record *record);

static inline int64_t map_bytes(int box) {
    return (int64_t)box * box * box * (int64_t)sizeof(float);
}

#endif
