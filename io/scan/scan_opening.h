/* A scan while it is being opened: what its layout found, which the steps in steps/ turn into a
 * scan_file, letting the user's options win. */
#ifndef IO_SCAN_SCAN_OPENING_H
#define IO_SCAN_SCAN_OPENING_H

#include "io/hdf5/h5.h"
#include "io/scan/scan_file.h"

/* Where a file's pixel size holds. Behind a lens it may or may not be magnified by the beam too. */
enum pixel_place { PIXEL_AT_DETECTOR, PIXEL_BEHIND_OPTICS, PIXEL_AT_SAMPLE };

struct scan_opening {
    hid_t handle;
    const struct scan_request *request;
    struct scan_file *file;
    const struct scan_layout *layout; /* NULL until one has recognised the file */

    /* Datasets that the layout found; empty where it found none. */
    char frames[ROLE_COUNT][ORIGIN_SIZE], late_flats[ORIGIN_SIZE];
    char image_key[ORIGIN_SIZE], theta[ORIGIN_SIZE];
    char lost_theta[ORIGIN_SIZE];   /* a dangling link that may have led to the angles */
    double first_angle, angle_step; /* degrees, for lack of theta; no step if unknown */
    int64_t flats_at_each_end;      /* if one dataset has those from before and after the scan */

    char detector[ORIGIN_SIZE];    /* the NeXus group that describes the frames */
    char propagation[ORIGIN_SIZE]; /* the distance that belongs with the pixel at the sample */
    char quantities[QUANTITY_COUNT][ORIGIN_SIZE]; /* the datasets that they were read from */
    double stored[QUANTITY_COUNT]; /* their numbers there, even if the unit is unclear */
    enum pixel_place pixel_place;
    double pixel_aspect;       /* height over width; 0 unless the file says that it is not square */
    double levels[ROLE_COUNT]; /* recorded in place of flats or darks; else 0 */
    int64_t planned_angles;    /* 0 if not recorded */

    /* What options or records have settled of the geometry; other records of it are passed over. */
    struct {
        bool shifts, heights, tilts, central_row;
    } knows;

    int64_t angle_count; /* of file->scan.angles, which a layout may fill in itself */
    int64_t key_count;
};

/* A dataset that is given as [FILE::]PATH. Close it even after failure. */
struct place {
    hid_t handle;
    const char *path, *name;
    char *own_path; /* of another file than the scan's */
};

status place_open(struct scan_opening *opening, const char *text, struct place *place);
void place_close(struct place *place);

/* True if the user's option names a dataset for the role, rather than TIFF files or a level. */
bool scan_names_dataset(const struct scan_opening *opening, enum frame_role role);

#endif
