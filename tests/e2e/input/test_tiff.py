"""TIFF projections through `convert`, and TIFF flats and darks."""

import os

import h5py
import numpy as np
import pytest
from facilities import BLOBS, DARKS, DATA, FLATS, GIVEN, dxchange
from scans import error

tifffile = pytest.importorskip("tifffile")
CALIBRATION = ("--flats", "my scan/flat_*.tif", "--darks", "my scan/dark.TIFF")
CONVERT = ("convert", "my scan", "s.h5", "--no-sync")


def write_folder(program, dtype="u2", **storage):
    folder = program.folder / "my scan"
    folder.mkdir()
    for stem, frames in ("p", DATA), ("flat_", FLATS):
        for number, frame in enumerate(frames):
            tifffile.imwrite(folder / f"{stem}{number}.tif", frame.astype(dtype), **storage)
    tifffile.imwrite(folder / "dark.TIFF", DARKS.astype("f4"), photometric="minisblack")
    (folder / "._p0.tif").write_text("a Mac's resource fork")
    return folder


@pytest.mark.parametrize(
    ("dtype", "storage", "ranks"),
    [
        ("u2", {}, None),
        (">u2", {"rowsperstrip": 2, "compression": "zlib"}, 3),
        ("f4", {"tile": (16, 16), "bigtiff": True}, None),
    ],
)
def test_folder_in_natural_order(program, dtype, storage, ranks):
    write_folder(program, dtype, **storage)
    setup = ("--angles", "0:180", "--pixel-size", 2, "--energy", 20, "--distance", 35)
    assert "warning" not in program.run(*CONVERT, *CALIBRATION, *setup, ranks=ranks).stderr
    with h5py.File(program.folder / "s.h5") as file:
        for name, values in {"data": DATA, "data_white": FLATS, "data_dark": DARKS}.items():
            assert np.array_equal(file["exchange"][name], values)
    result = program.reconstruct("s.h5", *GIVEN)
    assert error(result.volume, BLOBS.truth() * 5e3) < 5e-3
    assert [result.report["settings"][key] for key in ("energy", "distance")] == [20, 35]


def test_bad_folders(program):
    folder = write_folder(program)
    program.refuses(*CONVERT, *CALIBRATION, "--angpix", 1, saying="does not apply")
    program.refuses("convert", ".", "s.h5", saying="no .tif")
    os.truncate(folder / "p70.tif", 500)
    program.refuses(*CONVERT, *CALIBRATION, saying="p70.tif", ranks=3)
    tifffile.imwrite(folder / "p70.tif", DATA[70, :4])
    program.refuses(*CONVERT, *CALIBRATION, saying=["p70.tif", "4 x 53"])
    tifffile.imwrite(folder / "p70.tif", np.zeros((5, 53, 3), "u1"))
    program.refuses(*CONVERT, *CALIBRATION, saying="3 channels")
    (folder / "p70.tif").unlink()
    assert "jump between" in program.run(*CONVERT, *CALIBRATION, "--angles", "0:180").stderr


@pytest.mark.parametrize("ranks", [None, 3])
def test_flats_and_darks_for_an_hdf5_scan(program, ranks):
    write_folder(program)
    scan = dxchange(program.folder / "s.h5", data_white=None, data_dark=2 * DARKS)
    result = program.reconstruct(scan, "--filter", "ramp", *CALIBRATION, ranks=ranks)
    assert error(result.volume, BLOBS.truth()) < 5e-3


STACKS = {"data": DATA, "data_white": FLATS, "data_dark": DARKS}
FILES = ("--flats", "data_white.tif", "--darks", "data_dark.tif")
# What a camera stores for each value of Orientation, after the TIFF 6.0 specification.
STORED = {
    2: lambda frame: frame[:, ::-1],
    3: lambda frame: frame[::-1, ::-1],
    4: lambda frame: frame[::-1],
    5: lambda frame: frame.T,
    6: np.rot90,
    7: lambda frame: frame[::-1, ::-1].T,
    8: lambda frame: np.rot90(frame, -1),
}


def write_stacks(program, store=np.asarray, orientation=1, photometric="minisblack", **options):
    tags = [(274, "H", 1, orientation, False)]
    for name, frames in STACKS.items():
        stored = np.array([store(frame.astype("u2")) for frame in frames])
        path = program.folder / f"{name}.tif"
        tifffile.imwrite(path, stored, photometric=photometric, extratags=tags, **options)


def converts_right(program, *options):
    """Gives what it said."""
    words = ("convert", "data.tif", "s.h5", "--angles", "0:180", "--overwrite", "--no-sync")
    log = program.run(*words, *options).stderr
    with h5py.File(program.folder / "s.h5") as file:
        for name in STACKS.keys() & file["exchange"].keys():
            assert np.array_equal(file["exchange"][name], STACKS[name])
    return log


@pytest.mark.parametrize("orientation", STORED)
def test_orientation(program, orientation):
    write_stacks(program, STORED[orientation], orientation)
    assert "warning" not in converts_right(program, *FILES)


@pytest.mark.parametrize(("flip", "store"), [("none", np.asarray), ("rows", STORED[4])])
def test_flip_replaces_the_orientation(program, flip, store):
    write_stacks(program, store, 2)
    converts_right(program, *FILES, "--flip", flip)


@pytest.mark.parametrize(
    ("data", "orientation", "options", "saying"),
    [
        (DATA, 2, (), "put upright"),
        (DATA[:, :, ::-1], 2, ("--flip", "columns"), "replaces the Orientation"),
        (DATA[:, :, ::-1], 1, ("--flip", "columns"), "stored mirrored"),
    ],
)
def test_mirrored_flats_for_an_hdf5_scan(program, data, orientation, options, saying):
    write_stacks(program, STORED[2], orientation)
    scan = dxchange(program.folder / "s.h5", data=data, data_white=None, data_dark=None)
    result = program.reconstruct(scan, *GIVEN, *FILES, *options)
    assert error(result.volume, BLOBS.truth()) < 5e-3
    assert saying in result.log


def test_min_is_white(program):
    write_stacks(program, lambda frame: 65535 - frame, photometric="miniswhite")
    assert "warning" not in converts_right(program, *FILES)
    assert "values are inverted" in converts_right(program)
    result = program.reconstruct("s.h5", *GIVEN, *FILES)
    assert error(result.volume, BLOBS.truth()) < 5e-3
    write_stacks(program, photometric="miniswhite")
    for given in FILES[:2], FILES[2:]:
        assert "rise with the light" in converts_right(program, *given)


@pytest.mark.parametrize(
    ("tags", "saying"),
    [
        ({"store": np.float32, "photometric": "miniswhite"}, "no white"),
        ({"photometric": "palette", "colormap": np.zeros((3, 65536), "u2")}, "colour map"),
        ({"resolution": (100, 200)}, "YResolution"),
        ({"description": "ImageJ=1.54\ncf=0\nc0=-32768\nc1=1\n"}, "calibration function"),
    ],
)
def test_tags_that_are_not_applied_are_named(program, tags, saying):
    write_stacks(program, **tags)
    assert converts_right(program).count(saying) == 1


def test_real_pin(program, public):
    pin = public / "diamond_pin_tiffs"
    words = (
        "convert",
        pin / "tiffs",
        "pin.h5",
        "--flats",
        pin / "flat_00001.tiff",
        "--darks",
        pin / "dark_00001.tiff",
    )
    program.refuses(*words, "--angles", pin / "angles.txt", saying=["91 projections", "111 angles"])
    program.run(*words, "--angles", "-88.2:91.8")
    assert program.reconstruct("pin.h5").attributes["center"] == pytest.approx(85.75, abs=0.75)
