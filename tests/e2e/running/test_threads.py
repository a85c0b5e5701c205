"""A run down each of the pipeline's paths, with several readers and writers and many batches.
.ci/run also gives these to the sanitizers, any report of which fails the run."""

import h5py
import numpy as np
import pytest
from cones import FULL, Cone
from PIL import Image
from scans import Blobs, error

from particles import read_mrc

BUSY = ("--threads", 4, "--memory", "4M")


@pytest.fixture(scope="module")
def blobs():
    return Blobs(48, 70, count=3)


@pytest.mark.parametrize(
    ("options", "ranks"),
    [
        ((), None),
        (("--layout", "parts"), 2),
        (("--io", "collective"), 2),
        (("--compress", "lossless"), 2),
        (("--rings", "--zingers"), None),
    ],
)
def test_a_scan(program, tmp_path, blobs, options, ranks):
    scan = blobs.write(tmp_path / "scan.h5")
    result = program.reconstruct(scan, *BUSY, *options, ranks=ranks)
    assert error(result.volume, blobs.truth()) < 0.03


def test_compressed_frames_to_integers(program, tmp_path, blobs):
    scan = blobs.write(tmp_path / "scan.h5", chunks=(1, 70, 48), compression="gzip")
    result = program.reconstruct(scan, *BUSY, "--dtype", "uint16", ranks=2)
    values = result.volume * result.attributes["scale_factor"] + result.attributes["add_offset"]
    assert error(values, blobs.truth()) < 0.03


def test_a_batch_to_folders(program, tmp_path, blobs):
    scans = [blobs.write(tmp_path / f"{name}.h5") for name in "ab"]
    options = ("--format", "folder", "--no-sync", "--backend", program.backend)
    program.run("batch", *scans, "-o", "out", *BUSY, *options)
    slices = [np.array(Image.open(path)) for path in sorted(tmp_path.glob("out/b_rec/*.tif"))]
    assert error(np.stack(slices), blobs.truth()) < 0.03


def test_a_cone(program, tmp_path):
    cone = Cone(FULL[::2], rows=24, columns=48, reach=6)
    result = program.reconstruct(cone.write(tmp_path), *cone.options, *BUSY)
    assert error(result.volume[2:-2], cone.truth()[2:-2]) < 0.03


def test_a_map(program, tmp_path):
    program.run("phantom", "p.star", "--particles", 300, "--box", 24, "--no-noise", "--no-ctf")
    program.run("p.star", "-o", "map.h5", "--threads", 4, "--backend", program.backend, ranks=2)
    with h5py.File(tmp_path / "map.h5") as file:
        assert error(file["map"][...], read_mrc(tmp_path / "p_truth.mrc")) < 0.1
