"""Direct back-projection of laminography, and onto any grid, against Gaussian balls."""

import numpy as np
import pytest
from orbits import Balls, Orbit, centred_grid, turn
from scans import error

CONE = {"source_axis": 1000.0, "source_detector": 2500.0}
RAMP = ("--filter", "ramp")
TIGHT = ("--memory", "300K")


def reconstruct(program, orbit, balls, *options, **how):
    scan = balls.write(program.folder / "scan.h5", orbit)
    given = (*orbit.options(program.folder), "--center", orbit.center, "--algorithm", "direct")
    return program.reconstruct(scan, *given, *options, **how)


def volume_option(shape):
    return "--volume", ",".join(map(str, shape))


def less_missing_cone(balls, grid, degrees):
    """The balls without the frequencies that lie within that angle of z.

    A ball is the mean over all directions n of (1 − t²)·exp(−t²/2), with t = n·x/σ.
    """
    least = np.cos(np.radians(degrees))
    nodes, weights = np.polynomial.legendre.leggauss(12)
    upward = least + (1 - least) * (nodes + 1) / 2
    sideways = np.sqrt(1 - upward**2) * np.cos((np.arange(24)[:, None] + 0.5) * np.pi / 24)
    volume = balls.values(grid)
    for at, sigma, peak in zip(balls.centres, balls.sigmas, balls.peaks, strict=True):
        distances = np.hypot(grid[1][:, None] - at[1], grid[2] - at[0])
        radii = np.linspace(0, distances.max(), 64)
        for image, z in zip(volume, grid[0], strict=True):
            t = (radii[:, None, None] * sideways + (z - at[2]) * upward) / sigma
            cap = ((1 - t**2) * np.exp(-(t**2) / 2)).mean(1) @ weights * (1 - least) / 2
            image -= peak * np.interp(distances, radii, cap)
    return volume


@pytest.mark.parametrize(
    ("beam", "ranks"),
    [({}, None), ({"aspect": 0.8, "central_row": 26.3, "rows": 60}, 3), (CONE, 3)],
    ids=["parallel", "oblong", "cone"],
)
def test_laminography_lacks_only_its_cone(program, beam, ranks):
    orbit = Orbit(laminography=25, center=24.2, **beam)
    balls, shape = Balls.scattered(orbit.voxel, 10, 5), (25, 40, 37)
    volume = reconstruct(program, orbit, balls, *volume_option(shape), *RAMP, ranks=ranks).volume
    assert error(volume, less_missing_cone(balls, centred_grid(shape, orbit.voxel), 25)) < 0.03


def test_laminography_needs_its_turn(program):
    orbit = Orbit(rows=8, laminography=25, angles=turn(24, 180), **CONE)
    scan = Balls.scattered(orbit.voxel, 10, 1).write(program.folder / "scan.h5", orbit)
    given = (*orbit.options(program.folder), "--center", orbit.center)
    program.refuses(scan, *given, saying=["needs a full turn", "187.5 degrees", "cgls, sirt or tv"])


def test_a_gap_in_laminography_is_named(program):
    orbit = Orbit(rows=8, laminography=25, angles=turn(66, 330))
    log = reconstruct(program, orbit, Balls.scattered(10, 10, 1)).log
    assert "needs a full turn, but the angles have a gap of 35.0 degrees" in log
    assert "cgls, sirt or tv" in log


def test_half_a_turn_does_for_a_slight_tilt(program):
    orbit = Orbit(laminography=1.5, angles=turn(64, 180))
    balls, shape = Balls.scattered(orbit.voxel, 12, 10), (40, 40, 40)
    volume = reconstruct(program, orbit, balls, *volume_option(shape), *RAMP).volume
    assert error(volume, balls.values(centred_grid(shape, orbit.voxel))) < 0.04


UNEVEN = turn(80) + np.random.default_rng(2).uniform(-1.5, 1.5, 80)
UPRIGHT = {
    "uneven cone": Orbit(rows=12, angles=UNEVEN, center=22.3, **CONE),
    "short scan": Orbit(rows=12, angles=30 + turn(60, 205), **CONE),
    "gaps": Orbit(rows=12, angles=np.delete(turn(90), np.r_[5:12, 30:37]), **CONE),
    "half acquisition": Orbit(rows=12, columns=32, center=6.4, **CONE),
    "parallel half turn": Orbit(rows=12, angles=turn(61, 180), center=24.7),
    "parallel half acquisition": Orbit(rows=12, columns=32, center=25.2),
}


@pytest.mark.parametrize("name", UPRIGHT)
def test_the_default_grid_by_name_gives_the_same_values(program, name):
    orbit = UPRIGHT[name]
    balls, window = Balls.scattered(orbit.voxel, 14, 4), ("--filter", "hann")
    plain = reconstruct(program, orbit, balls, *window).volume
    named = reconstruct(program, orbit, balls, *window, *volume_option(plain.shape)).volume
    assert error(named, plain) < 1e-4


@pytest.mark.parametrize(
    ("beam", "shape", "factor"),
    [({}, (9, 21, 16), 2.0), (CONE, (35, 19, 70), 0.55), (CONE, (40, 1, 30), 1.3)],
)
def test_any_grid(program, beam, shape, factor):
    orbit = Orbit(central_row=21.4, aspect=1.1, **beam)
    balls, voxel = Balls.scattered(orbit.voxel, 12, 10), factor * orbit.voxel
    grid = (*volume_option(shape), "--voxel-size", 1e3 * voxel)
    volume = reconstruct(program, orbit, balls, *grid, *RAMP).volume
    assert error(volume, balls.values(centred_grid(shape, voxel))) < 0.03


@pytest.mark.parametrize("direction", ["rows", "columns"])
def test_large_voxels_leave_out_what_they_cannot_hold(program, direction):
    class Ripples(Balls):
        def integrals(self, views):
            ripple = 0.02 * np.hanning(48) * np.cos(2 * np.pi * 0.32 * np.arange(48))
            return super().integrals(views) + (ripple[:, None] if direction == "rows" else ripple)

    orbit = Orbit()
    balls = Balls.scattered(orbit.voxel, 12, 10)
    rippled = Ripples(balls.centres, balls.sigmas, balls.peaks)
    grid = ("--volume", "10,10,10", "--voxel-size", 3e3 * orbit.voxel, *RAMP)
    clean = reconstruct(program, orbit, balls, *grid).volume
    assert error(reconstruct(program, orbit, rippled, *grid).volume, clean) < 0.01


def test_slices_beyond_the_detector_are_empty(program):
    orbit = Orbit(rows=6, angles=turn(24), **CONE)
    volume = reconstruct(program, orbit, Balls.scattered(4, 10, 3), "--volume", "12,20,20").volume
    assert [bool(image.any()) for image in volume] == [False] * 3 + [True] * 6 + [False] * 3


def test_bands_loads_and_ranks_change_nothing(program):
    orbit = Orbit(rows=64, laminography=-12, angles=turn(71), **CONE)
    balls = Balls.scattered(orbit.voxel, 14, 25)
    grid = ("--volume", "45,33,30", "--voxel-size", 1.4e3 * orbit.voxel)
    whole = reconstruct(program, orbit, balls, *grid).volume
    assert error(reconstruct(program, orbit, balls, *grid, ranks=3).volume, whole) < 1e-5
    assert error(reconstruct(program, orbit, balls, *grid, *TIGHT).volume, whole) < 1e-5
    some = reconstruct(program, orbit, balls, *grid, "--slices", "30:31").volume
    assert error(some, whole[30:31]) < 1e-5


def test_the_fourier_method_is_refused_where_it_cannot_apply(program):
    orbit = Orbit(rows=8, angles=turn(24), laminography=25, **CONE)
    scan = Balls.scattered(orbit.voxel, 10, 1).write(program.folder / "scan.h5", orbit)
    given = (*orbit.options(program.folder), "--center", orbit.center, "--algorithm", "fourier")
    program.refuses(scan, *given, saying="--algorithm fourier does not apply")
