#include "io/volume/checkpoint.h"

#include "io/file/files.h"

#include <stdio.h>

#define PREFIX "recon_mpi-"

struct path checkpoint_folder(const char *output) {
    return path_with_ending(output, ".checkpoint");
}

struct path checkpoint_of_solver(const char *output) {
    return path_with_ending(output, ".checkpoint/" PREFIX "solver");
}

struct path checkpoint_of_solution(const char *output, int64_t number) {
    char ending[64];
    snprintf(ending, sizeof ending, ".checkpoint/" PREFIX "solution-%lld", (long long)number);
    return path_with_ending(output, ending);
}

void checkpoint_remove(const char *output) {
    folder_remove(checkpoint_folder(output).text, PREFIX, "");
}
