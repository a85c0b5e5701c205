"""Sweeps through the centre, the roll and the laminography angle, in every kind of geometry."""

import json
from dataclasses import replace

import h5py
import numpy as np
import pytest
from orbits import Balls, Orbit, turn
from scans import error

CONE = {"source_axis": 3000.0, "source_detector": 4500.0}
LISTS = {"center": "centers", "roll": "rolls", "laminography": "laminography_angles"}
JITTER = np.random.default_rng(3).uniform(-2, 2, (96, 2))


def write_grains(program, orbit, height):
    """Small balls about a height in voxels: their sharpness tells a pixel's error."""
    balls = Balls.scattered(orbit.voxel, 17, 1, count=10)
    balls.sigmas /= 2
    balls.centres[:, 2] += height * orbit.voxel
    return balls.write(program.folder / "scan.h5", orbit)


def sweep(program, *options, **how):
    """The report, the log, the values and their slices."""
    common = ("-o", "s.h5", "--overwrite", "--report", "s.json", "--backend", program.backend)
    log = program.run("sweep", "scan.h5", *common, *options, **how).stderr
    report = json.loads((program.folder / "s.json").read_text())
    with h5py.File(program.folder / "s.h5") as file:
        data = file["exchange/data"]
        assert data.attrs["axes"] == f"{report['swept']}:y:x"
        return report, log, file["exchange"][LISTS[report["swept"]]][...], data[...]


def described(program, orbit):
    return (*orbit.options(program.folder), "--center", orbit.center)


HELIX = {"pitch": 200, "angles": turn(192, 720), "rows": 32, **CONE}
# The swept option, its range, the true orbit, the height of the slice, and other options.
CASES = {
    "roll": ("roll", "-4:8:2", {"roll": 4, "center": 24.2}, 12.5, ()),
    "roll of a cone": ("roll", "-9:3:3", {"roll": -6, "central_row": 26, **CONE}, -14, ()),
    "roll on a grid": ("roll", "0:9:3", {"roll": 3}, 10.5, ("--volume", "40,44,48")),
    "centre with shifts": ("center", "22:27:1", {"center": 24, "shifts": JITTER}, 0.5, ()),
    "laminography": ("laminography", "0:40:5", {"laminography": 25, "roll": 2}, 0, ()),
    "laminography of a cone": ("laminography", "-40:-20:5", {"laminography": -30, **CONE}, 0, ()),
    "centre of laminography": ("center", "22:26:1", {"laminography": 25, "center": 25}, 0, ()),
    "centre of a helix": ("center", "22:26:1", {"center": 23, **HELIX}, 0, ()),
}


@pytest.mark.parametrize("case", CASES)
def test_the_sharpest_trial_is_the_true_one(program, case):
    swept, steps, geometry, height, options = CASES[case]
    orbit = Orbit(**geometry)
    scan = write_grains(program, orbit, height)
    options = (*described(program, orbit), *options)
    report, log, values, slices = sweep(program, *options, f"--{swept}", steps)
    first, last, step = map(float, steps.split(":"))
    assert np.array_equal(values, np.arange(first, last + step / 2, step))
    assert (report["swept"], report["sharpest"]) == (swept, geometry[swept])
    assert f"--{swept} {geometry[swept]} reconstructs" in log

    index, algorithm = report["settings"]["slice"], report["settings"]["algorithm"]
    one = ("--slices", f"{index}:{index + 1}", "--algorithm", algorithm)
    expected = program.reconstruct(scan, *options, *one).volume[0]
    assert error(slices[list(values).index(geometry[swept])], expected) < 1e-4
    assert algorithm == "direct" or not orbit.laminography


def test_a_rounded_outline_does_not_mislead_a_sweep_of_laminography(program):
    """The phantom's shell is in focus at 29 degrees."""
    program.run("phantom", "scan.h5", "--shape", "64,80,96", "--laminography", 25)
    assert sweep(program, "--laminography", "21:33:4")[0]["sharpest"] == 25


@pytest.mark.parametrize("angles", ["0:175.5", "0:351"])
def test_a_centre_that_throws_edges_out_of_the_circle_is_not_sharpest(program, angles):
    program.run("phantom", "scan.h5", "--shape", "40,4,45", "--center", 23, "--angles", angles)
    assert sweep(program)[0]["sharpest"] == 23


def test_a_crop_that_misleads_is_doubted(program):
    program.run("phantom", "scan.h5", "--shape", "200,4,256", "--photons", 5000)
    assert "far from" not in sweep(program)[1]
    assert "far from the centre 131." in sweep(program, "--crop", "60:200,60:200")[1]


def test_a_sweep_names_the_trials_that_it_cannot_tell_apart(program):
    program.run("phantom", "scan.h5", "--size", 64, "--roll", 2)
    assert "cannot tell --roll 1.8 to 2.2 apart" in sweep(program, "--roll", "1.8:2.2:0.2")[1]
    assert "cannot tell" not in sweep(program, "--roll", "-4:8:6")[1]


@pytest.mark.parametrize("swept, steps", [("roll", "0:6:1"), ("laminography", "10:40:5")])
def test_ranks_and_memory_do_not_change_a_sweep(program, swept, steps):
    write_grains(program, Orbit(), 0)
    options = ("--center", 23.5, f"--{swept}", steps, "--slices", "20:21")
    *_, whole = sweep(program, *options)
    *_, parted = sweep(program, *options, "--memory", "3M", ranks=3)
    assert error(parted, whole) < 1e-5


def test_a_sweep_of_rolls_finds_the_centre_in_the_central_row(program):
    """In the rows of the sample, a wrong centre would make up for a wrong roll."""
    orbit = Orbit(rows=96, angles=turn(96, 180), roll=4, center=22.6)
    balls = Balls.scattered(orbit.voxel, 10, 18, count=24)
    balls.centres[:, 2] += 24 * orbit.voxel
    balls.write(program.folder / "scan.h5", orbit)
    report, *_ = sweep(program, "--roll", "-6:6:2", ranks=2)
    assert report["center"] == pytest.approx(orbit.center, abs=0.2)
    assert report["sharpest"] == 4


def test_a_sweep_and_a_reconstruction_take_each_other_as_config(program):
    orbit = Orbit(roll=4, center=24.2)
    scan = write_grains(program, orbit, 12.5)
    program.reconstruct(scan, *described(program, replace(orbit, roll=1)))
    report, *_ = sweep(program, "--config", "out.h5", "--roll", "2:6:2")
    assert (report["center"], report["sharpest"]) == (24.2, 4)
    assert program.reconstruct(scan, "--config", "s.h5", "--roll", 4).report["center"] == 24.2
    assert program.reconstruct(scan, "--config", "s.h5").report["geometry"]["roll"] == 0

    (program.folder / "a.ini").write_text("center = 24.2\nroll = 4\n")
    report, _, values, _ = sweep(program, "--config", "a.ini", "--row", 36)
    assert (report["swept"], values[0], report["sharpest"]) == ("center", 14, 24)


@pytest.mark.parametrize(
    "words, saying",
    [
        (["--center", "30:34:1", "--roll", "0:1:1"], "both --center and --roll"),
        (["--roll", "2:1:1"], "FIRST <= LAST"),
        (["--roll", "auto"], "--roll takes a number"),
        (["--laminography", "60:100:10"], "not '60:100:10'"),
        (["--roll", "0:1:1e-5"], "limit is 2000"),
        (["--parallel-views", "views.txt"], "no --center to sweep"),
        (["--laminography", "20:30:5", "--center", 32, "--row", 3], "--slices"),
    ],
)
def test_wrong_usage(program, scan, words, saying):
    program.refuses("sweep", scan, *words, saying=saying)
