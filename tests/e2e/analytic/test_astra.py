"""The manual's mapping of ASTRA's vectors, against ASTRA's own projector, which needs a GPU."""

import h5py
import numpy as np
import pytest
from orbits import Balls, centred_grid, turn
from scans import error, write_scan
from scipy.ndimage import convolve1d

astra = pytest.importorskip("astra")
pytestmark = pytest.mark.skipif(not astra.use_cuda(), reason="ASTRA has no GPU")

SHAPE, ROWS, COLUMNS, ANGLES = (40, 44, 48), 50, 56, turn(90)
VOXEL_MM = 0.2


def misaligned_scanner(beam):
    """ASTRA's own circle, with its detector turned and moved."""
    angles = np.radians(ANGLES)
    if beam == "cone":
        circle = astra.create_proj_geom("cone", 2, 2, ROWS, COLUMNS, angles, 300, 300)
    else:
        circle = astra.create_proj_geom("parallel3d", 1, 1, ROWS, COLUMNS, angles)
    scanner = astra.geom_2vec(circle)
    _, middle, across, down = (scanner["Vectors"][:, at : at + 3] for at in range(0, 12, 3))
    middle += 2.5 * across - 1.5 * down
    cosine, sine = np.cos(0.06), np.sin(0.06)
    across[:], down[:] = cosine * across + sine * down, cosine * down - sine * across
    return scanner


@pytest.mark.parametrize("beam", ["cone", "parallel"])
def test_astras_vectors_give_astras_volume_and_projections(program, beam):
    volume = Balls.scattered(10, 11, 8).values(centred_grid(SHAPE, 10)).astype("f4")
    scanner = misaligned_scanner(beam)
    grid = astra.create_vol_geom(SHAPE[1], SHAPE[2], SHAPE[0])
    frames = astra.create_sino3d_gpu(volume, scanner, grid)[1].transpose(1, 0, 2)

    # As in the manual.
    np.savetxt(program.folder / "views.txt", scanner["Vectors"] * ([1, -1, 1] * 4) * VOXEL_MM)
    options = (f"--{beam}-views", "views.txt", "--voxel-size", 1e3 * VOXEL_MM)
    per_centimetre = volume * 10 / VOXEL_MM

    write_scan(program.folder / "scan.h5", frames, ANGLES)
    result = program.reconstruct("scan.h5", *options, "--volume", ",".join(map(str, SHAPE)))
    assert error(result.volume, per_centimetre) < 0.04

    with h5py.File(program.folder / "volume.h5", "w") as file:
        file["exchange/data"] = per_centimetre
    common = ("--like", "scan.h5", "-o", "ours.h5", "--backend", program.backend)
    program.run("project", "volume.h5", *common, *options)
    # `project` sharpens each slice by as much as the interpolation blurs it, and ASTRA does not.
    for axis in (1, 2):
        volume = convolve1d(volume, np.array([-1, 18, -1]) / 16, axis)
    frames = astra.create_sino3d_gpu(volume, scanner, grid)[1].transpose(1, 0, 2)
    with h5py.File(program.folder / "ours.h5") as file:
        assert error(file["exchange/data"][...], frames) < 0.005
