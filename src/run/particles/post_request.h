/* What --mask and --sharpen ask for. No call is collective. */
#ifndef RUN_PARTICLES_POST_REQUEST_H
#define RUN_PARTICLES_POST_REQUEST_H

#include "io/particles/map_output.h"
#include "io/text/json.h"
#include "run/options/groups/particles.h"

struct post_request {
    bool masks, sharpens;
    const char *mask_path; /* NULL for an automatic mask */
    bool fits;             /* the B-factor */
    double b_factor;       /* Å², unless it is fitted */
    double fit_from;       /* Å */
    bool has_fit_from;     /* from the user */
    uint32_t seed;
    bool is_cropped, is_calibrated; /* the map, by --fourier-crop and by --angpix */
};

status post_request_parse(const struct particle_settings *settings, struct post_request *request);

/* Whether that map is to be written to this path. A mask that already lies there stays as it is. */
bool post_request_writes(const struct post_request *request, enum map_extra extra,
                         const char *path);
/* Adds the mask's file and the sharpened map's to the set of a map's MRC files. */
status post_request_name_files(const struct post_request *request, bool overwrite,
                               struct file_set *files);
/* For the report: the file that holds the mask or the sharpened `map`; null if it was not made. */
json_t *post_request_describe(const struct post_request *request, const struct file_set *files,
                              enum map_extra extra, const float *map);

/* Reads and checks the mask's file, and gives it on the map's grid. Free `*mask` even after
 * failure. */
status post_request_read_mask(struct observer *observer, const struct post_request *request,
                              const struct particle_set *set, int threads, float **mask);

#endif
