"""The benchmark's sections on one large parallel-beam scan."""

import os
import statistics
import sys
import tempfile
from pathlib import Path

import limits
import peers
from harness import ON_DISK, empty, run

PHASE_CONTRAST = ("--energy", 25, "--distance", 100, "--pixel-size", 1.3)


def default(bench):
    """The headline, on tmpfs and on a real disk."""
    report = bench.default
    times = [one["wall"] for one in next(iter(bench.records.values()))]
    bench.note(f"from {min(times):.2f} to {max(times):.2f} s; bound by {report['bottleneck']}")
    with tempfile.TemporaryDirectory(dir=bench.options.disk) as name:
        rate = limits.write_rate(Path(name), bench.size**3 // 2)
        bench.volume(ON_DISK, out=Path(name) / "out", repeats=1)
        bench.note(f"the disk takes {rate:.1f} GB/s")


def baseline(bench):
    """Another build, in turns with this one, so that a drift of the machine meets both."""
    if not bench.options.baseline:
        return
    arguments = (bench.scan, "-o", bench.out / "v.h5")
    programs = {"the baseline": bench.options.baseline, "this build": bench.options.program}
    runs = {name: [] for name in programs}
    bench.run_once(*arguments)
    for _ in range(bench.options.repeats + 2):
        for name, program in programs.items():
            runs[name].append(bench.run_once(*arguments, program=program))
    for name, reports in runs.items():
        times = [report["wall"] for report in reports]
        compute = statistics.median(one["rates"]["compute_ms_per_slice"] for one in reports)
        bench.add(f"{name}, in turns", statistics.median(times), compute)
        bench.note(f"from {min(times):.2f} to {max(times):.2f} s")
    bench.records |= runs


def time_tomocupy(bench, settings, *options):
    empty(bench.out)
    center = bench.default["center"]
    seconds, _ = run(peers.tomocupy_command(bench.scan, bench.out, center, settings, *options))
    written = sum(path.stat().st_size for path in bench.out.rglob("*") if path.is_file())
    if written < 4 * bench.size**2 * (2 if "--end-row" in options else bench.size):
        sys.exit("tomocupy wrote less than the volume")
    empty(bench.out)
    return seconds


def warm_tomocupy(bench, *options):
    """Lets it compile its kernels. False if it is not here."""
    if not peers.has_tomocupy():
        print("tomocupy is not on the PATH: skipped", file=sys.stderr)
        return False
    time_tomocupy(bench, peers.TOMOCUPY_SETTINGS[0], *options, "--start-row", 0, "--end-row", 16)
    return True


def tomocupy(bench):
    ours = bench.default
    if warm_tomocupy(bench):
        best = min(time_tomocupy(bench, settings) for settings in peers.TOMOCUPY_SETTINGS)
        name = "tomocupy, `lprec`, at its best chunk size"
        bench.add_peer(name, best, ours, peers.tomocupy_compute_ms(bench.size))


def cleaning(bench):
    rings = bench.volume("`--rings`", "--rings")
    stripes = ("--remove-stripe-method", "vo-all")
    if warm_tomocupy(bench, *stripes):
        seconds = time_tomocupy(bench, peers.TOMOCUPY_SETTINGS[0], *stripes)
        bench.add_peer("tomocupy with `vo-all`", seconds, rings)
    # The filter's reach in pixels shrinks with the scan.
    delta_beta = 200 * min(1, bench.size / 2048) ** 2
    options = ("--rings", "--zingers", "--delta-beta", delta_beta, *PHASE_CONTRAST)
    bench.volume("rings, zingers and phase retrieval", *options)


def writing(bench):
    bench.volume("`--layout parts`", "--layout", "parts")
    bench.volume("`--dtype float16`", "--dtype", "float16")
    bench.volume("`--memory 256M`", "--memory", "256M", repeats=1)
    bench.volume("8 ranks that share the device", ranks=8, repeats=1)


def quick_looks(bench):
    middle = bench.size // 2
    bench.volume("two rows", "--rows", f"{middle}:{middle + 2}")
    center = bench.default["center"]
    centers = f"{center - 25:.2f}:{center + 24.5:.2f}:0.5"
    arguments = ("sweep", bench.scan, "--center", centers, "-o", bench.out / "s.h5")
    report = bench.time("a sweep of 100 centres", *arguments)
    if report["output"]["shape"][0] != 100 or abs(report["sharpest"] - center) > 0.6:
        sys.exit("the sweep missed the centre")


def cpu(bench):
    rows, size = bench.size // 8, bench.size // 2
    name = f"`--backend cpu`, {rows} rows, all cores"
    bench.volume(name, "--backend", "cpu", "--rows", f":{rows}", repeats=1)
    scan, core = bench.phantom("other.h5", size, 64, size), min(os.sched_getaffinity(0))
    name = f"`--backend cpu`, 64 slices of {size}², one core"
    report = bench.volume(name, "--backend", "cpu", scan=scan, before=("taskset", "-c", core))
    ratio = peers.iradon_seconds(size) / (report["wall"] / 64)
    bench.note(f"scikit-image's `iradon` takes {ratio:.0f} times as long")
    scan.unlink()


def machine(bench):
    """What the machine can do without the program."""
    written = 4 * bench.size**3
    empty(bench.out)
    rates = {
        "reading": limits.read_rate(bench.scan),
        "writing a file for each core": limits.write_rate(bench.folder, written),
        "writing one file": limits.write_rate(bench.folder, written // 16, one_file=True),
    }
    link = run([sys.executable, limits.__file__])[1].split()
    rates |= dict(zip(("PCIe up", "PCIe down"), map(float, link), strict=False))
    bench.add("the machine's own limits")
    bench.note("GB/s: " + ", ".join(f"{name} {rate:.1f}" for name, rate in rates.items()))
