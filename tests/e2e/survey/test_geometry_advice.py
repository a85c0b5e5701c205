"""What a run says of a geometry that leaves rays out, or that an option does not suit."""

import json
from dataclasses import replace

import numpy as np
import pytest
from orbits import Balls, Orbit, turn
from scans import error

SMALL = Orbit(rows=24, columns=32, angles=turn(36))


def written(program, orbit):
    scan = Balls.scattered(orbit.voxel, 6, 4, count=3).write(program.folder / "scan.h5", orbit)
    return (scan, *orbit.options(program.folder), "--center", orbit.center)


def test_a_roll_that_takes_the_axis_off_the_detector(program):
    words = written(program, replace(SMALL, center=30, roll=15))
    assert "axis is on the detector only in rows 0:18" in program.reconstruct(*words).log
    assert "only in rows" not in program.reconstruct(*words, "--rows", "0:18").log


@pytest.mark.parametrize(
    "change, rows", [({"roll": 12}, "3:21"), ({"shifts": np.tile([0, 4], (36, 1))}, "0:21")]
)
def test_slices_that_lack_rays_are_named(program, change, rows):
    log = program.reconstruct(*written(program, replace(SMALL, **change))).log
    assert f"the slices of --rows {rows} have all their rays" in log


def test_free_views_cannot_be_narrowed_by_wide(program):
    scan, *_ = written(program, SMALL)
    views = SMALL.views().options(program.folder / "views.txt")
    program.refuses(scan, *views, "--wide", "off", saying=["--wide off", "--volume"])


@pytest.mark.parametrize("center", [7.3, 40.2])
def test_free_views_of_half_acquisition_take_air_from_the_far_edge(program, center):
    orbit = Orbit(rows=8, angles=turn(72), center=center)
    scan = Balls.scattered(orbit.voxel, 14, 2, count=8).write(program.folder / "scan.h5", orbit)
    views = orbit.views().options(program.folder / "views.txt")
    plain = program.reconstruct(scan, *views).volume
    assert error(program.reconstruct(scan, *views, "--air", 2).volume, plain) < 0.005


def test_info_describes_a_scan_that_needs_a_solver(program):
    words = written(program, replace(SMALL, laminography=25, angles=turn(36, 180)))
    done = program.run("info", *words, "--json")
    assert "needs a full turn" in done.stderr
    info = json.loads(done.stdout)
    assert info["projections"]["count"] == 36
    assert "needs a full turn" in info["needs_solver"]
    program.refuses("info", *words, "--algorithm", "direct", saying="needs a full turn")
    assert "failed" in program.run("batch", *words, "-o", "all", "--dry-run", status=1).stdout
