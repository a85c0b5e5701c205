/* What the words in the name of a file or folder say about its frames. */
#ifndef IO_SCAN_FOLDER_FRAME_NAMES_H
#define IO_SCAN_FOLDER_FRAME_NAMES_H

#include "core/data/scan.h"

struct name_meaning {
    enum frame_role role;  /* ROLE_PROJECTION unless it speaks of flats or darks */
    bool is_late;          /* taken after the scan */
    bool is_early;         /* or before it */
    bool is_mean;          /* made from other flats or darks */
    bool is_derived;       /* a thumbnail, a slice, or the like */
    bool says_projections; /* as "proj" and "raw" do */
    bool says_sinograms;
    bool says_calibration; /* of flats and darks alike */
    bool says_angles;
    uint64_t other_words;  /* a hash of the words that mean nothing here; 0 if it has none */
    uint64_t settings;     /* a hash of such as 20ms and 30keV, unless the projections have them */
    bool is_of_other_scan; /* as scan2_flat is beside scan1 */
};

/* `own` names the projections, whose words mean nothing: white_oak_dark is a dark of white_oak. It
 * may be empty. Neither name has an ending. */
struct name_meaning name_meaning_of(const char *name, const char *own);
/* The same for a path's last name, less the ending of a frame's format. */
struct name_meaning path_meaning_of(const char *path, const char *own);

#endif
