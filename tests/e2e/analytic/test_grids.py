"""Any grid of voxels, and methods that take the projections a few at a time."""

import json

import h5py
import numpy as np
import pytest
from orbits import Balls, Orbit, centred_grid, turn
from PIL import Image
from scans import write_scan

CONE = {"source_axis": 1000, "source_detector": 1000}
ORBITS = {
    "laminography": Orbit(32, 32, turn(61), laminography=25, **CONE),
    "upright": Orbit(32, 32, turn(61), **CONE),
}
GRID = ("--volume", "22,20,26")
PHASE = ("--delta-beta", 1e3, "--energy", 0.01, "--distance", 1e4)


def described(orbit, folder):
    return ("--center", orbit.center, *orbit.options(folder))


def write_dirty(path, orbit, **how):
    """With noise, stripes, zingers, and one dead pixel in each projection."""
    random = np.random.default_rng(3)
    frames = Balls.scattered(orbit.voxel, 4, 4).integrals(orbit.views())
    frames += random.normal(0, 0.003, frames.shape)
    frames[:, :, [9, 20]] += 0.05
    frames[random.random(frames.shape) < 1e-3] -= 0.7
    write_scan(path, frames, orbit.angles, **how)
    with h5py.File(path, "r+") as file:
        file["exchange/data"][:, 15, 13] = 0
    return path


def assert_alike(volume, expected):
    assert volume.shape == expected.shape
    assert np.abs(volume - expected).max() < 1e-4 * np.abs(expected).max()


@pytest.fixture
def upright(tmp_path):
    """The words that reconstruct a scan of the upright cone."""
    orbit = ORBITS["upright"]
    scan = Balls.scattered(orbit.voxel, 4, 4).write(tmp_path / "scan.h5", orbit)
    return (scan, *described(orbit, tmp_path))


@pytest.mark.parametrize(
    ("options", "shape", "voxel"),
    [(GRID, (22, 20, 26), 10), (("--voxel-size", 16000), (20, 20, 20), 16)],
)
def test_a_grid_is_centred_and_completed_from_the_scan(program, upright, options, shape, voxel):
    result = program.reconstruct(*upright, *options)
    truth = Balls.scattered(10, 4, 4).values(centred_grid(shape, voxel))
    assert result.volume.shape == shape
    assert np.linalg.norm(result.volume - truth) < 0.05 * np.linalg.norm(truth)
    info = json.loads(program.run("info", *upright, *options, "--json").stdout)
    assert tuple(info["output"]["shape"]) == shape
    with Image.open(program.folder / "out_preview.png") as picture:
        assert np.asarray(picture).max() == 255


@pytest.mark.parametrize("grid", [(), GRID], ids=["level", "centred"])
def test_slices_and_a_crop_are_a_part_of_the_volume(program, upright, grid):
    whole = program.reconstruct(*upright, *grid).volume
    part = ("--slices", "7:14", "--crop", "2:19,5:24", "--dtype", "float16")
    volume = program.reconstruct(*upright, *grid, *part).volume
    assert volume.dtype == np.float16
    assert np.abs(volume - whole[7:14, 2:19, 5:24]).max() < 1e-3 * whole.max()


@pytest.mark.parametrize(
    ("name", "cleaning"),
    [
        ("laminography", ("--rings", "--zingers", "--air", 2)),
        ("upright", ("--rings", *PHASE)),
    ],
)
def test_cleaning_is_the_same_in_any_bands_and_ranks(program, name, cleaning):
    orbit = ORBITS[name]
    scan = write_dirty(program.folder / "scan.h5", orbit, compression="gzip")
    words = (scan, *described(orbit, program.folder), *GRID, *cleaning)
    whole = program.reconstruct(*words)
    blocks = program.reconstruct(*words, "--memory", "100K", "--gpu-memory", "8M", ranks=3)
    assert_alike(blocks.volume, whole.volume)
    assert blocks.report["clamped"]["at_dark"] == whole.report["clamped"]["at_dark"] == 61
    assert blocks.report["zingers"] == whole.report["zingers"]


@pytest.mark.parametrize("phase", [(), PHASE], ids=["alone", "paganin"])
def test_rings_leave_a_summed_volume_as_they_leave_a_held_one(program, phase):
    orbit = ORBITS["upright"]
    scan = write_dirty(program.folder / "scan.h5", orbit)
    words = (scan, *described(orbit, program.folder), *phase)
    changes = []
    for grid in [(), ("--volume", "32,32,32")]:
        with_rings = program.reconstruct(*words, *grid).volume
        without = program.reconstruct(*words, *grid, "--rings").volume
        changes.append((with_rings - without)[8:24, 6:26, 6:26])
    assert np.abs(changes[0]).max() > 1e-3
    assert np.linalg.norm(changes[1] - changes[0]) < 0.02 * np.linalg.norm(changes[0])


def test_each_time_of_a_series_is_a_scan_of_its_own(program):
    angles = np.concatenate([turn(31), 365 + turn(31)])
    orbit = Orbit(32, 32, angles, laminography=25, **CONE)
    scan = write_dirty(program.folder / "scan.h5", orbit)
    words = (scan, *described(orbit, program.folder), "--rings", "--bin", 2)
    series = program.reconstruct(*words, "--time-series", 31).volume
    assert series.shape == (2, 16, 16, 16)
    assert_alike(series[1], program.reconstruct(*words, "--projections", "31:62").volume)


def test_rows_that_are_kept_from_band_to_band_are_those_that_would_be_read(program):
    orbit = Orbit(80, 16, turn(9), source_axis=5000, source_detector=5000, roll=4)
    frames = np.random.default_rng(1).uniform(0, 1, (9, 80, 16))
    words = (write_scan(program.folder / "scan.h5", frames, orbit.angles), "--rings")
    words += described(orbit, program.folder)
    kept = program.reconstruct(*words).volume
    assert_alike(kept[58:70], program.reconstruct(*words, "--slices", "58:70").volume)


def test_slices_that_no_ray_meets_are_zeros_and_are_warned_of(program, upright):
    result = program.reconstruct(*upright, "--volume", "120,20,20", "--memory", "100K")
    assert "no ray meets about" in result.log
    assert not result.volume[:30].any() and not result.volume[-30:].any()
    assert_alike(result.volume[49:71], program.reconstruct(*upright, *GRID).volume[:, :, 3:23])


@pytest.mark.parametrize(
    ("options", "saying"),
    [
        (("--volume", "4,210,210"), ("source of projection 0", "4 x 210 x 210")),
        (("--volume", "400,8,8", "--slices", ":20"), ("no ray meets", "-2000 mm to -1800 mm")),
        (("--volume", "4,4,70000"), ("4 x 4 x 70000", "65536")),
        (("--voxel-size", 1), ("--voxel-size 1", "1e+04 um")),
        ((*GRID, "--rows", "3:9"), ("--rows 3:9", "--slices")),
        ((*GRID, "--slices", "20:23"), ("--slices reaches 23", "22 slices")),
        ((*GRID, "--crop", "0:21,:"), ("--crop reaches 21", "20 x 26")),
        (("--rows", "3:9", "--slices", "3:9"), "not both"),
    ],
)
def test_a_grid_that_cannot_be_made_is_refused(program, upright, options, saying):
    program.refuses(*upright, *options, saying=saying)
