/* Whether the files that a job would read now are those of which a record tells
 * (io/inputs/inputs.h). Files are known by size, time and sampled bytes, and not by name, so an
 * archive may move. In each call, `recorded` is the record's `input`. No call is collective. */
#ifndef IO_INPUTS_INPUT_MATCH_H
#define IO_INPUTS_INPUT_MATCH_H

#include "io/file/name_list.h"
#include "io/text/json.h"

enum likeness {
    FILE_DIFFERS,
    FILE_IS_COPY, /* all agrees but its time; two folders are never more alike than that */
    FILE_IS_SAME
};

/* Of the main file: its path, "" if that is not known, and whether its bytes were sampled. */
const char *inputs_recorded_path(const json_t *recorded);
bool inputs_is_sampled(const json_t *recorded);

enum likeness inputs_match_main(const char *path, const json_t *recorded);
/* The same for the best match of the largest recorded file, which holds the frames or images. If
 * the record has no sample of that, a copy is only a file of its size, and `*is_sampled` false. */
enum likeness inputs_match_largest(const struct name_list *files, const json_t *recorded,
                                   bool *is_sampled);

/* Fails, naming a file, unless these are the recorded ones. A record by another version may list
 * fewer, or in another order. */
status inputs_compare(const struct name_list *files, const json_t *recorded, bool is_own_version);
/* For an input that cannot be opened: fails if it, or a file at one of the other recorded paths, is
 * there and has changed. */
status inputs_compare_remains(const char *path, const json_t *recorded);
/* True if a recorded TIFF, EDF or FITS file is still there. If none is, the frames were cleared
 * away rather than changed. */
bool inputs_have_frames_left(const json_t *recorded);

#endif
