"""Finding the rotation axis."""

import h5py
import numpy as np
import pytest
from scans import Blobs, frames_of, write_frames, write_scan

HALF, FULL = np.arange(0, 180, 0.75), np.arange(0, 360, 1.3)


def found(program, scan, *options):
    result = program.reconstruct(scan, "--rows", "0:1", *options)
    assert result.attributes["center"] == result.report["center"]
    return result.report["center"], result.report["center_search"]["confidence"], result.log


def noisy_scan(path, integrals, angles, photons, seed=0):
    random = np.random.default_rng(seed)
    frames = [random.poisson(values) for values in frames_of(integrals, photons, 10)]
    return write_frames(path, frames, angles, "u2")


@pytest.mark.parametrize(
    ("name", "center"), [("tooth", 295.75), ("wood_rings", 252.5), ("neutron_dead_columns", 244.9)]
)
def test_real_scans(program, public, name, center):
    value, confidence, _ = found(program, public / f"{name}.h5")
    assert value == pytest.approx(center, abs=0.75)
    assert confidence == "high"


def test_real_offset_axis(program, public):
    value, _, _ = found(program, public / "wood_rings.h5", "--columns", "200:")
    assert value == pytest.approx(252.5, abs=1)


ARCS = {
    "half": HALF,
    "half with both ends": np.linspace(0, 180, 241),
    "half and a step": np.linspace(0, 181, 182),
    "half, backwards": 90 - HALF,
    "half, unsorted": np.random.default_rng(0).permutation(HALF),
    "half, ends dropped": HALF[1:-2],
    "half, and reference views": np.r_[HALF, 225, 270, 315],
    "three quarters": np.arange(0, 270, 1.1),
    "full": FULL,
    "two turns": np.arange(0, 720, 2.0),
}


@pytest.mark.parametrize("arc", ARCS)
@pytest.mark.parametrize(("columns", "center"), [(160, 83.37), (255, 61.8)])
def test_to_a_fraction_of_a_pixel(program, arc, columns, center):
    scan = Blobs(columns, 6, center, ARCS[arc]).write(program.folder / "scan.h5")
    value, confidence, _ = found(program, scan)
    assert value == pytest.approx(center, abs=0.1)
    assert confidence == "high"


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.slow(cases=3)
def test_noisy_striped_and_truncated(program, seed):
    """The sample is wider than the view, columns are faulty, and the top rows see no beam."""
    random = np.random.default_rng(seed)
    center = random.uniform(100, 200)
    blobs = Blobs(300, 24, center, [HALF, FULL][seed % 2], radius=260, seed=seed, count=60)
    integrals = blobs.integrals() / 2 + 1e-4 * np.arange(300)
    integrals[:, :, random.choice(300, 12)] += random.uniform(-0.3, 1, 12)
    integrals[:, :4] = 9
    value, confidence, _ = found(
        program, noisy_scan(program.folder / "s.h5", integrals, blobs.angles, 3000)
    )
    assert value == pytest.approx(center, abs=0.4)
    assert confidence != "none"


@pytest.mark.parametrize("center", [14.6, 281.2])
def test_axis_near_the_edge_of_a_full_turn(program, center):
    blobs = Blobs(300, 4, center, FULL, radius=280, count=80)
    scan = noisy_scan(program.folder / "s.h5", blobs.integrals() / 3, FULL, 20000)
    assert found(program, scan)[0] == pytest.approx(center, abs=0.3)


@pytest.mark.parametrize("angles", [HALF, FULL, HALF[:150]], ids=["half", "full", "short"])
@pytest.mark.parametrize("rows", [1, 40])
@pytest.mark.parametrize("photons", [None, 500])
def test_featureless_scan_gets_a_warning(program, angles, rows, photons):
    path, empty = program.folder / "s.h5", np.zeros((len(angles), rows, 200))
    scan = noisy_scan(path, empty, angles, photons) if photons else write_scan(path, empty, angles)
    value, confidence, log = found(program, scan)
    assert (value, confidence) == (99.5, "none")
    assert "warning: cannot find the rotation centre" in log


BAND = 0.6 * np.exp(-(((np.arange(200) - 60) / 4) ** 2))


@pytest.mark.parametrize("angles", [HALF, FULL], ids=["half", "full"])
def test_band_on_the_detector_is_not_the_axis(program, angles):
    integrals = Blobs(200, 4, 104.3, angles).integrals() / 5
    scan = noisy_scan(program.folder / "s.h5", integrals + BAND, angles, 40000)
    assert found(program, scan)[0] == pytest.approx(104.3, abs=0.3)
    scan = noisy_scan(program.folder / "s.h5", 0 * integrals + BAND, angles, 40000)
    assert found(program, scan)[1] != "high"


@pytest.mark.parametrize("seed", range(4))
def test_slits_in_view(program, seed):
    random = np.random.default_rng(seed)
    beam = np.where((np.arange(200) < 16) | (np.arange(200) > 175), 1, 10000)
    signal = beam * np.exp(-Blobs(200, 2, 104.3, HALF, radius=70, seed=seed).integrals() / 2)
    shape = (5, 2, 200)
    frames = [random.poisson(100 + x) for x in (signal, beam * np.ones(shape), np.zeros(shape))]
    value, confidence, _ = found(program, write_frames(program.folder / "s.h5", frames, HALF))
    assert value == pytest.approx(104.3, abs=0.3)
    assert confidence == "high"


def test_marked_pixels_do_not_put_the_rest_in_shadow(program):
    data, flats, _ = frames_of(Blobs(200, 4, 104.3, HALF).integrals(), dark_counts=0)
    data[:, 1, :50] = flats[:, 1, :50] = 2**32 - 1
    scan = write_frames(program.folder / "s.h5", (data, flats), HALF, "u4")
    assert found(program, scan)[0] == pytest.approx(104.3, abs=0.3)


@pytest.mark.parametrize("level", [0, 20], ids=["no sample", "no beam"])
@pytest.mark.parametrize("frames", [[0], [0, 1, -1]], ids=["first", "three"])
def test_blank_frames_at_the_ends(program, level, frames):
    integrals = Blobs(200, 4, 104.3, HALF).integrals()
    integrals[frames] = level
    value, confidence, _ = found(program, noisy_scan(program.folder / "s.h5", integrals, HALF, 2e4))
    assert value == pytest.approx(104.3, abs=0.3)
    assert confidence == "high"


@pytest.mark.parametrize("count", [12, 18, 30])
def test_few_angles_and_a_sample_far_from_the_axis(program, count):
    blobs = Blobs(256, 2, 131.2, np.arange(count) * 180 / count)
    blobs.blobs = [(10, 90, 3, np.array([0.1, 0.12]))]
    scan = noisy_scan(program.folder / "s.h5", blobs.integrals(), blobs.angles, 20000)
    assert found(program, scan)[0] == pytest.approx(131.2, abs=0.5)


def test_weak_contrast_needs_many_projections(program):
    """A cylinder that absorbs 3%."""
    angles = np.arange(360) / 2
    t = np.arange(400) - 210.3 - 12 * np.cos(np.radians(angles))[:, None, None]
    integrals = np.repeat(0.03 * np.sqrt(np.maximum(0, 1 - (t / 160) ** 2)), 4, axis=1)
    scan = noisy_scan(program.folder / "s.h5", integrals, angles, 10000)
    value, confidence, log = found(program, scan)
    assert (value, confidence) == (pytest.approx(210.3, abs=1), "low")
    assert "over many projections" in log


def test_golden_angles_are_no_time_series(program):
    scan = Blobs(160, 2, 83.37, np.arange(300) * 137.508).write(program.folder / "s.h5")
    value, _, log = found(program, scan)
    assert (value, "warning" in log) == (pytest.approx(83.37, abs=0.1), False)


def test_sample_in_few_rows(program):
    integrals = np.zeros((len(HALF), 192, 128))
    integrals[:, 100:104] = Blobs(128, 4, 70.4, HALF).integrals()
    scan = noisy_scan(program.folder / "s.h5", integrals, HALF, 5000)
    assert found(program, scan)[0] == pytest.approx(70.4, abs=0.3)


@pytest.mark.parametrize("columns", [8, 12, 15])
def test_narrow_detector_falls_back_on_the_centre_of_mass(program, columns):
    blobs = Blobs(columns, 2, columns / 2 - 0.1, HALF)
    blobs.blobs = [(0.3, 0.4, columns / 10, np.array([0.3, 0.2]))]
    value, confidence, log = found(program, blobs.write(program.folder / "s.h5"))
    assert value == pytest.approx(blobs.center, abs=0.15)
    assert confidence == "low"
    assert "too few columns" in log


def test_short_arc_is_found_but_doubted(program):
    scan = Blobs(160, 2, 85.2, np.arange(0, 140, 1.0)).write(program.folder / "scan.h5")
    value, confidence, log = found(program, scan)
    assert value == pytest.approx(85.2, abs=0.5)
    assert confidence == "low"
    assert "uncertain" in log


def test_tilted_axis_gets_a_warning(program):
    rows = [Blobs(160, 1, 78 + row / 8, HALF, radius=70).integrals() for row in range(32)]
    scan = write_scan(program.folder / "scan.h5", np.concatenate(rows, axis=1), HALF)
    value, _, log = found(program, scan)
    assert value == pytest.approx(80, abs=0.5)
    assert "tilted" in log


def test_printed_centre_repeats_the_run(program, scan):
    first = program.reconstruct(scan)
    printed = first.log.split("centre: ")[1].split()[0]
    assert np.array_equal(program.reconstruct(scan, "--center", printed).volume, first.volume)


@pytest.mark.parametrize("first", [0, 6])
def test_few_views_of_one_real_row(program, public, first):
    """The ends of the half turn match well about an axis that is up to 6 pixels off."""
    with h5py.File(public / "tooth.h5") as file:
        data, flats, darks = (
            file[f"exchange/{name}"][:, :1] for name in ("data", "data_white", "data_dark")
        )
        angles = file["exchange/theta"][first::8]
    scan = write_frames(program.folder / "few.h5", (data[first::8], flats, darks), angles)
    assert program.reconstruct(scan).report["center"] == pytest.approx(295.75, abs=0.5)
