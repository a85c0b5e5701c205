"""The benchmark's section on the Python package, with arrays that are already on the GPU."""

import importlib
import importlib.util
import statistics
import sys
import time
from pathlib import Path

import numpy as np

SLICES = 64
# x, y and width as shares of the slice, and the strength.
BLOBS = [(0.1, -0.2, 0.03, 1.0), (-0.25, 0.05, 0.01, 2.0)]


def blobs(arrays, size):
    """Line integrals from as many angles as there are columns, the angles, and the true slices."""
    angles = np.arange(size) * 180 / size
    theta = arrays.asarray(np.radians(angles))[:, None]
    offsets = (arrays.arange(size) - (size - 1) / 2) / size
    sinogram, truth = 0, 0
    for x, y, width, strength in BLOBS:
        across = offsets - x * arrays.cos(theta) - y * arrays.sin(theta)
        sinogram += strength * (2 * np.pi) ** 0.5 * width * arrays.exp(-0.5 * (across / width) ** 2)
        squares = (offsets - x) ** 2 + (offsets[:, None] + y) ** 2
        truth += strength / size * arrays.exp(-0.5 * squares / width**2)
    gains = arrays.linspace(1, 2, SLICES, dtype="f4")[:, None]
    return sinogram.astype("f4")[:, None] * gains, angles, truth.astype("f4") * gains[:, None]


def median_seconds(work, repeats):
    """A call returns only when its result is complete."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def python(bench):
    """Without CuPy, it times NumPy's arrays."""
    sys.path.insert(0, str(Path(bench.options.program).with_name("python")))
    recon_mpi = importlib.import_module("recon_mpi")
    arrays = importlib.import_module("cupy" if importlib.util.find_spec("cupy") else "numpy")
    integrals, angles, truth = blobs(arrays, bench.size)
    flats = arrays.full((1, SLICES, bench.size), 60000, "u2")
    counts = (60000 * arrays.exp(-integrals)).round().astype("u2")
    frames = {"flats": flats, "darks": arrays.zeros_like(flats)}
    geometry = {"angles": angles, "center": (bench.size - 1) / 2}

    def add(name, work, repeats):
        if not arrays.linalg.norm(arrays.asarray(work()) - truth) < 0.02 * arrays.linalg.norm(
            truth
        ):
            sys.exit(f"the volume is wrong with {name}")
        seconds = median_seconds(work, repeats * bench.options.repeats)
        bench.add(
            f"Python, {SLICES} slices of {bench.size}², {name}", compute=1e3 * seconds / SLICES
        )
        bench.note(f"{1e3 * seconds:.1f} ms a call, with {arrays.__name__}")

    with recon_mpi.Plan(integrals, **geometry, input_kind="attenuation") as plan:
        add("a kept plan, line integrals", lambda: plan(integrals), 7)
    with recon_mpi.Plan(counts, **geometry, **frames) as plan:
        add("a kept plan, uint16 counts", lambda: plan(counts, **frames), 7)
    add("no kept plan", lambda: recon_mpi.reconstruct(counts, **geometry, **frames), 1)
