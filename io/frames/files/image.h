/* What the header of a TIFF, EDF or FITS file says, and the table that each such format fills in.
 * No call is collective, and any thread may make it. */
#ifndef IO_FRAMES_FILES_IMAGE_H
#define IO_FRAMES_FILES_IMAGE_H

#include "io/frames/raw_source.h"

enum { IMAGE_ANGLE_KEYS = 12, IMAGE_REMARK_SIZE = 160 };

/* Frames under one header: a page, a block or a cube. It has no pointers, so ranks can share it. */
struct image {
    struct raw_layout layout;        /* with a codec, only its shape, type and toggled bits count */
    enum codec codec;                /* CODEC_NONE if the frames can be read by rows */
    int64_t place;                   /* where the format finds the header again */
    bool has_orientation;            /* a tag turns or mirrors it */
    bool is_turned;                  /* and decoding applies that tag */
    uint64_t inverting_bits;         /* toggling them undoes MinIsWhite; 0 unless it is marked so */
    double angles[IMAGE_ANGLE_KEYS]; /* under each of image_angle_key's names; else NaN */
    double exposure;                 /* seconds; 0 where unknown */
    /* A clause on a tag that may change what the values mean, but is not applied; or empty. */
    char remark[IMAGE_REMARK_SIZE];
};

/* Those of one file. Zero it first, and free `list`. */
struct images {
    struct image *list;
    int64_t count;
};

struct image_format {
    const char *name;
    const char *endings[6];
    /* Adds the file's images. With `turns`, they are put upright as their tags say. */
    status (*describe)(const char *path, bool turns, struct images *images);
    /* One whole frame of an image that has a codec. */
    status (*decode)(const char *path, const struct image *image, int64_t frame, void *pixels);
};

/* By the name's ending; NULL if it is of no format. */
const struct image_format *image_format_of(const char *path);
/* The length of the name without that ending. */
size_t image_stem_length(const char *name);
/* Close the source even after failure. */
status image_source_open(const char *path, const struct image *image, struct frame_source *source);

/* For the formats. */

/* One with no angles. */
struct image image_blank(void);
/* Refuses an image that is empty, over the limits, or plain and longer than its file. */
status images_add(struct images *images, const struct image *image, const char *path,
                  int64_t file_bytes);
/* A name under which instruments record the sample's rotation. */
const char *image_angle_key(int index);
/* Keeps a header's value, if its key is one for the angle or the exposure. */
void image_note(struct image *image, const char *key, double value);

#endif
