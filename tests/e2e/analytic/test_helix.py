"""Helical scans in cone and parallel beams, against Gaussian balls with exact line integrals."""

import re
from dataclasses import replace

import h5py
import numpy as np
import pytest
from orbits import Balls, Orbit, centred_grid
from scans import error, write_scan

CONE = {"source_axis": 400.0, "source_detector": 800.0}
BEAMS = pytest.mark.parametrize("beam", [{}, CONE], ids=["parallel", "cone"])
SLICES = 24


def helix(beam, pitch=1.0, turns=2.6, step=5.0, rows=20, **rest):
    """The pitch is a share of the detector's height at the axis."""
    orbit = Orbit(rows, 40, np.arange(0, 360 * turns, step), **beam, **rest)
    return replace(orbit, pitch=pitch * rows * orbit.voxel * orbit.aspect)


def balls_in(orbit, radius=10):
    return Balls.scattered(orbit.voxel, radius, SLICES / 2, count=5)


def arguments(program, orbit, balls=None, center=True):
    scan = (balls or balls_in(orbit)).write(program.folder / "scan.h5", orbit)
    return [scan, *orbit.options(program.folder), *(["--center", orbit.center] if center else [])]


def misfit(result, balls, voxel):
    return error(result.volume, balls.values(centred_grid(result.volume.shape, voxel)))


def warnings_of(result):
    return [line for line in result.log.splitlines() if "warning" in line]


def uneven(orbit):
    random = np.random.default_rng(2)
    angles = orbit.angles + random.uniform(-1.5, 1.5, len(orbit.angles))
    return replace(orbit, angles=np.delete(angles, [70, 95]))


SCANS = {
    "plain": helix,
    "half a turn for each voxel": lambda beam: helix(beam, 1.35 if beam else 1.95, turns=2),
    "downwards, reversed": lambda beam: helix(beam, -1.2, reverse=True, center=21.3),
    "descending": lambda beam: replace(helix(beam), angles=np.arange(500, -430, -4.7)),
    "uneven": lambda beam: uneven(helix(beam)),
    "tiny pitch": lambda beam: helix(beam, 0.002, turns=1.2, rows=36),
    "tall cone": lambda beam: helix(beam, 0.5, turns=2.4, rows=48),
    "central row": lambda beam: helix(beam, 0.8, turns=4, step=6, central_row=5.3),
    "oblong pixels": lambda beam: helix(beam, rows=26, aspect=0.75),
}


@BEAMS
@pytest.mark.parametrize("name", SCANS)
def test_balls_come_back(program, beam, name):
    orbit = SCANS[name](beam)
    result = program.reconstruct(*arguments(program, orbit), "--volume", f"{SLICES},40,40")
    assert misfit(result, balls_in(orbit), orbit.voxel) < 0.04
    assert not warnings_of(result)


@BEAMS
def test_half_acquisition(program, beam):
    farther = {name: 2.5 * distance for name, distance in beam.items()}
    orbit = helix(farther, 0.65, turns=4, center=7.7)
    balls = balls_in(orbit, radius=20)
    result = program.reconstruct(*arguments(program, orbit, balls), "--volume", f"{SLICES},64,64")
    assert misfit(result, balls, orbit.voxel) < 0.045


@BEAMS
def test_ranks_memory_and_slices_change_nothing(program, beam):
    orbit = helix(beam)
    given = arguments(program, orbit)
    whole = program.reconstruct(*given).volume
    assert whole.shape[1:] == (40, 40)
    assert error(program.reconstruct(*given, ranks=3).volume, whole) < 1e-5
    assert error(program.reconstruct(*given, "--memory", "1M").volume, whole) < 1e-5
    assert error(program.reconstruct(*given, "--slices", "21:24").volume, whole[21:24]) < 1e-5


def test_other_grids_binning_and_windows(program):
    orbit = helix(CONE)
    given, balls = arguments(program, orbit), balls_in(orbit)
    fine = program.reconstruct(*given, "--volume", "30,21,34", "--voxel-size", 700 * orbit.voxel)
    assert misfit(fine, balls, 0.7 * orbit.voxel) < 0.04
    coarse = program.reconstruct(*given, "--volume", "12,20,20", "--voxel-size", 2e3 * orbit.voxel)
    assert misfit(coarse, balls, 2 * orbit.voxel) < 0.06
    binned = program.reconstruct(*given, "--volume", "12,20,20", "--bin", 2)
    assert misfit(binned, balls, 2 * orbit.voxel) < 0.12
    smooth = program.reconstruct(*given, "--volume", f"{SLICES},40,40", "--filter", "hann")
    assert 0.03 < misfit(smooth, balls, orbit.voxel) < 0.08


@BEAMS
def test_a_long_rod_has_no_bands(program, beam):
    orbit = helix(beam, 1.3, step=4.7)
    views, sigma = orbit.views(), 4 * orbit.voxel
    axis = np.array([3, -2, 0]) * orbit.voxel
    frames = []
    for index in range(len(orbit.angles)):
        pixels, rays = views.rays(index)
        level = np.hypot(rays[..., 0], rays[..., 1])
        missed = np.cross(pixels - axis, rays)[..., 2] / level
        profile = np.exp(-((missed / sigma) ** 2) / 2)
        frames.append(np.sqrt(2 * np.pi) * sigma / 10 * profile / level)
    scan = write_scan(program.folder / "rod.h5", 0.1 * np.array(frames), orbit.angles)
    options = (*orbit.options(program.folder), "--center", orbit.center, "--volume", "40,40,40")
    volume = program.reconstruct(scan, *options).volume
    masses = volume.sum((1, 2)) * orbit.voxel**2
    assert masses == pytest.approx(0.1 * 2 * np.pi * sigma**2, rel=0.005)
    assert np.ptp(volume, axis=0).max() < 0.003 * volume.max()


def test_the_slices_that_are_called_complete_are(program):
    orbit = helix(CONE, 1.2, turns=1.5)
    balls = Balls.scattered(orbit.voxel, 10, 22, count=9)
    result = program.reconstruct(*arguments(program, orbit, balls), "--volume", "60,40,40")
    (warning,) = warnings_of(result)
    first, stop = map(int, re.search(r"--slices (\d+):(\d+) have all", warning).groups())
    truth = balls.values(centred_grid(result.volume.shape, orbit.voxel))
    assert stop - first > 18
    for end in (slice(first, first + 2), slice(stop - 2, stop)):
        assert error(result.volume[end], truth[end]) < 0.045


@BEAMS
def test_the_greatest_pitch_that_is_named_works(program, beam):
    orbit = helix(beam, 2.3, turns=2)
    done = program.run(*arguments(program, orbit), "-o", "out.h5", status=2)
    assert f"a pitch of {orbit.pitch:.4g} mm leaves gaps" in done.stderr
    assert "--algorithm cgls" in done.stderr
    greatest = float(re.search(r"greatest pitch that works is ([\d.]+) mm", done.stderr)[1])
    assert greatest > 1.35 * 20 * orbit.voxel
    orbit = replace(orbit, pitch=greatest)
    result = program.reconstruct(*arguments(program, orbit), "--volume", f"{SLICES},40,40")
    assert misfit(result, balls_in(orbit), orbit.voxel) < 0.045
    assert not warnings_of(result)


@pytest.mark.parametrize(
    ("change", "saying"),
    [
        ({"angles": np.arange(0, 190, 5.0)}, ["the arc is too short", "190.0", "207.4"]),
        ({"laminography": 20}, ["--laminography 20", "cgls"]),
        ({"angles": np.r_[0:300:5, 280:600:5]}, ["projection 60 goes back by 15 degrees"]),
        ({"pitch": 155}, ["a pitch of 155 mm leaves gaps", "narrower --volume"]),
        ({"center": 7.0, "pitch": 130}, ["leaves gaps", "a full turn"]),
    ],
)
def test_bad_helices(program, change, saying):
    orbit = replace(helix(CONE, step=10), **change)
    program.refuses(*arguments(program, orbit), "-o", "out.h5", saying=saying)


def test_a_gap_is_named(program):
    orbit = helix({})
    orbit = replace(orbit, angles=np.delete(orbit.angles, range(90, 96)))
    result = program.reconstruct(*arguments(program, orbit), "--volume", f"{SLICES},40,40")
    assert "a gap of 35.0 degrees after 90 projections" in result.log
    assert misfit(result, balls_in(orbit), orbit.voxel) < 0.045


@BEAMS
@pytest.mark.parametrize(("center", "pitch"), [(34.3, -1.3), (14.6, 0.6)])
def test_the_centre_is_found(program, beam, center, pitch):
    orbit = replace(helix(beam, pitch, turns=3), columns=64, center=center)
    balls = Balls.scattered(orbit.voxel, 14, 20, count=12)
    given = arguments(program, orbit, balls, center=False)
    result = program.reconstruct(*given, "--volume", "1,8,8")
    assert result.report["center"] == pytest.approx(center, abs=0.1)
    assert "confidence high" in result.log


@BEAMS
def test_a_rolled_and_shifted_helix(program, beam):
    orbit = replace(helix(beam, 0.8, rows=32, turns=2.4), columns=64, center=34.3, roll=4)
    orbit.shifts = np.random.default_rng(4).uniform(-2, 2, (len(orbit.angles), 2))
    balls = balls_in(orbit)
    given = arguments(program, orbit, balls, center=False)
    result = program.reconstruct(*given, "--volume", f"{SLICES},40,40")
    assert result.report["center"] == pytest.approx(34.3, abs=0.1)
    assert misfit(result, balls, orbit.voxel) < 0.045


def test_no_centre_is_claimed_in_noise(program):
    orbit = replace(helix(CONE), columns=64, center=31.5)
    noise = np.random.default_rng(3).normal(0, 0.01, (len(orbit.angles), 20, 64))
    scan = write_scan(program.folder / "noise.h5", noise, orbit.angles)
    result = program.reconstruct(scan, *orbit.options(program.folder), "--volume", "1,8,8")
    assert "cannot find the rotation centre" in result.log


@pytest.mark.parametrize("kind", ["counts", "attenuation"])
def test_frames_without_the_sample_are_kept(program, kind):
    orbit = helix({}, 1.5, turns=5, step=9)
    balls = Balls.scattered(orbit.voxel, 8, 30, count=2)
    integrals = balls.integrals(orbit.views())
    integrals[integrals < 1e-4] = 0
    scan, options = write_scan(program.folder / "scan.h5", integrals, orbit.angles), []
    if kind == "attenuation":
        with h5py.File(scan, "w") as file:
            file["exchange/data"], file["exchange/theta"] = integrals.astype("f4"), orbit.angles
        options = ["--input-kind", kind]
    result = program.reconstruct(scan, *orbit.options(program.folder), *options)
    assert not warnings_of(result)
    assert misfit(result, balls, orbit.voxel) < 0.045


def test_a_helix_as_free_views_with_uneven_heights(program):
    orbit = helix(CONE)
    views, balls = orbit.views(), balls_in(orbit)
    wobble = 0.5 * orbit.voxel * np.sin(np.radians(1.7 * orbit.angles))
    views.vectors[:, [2, 5]] += wobble[:, None]
    scan = write_scan(program.folder / "scan.h5", balls.integrals(views), orbit.angles)
    result = program.reconstruct(scan, *views.options(program.folder / "views.txt"))
    first, stop = map(int, re.search(r"--slices (\d+):(\d+) have all", result.log).groups())
    assert stop - first > 40
    assert misfit(result, balls, orbit.voxel) < 0.04
    assert not warnings_of(result)
