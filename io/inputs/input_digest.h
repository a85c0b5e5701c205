/* A few hashes that stand for the names, sizes and times of more files than a record should list.
 * No call is collective. */
#ifndef IO_INPUTS_INPUT_DIGEST_H
#define IO_INPUTS_INPUT_DIGEST_H

#include "io/file/name_list.h"
#include "io/text/json.h"

/* Of the files as they were when the job opened them; a new reference. */
json_t *input_digest_make(const struct name_list *files);
/* Fails unless the files, as they are now, are those of the digest. */
status input_digest_compare(const struct name_list *files, const json_t *recorded);

#endif
