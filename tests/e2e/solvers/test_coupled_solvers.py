"""Solvers on geometries whose slices are coupled, against exact line integrals."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from killing import read_volume
from orbits import Balls, Orbit, centred_grid, turn
from scans import error, write_frames, write_scan

CONE = {"source_axis": 1000.0, "source_detector": 2500.0}


@dataclass
class Solids:
    """Uniform spheres, and a cylinder along z that has no ends. Their values add up."""

    spheres: list  # of (x, y, z, radius, value)
    cylinder: tuple = (0.0, 0.0)  # its radius and value

    def values(self, grid):
        """Each voxel's mean, from 27 points."""
        step = grid[2][1] - grid[2][0]
        fine = [(axis[:, None] + np.array([-1, 0, 1]) * step / 3).ravel() for axis in grid]
        z, y, x = np.meshgrid(*fine, indexing="ij")
        total = self.cylinder[1] * (np.hypot(x, y) < self.cylinder[0])
        for *at, radius, value in self.spheres:
            total += value * ((x - at[0]) ** 2 + (y - at[1]) ** 2 + (z - at[2]) ** 2 < radius**2)
        return total.reshape(len(grid[0]), 3, len(grid[1]), 3, len(grid[2]), 3).mean((1, 3, 5))

    def integrals(self, views):
        frames = np.zeros((len(views.vectors), views.rows, views.columns))
        for index, frame in enumerate(frames):
            pixels, rays = views.rays(index)
            for *at, radius, value in self.spheres:
                missed = np.linalg.norm(np.cross(at - pixels, rays), axis=-1)
                frame += value / 5 * np.sqrt(np.maximum(0, radius**2 - missed**2))
            level = np.hypot(rays[..., 0], rays[..., 1])
            missed = np.cross(pixels, rays)[..., 2] / level
            radius, value = self.cylinder
            frame += value / 5 * np.sqrt(np.maximum(0, radius**2 - missed**2)) / level
        return frames


def write_noisy(path, integrals, angles, photons):
    counts = np.random.default_rng(3).poisson(photons * np.exp(-integrals))
    flats = np.full((1, *integrals.shape[1:]), photons)
    return write_frames(path, (counts, flats, 0 * flats), angles)


def solve(program, scan, orbit, *options, **how):
    given = (*orbit.options(program.folder), "--center", orbit.center, "--no-preview")
    given += ("--threads", 1)
    return program.reconstruct(scan, *given, *options, **how)


def volume_option(shape):
    return "--volume", ",".join(map(str, shape))


def cgls(iterations):
    return "--algorithm", "cgls", "--iterations", iterations


def test_cgls_mends_a_wide_cone(program):
    orbit = Orbit(rows=72, columns=32, angles=turn(40), source_axis=250, source_detector=500)
    balls = Balls.scattered(orbit.voxel, 4, 1, count=3)
    balls.centres[:, 2] += 14 * orbit.voxel
    scan, truth = balls.write(program.folder / "scan.h5", orbit), balls.values(orbit.upright_grid())
    analytic = solve(program, scan, orbit, "--filter", "ramp").volume
    solved = solve(program, scan, orbit, *cgls(20))
    assert error(solved.volume, truth) < 0.4 * error(analytic, truth)
    assert "solving for 72 x 32 x 32 voxels" in solved.log
    assert ((solved.volume != 0).any(0) == (analytic != 0).any(0)).all()
    assert len(solved.report["solver"]["residuals"]) == 20


def test_cgls_solves_a_saddle(program):
    orbit = Orbit(rows=36, columns=36, angles=turn(48), source_axis=400, source_detector=800)
    views, shape = orbit.views(), (32, 32, 32)
    views.vectors[:, [2, 5]] += np.cos(np.radians(2 * orbit.angles))[:, None] * [80, -80]
    balls = Balls.scattered(orbit.voxel, 6, 6, count=5)
    scan = write_scan(program.folder / "scan.h5", balls.integrals(views), orbit.angles)
    given = (*views.options(program.folder / "views.txt"), *volume_option(shape), *cgls(25))
    volume = program.reconstruct(scan, *given).volume
    assert error(volume, balls.values(centred_grid(shape, orbit.voxel))) < 0.033


FEW_VIEWS = {
    "cone": Orbit(rows=32, columns=32, angles=turn(21), **CONE),
    "laminography": Orbit(rows=32, columns=32, angles=turn(21), laminography=20, pixel=4),
    "helix": Orbit(rows=12, columns=32, angles=turn(63, 1080), pitch=44, **CONE),
}


@pytest.mark.parametrize("geometry", FEW_VIEWS)
def test_solvers_beat_back_projection(program, geometry):
    orbit, shape = FEW_VIEWS[geometry], (28, 32, 32)
    sample = Solids([(0, 0, 0, 48, 0.1), (24, 12, 8, 14, 0.1), (8, -28, -8, 12, -0.1)])
    grid = centred_grid(shape, orbit.voxel)
    truth, integrals = sample.values(grid), sample.integrals(orbit.views())
    scan = write_noisy(program.folder / "scan.h5", integrals, orbit.angles, 3000)
    uniform = Solids([(-16, 4, 0, 18, 1.0)]).values(grid) > 0.5
    analytic = solve(program, scan, orbit, *volume_option(shape), "--filter", "hann").volume
    for algorithm, share in (("tv", 0.7), ("sirt", 1)):
        solved = solve(program, scan, orbit, *volume_option(shape), "--algorithm", algorithm)
        assert solved.report["solver"]["converged"]
        assert error(solved.volume, truth) < share * error(analytic, truth)
        assert solved.volume[uniform].mean() == pytest.approx(0.1, rel=0.01)


@pytest.mark.parametrize(("radius", "least"), [(52, 0.99), (80, 0.85)], ids=["longer", "wider"])
def test_sample_beyond_the_field_leaves_no_rim(program, radius, least):
    """The rays through the field cannot tell how much lies beside it."""
    orbit = Orbit(rows=8, columns=32, angles=turn(32), source_axis=300, source_detector=750)
    integrals = Solids([], (radius, 0.05)).integrals(orbit.views())
    scan = write_scan(program.folder / "scan.h5", integrals, orbit.angles)
    solved = solve(program, scan, orbit, "--algorithm", "tv", "--iterations", 80)
    _, y, x = orbit.upright_grid()
    inside = solved.volume[:, np.hypot(y[:, None], x) < min(radius - 8, 64)]
    assert inside.max() < 1.01 * 0.05
    assert least * 0.05 < inside.mean(1).min()


@pytest.mark.parametrize("part", [("--slices", "25:29"), ("--volume", "4,12,12")], ids=str)
def test_part_of_a_sample_is_right(program, part):
    orbit = Orbit(rows=40, columns=24, angles=turn(32), **CONE)
    balls = Balls(np.array([[4, 0, 30], [0, 6, 0]]), np.array([11, 11]), np.array([0.05, 0.05]))
    integrals = balls.integrals(orbit.views()) + Solids([], (40, 0.05)).integrals(orbit.views())
    scan = write_scan(program.folder / "scan.h5", integrals, orbit.angles)
    volume = solve(program, scan, orbit, *cgls(12), *part).volume
    z, y, x = centred_grid((4, 12, 12), orbit.voxel)
    if part[0] == "--slices":
        z, volume = orbit.upright_grid()[0][25:29], volume[:, 6:18, 6:18]
    assert error(volume, 0.05 + balls.values((z, y, x))) < 0.03


def test_voxels_finer_than_the_rays(program):
    orbit, shape = Orbit(rows=24, columns=24, angles=turn(32), **CONE), (23, 24, 20)
    balls = Balls.scattered(orbit.voxel, 3, 2, count=3)
    scan = balls.write(program.folder / "scan.h5", orbit)
    given = (*volume_option(shape), "--voxel-size", 1300, "--slices", "3:20", *cgls(12))
    volume = solve(program, scan, orbit, *given).volume
    assert error(volume, balls.values(centred_grid(shape, 1.3))[3:20]) < 0.03


def test_plate_wider_than_the_field(program):
    """Its uniform layer, whose depth no ray can tell, fills the volume."""
    orbit = Orbit(rows=16, columns=16, angles=turn(16), laminography=30, pixel=4)
    integrals = np.full((16, 16, 16), 0.1 * 1.6 / np.sin(np.radians(30)))
    scan = write_noisy(program.folder / "scan.h5", integrals, orbit.angles, 1e6)
    solved = solve(program, scan, orbit, "--volume", "4,16,16", "--algorithm", "tv")
    assert solved.report["solver"]["converged"]
    assert solved.volume.mean(0) == pytest.approx(0.1, rel=0.02)


def test_fan_with_a_short_arc(program):
    orbit = Orbit(rows=1, columns=48, angles=turn(60, 150), **CONE)
    sample = Solids([(0, 0, 0, 70, 0.05), (20, 20, 0, 20, 0.05)])
    scan = write_scan(program.folder / "scan.h5", sample.integrals(orbit.views()), orbit.angles)
    solved = solve(program, scan, orbit, "--algorithm", "tv")
    assert error(solved.volume, sample.values(orbit.upright_grid())) < 0.1
    assert "the arc is too short" in solved.log and "try --algorithm" not in solved.log


def test_sweep_solves_each_trial(program):
    orbit = Orbit(rows=4, columns=24, angles=turn(24), **CONE)
    scan = Balls.scattered(orbit.voxel, 3, 0, count=2).write(program.folder / "scan.h5", orbit)
    given = (*orbit.options(program.folder), *cgls(4), "--backend", program.backend)
    program.run("sweep", scan, *given, "--center", "10.5:12.5:1", "--row", 1, "-o", "sweep.h5")
    trials = read_volume(program.folder / "sweep.h5")
    alone = solve(program, scan, orbit, *cgls(4), "--rows", "1:2").volume
    assert error(trials[1], alone[0]) < 1e-5 and error(trials[0], alone[0]) > 0.01


SMALL = {
    "tv": Orbit(rows=14, columns=16, angles=turn(13), roll=2, **CONE),
    "cgls": Orbit(rows=16, columns=16, angles=turn(4), laminography=30, pixel=4),
    "sirt": Orbit(rows=6, columns=16, angles=turn(30, 720), pitch=20, **CONE),
}


def finer(orbit, times):
    sizes = {"rows": times * orbit.rows, "columns": times * orbit.columns}
    return replace(orbit, **sizes, pixel=orbit.pixel / times, center=None, central_row=None)


@pytest.mark.parametrize("algorithm", SMALL)
def test_ranks_and_blocks_agree(program, algorithm):
    orbit, limit = SMALL[algorithm], ("--memory", "40K")
    if program.backend == "gpu":
        # Its limit is strict, and the smallest buffers take 2 MB.
        orbit = finer(orbit, 6)
        limit = ("--gpu-memory", "4M")
    integrals = Solids([(4, 0, 3, 22, 0.1)]).integrals(orbit.views())
    scan = write_noisy(program.folder / "scan.h5", integrals, orbit.angles, 3000)
    given = ("--algorithm", algorithm, "--iterations", 4)
    whole = solve(program, scan, orbit, *given).volume
    spread = solve(program, scan, orbit, *given, ranks=3).volume
    ranks = 2 if algorithm == "tv" else None
    tight = solve(program, scan, orbit, *given, *limit, ranks=ranks)
    assert "in blocks" in tight.log
    assert error(spread, whole) < 1e-4 and error(tight.volume, whole) < 1e-4
    assert not list(program.folder.glob("out.h5.*"))


def test_more_ranks_than_slices(program):
    orbit = Orbit(rows=1, columns=16, angles=turn(12), **CONE)
    scan = Balls.scattered(orbit.voxel, 2, 0, count=1).write(program.folder / "scan.h5", orbit)
    whole, spread = (solve(program, scan, orbit, *cgls(3), ranks=count) for count in (None, 3))
    assert error(spread.volume, whole.volume) < 1e-4


def test_each_time_of_a_compressed_series(program):
    orbit = Orbit(rows=16, columns=32, angles=turn(48, 720), **CONE)
    integrals = Solids([(4, 0, 3, 22, 0.1)]).integrals(orbit.views())
    integrals[24:] *= 2
    path = program.folder / "scan.h5"
    scan = write_scan(path, integrals, orbit.angles, compression="gzip", chunks=(1, 16, 32))
    given = (*cgls(8), "--time-series", 24, "--bin", 2, "--zingers", "--crop", "7:9,7:9")
    solved = solve(program, scan, orbit, *given, "--dtype", "uint16", ranks=2)
    scale, offset = solved.attributes["scale_factor"], solved.attributes["add_offset"]
    middles = solved.volume[:, 4] * scale + offset
    assert middles.mean((1, 2)) == pytest.approx([0.1, 0.2], rel=0.05)
