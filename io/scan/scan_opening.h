/* A scan while it is being opened: what its layout found, which the steps in steps/ turn into a
 * scan_file, letting the user's options win. */
#ifndef IO_SCAN_SCAN_OPENING_H
#define IO_SCAN_SCAN_OPENING_H

#include "io/frames/files/frame_files.h"
#include "io/frames/files/series.h"
#include "io/frames/files/shared_headers.h"
#include "io/hdf5/h5.h"
#include "io/scan/scan_file.h"

/* Where a file's pixel size holds. Behind a lens it may or may not be magnified by the beam too. */
enum pixel_place { PIXEL_AT_DETECTOR, PIXEL_BEHIND_OPTICS, PIXEL_AT_SAMPLE };

/* The TIFF, EDF or FITS files of one role. */
struct role_files {
    struct frame_files files; /* in the order of their frames */
    char label[ORIGIN_SIZE];  /* for messages */
    int64_t *taken_at; /* for each file of flats, the projections before it, ascending; or NULL */
};

void role_files_free(struct role_files *role);

struct scan_opening {
    hid_t handle; /* invalid unless the scan is an HDF5 file; every item is then absent */
    const struct scan_request *request;
    struct scan_request completed_request; /* the user's, with what a scanner's description adds */
    struct scan_file *file;
    const struct scan_layout *layout; /* NULL until one has recognised the file */

    bool is_for_copy; /* the scan is only converted, so it may lack flats and angles */

    struct role_files files[ROLE_COUNT];
    struct series_order order; /* of the projections' files, if their names gave it */
    bool has_gap;              /* in their numbers, which the user's list of angles allows for */
    struct shared_headers *headers; /* NULL unless the ranks open the scan together */
    struct name_list other_logs;    /* text files that may hold angles, though not so named */
    char angle_log[ORIGIN_SIZE];    /* a text file of angles that belongs to the scan */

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
    int64_t summed_darks;      /* the exposures that a lone dark adds up; 0 if not recorded */
    int64_t planned_angles;    /* 0 if not recorded */

    /* What options or records have settled of the geometry; other records of it are passed over. */
    struct {
        bool shifts, heights, tilts, central_row;
    } knows;

    int64_t angle_count; /* of file->scan.angles, which a layout may fill in itself */
    int64_t key_count;
};

static inline bool scan_has_files(const struct scan_opening *opening, enum frame_role role) {
    return opening->files[role].files.names.count > 0;
}

/* A dataset that is given as [FILE::]PATH. Close it even after failure. */
struct place {
    hid_t handle;
    const char *path, *name;
    char *own_path; /* of another file than the scan's */
};

status place_open(struct scan_opening *opening, const char *text, struct place *place);
void place_close(struct place *place);

/* True if the user's option names a dataset for the role, rather than files or a level. */
bool scan_names_dataset(const struct scan_opening *opening, enum frame_role role);

#endif
