"""Rolled and shifted detectors, a central row off the middle, --reverse and oblong pixels."""

import re
from dataclasses import replace

import numpy as np
import pytest
from orbits import Balls, Orbit, centred_grid, turn
from scans import error, write_scan

CONE = {"source_axis": 3000.0, "source_detector": 4500.0}
BEAMS = {"parallel": {}, "cone": CONE}


def jitter(count=96, most=4):
    return np.random.default_rng(3).uniform(-most, most, (count, 2))


def balls_in(orbit, radius=11, half_height=10):
    return Balls.scattered(orbit.voxel, radius, half_height)


def reconstruct(program, orbit, balls, *options, **how):
    scan = balls.write(program.folder / "scan.h5", orbit)
    described = (*orbit.options(program.folder), "--center", orbit.center)
    return program.reconstruct(scan, *described, "--filter", "ramp", *options, **how)


def error_of(program, orbit, balls, *options):
    volume = reconstruct(program, orbit, balls, *options).volume
    return error(volume, balls.values(orbit.upright_grid()))


FAULTS = {
    "roll": {"roll": 5, "center": 24.7},
    "shifts": {"shifts": jitter()},
    "reverse": {"reverse": True, "roll": -3},
    "all": {"roll": -5, "shifts": jitter(), "aspect": 1.4, "central_row": 19.3, "reverse": True},
}


@pytest.mark.parametrize("beam, bound", [("parallel", 0.006), ("cone", 0.025)])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_misaligned_scanner(program, fault, beam, bound):
    orbit = Orbit(**FAULTS[fault], **BEAMS[beam])
    balls = balls_in(orbit)
    one = reconstruct(program, orbit, balls)
    assert error(one.volume, balls.values(orbit.upright_grid())) < bound
    assert one.report["settings"]["algorithm"] == ("direct" if beam == "cone" else "fourier")
    if fault == "all":
        three = reconstruct(program, orbit, balls, ranks=3)
        assert error(three.volume, one.volume) < 1e-5


@pytest.mark.parametrize("central_row, aspect", [(6.4, 1), (55.0, 0.8)])
def test_a_central_row_far_off_the_middle(program, central_row, aspect):
    orbit = Orbit(central_row=central_row, aspect=aspect, **CONE)
    balls = balls_in(orbit, half_height=7)
    balls.centres[:, 2] += orbit.upright_grid()[0].mean()
    assert error_of(program, orbit, balls) < 0.025


@pytest.mark.parametrize("beam", BEAMS)
def test_whole_shifts_that_follow_the_sample_lose_nothing(program, beam):
    """The small detector has the sample in every view, but would not if it stood still."""
    large = Orbit(rows=40, columns=40, **BEAMS[beam])
    ball = Balls(np.array([[3.0, 0, -8]]) * large.voxel, np.array([2 * large.voxel]), np.ones(1))
    ball.peaks *= 0.05
    shifts = np.stack([np.round(-3 * np.cos(np.radians(large.angles))) + 11, np.full(96, 14)], 1)
    small = replace(large, center=8.5, central_row=8.5, shifts=shifts)
    expected = reconstruct(program, large, ball).volume
    volume = reconstruct(program, small, ball).volume
    assert error(volume[:-11], expected[11:]) < 0.003


@pytest.mark.parametrize("beam, bound", [("parallel", 0.01), ("cone", 0.03)])
@pytest.mark.parametrize("center", [11.2, 36.4])
def test_half_acquisition_blends_at_the_measured_edge(program, center, beam, bound):
    shifts = jitter(160, most=3)
    orbit = Orbit(angles=turn(160), center=center, roll=6, shifts=shifts, **BEAMS[beam])
    balls = balls_in(orbit, radius=19, half_height=9)
    volume = reconstruct(program, orbit, balls).volume
    assert volume.shape[1] > 70
    grid = (orbit.upright_grid()[0], *centred_grid(volume.shape, orbit.voxel)[1:])
    assert error(volume, balls.values(grid)) < bound


@pytest.mark.parametrize("beam", BEAMS)
def test_some_rows_in_little_memory_are_those_of_the_whole(program, beam):
    orbit = Orbit(roll=4, shifts=jitter(), **BEAMS[beam])
    balls = balls_in(orbit)
    whole = reconstruct(program, orbit, balls).volume
    some = reconstruct(program, orbit, balls, "--rows", "14:33", "--memory", "4M").volume
    assert error(some, whole[14:33]) < 1e-5


def test_binning(program):
    orbit = Orbit(rows=65, columns=65, center=33.1, central_row=25, roll=5, shifts=jitter())
    balls = Balls.scattered(2 * orbit.voxel, 5, 4)
    balls.centres[:, 2] += 70
    z = orbit.upright_grid()[0][:64].reshape(-1, 2).mean(1)
    _, y, x = centred_grid((1, 32, 32), 20)
    volume = reconstruct(program, orbit, balls, "--bin", 2).volume
    assert error(volume, balls.values((z, y, x))) < 0.015


def test_a_single_row(program):
    orbit = Orbit(rows=1, shifts=jitter() * [1, 0])
    assert error_of(program, orbit, balls_in(orbit, half_height=1)) < 0.006


def test_each_time_has_its_own_shifts(program):
    shifts = jitter(192, most=2) + np.repeat([[-2, -3], [2, 3]], 96, axis=0)
    orbit = Orbit(angles=turn(192, 720), shifts=shifts)
    balls = balls_in(orbit, half_height=8)
    volume = reconstruct(program, orbit, balls, "--time-series", 96).volume
    assert error(volume, [balls.values(orbit.upright_grid())] * 2) < 0.006


def test_rings_are_removed_on_the_real_detector(program):
    orbit = Orbit(rows=12, columns=112, angles=turn(160), shifts=jitter(160, most=2))
    balls = Balls.scattered(orbit.voxel, 35, 1, count=14)
    integrals = balls.integrals(orbit.views())
    integrals[:, :, [40, 67, 81]] += 0.1
    scan = write_scan(program.folder / "scan.h5", integrals, orbit.angles)
    options = (*orbit.options(program.folder), "--center", orbit.center, "--rows", "4:8")
    truth = balls.values(orbit.upright_grid())[4:8]
    spoiled = error(program.reconstruct(scan, *options).volume, truth)
    assert error(program.reconstruct(scan, *options, "--rings").volume, truth) < spoiled / 3


@pytest.mark.parametrize("roll, aspect", [(3, 1), (-2.5, 1.5)])
def test_the_advised_roll_is_the_true_one(program, roll, aspect):
    orbit = Orbit(rows=64, columns=64, center=33.2, central_row=24, roll=roll, aspect=aspect)
    balls = Balls.scattered(orbit.voxel, 16, 34 * aspect, count=30)
    balls.centres[:, 2] += orbit.upright_grid()[0].mean()
    scan = balls.write(program.folder / "scan.h5", orbit)
    for wrong in 0, 2 * roll:
        log = program.reconstruct(scan, *replace(orbit, roll=wrong).options(program.folder)).log
        advice = re.search(r"tilted.*--roll (\S+) --center (\S+)", log)
        assert float(advice[1]) == pytest.approx(roll, rel=0.1)
        assert float(advice[2]) == pytest.approx(orbit.center, abs=0.15)
    assert "tilted" not in program.reconstruct(scan, *orbit.options(program.folder)).log


def test_two_centres_and_a_roll_are_refused(program, scan):
    program.refuses(scan, "--center", "32,33", "--roll", 1, saying=["TOP,BOTTOM", "--roll"])
