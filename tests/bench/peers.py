"""The programs that we are timed against."""

import shutil
import subprocess
import sys
import time

import numpy as np

# Chunk, readers, writers. Each is tried once, and the quickest counts.
TOMOCUPY_SETTINGS = [(16, 8, 16), (8, 8, 16), (32, 8, 16)]

# tomocupy's own filter and log-polar back-projection on sinograms that are already on the GPU.
# Its flat correction and padding are left out, in its favour; ours are counted.
TOMOCUPY_KERNELS = """
import sys, cupy as cp
from tomocupy.reconstruction.fbp_filter import FBPFilter
from tomocupy.reconstruction.lprec import LpRec
n, chunk = int(sys.argv[1]), 16
theta = cp.linspace(0, cp.pi, n, endpoint=False, dtype="float32")
filters, backward = FBPFilter(4 * n, n, chunk, "float32"), LpRec(n, n, chunk, theta, "float32")
data, volume = cp.random.rand(chunk, n, n, dtype="float32"), cp.zeros((chunk, n, n), "float32")
padded = cp.random.rand(chunk, n, 4 * n, dtype="float32")
weights = cp.tile(filters.calc_filter("shepp").astype("complex64"), (chunk, 1))
stream, times = cp.cuda.get_current_stream(), []
for _ in range(6):
    start, stop = cp.cuda.Event(), cp.cuda.Event()
    start.record()
    filters.filter(padded, weights, stream)
    backward.backprojection(volume, data, stream)
    stop.record()
    stop.synchronize()
    times.append(cp.cuda.get_elapsed_time(start, stop) / chunk)
print(sorted(times[1:])[2])
"""


def has_tomocupy():
    return shutil.which("tomocupy") is not None


def tomocupy_command(scan, folder, center, settings, *options):
    chunk, readers, writers = settings
    return [
        *("tomocupy", "recon", "--file-name", scan, "--out-path-name", folder / "rec"),
        *("--logs-home", folder / "logs", "--config", folder / "tomocupy.conf"),
        *("--reconstruction-type", "full", "--reconstruction-algorithm", "lprec"),
        *("--fbp-filter", "shepp", "--rotation-axis", center, "--nsino-per-chunk", chunk),
        *("--max-read-threads", readers, "--max-write-threads", writers, *options),
    ]


def tomocupy_compute_ms(size):
    """None where this Python cannot import tomocupy."""
    command = [sys.executable, "-c", TOMOCUPY_KERNELS, str(size)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        print(done.stderr[-500:], file=sys.stderr)
        return None
    return float(done.stdout.split()[-1])


def iradon_seconds(size):
    from skimage.transform import iradon

    sinogram = np.random.default_rng(0).random((size, size), dtype="f4")
    iradon(sinogram[:64, :8])
    start = time.perf_counter()
    iradon(sinogram, np.arange(size) * 180 / size, filter_name="shepp-logan")
    return time.perf_counter() - start


# From the same file to a file, as a user would: read, correct on all cores, FDK, write. ASTRA's
# rows run upwards, so it gets the scan's mirror image.
ASTRA_FDK = """
import sys, time, astra, h5py, numpy as np
from concurrent.futures import ThreadPoolExecutor
scan, output, source, detector = *sys.argv[1:3], *map(float, sys.argv[3:])
with h5py.File(scan) as file:
    frames, angles = file["exchange/data"][...], np.radians(file["exchange/theta"][...])
    dark = file["exchange/data_dark"][...].mean(0, "f4")
    beam = file["exchange/data_white"][...].mean(0, "f4") - dark
count, rows, columns = frames.shape
sinograms, volume = np.empty((rows, count, columns), "f4"), np.zeros((rows, columns, columns), "f4")
def correct(number):
    sinograms[:, number, ::-1] = np.log(beam / (frames[number] - dark))
with ThreadPoolExecutor() as pool:
    list(pool.map(correct, range(count)))
pixel = detector / source
behind = detector - source
rays = astra.create_proj_geom("cone", pixel, pixel, rows, columns, np.pi - angles, source, behind)
settings = astra.astra_dict("FDK_CUDA")
settings["ProjectionDataId"] = astra.data3d.link("-sino", rays, sinograms)
shape = astra.create_vol_geom(columns, columns, rows)
settings["ReconstructionDataId"] = astra.data3d.link("-vol", shape, volume)
start = time.perf_counter()
astra.algorithm.run(astra.algorithm.create(settings))
print(time.perf_counter() - start)
with h5py.File(output, "w") as file:
    file["exchange/data"] = volume
"""


def has_astra():
    command = [sys.executable, "-c", "import astra; assert astra.use_cuda()"]
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


def astra_command(scan, output, source, detector):
    """The distances are in voxels. It prints the seconds of the FDK call alone."""
    return [sys.executable, "-c", ASTRA_FDK, scan, output, source, detector]


# ASTRA's cone, with its data on the GPU. Prints the seconds of a forward and of a back projection.
ASTRA_PAIR = """
import sys, time, astra, cupy, numpy as np
size, views = map(int, sys.argv[1:])
angles = np.arange(views) * 2 * np.pi / views
rays = astra.create_proj_geom("cone", 2, 2, size, size, angles, 4 * size, 4 * size)
projector = astra.create_projector("cuda3d", rays, astra.create_vol_geom(size, size, size))
volume = cupy.random.random((size, size, size), "f4")
frames = cupy.zeros((size, views, size), "f4")
def seconds(project, source, target):
    cupy.cuda.Device().synchronize()
    start = time.perf_counter()
    project(projector, source, out=target)
    cupy.cuda.Device().synchronize()
    return time.perf_counter() - start
print(min(seconds(astra.projector3d.direct_FP, volume, frames) for _ in range(3)))
print(min(seconds(astra.projector3d.direct_BP, frames, volume) for _ in range(3)))
"""

# Prints the seconds of one iteration on a slice: a long run less a short one, which has the copies.
ASTRA_SIRT = """
import sys, time, astra, numpy as np
size, views = map(int, sys.argv[1:])
rays = astra.create_proj_geom("parallel", 1, size, np.arange(views) * np.pi / views)
settings = astra.astra_dict("SIRT_CUDA")
settings["ProjectionDataId"] = astra.data2d.create("-sino", rays, np.random.rand(views, size))
settings["ReconstructionDataId"] = astra.data2d.create("-vol", astra.create_vol_geom(size, size))
solver = astra.algorithm.create(settings)
def seconds(iterations):
    start = time.perf_counter()
    astra.algorithm.run(solver, iterations)
    return time.perf_counter() - start
seconds(2)
print((seconds(25) - seconds(5)) / 20)
"""


def astra_seconds(script, size, views):
    """The numbers that one of the two scripts above prints."""
    command = [sys.executable, "-c", script, str(size), str(views)]
    return [float(line) for line in subprocess.check_output(command, text=True).split()]
