"""Solvers where the data alone do not settle the result, and where they cannot go on."""

from dataclasses import replace

import h5py
import numpy as np
import pytest
from cylinders import lengths_in, radii_of
from orbits import Balls, Orbit, turn
from scans import error, write_scan

PARALLEL = Orbit(rows=2, columns=40, angles=turn(48, 180), center=20.2)
CONE = Orbit(rows=4, columns=32, angles=turn(40), source_axis=1500.0, source_detector=3000.0)
FAN = replace(CONE, rows=1, central_row=0)
WIDE_SCANS = {
    "parallel": PARALLEL,
    "half acquisition": replace(PARALLEL, angles=turn(60), center=8.3),
    "fan": FAN,
    "rolled cone": replace(CONE, roll=2, center=16.4),
}


def write(program, orbit, integrals):
    """Gives the scan with its options."""
    scan = write_scan(program.folder / "scan.h5", integrals, orbit.angles)
    described = [*orbit.options(program.folder), "--center", orbit.center]
    return [scan, *described, "--no-check", "--no-preview", "--threads", 1]


def write_wide_cylinder(program, orbit):
    """Twice as wide as the field, and of 0.02/cm."""
    diameter = 4 * orbit.voxel * max(orbit.center, orbit.columns - 1 - orbit.center)
    integrals = 0.002 * lengths_in(orbit.views(), [(0, 0, diameter / 2, 1)])
    integrals += np.random.default_rng(1).normal(0, 0.002, integrals.shape)
    return [*write(program, orbit, integrals), "--sample-diameter", diameter]


@pytest.mark.parametrize("algorithm", ["cgls", "sirt"])
def test_curvature_is_not_taken_for_noise(program, algorithm):
    orbit = Orbit(rows=4, columns=48, angles=turn(72, 180))
    balls = Balls.scattered(orbit.voxel, 9, 1)
    words = write(program, orbit, balls.integrals(orbit.views()))
    solved = program.reconstruct(*words, "--algorithm", algorithm)
    assert error(solved.volume, balls.values(orbit.upright_grid())) < 0.012


def test_the_aliasing_of_edges_is_not_fitted(program):
    orbit = replace(FAN, columns=64, center=31.5, angles=turn(96))
    words = write(program, orbit, 0.01 * lengths_in(orbit.views(), [(20, 10, 41, 1)]))
    stopped = program.reconstruct(*words, "--algorithm", "cgls")
    residuals = stopped.report["solver"]["residuals"]
    assert stopped.report["solver"]["converged"] and len(residuals) < 25
    assert residuals[-1] < 0.03


@pytest.mark.parametrize(
    "name, options",
    [("parallel", ["tv"]), ("fan", ["tv"])] + [(name, ["sirt"]) for name in WIDE_SCANS],
)
def test_a_diameter_settles_the_grey_values(program, name, options):
    words = write_wide_cylinder(program, WIDE_SCANS[name])
    volume = program.reconstruct(*words, "--algorithm", *options).volume
    radii = radii_of(volume) / (volume.shape[1] / 2)
    for inner, outer in [(0, 0.5), (0.5, 0.8), (0.8, 0.97)]:
        ring = volume[:, (radii >= inner) & (radii < outer)]
        assert ring.mean() == pytest.approx(0.02, rel=0.01)


@pytest.mark.parametrize("orbit, ranks", [(PARALLEL, 2), (FAN, None)], ids=["parallel", "fan"])
def test_a_very_wide_sample_gets_no_rim_untold(program, orbit, ranks):
    words = write_wide_cylinder(program, orbit)[:-2]
    solved = program.reconstruct(*words, "--algorithm", "tv", ranks=ranks)
    assert "rest on that guess" in solved.log
    radii = radii_of(solved.volume) / (orbit.columns / 2)
    middle = solved.volume[:, radii < 0.5].mean()
    rim = solved.volume[:, (radii > 0.8) & (radii < 0.97)].mean()
    assert rim == pytest.approx(middle, rel=0.03)
    assert middle == pytest.approx(0.02, rel=0.1)


def test_level_edges_are_no_silent_guess(program):
    words = write(program, FAN, 0.3 + 0.01 * lengths_in(FAN.views(), [(0, 0, 20, 1)]))
    assert "wider than the field" in program.reconstruct(*words, "--algorithm", "cgls").log


def test_views_are_continued_on_any_ranks_and_in_blocks(program):
    words = [*write_wide_cylinder(program, CONE), "--algorithm", "cgls", "--iterations", 4]
    whole = program.reconstruct(*words)
    # A GPU's limit is strict, and its smallest buffers take 2 MB.
    tight = ("--gpu-memory", "4M") if program.backend == "gpu" else ("--memory", "1M")
    parts = program.reconstruct(*words, *tight, ranks=3)
    assert error(parts.volume, whole.volume) < 1e-4


def test_free_views_have_no_axis_for_a_diameter(program):
    words = write_wide_cylinder(program, CONE)
    views = CONE.views().options(program.folder / "views.txt")
    program.refuses(words[0], *views, *words[-2:], "--algorithm", "tv", saying="needs an axis")


@pytest.mark.parametrize("orbit, ranks", [(PARALLEL, None), (CONE, 3)], ids=["parallel", "cone"])
def test_a_solver_that_overflows_publishes_nothing(program, orbit, ranks):
    words = write(program, orbit, np.zeros((len(orbit.angles), orbit.rows, orbit.columns)))
    with h5py.File(words[0], "w") as file:
        file["exchange/data"] = 1e16 * lengths_in(orbit.views(), [(0, 0, 50, 1)]).astype("f4")
        file["exchange/theta"] = orbit.angles
    options = ["--input-kind", "attenuation", "--algorithm", "cgls", "-o", "out.h5"]
    done = program.run(*words, *options, "--backend", program.backend, ranks=ranks, status=1)
    assert "not finite" in done.stderr
    assert not (program.folder / "out.h5").exists()


@pytest.mark.parametrize("orbit, ranks", [(PARALLEL, None), (CONE, 3)], ids=["parallel", "cone"])
def test_too_little_memory_is_refused(program, orbit, ranks):
    orbit = replace(orbit, columns=4000, center=1999.5, pixel=0.01, angles=orbit.angles[::4])
    words = write(program, orbit, np.full((len(orbit.angles), orbit.rows, orbit.columns), 0.1))
    tight = "--gpu-memory" if program.backend == "gpu" else "--memory"
    options = ["--algorithm", "tv", tight, "10M", "--backend", program.backend]
    program.refuses(*words, *options, ranks=ranks, saying=tight, status=1)
