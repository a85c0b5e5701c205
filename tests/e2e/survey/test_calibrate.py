"""--calibrate finds a scanner's geometry from exact projections that do not record it."""

import shlex
from dataclasses import replace

import h5py
import numpy as np
import pytest
from orbits import Balls, Orbit, turn
from scans import error, write_scan

HALF_TURN = turn(60, 180)
CONE = {"source_axis": 500.0, "source_detector": 1000.0}


def jitter(angles, rows=1.5):
    """Of 1.5 columns, with no rigid part."""
    shifts = np.random.default_rng(3).normal(0, 1, (len(angles), 2)) * (1.5, rows)
    theta = np.radians(angles)
    rigid = np.stack([np.ones_like(theta), np.cos(theta), np.sin(theta)], 1)
    shifts[:, 0] -= rigid @ np.linalg.lstsq(rigid, shifts[:, 0], rcond=None)[0]
    shifts[:, 1] -= shifts[:, 1].mean()
    return shifts


def write(program, orbit, noise=0.0, **storage):
    """Gives the balls, and the options that say what a user knows of the scanner."""
    balls = Balls.scattered(orbit.voxel, orbit.columns / 2 - 11, max(0, orbit.rows / 2 - 9))
    balls.centres[:, 2] -= (orbit.central_row - (orbit.rows - 1) / 2) * orbit.voxel
    integrals = balls.integrals(orbit.views())
    integrals += np.random.default_rng(5).normal(0, noise, integrals.shape)
    write_scan(program.folder / "scan.h5", integrals, orbit.angles, **storage)
    ideal = replace(orbit, roll=0, central_row=None, reverse=False, shifts=None)
    return balls, [*ideal.options(program.folder), "--filter", "ramp"]


def calibrated(program, *options, **how):
    return program.reconstruct("scan.h5", "--calibrate", *options, **how)


def outcomes(result):
    return result.report["calibration"]["outcomes"]


@pytest.mark.parametrize(
    "orbit",
    [
        Orbit(32, 96, HALF_TURN, center=49.3, roll=2.5),
        Orbit(32, 96, turn(60), center=46.2, roll=-2, aspect=1.3),
        Orbit(32, 96, turn(48), center=48.1, roll=3, source_axis=1e3, source_detector=2e3),
    ],
    ids=["half turn", "tall pixels", "cone"],
)
def test_roll(program, orbit):
    result = calibrated(program, *write(program, orbit, noise=0.003)[1])
    assert result.report["geometry"]["roll"] == pytest.approx(orbit.roll, abs=0.1)
    assert result.report["geometry"]["center"] == pytest.approx(orbit.center, abs=0.1)
    assert "tilted" not in result.log
    assert not list(program.folder.glob("*_shifts.txt"))


def test_jitter_is_mended_and_the_printed_options_repeat_it(program):
    orbit = Orbit(32, 48, HALF_TURN, center=24.2, shifts=jitter(HALF_TURN))
    balls, known = write(program, orbit, chunks=(1, 32, 48), compression="gzip")
    result = calibrated(program, *known, output="it's out.h5")
    assert error(result.volume, balls.values(orbit.upright_grid())) < 0.05
    shifts = np.loadtxt(program.folder / "it's out_shifts.txt")
    assert np.sqrt(((shifts - orbit.shifts) ** 2).mean()) < 0.1
    assert abs(shifts.mean(0)).max() < 1e-3
    assert "cannot determine it: central row, direction" in result.log

    printed = result.log.split("repeat the result: ")[1].splitlines()[0]
    again = program.reconstruct("scan.h5", *known, *shlex.split(printed))
    assert np.array_equal(again.volume, result.volume)
    shared = calibrated(program, *known, "--memory", "4M", ranks=3)
    assert np.array_equal(shared.volume, result.volume)


def test_everything_at_once_in_a_cone(program):
    angles = turn(44)
    faults = {"center": 22.4, "central_row": 24, "roll": -2.5, "reverse": True}
    orbit = Orbit(32, 48, angles, shifts=jitter(angles), **faults, **CONE)
    balls, known = write(program, orbit, noise=0.002)
    result = calibrated(program, *known)
    geometry = result.report["geometry"]
    assert set(outcomes(result).values()) == {"found"}
    assert geometry["reverse"]
    assert geometry["roll"] == pytest.approx(-2.5, abs=0.2)
    # One row moves the detector's edge by a quarter of a pixel.
    assert geometry["central_row"] == pytest.approx(24, abs=1)
    assert error(result.volume[3:-3], balls.values(orbit.upright_grid())[3:-3]) < 0.05

    program.run("project", "out.h5", "--like", "scan.h5", "-o", "again.h5")
    with h5py.File(program.folder / "again.h5") as file:
        assert error(file["exchange/data"][...], balls.integrals(orbit.views())) < 0.07


def test_what_is_given_is_kept(program):
    orbit = Orbit(1, 64, turn(90), center=33.0, reverse=True, **CONE)
    known = write(program, orbit)[1]
    assert calibrated(program, *known).report["geometry"]["reverse"]
    result = calibrated(program, *known, "--no-reverse", "--center", 31)
    assert not result.report["geometry"]["reverse"]
    assert result.report["geometry"]["center"] == 31
    assert "--center 31 is kept, but the data fit 3" in result.log
    assert outcomes(result)["roll"] == "undetermined"


def test_given_shifts_are_the_start(program):
    """They have a rigid part, which stays. The file has a line for each of the scan's views."""
    followed = np.outer(4 * np.cos(np.radians(turn(90))), (1, 0))
    shifts = followed + np.vstack([jitter(turn(90)[:88], rows=0), np.zeros((2, 2))])
    known = write(program, Orbit(1, 64, turn(90), shifts=shifts))[1]
    np.savetxt(program.folder / "stage.txt", followed)
    calibrated(program, *known, "--shifts", "stage.txt", "--projections", ":88")
    found = np.loadtxt(program.folder / "out_shifts.txt")
    assert found.shape == (90, 2)
    assert abs(found - shifts)[:88].max() < 0.2


def test_each_time_gets_its_own_shifts(program):
    shifts = np.vstack([np.zeros((60, 2)), jitter(HALF_TURN, rows=0)])
    known = write(program, Orbit(1, 64, np.tile(HALF_TURN, 2), shifts=shifts))[1]
    result = calibrated(program, *known, "--time-series", 60)
    assert error(result.volume[1], result.volume[0]) < 0.05
    later = calibrated(program, *known, "--time-series", 60, "--times", "1:2")
    assert np.array_equal(later.volume[0], result.volume[1])


def test_right_scan_with_rings_and_noise_is_left_alone(program):
    orbit = Orbit(24, 64, HALF_TURN, center=30.7)
    random = np.random.default_rng(2)
    integrals = Balls.scattered(orbit.voxel, 40, 12, count=20).integrals(orbit.views())
    integrals += random.normal(0, 0.02, integrals.shape) + random.normal(0, 0.02, 64)
    write_scan(program.folder / "scan.h5", integrals, orbit.angles)
    assert np.array_equal(calibrated(program).volume, program.reconstruct("scan.h5").volume)


@pytest.mark.parametrize("rod", [0, 1], ids=["noise", "rod"])
def test_nothing_is_found_without_features(program, rod):
    profile = rod * np.sqrt(np.maximum(0, 1 - np.linspace(-1.5, 1.5, 48) ** 2))
    integrals = profile + np.random.default_rng(4).normal(0, 0.01, (60, 24, 48))
    write_scan(program.folder / "scan.h5", integrals, HALF_TURN)
    result = calibrated(program, "--center", 23.5)
    assert "found" not in outcomes(result).values()
    assert rod or outcomes(result)["roll"] == "undetermined"


@pytest.mark.parametrize("name", ["tooth.h5", "neutron_dead_columns.h5"])
def test_real_scans_stay_as_they_are(program, public, name):
    assert "found" not in outcomes(program.reconstruct(public / name, "--calibrate")).values()


def test_refusals(program):
    known = write(program, Orbit(4, 32, turn(24)))[1]
    words = ("scan.h5", "-o", "out.h5", "--calibrate", "--overwrite", *known)
    program.refuses(*words, "--laminography", 20, saying=["--calibrate", "laminography"])
    program.refuses(*words, "--center", "15,16", saying=["--calibrate", "15,16"])
    np.savetxt(program.folder / "out_shifts.txt", np.zeros(24))
    program.refuses(*words, saying="not from an earlier calibration")
    program.refuses(*words, "--shifts", "out_shifts.txt", saying="the same file as the input")


@pytest.mark.parametrize("distance", [0, 12], ids=["on the axis", "beside it"])
def test_a_rod_tells_no_shifts_along_it(program, distance):
    """On the axis it looks like a ring, and must not draw the centre away either."""
    angles = turn(60)
    across = np.arange(48) - 23.5 - distance * np.cos(np.radians(angles))[:, None, None]
    write_scan(program.folder / "scan.h5", np.exp(-(across**2) / 18).repeat(24, 1), angles)
    result = calibrated(program)
    assert result.report["geometry"]["center"] == pytest.approx(23.5, abs=0.1)
    assert outcomes(result)["row_shifts"] == "undetermined"
