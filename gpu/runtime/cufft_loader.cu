#include "gpu/runtime/cufft_loader.cuh"

#include <cuda_runtime.h>
#include <cufft.h>
#include <dlfcn.h>
#include <stdio.h>

struct cufft_library {
    void *handle; // it is never closed
    char error[512];
};

static cufft_library open_library() {
    char name[32];
    snprintf(name, sizeof name, "libcufft.so.%d", CUFFT_VER_MAJOR);
    cufft_library library = {.handle = dlopen(name, RTLD_NOW | RTLD_LOCAL), .error = ""};
    if (!library.handle)
        snprintf(library.error, sizeof library.error, "%s", dlerror());
    return library;
}

static const cufft_library &loaded_library() {
    static const cufft_library library = open_library();
    return library;
}

status cufft_load() {
    if (loaded_library().handle)
        return STATUS_OK;
    return fail_run("cuFFT is missing (%s). Load the module of CUDA %d, or add its folder to "
                    "LD_LIBRARY_PATH; --backend cpu runs without it",
                    loaded_library().error, CUDART_VERSION / 1000);
}

template <typename Function, typename... Arguments>
static cufftResult call(const char *name, Arguments... arguments) {
    Function *function = reinterpret_cast<Function *>(dlsym(loaded_library().handle, name));
    return function ? function(arguments...) : CUFFT_SETUP_FAILED;
}

#define CALL(name, ...) call<decltype(name)>(#name, __VA_ARGS__)

cufftResult cufftCreate(cufftHandle *plan) {
    return CALL(cufftCreate, plan);
}

cufftResult cufftDestroy(cufftHandle plan) {
    return CALL(cufftDestroy, plan);
}

cufftResult cufftSetAutoAllocation(cufftHandle plan, int allocates) {
    return CALL(cufftSetAutoAllocation, plan, allocates);
}

cufftResult cufftSetStream(cufftHandle plan, cudaStream_t stream) {
    return CALL(cufftSetStream, plan, stream);
}

cufftResult cufftSetWorkArea(cufftHandle plan, void *workspace) {
    return CALL(cufftSetWorkArea, plan, workspace);
}

cufftResult cufftMakePlanMany64(cufftHandle plan, int rank, long long *lengths,
                                long long *input_shape, long long input_stride,
                                long long input_distance, long long *output_shape,
                                long long output_stride, long long output_distance, cufftType type,
                                long long batch, size_t *workspace_bytes) {
    return CALL(cufftMakePlanMany64, plan, rank, lengths, input_shape, input_stride, input_distance,
                output_shape, output_stride, output_distance, type, batch, workspace_bytes);
}

cufftResult cufftExecC2C(cufftHandle plan, cufftComplex *from, cufftComplex *to, int direction) {
    return CALL(cufftExecC2C, plan, from, to, direction);
}

cufftResult cufftExecR2C(cufftHandle plan, cufftReal *from, cufftComplex *to) {
    return CALL(cufftExecR2C, plan, from, to);
}

cufftResult cufftExecC2R(cufftHandle plan, cufftComplex *from, cufftReal *to) {
    return CALL(cufftExecC2R, plan, from, to);
}
