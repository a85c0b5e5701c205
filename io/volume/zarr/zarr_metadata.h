/* The JSON files of an OME-Zarr store: one for the group, with the pyramid and our record, and one
 * for each level's array. In 0.4 each is two files. No call is collective. */
#ifndef IO_VOLUME_ZARR_ZARR_METADATA_H
#define IO_VOLUME_ZARR_ZARR_METADATA_H

#include "io/text/json.h"
#include "io/volume/zarr/zarr_array.h"

/* `folder` is the store, opened. `checksums` are those of the level's slices; those of level 0 are
 * left to the record. */
status zarr_array_save(const struct zarr_array *array, int folder, const uint64_t *checksums,
                       bool sync);
/* Gives the checksums that were saved, unless that is NULL. It fails with STATUS_BAD_INPUT if the
 * description is lost, and with STATUS_FAILED if it is of another array. */
status zarr_array_load(const struct zarr_array *array, uint64_t *checksums);

/* `full` is level 0. A viewer is to show the stored values from window[0] to window[1]. It takes
 * over the record. */
status zarr_group_save(const struct zarr_array *full, int folder, const double window[2],
                       json_t *record, bool sync);
/* Our record, as a new reference. */
status zarr_group_load_record(const char *store, json_t **record);
/* Gives the version and the coding of `full`, whose `store` is set, and the number of levels. */
status zarr_group_load(struct zarr_array *full, int *levels);

#endif
