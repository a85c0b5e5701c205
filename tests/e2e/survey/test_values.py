"""Values that cannot be what they are said to be, and pixels that measure nothing."""

import h5py
import numpy as np
import pytest
from scans import Blobs, error, frames_of, write_frames

BLOBS = Blobs(96, 5)
GIVEN = ("--center", BLOBS.center, "--filter", "ramp")
INTEGRALS, TRUTH = BLOBS.integrals(), BLOBS.truth()
DATA, FLATS, DARKS = frames_of(INTEGRALS)
AS_TRANSMISSION = ("--input-kind", "transmission")
AS_ATTENUATION = ("--input-kind", "attenuation")


def write(program, *frames, dtype="f4", angles=BLOBS.angles):
    return write_frames(program.folder / "s.h5", frames, angles, dtype)


def warnings(result):
    return [line for line in result.log.splitlines() if "warning" in line]


def noise(like):
    return np.random.default_rng(2).normal(0, 5, like.shape)


def marked(value, place, *stacks):
    copies = [np.array(stack, float) for stack in stacks]
    for stack in copies:
        stack[(slice(None), *place)] = value
    return copies


@pytest.mark.parametrize(("level", "ranks"), [(60000, 3), (255, None), (100, None)])
def test_counts_called_transmissions_are_refused(program, level, ranks):
    scan = write(program, level * np.exp(-INTEGRALS))
    program.refuses(scan, *AS_TRANSMISSION, saying=f"--white-level {level} ", ranks=ranks)


def test_air_mends_counts_called_transmissions(program):
    scan = write(program, 60000 * np.exp(-INTEGRALS))
    result = program.reconstruct(scan, *GIVEN, *AS_TRANSMISSION, "--air", 4)
    assert warnings(result) == []
    assert error(result.volume, TRUTH) < 5e-3


def test_air_does_not_mend_flats_without_beam(program):
    program.refuses(write(program, DATA, DARKS + 1, DARKS), "--air", 4, saying="too little beam")


REFUSED = {
    "flats of NaN": ((DATA, FLATS * np.nan, DARKS), "the flats are no brighter"),
    "darks of NaN": ((DATA, FLATS, DARKS * np.nan), "the darks are not finite"),
    "projections of NaN": ((DATA * np.nan, FLATS, DARKS), "not finite"),
    "flats equal to the dark": ((DATA, DARKS, DARKS), "too little beam"),
    "flats that are other darks": ((DATA, DARKS + 1, DARKS), "too little beam"),
    "flats in other units": ((DATA, FLATS / FLATS.max()), "too little beam"),
    "flats and darks swapped": ((DATA, DARKS, FLATS), "swapped"),
    "projections under the dark": ((DATA / 1e5, FLATS, DARKS), "no brighter than the dark"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_frames_that_give_no_volume_are_refused(program, name):
    frames, saying = REFUSED[name]
    program.refuses(write(program, *frames), saying=saying)


def test_negative_transmissions_are_refused(program):
    scan = write(program, -np.exp(-INTEGRALS))
    program.refuses(scan, *AS_TRANSMISSION, saying="0 or less")


WARNED = {
    "logarithms as transmissions": ((INTEGRALS,), AS_TRANSMISSION, "--input-kind attenuation"),
    "transmissions as attenuation": ((np.exp(-INTEGRALS),), AS_ATTENUATION, "kind transmission"),
    "counts as attenuation": ((DATA,), AS_ATTENUATION, "--white-level"),
    "logarithms of the wrong sign": ((-INTEGRALS,), AS_ATTENUATION, "negative"),
    "a longer exposure": ((2 * DATA, FLATS, DARKS), (), "times as bright"),
    "a shorter exposure": ((DARKS[1] + (DATA - DARKS[1]) / 2, FLATS, DARKS), (), "too high"),
    "no beam": ((DARKS[1] + noise(DATA), DARKS + noise(DARKS), DARKS), (), "only by noise"),
    "no sample": ((FLATS[1] + 0 * DATA, FLATS[1:2], DARKS), (), "slices are empty"),
    "attenuation of 0": ((0 * DATA,), AS_ATTENUATION, "slices are empty"),
}


@pytest.mark.parametrize("name", WARNED)
def test_unlikely_values_get_a_warning(program, name):
    frames, options, saying = WARNED[name]
    result = program.reconstruct(write(program, *frames), *GIVEN, *options)
    assert any(saying in line for line in warnings(result)), result.log


SOUND = {
    "counts": ((DATA, FLATS, DARKS), "u2", ()),
    "transmissions": ((np.exp(-INTEGRALS),), "f4", AS_TRANSMISSION),
    "attenuation": ((INTEGRALS,), "f4", AS_ATTENUATION),
    "air at the top": ((65535 * np.exp(-INTEGRALS), 65535 + 0 * FLATS[:1], 0 * DARKS), "u2", ()),
}


@pytest.mark.parametrize("name", SOUND)
def test_sound_values_get_none(program, name):
    frames, dtype, options = SOUND[name]
    result = program.reconstruct(write(program, *frames, dtype=dtype), *GIVEN, *options)
    assert warnings(result) == []
    assert error(result.volume, TRUTH) < 5e-3


GAPS = [
    ("u2", 2**16 - 1, 2, (), None),
    ("u4", 2**32 - 1, 3, (), 3),
    ("i4", 2**31 - 1, 1, (), None),
    ("f4", 2**32 - 1, 2, (), None),
    ("u4", 2**32 - 1, 2, ("--zingers",), None),
]


@pytest.mark.parametrize(("dtype", "top", "stacks", "options", "ranks"), GAPS)
def test_a_marked_gap_is_repaired(program, dtype, top, stacks, options, ranks):
    frames = [DATA, FLATS, DARKS]
    frames[:stacks] = marked(top, np.s_[:, 55], *frames[:stacks])
    scan = write(program, *frames, dtype=dtype)
    result = program.reconstruct(scan, *GIVEN, *options, ranks=ranks)
    assert result.report["clamped"]["not_finite"] == DATA[..., 55].size
    assert error(result.volume, TRUTH) < 0.02


def test_a_wide_gap_is_bridged_by_a_line_and_keeps_the_centre(program):
    blobs = Blobs(320, 2, angles=np.arange(180))
    integrals = blobs.integrals()
    data, flats, darks = frames_of(integrals)
    frames = (*marked(2**32 - 1, np.s_[:, 200:220], data, flats), darks)
    scan = write(program, *frames, dtype="u4", angles=blobs.angles)
    result = program.reconstruct(scan)
    assert "columns 200:220" in result.log
    assert result.attributes["center"] == pytest.approx(blobs.center, abs=0.2)

    integrals[..., 199:221] = np.linspace(integrals[..., 199], integrals[..., 220], 22, axis=-1)
    scan = write(program, integrals, angles=blobs.angles)
    bridged = program.reconstruct(scan, *AS_ATTENUATION, "--center", result.attributes["center"])
    assert error(result.volume, bridged.volume) < 5e-3


def test_a_wide_gap_of_negative_counts_is_not_opaque(program):
    scan = write(program, *marked(-1, np.s_[:, 74:94], 60000 * np.exp(-INTEGRALS)), dtype="i4")
    result = program.reconstruct(scan, *GIVEN, "--white-level", 60000)
    assert "columns 74:94" in result.log
    assert error(result.volume, TRUTH) < 0.1


def test_a_gap_with_the_value_of_the_air_is_named(program):
    scan = write(program, *marked(65535, np.s_[:, 50], 65535 * np.exp(-INTEGRALS)), dtype="u2")
    assert "as in column 50" in program.reconstruct(scan, *GIVEN, "--white-level", 65535).log


def test_whole_rows_in_a_gap_are_named(program):
    scan = write(program, *marked(2**32 - 1, np.s_[2:4, :], DATA, FLATS), DARKS, dtype="u4")
    result = program.reconstruct(scan, "--filter", "ramp")
    assert "2 whole rows (2:4)" in result.log
    assert error(result.volume[[0, 1, 4]], TRUTH[[0, 1, 4]]) < 0.02
    program.refuses(scan, "--rows", "2:4", saying="marked as a gap")


def test_a_gap_hides_no_projection_without_beam(program):
    data = DATA.copy()
    data[40] = DARKS[1]
    scan = write(program, *marked(2**32 - 1, np.s_[:, 55], data, FLATS), DARKS, dtype="u4")
    assert "no beam, the first being projection 40" in program.reconstruct(scan, *GIVEN).log


@pytest.mark.parametrize("top", [4095, 65535])
def test_a_beam_that_saturates_is_named_and_not_repaired(program, top):
    frames = [np.minimum(stack, top) for stack in frames_of(INTEGRALS, 1.1 * top, 100)]
    result = program.reconstruct(write(program, *frames, dtype="u2"), *GIVEN)
    assert f"ceiling of {top}" in result.log
    assert result.report["clamped"]["not_finite"] == 0


@pytest.mark.parametrize("saturates", [False, True])
def test_one_row_of_many_at_the_top_of_a_bright_beam(program, saturates):
    blobs = Blobs(48, 40)
    data, flats, darks = frames_of(blobs.integrals(), 64000, 100)
    for stack in data, flats:
        stack[:, 20] = np.minimum(1.3 * stack[:, 20], 65535) if saturates else 65535
    scan = write(program, data, flats, darks, dtype="u2", angles=blobs.angles)
    log = program.reconstruct(scan).log
    assert ("saturates" in log) == saturates
    assert ("1 whole row (20:21)" in log) != saturates


@pytest.mark.parametrize(("dtype", "fill", "ranks"), [("f4", np.nan, 3), ("u2", 65535, None)])
def test_projections_that_measured_nothing_are_left_out(program, dtype, fill, ranks):
    data = DATA.copy()
    data[[40, 90, -1]] = fill
    scan = write(program, data, FLATS, DARKS, dtype=dtype)
    result = program.reconstruct(scan, *GIVEN, ranks=ranks)
    assert "3 projections of 192 with only NaN" in result.log
    assert error(result.volume, TRUTH) < 5e-3


FAN = ("--source-axis", 100, "--source-detector", 200, "--pixel-size", 200)
LACKING = {
    "parallel, short": (np.arange(0, 140.0), (), "a gap of 41.0 degrees"),
    "parallel, a little short": (np.arange(0, 172.0), (), "a gap of 9.0 degrees"),
    "parallel, a hole": (np.r_[0:60, 90:180], (), "from 59.0 to 90.0"),
    "fan, opposite holes": (np.r_[0:60, 90:240, 270:360], FAN, "not all of its rays"),
}


@pytest.mark.parametrize("name", LACKING)
def test_missing_rays_are_named(program, name):
    angles, options, saying = LACKING[name]
    blobs = Blobs(48, 1, angles=angles)
    scan = blobs.write(program.folder / "s.h5")
    assert saying in program.reconstruct(scan, "--center", blobs.center, *options).log


def test_an_offset_axis_with_a_half_turn_is_named(program):
    blobs = Blobs(96, 2, center=10, radius=60, angles=np.arange(180))
    result = program.reconstruct(blobs.write(program.folder / "s.h5"), "--center", 10)
    assert "needs a full turn" in result.log


@pytest.mark.parametrize(
    ("name", "options", "bound"),
    [("module_gap.h5", (), 0.05), ("white_level.h5", ("--white-level", 60000), 0.02)],
)
def test_shared_scans(program, public, name, options, bound):
    misread = public.parent / "misread"
    volume = program.reconstruct(misread / name, "--filter", "ramp", *options).volume
    with h5py.File(misread / "truth.h5") as file:
        truth = file["volume"][...]
    offsets = np.arange(truth.shape[-1]) - (truth.shape[-1] - 1) / 2
    inside = np.hypot(offsets, offsets[:, None]) < 0.45 * truth.shape[-1]
    assert error(volume[:, inside], truth[:, inside]) < bound
