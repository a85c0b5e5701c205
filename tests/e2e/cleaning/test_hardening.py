"""--beam-hardening, given and fitted, on cylinders in a beam of three energies."""

import re
from dataclasses import replace

import numpy as np
import pytest
from cylinders import lengths_in, radii_of
from orbits import Balls, Orbit, centred_grid, turn
from scans import error, write_scan

PARALLEL = Orbit(rows=1, columns=96, angles=turn(120, 180), center=48.3)
FAN = replace(PARALLEL, angles=turn(160), source_axis=2500.0, source_detector=4000.0)
ORBITS = {
    "parallel": PARALLEL,
    "fan": FAN,
    "short fan": replace(FAN, angles=turn(140, 206)),
    "cone": replace(FAN, rows=8, central_row=2.0, roll=2),
    "half acquisition": replace(PARALLEL, columns=56, center=7.6, angles=turn(240)),
}
# In voxels, as (x, y, radius, density).
SOLID = [(2, -1, 40, 1)]
HOLES = [*SOLID, (15, 10, 9, -1), (-14, -12, 6, -1), (-10, 20, 4, -1), (12, -22, 2, -1)]


def hardened(thickness):
    return -np.log(sum(np.exp(-factor * thickness) for factor in (0.3, 0.7, 2.0)) / 3)


def write_discs(program, orbit, discs, beam=hardened, photons=None):
    """At the mean energy, 80 voxels attenuate by 3."""
    scaled = [(x * orbit.voxel, y * orbit.voxel, r * orbit.voxel, d) for x, y, r, d in discs]
    integrals = beam(3 / 80 * lengths_in(orbit.views(), scaled) / orbit.voxel)
    if photons:
        counts = np.random.default_rng(4).poisson(photons * np.exp(-integrals))
        integrals = -np.log(counts / photons)
    scan = write_scan(program.folder / "scan.h5", integrals, orbit.angles)
    return [scan, *orbit.options(program.folder), "--center", orbit.center]


def cupping(volume, discs):
    """The range of the means of rings in the material, over the lowest."""
    image = volume[len(volume) // 2]
    _, y, x = centred_grid((1, *image.shape), 1)
    outer, *holes = (radius - np.hypot(x - a, y[:, None] - b) for a, b, radius, _ in discs)
    is_solid = np.all([outer > 2.5, *(depth < -2.5 for depth in holes)], axis=0)
    means = [
        image[is_solid & (outer >= low) & (outer < high)].mean()
        for low, high in [(2, 5), (5, 9), (9, 16), (16, 26), (26, 40)]
    ]
    return np.ptp(means) / min(means)


@pytest.mark.parametrize("options", [[], ["--bin", 2], ["--volume", "6,30,30"]])
def test_given_coefficients_are_applied_to_each_pixel(program, options):
    orbit = Orbit(rows=8, columns=32, angles=turn(40), source_axis=900.0, source_detector=1500.0)
    p = Balls.scattered(orbit.voxel, 6, 2).integrals(orbit.views())
    words = [*orbit.options(program.folder), "--center", orbit.center, *options]
    wanted = write_scan(program.folder / "a.h5", p - 0.1 * p**2 + 0.2 * p**3, orbit.angles)
    scan = write_scan(program.folder / "b.h5", p, orbit.angles)
    result = program.reconstruct(scan, *words, "--beam-hardening", "-0.1,0.2")
    assert error(result.volume, program.reconstruct(wanted, *words).volume) < 1e-4
    assert "stops rising" not in result.log


def test_coefficients_that_cannot_be_meant(program):
    words = write_discs(program, PARALLEL, SOLID)
    log = program.reconstruct(*words, "--beam-hardening", -0.4).log
    assert "stops rising at an attenuation of 1.25" in log
    for text in ("1,2,3", "nan", "0.1,", "1e9"):
        program.refuses(*words, "--beam-hardening", text, saying="C2,C3")
    words = write_discs(program, replace(FAN, rows=16, laminography=20), SOLID)
    program.refuses(*words, "--beam-hardening", "auto", saying="upright axis")


@pytest.mark.parametrize("name", ORBITS)
def test_auto_removes_the_cupping(program, name):
    discs = SOLID if name == "short fan" else HOLES
    words = write_discs(program, ORBITS[name], discs, photons=5000)
    assert cupping(program.reconstruct(*words).volume, discs) > 0.29
    volume = program.reconstruct(*words, "--beam-hardening", "auto").volume
    assert cupping(volume, discs) < 0.03
    at_mean_energy = 3 / 80 / ORBITS[name].voxel * 10
    assert np.median(volume[:, radii_of(volume) < 30]) == pytest.approx(at_mean_energy, rel=0.15)


def test_a_fit_is_repeated_by_its_option_by_its_record_and_on_ranks(program):
    words = write_discs(program, replace(PARALLEL, rows=6, central_row=2.5), HOLES, photons=5000)
    fitted = program.reconstruct(*words, "--beam-hardening", "auto", output="first.h5")
    option = re.search(r"--beam-hardening (\S+) repeats", fitted.log)[1]
    assert fitted.report["settings"]["beam-hardening"] == option
    assert (program.reconstruct(*words, "--beam-hardening", option).volume == fitted.volume).all()
    again = program.reconstruct(words[0], "--config", "first.h5", ranks=3)
    assert error(again.volume, fitted.volume) < 1e-5


UNSUITABLE = {
    "one energy": (HOLES, "none is seen"),
    "dense shell": ([*SOLID, (2, -1, 30, -0.3)], "leaves the scan as it is"),
    "dense core": ([*SOLID, (2, -1, 20, 0.3)], "leaves the scan as it is"),
    "inclusions": ([*SOLID, (15, 10, 9, 1), (-14, -12, 8, -0.4)], "as it is"),
    "wide": ([(0, 0, 60, 1)], "no air is seen"),
    "empty": ([], "leaves the scan as it is"),
}


@pytest.mark.parametrize("name", UNSUITABLE)
def test_auto_leaves_alone_what_is_not_hardening(program, name):
    discs, saying = UNSUITABLE[name]
    words = write_discs(program, PARALLEL, discs, beam=lambda p: p / 2, photons=20000)
    result = program.reconstruct(*words, "--beam-hardening", "auto")
    assert saying in result.log
    assert result.report["settings"]["beam-hardening"] == "off"
