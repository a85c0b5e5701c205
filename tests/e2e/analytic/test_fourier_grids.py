"""An upright parallel beam stays with the Fourier method on any grid."""

import numpy as np
import pytest
from orbits import Balls, Orbit, centred_grid, turn
from scans import error


def reconstruct(program, orbit, balls, *options, **how):
    scan = balls.write(program.folder / "scan.h5", orbit)
    given = (*orbit.options(program.folder), "--center", orbit.center, "--algorithm", "fourier")
    return program.reconstruct(scan, *given, "--filter", "ramp", *options, **how).volume


def grid_options(shape, voxel):
    return "--volume", ",".join(map(str, shape)), "--voxel-size", 1e3 * voxel


@pytest.mark.parametrize(
    ("shape", "factor", "ranks"),
    [
        ((9, 21, 16), 1.6, None),
        ((35, 39, 70), 0.55, 3),
        ((20, 1, 30), 1.0, None),
        ((5, 90, 91), 1.0, None),
    ],
)
def test_any_grid_has_the_balls(program, shape, factor, ranks):
    orbit = Orbit(central_row=21.4, aspect=1.1, center=24.3)
    balls, voxel = Balls.scattered(orbit.voxel, 12, 10), factor * orbit.voxel
    volume = reconstruct(program, orbit, balls, *grid_options(shape, voxel), ranks=ranks)
    assert error(volume, balls.values(centred_grid(shape, voxel))) < 0.01


def test_a_part_of_a_half_acquisition_is_that_of_the_default_grid(program):
    orbit = Orbit(rows=12, columns=32, center=25.2, angles=turn(120))
    balls = Balls.scattered(orbit.voxel, 14, 4)
    whole = reconstruct(program, orbit, balls)
    side = whole.shape[1]
    part = reconstruct(program, orbit, balls, "--volume", f"16,{side - 20},{side}")
    assert error(part[2:14], whole[:, 10:-10]) < 1e-3
    assert np.array_equal(part[2:14] == 0, whole[:, 10:-10] == 0)
    assert not part[:2].any() and not part[14:].any()


def test_large_voxels_leave_out_ripples_that_they_cannot_hold(program):
    class Ripples(Balls):
        def integrals(self, views):
            ripple = 0.02 * np.hanning(48) * np.cos(2 * np.pi * 0.32 * np.arange(48))
            return super().integrals(views) + ripple[:, None] + ripple

    orbit = Orbit()
    balls = Balls.scattered(orbit.voxel, 12, 10)
    rippled = Ripples(balls.centres, balls.sigmas, balls.peaks)
    grid = grid_options((10, 10, 10), 3 * orbit.voxel)
    assert error(*[reconstruct(program, orbit, one, *grid) for one in (rippled, balls)]) < 0.01


def test_a_rolled_scan_in_thin_bands(program):
    orbit = Orbit(roll=3)
    balls, shape = Balls.scattered(orbit.voxel, 12, 10), (25, 30, 27)
    grid = grid_options(shape, 1.3 * orbit.voxel)
    whole = reconstruct(program, orbit, balls, *grid)
    assert error(whole, balls.values(centred_grid(shape, 1.3 * orbit.voxel))) < 0.01
    assert error(reconstruct(program, orbit, balls, *grid, "--memory", "100K"), whole) < 1e-5
