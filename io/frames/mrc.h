/* MRC files: stacks of images, maps and volumes. No call is collective. */
#ifndef IO_FRAMES_MRC_H
#define IO_FRAMES_MRC_H

#include "core/sample.h"
#include "core/status.h"
#include "io/frames/frame_source.h"

enum { MRC_HEADER_BYTES = 1024, MRC_LABEL_BYTES = 80 };

/* How the second label of a volume of tomography begins. A map has only the first. */
#define MRC_VOLUME_LABEL "attenuation in "

struct mrc {
    int64_t columns, rows, sections;
    enum sample_type type;
    bool swapped;
    int64_t offset;    /* of the data */
    double pixel_size; /* Å; 0 where unknown */
    int axes[3];       /* what the columns, rows and sections run along; 0 is x */
};

/* Trusts only the sizes, the mode and the file's length: real files lack the rest. */
status mrc_parse(const unsigned char header[MRC_HEADER_BYTES], int64_t file_bytes, const char *path,
                 struct mrc *mrc);
status mrc_describe(const char *path, struct mrc *mrc);

enum mrc_origin { MRC_NOT_OURS, MRC_OUR_PARTICLES, MRC_OUR_VOLUME };
/* By its labels. A file whose header cannot be read is not ours. */
enum mrc_origin mrc_origin_of(const char *path);

/* Its sections as frames. Close the source even after failure. */
status mrc_source_open(const char *path, const struct mrc *mrc, struct frame_source *source);
/* Reads `count` sections from `first` on, as `type`: the file's own, or float32. */
status mrc_read(const char *path, const struct mrc *mrc, int64_t first, int64_t count,
                enum sample_type type, void *target);

/* What the header says of the values. */
struct mrc_statistics {
    double least, most, sum, squares;
};

#define MRC_NO_STATISTICS ((struct mrc_statistics){.least = INFINITY, .most = -INFINITY})
/* Adds the values to the statistics. Any thread may call. */
void mrc_tally(const float *values, int64_t count, struct mrc_statistics *statistics);
/* The same for any type. */
void mrc_tally_samples(enum sample_type type, const void *samples, int64_t count,
                       struct mrc_statistics *statistics);

/* What else a header says. */
struct mrc_contents {
    int64_t sizes[3];        /* the columns, rows and sections */
    int64_t volume_sections; /* of each volume, if there are several; 0 in a stack of images */
    enum sample_type type;
    double voxel[3];   /* Å, along x, y and z; 0 where unknown */
    const char *label; /* follows the program's name; may be NULL */
};

bool mrc_has_type(enum sample_type type);
/* An MRC2014 header for data that follow it directly. */
void mrc_fill_header(const struct mrc_contents *contents, const struct mrc_statistics *statistics,
                     unsigned char header[MRC_HEADER_BYTES]);
/* The same for square sections of float32. */
void mrc_make_header(int box, int64_t sections, bool is_map, double pixel_size,
                     const struct mrc_statistics *statistics,
                     unsigned char header[MRC_HEADER_BYTES]);
status mrc_write_header(int descriptor, const char *path, int box, int64_t sections, bool is_map,
                        double pixel_size, const struct mrc_statistics *statistics);

/* Writes a whole file of float32 sections, from its start. */
status mrc_write(int descriptor, const char *path, const float *values, int box, int64_t sections,
                 bool is_map, double pixel_size);

#endif
