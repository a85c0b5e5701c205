/* What a folder holds that may be part of a scan. Hidden names and our own outputs are left out. */
#ifndef IO_SCAN_FOLDER_FOLDER_LISTING_H
#define IO_SCAN_FOLDER_FOLDER_LISTING_H

#include "io/file/name_list.h"

/* Paths, in natural order. */
struct folder_listing {
    struct name_list frames, folders, texts;
};

/* Free it even after failure. */
status folder_listing_read(const char *folder, struct folder_listing *listing);
void folder_listing_free(struct folder_listing *listing);

/* True for a TIFF stack or a folder of slices that recon_mpi made. */
bool folder_is_our_output(const char *path);

#endif
