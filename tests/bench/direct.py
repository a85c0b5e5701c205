"""Back-projection by matrices."""

import h5py
import numpy as np
from harness import empty


def cone_laminography(bench):
    size = bench.size // 2
    source, pixel = size / 2 / np.tan(np.radians(4)), 100
    detector = source * pixel / 1e3
    beam = ("--source-axis", detector / 4, "--source-detector", detector, "--pixel-size", pixel)
    geometry = (*beam, "--laminography", 25, "--center", (size - 1) / 2)
    scan = bench.phantom("laminography.h5", size, size, size, options=geometry)
    output, grid = bench.out / "v.h5", ("--volume", f"{size},{size},{size}")
    name = f"cone laminography, {size}³ from {size} projections"
    report = bench.time(name, scan, "-o", output, *geometry, *grid)
    with h5py.File(output) as result:
        middle = result["exchange/data"][size // 2]
    assert np.isfinite(middle).all() and middle.mean() > 0
    rate = size**4 / report["compute_steps"]["back_project"] / 1e9
    bench.note(f"{rate:.0f} billion voxel updates a second")
    empty(bench.out)
    scan.unlink()
