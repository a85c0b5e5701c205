"""What a file records about its frames is used, or named in a warning."""

import json

import h5py
import numpy as np
import pytest
from cones import PIXEL, Cone
from facilities import (
    BLOBS,
    DARKS,
    DATA,
    DETECTOR,
    FLATS,
    GIVEN,
    als,
    dxchange,
    put,
    stream,
    usual_stream,
    write_nxtomo,
)
from scans import Blobs, error, frames_of

TRUTH = BLOBS.truth()
CAMERA = "measurement/instrument/detector"
PLAN = "process/acquisition"
AXES = {"none": (), "rows": (1,), "columns": (2,), "both": (1, 2)}


def add(path, items, group=""):
    """A tuple is a value and its unit."""
    with h5py.File(path, "a") as file:
        for name, item in items.items():
            put(file, f"{group}/{name}", *(item if isinstance(item, tuple) else (item,)))
    return path


def nxtomo(path, items=None, flip="none", parts=None, **attributes):
    frames, keys, angles = parts or usual_stream()
    write_nxtomo(path, np.flip(frames, AXES[flip]), keys, angles)
    with h5py.File(add(path, items or {}, "entry0000"), "a") as file:
        file["entry0000"].attrs.update(attributes)
    return path


def turn(path, name, vector, angle=(180, "deg")):
    with h5py.File(path, "a") as file:
        name = f"entry0000/{DETECTOR}/transformations/{name}"
        put(file, name, *angle)
        file[name].attrs.update(transformation_type="rotation", vector=vector)
    return path


def is_right(program, scan, *options, truth=TRUTH, **how):
    result = program.reconstruct(scan, *GIVEN, *options, **how)
    assert error(result.volume, truth) < 5e-3
    assert result.report["warnings"] == []
    return result


def info(program, *words):
    return json.loads(program.run("info", "--json", *words).stdout)


def warnings_of(program, *words):
    lines = program.run("info", *words).stderr.splitlines()
    return [line for line in lines if line.startswith("warning:")]


@pytest.mark.parametrize("flip", ["rows", "columns", "both"])
@pytest.mark.parametrize(
    ("attributes", "turns"),
    [
        ({"version": 1.2}, None),
        ({"version": 1.4}, {"columns": "z", "rows": "y"}),
        ({"version": 1.5, "NeXus_Coordinate_System": "McStas"}, {"columns": "y", "rows": "x"}),
        ({}, {"columns": "y", "rows": "x"}),
    ],
)
def test_mirrored_frames(program, attributes, turns, flip):
    scan = nxtomo(program.folder / "s.nx", flip=flip, **attributes)
    for side, switch in ("columns", "x_flipped"), ("rows", "y_flipped"):
        is_mirrored = flip in (side, "both")
        if turns:
            vector = np.eye(3)["xyz".index(turns[side])]
            turn(scan, f"r{turns[side]}", vector, (180 * is_mirrored, "deg"))
        else:
            add(scan, {f"entry0000/{DETECTOR}/{switch}": is_mirrored})
    result = is_right(program, scan)
    assert result.report["settings"]["flip"] == flip
    assert "mirrored" in result.log


def test_flip_overrides_the_file_and_positions_count_afterwards(program):
    scan = turn(nxtomo(program.folder / "s.nx", flip="both"), "ry", [0, 1, 0], (np.pi, "rad"))
    assert info(program, scan)["flip"]["mirrored"] == "columns"
    assert "mirrored     columns (/entry0000/" in program.run("info", scan).stdout
    is_right(program, scan, "--flip", "both", "--rows", "0:2", truth=TRUTH[:2], ranks=2)
    is_right(program, scan, "--config", "out.h5", truth=TRUTH[:2], output="again.h5")
    assert info(program, scan, "--flip", "none")["flip"]["mirrored"] == "none"


@pytest.mark.parametrize("flip", [None, "none", "columns"])
def test_flats_of_another_scan_are_mirrored_as_it_says(program, flip):
    scan = nxtomo(program.folder / "s.nx", {f"{DETECTOR}/y_flipped": True}, "rows")
    switch = {f"{DETECTOR}/x_flipped": flip == "columns"} if flip else {}
    other = nxtomo(program.folder / "other.nx", switch, flip or "rows")
    is_right(program, scan, "--flats", f"{other}::entry0000/{DETECTOR}/data")


@pytest.mark.parametrize(("vector", "degrees"), [([0, 0, 1], 180), ([0, 0, 1], 90), ([1, 0, 0], 2)])
def test_other_turns_of_the_detector_are_named(program, vector, degrees):
    scan = turn(nxtomo(program.folder / "s.nx"), "tilt", vector, (degrees, "degree"))
    [warning] = warnings_of(program, scan)
    assert "transformations/tilt" in warning


def test_the_version_chooses_between_records_that_disagree(program):
    for version, flip in (1.2, "columns"), (1.4, "rows"):
        path = program.folder / f"{version}.nx"
        scan = turn(nxtomo(path, {f"{DETECTOR}/x_flipped": True}, version=version), "ry", [0, 1, 0])
        assert info(program, scan)["flip"]["mirrored"] == flip
        assert "disagree" in warnings_of(program, scan)[0]


SHORT_FLATS = DARKS[1] + (FLATS - DARKS[1].astype(float)) / 2


@pytest.mark.parametrize(
    "items",
    [
        {
            f"{CAMERA}/exposure_time_flat": [0.1],
            f"{CAMERA}/different_flat_exposure": [b"Different"],
        },
        {f"{PLAN}/flat_fields/flat_exposure_time": ([100], "ms")},
    ],
)
def test_flats_with_their_own_exposure(program, items):
    scan = dxchange(program.folder / "s.h5", data_white=SHORT_FLATS)
    add(scan, {f"{CAMERA}/exposure_time": [0.2], **items})
    assert is_right(program, scan).report["settings"]["flat-exposure"] == 0.5
    other = add(dxchange(program.folder / "other.h5"), {f"{CAMERA}/exposure_time": 0.2})
    is_right(program, other, "--flats", f"{scan}::/exchange/data_white")
    is_right(program, scan, "--flats", f"{other}::/exchange/data_white")


def test_a_flat_exposure_that_does_not_apply(program):
    times = {"exposure_time": 0.2, "exposure_time_flat": 0.1}
    scan = add(dxchange(program.folder / "s.h5"), times, CAMERA)
    is_right(program, scan, "--flat-exposure", 1)
    is_right(program, add(scan, {"different_flat_exposure": [b"Same"]}, CAMERA))
    program.refuses(scan, "--flat-exposure", 2, "--white-level", 9, saying="only to flats")


def test_count_time(program):
    parts = stream((2, DARKS), (1, SHORT_FLATS), (0, DATA), (1, SHORT_FLATS))
    times = np.where(parts[1] == 1, 0.05, 0.1)
    is_right(
        program, nxtomo(program.folder / "s.nx", {f"{DETECTOR}/count_time": times}, parts=parts)
    )


def test_aps_names_since_2022(program):
    blobs = Blobs(48, 2, angles=np.arange(160) * 2.25)
    data, flats, darks = frames_of(blobs.integrals())
    both = np.r_[flats, flats]
    scan = dxchange(
        program.folder / "s.h5", data=data, data_white=both, data_dark=darks, theta=None
    )
    plan = {"rotation/start": [0.0], "rotation/step": [2.25], "rotation/num_angles": [160]}
    add(scan, {**plan, "flat_fields/mode": [b"Both"], "flat_fields/number": [3]}, PLAN)
    result = is_right(program, scan, "--center", blobs.center, truth=blobs.truth())
    assert result.report["settings"]["flat-series"] == 2


def test_aps_values_in_place_of_flats_and_darks(program):
    data = 500 + 40000 * np.exp(-BLOBS.integrals())
    blank = np.zeros((1, 5, 53))
    scan = dxchange(program.folder / "s.h5", data=data, data_white=blank, data_dark=blank)
    add(scan, {"mode": [b"None"], "value": [40500.0]}, f"{PLAN}/flat_fields")
    add(scan, {"dark_field_mode": [b"None"], "dark_field_value": [500]}, f"{PLAN}/dark_fields")
    is_right(program, scan)


MAGNIFIED = {
    "sample/x_pixel_size": (1, "um"),
    f"{DETECTOR}/x_pixel_size": (10, "um"),
    f"{DETECTOR}/distance": (0.9, "m"),
}


@pytest.mark.parametrize(
    "item",
    [{"sample/propagation_distance": (0.09, "m")}, {"instrument/source/distance": (-0.1, "m")}],
)
def test_the_distance_belongs_with_the_pixel_at_the_sample(program, item):
    scan = nxtomo(program.folder / "s.nx", {**MAGNIFIED, **item})
    found = info(program, scan)
    assert (found["pixel_size"]["um"], found["cone"]) == (1, None)
    assert found["distance"]["mm"] == pytest.approx(100 * 900 / (100 + 900))
    assert info(program, scan, "--distance", 7)["distance"]["mm"] == 7


@pytest.mark.parametrize(
    ("entry", "pixel"),
    [
        ("rock_sample", {f"{DETECTOR}/x_pixel_size": (PIXEL, "um")}),
        ("rock", {"sample/x_pixel_size": (PIXEL / 4, "um")}),
    ],
)
def test_a_cone_beam_whatever_its_entry_is_called(program, entry, pixel):
    cone = Cone(np.arange(90) * 4, rows=12, columns=64, reach=12)
    data, flats, darks = frames_of(cone.integrals())
    keys = np.repeat([2, 1, 0], [3, 3, 90])
    angles = np.r_[np.zeros(6), cone.angles]
    scan = write_nxtomo(program.folder / "s.nx", np.r_[darks, flats, data], keys, angles, entry)
    axis, detector = cone.options[1], cone.options[3]
    distances = {
        "instrument/source/distance": (-axis, "mm"),
        f"{DETECTOR}/distance": (detector - axis, "mm"),
    }
    add(scan, {**pixel, **distances}, entry)
    result = program.reconstruct(scan, "--center", cone.center, "--filter", "ramp")
    assert error(result.volume[2:-2], cone.truth()[2:-2]) < 0.02


@pytest.mark.parametrize("group", ["sample", DETECTOR])
def test_pixels_that_are_not_square(program, group):
    sizes = {f"{group}/x_pixel_size": (2, "um"), f"{group}/y_pixel_size": (0.003, "mm")}
    scan = nxtomo(program.folder / "s.nx", sizes)
    result = is_right(program, scan, truth=TRUTH * 1e4 / 2)
    assert result.attributes["element_size_um"] == pytest.approx([3, 2, 2])
    assert info(program, scan, "--pixel-size", 4)["row_size"]["um"] == pytest.approx(6)
    assert info(program, scan, "--pixel-aspect", 1)["row_size"] is None


def test_a_cone_beam_with_every_second_row(program):
    cone = Cone(np.arange(90) * 4, rows=41, columns=64, half_angle=8, reach=12)
    data, flats, darks = frames_of(cone.integrals()[:, ::2])
    scan = dxchange(
        program.folder / "s.h5", data=data, data_white=flats, data_dark=darks, theta=cone.angles
    )
    options = ("--center", cone.center, "--filter", "ramp", "--pixel-aspect", 2)
    result = program.reconstruct(scan, *cone.options, *options)
    assert error(result.volume[3:-3], cone.truth()[::2][3:-3]) < 0.03
    assert result.attributes["element_size_um"] == pytest.approx([100, 50, 50])


KEYS = usual_stream()[1]
RAMP = np.linspace(0, 1, len(KEYS))
SIZE = {f"{DETECTOR}/x_pixel_size": (10, "um")}


@pytest.mark.parametrize(
    ("name", "harmless", "harmful"),
    [
        ("sample/z_translation", (3 + RAMP / 1e3, "mm"), (3 + RAMP / 50, "mm")),
        ("sample/x_translation", (5.0 * (KEYS == 1), "mm"), (RAMP[KEYS == 0], "mm")),
        (f"{DETECTOR}/count_time", 0.1 + RAMP / 1e4, 0.1 + RAMP / 10 * (KEYS == 0)),
        (f"{DETECTOR}/count_time", 0.1 * (KEYS != 2), np.where(KEYS == 2, 1, 0.1)),
        ("control/data", 200 - 50 * RAMP, 200 - 50 * np.sin(np.pi * RAMP)),
        (f"{DETECTOR}/pixel_mask", np.full((5, 53), 2**31), np.eye(5, 53, dtype=int)),
        ("beam/incident_energy", (20 + RAMP / 100, "keV"), (20 + RAMP, "keV")),
        ("instrument/source/distance", (-150, "m"), (-1, "m")),
    ],
)
def test_records_that_are_not_applied_are_named(program, name, harmless, harmful):
    usual = {**SIZE, f"{DETECTOR}/distance": (0.5, "m")}
    assert warnings_of(program, nxtomo(program.folder / "a.nx", {**usual, name: harmless})) == []
    [warning] = warnings_of(program, nxtomo(program.folder / "b.nx", {**usual, name: harmful}))
    assert name in warning


def test_an_ignored_scale_is_named(program):
    scan = dxchange(program.folder / "s.h5", data=np.round(1e4 * BLOBS.integrals()).astype("u2"))
    with h5py.File(scan, "a") as file:
        file["exchange/data"].attrs["scale_factor"] = 1e-4
    assert "scale_factor" in warnings_of(program, scan, "--input-kind", "attenuation")[0]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        (f"{PLAN}/scan_type", [b"Helical"]),
        (f"{PLAN}/sample_position_z", (np.arange(91.0), "um")),
        ("exchange/data_shift_x", np.arange(91) % 3),
        (f"{CAMERA}/exposure_time_flat", 0.1),
    ],
)
def test_dxchange_records_that_are_not_applied_are_named(program, name, value):
    [warning] = warnings_of(program, add(dxchange(program.folder / "s.h5"), {name: value}))
    assert name in warning


def test_als_flats_with_their_own_exposure_are_named(program):
    with h5py.File(als(program.folder / "s.h5"), "a") as file:
        file["rock"].attrs["usebrightexpose"] = np.bytes_("1\r")
    assert "--flat-exposure" in warnings_of(program, "s.h5")[0]
    assert warnings_of(program, "s.h5", "--flat-exposure", 0.4) == []


def test_our_own_outputs_are_no_scans(program, scan):
    program.run("phantom", "p.h5", "--particles", 8, "--box", 16)
    program.run("p.h5", "-o", "map.h5", "--backend", program.backend)
    program.run(scan, "-o", "volume.tif", "--backend", program.backend)
    program.refuses("info", "map.h5", saying="a map that recon_mpi made")
    program.refuses("info", "volume.tif", saying="a volume that recon_mpi made")


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("upside_down.nx", ()),
        ("flat_exposure.h5", ()),
        ("new_aps_names.h5", ()),
        ("white_level.h5", ("--white-level", 60000)),
    ],
)
def test_public_scans_that_are_easily_misread(program, public, name, options):
    folder = public.parent / "misread"
    if not folder.is_dir():
        pytest.skip("the public test data are not here")
    with h5py.File(folder / "truth.h5") as file:
        truth = file["volume"][...]
    inside = np.hypot(*(np.indices((64, 64)) - 31.5)) < 0.9 * 32
    volume = program.reconstruct(folder / name, "--filter", "ramp", *options).volume
    assert error(volume[:, inside], truth[:, inside]) < 0.02
