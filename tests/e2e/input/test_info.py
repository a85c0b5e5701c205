"""What `info` foretells of a scan's reconstruction."""

import json
import re

import numpy as np
import pytest
from scans import write_scan

CONE = ("--source-axis", 100, "--source-detector", 400, "--pixel-size", 50)
CLEANING = ("--rings", "--zingers")


def info(program, *words):
    return json.loads(program.run("info", "--json", *words).stdout)


def write_rod(path, angles, rows, columns):
    across = np.linspace(-4, 4, columns)
    integrals = np.broadcast_to(np.exp(-(across**2)), (len(angles), rows, columns))
    return write_scan(path, integrals, angles, dtype="u2")


def test_memory_holds_a_cone_beams_band_and_the_cleaning(program):
    scan = write_rod(program.folder / "scan.h5", np.arange(180) * 2, 256, 64)
    cone = ("--source-axis", 1, "--source-detector", 4, "--pixel-size", 50)
    plain, wide, cleaned = (
        info(program, scan, *options)["needs"]["cpu_memory_bytes"]
        for options in [(), cone, (*cone, *CLEANING)]
    )
    # With the source 80 voxels away, the slice at a height of 127.5 reaches down to 127.5 · 80/112,
    # which is 36 rows. They are held as floats, before and after the filter.
    assert plain < 2 * 36 * 180 * 64 * 4 < wide < cleaned


@pytest.mark.parametrize("options", [(), CLEANING, CONE, (*CONE, *CLEANING)])
def test_memory_is_what_a_run_asks_for(program, options):
    """The slices are so wide that the smallest batch is refused."""
    scan = write_rod(program.folder / "scan.h5", np.arange(24) * 15, 24, 3072)
    words = (scan, *options, "--center", 1535.5)
    foretold = re.search(r"about (.*) for a rank", program.run("info", *words).stdout)[1]
    program.refuses(
        *words,
        *("--backend", "cpu", "--threads", 1, "--memory", "1M", "--no-preview"),
        saying=f"the smallest batch needs {foretold}",
        status=1,
    )


def test_coverage_is_of_the_first_time_that_is_asked_for(program):
    angles = np.concatenate([np.arange(36) * 5, 180 + np.arange(36) * 10])
    words = (write_rod(program.folder / "scan.h5", angles, 2, 32), "--time-series", 36)
    assert info(program, *words)["angles"]["coverage"] == "half turn"
    assert info(program, *words, "--times", "1:2")["angles"]["coverage"] == "full turn"
