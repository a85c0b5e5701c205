"""Writes small files of frames, chunks and a shard into a folder, for the fuzzer to start from."""

import struct
import sys
import zlib
from pathlib import Path

import h5py
import hdf5plugin
import numpy as np

sys.path.append(str(Path(__file__).parents[1] / "e2e"))
from frame_files import edf_block, fits_unit, packed, plain_tiff


def shard():
    """As shards.h reads it: two Blosc frames of 256 bytes, their places, and Castagnoli's CRC."""
    stream = zlib.compress(bytes(range(8)) * 32)
    length = 24 + len(stream)
    chunk = struct.pack("<4B5I", 2, 1, 0x71, 1, 256, 256, length, 20, len(stream)) + stream
    index = struct.pack("<4Q", 0, length, length, length)
    checksum = 0xFFFFFFFF
    for byte in index:
        checksum ^= byte
        for _ in range(8):
            checksum = checksum >> 1 ^ 0x82F63B78 * (checksum & 1)
    return 2 * chunk + index + struct.pack("<I", checksum ^ 0xFFFFFFFF)


frame = np.arange(15, dtype="<u2").reshape(3, 5)
seeds = {
    "edf": edf_block(frame, motor_mne="sx srot", motor_pos="1 2") + edf_block(frame, ">u2"),
    "fits": fits_unit([frame, frame], ANGLE=3),
    "scaled": fits_unit(frame, 32, 7, 0.5),
    "imagej": plain_tiff(2 * frame.tobytes(), frame.shape, description="ImageJ=1\nimages=2\n"),
    "packed": plain_tiff(packed(frame, 12), frame.shape, 12, ">", backwards=True),
    "shard": shard(),
    "names": b"s_-0.5deg_1.tif\ns_90deg_2.tif\ns_10deg_3.tif\npostFlat_1.tif\n",
}
filters = [
    hdf5plugin.Zstd(),
    hdf5plugin.LZ4(200),
    *(hdf5plugin.Bitshuffle(64, cname=name) for name in ("lz4", "zstd")),
    *(hdf5plugin.Blosc(name) for name in ("blosclz", "lz4", "zstd")),
]
with h5py.File("chunks", "w", driver="core", backing_store=False) as file:
    for number, storage in enumerate(filters):
        chunked = file.create_dataset(None, data=np.tile(frame, 27), chunks=(3, 135), **storage)
        seeds[f"chunk{number}"] = chunked.id.read_direct_chunk((0, 0))[1]
for name, data in seeds.items():
    (Path(sys.argv[1]) / name).write_bytes(data)
