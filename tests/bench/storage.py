#!/usr/bin/env python3
"""Times one scan stored in each uncompressed way, and prints the table of share/doc/input.md.

At the default size it needs 70 GB in --folder, which should be a tmpfs.
"""

import argparse
import json
import tempfile
from pathlib import Path

import h5py
from bench import check, empty, run

DATA = "exchange/data"


def write_master(scan, path, add_frames):
    with h5py.File(scan) as source, h5py.File(path, "w") as file:
        file.create_group("exchange")
        for name in "data_white", "data_dark", "theta":
            source.copy(f"exchange/{name}", file["exchange"])
        add_frames(source[DATA], file)
    return path


def chunked(frames, file):
    copy = file.create_dataset(DATA, frames.shape, frames.dtype, chunks=(1, *frames.shape[1:]))
    for number in range(len(frames)):
        copy.id.write_direct_chunk((number, 0, 0), frames[number])


def linked(_, file):
    file[DATA] = h5py.ExternalLink("chunked.h5", DATA)


def virtual(frames, file):
    """Over 64 files, which is more than the program keeps open."""
    layout = h5py.VirtualLayout(frames.shape, frames.dtype)
    step = max(1, len(frames) // 64)
    for start in range(0, len(frames), step):
        with h5py.File(Path(file.filename).parent / f"part{start}.h5", "w") as part:
            chunked(frames[start : start + step], part)
            shape = part[DATA].shape
        layout[start : start + step] = h5py.VirtualSource(f"part{start}.h5", DATA, shape)
    file.create_virtual_dataset(DATA, layout)


def measure(options, scan, source, repeats):
    """The run of median time."""
    out, runs = scan.parent / "out", []
    with h5py.File(scan) as file:
        center = file["phantom/center"][()]
    command = ["mpirun", "-n", 1, options.program, source, "--center", center, "--layout", "parts"]
    for _ in range(repeats):
        empty(out)
        seconds, _ = run([*command, "-o", out / "v.h5", "--report", out / "r.json"])
        runs.append({**json.loads((out / "r.json").read_text()), "wall": seconds})
    check(scan, out / "v.h5", 0)
    empty(out)
    return sorted(runs, key=lambda report: report["wall"])[len(runs) // 2]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default="build/recon_mpi")
    parser.add_argument("--folder", default="/dev/shm")
    parser.add_argument("--size", type=int, default=2048)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.folder) as name:
        scan, inputs = Path(name) / "scan.h5", Path(name) / "in"
        run([options.program, "phantom", scan, "--size", options.size])
        measure(options, scan, scan, 2)
        plain = measure(options, scan, scan, options.repeats)
        print(plain["devices"][0]["device"])
        print("| Input | Time | Ratio | Opening and checks | Compute, ms a slice |")
        print("|---|---|---|---|---|")
        for add_frames in None, chunked, linked, virtual:
            label, report = add_frames.__name__ if add_frames else "contiguous", plain
            if add_frames in (chunked, virtual):
                empty(inputs)
            if add_frames:
                source = write_master(scan, inputs / f"{label}.h5", add_frames)
                report = measure(options, scan, source, options.repeats)
            compute = report["rates"]["compute_ms_per_slice"]
            print(
                f"| {label} | {report['wall']:.2f} s | {report['wall'] / plain['wall']:.2f} "
                f"| {report['phases']['open']:.2f} s | {compute:.3f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
