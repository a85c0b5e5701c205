#include "gpu/foreign.h"

#include "gpu/runtime/arrays.cuh"
#include "gpu/runtime/check.cuh"

#include <cuda.h>
#include <dlfcn.h>

// The runtime could put a choice back only by starting a context, so this asks the driver itself.
template <typename Argument> static void call_loaded_driver(const char *name, Argument argument) {
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    if (!driver)
        return;
    reinterpret_cast<CUresult (*)(Argument)>(dlsym(driver, name))(argument);
    dlclose(driver);
}

gpu_choice gpu_get_choice(void) {
    CUcontext context = nullptr;
    CUdevice index = 0;
    call_loaded_driver("cuCtxGetCurrent", &context);
    if (context)
        call_loaded_driver("cuCtxGetDevice", &index);
    return {.context = context, .index = index};
}

void gpu_put_back_choice(gpu_choice choice) {
    call_loaded_driver("cuCtxSetCurrent", static_cast<CUcontext>(choice.context));
}

status gpu_holding(const void *pointer, int *index) {
    cudaPointerAttributes where = {};
    const cudaError_t error = cudaPointerGetAttributes(&where, pointer);
    cudaGetLastError();
    if (error != cudaSuccess)
        return fail_input("no GPU can be used: %s", cudaGetErrorString(error));
    if (where.type != cudaMemoryTypeDevice && where.type != cudaMemoryTypeManaged)
        return fail_input("no GPU holds that memory");
    *index = where.device;
    return STATUS_OK;
}

status gpu_wait_for_stream(int index, void *stream) {
    cudaError_t error = cudaSetDevice(index);
    if (error == cudaSuccess)
        error = cudaStreamSynchronize(static_cast<cudaStream_t>(stream));
    return cuda_check(error, "finishing the work on the caller's stream");
}

status gpu_copy_now(int index, array target, array source) {
    cudaError_t error = cudaSetDevice(index);
    if (error == cudaSuccess) {
        queue_copy(cudaStreamPerThread, array_part(target, source.box), source);
        error = cudaGetLastError();
    }
    if (error == cudaSuccess)
        error = cudaStreamSynchronize(cudaStreamPerThread);
    return cuda_check(error, "copying");
}
