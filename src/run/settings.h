/* What the user asked for. The option table in cli/options.c fills it in. */
#ifndef RUN_SETTINGS_H
#define RUN_SETTINGS_H

#include "io/json.h"
#include "io/scan_file.h"
#include "io/volume_output.h"

enum wide_mode { WIDE_AUTO, WIDE_ON, WIDE_OFF };
enum output_type { OUTPUT_FLOAT32, OUTPUT_FLOAT16 };

struct phantom_settings {
    int64_t size, shape[3];
    int object, type;
    bool noise;
    double photons;
    int64_t seed, flats, darks;
    int64_t particles, box; /* no particles: a scan */
    double snr, max_shift;
};

struct align_settings {
    const char *references, *map;
    double max_shift, angular_step;
    double lowpass;     /* Å; 0 if not given */
    struct range radii; /* both ends included; 0 for the default */
    bool half_circle, mirror;
    int64_t iterations;
};

struct particle_settings {
    const char *symmetry;
    double angpix; /* 0: the table's */
    bool ctf, phase_flipped;
    int64_t seed;
};

/* An int holds the enum that is named beside it. */
struct settings {
    struct scan_request scan;
    struct output_request output;
    struct phantom_settings phantom;
    struct particle_settings particles;
    struct align_settings align;

    double center; /* NAN: find it */
    int filter;    /* filter */
    int algorithm; /* algorithm */
    int wide;      /* wide_mode */
    int dtype;     /* output_type */

    int backend;     /* backend_choice */
    int64_t memory;  /* bytes for each rank; 0: from the node's */
    int64_t threads; /* for each rank; 0: its share of the cores */
    const char *scratch, *config, *report;
    bool preview, quiet, json, help, version;

    /* For the record. Both map long option names to their text. */
    const char *command;
    json_t *asked;     /* the options that were given */
    json_t *effective; /* those and the defaults */
};

static inline enum sample_type settings_output_type(const struct settings *settings) {
    return settings->dtype == OUTPUT_FLOAT16 ? SAMPLE_FLOAT16 : SAMPLE_FLOAT32;
}

#endif
