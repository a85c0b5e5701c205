"""The benchmark's section on --calibrate."""

import sys

import h5py
import numpy as np

ROLL = 2.5


def calibrate(bench):
    """A rolled scan that does not record its roll. That must be found to 0.3 px at the edge."""
    scan = bench.phantom("rolled.h5", *[bench.size] * 3, options=("--roll", ROLL))
    with h5py.File(scan, "a") as file:
        del file["recon_mpi/geometry"]
        center = file["phantom/center"][()]
    report = bench.volume(f"`--calibrate`, a roll of {ROLL}°", "--calibrate", scan=scan, ends=False)
    scan.unlink()
    at_edge = abs(np.radians(report["geometry"]["roll"] - ROLL)) * bench.size / 2
    off_center = abs(report["geometry"]["center"] - center)
    bench.note(
        f"calibrating takes {report['calibration']['seconds']:.1f} s; the roll is right to "
        f"{at_edge:.2f} px at the edge, and the centre to {off_center:.2f} px"
    )
    if max(at_edge, off_center) > 0.3:
        sys.exit("--calibrate is more than 0.3 px off")
