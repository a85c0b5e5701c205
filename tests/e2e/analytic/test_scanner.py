"""The ring scanner, against sweeps that are simulated here from its published geometry."""

import json
from functools import cache

import h5py
import numpy as np
import pytest
from conftest import ROOT
from scans import error, pixel_positions, replace

ROFEX = ROOT / "share/scanners/rofex3.ini"
BLOBS = [(30, 12, 7, 0.2), (-41, 25, 5, 0.3), (3, -52, 9, 0.15), (-8, 4, 4, 0.25)]  # mm and 1/cm


@cache
def lines(plane, first_phase=-23.2):
    """The source and the direction of each ray, and which projections are on the target."""
    radius, x, z = (182.5, 185)[plane], 815, (1417, 1430)[plane]
    beta = np.linspace(0, 2 * np.pi, 20001)[1:-1]
    length = np.hypot(x, z)
    reach = np.sqrt(length**2 + radius**2 + 2 * radius * x * np.cos(beta))
    e = np.arccos((length**2 + radius * x * np.cos(beta)) / (length * reach))
    w = np.arctan2(e * np.sin(beta), e * np.cos(beta) + (e[len(e) // 2] - e[0]) / 2) % (2 * np.pi)
    assert plane == 1 or np.degrees(np.interp(np.pi / 3, beta, w)) == pytest.approx(
        57.530, abs=2e-3
    )
    phase = (np.arange(500) * 360 / 500 + first_phase) % 360
    source = radius * np.exp(1j * np.interp(np.radians(phase), w, beta))[:, None]
    ray = 108 * np.exp(1j * np.radians(90 + np.arange(432) * 360 / 432)) - source
    return source, ray / np.abs(ray), ((phase > 60) & (phase < 300))[:, None]


def blobs_at(frame, plane):
    return [
        (x + 2 * frame, y - 5 * plane, sigma, value * (1 + 0.5 * plane))
        for x, y, sigma, value in BLOBS
    ]


def truth(frames):
    xs, ys = (positions * 190 / 256 for positions in pixel_positions(256))

    def image(blobs):
        return sum(
            value * np.exp(-((xs - x) ** 2 + (ys - y) ** 2) / (2 * sigma**2))
            for x, y, sigma, value in blobs
        )

    return np.array(
        [[image(blobs_at(frame, plane)) for plane in (0, 1)] for frame in range(frames)]
    )


def simulate(frames=3, first_phase=-23.2):
    """Data, reference and dark. The planes differ, and off the target there is no beam."""
    random = np.random.default_rng(3)
    dark = random.uniform(800, 1500, (2, 1, 432))
    beam = random.uniform(0.7, 1, (2, 1, 432)) * np.array([3e4, 1.5e4])[:, None, None]
    beam = beam * (1 + 0.1 * np.sin(np.arange(500) / 40))[:, None] * lines(0, first_phase)[2]
    integrals = np.zeros((frames, 2, 500, 432))
    for frame, plane in np.ndindex(frames, 2):
        source, ray, _ = lines(plane, first_phase)
        for x, y, sigma, value in blobs_at(frame, plane):
            miss = ((x + 1j * y - source) / ray).imag
            integrals[frame, plane] += (
                value / 10 * np.sqrt(2 * np.pi) * sigma * np.exp(-(miss**2) / (2 * sigma**2))
            )
    sets = [dark + beam * np.exp(-integrals), [dark + beam] * 4, [dark + 0 * beam] * 2]
    return [
        np.round(readings + random.normal(0, 3, np.shape(readings))).astype("<u2")
        for readings in sets
    ]


def write(path, sets, **storage):
    with h5py.File(path, "w") as file:
        for name, readings in zip(("data", "data_white", "data_dark"), sets, strict=True):
            file.create_dataset(f"exchange/{name}", data=readings, **storage)
    return path


def write_raw(folder, sets):
    folder.mkdir()
    for prefix, readings in zip(("run7_", "ref_empty", "Dark_"), sets, strict=True):
        for module in range(27):
            readings[..., 16 * module : 16 * module + 16].tofile(
                folder / f"{prefix}{module + 1}.fx"
            )


def worst(volume, expected):
    return max(error(volume[place], expected[place]) for place in np.ndindex(volume.shape[:2]))


def test_values_in_both_planes_on_any_ranks(program):
    path = write(program.folder / "r.h5", simulate())
    result = program.reconstruct(path, "--scanner", "rofex3")
    assert (result.volume.shape, result.attributes["units"]) == ((3, 2, 256, 256), "1/cm")
    assert worst(result.volume, truth(3)) < 0.02
    assert result.report["detectors"] == {"dead": [[], []], "flickering": [[], []]}
    packed = write(program.folder / "z.h5", simulate(), chunks=(1, 2, 500, 432), compression="gzip")
    options = ("--scanner", ROFEX, "--times", "1:", "--layout", "parts")
    assert error(program.reconstruct(packed, *options, ranks=3).volume, result.volume[1:]) < 1e-5
    assert (
        error(
            program.reconstruct(path, "--scanner", "rofex3", "--backend", "cpu").volume,
            result.volume,
        )
        < 1e-3
    )


def test_defective_detectors(program):
    sets, random = simulate(), np.random.default_rng(1)
    for readings in sets[:2]:
        readings[..., [0, 100, 101]] = sets[2][0][..., [0, 100, 101]]
        readings[:, 1, :, 250] = 20000
        readings[..., 300] = readings[..., 300] * random.uniform(0.5, 1, readings.shape[:3])
        readings[..., 330] = (
            readings[..., 330] * (1 - 0.4 * (np.arange(len(readings)) % 2))[:, None, None]
        )
    sets[0][1, 0, 300, 50] = 0
    result = program.reconstruct(
        write(program.folder / "r.h5", sets), "--scanner", "rofex3", ranks=2
    )
    assert result.report["detectors"] == {
        "dead": [[0, 100, 101], [0, 100, 101, 250]],
        "flickering": [[300, 330]] * 2,
    }
    assert worst(result.volume, truth(3)) < 0.02


@pytest.mark.parametrize("is_stuck", [False, True])
def test_dead_modules_side_by_side(program, is_stuck):
    sets = simulate(1)
    for readings in sets[:2]:
        readings[..., 64:96] = 65535 if is_stuck else sets[2][0][..., 64:96]
    result = program.reconstruct(write(program.folder / "r.h5", sets), "--scanner", "rofex3")
    assert result.report["detectors"]["dead"] == [list(range(64, 96))] * 2
    assert "32 of the 432 detectors are defective" in result.log


def test_another_scanner_needs_only_a_file(program):
    """One plane, and an arc that runs across the start of the sweep."""
    text = (
        ROFEX.read_text()
        .replace("planes = 2", "Planes: 1")
        .replace("-23.2", "170")
        .replace("\n", "\r\n")
    )
    (program.folder / "s.ini").write_text(text.replace(", 185", "").replace(", 1430", ""))
    path = write(
        program.folder / "r.h5", [readings[:, :1] for readings in simulate(first_phase=170)]
    )
    assert (
        worst(program.reconstruct(path, "--scanner", "s.ini", ranks=2).volume, truth(3)[:, :1])
        < 0.02
    )


def test_convert_reorders_the_modules(program):
    sets = simulate()
    write_raw(program.folder / "raw", sets)
    named = ("--flats", "raw/ref_empty", "--darks", "raw/Dark_1.fx")
    for words in ("raw",), ("raw/run7_", *named):
        program.run("convert", *words, "r.h5", "--scanner", "rofex3", "--overwrite", ranks=3)
        with h5py.File(program.folder / "r.h5") as file:
            for name, readings in zip(("data", "data_white", "data_dark"), sets, strict=True):
                assert np.array_equal(file["exchange"][name], readings)
    assert worst(program.reconstruct("r.h5").volume, truth(3)) < 0.02
    assert json.loads(program.run("info", "r.h5", "--json").stdout)["output"]["shape"] == [
        3,
        2,
        256,
        256,
    ]


def test_bad_raw_files(program):
    raw = program.folder / "raw"
    write_raw(raw, simulate(1))
    convert = ("convert", "raw", "r.h5", "--scanner", "rofex3")
    program.refuses("convert", "raw/run7_1.fx", "r.h5", saying="--scanner")
    program.refuses("convert", "raw/run7_", "r.h5", "--scanner", "rofex3", saying="--flats")
    (raw / "run7_9.fx").write_bytes(bytes(31998))
    program.refuses(*convert, saying=["run7_9.fx has 31998", "32000"], ranks=2)
    (raw / "run7_9.fx").unlink()
    program.refuses(*convert, saying=["module 9 of 27", "run7_9.fx"])
    for module in range(27):
        (raw / f"run7_{module + 1}.fx").write_bytes(bytes(40000))
    program.refuses(*convert, saying=["40000 bytes", "32000"])


@pytest.mark.parametrize(
    ("old", "new", "saying"),
    [
        ("modules = 27", "modules = 26", ["432 detectors", "500 and 416"]),
        ("182.5, 185", "182.5, 90", ["source, at 90 mm, is inside", "95 mm"]),
        ("60, 300", "60, 200", "140 degrees"),
        ("60, 300", "60, 250", ["190 degrees", "needs 235.9"]),
        ("1417, 1430", "1, 2, 3", "3 numbers, not 2"),
        ("bins = 256", "", "bins is missing"),
        ("bins = 256", "bins = many", ["line 23", "whole number"]),
        ("gun-x", "gun-y", "has no gun-y"),
    ],
)
def test_bad_scanner_file(program, old, new, saying):
    (program.folder / "s.ini").write_text(ROFEX.read_text().replace(old, new))
    program.refuses(
        write(program.folder / "r.h5", simulate(1)), "--scanner", "s.ini", saying=saying
    )


def test_wrong_usage(program, scan):
    sets = simulate(1)
    path = write(program.folder / "r.h5", sets)
    program.refuses(path, saying="--scanner")
    program.refuses(path, "--scanner", "rofex9", saying="rofex3")
    program.refuses(
        path, "--scanner", "rofex3", "--center", 3, saying="does not apply to a ring scanner"
    )
    program.refuses(scan, "--scanner", "rofex3", saying=["3 axes", "432 detectors"])
    replace(path, "exchange/data_white", sets[2] * 0)
    program.refuses(path, "--scanner", "rofex3", saying="with the beam on")


def test_phantom_of_bubbles_and_batch(program, scan):
    program.run("phantom", "b.h5", "--scanner", "--frames", 35, ranks=2)
    result = program.reconstruct("b.h5", "--dtype", "uint16")
    volume = result.volume * result.attributes["scale_factor"] + result.attributes["add_offset"]
    with h5py.File(program.folder / "b.h5") as file:
        discs, defective = file["phantom/discs"][34, 1], list(file["phantom/defective"])
    xs, ys = (positions * 190 / 256 for positions in pixel_positions(256))
    assert (
        error(
            volume[34, 1], sum(value * (np.hypot(xs - x, ys - y) < r) for x, y, r, value in discs)
        )
        < 0.12
    )
    assert error(volume[0, 1], volume[34, 1]) > 0.2
    assert result.report["detectors"] == {
        "dead": [defective[:3]] * 2,
        "flickering": [defective[3:]] * 2,
    }
    options = ("--scanner", "rofex3", "--rings", "--backend", program.backend)
    assert "2 done" in program.run("batch", "b.h5", scan, "-o", "all", *options).stderr
    program.run("verify", "all/b_rec.h5")
