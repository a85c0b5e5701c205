"""Samples that are wider than the field: the warning, and --sample-diameter."""

from dataclasses import replace

import numpy as np
import pytest
from cylinders import lengths_in, radii_of
from orbits import Orbit, turn
from scans import error, write_scan

PARALLEL = Orbit(rows=2, columns=64, angles=turn(90, 180), center=32.2)
FULL_TURN = replace(PARALLEL, angles=turn(120))
CONE = replace(FULL_TURN, rows=12, central_row=5.5, source_axis=2000.0, source_detector=3000.0)
FAN = replace(CONE, rows=1, central_row=0)
JITTER = np.random.default_rng(1).uniform(-2, 2, (120, 2))
SCANS = {
    "fourier": (PARALLEL, []),
    "direct": (PARALLEL, ["--algorithm", "direct"]),
    "binned": (PARALLEL, ["--bin", 2]),
    "fan": (FAN, []),
    "short fan": (replace(FAN, angles=turn(110, 200)), []),
    "cone": (CONE, []),
    "half acquisition": (replace(FULL_TURN, center=9.3), []),
    "offset cone": (replace(CONE, center=50.6, source_axis=4000.0, source_detector=6000.0), []),
    "rolled": (replace(CONE, roll=4, shifts=JITTER), []),
    "grid": (CONE, ["--volume", "4,30,40"]),
    "helix": (replace(CONE, angles=turn(180, 720), pitch=50), ["--volume", "2,64,64"]),
}


def field_of(orbit):
    return 2 * orbit.voxel * (max(orbit.center, orbit.columns - 1 - orbit.center) + 0.5)


def write_cylinder(program, orbit, widths, others=(), offset=0, noise=0):
    """Its attenuation is 2 along a diameter. Gives the scan with its options, and that diameter."""
    diameter = widths * field_of(orbit)
    lengths = lengths_in(orbit.views(), [(0, 0, diameter / 2, 1), *others])
    integrals = 2 * lengths / diameter + offset
    integrals += np.random.default_rng(2).normal(0, noise, integrals.shape)
    scan = write_scan(program.folder / "scan.h5", integrals, orbit.angles)
    return [scan, *orbit.options(program.folder), "--center", orbit.center], diameter


def relative_values(program, words, diameter, *options, **how):
    result = program.reconstruct(*words, "--sample-diameter", diameter, *options, **how)
    assert "seems wider than the field" not in result.log
    return result.volume * diameter / 20


def inside(volume):
    return volume[:, radii_of(volume) < max(volume.shape[1:]) / 2 - 0.5]


@pytest.mark.parametrize("widths", [1.2, 2, 5])
@pytest.mark.parametrize("name", SCANS)
def test_a_uniform_cylinder_is_right(program, name, widths):
    orbit, options = SCANS[name]
    values = relative_values(program, *write_cylinder(program, orbit, widths), *options)
    assert abs(inside(values) - 1).max() < 0.01


def test_free_views_are_continued(program):
    orbit = replace(CONE, roll=3, shifts=JITTER)
    words, diameter = write_cylinder(program, orbit, 2)
    words = [words[0], *orbit.views().options(program.folder / "views.txt"), "--volume", "2,56,56"]
    assert abs(inside(relative_values(program, words, diameter)) - 1).max() < 0.01


def test_noise_and_details_leave_no_rim_on_any_ranks(program):
    orbit = replace(PARALLEL, rows=6, central_row=2.5, angles=turn(200, 180))
    holes = [(120, 0, 60, -1), (-330, 200, 25, -1), (100, -450, 30, 0.5)]
    scan = write_cylinder(program, orbit, 2, holes, noise=0.01)
    values = relative_values(program, *scan)
    assert error(relative_values(program, *scan, ranks=3), values) < 1e-5
    for radius in range(22, 31):
        assert abs(values[:, np.round(radii_of(values)) == radius].mean() - 1) < 0.04


@pytest.mark.parametrize(
    "name, widths, noise",
    [("fourier", 1.05, 0.02), ("fourier", 5, 0), ("cone", 2, 0.02), ("half acquisition", 1.5, 0)],
)
def test_a_wide_sample_is_named(program, name, widths, noise):
    words, _ = write_cylinder(program, SCANS[name][0], widths, noise=noise)
    assert "--sample-diameter MM" in program.reconstruct(*words).log
    assert "--air, which makes it worse" in program.reconstruct(*words, "--air", 4).log


FADING = np.linspace(0, 0.4, 90)[:, None, None]
NARROW = {
    "tight": (PARALLEL, 0.93, 0),
    "fading beam": (PARALLEL, 0.88, FADING),
    "leaning beam": (PARALLEL, 0.8, FADING * np.linspace(0.5, 1, 64)),
    "exposure": (PARALLEL, 0.88, 0.7),
    "half acquisition": (SCANS["half acquisition"][0], 0.9, 0.2),
    "laminography": (replace(CONE, laminography=30), 2, 0),
}


@pytest.mark.parametrize("name", NARROW)
def test_no_false_alarm(program, name):
    orbit, widths, offset = NARROW[name]
    words, _ = write_cylinder(program, orbit, widths, offset=offset, noise=0.005)
    assert "wider than the field" not in program.reconstruct(*words).log


def test_a_diameter_that_cannot_apply_is_refused(program):
    words, _ = write_cylinder(program, FAN, 2)
    option = "--sample-diameter"
    program.refuses(words[0], option, 900, saying="needs the pixel size")
    program.refuses(*words, option, 300, saying="nothing to continue")
    program.refuses(*words, option, 4000, saying="hold the source")
    program.refuses(*words, option, 900, "--air", 4, saying="leave out --air")
