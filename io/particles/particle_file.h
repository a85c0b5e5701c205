/* An open set of particles: its tables as they were read, and the way to its images. No call
 * is collective. */
#ifndef IO_PARTICLES_PARTICLE_FILE_H
#define IO_PARTICLES_PARTICLE_FILE_H

#include "core/data/particle.h"
#include "core/numbers.h"
#include "core/observer.h"
#include "core/table.h"
#include "io/frames/stack.h"
#include "io/particles/eman.h"
#include "io/particles/particle_stacks.h"

#define PARTICLE_DATASET "/particles/images"
enum { PARTICLE_FORMAT_VERSION = 1 };

enum particle_format {
    FORMAT_NONE,
    FORMAT_STAR,
    FORMAT_MRC,
    FORMAT_HDF5,
    FORMAT_EMAN,
    FORMAT_CRYOSPARC,
    FORMAT_FREALIGN /* only to be refused */
};

struct particle_file {
    const char *path;
    const char *passthrough; /* cryoSPARC's other file, or NULL */
    enum particle_format format;
    struct tables tables;
    struct table *table, *optics; /* the second may be NULL */
    /* The count, box and type, and the pixel size that the images themselves state. */
    struct particle_set set;
    int64_t *selected; /* each row's place in the file; NULL if all rows are used */

    struct particle_stacks stacks; /* STAR, cryoSPARC and MRC */
    struct stack images;           /* HDF5 */
    struct eman_file eman;
};

/* A row's number in the file, from 1, as messages give it. */
static inline long long particle_file_row(const struct particle_file *file, int64_t row) {
    return 1 + (file->selected ? file->selected[row] : row);
}

/* From a look at the file, or else its name; FORMAT_NONE if it holds no particles. */
enum particle_format particle_format_of(const char *path);
const char *particle_format_name(enum particle_format format);

/* Reads the tables. `passthrough` may be NULL. Close the file even after failure. */
status particle_file_open(struct observer *observer, const char *path, const char *passthrough,
                          struct particle_file *file);
/* Opens a map that we wrote as HDF5, as a stack of its sections. It leaves other files alone. */
status particle_file_open_map(const char *path, bool *is_hdf5, struct particle_file *file);
/* Finds and checks every row's image. It comes second, as a fault in the table is the more telling.
 */
status particle_file_find_images(struct observer *observer, struct particle_file *file);
/* The memory that its tables, and its lists of particles and images, take. */
int64_t particle_file_bytes(const struct particle_file *file);
void particle_file_close(struct particle_file *file);

/* The images of these rows, as set.type or as floats. Any thread may call. */
status particle_file_read(const struct particle_file *file, struct range rows,
                          struct reader *reader, void *target);
status particle_file_read_floats(const struct particle_file *file, struct range rows,
                                 struct reader *reader, float *images);
/* The error for a row whose image has a pixel that is not finite. */
status particle_file_bad_image(const struct particle_file *file, int64_t row);
/* Adds the files of the table and the images to the inputs. */
status particle_file_list(const struct particle_file *file, struct name_list *inputs);

/* Sets rlnImageName so that the rows name the images of one stack, in order. */
status particle_name_images(struct table *table, const char *stack);
/* Numbers and names the rows of a new table of optics groups; false on failure. */
bool particle_name_groups(struct table *optics);

#endif
