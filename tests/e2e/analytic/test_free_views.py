"""Lists of views that lie near an orbit, and those for which no analytic method is valid."""

from dataclasses import replace

import numpy as np
import pytest
from orbits import Balls, Orbit, Views, centred_grid, turn
from scans import error, write_scan
from test_direct import CONE, RAMP, TIGHT, less_missing_cone, reconstruct, volume_option

SOURCE, MIDDLE, COLUMN_STEP, ROW_STEP = range(4)
SHAPE = (24, 36, 33)
SOLVERS = "--algorithm cgls, sirt or tv"


def parts_of(views):
    """Its own numbers, as [projection, part, xyz]."""
    return views.vectors.reshape(-1, 4, 3)


def rotation(axis, degrees):
    cross = np.cross(np.eye(3), np.divide(axis, np.linalg.norm(axis)))
    angle = np.radians(degrees)
    return np.eye(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross


def arguments(program, views, integrals):
    scan = write_scan(program.folder / "free.h5", integrals, np.zeros(len(integrals)))
    return scan, *views.options(program.folder / "views.txt")


def from_views(program, views, balls, voxel, *options, shape=SHAPE, **how):
    given = arguments(program, views, balls.integrals(views))
    grid = (*volume_option(shape), "--voxel-size", 1e3 * voxel)
    return program.reconstruct(*given, *grid, *RAMP, *options, **how)


PLAIN = {
    "short cone scan": Orbit(angles=70 - turn(60, 210), center=24.6, central_row=20.2, **CONE),
    "half acquisition": Orbit(columns=30, center=23.3, aspect=1.2, **CONE),
    "cone laminography": Orbit(laminography=-30, center=22.1, **CONE),
    "parallel laminography": Orbit(laminography=25, center=22.1),
    "half turn": Orbit(angles=turn(60, 180), center=25.4),
}


@pytest.mark.parametrize("name", PLAIN)
def test_a_plain_orbit_gives_what_its_options_give(program, name):
    orbit, shape = PLAIN[name], (12, 50, 50)
    balls = Balls.scattered(orbit.voxel, 12, 6)
    plain = reconstruct(program, orbit, balls, *volume_option(shape), *RAMP).volume
    direct = ("--algorithm", "direct")
    listed = from_views(program, orbit.views(), balls, orbit.voxel, *direct, shape=shape)
    assert error(listed.volume, plain) < 1e-3
    assert "warning" not in listed.log


@pytest.mark.parametrize("name", ["parallel laminography", "half turn"])
def test_plain_parallel_rays_stay_on_the_fourier_path(program, name):
    orbit, shape = PLAIN[name], (24, 48, 48)
    balls = Balls.scattered(orbit.voxel, 12, 6)
    views, fourier = orbit.views(), ("--algorithm", "fourier")
    given = (*orbit.options(program.folder), "--center", orbit.center, *volume_option(shape))
    scan = balls.write(program.folder / "scan.h5", orbit)
    plain = program.reconstruct(scan, *given, *RAMP, *fourier).volume
    turn_detector(views)
    assert error(from_views(program, views, balls, 10, *fourier, shape=shape).volume, plain) < 1e-3


def skew_detector(views):
    for view in parts_of(views):
        normal = np.cross(view[COLUMN_STEP], view[ROW_STEP])
        turned = rotation(normal, 7) @ rotation(view[COLUMN_STEP], 6) @ rotation(view[ROW_STEP], -8)
        view[COLUMN_STEP:] = view[COLUMN_STEP:] @ turned.T
        view[MIDDLE] += 2.3 * view[COLUMN_STEP] - 1.6 * view[ROW_STEP]


def mirror_detector(views):
    parts_of(views)[:, COLUMN_STEP:] *= [[-1], [1]]


def turn_detector(views):
    parts_of(views)[:, COLUMN_STEP:] = parts_of(views)[:, [ROW_STEP, COLUMN_STEP]] * [[1], [-1]]


def jitter(views):
    random = np.random.default_rng(5)
    parts = parts_of(views)
    parts[:, SOURCE] += random.normal(0, 6 if views.is_cone else 0.005, (len(parts), 3))
    parts[:, MIDDLE] += random.normal(0, 15, (len(parts), 3))


def shuffle(views):
    np.random.default_rng(6).shuffle(views.vectors)


def move_axis(views):
    parts_of(views)[:, SOURCE if views.is_cone else MIDDLE : COLUMN_STEP] += [11, -7, 9]


def lean_axis(views, degrees=25):
    parts_of(views)[...] = parts_of(views) @ rotation([1, 2, 0], degrees).T


def lay_axis_level(views):
    lean_axis(views, 90)


@pytest.mark.parametrize(
    ("beam", "faults", "ranks"),
    [
        (CONE, [skew_detector, mirror_detector, shuffle], None),
        (CONE, [turn_detector, jitter, move_axis], 3),
        (CONE, [lean_axis], None),
        ({}, [skew_detector, turn_detector, lay_axis_level], None),
        ({}, [jitter, move_axis, mirror_detector, shuffle], None),
    ],
)
def test_views_near_a_circle(program, beam, faults, ranks):
    orbit = Orbit(rows=56, columns=52, angles=200 - turn(80), **beam)
    views, balls = orbit.views(), Balls.scattered(orbit.voxel, 10, 6)
    for fault in faults:
        fault(views)
    result = from_views(program, views, balls, orbit.voxel, ranks=ranks)
    assert "smeared" not in result.log
    assert error(result.volume, balls.values(centred_grid(SHAPE, orbit.voxel))) < 0.03


def test_laminography_with_a_level_detector_that_does_not_turn(program):
    orbit = Orbit(rows=64, columns=64, angles=turn(80), laminography=50, **CONE)
    views, balls = orbit.views(), Balls.scattered(orbit.voxel, 6, 3)
    ideal = from_views(program, views, balls, orbit.voxel).volume
    parts_of(views)[:, COLUMN_STEP:] = orbit.pixel * np.eye(3)[:2]
    level = from_views(program, views, balls, orbit.voxel).volume
    assert error(level, ideal) < 0.01
    assert error(from_views(program, views, balls, orbit.voxel, *TIGHT).volume, level) < 1e-5


def test_jittered_laminography_with_binning(program):
    orbit = Orbit(rows=97, columns=99, pixel=5.0, angles=turn(72), laminography=25)
    views, balls = orbit.views(), Balls.scattered(10, 10, 5)
    jitter(views)
    volume = from_views(program, views, balls, 10, "--bin", 2).volume
    assert error(volume, less_missing_cone(balls, centred_grid(SHAPE, 10), 25)) < 0.03


@pytest.mark.parametrize("beam", [CONE, {}], ids=["cone", "parallel"])
def test_views_on_a_helix(program, beam):
    orbit = Orbit(rows=20, angles=turn(300, 1800), reverse=True, **beam)
    orbit = replace(orbit, pitch=12 * orbit.voxel)
    views, balls = orbit.views(), Balls.scattered(orbit.voxel, 10, 8)
    mirror_detector(views)
    parts_of(views)[:, MIDDLE] += np.random.default_rng(7).normal(0, 5, (300, 3))
    volume = from_views(program, views, balls, orbit.voxel).volume
    assert error(volume, balls.values(centred_grid(SHAPE, orbit.voxel))) < 0.045


def small_orbit(degrees=360, **beam):
    return Orbit(rows=12, columns=12, angles=turn(40, degrees), **beam).views()


def saddle():
    views = small_orbit(**CONE)
    parts_of(views)[:, :COLUMN_STEP, 2] += np.cos(np.radians(2 * turn(40)))[:, None] * [80, -120]
    return views


def scattered_directions():
    views, random = small_orbit(), np.random.default_rng(8)
    for view in parts_of(views):
        view[...] = view @ rotation(random.normal(size=3), random.uniform(0, 360)).T
    return views


def tomosynthesis():
    views = Views(np.tile(small_orbit(**CONE).vectors[0], (40, 1)), True, 12, 12)
    parts_of(views)[:, :COLUMN_STEP, 0] += np.linspace(-1, 1, 40)[:, None] * [200, -300]
    return views


INVALID = {
    "3.2 degrees out of its plane": saddle,
    "stray from the nearest circle": scattered_directions,
    "along a line of about 410": tomosynthesis,
    "leave out 60.0 degrees": lambda: small_orbit(120),
    "the angles cover 150.0 degrees": lambda: small_orbit(150, **CONE),
    "needs a full turn": lambda: small_orbit(200, laminography=30),
    "rays turn by only 8.0 degrees": lambda: small_orbit(8),
}


@pytest.mark.parametrize("saying", INVALID)
def test_other_views_are_left_to_the_solvers(program, saying):
    views = INVALID[saying]()
    given = arguments(program, views, Balls.scattered(4, 2, 2).integrals(views))
    program.refuses(*given, saying=[saying, SOLVERS])


def test_sources_given_as_directions_are_doubted(program):
    views = Orbit(**CONE).views()
    scan, _, path = arguments(program, views, Balls.scattered(1, 1, 1).integrals(views))
    assert "--cone-views" in program.run("info", scan, "--parallel-views", path).stderr
