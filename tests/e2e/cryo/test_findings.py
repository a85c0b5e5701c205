"""Alignment says when it has found nothing."""

import json

import numpy as np
import pytest
from test_align import moved

from particles import Gaussians, write_mrc

MAP = ("--map", "map.mrc", "--angular-step", 20, "--max-shift", 3)


def align(program, particles, *options, **how):
    """The report, with the messages as `log`."""
    common = ("-o", "out.star", "--overwrite", "--no-sync", "--report", "report.json")
    log = program.run("align", particles, *common, "--backend", program.backend, *options, **how)
    return json.loads((program.folder / "report.json").read_text()) | {"log": log.stderr}


@pytest.fixture
def particles(program):
    made = Gaussians(32, 120)
    write_mrc(program.folder / "map.mrc", made.truth(), 4.0)
    return made


def test_good_particles_pass_the_low_pass_with_no_warning(program, particles):
    report = align(program, particles.write(program.folder), *MAP, "--lowpass", 25)
    assert report["resolutions"][0] < 14
    assert not report["inverted_contrast"]
    assert "warning" not in report["log"]


@pytest.mark.slow(cases=1)
@pytest.mark.parametrize(
    "options", [("--lowpass", 25), (), ("--iterations", 6), ("--iterations", 6, "--lowpass", 20)]
)
def test_pure_noise_gets_no_resolution(program, particles, options):
    many = Gaussians(32, 300)
    noise = np.random.default_rng(5).normal(size=(300, 32, 32))
    report = align(program, many.write(program.folder, noise), *MAP, *options)
    assert set(report["resolutions"]) == {None}
    assert f"no resolution: {report['why_no_resolution']}" in report["log"]
    assert not report["inverted_contrast"]


def test_inverted_contrast_is_named(program, particles):
    star = particles.write(program.folder, -particles.images())
    write_mrc(program.folder / "refs.mrcs", particles.images(np.ones_like)[:4])
    flat = align(program, star, "--references", "refs.mrcs", ranks=2)
    solid = align(program, star, *MAP, "--lowpass", 25)
    for report in flat, solid:
        assert report["inverted_contrast"]
        assert "the contrast is inverted" in report["log"]
    assert solid["resolutions"] == [None]


def test_origins_at_the_limit_are_named(program):
    references = Gaussians(40, 2, ctf=False).images()
    write_mrc(program.folder / "refs.mrcs", references)
    stack = write_mrc(program.folder / "p.mrcs", moved(references, 20, 5)[0])
    for most, is_held in (2, True), (6, False):
        report = align(program, stack, "--references", "refs.mrcs", "--max-shift", most)
        assert (report["origins_at_limit"] > 0.5) == is_held
        assert (f"at the limit of --max-shift {most}" in report["log"]) == is_held
