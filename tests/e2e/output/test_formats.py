"""TIFF and integer output."""

import json

import numpy as np
import pytest
from PIL import Image
from scans import Blobs, write_scan

tifffile = pytest.importorskip("tifffile")


def write(program, scan, output, *options, **how):
    return program.run(scan, "-o", output, "--backend", program.backend, *options, **how)


@pytest.mark.parametrize("dtype", ["float32", "float16", "uint16", "uint8"])
@pytest.mark.parametrize("name", ["v.tif", "v/"])
def test_tiff_holds_the_same_volume(program, scan, name, dtype):
    options = ("--dtype", dtype, "--pixel-size", 0.65, "--crop", "1:,:61")
    expected = program.reconstruct(scan, *options)
    write(program, scan, name, *options, ranks=3)
    paths = sorted((program.folder / name).iterdir()) if name == "v/" else [program.folder / name]
    volume = np.array([tifffile.imread(path) for path in paths]).reshape(7, 63, 61)
    assert volume.dtype == dtype
    assert np.array_equal(volume, expected.volume)
    with tifffile.TiffFile(paths[-1]) as file:
        pixels, microns = file.pages[0].tags["XResolution"].value
        assert microns / pixels == pytest.approx(0.65)
        assert (file.imagej_metadata["unit"], file.imagej_metadata["spacing"]) == ("micron", 0.65)
        assert not file.is_bigtiff
    if dtype != "float16":
        with Image.open(paths[-1]) as image:
            image.seek(image.n_frames - 1)
            assert np.array_equal(np.asarray(image), volume[-1])
    record = json.loads((program.folder / f"{name.rstrip('/')}.json").read_text())
    assert record["asked"]["dtype"] == dtype
    assert record["center"] == expected.attributes["center"]
    assert record.get("scale_factor", 1) == pytest.approx(
        expected.attributes.get("scale_factor", 1)
    )
    assert np.array_equal(program.reconstruct(scan, "--config", name).volume, volume)


def test_time_series_as_tiff(program):
    program.run("phantom", "p.h5", "--shape", "120,5,32", "--angles", "0:535.5")
    expected = program.reconstruct("p.h5", "--time-series", 40).volume
    write(program, "p.h5", "v.tiff", "--time-series", 40)
    assert np.array_equal(tifffile.imread(program.folder / "v.tiff"), expected)
    write(program, "p.h5", "v/", "--time-series", 40)
    assert np.array_equal(
        tifffile.imread(program.folder / "v/slice_00002_00001.tif"), expected[2, 1]
    )


def test_a_folder_is_replaced_whole_and_only_if_it_is_ours(program, scan):
    (program.folder / "v").mkdir()
    write(program, scan, "v/")
    program.refuses(scan, "-o", "v/", saying="already exists")
    write(program, scan, "v/", "--overwrite", "--rows", ":2")
    names = sorted(str(path.relative_to(program.folder)) for path in program.folder.rglob("*"))
    assert names == [
        "scan.h5",
        "v",
        "v.json",
        "v/slice_00000.tif",
        "v/slice_00001.tif",
        "v_preview.png",
    ]
    (program.folder / "v/notes.txt").write_text("mine")
    program.refuses(scan, "-o", "v/", "--overwrite", saying="notes.txt")


def values_of(result):
    return result.volume * result.attributes["scale_factor"] + result.attributes["add_offset"]


@pytest.mark.parametrize("dtype", ["uint16", "uint8"])
def test_automatic_range(program, dtype):
    program.run("phantom", "p.h5", "--shape", "100,150,64")
    exact = program.reconstruct("p.h5").volume
    result = program.reconstruct("p.h5", "--dtype", dtype)
    assert np.abs(values_of(result) - exact).max() < 0.52 * result.attributes["scale_factor"]
    assert np.ptp(result.volume) > 0.85 * np.iinfo(dtype).max
    shared = program.reconstruct("p.h5", "--dtype", dtype, "--layout", "parts", ranks=3)
    assert np.array_equal(shared.volume, result.volume)
    low, high = result.report["output"]["range"]
    again = program.reconstruct("p.h5", "--dtype", dtype, "--range", f"{low}:{high}")
    assert np.array_equal(again.volume, result.volume)


def test_given_range_clips_and_counts(program, scan):
    exact = program.reconstruct(scan).volume
    result = program.reconstruct(scan, "--dtype", "uint8", "--range", "-0.01:0.04", ranks=2)
    step = 0.05 / 255
    assert np.abs(values_of(result) - exact.clip(-0.01, 0.04)).max() < 0.51 * step
    assert result.report["output"]["clipped"] == pytest.approx(
        (exact > 0.04 + step / 2).sum(), abs=1
    )
    assert result.report["output"]["clipped"] > 0


def test_what_the_sample_of_slices_missed_gets_a_warning(program):
    blobs = Blobs(32, 400)
    integrals = blobs.integrals()
    integrals[:, 0] *= 5
    result = program.reconstruct(
        write_scan(program.folder / "s.h5", integrals, blobs.angles), "--dtype", "uint16"
    )
    assert "are clipped" in result.report["warnings"][0]


@pytest.mark.parametrize(
    ("options", "saying"),
    [
        (["--range", "0:1"], "uint16"),
        (["--dtype", "uint8", "--range", "1:1"], "LO < HI"),
        (["-o", "v.tif", "--layout", "parts"], "not to TIFF"),
        (["-o", "v/", "--io", "collective"], "not to TIFF"),
        (["-o", "v.mrc", "--dtype", "uint8"], "use --dtype uint16"),
        (["-o", "v/", "--report", "v.json"], "both v.json"),
        (["-o", "scan.h5/"], "scan.h5"),
        (["-o", "none/v/"], "does not exist"),
    ],
)
def test_wrong_usage(program, scan, options, saying):
    program.refuses(scan, *options, saying=saying)


def test_the_range_of_a_series_comes_from_all_rows(program):
    blobs = Blobs(32, 20, angles=np.arange(16) * 11.25)
    integrals = blobs.integrals() * (np.abs(np.arange(20) - 9.5) < 4)[:, None]
    path = write_scan(
        program.folder / "t.h5", np.tile(integrals, (32, 1, 1)), np.tile(blobs.angles, 32)
    )
    options = ("--time-series", 16, "--center", blobs.center, "--dtype", "uint16")
    assert "clipped" not in program.reconstruct(path, *options).log
