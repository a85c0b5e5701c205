// A block takes whole lines in turn, and leaves its own totals. The host adds those in order, so
// every run gives the same bits. The formulas are bound by memory.
#include "gpu/solve/formulas.cuh"

#include "gpu/runtime/device.cuh"

constexpr int block_warps = 8, block_threads = block_warps * warp_size;
// Enough to keep the memory busy. Turing holds only 1024 threads on a multiprocessor.
#if __CUDA_ARCH__ == 750
constexpr int resident_blocks = 4;
#else
constexpr int resident_blocks = 5;
#endif

template <typename Formula, terms (*function)(const Formula *, element)>
__global__ void __launch_bounds__(block_threads, resident_blocks)
    formula_kernel(const __grid_constant__ Formula formula, space_piece own, int64_t lines,
                   double2 *block_totals) {
    __shared__ double2 warp_totals[block_warps];
    double2 sum = make_double2(0, 0);
    for (int64_t line = blockIdx.x; line < lines; line += gridDim.x) {
        const element start = element_in_line(own, line);
        terms along = {};
        for (int column = threadIdx.x; column < start.columns; column += block_threads) {
            const terms more = function(&formula, element_in_column(start, column));
            along.first += more.first;
            along.second += more.second;
        }
        sum.x += along.first;
        sum.y += along.second;
    }
    sum = make_double2(warp_sum(sum.x), warp_sum(sum.y));
    if (threadIdx.x % warp_size == 0)
        warp_totals[threadIdx.x / warp_size] = sum;
    __syncthreads();
    if (threadIdx.x > 0)
        return;
    for (int warp = 1; warp < block_warps; warp++)
        sum = make_double2(sum.x + warp_totals[warp].x, sum.y + warp_totals[warp].y);
    block_totals[blockIdx.x] = sum;
}

template <typename Formula, terms (*function)(const Formula *, element)>
static status run_formula(device *base, const void *formula, space_piece own, totals *all) {
    gpu_device *gpu = gpu_of(base);
    const int64_t lines = range_length(own.box.frames) * range_length(own.box.rows);
    const int blocks = smaller(lines, formula_blocks);
    status result = gpu_select(gpu);
    if (result != STATUS_OK || blocks == 0)
        return result;
    formula_kernel<Formula, function><<<blocks, block_threads, 0, gpu->compute>>>(
        *static_cast<const Formula *>(formula), own, lines, gpu->block_totals);
    double2 found[formula_blocks];
    result = gpu_fetch(gpu, found, gpu->block_totals, blocks);
    for (int block = 0; block < blocks && result == STATUS_OK; block++) {
        all->first += found[block].x;
        all->second += found[block].y;
    }
    return result;
}

#define NAME_RUNNER(name) .name = run_formula<name##_formula, name##_at>,

const formulas gpu_formulas = {EACH_FORMULA(NAME_RUNNER)};
