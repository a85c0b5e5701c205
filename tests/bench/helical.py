"""Helical scans: the speed, and the memory as the scan grows longer."""

import h5py
import numpy as np
from harness import check, empty


def helix(bench):
    size, pixel = max(128, bench.size // 2), 100
    rows, voxel = size // 4, pixel / 4e3
    detector = size / 2 / np.tan(np.radians(4)) * pixel / 1e3
    setup = ("--source-axis", detector / 4, "--source-detector", detector, "--pixel-size", pixel)
    # The shortest scan ends before all buffers are in use, so the last two are compared.
    peaks = []
    for turns in (4, 16, 32):
        path = ("--pitch", rows * voxel, "--angles", f"0:{360 * turns}", "--center", (size - 1) / 2)
        scan = bench.phantom("helix.h5", turns * size, rows, size, options=(*setup, *path))
        name = f"a helix of {turns} turns, {turns * rows} slices of {size}² from {rows} rows"
        output = bench.out / "v.h5"
        report = bench.time(name, scan, "-o", output, "--gpu-memory", "2G", repeats=1)
        with h5py.File(output) as file:
            slices = len(file["exchange/data"])
        check(scan, output, (rows - slices) / 2, scale=voxel / 10, ends=False)
        # A voxel stays in view for about a turn.
        rate = slices * size**3 / report["compute_steps"]["back_project"] / 1e9
        peaks.append(report["peak_memory_bytes"])
        remark = f"about {rate:.3g} billion voxel updates a second"
        if peaks[2:]:
            remark += f"; {peaks[2] / peaks[1]:.2f} of the memory of half the length"
        bench.note(remark)
        empty(bench.out)
        scan.unlink()
