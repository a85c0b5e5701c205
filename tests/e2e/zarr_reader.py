"""Reads a Zarr store by the specifications of Zarr and Blosc, with only numpy and zlib."""

import json
import struct
import zlib

import numpy as np


def load(path):
    return json.loads(path.read_text())


def attributes(node):
    if (node / "zarr.json").exists():
        return load(node / "zarr.json")["attributes"]
    return load(node / ".zattrs")


def image(store):
    """The OME metadata, which 0.5 keeps under a key."""
    found = attributes(store)
    return found.get("ome", found)


def from_blosc(frame):
    _, _, flags, item, size, block, length, start = struct.unpack_from("<4B4I", frame)
    assert (flags, block, length) == (0x71, size, len(frame))
    (stream,) = struct.unpack_from("<I", frame, start)
    assert stream != size  # which would mean that it is not compressed
    planes = np.frombuffer(zlib.decompress(frame[start + 4 : start + 4 + stream]), "u1")
    return planes.reshape(item, -1).T.tobytes()


def chunks_of_zarr2(array, about):
    for place in np.ndindex(*-(-np.array(about["shape"]) // about["chunks"])):
        yield place, array.joinpath(*map(str, place)).read_bytes()


def chunks_of_zarr3(array, about, chunk):
    shard = np.array(about["chunk_grid"]["configuration"]["chunk_shape"])
    inner = shard // chunk
    for place in np.ndindex(*-(-np.array(about["shape"]) // shard)):
        data = array.joinpath("c", *map(str, place)).read_bytes()
        index = np.frombuffer(data[-16 * inner.prod() - 4 : -4], "<i8").reshape(-1, 2)
        for within, (offset, size) in zip(np.ndindex(*inner), index, strict=True):
            if size >= 0:
                yield place * inner + within, data[offset : offset + size]


def read_level(store, level=0):
    array = store / str(level)
    if (array / "zarr.json").exists():
        about = load(array / "zarr.json")
        sharding = about["codecs"][0]["configuration"]
        chunk, dtype = sharding["chunk_shape"], about["data_type"]
        is_compressed = len(sharding["codecs"]) > 1
        chunks = chunks_of_zarr3(array, about, chunk)
    else:
        about = load(array / ".zarray")
        chunk, dtype, is_compressed = about["chunks"], about["dtype"], about["compressor"]
        chunks = chunks_of_zarr2(array, about)
    voxels = np.zeros(about["shape"], dtype)
    for place, data in chunks:
        values = np.frombuffer(from_blosc(data) if is_compressed else data, dtype).reshape(chunk)
        box = tuple(slice(i * n, (i + 1) * n) for i, n in zip(place, chunk, strict=True))
        voxels[box] = values[tuple(map(slice, voxels[box].shape))]
    return voxels


def read_levels(store):
    datasets = image(store)["multiscales"][0]["datasets"]
    return [read_level(store, dataset["path"]) for dataset in datasets]


def halved(voxels):
    """The means of those of 2 x 2 x 2 voxels that there are."""
    means = voxels.astype("f8")
    for axis in (-1, -2, -3):
        starts = np.arange(0, means.shape[axis], 2)
        counts = np.add.reduceat(np.ones_like(means), starts, axis)
        means = np.add.reduceat(means, starts, axis) / counts
    return means


def read_pyramid(store):
    """Gives level 0, once each of the others is seen to follow from the one before."""
    levels = read_levels(store)
    for fine, coarse in zip(levels, levels[1:], strict=False):
        means = halved(fine)
        assert (coarse.shape, coarse.dtype) == (means.shape, fine.dtype)
        if fine.dtype.kind == "u":
            assert np.array_equal(coarse, np.rint(means))
        else:
            assert np.abs(coarse - means).max() <= 2 * np.finfo(fine.dtype).eps * np.abs(fine).max()
    return levels[0]
