"""The iterative solvers on an upright parallel beam."""

import json
import signal
import subprocess

import h5py
import numpy as np
import pytest
from orbits import Balls, Orbit, centred_grid, turn
from PIL import Image
from scans import error, pixel_positions, write_frames

SOLVERS = ["tv", "cgls", "sirt"]


class Foam:
    """A cylinder with round holes, whose line integrals are exact."""

    def __init__(self, radius, holes=44):
        random = np.random.default_rng(0)
        self.value = 0.8 / radius
        self.discs = [(0, 0, radius, self.value)]
        while len(self.discs) <= holes:
            size = random.uniform(0.025, 0.14) * radius
            x, y = random.uniform(-radius, radius, 2)
            gaps = [np.hypot(x - a, y - b) - size - other for a, b, other, _ in self.discs[1:]]
            if np.hypot(x, y) + size < 0.97 * radius and min(gaps, default=radius) > radius / 100:
                self.discs.append((x, y, size, -self.value))

    def integrals(self, angles, columns):
        places = (np.arange(4 * columns) - (4 * columns - 1) / 2) / 4
        theta = np.radians(angles)[:, None]
        total = 0
        for x, y, size, value in self.discs:
            missed = places - x * np.cos(theta) - y * np.sin(theta)
            total = total + 2 * value * np.sqrt(np.maximum(0, size**2 - missed**2))
        return total.reshape(len(angles), 1, columns, 4).mean(3)

    def truth(self, size):
        xs, ys = (places / 4 for places in pixel_positions(4 * size))
        fine = sum(value * (np.hypot(xs - x, ys - y) < r) for x, y, r, value in self.discs)
        return fine.reshape(size, 4, size, 4).mean((1, 3))


def write_noisy(path, integrals, angles, photons=1e4, **storage):
    counts = np.random.default_rng(1).poisson(photons * np.exp(-integrals))
    flats = np.full((1, *integrals.shape[1:]), photons)
    return write_frames(path, (counts, flats, 0 * flats), angles, **storage)


def write_foam(folder, foam, columns, angles, photons=1e4):
    """Gives the words that reconstruct it."""
    scan = write_noisy(folder / "scan.h5", foam.integrals(angles, columns), angles, photons)
    return (scan, "--center", (columns - 1) / 2)


def write_tall(folder, rows=70, **storage):
    """Foam that turns and fades along the axis, with air in the middle rows and at the bottom."""
    angles, foam = turn(24, 180), Foam(14, holes=6)
    strengths = np.interp(
        np.arange(rows) / rows, [0, 0.4, 0.42, 0.58, 0.6, 0.85, 0.87], [1, 0.7, 0, 0, 1, 1, 0]
    )
    lines = [strengths[row] * foam.integrals(angles + 2 * row, 32) for row in range(rows)]
    scan = write_noisy(folder / "scan.h5", np.hstack(lines), angles, 2e3, **storage)
    return (scan, "--center", 15.5)


@pytest.mark.parametrize(("count", "photons"), [(48, 1e4), (192, 500)])
def test_tv_needs_no_tuning(program, count, photons):
    foam = Foam(86.4)
    words = write_foam(program.folder, foam, 192, turn(count, 180), photons)
    analytic = program.reconstruct(*words, "--filter", "hann").volume[0]
    result = program.reconstruct(*words, "--algorithm", "tv")
    assert error(result.volume[0], foam.truth(192)) <= 0.7 * error(analytic, foam.truth(192))
    assert result.volume.min() >= 0
    solver = result.report["solver"]
    assert solver["converged"] and len(solver["residuals"]) == solver["iterations"]
    assert min(solver["seconds_per_iteration"], solver["noise"], solver["weight"]) > 0
    assert "warning" not in result.log and "residual" in result.log


def test_tv_bridges_a_missing_wedge(program):
    foam = Foam(86.4)
    words = write_foam(program.folder, foam, 192, turn(120, 120))
    result = program.reconstruct(*words, "--algorithm", "tv")
    assert error(result.volume[0], foam.truth(192)) <= 0.21


def test_an_eighth_of_the_tooth_is_enough(program, public):
    with h5py.File(public / "tooth.h5") as file:
        data, flats, darks, angles = (
            file[f"exchange/{name}"][...] for name in ("data", "data_white", "data_dark", "theta")
        )
    scan = write_frames(program.folder / "few.h5", (data[::8], flats, darks), angles[::8])
    full = program.reconstruct(public / "tooth.h5", "--center", 295.75, "--filter", "hann")
    few = program.reconstruct(scan, "--algorithm", "tv")
    assert error(few.volume, full.volume) < 0.16


@pytest.mark.parametrize("algorithm", SOLVERS)
def test_grey_values_are_true(program, algorithm):
    foam = Foam(26, holes=0)
    words = write_foam(program.folder, foam, 64, turn(64, 180))
    values = program.reconstruct(*words, "--algorithm", algorithm, "--pixel-size", 100).volume[0]
    inside = np.hypot(*pixel_positions(64)) < 20
    assert values[inside].mean() == pytest.approx(100 * foam.value, rel=0.01)
    assert values[0, 0] == 0


@pytest.mark.parametrize("algorithm", SOLVERS)
def test_ranks_memory_and_rows_do_not_change_the_result(program, algorithm):
    words = (*write_tall(program.folder, compression="gzip"), "--algorithm", algorithm)
    whole = program.reconstruct(*words)
    parts = program.reconstruct(*words, ranks=3).volume
    assert np.abs(parts - whole.volume).max() < 1e-3 * whole.volume.max()
    rows = program.reconstruct(*words, "--rows", "27:33", "--memory", "100K").volume
    assert np.abs(rows - whole.volume[27:33]).max() < 1e-3 * whole.volume.max()
    assert whole.report["solver"]["converged"]


def test_bad_pixels_are_left_out(program):
    """Filling in so wide a gap would leave a ring."""
    foam = Foam(28, holes=12)
    words = (*write_foam(program.folder, foam, 64, turn(90)), "--algorithm", "tv")
    clean = program.reconstruct(*words).volume[0]
    with h5py.File(words[0], "r+") as file:
        file["exchange/data_white"][:, :, 12:20] = 0
        file["exchange/data"][::7, :, 36:42] = np.nan
    spoilt = program.reconstruct(*words)
    assert error(spoilt.volume[0], foam.truth(64)) < 1.2 * error(clean, foam.truth(64))
    assert "left out of the fit" in spoilt.log
    assert "filled in" not in spoilt.log


def test_a_wide_sample_gets_no_bright_rim(program):
    foam = Foam(48, holes=0)
    words = write_foam(program.folder, foam, 64, turn(96, 180))
    values = program.reconstruct(*words, "--algorithm", "tv").volume[0]
    radii = np.hypot(*pixel_positions(64))
    assert values[(radii > 28) & (radii < 32)].mean() < 1.15 * values[radii < 16].mean()
    assert np.all(values[radii > 32] == 0)


SHIFTS = np.random.default_rng(2).uniform(-2, 2, (40, 2))


@pytest.mark.parametrize(
    ("orbit", "options", "shape", "voxel"),
    [
        (Orbit(36, 32, turn(40, 180), roll=4, shifts=SHIFTS), (), (36, 32, 32), 10),
        (Orbit(24, 22, turn(60), center=5.5), (), (24, 32, 32), 10),
        (Orbit(24, 32, turn(40, 180)), ("--volume", "15,21,24"), (15, 21, 24), 10),
        (Orbit(48, 64, turn(40, 180), pixel=5), ("--bin", 2), (24, 32, 32), 10),
    ],
    ids=["misaligned", "half acquisition", "grid", "binned"],
)
def test_the_geometry_and_the_grid_are_followed(program, orbit, options, shape, voxel):
    balls = Balls.scattered(10, 5, 3)
    words = (balls.write(program.folder / "scan.h5", orbit), *orbit.options(program.folder))
    solver = ("--algorithm", "cgls", "--iterations", 15)
    result = program.reconstruct(*words, "--center", orbit.center, *solver, *options)
    assert error(result.volume, balls.values(centred_grid(shape, voxel))) < 0.03


def test_each_time_is_solved_with_its_own_angles(program):
    foam, angles = Foam(14, holes=3), np.arange(60) * 111.246
    words = (*write_foam(program.folder, foam, 32, angles), "--algorithm", "tv")
    series = program.reconstruct(*words, "--time-series", 30).volume
    second = program.reconstruct(*words, "--projections", "30:60").volume
    assert error(series[1], second) < 1e-3
    assert error(series[0, 0], foam.truth(32)) < 0.1


def test_a_solver_that_has_not_converged_says_so(program):
    words = write_foam(program.folder, Foam(14, holes=3), 32, turn(24, 180))
    result = program.reconstruct(*words, "--algorithm", "tv", "--iterations", 3, "--no-positive")
    assert result.report["solver"]["iterations"] == 3 and not result.report["solver"]["converged"]
    assert "has not converged" in result.log


def test_a_stop_is_heard_between_iterations(program):
    words = (*write_tall(program.folder), "--algorithm", "sirt", "--iterations", 10000)
    command = program.command(*words, "-o", "out.h5", "--backend", program.backend)
    with subprocess.Popen(command, cwd=program.folder, stderr=subprocess.PIPE, text=True) as job:
        assert any("iteration" in line for line in job.stderr)
        job.send_signal(signal.SIGUSR1)
        assert "stopped on request" in job.stderr.read()
    assert not (program.folder / "out.h5").exists()


def test_the_preview_shows_fbp_beside_the_result(program):
    words = write_foam(program.folder, Foam(14, holes=3), 32, turn(24, 180))
    pictures = []
    for algorithm in ("fourier", "tv"):
        program.reconstruct(*words, "--algorithm", algorithm)
        with Image.open(program.folder / "out_preview.png") as picture:
            pictures.append(np.asarray(picture, float))
    analytic, beside = pictures[0][30:350, 8:328], pictures[1][30:350, 336:656]
    assert np.corrcoef(analytic.ravel(), beside.ravel())[0, 1] > 0.98


def test_a_sweep_shows_each_smoothing(program):
    words = (*write_foam(program.folder, Foam(14, holes=3), 32, turn(24, 180)), "--algorithm", "tv")
    where = ("-o", "sweep.h5", "--report", "sweep.json", "--backend", program.backend)
    program.run("sweep", *words, "--smoothing", "1:5:2", *where)
    with h5py.File(program.folder / "sweep.h5") as file:
        assert list(file["exchange/smoothings"]) == [1, 3, 5]
        trials = file["exchange/data"][...]
    assert error(trials[1], program.reconstruct(*words, "--smoothing", 3).volume[0]) < 1e-4
    assert error(trials[0], trials[2]) > 0.005
    assert json.loads((program.folder / "sweep.json").read_text())["sharpest"] is None


@pytest.mark.parametrize(
    ("options", "saying"),
    [
        (("--iterations", 5), "--iterations applies only"),
        (("--no-positive",), "--no-positive applies only"),
        (("--algorithm", "sirt", "--smoothing", 2), "--smoothing applies only"),
        (("--algorithm", "tv", "--center", "15,16"), "--roll"),
    ],
)
def test_what_cannot_apply_is_refused(program, options, saying):
    program.refuses(write_tall(program.folder, rows=4)[0], *options, saying=saying)
