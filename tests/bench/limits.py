"""What the machine itself can do, in GB/s, measured without the program."""

import ctypes
import os
import time
from concurrent.futures import ThreadPoolExecutor

CORES = len(os.sched_getaffinity(0))
PIECE = 4 << 20


def rate_of(work, pieces_each):
    start = time.perf_counter()
    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(work, range(CORES)))
    return CORES * pieces_each * PIECE / 1e9 / (time.perf_counter() - start)


def read_rate(path):
    pieces = max(1, path.stat().st_size // PIECE // CORES)

    def work(thread):
        buffer = bytearray(PIECE)
        with path.open("rb", buffering=0) as file:
            for piece in range(pieces):
                os.preadv(file.fileno(), [buffer], (thread * pieces + piece) * PIECE)

    return rate_of(work, pieces)


def write_rate(folder, total, one_file=False):
    """pwrite and fsync on all cores, to a file each or all to one."""
    pieces, data = max(1, total // PIECE // CORES), os.urandom(PIECE)
    paths = [folder / f"limit{0 if one_file else thread}" for thread in range(CORES)]

    def work(thread):
        descriptor = os.open(paths[thread], os.O_WRONLY | os.O_CREAT)
        for piece in range(pieces):
            os.pwrite(descriptor, data, (piece + (thread * pieces if one_file else 0)) * PIECE)
        os.fsync(descriptor)
        os.close(descriptor)

    rate = rate_of(work, pieces)
    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(os.unlink, set(paths)))
    return rate


def link_rates():
    """Pinned copies to and from the first GPU, through NVIDIA's driver."""
    try:
        cuda = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return None
    size = ctypes.c_size_t(256 << 20)
    context, host, device = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_void_p()
    if (
        cuda.cuInit(0)
        or cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
        or cuda.cuCtxSetCurrent(context)
        or cuda.cuMemAllocHost_v2(ctypes.byref(host), size)
        or cuda.cuMemAlloc_v2(ctypes.byref(device), size)
    ):
        return None
    rates = []
    for target, source in ((device, host), (host, device)):
        cuda.cuMemcpy(target, source, size)
        start = time.perf_counter()
        for _ in range(8):
            cuda.cuMemcpy(target, source, size)
        rates.append(8 * size.value / 1e9 / (time.perf_counter() - start))
    return rates


if __name__ == "__main__":
    # In a process of its own, so that its CUDA context is gone before anything is timed.
    print(*(link_rates() or ()))
