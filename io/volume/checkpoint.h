/* <output>.checkpoint: a folder in which a solver keeps its work, until the output is published or
 * begun afresh. No call is collective. */
#ifndef IO_VOLUME_CHECKPOINT_H
#define IO_VOLUME_CHECKPOINT_H

#include "io/file/paths.h"

/* The folder, the file of the solver that is under way, and that of a finished solution. */
struct path checkpoint_folder(const char *output);
struct path checkpoint_of_solver(const char *output);
struct path checkpoint_of_solution(const char *output, int64_t number);
/* Removes those files and, if nothing else is in it, the folder. */
void checkpoint_remove(const char *output);

#endif
