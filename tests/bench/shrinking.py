"""The benchmark's sections on compressed outputs. The phantom has the noise of 20,000 counts."""

import os
import tempfile
from pathlib import Path

from harness import ON_DISK, empty, run

NOISE = ("--compress", "noise")


def compare(bench, report, plain):
    output = report["output"]
    bench.note(
        f"{plain['wall'] / report['wall']:.1f} times as quick as float32, and "
        f"{plain['output']['bytes'] / output['stored_bytes']:.1f} times smaller"
    )


def on_disk(bench, out):
    """Each run waits for the disk."""
    if ON_DISK not in bench.records:
        bench.volume(ON_DISK, out=out, repeats=1)
    plain = bench.records[ON_DISK][0]
    name = "`--compress noise`, to a real disk"
    compare(bench, bench.volume(name, *NOISE, out=out, repeats=1), plain)
    name = "the same as Zarr, with its pyramid"
    report = bench.time(name, bench.scan, "-o", out / "v.zarr", *NOISE, out=out, repeats=1)
    run([bench.options.program, "verify", out / "v.zarr"])
    compare(bench, report, plain)
    empty(out)


def compression(bench):
    with tempfile.TemporaryDirectory(dir=bench.options.disk) as name:
        on_disk(bench, Path(name) / "out")
    plain = bench.default
    for kind in ("noise", "lossless"):
        compare(bench, bench.volume(f"`--compress {kind}`", "--compress", kind), plain)
    cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[:4]))
    how = {"before": ("taskset", "-c", cores), "repeats": 1}
    plain = bench.volume("default options, on 4 cores", **how)
    compare(bench, bench.volume("`--compress noise`, on 4 cores", *NOISE, **how), plain)


def encoder(bench):
    helper = bench.options.helpers / "bench_encoder"
    bench.device, *lines = run([helper, bench.size])[1].splitlines()
    for kind, line in zip(("HDF5's chunks", "cubes of 64³"), lines, strict=True):
        rate, bits = map(float, line.split())
        bench.add(f"the encoder alone, on {kind}", bench.size**3 / rate)
        bench.note(f"{2 * rate / 1e9:.3g} GB/s of uint16, to {bits:.2f} bits a voxel")
