"""Ceilings of any value, slits, and advice that fits the scan."""

import h5py
import numpy as np
import pytest
from facilities import stream, write_nxtomo
from scans import Blobs, error, frames_of, write_frames

BLOBS = Blobs(96, 8)
INTEGRALS = BLOBS.integrals()
GIVEN = ("--center", BLOBS.center, "--filter", "ramp")
WIDE = INTEGRALS + 0.02 * np.sqrt(150**2 - (np.arange(96) - BLOBS.center) ** 2)


def counted(beam, integrals=INTEGRALS, dark=100, read_noise=3):
    random = np.random.default_rng(1)
    open_beam = np.broadcast_to(beam, (4, *integrals.shape[1:]))
    means = beam * np.exp(-integrals), open_beam, 0 * open_beam
    return [
        np.round(random.poisson(mean) + random.normal(dark, read_noise, mean.shape))
        for mean in means
    ]


def write(program, frames, dtype="u2"):
    return write_frames(program.folder / "s.h5", frames, BLOBS.angles, dtype)


def log_of(program, frames, *options, dtype="u2"):
    return program.reconstruct(write(program, frames, dtype), *GIVEN, *options).log


@pytest.mark.parametrize(("top", "summed", "integrals"), [(4095, 4, INTEGRALS), (4000, 1, WIDE)])
def test_a_ceiling_of_any_value_is_named(program, top, summed, integrals):
    frames = [summed * np.minimum(stack, top) for stack in counted(5000, integrals)]
    assert f"ceiling of {summed * top}" in log_of(program, frames)


def test_a_ceiling_less_each_pixels_dark_is_named(program):
    dark = np.random.default_rng(2).uniform(80, 120, INTEGRALS.shape[1:])
    frames = [np.minimum(stack, 4095) - dark for stack in counted(5000, dark=dark)]
    assert "saturates" in log_of(program, frames, dtype="f4")


def test_a_recorded_ceiling_is_used(program):
    data, flats, darks = counted(5000)
    frames, keys, angles = stream((2, darks), (1, flats), (0, data[:182:2]))
    scan = write_nxtomo(program.folder / "s.nx", frames.astype("u2"), keys, angles)
    with h5py.File(scan, "a") as file:
        file["entry0000/instrument/detector/saturation_value"] = 4500
    assert "ceiling of 4500" in program.reconstruct(scan, *GIVEN).log


def test_a_gap_with_any_marker_is_repaired(program):
    frames = counted(30000)
    for stack in frames:
        stack[..., 55] = 65534
    result = program.reconstruct(write(program, frames), *GIVEN)
    assert "saturates" not in result.log
    assert result.report["clamped"]["not_finite"] == INTEGRALS[..., 55].size


def test_simulated_air_and_few_counts_are_sound(program):
    exact = 5000 * np.exp(-INTEGRALS), np.full((3, 8, 96), 5000), np.zeros((3, 8, 96))
    with_noise = counted(5000, WIDE, 0, 0)[0], *exact[1:]
    for frames in exact, with_noise, counted(1, INTEGRALS, 0, 0):
        log = log_of(program, frames)
        assert [words for words in ("saturates", "gaps", "slit") if words in log] == []


@pytest.mark.parametrize("share", [0.5, 0.85, 2, 30])
def test_an_exposure_that_the_air_contradicts_is_named(program, share):
    scan = write(program, counted(20000))
    with h5py.File(scan, "a") as file:
        detector = file.create_group("measurement/instrument/detector")
        detector["exposure_time"], detector["exposure_time_flat"] = [0.1], [0.1 * share]
    done = program.run(scan, *GIVEN, "-q", "-o", "out.h5", status=2 if share == 30 else 0)
    assert "--flat-exposure 1 takes them as they are" in done.stderr
    assert "--air" not in done.stderr


def test_no_white_level_is_offered_without_air(program):
    scan = write(program, [60000 * np.exp(-WIDE)])
    saying = ["No air is seen", "with --white-level, or"]
    program.refuses(scan, "--input-kind", "transmission", saying=saying)
    assert "--white-level in place" in program.reconstruct(scan, "--input-kind", "attenuation").log


def test_a_flat_cell_is_not_taken_for_air(program):
    log = log_of(program, frames_of(INTEGRALS + 0.4))
    assert "Unless the sample or its cell is wider than the view" in log


@pytest.mark.parametrize("level", [20000, 200])
def test_rows_and_columns_behind_slits_are_named(program, level):
    beam = np.zeros((8, 96))
    beam[3:7, 6:88] = level
    frames = counted(beam)
    log = log_of(program, frames)
    for words in "4 whole rows (0:3, 7:8)", "--rows 3:7 ", "--columns 6:88 ":
        assert words in log
    assert "warning" not in log_of(program, frames, "--rows", "3:7", "--columns", "6:88")


@pytest.mark.parametrize("beam", [36000, 60000])
def test_unsigned_counts_stored_as_signed_are_refused(program, beam):
    frames = [stack.astype("u2").view("i2") for stack in frames_of(INTEGRALS, beam, 100)]
    program.refuses(write(program, frames, "i2"), saying="uint16 values")


def test_signed_counts_with_an_offset_are_sound(program):
    frames = [stack - 32000 for stack in frames_of(INTEGRALS, 60000, 100)]
    result = program.reconstruct(write(program, frames, "i2"), *GIVEN)
    assert error(result.volume, BLOBS.truth()) < 5e-3
