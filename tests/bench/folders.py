"""Scans that are folders of TIFF files, read where they lie."""

import os
import shutil
import struct
from concurrent.futures import ThreadPoolExecutor

import h5py
import limits
import numpy as np
from harness import run

STEMS = {"data": "p", "data_white": "flat", "data_dark": "dark"}
HEADER_BYTES = 256


def tiff_header(rows, columns):
    """Of an uncompressed uint16 frame in one strip."""
    tags = {256: columns, 257: rows, 258: 16, 259: 1, 262: 1, 273: HEADER_BYTES, 277: 1}
    tags |= {278: rows, 279: 2 * rows * columns}
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    return (b"II" + struct.pack("<HIH", 42, 8, len(tags)) + entries).ljust(HEADER_BYTES, b"\0")


def write_folder(scan, folder):
    def write_frame(job):
        path, header, start, length = job
        with open(path, "wb", buffering=0) as frame:
            frame.write(header)
            os.sendfile(frame.fileno(), source.fileno(), start, length)

    folder.mkdir()
    jobs = []
    with h5py.File(scan) as file:
        np.savetxt(folder / "angles.txt", file["exchange/theta"])
        for name, stem in STEMS.items():
            frames = file["exchange"][name]
            header, length = tiff_header(*frames.shape[1:]), frames.nbytes // len(frames)
            first = frames.id.get_offset()
            for i in range(len(frames)):
                jobs.append((folder / f"{stem}_{i:05}.tif", header, first + i * length, length))
    with open(scan, "rb") as source, ThreadPoolExecutor(limits.CORES) as pool:
        list(pool.map(write_frame, jobs))


def tiff_folder(bench):
    folder = bench.folder / "in"
    in_hdf5 = bench.default
    write_folder(bench.scan, folder)
    report = bench.volume(f"a folder of {bench.size} uncompressed TIFFs", source=folder)
    bench.note(f"{report['wall'] / in_hdf5['wall']:.2f} times as long as from HDF5")
    shutil.rmtree(folder)


def many_files(bench):
    folder, scan = bench.folder / "in", bench.phantom("many.h5", 20000, 8, 64)
    write_folder(scan, folder)
    bench.add("`info` on 20,000 TIFFs", run([bench.options.program, "info", folder])[0])
    shutil.rmtree(folder)
    scan.unlink()
