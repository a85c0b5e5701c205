"""What the machine itself can do, in GB/s, measured without the program."""

import ctypes
import os
import re
import subprocess
import sys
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


def link_rates(program):
    """Pinned copies to and from the GPU, through the CUDA runtime that the program uses."""
    libraries = subprocess.run(["ldd", program], capture_output=True, text=True, check=True).stdout
    found = re.search(r"libcudart\S* => (\S+)", libraries)
    if not found:
        return None
    cuda, size = ctypes.CDLL(found[1]), ctypes.c_size_t(256 << 20)
    host, device = ctypes.c_void_p(), ctypes.c_void_p()
    if cuda.cudaMallocHost(ctypes.byref(host), size) or cuda.cudaMalloc(ctypes.byref(device), size):
        return None
    rates = []
    for target, source, direction in ((device, host, 1), (host, device, 2)):
        cuda.cudaMemcpy(target, source, size, direction)
        start = time.perf_counter()
        for _ in range(8):
            cuda.cudaMemcpy(target, source, size, direction)
        rates.append(8 * size.value / 1e9 / (time.perf_counter() - start))
    return rates


if __name__ == "__main__":
    # In a process of its own, so that its CUDA context is gone before anything is timed.
    print(*(link_rates(sys.argv[1]) or ()))
