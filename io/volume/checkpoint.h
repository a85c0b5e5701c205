/* <output>.checkpoint: a folder in which a solver or a map keeps its work, until the output is
 * published or begun afresh. Each file in it has a sealed head, and appears whole or not at all. */
#ifndef IO_VOLUME_CHECKPOINT_H
#define IO_VOLUME_CHECKPOINT_H

#include "io/file/paths.h"
#include "mpi/ranks.h"

/* Where the rest of a file begins. */
enum { CHECKPOINT_HEAD_BYTES = 65536 };

/* The folder, the file of the solver that is under way, and that of a finished solution. */
struct path checkpoint_folder(const char *output);
struct path checkpoint_of_solver(const char *output);
struct path checkpoint_of_solution(const char *output, int64_t number);
/* The file of a map's sums. */
struct path checkpoint_of_sums(const char *output);
/* The file of the last round of a refinement or an alignment. */
struct path checkpoint_of_round(const char *output);
/* Removes those files and, if nothing else is in it, the folder. */
void checkpoint_remove(const char *output);

/* The seconds to work until the next checkpoint, if saving one takes so long. */
double checkpoint_interval(double saving_seconds);
/* What saving so many bytes is expected to take, before it has been timed. */
double checkpoint_usual_seconds(int64_t bytes);

/* The name under which a file is written. */
struct path checkpoint_unfinished(const char *path);
/* Collective. Makes that file, for any rank to write into. */
status checkpoint_begin(const struct ranks *ranks, const char *path);
/* Collective. If all ranks have `written` their parts, the file gets rank 0's head and replaces
 * `path`. Else it is removed. */
status checkpoint_finish(const struct ranks *ranks, status written, const char *path,
                         const void *head, size_t head_bytes, bool sync);

enum checkpoint_state { CHECKPOINT_ABSENT, CHECKPOINT_DAMAGED, CHECKPOINT_WHOLE };

/* Collective. */
enum checkpoint_state checkpoint_read_head(const struct ranks *ranks, const char *path, void *head,
                                           size_t head_bytes);

#endif
