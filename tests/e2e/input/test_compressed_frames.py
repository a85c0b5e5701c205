"""Frames that hdf5plugin's filters compressed give the voxels of a plain copy, with no plugin."""

import h5py
import numpy as np
import pytest
from scans import Blobs, frames_of, replace, write_frames

hdf5plugin = pytest.importorskip("hdf5plugin")
# Debian's bitshuffle plugin, which h5py may have found first, knows no Zstandard.
hdf5plugin.register("bshuf", force=True)
Bitshuffle, Blosc, LZ4, Zstd = (
    getattr(hdf5plugin, name) for name in ("Bitshuffle", "Blosc", "LZ4", "Zstd")
)

BLOBS = Blobs(53, 11, angles=np.arange(0, 180, 2.0))
FRAMES = [np.round(values).astype("u2") for values in frames_of(BLOBS.integrals(), 200, 10)]
DATA = "exchange/data"
CHECKED = {"fletcher32": True}
SHUFFLED = {"shuffle": True}

BY_BLOCKS = [Bitshuffle(), Bitshuffle(64), Bitshuffle(8, cname="zstd")]
WHOLE = [
    Zstd(),
    {**Zstd(), **SHUFFLED, **CHECKED},
    LZ4(),
    {**LZ4(300), **SHUFFLED},
    {**Bitshuffle(), **CHECKED},
    {**Bitshuffle(cname="zstd"), **SHUFFLED},
    {"compression": "gzip", **SHUFFLED, **CHECKED},
    Blosc(clevel=0),
    *(
        Blosc(name, shuffle=number % 3)
        for number, name in enumerate(("blosclz", "lz4", "lz4hc", "snappy", "zlib", "zstd"))
    ),
]


@pytest.fixture(autouse=True)
def no_plugins(monkeypatch, tmp_path):
    monkeypatch.setenv("HDF5_PLUGIN_PATH", str(tmp_path))


def reconstruct(program, scan, *options, **how):
    return program.reconstruct(scan, "--center", BLOBS.center, *options, **how)


def write_plain(program, dtype="u2"):
    return write_frames(program.folder / "plain.h5", FRAMES, BLOBS.angles, dtype)


def write_virtual(program, storages, chunks, dtype="u2"):
    """Each way of storing gets a file with some frames, of which the first skips a filter."""
    scan = write_frames(program.folder / "master.h5", FRAMES, BLOBS.angles, dtype)
    layout = h5py.VirtualLayout(FRAMES[0].shape, dtype)
    for number, part in enumerate(np.array_split(np.arange(len(FRAMES[0])), len(storages))):
        storage, frames = storages[number], FRAMES[0][part].astype(dtype)
        with h5py.File(program.folder / f"part{number}.h5", "w") as file:
            data = file.create_dataset("data", data=frames, chunks=chunks, **storage)
            first = frames[tuple(map(slice, chunks))].tobytes()
            data.id.write_direct_chunk((0, 0, 0), first, filter_mask=0b111)
        source = h5py.VirtualSource(f"part{number}.h5", "data", frames.shape)
        layout[part[0] : part[-1] + 1] = source
    replace(scan, DATA, None)
    with h5py.File(scan, "a") as file:
        file.create_virtual_dataset(DATA, layout)
    return scan


@pytest.mark.parametrize("dtype", ["u2", ">u4", "u1", "f8"])
@pytest.mark.slow(cases=1)
def test_every_filter(program, dtype):
    plain = reconstruct(program, write_plain(program, dtype)).volume
    scan = write_virtual(program, WHOLE, (4, 7, 40), dtype)
    assert "HDF5" not in program.run("info", scan).stdout
    result = reconstruct(program, scan)
    assert result.report["staging"] == "memory"
    assert np.array_equal(result.volume, plain)

    scan = write_virtual(program, BY_BLOCKS, (1, 7, 40), dtype)
    result = reconstruct(program, scan, "--memory", "16K", ranks=3)
    assert result.report["staging"] == "none"
    assert np.array_equal(result.volume, plain)


def test_what_hdf5_reads_itself_needs_no_plugin(program):
    plain = reconstruct(program, write_plain(program)).volume
    scan = program.folder / "scan.h5"
    write_frames(scan, FRAMES, None, "u2", chunks=(7, 11, 53), **Bitshuffle(64, cname="none"))
    replace(scan, "exchange/data_white", FRAMES[1].astype("g"), **Bitshuffle())
    replace(scan, "exchange/data_dark", FRAMES[2].astype("g"), **Zstd())
    replace(scan, "exchange/theta", BLOBS.angles, **Blosc())
    assert np.array_equal(reconstruct(program, scan).volume, plain)


@pytest.mark.parametrize(
    ("axes", "chunks", "staging"),
    [
        ("theta:y:x", (3, 400, 96), "none"),
        ("y:theta:x", (1, 45, 96), "none"),
        ("theta:x:y", (1, 96, 400), "memory"),
        ("theta:y:x", (45, 8, 8), "memory"),
    ],
)
@pytest.mark.slow(cases=1)
def test_ranks_find_their_blocks_in_large_chunks(program, axes, chunks, staging):
    blobs = Blobs(96, 400, angles=np.arange(0, 180, 4.0))
    order = [["theta", "y", "x"].index(axis) for axis in axes.split(":")]
    frames = [values.transpose(order) for values in frames_of(blobs.integrals())]
    results = []
    for storage in {}, {"chunks": chunks, **Bitshuffle(2048)}:
        scan = write_frames(program.folder / "scan.h5", frames, blobs.angles, "u2", **storage)
        options = ("--axes", axes, "--center", blobs.center, "--rows", "170:380", "--flip", "rows")
        results.append(program.reconstruct(scan, *options, ranks=2))
    assert results[1].report["staging"] == staging
    assert np.array_equal(results[1].volume, results[0].volume)


@pytest.mark.parametrize(
    ("storage", "ranks", "cause"),
    [
        (Bitshuffle(64), 2, "does not decompress"),
        ({**Zstd(), **CHECKED}, None, "checksum is wrong"),
        (Blosc(), None, "does not decompress"),
        (Zstd(), None, "does not decompress"),
        (LZ4(), None, "does not decompress"),
    ],
)
@pytest.mark.slow(cases=3)
def test_damaged_chunk(program, storage, ranks, cause):
    scan = program.folder / "scan.h5"
    write_frames(scan, FRAMES, BLOBS.angles, "u2", chunks=(1, 11, 53), **storage)
    with h5py.File(scan, "a") as file:
        _, chunk = file[DATA].id.read_direct_chunk((37, 0, 0))
        file[DATA].id.write_direct_chunk((37, 0, 0), chunk[:-40])
    saying = ["scan.h5", "(37, 0, 0) is damaged", cause]
    program.refuses(scan, "-o", "out.h5", "--backend", program.backend, saying=saying, ranks=ranks)
