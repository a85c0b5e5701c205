"""The benchmark's section on --calibrate."""

import sys

import h5py
import numpy as np
from harness import empty

ROLL = 2.5


def calibrate(bench):
    """A rolled scan that does not record its roll. That must be found to 0.3 px at the edge."""
    empty(bench.out)
    scan = bench.phantom("rolled.h5", *[bench.size] * 3, options=("--roll", ROLL))
    with h5py.File(scan, "a") as file:
        del file["recon_mpi/geometry"]
        center = file["phantom/center"][()]
    name = f"`--calibrate`, a roll of {ROLL}°"
    report = bench.volume(name, "--calibrate", scan=scan, ends=False, repeats=1)
    scan.unlink()
    at_edge = abs(np.radians(report["geometry"]["roll"] - ROLL)) * bench.size / 2
    off_center = abs(report["geometry"]["center"] - center)
    calibration = report["calibration"]
    bench.note(
        f"calibrating takes {calibration['seconds']:.1f} s, of which the device and its transfers "
        f"{calibration['device_seconds']:.1f} s; the roll is {at_edge:.2f} px off at the edge, "
        f"and the centre {off_center:.2f} px; the check then says: {report['check']['verdict']}"
    )
    if max(at_edge, off_center) > 0.3:
        sys.exit("--calibrate is more than 0.3 px off")
