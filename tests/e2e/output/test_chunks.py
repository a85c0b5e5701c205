"""Compressed HDF5: what is stored, and that other programs can read and change it."""

import shutil
import subprocess

import h5py
import numpy as np
import pytest
from killing import read_volume
from scans import Blobs

LOSSLESS = ("--compress", "lossless")


def preview_of(program, name):
    return (program.folder / f"{name}_preview.png").read_bytes()


@pytest.mark.parametrize(
    ("options", "ranks"),
    [
        (("--dtype", "float32", "--io", "collective"), 3),
        (("--dtype", "uint16", "--crop", "3:60,:61", "--time-series", 32, "--layout", "parts"), 2),
        (("--dtype", "float16", "--time-series", 32), 2),
        (("--dtype", "uint8", "--range=-50:50"), None),
    ],
)
@pytest.mark.slow(cases=2)
def test_lossless_is_the_plain_volume_to_the_bit(program, scan, options, ranks):
    plain = program.reconstruct(scan, *options, output="plain.h5", ranks=ranks)
    packed = program.reconstruct(scan, *options, *LOSSLESS, ranks=ranks)
    assert packed.volume.dtype == plain.volume.dtype
    assert packed.volume.tobytes() == plain.volume.tobytes()
    assert preview_of(program, "out") == preview_of(program, "plain")
    assert ("grey level" in packed.log) == ("grey level" in plain.log) == ("uint8" in options)
    assert packed.report["output"]["stored_bytes"] < plain.report["output"]["stored_bytes"]
    assert "OK" in program.run("verify", "out.h5").stdout


def test_slices_of_several_chunks(program):
    """The last chunk of each slice reaches past it, and the preview leaves out voxels."""
    scan = Blobs(32, 3).write(program.folder / "scan.h5")
    options = ("--volume", "3,731,731", "--voxel-size", 0.05, "--pixel-size", 1, "--no-check")
    plain = program.reconstruct(scan, *options, output="plain.h5")
    packed = program.reconstruct(scan, *options, *LOSSLESS)
    assert packed.volume.tobytes() == plain.volume.tobytes()
    assert preview_of(program, "out") == preview_of(program, "plain")
    with h5py.File(program.folder / "out.h5") as file:
        data = file["exchange/data"]
        assert (data.chunks, data.shuffle, data.compression) == ((1, 244, 731), True, "gzip")
        assert data.id.get_storage_size() == packed.report["output"]["stored_bytes"]
        damaged = data.id.get_chunk_info_by_coord((1, 488, 0))
    with (program.folder / "out.h5").open("r+b") as file:
        assert file.read(9)[8] == 0  # the oldest superblock
        file.seek(damaged.byte_offset + damaged.size // 2)
        file.write(b"damage")
    program.refuses("verify", "out.h5", saying="(1:2)", status=1)


@pytest.mark.parametrize("slices", [64 * 64 + 2, 64, 65, 1])
@pytest.mark.slow(cases=1)
def test_hdf5_can_search_and_change_the_index(program, slices):
    """A node of the index has 64 children."""
    scan = Blobs(16, slices).write(program.folder / "scan.h5")
    options = ("--center", 8, "--no-check", "--no-preview")
    expected = program.reconstruct(scan, *options, output="plain.h5").volume
    assert np.array_equal(program.reconstruct(scan, *options, *LOSSLESS).volume, expected)
    with h5py.File(program.folder / "out.h5", "a") as file:
        data = file["exchange/data"]
        assert data.id.get_num_chunks() == slices
        expected[::-21] = np.random.default_rng(1).random(expected[::-21].shape)
        for index in range(slices)[::-21]:
            data[index] = expected[index]
        file["notes"] = np.arange(1000)
    name = "out.h5"
    if shutil.which("h5repack"):
        subprocess.run(["h5repack", name, "copy.h5"], cwd=program.folder, check=True)
        name = "copy.h5"
    with h5py.File(program.folder / name) as file:
        assert np.array_equal(file["exchange/data"], expected)


@pytest.mark.slow(cases=0)
def test_verify_sees_a_part_that_is_damaged_or_gone(program):
    scan = Blobs(64, 130).write(program.folder / "scan.h5")
    program.reconstruct(scan, "--center", 32, "--no-check", "--layout", "parts", *LOSSLESS)
    parts = sorted(program.folder.glob("out.h5.parts-*/*"))
    with h5py.File(parts[1], "a") as file:
        file["exchange/data"][3, 30, 30] += 1
    program.refuses("verify", "out.h5", saying="(67:68)", status=1)
    parts[2].unlink()
    program.refuses("verify", "out.h5", saying="(67:68, 128:130)", status=1)


def test_formats_that_cannot_be_compressed(program, scan):
    program.refuses(scan, "-o", "v.tif", *LOSSLESS, saying=["--compress", "not to", "TIFF"])


@pytest.mark.parametrize(
    "job",
    [
        ("sweep", "scan.h5", "--center", "31:35"),
        ("scan.h5", "--algorithm", "cgls", "--iterations", 2, "--roll", 1, "--volume", "4,32,32"),
    ],
)
@pytest.mark.slow(cases=1)
def test_other_jobs_and_their_pictures(program, scan, job):
    program.run(*job, "--backend", program.backend, "-o", "plain.h5")
    program.run(*job, "--backend", program.backend, "-o", "out.h5", *LOSSLESS)
    volumes = [read_volume(program.folder / name).tobytes() for name in ("plain.h5", "out.h5")]
    assert volumes[0] == volumes[1]
    assert preview_of(program, "out") == preview_of(program, "plain")


@pytest.mark.slow(cases=0)
def test_a_batch_is_not_refused_for_its_plain_size(program, scan, small_disk):
    words = ("batch", scan, "-o", "disk/out", "--dry-run")
    program.run(*words, before=small_disk("64k"), status=1)
    assert "before compression" in program.run(*words, *LOSSLESS, before=small_disk("64k")).stdout
