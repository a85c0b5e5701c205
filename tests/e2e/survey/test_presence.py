"""The sample in flats, projections without it, and frames of one value."""

import h5py
import numpy as np
import pytest
from scans import Blobs, error, frames_of, write_frames

BLOBS = Blobs(96, 6)
INTEGRALS = BLOBS.integrals()
GIVEN = ("--center", BLOBS.center, "--filter", "ramp")


def counts(integrals=INTEGRALS, beam=30000):
    random = np.random.default_rng(3)
    return [random.poisson(values) for values in frames_of(integrals, beam, 100)]


def run(program, frames, *options, angles=BLOBS.angles, ranks=None, **storage):
    scan = write_frames(program.folder / "s.h5", frames, angles, "u2", **storage)
    return program.reconstruct(scan, *options, ranks=ranks)


def test_the_sample_in_all_flats_is_named(program):
    data, _, darks = counts()
    flats = np.random.default_rng(5).poisson(frames_of(INTEGRALS, 30000, 100)[0][[0, 0, 0]])
    assert "sample seems to be in the flats" in run(program, (data, flats, darks), *GIVEN).log


def test_flats_with_the_sample_are_left_out(program):
    data, flats, darks = counts()
    expected = run(program, (data, flats, darks), *GIVEN).volume
    result = run(program, (data, np.r_[data[:1], flats], darks), *GIVEN)
    assert "1 flat of 4 with the sample in view, the first being flat 0" in result.log
    assert error(result.volume, expected) < 1e-6

    scan = write_frames(program.folder / "s.h5", (data, flats, darks), BLOBS.angles, "u2")
    with h5py.File(scan, "a") as file:
        file["exchange/data_white_post"] = data[-3:].astype("u2")
    assert error(program.reconstruct(scan, *GIVEN, ranks=2).volume, expected) < 1e-6


def test_a_flat_that_the_sample_has_half_left_is_named(program):
    data, flats, darks = counts()
    flats[0, :, 70:] //= 2
    assert "flat 1 differs in shape" in run(program, (data, flats, darks), *GIVEN).log


COMPRESSED = {"chunks": (1, 6, 96), "compression": "gzip", "shuffle": True}


@pytest.mark.parametrize(
    ("empty", "storage", "ranks"),
    [(np.r_[:5], {}, None), (np.r_[90:93, 189:192], {}, 3), (np.r_[189:192], COMPRESSED, None)],
)
def test_projections_without_the_sample_are_left_out(program, empty, storage, ranks):
    integrals = INTEGRALS.copy()
    integrals[empty] = 0
    result = run(program, counts(integrals), "--filter", "ramp", ranks=ranks, **storage)
    words = f"{len(empty)} projections of 192 with no sample, the first being projection {empty[0]}"
    assert words in result.log
    assert result.attributes["center"] == pytest.approx(BLOBS.center, abs=0.2)
    assert error(result.volume, BLOBS.truth()) < 0.1


def test_flats_among_compressed_projections_of_a_wide_sample(program):
    integrals = INTEGRALS + 1.5
    integrals[50:56] = 0
    log = run(program, counts(integrals), *GIVEN, **COMPRESSED).log
    assert "6 projections of 192 with no sample" in log


def test_a_late_sample_between_the_rows_that_are_read_gives_no_confidence(program):
    integrals = INTEGRALS.copy()
    integrals[:, [1, 3, 5]] = integrals[:6] = 0
    assert run(program, counts(integrals)).report["center_search"]["confidence"] != "high"


@pytest.mark.parametrize("order", ["ascending", "shuffled"])
def test_a_sample_that_swings_out_of_view_is_no_fault(program, order):
    angles = np.arange(0, 360, 2.0)
    blobs = Blobs(96, 3, 12, angles if order == "ascending" else angles * 49 % 360)
    blobs.blobs = [(55, 10, 3, np.full(3, 0.1))]
    result = run(program, counts(blobs.integrals()), "--center", 12, angles=blobs.angles)
    assert "leaving out" not in result.log


def test_zingers_in_a_dim_flat_are_no_sample(program):
    data, flats, darks = counts(beam=1500)
    flats[1, :, 30:33] = 60000
    assert "flat " not in run(program, (data, flats, darks), *GIVEN).log


def test_frames_of_one_value_are_left_out(program):
    data, flats, darks = frames_of(INTEGRALS, 2000, 100)
    data[70:73] = 4095
    result = run(program, (data, flats, darks), *GIVEN)
    assert "3 projections of 192 with one value throughout" in result.log
    assert error(result.volume, BLOBS.truth()) < 0.01


@pytest.mark.parametrize("name", ["tooth.h5", "diamond_k11/k11-18014.nxs"])
def test_real_scans_keep_their_frames(program, public, name):
    log = program.reconstruct(public / name, "--rows", "0:1").log
    assert "leaving out" not in log
    assert "the sample was in" not in log
    assert "in the flats" not in log
