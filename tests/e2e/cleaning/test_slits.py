"""The steps that mix neighbouring pixels, on detectors that the beam does not fill."""

import h5py
import numpy as np
import pytest
from scans import DARK, Blobs, error, write_frames

PAGANIN = ("--energy", 25, "--distance", 100, "--pixel-size", 1.3, "--delta-beta", 50)
ROWS, COLUMNS = 48, 80
LIT = slice(9, 38)


@pytest.fixture
def rods():
    blobs = Blobs(COLUMNS, ROWS, angles=np.arange(60) * 3, radius=27)
    blobs.blobs = [(*blob[:3], np.full(ROWS, blob[3][0])) for blob in blobs.blobs]
    return blobs


def frames_in(beam, rods):
    """With the camera's own noise, which is all that there is behind a slit."""
    random = np.random.default_rng(4)
    signals = (beam * np.exp(-rods.integrals()), np.stack([beam] * 4), np.zeros((4, *beam.shape)))
    return [DARK + 30000 * signal + random.normal(0, 3, signal.shape) for signal in signals]


def volume_in(program, beam, rods, *options, **how):
    path = write_frames(program.folder / "s.h5", frames_in(beam, rods), rods.angles, "u2")
    return program.reconstruct(path, "--center", rods.center, *options, **how).volume


def beam_through(slits):
    beam = np.zeros((ROWS, COLUMNS))
    beam[LIT] = 1
    if slits == "soft":
        beam[5:9] = np.array([[0.002], [0.02], [0.15], [0.6]])
    elif slits == "on all sides":
        beam[:, :5] = beam[:, -3:] = 0
    elif slits == "with a gap":
        beam[20:23] = 0
    return beam


def worst_slice(volume, truth):
    return max(error(one, other) for one, other in zip(volume, truth, strict=True))


@pytest.mark.parametrize("slits", ["sharp", "soft", "on all sides", "with a gap"])
def test_paganin_is_not_fed_from_behind_the_slits(program, rods, slits):
    truth = volume_in(program, np.ones((ROWS, COLUMNS)), rods, *PAGANIN)[LIT]
    whole = volume_in(program, beam_through(slits), rods, *PAGANIN)[LIT]
    assert worst_slice(whole, truth) < 0.01
    part = volume_in(program, beam_through(slits), rods, *PAGANIN, "--rows", "9:12")
    assert error(part, whole[:3]) < 1e-3


@pytest.mark.slow(cases=0)
def test_all_steps_beside_the_slits_on_any_ranks(program, rods):
    steps = (*PAGANIN[:-1], 2, "--zingers", "--air", 8, "--rings")
    truth = volume_in(program, np.ones((ROWS, COLUMNS)), rods, *steps)[LIT]
    beam = beam_through("on all sides")
    whole = volume_in(program, beam, rods, *steps)[LIT]
    assert worst_slice(whole, truth) < 0.01
    shared = volume_in(program, beam, rods, *steps, "--memory", "2M", ranks=3)[LIT]
    assert error(shared, whole) < 1e-3


def test_a_bin_on_a_slits_edge_has_only_its_lit_rows(program, rods):
    truth = volume_in(program, np.ones((ROWS, COLUMNS)), rods, "--bin", 2)
    assert error(volume_in(program, beam_through("sharp"), rods, "--bin", 2)[4], truth[4]) < 0.01


@pytest.mark.parametrize("steps", [PAGANIN, ("--zingers",)])
def test_marked_gaps_in_cleaned_scans(program, rods, steps):
    frames = frames_in(np.ones((ROWS, COLUMNS)), rods)
    options = (program.folder / "s.h5", "--center", rods.center, *steps)
    write_frames(options[0], frames, rods.angles, "u4")
    truth = program.reconstruct(*options).volume
    for role in frames[:2]:
        role[:, 20:23] = role[:, :, 8:10] = 2**32 - 1
    write_frames(options[0], frames, rods.angles, "u4")
    measured = np.r_[0:20, 23:ROWS]
    assert worst_slice(program.reconstruct(*options).volume[measured], truth[measured]) < 0.02


def test_zingers_in_flats_of_another_exposure(program, rods):
    projections, flats, darks = frames_in(np.ones((ROWS, COLUMNS)), rods)
    path = write_frames(program.folder / "s.h5", (projections, flats, darks), rods.angles)
    truth = program.reconstruct(path, "--center", rods.center).volume
    short = DARK + (flats - DARK) / 2
    short[1, 5::8, 30] += 20000
    write_frames(path, (projections, short, darks), rods.angles)
    with h5py.File(path, "a") as file:
        detector = file.create_group("measurement/instrument/detector")
        detector["different_flat_exposure"] = [b"Different"]
        detector["exposure_time"], detector["exposure_time_flat"] = [0.2], [0.1]
    volume = program.reconstruct(path, "--center", rods.center, "--zingers").volume
    assert error(volume, truth) < 0.01
