"""`project`, against exact line integrals of Gaussian balls."""

import h5py
import numpy as np
import pytest
from orbits import Balls, Orbit, centred_grid, turn

CONE = {"source_axis": 1500.0, "source_detector": 3000.0}
FEW = turn(7) + 3
SHIFTS = np.random.default_rng(2).uniform(-4, 4, (len(FEW), 2))


def write_volume(path, values, name="exchange/data"):
    with h5py.File(path, "w") as file:
        file[name] = values
    return path


def prepare(folder, orbit, grid):
    """Writes scan.h5 and volume.h5, and gives the exact line integrals."""
    balls = Balls.scattered(orbit.voxel, 9, 6)
    balls.write(folder / "scan.h5", orbit)
    write_volume(folder / "volume.h5", balls.values(grid))
    return balls.integrals(orbit.views())


def project(program, volume, *options, scan="scan.h5", **how):
    common = ("-o", "projected.h5", "--overwrite", "--no-sync", "--backend", program.backend)
    program.run("project", volume, "--like", scan, *common, *options, **how)
    with h5py.File(program.folder / "projected.h5") as file:
        assert file["exchange/data"].dtype == np.float32
        return file["exchange/data"][...]


def error(values, truth):
    assert values.shape == truth.shape
    return np.linalg.norm(values - truth) / np.linalg.norm(truth)


@pytest.mark.parametrize(
    "terms, shape, bound",
    [
        ({"center": 25.2, "central_row": 20.3, "aspect": 0.8, "pixel": 0.05}, None, 0.01),
        ({"roll": 5, "shifts": SHIFTS, "reverse": True}, (41, 44, 46), 0.01),
        ({"laminography": 25}, (41, 44, 46), 0.01),
        ({"laminography": 60}, (41, 44, 46), 0.01),
        ({**CONE, "center": 22.1}, None, 0.014),
        ({**CONE, "rows": 20, "pitch": 120.0}, (50, 44, 46), 0.014),
    ],
)
def test_balls_give_their_line_integrals(program, terms, shape, bound):
    orbit = Orbit(angles=FEW, **terms)
    grid = centred_grid(shape, orbit.voxel) if shape else orbit.upright_grid()
    exact = prepare(program.folder, orbit, grid)
    options = (*orbit.options(program.folder), "--center", orbit.center)
    projected = project(program, "volume.h5", *options)
    assert error(projected, exact) < bound
    # The output records its geometry, and so can stand for the scan.
    (program.folder / "projected.h5").rename(program.folder / "like.h5")
    again = project(program, "volume.h5", "--center", orbit.center, scan="like.h5")
    assert error(again, projected) < 1e-4


@pytest.mark.parametrize("terms, gpu", [({}, "70M"), ({**CONE, "laminography": 25}, "200K")])
def test_ranks_and_blocks_agree(program, terms, gpu):
    """A GPU's Fourier transforms need room of their own."""
    orbit = Orbit(angles=FEW, **terms)
    prepare(program.folder, orbit, orbit.upright_grid())
    options = (*orbit.options(program.folder), "--center", orbit.center)
    whole = project(program, "volume.h5", *options)
    limit = ("--memory", "200K") if program.backend == "cpu" else ("--gpu-memory", gpu)
    assert error(project(program, "volume.h5", *options, *limit, ranks=3), whole) < 1e-4


def test_free_views_and_fine_voxels(program):
    orbit = Orbit(angles=FEW, roll=20, laminography=50, **CONE)
    balls = Balls.scattered(orbit.voxel, 9, 6)
    write_volume(program.folder / "scan.h5", np.zeros((len(FEW), 48, 48), "u2"))
    values = balls.values(centred_grid((56, 60, 64), 3.5))
    write_volume(program.folder / "mine.h5", values, "my/balls")
    views = orbit.views().options(program.folder / "views.txt")
    projected = project(program, "mine.h5::/my/balls", *views, "--voxel-size", 3500)
    assert error(projected, balls.integrals(orbit.views())) < 0.014


@pytest.mark.parametrize(
    "output, options, bound",
    [
        ("out.h5", ("--layout", "parts", "--rows", "4:45", "--crop", "3:45,5:47"), 0.03),
        ("out.tif", ("--dtype", "uint16", "--volume", "50,52,54", "--voxel-size", 8000), 0.03),
        ("out/", ("--bin", 2, "--slices", "2:22"), 0.08),
    ],
)
def test_an_output_gives_its_own_grid_and_geometry(program, output, options, bound):
    orbit = Orbit(angles=turn(72, 180), center=24.4, central_row=22.0, reverse=True)
    exact = prepare(program.folder, orbit, orbit.upright_grid())
    geometry = orbit.options(program.folder)
    program.run("scan.h5", "-o", output, "--backend", program.backend, *geometry, *options)
    assert error(project(program, output), exact) < bound


def test_projections_can_be_reconstructed(program):
    """No size and no centre are given."""
    orbit = Orbit(angles=turn(72, 180), center=25.3)
    exact = prepare(program.folder, orbit, orbit.upright_grid())
    assert error(project(program, "volume.h5"), exact) < 0.02
    program.reconstruct("projected.h5", "--bin", 2)
    assert error(project(program, "out.h5"), exact) < 0.08


@pytest.mark.parametrize("storage", [{}, {"chunks": (1, 48, 48)}, {"data": np.zeros((7, 48, 48))}])
def test_a_scan_without_pixels_lends_its_shape(program, storage):
    orbit = Orbit(angles=FEW)
    exact = prepare(program.folder, orbit, orbit.upright_grid())
    with h5py.File(program.folder / "scan.h5", "w") as file:
        file.create_dataset("exchange/data", exact.shape, "u2", **storage)
        file["exchange/theta"] = FEW
    assert error(project(program, "volume.h5"), exact) < 0.01


def test_bad_input(program):
    orbit = Orbit(angles=FEW)
    prepare(program.folder, orbit, orbit.upright_grid())
    values = np.zeros((8, 8, 8), "f4")
    values[3, 4, 5] = np.nan
    write_volume(program.folder / "nan.h5", values)
    like = ("--like", "scan.h5", "--center", 23.5, "--backend", program.backend)
    near = ("--pixel-size", 1000, "--source-axis", 10, "--source-detector", 20)
    for words, saying in [
        (("volume.h5",), "--like"),
        (("scan.h5", *like), "is a scan"),
        (("nan.h5", *like), "NaN in slice 3, row 4, column 5"),
        (("volume.h5", *like, *near), "inside the volume"),
        (("nan.h5", *like, "--central-row", 60), "no ray meets"),
        (("volume.h5", *like, "--voxel-size", 3), "--pixel-size"),
        (("volume.h5", *like, "-o", "volume.h5", "--overwrite"), "same file"),
    ]:
        program.refuses("project", *words, saying=saying)
