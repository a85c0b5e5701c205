/* Opens a tomographic scan from any kind of input. */
#ifndef IO_SCAN_SCAN_OPEN_H
#define IO_SCAN_SCAN_OPEN_H

#include "core/request/scan_request.h"
#include "io/scan/scan_file.h"
#include "mpi/ranks.h"

/* Opens and checks a scan, and warns of what it had to assume. Every rank opens the file for
 * itself: the MPI-IO driver cannot read virtual datasets. Close it even after failure. */
status scan_file_open(struct observer *observer, const char *path,
                      const struct scan_request *request, struct scan_file *file);

/* The same for a look at the projections: the scan may lack flats. */
status scan_file_open_bare(struct observer *observer, const char *path,
                           const struct scan_request *request, struct scan_file *file);

/* Collective. As scan_file_open, but only rank 0 reads the headers of frames in files. */
status scan_file_open_together(struct observer *observer, const struct ranks *ranks,
                               const char *path, const struct scan_request *request,
                               struct scan_file *file);
/* Collective. For a copy of frames in files: it has no geometry, and may lack flats and angles. */
status scan_file_open_stored(struct observer *observer, const struct ranks *ranks, const char *path,
                             const struct scan_request *request, struct scan_file *file);

#endif
