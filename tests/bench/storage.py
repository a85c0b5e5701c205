"""The benchmark's sections on the ways in which a scan's frames may be stored."""

import shutil
import sys

import h5py
from harness import run

DATA = "exchange/data"


def write_virtual(scan, path):
    """A chunk for each frame, in 64 files, which is more than the program keeps open."""
    with h5py.File(scan) as source, h5py.File(path, "w") as file:
        file.create_group("exchange")
        for name in "data_white", "data_dark", "theta":
            source.copy(f"exchange/{name}", file["exchange"])
        layout = h5py.VirtualLayout(source[DATA].shape, source[DATA].dtype)
        step = max(1, len(source[DATA]) // 64)
        for start in range(0, len(source[DATA]), step):
            frames, name = source[DATA][start : start + step], f"part{start}.h5"
            with h5py.File(path.parent / name, "w") as part:
                chunk = (1, *frames.shape[1:])
                copy = part.create_dataset(DATA, frames.shape, frames.dtype, chunks=chunk)
                for number, frame in enumerate(frames):
                    copy.id.write_direct_chunk((number, 0, 0), frame)
            layout[start : start + step] = h5py.VirtualSource(name, DATA, frames.shape)
        file.create_virtual_dataset(DATA, layout)


def virtual(bench):
    folder = bench.folder / "in"
    folder.mkdir()
    write_virtual(bench.scan, folder / "master.h5")
    bench.volume("a virtual dataset over 64 files", source=folder / "master.h5", repeats=1)
    shutil.rmtree(folder)


def streamed(bench, packed):
    """Fails unless bitshuffled frames need neither much memory nor scratch space."""
    report = bench.volume(
        "the same, with `--memory 2G`", "--memory", "2G", source=packed, repeats=1
    )
    if report["staging"] != "none" or report["peak_memory_bytes"] > 2 << 30:
        sys.exit("the bitshuffled frames were not streamed within 2 GB")
    bench.volume("the same on 8 ranks", source=packed, ranks=8, repeats=1)


def compressed(bench):
    helper, packed = bench.options.helpers / "bench_frames", bench.folder / "packed.h5"
    for codec in ("bitshuffle", "blosc", "zstd", "gzip"):
        run([helper, codec, bench.scan, packed])
        decoding = float(run([helper, "decode", packed])[1])
        bench.volume(f"frames compressed with {codec}", source=packed, repeats=1)
        bench.note(f"decoding alone takes {decoding:.2f} s")
        if codec == "bitshuffle":
            streamed(bench, packed)
        packed.unlink()
