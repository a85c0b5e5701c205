"""What `recon_mpi refine` says of input and results that cannot be trusted."""

import re

import numpy as np
import pytest
from refining import COMMON, START, edit_table, refine, small_set

from particles import (
    pose_errors,
    read_star,
    write_mrc,
    write_star,
)


@pytest.mark.slow(cases=0)
@pytest.mark.parametrize(
    ("count", "options"),
    [
        (60, ("--lowpass", 90)),
        (400, ()),
        (400, ("--lowpass", 30)),
        (400, ("--symmetry", "D4")),
        (2000, ("--symmetry", "I")),
    ],
)
def test_pure_noise_gets_no_resolution(program, count, options):
    small_set(program, count, snr=1e-12)
    _, report = refine(program, "p.star", *START, *options)
    assert report["resolution"] is None
    assert report["resolution_masked"] is None
    assert set(report["resolutions"]) == {None}
    assert "warning: no resolution" in report["log"]
    assert not (program.folder / "out_map_sharp.mrc").exists()


@pytest.mark.slow(cases=0)
def test_inverted_contrast_is_named_and_followed(program):
    particles = small_set(program, change=lambda images: 100 - images)
    table, report = refine(program, "p.star", *START)
    assert report["inverted_contrast"]
    assert "warning: the contrast is inverted" in report["log"]
    assert np.percentile(pose_errors(table, particles.table), 95) < 4


@pytest.mark.slow(cases=0)
@pytest.mark.parametrize("sign", [1, -1])
def test_one_optics_group_of_the_other_sign_is_named(program, sign):
    small_set(program, change=lambda images: np.concatenate([images[:80], sign * images[80:]]))
    blocks = read_star(program.folder / "p.star")
    blocks["optics"] = {name: np.repeat(column, 2) for name, column in blocks["optics"].items()}
    blocks["optics"] |= {"rlnOpticsGroup": [1, 2], "rlnOpticsGroupName": ["first", "second"]}
    blocks["particles"]["rlnOpticsGroup"] = np.repeat([1, 2], [80, 40])
    write_star(program.folder / "p.star", **blocks)
    _, report = refine(program, "p.star", *START, "--iterations", 1)
    assert not report["inverted_contrast"]
    assert ("inverted in 1 optics group, such as that of row 81" in report["log"]) == (sign < 0)


@pytest.mark.slow(cases=0)
def test_a_minority_of_origins_beyond_the_limit_is_named(program):
    def displace(images):
        return np.concatenate([images[:90], np.roll(images[90:], 5, axis=2)])

    small_set(program, change=displace)
    _, report = refine(program, "p.star", *START, "--iterations", 3)
    assert report["origins_at_limit"] < 0.25
    assert "of the origins are at the limit" in report["log"]


@pytest.mark.slow(cases=0)
def test_a_ring_of_another_order_is_named(program):
    turns = 2 * np.pi * np.arange(7) / 7
    small_set(program, 20, atoms=6 * np.stack([np.cos(turns), np.sin(turns), 0 * turns], 1))
    for symmetry in ("C6", "C7"):
        _, report = refine(program, "p.star", *START, "--symmetry", symmetry, "--iterations", 1)
        assert ("does not have the symmetry" in report["log"]) == (symmetry == "C6")


@pytest.mark.slow(cases=0)
def test_dense_picks_are_split_evenly_and_unequal_halves_are_named(program):
    small_set(program)
    options, rows = ("p.star", *START, "--iterations", 1), np.arange(120)
    places = {"rlnCoordinateX": 50 + 5 * rows + 50 * (rows > 110), "rlnCoordinateY": 50}
    edit_table(program, rlnMicrographName="m.mrc", rlnRandomSubset=1 + (rows > 99), **places)
    assert "halves are unequal, with 100 and 20" in refine(program, *options)[1]["log"]
    blocks = read_star(program.folder / "p.star")
    del blocks["particles"]["rlnRandomSubset"]
    write_star(program.folder / "p.star", **blocks)
    assert refine(program, *options)[1]["halves"] == [60, 60]


@pytest.mark.slow(cases=0)
def test_a_ball_as_the_start_is_named(program):
    small_set(program)
    options, warning = ("p.star", *START, "--iterations", 1), "looks the same from all sides"
    assert warning not in refine(program, *options)[1]["log"]
    radius = np.linalg.norm(np.indices((24,) * 3) - 12, axis=0)
    write_mrc(program.folder / "start.mrc", radius < 7, 8.0)
    assert warning in refine(program, *options)[1]["log"]


@pytest.mark.slow(cases=0)
def test_a_start_of_another_structure_is_named(program):
    particles = small_set(program)
    particles.atoms = np.random.default_rng(7).uniform(-6, 6, particles.atoms.shape)
    write_mrc(program.folder / "start.mrc", particles.truth(), particles.pixel)
    _, report = refine(program, "p.star", *START)
    assert "warning: the map is unlike the start" in report["log"]


@pytest.mark.slow(cases=0)
def test_halves_that_agree_on_wrong_poses_are_named(program):
    """A hollow ball gives rings that both halves share, whatever the poses are."""
    directions = np.random.default_rng(4).standard_normal((2000, 3))
    atoms = 7 * directions / np.linalg.norm(directions, axis=1, keepdims=True)
    particles = small_set(program, 400, snr=0.2, atoms=atoms)
    table, report = refine(program, "p.star", *START, "--iterations", 6)
    assert np.median(pose_errors(table, particles.table)) > 45
    assert report["resolution"] and "warning: most poses are uncertain" in report["log"]


@pytest.mark.slow(cases=0)
def test_sure_poses_get_a_resolution_though_the_mean_shows_nothing(program):
    particles = small_set(program, change=lambda images: images - images.mean(0))
    table, report = refine(program, "p.star", *START)
    assert np.median(pose_errors(table, particles.table)) < 5
    assert report["resolution"]


@pytest.mark.slow(cases=0)
def test_origins_at_the_limit_are_named(program):
    small_set(program)
    table, report = refine(program, "p.star", *START, "--max-shift", 0.5, "--iterations", 3)
    assert np.abs(table["rlnOriginXAngst"]).max() == pytest.approx(4, abs=1e-3)
    assert "of the origins are at the limit of --max-shift 0.5" in report["log"]
    assert "has not converged in 3 rounds" in report["log"]


@pytest.mark.slow(cases=0)
@pytest.mark.parametrize("command", ["refine", "align"])
def test_picks_of_one_particle_never_raise_the_resolution(program, command):
    def picked_twice(images):
        return np.concatenate([images[:90], np.roll(images[:30], 3, axis=2)])

    def search():
        options = (*START, *COMMON, "--max-shift", 6, "--iterations", 3, "--lowpass", 50)
        log = program.run(command, "p.star", *options, "--backend", program.backend).stderr
        return read_star(program.folder / "out.star")["particles"], log

    small_set(program, change=picked_twice)
    spots, is_second = np.r_[:90, :30], np.arange(120) >= 90
    columns = read_star(program.folder / "p.star")["particles"]
    edit_table(
        program,
        **{name: cells[spots] for name, cells in columns.items() if "Defocus" in name},
        rlnMicrographName="m.mrc",
        rlnCoordinateX=100 + 40 * spots - 3 * is_second,
        rlnCoordinateY=100,
        rlnRandomSubset=1 + (spots + is_second) % 2,
    )
    assert re.search("no resolution: .* both halves have duplicate picks", search()[1])
    blocks = read_star(program.folder / "p.star")
    del blocks["particles"]["rlnRandomSubset"]
    write_star(program.folder / "p.star", **blocks)
    table, log = search()
    assert np.array_equal(table["rlnRandomSubset"][90:], table["rlnRandomSubset"][:30])
    assert "no resolution" not in log and "duplicate picks" not in log
