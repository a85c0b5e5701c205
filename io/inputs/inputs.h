/* The files that a job reads, with the main one first: so that none is written over, and so that a
 * batch can tell whether an output is still theirs. They are described as they were when the job
 * opened them (io/file/input_watch.h). No call is collective. */
#ifndef IO_INPUTS_INPUTS_H
#define IO_INPUTS_INPUTS_H

#include "io/file/name_list.h"
#include "io/text/json.h"

/* Passes over NULL, and what names no file. */
status inputs_add(struct name_list *inputs, const char *path);
bool inputs_hold(const struct name_list *inputs, const char *path);

/* A file's `path`, `bytes` and `modified`; a new reference. */
json_t *inputs_describe_file(const char *path);
/* Those, the main file's `nanoseconds` and a `sample` of its bytes, and the same of the
 * `other_files`, of which the first few and the largest are sampled; a new reference. Of hundreds
 * of files only those are listed, and a `digest` stands for all. */
json_t *inputs_fingerprint(const struct name_list *inputs);

#endif
