#include "io/scan/layouts/nexus_fields.h"

#include "core/text.h"
#include "io/file/files.h"
#include "io/hdf5/h5_items.h"
#include "io/hdf5/h5_read.h"
#include "io/scan/layouts/entries.h"
#include "io/scan/scan_items.h"
#include "io/scan/scan_quantities.h"

#include <stdlib.h>
#include <strings.h>

void nexus_read_quantities(struct scan_opening *opening, const char *entry, const char *detector) {
    /* Never source/energy, which is the storage ring's. */
    static const char *const energies[] = {
        "beam/incident_energy", "instrument/beam/incident_energy", "sample/beam/incident_energy",
        "instrument/monochromator/energy", "monochromator/energy"};
    const struct h5_name sample = name_in(entry, "sample");
    const struct h5_name sample_pixel = name_in(sample.text, "x_pixel_size");
    double stored = 0;
    text_append(opening->detector, ORIGIN_SIZE, "%s", detector);
    scan_look_for(opening, sample.text, "propagation_distance", opening->propagation);
    if (scan_read_number(opening->handle, name_in(detector, "saturation_value").text, NULL,
                         &stored) &&
        stored > 0)
        opening->file->scan.saturation = (float)stored;
    if (scan_read_number(opening->handle, sample_pixel.text, NULL, &stored) && stored > 0)
        opening->pixel_place = PIXEL_AT_SAMPLE;
    scan_read_aspect(opening, sample.text, "x_pixel_size", "y_pixel_size");
    scan_read_aspect(opening, detector, "x_pixel_size", "y_pixel_size");
    scan_read_quantity(opening, QUANTITY_PIXEL_SIZE, sample_pixel.text, NULL, NULL);
    scan_read_quantity(opening, QUANTITY_PIXEL_SIZE, name_in(detector, "x_pixel_size").text, NULL,
                       NULL);
    scan_read_quantity(opening, QUANTITY_DISTANCE, name_in(detector, "distance").text, NULL, NULL);
    scan_read_quantity(opening, QUANTITY_SOURCE, name_in(entry, "instrument/source/distance").text,
                       NULL, NULL);
    for (size_t i = 0; i < COUNT_OF(energies); i++)
        scan_read_quantity(opening, QUANTITY_ENERGY, name_in(entry, energies[i]).text, NULL, NULL);
}

struct h5_name nexus_detector_of(hid_t handle, const char *name) {
    const struct h5_name group = name_above(name);
    /* An entry's group `data` only links to its detector's frames. */
    const struct h5_name detector = name_in(name_above(group.text).text, "instrument/detector");
    const bool is_link =
        strcmp(path_name(group.text), "data") == 0 && h5_has_link(handle, detector.text);
    return is_link ? detector : group;
}

bool nexus_has_esrf_axes(hid_t handle, const char *entry) {
    char *axes = h5_read_text(handle, entry, "NeXus_Coordinate_System");
    double version = 0;
    const bool is_old = scan_read_number(handle, entry, "version", &version) && version < 1.999;
    const bool has = axes ? strcasecmp(axes, "ESRF") == 0 : is_old;
    free(axes);
    return has;
}

struct nexus_axes nexus_axes_of(hid_t handle, const char *entry) {
    if (nexus_has_esrf_axes(handle, entry))
        return (struct nexus_axes){.beam = 0, .across = 1, .up = 2, .are_stated = true};
    char *system = h5_read_text(handle, entry, "NeXus_Coordinate_System");
    double version = 0;
    const bool are_stated = system || scan_read_number(handle, entry, "version", &version);
    free(system);
    return (struct nexus_axes){.across = 0, .up = 1, .beam = 2, .are_stated = are_stated};
}
