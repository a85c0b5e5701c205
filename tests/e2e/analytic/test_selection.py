"""Binning, cropping, a tilted or offset axis, time series and sweeps."""

import re

import h5py
import numpy as np
import pytest
from PIL import Image
from scans import Blobs, error, frames_of, replace, write_frames, write_scan


def binned(volume, factor):
    rows, size, _ = np.array(volume.shape) // factor
    kept = volume[: rows * factor, : size * factor, : size * factor]
    return kept.reshape(rows, factor, size, factor, size, factor).mean((1, 3, 5))


@pytest.mark.parametrize("factor", [2, 3])
def test_binning_keeps_positions_and_values(program, factor):
    blobs = Blobs(192, 7)
    blobs.blobs = blobs.blobs[1:]
    path = blobs.write(program.folder / "s.h5")
    result = program.reconstruct(
        path, "--bin", factor, "--pixel-size", 5, "--filter", "ramp", ranks=2
    )
    assert error(result.volume, binned(blobs.truth(), factor) / 5e-4) < 0.01
    assert list(result.attributes["element_size_um"]) == [5 * factor] * 3
    assert result.attributes["center"] == pytest.approx(blobs.center, abs=0.1)


def test_binning_per_pixel_with_odd_columns_and_one_row(program):
    blobs = Blobs(131, 1, radius=50)
    volume = program.reconstruct(
        blobs.write(program.folder / "s.h5"), "--bin", 2, "--columns", "4:"
    ).volume
    assert volume.shape == (1, 63, 63)
    assert 2 * volume.sum() == pytest.approx(blobs.truth().sum(), rel=0.01)


@pytest.mark.parametrize(
    "options", [(), ("--dtype", "float16"), ("--layout", "parts"), ("--io", "collective")]
)
def test_crop(program, scan, options):
    whole = program.reconstruct(scan, *options).volume
    part = program.reconstruct(scan, *options, "--crop", "5:40,:21", ranks=2).volume
    assert np.array_equal(part, whole[:, 5:40, :21])


def tilted(folder, top, bottom, rows=48):
    scans = [Blobs(128, 1, center, radius=52) for center in np.linspace(top, bottom, rows)]
    integrals = np.concatenate([scan.integrals() for scan in scans], axis=1)
    return write_scan(folder / "s.h5", integrals, scans[0].angles), np.repeat(
        scans[0].truth(), rows, 0
    )


@pytest.mark.parametrize("bottom", [64.5, 56.0])
def test_tilted_axis_is_noticed_and_followed(program, bottom):
    path, truth = tilted(program.folder, 62.0, bottom)
    advice = re.search(r"tilted.*--center ([\d.]+),([\d.]+)", program.reconstruct(path).log)
    assert np.allclose([float(end) for end in advice.groups()], [62, bottom], atol=0.2)
    options = ("--center", f"62,{bottom}", "--filter", "ramp")
    result = program.reconstruct(path, *options, ranks=3)
    assert error(result.volume, truth) < 3e-3
    assert list(result.attributes["center_top_bottom"]) == [62, bottom]
    assert error(program.reconstruct(path, *options, "--rows", "41:").volume, truth[41:]) < 3e-3
    assert (
        error(program.reconstruct(path, *options, "--bin", 2).volume, 2 * binned(truth, 2)) < 0.03
    )


@pytest.mark.parametrize("center", [14.3, 112.6])
def test_offset_axis_with_no_options(program, center):
    blobs = Blobs(128, 3, center, np.arange(600) * 0.6, radius=105, count=14)
    blobs.blobs.append((4.0, -6.0, 4.0, np.full(3, 0.03)))
    path = blobs.write(program.folder / "s.h5")
    volume = program.reconstruct(path).volume
    assert volume.shape[1] in (226, 227)
    assert error(volume, blobs.truth(volume.shape[1])) < 0.03
    small = program.reconstruct(path, "--bin", 2, "--rings").volume
    assert 2 * small.sum() == pytest.approx(blobs.truth(226)[:2].mean(0).sum(), rel=0.02)


def test_real_offset_axis(program, public):
    result = program.reconstruct(public / "wood_rings.h5", "--columns", "200:")
    assert result.report["center"] == pytest.approx(252.5, abs=1)
    assert result.report["settings"]["wide"] == "on"


def series(rows, times=4, turn=0.0):
    """A sample that changes, and the angles of each time."""
    scans = [Blobs(48, rows, angles=np.arange(90) * 2 + turn * t, seed=t) for t in range(times)]
    integrals = np.stack([scan.integrals() for scan in scans])
    return (
        integrals,
        np.stack([scan.angles for scan in scans]),
        np.stack([scan.truth() for scan in scans]),
    )


@pytest.mark.parametrize("turn", [0, 180, 181.3])
@pytest.mark.parametrize(
    "options", [(), ("--layout", "parts", "--zingers"), ("--io", "collective")]
)
def test_time_series(program, turn, options):
    integrals, angles, truth = series(3, turn=turn)
    path = write_scan(program.folder / "s.h5", integrals.reshape(-1, 3, 48), angles.ravel())
    options = ("--time-series", 90, "--filter", "ramp", *options)
    result = program.reconstruct(path, *options, ranks=3)
    assert error(result.volume, truth) < 0.01
    assert (
        error(program.reconstruct(path, *options, "--times", "2:3").volume, result.volume[2:3])
        < 1e-5
    )


@pytest.mark.parametrize("rows", [1, 3])
@pytest.mark.parametrize("chunks", [None, (1, 1), (1, 30), (2, 90), (3, 7)])
def test_time_axis(program, rows, chunks):
    integrals, angles, truth = series(rows)
    frames = frames_of(integrals.reshape(-1, rows, 48))
    path = write_frames(program.folder / "s.h5", frames, angles[0])
    shape = (4, 90, rows, 48) if rows > 1 else (4, 90, 48)
    storage = {"chunks": (*chunks, *shape[2:]), "compression": "gzip"} if chunks else {}
    replace(path, "exchange/data", frames[0].reshape(shape).astype("f4"), **storage)
    axes = "time:theta:y:x" if rows > 1 else "time:theta:x"
    result = program.reconstruct(path, "--axes", axes, "--filter", "ramp", "--times", "1:", ranks=2)
    assert error(result.volume, truth[1:]) < 0.01
    assert result.attributes["axes"] == "time:z:y:x"


def test_time_series_has_one_range_and_tells_what_is_left_out(program):
    integrals, angles, _ = series(2, turn=180)
    path = write_scan(program.folder / "s.h5", integrals.reshape(-1, 2, 48), angles.ravel())
    assert "--time-series 180" in program.reconstruct(path).log
    options = ("--time-series", 90, "--projections", ":300")
    exact = program.reconstruct(path, *options)
    assert "the last 30 projections" in exact.log
    result = program.reconstruct(path, *options, "--dtype", "uint8", ranks=2)
    scale, offset = result.attributes["scale_factor"], result.attributes["add_offset"]
    assert np.abs(result.volume * scale + offset - exact.volume).max() < 0.51 * scale


def read_centers(program):
    with h5py.File(program.folder / "s_sweep.h5") as file:
        return file["exchange/centers"][...], file["exchange/data"][...]


@pytest.mark.parametrize("arc", [180, 360])
def test_sweep(program, arc):
    program.run(
        "phantom", "s.h5", "--shape", "200,9,128", "--center", 66.5, "--angles", f"0:{arc - 1}"
    )
    backend = ("--backend", program.backend)
    done = program.run("sweep", "s.h5", "--center", "48:82:0.5", "--row", 3, *backend, ranks=2)
    centers, slices = read_centers(program)
    assert np.array_equal(centers, np.arange(48, 82.1, 0.5))
    assert "sharpest: centre 66.5," in done.stderr
    # Far off the middle, a run of its own would join the halves of a full turn.
    for index in 0, 37, 68 if arc == 180 else 62:
        expected = program.reconstruct(
            "s.h5", "--center", centers[index], "--rows", "3:4", "--wide", "off"
        ).volume
        assert error(slices[index], expected[0]) < 1e-4
    sheet = np.asarray(Image.open(program.folder / "s_sweep_preview.png"))
    assert min(sheet.shape) > 8 * 128


@pytest.mark.parametrize(
    ("name", "center"),
    [("tooth.h5", 295.75), ("wood_rings.h5", 252.5), ("neutron_dead_columns.h5", 244.9)],
)
def test_sweep_around_the_centre_that_is_found(program, public, name, center):
    """Each slice is labelled with the centre really used, not with its distance from that one."""
    done = program.run("sweep", public / name, "-o", "s_sweep.h5", "--backend", program.backend)
    centers, slices = read_centers(program)
    assert centers[20] == pytest.approx(center, abs=1)
    assert float(re.search(r"sharpest: centre ([\d.]+)", done.stderr)[1]) == pytest.approx(
        center, abs=1
    )
    volume = program.reconstruct(public / name, "--center", centers[3]).volume
    assert error(slices[3], volume[len(volume) // 2]) < 1e-4


@pytest.mark.parametrize(
    ("words", "saying"),
    [
        (["--crop", "0:70,:"], "64 x 64"),
        (["--crop", "5:9"], "Y0:Y1,X0:X1"),
        (["--bin", 40], "64 columns"),
        (["--center", "32,5"], "a point, not a comma"),
        (["--times", "1:2"], "--time-series"),
        (["--time-series", 500], "128 projections"),
        (["--time-series", 64, "--times", "2:"], "has 2 times"),
        (["--time-series", 1], "no two projections"),
        (["--row", 2], "does not apply"),
        (["sweep", "--center", "40:30:1"], "FIRST <= LAST"),
        (["sweep", "--center", "30:70:1"], "outside the columns"),
        (["sweep", "--center", "30:40:0.001"], "limit is 2000"),
        (["sweep", "--row", 7], "7 rows"),
    ],
)
def test_wrong_usage(program, scan, words, saying):
    program.refuses(*words, scan, saying=saying)
