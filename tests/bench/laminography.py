"""The benchmark's section on parallel laminography."""

import sys

import h5py
import numpy as np
from harness import empty


def coarse_slices(path, slices):
    """Means of 8 x 8 voxels, in which the ways of interpolating do not differ."""
    with h5py.File(path) as file:
        values = file["exchange/data"][slices]
    count, size = len(values), values.shape[1] // 8
    return values[:, : 8 * size, : 8 * size].reshape(count, size, 8, size, 8).mean((2, 4))


def laminography(bench):
    bench.drop_scan()
    size, output = bench.size // 2, bench.out / "v.h5"
    scan = bench.phantom("tilted.h5", size, size, size, options=("--laminography", 25))
    job = (scan, "-o", output, "--laminography", 25, "--volume", f"{size},{size},{size}")
    report = bench.time(f"laminography, {size}³ from {size} projections", *job)
    bench.note(f"{sum(report['compute_steps'].values()):.2f} s of computing")

    first = size // 2
    ours = coarse_slices(output, slice(first, first + 4))
    bench.run_once(*job, "--algorithm", "direct", "--slices", f"{first}:{first + 4}")
    direct = coarse_slices(output, slice(None))
    if not np.linalg.norm(ours - direct) < 0.02 * np.linalg.norm(direct):
        sys.exit("laminography differs from direct back-projection")
    empty(bench.out)
    scan.unlink()
