"""The check of a scan's geometry against its data."""

import csv
import re
from dataclasses import replace

import h5py
import numpy as np
import pytest
from orbits import Balls, Orbit, turn
from scans import write_frames, write_scan
from spoilt import FAULTS, detect, simulate

BALLS = Balls.scattered(10, radius=14, half_height=2)
FAN = Orbit(rows=1, source_axis=1000, source_detector=1000.1, angles=turn(72))


def checked(program, scan, *options, **how):
    words = scan.write(program.folder)
    return program.reconstruct(*words, "--rows", "0:1", *options, **how).report["check"]


@pytest.mark.parametrize(
    ("kind", "flaw"),
    [
        ("half turn", "rings"),
        ("half turn", "hardening"),
        ("full turn", "wide"),
        ("full turn", "zingers"),
        ("half acquisition", "fringes"),
        ("fan", "fading"),
        ("fan", "few"),
    ],
)
def test_flaws_are_not_wrong_geometry(program, kind, flaw):
    assert checked(program, simulate(1, kind, flaw))["verdict"] == "fits"


@pytest.mark.parametrize(
    ("kind", "fault"),
    [
        ("full turn", "centre"),
        ("half turn", "jitter"),
        ("half turn", "shuffled"),
        ("half acquisition", "arc"),
        ("fan", "not parallel"),
        ("full turn", "roll"),
        ("cone", "central row"),
    ],
)
def test_a_fault_is_named(program, kind, fault):
    scan = simulate(1, kind, fault=fault)
    check = checked(program, scan, "--center", scan.stated.center)
    assert check["verdict"] == "doubtful"
    assert FAULTS[fault][1] in check["findings"][0]


def spoil_detector(counts, flaw, random):
    """Only the projections: the flats do not show these."""
    if flaw == "dead":
        counts[..., 36:39] = random.poisson(1, counts[..., 36:39].shape)
    elif flaw == "flickering":
        counts[..., 30] *= np.exp(random.normal(0, 0.5, counts.shape[:2]))
    else:
        counts[[9, 9, 40, 41, 55, 56], :, [20, 21, 33, 33, 41, 42]] *= 20


@pytest.mark.parametrize("flaw", ["dead", "flickering", "pairs of zingers"])
def test_faulty_pixels_are_not_wrong_geometry(program, flaw):
    random = np.random.default_rng(1)
    orbit = Orbit(rows=1, columns=64, angles=turn(90), center=29)
    frames = detect(random, BALLS.integrals(orbit.views()), "none")
    spoil_detector(frames[0], flaw, random)
    write_frames(program.folder / "scan.h5", frames, orbit.angles)
    report = program.reconstruct("scan.h5").report
    assert report["check"]["verdict"] == "fits"
    assert report["center"] == pytest.approx(29, abs=0.2)


def test_mixing_noisy_rows_is_no_roll(program):
    orbit = Orbit(rows=1, columns=128, angles=turn(96, 180))
    upright = np.repeat(BALLS.integrals(orbit.views()), 30, axis=1)
    frames = detect(np.random.default_rng(1), upright, "noise")
    write_frames(program.folder / "scan.h5", frames, orbit.angles)
    check = program.reconstruct("scan.h5", "--center", 63.5).report["check"]
    assert check["verdict"] != "doubtful"


def test_mixing_noisy_views_is_no_fan(program):
    """A uniform sample that is far wider than the field shows little but noise."""
    cylinder = 1.5 * np.sqrt(1 - np.linspace(-0.24, 0.24, 96) ** 2)
    noise = np.random.default_rng(0).normal(0, 0.007, (144, 2, 96))
    write_scan(program.folder / "scan.h5", cylinder + noise, turn(144))
    check = program.reconstruct("scan.h5", "--center", 47.5).report["check"]
    assert check["verdict"] == "not checked"


def test_bodies_far_outside_the_field_are_no_stray_views(program):
    orbit = Orbit(rows=1, columns=64, angles=turn(180))
    balls = Balls.scattered(10, radius=100, half_height=0, count=20)
    write_scan(program.folder / "scan.h5", 1 + balls.integrals(orbit.views()), orbit.angles)
    check = program.reconstruct("scan.h5", "--center", 31.5).report["check"]
    assert check["verdict"] != "doubtful"


def test_the_advice_mends_the_fault(program):
    orbit = Orbit(rows=24, angles=turn(60), roll=3, center=24.5)
    Balls.scattered(10, radius=12, half_height=8).write(program.folder / "scan.h5", orbit)
    finding = program.reconstruct("scan.h5").report["check"]["findings"][0]
    advice = re.search(r"--roll \S+ --center [\d.]+", finding)[0].split()
    assert float(advice[1]) == pytest.approx(3, abs=0.2)
    assert program.reconstruct("scan.h5", *advice).report["check"]["verdict"] == "fits"


def test_a_doubt_changes_only_what_is_said(program):
    BALLS.write(program.folder / "scan.h5", replace(FAN, reverse=True))
    words = ("scan.h5", *FAN.options(program.folder))
    unchecked = program.reconstruct(*words, "--no-check")
    picture = (program.folder / "out_preview.png").read_bytes()
    assert unchecked.report["check"]["verdict"] == "not checked"
    assert unchecked.report["center_search"]["confidence"] == "high"

    doubted = program.reconstruct(*words)
    assert np.array_equal(doubted.volume, unchecked.volume)
    assert "try --reverse" in doubted.report["warnings"][-1]
    assert "confidence low" in doubted.log
    assert "confidence high" not in doubted.log
    assert doubted.report["center_search"]["confidence"] == "low"
    assert doubted.report["settings"]["center-confidence"] == "low"
    assert (program.folder / "out_preview.png").read_bytes() != picture
    assert program.reconstruct(*words, ranks=2).report["check"] == doubted.report["check"]
    assert program.reconstruct(*words, "--reverse").report["check"]["verdict"] == "fits"


@pytest.mark.parametrize(("height", "views"), [(0, 60), (1, 60), (1, 6)])
def test_data_that_cannot_tell(program, height, views):
    """No sample, a centred cylinder, and that from too few views."""
    cylinder = height * np.sqrt(np.maximum(1 - np.linspace(-1.4, 1.4, 64) ** 2, 0))
    frames = detect(np.random.default_rng(1), np.tile(cylinder, (views, 2, 1)), "none")
    write_frames(program.folder / "scan.h5", frames, turn(views, 180))
    check = program.reconstruct("scan.h5", "--center", 31.5).report["check"]
    assert check["verdict"] == "not checked"
    assert len(check["findings"]) == 1


def test_a_batch_puts_doubtful_scans_first(program):
    orbit = Orbit(rows=2, angles=turn(60))
    integrals = BALLS.integrals(orbit.views())
    write_scan(program.folder / "a.h5", integrals, orbit.angles)
    write_scan(program.folder / "b.h5", integrals, orbit.angles * 1.05)
    for _ in "first", "again":
        program.run("batch", "a.h5", "b.h5", "-o", "out", "--backend", program.backend)
        with (program.folder / "out/summary.csv").open(encoding="utf-8-sig") as file:
            rows = [(row["input"][-4:], row["check"]) for row in csv.DictReader(file)]
        assert rows == [("b.h5", "doubtful"), ("a.h5", "fits")]
        page = (program.folder / "out/summary.html").read_text()
        assert page.index("b.h5") < page.index("a.h5")


@pytest.mark.parametrize("name", ["tooth", "wood_rings", "neutron_dead_columns"])
def test_real_scans(program, public, name):
    words = (public / f"{name}.h5", "--rows", "0:1")
    assert program.reconstruct(*words).report["check"]["verdict"] == "fits"
    with h5py.File(words[0]) as file:
        long = f"0:{1.05 * file['exchange/theta'][-1]}"
    assert program.reconstruct(*words, "--angles", long).report["check"]["verdict"] == "doubtful"


@pytest.mark.parametrize(
    ("fault", "advice"),
    [((), None), (("--center", 143.3), "--center"), (("--reverse",), "turn in")],
)
def test_a_real_fan_of_few_views(program, public, fault, advice):
    with h5py.File(public / "gel_fan_36.nxs") as file:
        integrals = file["entry1/tomo_entry/data/data"][0][:, None]
        angles = np.degrees(file["entry1/tomo_entry/config/angles"])
    scan = write_scan(program.folder / "scan.h5", integrals, angles)
    fan = ("--source-axis", 100, "--source-detector", 300, "--pixel-size", 400)
    check = program.reconstruct(scan, *fan, *fault).report["check"]
    assert check["verdict"] == ("doubtful" if advice else "fits")
    assert not advice or advice in check["findings"][0]
