/* Stands for the CUDA back end in a build without CUDA: there are no GPUs. */
#include "gpu/foreign.h"
#include "gpu/gpu.h"

static const char reason[] = "this recon_mpi was built without CUDA";

bool gpu_is_built(void) {
    return false;
}

int gpu_count(bool *faulty) {
    *faulty = false;
    status_set_message("%s", reason);
    return 0;
}

status gpu_open(int index, struct device **device) {
    *device = NULL;
    return fail_run("cannot use GPU %d: %s", index, reason);
}

struct gpu_choice gpu_get_choice(void) {
    return (struct gpu_choice){0};
}

void gpu_put_back_choice(struct gpu_choice choice) {
    (void)choice;
}

status gpu_holding(const void *pointer, int *index) {
    (void)pointer;
    *index = -1;
    return fail_input("%s", reason);
}

status gpu_wait_for_stream(int index, void *stream) {
    (void)stream;
    return fail_run("cannot use GPU %d: %s", index, reason);
}

status gpu_copy_now(int index, struct array target, struct array source) {
    (void)target, (void)source;
    return fail_run("cannot use GPU %d: %s", index, reason);
}
