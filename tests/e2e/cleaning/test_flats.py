"""Flats that were taken at several times are interpolated."""

import facilities
import h5py
import numpy as np
import pytest
from facilities import BLOBS, DARKS, GIVEN, drifting, dxchange, stream, write_nxtomo
from scans import Blobs, error, frames_of, write_frames

TRUTH = BLOBS.truth()
DATA, flats = drifting(np.linspace(0, 1, 91))


def keyed(path, dtype="u2"):
    frames, keys, angles = stream((1, flats(0, 20)), (2, DARKS), (0, DATA), (1, flats(1, 2)))
    return write_nxtomo(path, frames.astype(dtype), keys, angles)


def aps(path):
    with h5py.File(dxchange(path, data=DATA, data_white=np.r_[flats(0), flats(1)]), "a") as file:
        file["process/acquisition/flat_fields/flat_field_mode"] = [b"Both"]
        file["process/acquisition/flat_fields/num_flat_fields"] = [3]
    return path


WRITERS = {
    "nxtomo": keyed,
    "aps": aps,
    "als": lambda path: facilities.als(path, DATA, flats(0), flats(1)),
    "psi": lambda path: dxchange(
        path, data=DATA, data_white=None, data_white_pre=flats(0), data_white_post=flats(1)[0]
    ),
}


@pytest.mark.parametrize(("name", "ranks"), [*((name, None) for name in WRITERS), ("nxtomo", 3)])
def test_before_and_after(program, name, ranks):
    scan = WRITERS[name](program.folder / "s.h5")
    result = program.reconstruct(scan, "--filter", "ramp", "--pixel-size", 1e4, ranks=ranks)
    assert result.attributes["center"] == pytest.approx(BLOBS.center, abs=0.02)
    assert error(result.volume, TRUTH) < 5e-3


def test_the_mean_of_both_would_be_wrong(program):
    scan = dxchange(program.folder / "s.h5", data=DATA, data_white=np.r_[flats(0), flats(1)])
    assert error(program.reconstruct(scan, *GIVEN).volume, TRUTH) > 0.05


@pytest.mark.parametrize("dtype", ["f4", "u4"])
def test_other_types_and_a_part_of_the_scan(program, dtype):
    scan = keyed(program.folder / "s.nx", dtype)
    result = program.reconstruct(scan, *GIVEN, "--projections", "1:", "--rows", "1:4")
    assert error(result.volume, TRUTH[1:4]) < 5e-3


def test_series_within_the_scan(program):
    data, _ = drifting(np.interp(np.arange(91), [0, 29.5, 90], [0, 1, 0.2]))
    parts = (1, flats(0)), (0, data[:30]), (1, flats(1)), (0, data[30:]), (1, flats(0.2))
    scan = write_nxtomo(program.folder / "s.nx", *stream((2, DARKS), *parts))
    assert error(program.reconstruct(scan, *GIVEN).volume, TRUTH) < 5e-3


def test_a_flat_before_every_projection(program):
    parts = [
        part
        for i in range(91)
        for part in ((1, flats(max(0, i - 0.5) / 90, 1)), (0, DATA[i : i + 1]))
    ]
    scan = write_nxtomo(program.folder / "s.nx", *stream((2, DARKS), *parts))
    result = program.reconstruct(scan, "--filter", "ramp")
    assert result.report["settings"]["flat-series"] == 31
    assert error(result.volume, TRUTH) < 5e-3


def test_pixel_that_is_dead_in_one_series(program):
    early, late, data = (
        values.astype("f4") for values in (facilities.FLATS, facilities.FLATS, facilities.DATA)
    )
    early[:, 1, 20], late[:, 2, 30], data[7, 3, 25] = 0, np.nan, 0
    early[:, 4, 3] = late[:, 4, 3] = 0
    scan = dxchange(program.folder / "s.h5", data=data, data_white=early, data_white_post=late)
    result = program.reconstruct(scan, *GIVEN)
    assert result.report["clamped"] == {"at_dark": 1, "dead_flat": 91, "not_finite": 0}
    assert error(result.volume, TRUTH) < 5e-3


@pytest.mark.parametrize("compression", [None, "gzip"])
def test_frames_with_the_beam_in_the_wrong_state_are_left_out(program, compression):
    blobs, random = Blobs(128, 12), np.random.default_rng(0)
    frames = [random.poisson(values).astype("u2") for values in frames_of(blobs.integrals())]
    without = [np.delete(values, 1, axis=0) for values in frames]
    path = write_frames(program.folder / "s.h5", without, np.delete(blobs.angles, 1), "u2")
    expected = program.reconstruct(path).volume
    frames[0][1], frames[1][1], frames[2][1] = frames[2][0], frames[2][0], frames[1][0]
    with h5py.File(path, "w") as file:
        file["exchange/theta"] = blobs.angles
        for name, values in zip(("data", "data_white", "data_dark"), frames, strict=True):
            file["exchange"].create_dataset(
                name, data=values, chunks=(1, 12, 128), compression=compression
            )
    result = program.reconstruct(path, ranks=3)
    assert error(result.volume, expected) < 1e-5
    for words in "projection of 256 with no beam", "flat of 3 with no", "dark of 3 with the beam":
        assert words in result.log


def test_dim_projections_and_dark_times_stay(program):
    blobs = Blobs(64, 2, angles=np.tile(np.arange(60) * 3.0, 3))
    integrals = blobs.integrals()
    integrals[10], integrals[60:120] = 5, 30
    path = write_frames(program.folder / "s.h5", frames_of(integrals), blobs.angles, "u2")
    result = program.reconstruct(path, "--time-series", 60, "--center", blobs.center)
    assert (len(result.volume), "leaving out" in result.log) == (3, False)
    assert "time 1 has no beam in 60 projections" in result.log
