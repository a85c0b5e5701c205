#include "run/particles/input/ctf_columns.h"

#include "core/observer.h"
#include "particles/ctf.h"

/* The rows whose CTF is far from any microscope's: in other units, or left at 0 by a failed fit. */
struct odd_ctfs {
    int64_t count, first_row;
    struct microscope first;
};

static void note_odd_ctf(struct odd_ctfs *odd, const struct microscope *microscope, int64_t row) {
    const double least_defocus = 100;  /* Å */
    const double most_aberration = 20; /* mm */
    if (fmin(microscope->defocus_u, microscope->defocus_v) >= least_defocus &&
        fabs(microscope->spherical_aberration) <= most_aberration)
        return;
    if (odd->count++ == 0) {
        odd->first_row = row;
        odd->first = *microscope;
    }
}

static void warn_of_odd_ctfs(const struct reading *reading, const struct odd_ctfs *odd) {
    if (odd->count == 0 || reading->result)
        return;
    log_warning(reading->observer,
                "the CTF of %s is unlikely: row %lld has a defocus of %g and %g Å, and a spherical "
                "aberration of %g mm. Check those units, and that underfocus is positive",
                text_counted(odd->count, "particle").text,
                particle_file_row(reading->file, odd->first_row), odd->first.defocus_u,
                odd->first.defocus_v, odd->first.spherical_aberration);
}

void ctf_columns_read(struct reading *reading) {
    static const char *const names[] = {"rlnDefocusU",
                                        "rlnDefocusV",
                                        "rlnDefocusAngle",
                                        "rlnVoltage",
                                        "rlnSphericalAberration",
                                        "rlnAmplitudeContrast",
                                        "rlnPhaseShift",
                                        "rlnCtfBfactor",
                                        "rlnCtfScalefactor",
                                        "rlnCtfDataAreCtfPremultiplied",
                                        "rlnCtfDataArePhaseFlipped"};
    enum {
        DEFOCUS_U,
        DEFOCUS_V,
        ANGLE,
        VOLTAGE,
        ABERRATION,
        CONTRAST,
        PHASE,
        B_FACTOR,
        SCALE,
        PREMULTIPLIED,
        FLIPPED,
        COUNT,
        REQUIRED = PHASE
    };
    struct particle_set *set = &reading->file->set;
    struct field fields[COUNT];
    fields_find(reading, names, COUNT, REQUIRED, "the CTF needs it, and --no-ctf does without",
                fields);
    if (!reading->result && set->pixel_size == 0)
        reading->result = fail_input("%s gives no pixel size, which the CTF needs; give --angpix",
                                     reading->file->path);
    struct odd_ctfs odd = {0};
    for (int64_t row = 0; row < set->count && !reading->result; row++) {
        double values[COUNT];
        for (int i = 0; i < COUNT; i++) {
            values[i] = field_value(reading, &fields[i], row, i == SCALE);
            field_require(reading, fabs(values[i]) < 1e7, &fields[i], row, "under 10 million");
        }
        field_require(reading, values[VOLTAGE] >= 1 && values[VOLTAGE] <= 1e4, &fields[VOLTAGE],
                      row, "in kV");
        field_require(reading, fabs(values[CONTRAST]) <= 1, &fields[CONTRAST], row,
                      "a fraction of 1");
        const struct microscope microscope = {.defocus_u = values[DEFOCUS_U],
                                              .defocus_v = values[DEFOCUS_V],
                                              .defocus_angle = values[ANGLE],
                                              .voltage = values[VOLTAGE],
                                              .spherical_aberration = values[ABERRATION],
                                              .amplitude_contrast = values[CONTRAST],
                                              .phase_shift = values[PHASE],
                                              .b_factor = values[B_FACTOR],
                                              .scale = values[SCALE]};
        note_odd_ctf(&odd, &microscope, row);
        struct ctf *ctf = &set->particles[row].ctf;
        *ctf = ctf_from_microscope(&microscope, set->box * set->pixel_size);
        field_require(reading, ctf->damping * (float)(set->box * set->box) < 80, &fields[B_FACTOR],
                      row, "less negative");
        if (values[PREMULTIPLIED] != 0)
            ctf->state = CTF_PREMULTIPLIED;
        else if (values[FLIPPED] != 0 || reading->settings->phase_flipped)
            ctf->state = CTF_PHASE_FLIPPED;
    }
    warn_of_odd_ctfs(reading, &odd);
}
