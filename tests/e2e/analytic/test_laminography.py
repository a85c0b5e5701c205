"""Parallel laminography by Fourier transforms, on Gaussian balls with exact line integrals."""

import numpy as np
import pytest
from orbits import Balls, Orbit, centred_grid, turn
from scans import error, write_scan
from scipy.special import j0

BALLS = Balls.scattered(10, radius=11, half_height=5, count=5)


def without_missing_cone(balls, grid, degrees):
    """The balls' values, less the frequencies within `degrees` of the axis.

    A ball is a sum over the radial frequency k of J0(2πkr), times an integral over |kz| < k/tan φ.
    """
    z, y, x = grid
    nodes, weights = np.polynomial.legendre.leggauss(96)
    nodes, weights = (nodes + 1) / 2, weights / 2
    total = 0
    for at, sigma, peak in zip(balls.centres, balls.sigmas, balls.peaks, strict=True):
        highest = 0.8 / sigma
        k = highest * nodes
        top = np.minimum(k / np.tan(np.radians(abs(degrees))), highest)
        kz = top[:, None] * nodes
        spectrum = np.exp(-2 * (np.pi * sigma) ** 2 * (k[:, None] ** 2 + kz**2))
        along_z = (spectrum * np.cos(2 * np.pi * kz * (z - at[2])[:, None, None])) @ weights
        rings = j0(2 * np.pi * k * np.hypot(x - at[0], y[:, None] - at[1])[..., None])
        area = 2 * top * 2 * np.pi * k * highest * weights
        mass = peak * (2 * np.pi) ** 1.5 * sigma**3
        total = total + mass * np.einsum("zk,yxk->zyx", along_z * area, rings)
    return total


def reconstruct(program, orbit, shape, *options, integrals=None, **how):
    integrals = BALLS.integrals(orbit.views()) if integrals is None else integrals
    scan = write_scan(program.folder / "scan.h5", integrals, orbit.angles)
    volume = ("--volume", ",".join(map(str, shape)), "--center", orbit.center)
    return program.reconstruct(scan, *orbit.options(program.folder), *volume, *options, **how)


UNEVEN = np.random.default_rng(2).permutation(turn(96) + 8 * np.sin(np.radians(turn(96)))) - 400
CASES = {
    "plain": (Orbit(laminography=25), (32, 40, 40), 10),
    "askew": (
        Orbit(40, 52, laminography=-40, aspect=1.3, center=27.3, central_row=18.2, reverse=True),
        (19, 33, 38),
        10,
    ),
    "uneven angles, fine voxels": (Orbit(angles=UNEVEN, laminography=25), (17, 30, 21), 6),
    "coarse voxels": (Orbit(laminography=60), (9, 11, 12), 30),
}


@pytest.mark.parametrize("case", CASES)
def test_it_gives_the_truth_less_its_missing_cone(program, case):
    orbit, shape, voxel = CASES[case]
    result = reconstruct(program, orbit, shape, "--voxel-size", 1e3 * voxel)
    truth = without_missing_cone(BALLS, centred_grid(shape, voxel), orbit.laminography)
    assert error(result.volume, truth) < 0.01
    assert "warning" not in result.log


def test_a_gap_in_the_turn_is_refused(program):
    orbit = Orbit(angles=turn(48, 180), laminography=25)
    scan = BALLS.write(program.folder / "scan.h5", orbit)
    options = (*orbit.options(program.folder), "--center", orbit.center, "--algorithm", "fourier")
    program.refuses(scan, "-o", "out.h5", *options, saying=["full turn", "183.8", "cgls"])


@pytest.mark.parametrize("window", ["ramp", "hann"])
def test_a_plate_beyond_the_view_is_as_by_back_projection(program, window):
    """The grid reaches past all edges of the frames, where a wrap-around or a rim would show."""
    orbit = Orbit(24, 32, turn(48), laminography=35, center=14.8)
    rows, columns = np.mgrid[:24, :32]
    wide = Balls(4 * BALLS.centres * [1, 1, 0.1], 2 * BALLS.sigmas, BALLS.peaks / 2)
    integrals = wide.integrals(orbit.views()) + 0.5 + 0.02 * rows + 0.01 * columns
    ours, direct = (
        reconstruct(
            program, orbit, (12, 32, 32), "--filter", window, *algorithm, integrals=integrals
        )
        for algorithm in ((), ("--algorithm", "direct"))
    )
    assert ours.report["settings"]["algorithm"] == "fourier"
    assert error(ours.volume, direct.volume) < 0.015


def test_ranks_memory_and_slices_do_not_change_the_voxels(program):
    """The wide detector makes the spectra too large for one block of frames."""
    orbit, shape = Orbit(24, 700, turn(75), laminography=25), (19, 23, 26)
    integrals = BALLS.integrals(orbit.views())

    def volume(*options, **how):
        return reconstruct(program, orbit, shape, *options, integrals=integrals, **how).volume

    whole = volume()
    tight = ("--memory", "1M", "--gpu-memory", "8M")
    assert abs(volume(*tight, "--slices", "11:15") - whole[11:15]).max() < 1e-5 * whole.max()
    assert abs(volume(ranks=3) - whole).max() < 1e-5 * whole.max()
