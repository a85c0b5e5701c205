#include "gpu/tomo/passes.cuh"

#include "gpu/runtime/device.cuh"
#include "gpu/tomo/cone.cuh"
#include "gpu/tomo/direct.cuh"
#include "gpu/tomo/integral.cuh"

constexpr int block_threads = 256;
constexpr int most_grid_frames = 65535;

template <typename Pass, int (*formula)(const Pass *, int, int, int)>
__global__ void __launch_bounds__(block_threads)
    pass_kernel(const __grid_constant__ Pass pass, grid over, int first_frame,
                unsigned blocks_across, unsigned long long *counts) {
    const int x = blockIdx.x % blocks_across * blockDim.x + threadIdx.x;
    const int y = blockIdx.x / blocks_across * blockDim.y + threadIdx.y;
    if (x >= over.columns || y >= over.rows)
        return;
    const int counter = formula(&pass, x, y, first_frame + blockIdx.y);
    if (counter == COUNT_NOTHING)
        return;
    const unsigned alike = __match_any_sync(__activemask(), counter);
    if (threadIdx.x % warp_size == __ffs(alike) - 1U)
        atomicAdd(&counts[counter], __popc(alike));
}

template <typename Pass, int (*formula)(const Pass *, int, int, int)>
static void run_pass(device *base, const Pass *pass, grid over) {
    const gpu_device *gpu = gpu_of(base);
    // Rows of a block share what their windows read.
    const int height = over.rows >= 4 ? 4 : 1;
    const dim3 block(block_threads / height, height);
    const unsigned across = divide_up(over.columns, block.x);
    for (int first = 0; first < over.frames && grid_size(over) > 0; first += most_grid_frames) {
        const dim3 blocks(across * divide_up(over.rows, height),
                          smaller(most_grid_frames, over.frames - first));
        pass_kernel<Pass, formula>
            <<<blocks, block, 0, gpu->compute>>>(*pass, over, first, across, gpu->counts);
    }
}

static status begin(device *base) {
    gpu_device *gpu = gpu_of(base);
    gpu->pass_timer.marks = 0;
    const status result = gpu_select(gpu);
    if (result != STATUS_OK)
        return result;
    cudaMemsetAsync(gpu->counts, 0, COUNTERS * sizeof *gpu->counts, gpu->compute);
    return event_timer_mark(&gpu->pass_timer, gpu->compute, 0);
}

static status finish(device *base, double *seconds, int64_t counts[COUNTERS]) {
    gpu_device *gpu = gpu_of(base);
    unsigned long long found[COUNTERS] = {};
    status result = event_timer_mark(&gpu->pass_timer, gpu->compute, 0);
    if (result == STATUS_OK)
        result = event_timer_collect(&gpu->pass_timer, seconds, "computing");
    if (result == STATUS_OK)
        result = gpu_fetch(gpu, found, gpu->counts, COUNTERS);
    for (int counter = 0; counter < COUNTERS; counter++)
        counts[counter] += static_cast<int64_t>(found[counter]);
    return result;
}

#define NAME_PASS(name) .name = run_pass<name##_pass, name##_at>,

const passes gpu_passes = {EACH_PASS(NAME_PASS).begin = begin, .finish = finish,
                           .integrate = launch_integral, .project_cone = launch_cone,
                           .project_direct = launch_direct};
