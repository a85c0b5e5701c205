#include "run/particles/input/aberration_columns.h"

#include "io/text/star_read.h"
#include "particles/optics.h"

static struct zernike read_zernike(struct reading *reading, int64_t row, bool is_odd) {
    const struct field field = field_named(reading, is_odd ? "rlnOddZernike" : "rlnEvenZernike");
    struct zernike zernike = {0};
    struct phrase spare;
    const char *text = field_text(reading, &field, row, &spare);
    zernike.count = star_parse_list(text, zernike_most_terms(is_odd), zernike.coefficients);
    bool is_good = zernike.count >= 0;
    for (int i = 0; i < zernike.count; i++)
        is_good &= fabs(zernike.coefficients[i]) < 1e12;
    if (is_good)
        return zernike;
    field_refuse(reading, &field, row, "a list like [1.5,0,-2] with terms up to the ninth order");
    return (struct zernike){0};
}

/* Only the voltage and the spherical aberration, which a tilted beam needs. */
static struct microscope read_microscope(struct reading *reading, int64_t row, bool is_tilted) {
    static const char *const names[] = {"rlnVoltage", "rlnSphericalAberration"};
    enum { VOLTAGE, CS, COUNT };
    struct field fields[COUNT];
    fields_find(reading, names, COUNT, is_tilted ? COUNT : 0,
                "the beam tilt needs it, and --no-ctf does without", fields);
    const struct microscope microscope = {
        .voltage = field_value(reading, &fields[VOLTAGE], row, 300),
        .spherical_aberration = field_value(reading, &fields[CS], row, 0)};
    field_require(reading, microscope.voltage >= 1 && microscope.voltage <= 1e4, &fields[VOLTAGE],
                  row, "in kV");
    field_require(reading, fabs(microscope.spherical_aberration) < 1e7, &fields[CS], row, "in mm");
    return microscope;
}

/* True if the tilt took the place of a coma. */
static bool read_tilt(struct reading *reading, int64_t row, struct zernike *odd) {
    const struct field fields[2] = {field_named(reading, "rlnBeamTiltX"),
                                    field_named(reading, "rlnBeamTiltY")};
    if (!fields[0].column && !fields[1].column)
        return false;
    double tilt[2];
    for (int axis = 0; axis < 2; axis++) {
        tilt[axis] = field_value(reading, &fields[axis], row, 0);
        field_require(reading, fabs(tilt[axis]) < 1e4, &fields[axis], row, "in mrad");
    }
    const struct microscope microscope =
        read_microscope(reading, row, tilt[0] != 0 || tilt[1] != 0);
    return !reading->result && zernike_set_tilt(odd, tilt, &microscope);
}

void aberration_columns_read(struct reading *reading, const int64_t *first_rows) {
    struct particle_set *set = &reading->file->set;
    bool replaces_coma = false;
    for (int i = 0; i < set->group_count && !reading->result; i++) {
        struct optics_group *group = &set->groups[i];
        struct zernike odd = read_zernike(reading, first_rows[i], true);
        const struct zernike even = read_zernike(reading, first_rows[i], false);
        replaces_coma |= read_tilt(reading, first_rows[i], &odd);
        group->odd = aberration_from_zernike(&odd, true);
        group->even = aberration_from_zernike(&even, false);
        if (group->pixel_size == 0 && group->odd.order >= 0 && !reading->result)
            reading->result = fail_input("%s gives no pixel size, which its aberrations need; give "
                                         "--angpix",
                                         reading->file->path);
    }
    if (replaces_coma && !reading->result)
        log_warning(reading->observer,
                    "the fourth and fifth terms of rlnOddZernike are a second beam tilt; as in "
                    "RELION 3.1, rlnBeamTiltX and Y take their place");
}
