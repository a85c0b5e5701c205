"""Records that are incomplete, or that the frames or other records contradict."""

import h5py
import numpy as np
import pytest
import tifffile
from facilities import BLOBS, DARKS, DETECTOR, FLATS, GIVEN, dxchange, put
from scans import error
from test_records import CAMERA, PLAN, TRUTH, add, info, is_right, nxtomo, warnings_of

SOURCE = "instrument/source/distance"


def warns(program, scan, *options, saying, truth=TRUTH):
    result = program.reconstruct(scan, *GIVEN, *options)
    assert error(result.volume, truth) < 5e-3
    assert result.report["warnings"]
    assert all(saying in warning for warning in result.report["warnings"])


@pytest.mark.parametrize("kind", ["flat", "dark"])
def test_measured_frames_beat_a_recorded_level(program, kind):
    scan = dxchange(program.folder / "s.h5")
    add(scan, {"mode": [b"None"], "value": [9000.0]}, f"{PLAN}/{kind}_fields")
    warns(program, scan, saying="-level 9000")


@pytest.mark.parametrize("inverts", [False, True])
@pytest.mark.parametrize("given", [["flats"], ["darks"], ["flats", "darks"]])
def test_min_is_white_is_judged_by_the_light(program, given, inverts):
    options = []
    for name in given:
        frames = {"flats": FLATS, "darks": DARKS}[name].astype("u2")
        path = program.folder / f"{name}.tif"
        tifffile.imwrite(path, 65535 - frames if inverts else frames, photometric="miniswhite")
        options += [f"--{name}", path]
    saying = "are inverted" if inverts else "as they are stored"
    warns(program, dxchange(program.folder / "s.h5"), *options, saying=saying)


@pytest.mark.parametrize(
    ("items", "share"),
    [
        ({"exposure_time": (100, "ms"), "exposure_time_flat": 100}, None),
        ({"exposure_time": (100, "ms"), "exposure_time_flat": 0.1}, None),
        ({"exposure_time": (100, "ms"), "exposure_time_flat": 50}, 0.5),
        ({"exposure_time": 100, "exposure_time_flat": (50, "ms")}, 0.5),
        ({"exposure_time": 0.1, "exposure_time_flat": 0.05, "different_flat_exposure": 0}, None),
        ({"exposure_time": 0.1, "exposure_time_flat": 0.05, "different_flat_exposure": 1}, 0.5),
        ({"exposure_time": 0.1, "exposure_time_flat": 100}, None),
    ],
)
def test_units_and_switches_of_exposures(program, items, share):
    scan = add(dxchange(program.folder / "s.h5"), items, CAMERA)
    found = info(program, scan)["flat_exposure"]
    assert (found and found["share"]) == pytest.approx(share)


@pytest.mark.parametrize(
    "items",
    [
        {SOURCE: (-20, "mm"), f"{DETECTOR}/distance": (6, "cm"), f"{DETECTOR}/x_pixel_size": 0},
        {SOURCE: -20, f"{DETECTOR}/distance": 60, f"{DETECTOR}/x_pixel_size": (400, "um")},
        {SOURCE: -20, f"{DETECTOR}/distance": (60, "mm")},
    ],
)
def test_a_magnification_that_is_not_applied_is_named(program, items):
    scan = nxtomo(program.folder / "s.nx", items)
    assert "magnification of 4," in "".join(warnings_of(program, scan))
    assert "magnification" not in "".join(warnings_of(program, scan, "--no-cone"))


def test_a_half_turn_with_a_recorded_source(program):
    items = {"sample/x_pixel_size": (1, "cm"), f"{DETECTOR}/distance": (50, "mm")}
    far = nxtomo(program.folder / "far.nx", {**items, SOURCE: (-20, "m")})
    result = program.reconstruct(far, *GIVEN)
    assert error(result.volume, TRUTH) < 5e-3
    assert "taken as parallel" in result.report["warnings"][0]
    near = nxtomo(program.folder / "near.nx", {**items, SOURCE: (-1, "m")})
    program.refuses(near, *GIVEN, saying=["too short", "--no-cone"])


def tilted(path, vector, depends_on):
    with h5py.File(nxtomo(path), "a") as file:
        group = file["entry0000/sample"].create_group("transformations")
        put(group, "omega", file["entry0000/sample/rotation_angle"][()], "deg")
        put(group, "tilt", 30, "deg")
        group["omega"].attrs.update(transformation_type="rotation", vector=[0, 1, 0])
        group["tilt"].attrs.update(
            transformation_type="rotation", vector=vector, depends_on=depends_on
        )
    return path


def test_a_tilted_axis_is_named(program):
    scan = tilted(program.folder / "a.nx", [1, 0, 0], ".")
    warns(program, scan, saying="tilt tilts the sample by 30")
    is_right(program, tilted(program.folder / "b.nx", [1, 0, 0], "omega"))
    is_right(program, tilted(program.folder / "c.nx", [0, 1, 0], "."))


def test_the_run_says_which_angles_it_took(program):
    rows = "".join(f"{i},{angle}\n" for i, angle in enumerate(BLOBS.angles))
    (program.folder / "a.csv").write_text("angle_index,position\n" + rows)
    scan = dxchange(program.folder / "s.h5")
    span = f"{min(BLOBS.angles):g} to {max(BLOBS.angles):g} degrees"
    log = is_right(program, scan, "--angles", "a.csv").log
    assert f"{span}, from a.csv, column 2 ('position')" in log
    assert f"{span}, from /exchange/theta" in is_right(program, scan).log


def test_spans_that_contradict_a_datasets_unit(program):
    def scan(name, *theta):
        return add(dxchange(program.folder / name, theta=None), {"exchange/theta": theta})

    is_right(program, scan("a.h5", BLOBS.angles * 1000, "mdeg"))
    program.refuses(scan("b.h5", BLOBS.angles, "rad"), saying="as degrees would")
    program.refuses(scan("c.h5", BLOBS.angles * 1000), saying="millidegrees")
    assert "turns" in warnings_of(program, scan("d.h5", BLOBS.angles * 100))[0]
    assert "radians" in warnings_of(program, scan("e.h5", np.radians(BLOBS.angles), "deg"))[0]
