#!/usr/bin/env python3
"""Makes scans and particles, times recon_mpi and the peers that are installed, checks the results,
and prints the table of share/doc/performance.md.

At the default size it needs 75 GB in --folder, which should be a tmpfs, and 35 GB in --disk.
"""

import argparse
import json
import os
import shutil
import tempfile
from pathlib import Path

import arrays
import calibration
import checks
import coupled
import cryo
import direct
import faults
import folders
import fourier
import helical
import laminography
import misalignment
import projectors
import refinement
import scaling
import shrinking
import solvers
import stages
import storage
import volumes
from harness import Bench

BUILD = Path(__file__).resolve().parents[2] / "build"
SECTIONS = {
    section.__name__: section
    for section in (
        *(volumes.default, volumes.baseline, volumes.tomocupy, volumes.cleaning),
        misalignment.roll,
        *(checks.check_cost, calibration.calibrate),
        *(volumes.writing, scaling.collective, storage.virtual, storage.compressed),
        *(shrinking.compression, shrinking.encoder),
        *(folders.tiff_folder, folders.many_files),
        *(volumes.quick_looks, volumes.cpu, scaling.scaling, volumes.machine),
        *(stages.wide, stages.batch, stages.cone, stages.scanner, stages.integral),
        helical.helix,
        faults.checking,
        projectors.rays,
        fourier.fourier_pair,
        arrays.python,
        direct.cone_laminography,
        solvers.parallel_solvers,
        coupled.cone_solvers,
        laminography.laminography,
        *(cryo.maps, cryo.search, refinement.refinement),
    )
}


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; all by default")
    parser.add_argument("--size", type=int, default=2048)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--folder", type=Path, default="/dev/shm")
    parser.add_argument("--disk", default="/var/tmp", help="a folder on a real disk")
    parser.add_argument("--program", default=BUILD / "recon_mpi")
    parser.add_argument("--baseline", help="another build, to compare with")
    parser.add_argument("--helpers", type=Path, default=BUILD / "tests", help="has bench_frames")
    parser.add_argument("--json", type=Path, help="keep every run's report here")
    options = parser.parse_args()
    if set(options.sections) - set(SECTIONS):
        parser.error(f"the sections are {', '.join(SECTIONS)}")
    options.program = shutil.which(options.program) or parser.error("build the program first")
    options.helpers = options.helpers.resolve()
    return options


def main():
    options = parse_options()
    for name in ("ALLOW_RUN_AS_ROOT", "ALLOW_RUN_AS_ROOT_CONFIRM", "MCA_rmaps_base_oversubscribe"):
        os.environ.setdefault(f"OMPI_{name}", "1")
    with tempfile.TemporaryDirectory(dir=options.folder.resolve()) as folder:
        bench = Bench(options, Path(folder))
        try:
            for name in options.sections or SECTIONS:
                SECTIONS[name](bench)
        finally:
            bench.print_table()
            if options.json:
                options.json.write_text(json.dumps(bench.records))


if __name__ == "__main__":
    main()
