#!/usr/bin/env python3
"""Makes scans, measures the machine's limits, times recon_mpi and its peers, checks the volumes,
and prints the tables of share/doc/performance.md.

At the default size it needs 70 GB in --folder, which should be a tmpfs.
"""

import argparse
import functools
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import h5py
import limits
import numpy as np
import peers

PARTS = ("--layout", "parts")


def run(command, **how):
    start = time.perf_counter()
    done = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, check=False, **how
    )
    if done.returncode != 0:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stderr[-3000:]}")
    return time.perf_counter() - start, done.stdout


def empty(folder):
    with ThreadPoolExecutor(limits.CORES) as pool:
        list(pool.map(os.unlink, [path for path in folder.rglob("*") if path.is_file()]))
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()


def check(scan, output, first_row, scale=1, ends=True, corners=False):
    """Compares four slices with the phantom's bodies, in blocks that average the noise away.

    A cone beam does not see all of the slices at the `ends`. A peer may fill the `corners`.
    """
    with h5py.File(scan) as file, h5py.File(output) as result:
        bodies, volume = file["phantom/bodies"][...], result["exchange/data"]
        size = volume.shape[1]
        block = max(1, size // 32)
        offsets = np.arange(size, dtype="f4") - (size - 1) / 2
        for index in (
            (len(volume) - 1) * (np.linspace(0, 1, 4) if ends else np.linspace(0.3, 0.7, 4))
        ).astype(int):
            difference = volume[index].astype("f4") * scale
            if corners:
                difference[np.hypot(offsets, offsets[:, None]) > size / 2] = 0
            for _, value, x, y, row, a, b, c, turn in bodies.astype("f4"):
                reach = 1 - ((first_row + index - row) / c) ** 2
                if reach > 0:
                    right, up = offsets[None, :] - x, -offsets[:, None] - y
                    cos, sin = np.cos(np.radians(turn)), np.sin(np.radians(turn))
                    q = ((right * cos + up * sin) / a) ** 2 + ((up * cos - right * sin) / b) ** 2
                    difference -= value * (q < reach)
            whole = size // block * block
            means = (
                difference[:whole, :whole].reshape(-1, block, whole // block, block).mean((1, 3))
            )
            if not np.sqrt((means**2).mean()) < 0.02 * bodies[0, 1]:
                sys.exit(f"slice {index} of {output} is wrong")


class Bench:
    def __init__(self, options, folder):
        self.options, self.folder, self.size = options, folder, options.size
        self.out, self.rows, self.machine, self.records = folder / "out", [], [], {}
        self.plain = None

    @functools.cached_property
    def scan(self):
        return self.phantom("scan.h5", *[self.size] * 3)

    def phantom(self, name, *shape, options=()):
        path = self.folder / name
        run([self.options.program, "phantom", path, "--shape", ",".join(map(str, shape)), *options])
        return path

    def ours(
        self,
        name,
        *options,
        scan=None,
        source=None,
        ranks=1,
        before=(),
        out=None,
        repeats=None,
        ends=True,
    ):
        """The run of median time. `source` is read in place of the phantom `scan`."""
        scan, out, runs = scan or self.scan, out or self.out, []
        with h5py.File(scan) as file:
            center = () if "--center" in options else ("--center", file["phantom/center"][()])
        for _ in range(repeats or self.options.repeats):
            empty(out)
            command = [
                *before,
                "mpirun",
                "-n",
                ranks,
                self.options.program,
                source or scan,
                *center,
            ]
            seconds, _ = run([*command, "-o", out / "v.h5", "--report", out / "r.json", *options])
            runs.append({**json.loads((out / "r.json").read_text()), "wall": seconds})
        report = sorted(runs, key=lambda run: run["wall"])[len(runs) // 2]
        settings = report["settings"]
        magnification = (settings["source-detector"] or 1) / (settings["source-axis"] or 1)
        check(
            scan,
            out / "v.h5",
            settings["rows"][0],
            (settings["pixel-size"] or 1e4) / 1e4 / magnification,
            ends,
        )
        empty(out)
        self.records[name] = runs
        compute = report["rates"]["compute_ms_per_slice"]
        self.add(
            name,
            f"{report['wall']:.2f} s",
            f"{compute:.3f}",
            report["bottleneck"],
            f"{report['peak_memory_bytes'] / 1e9:.2f} GB",
        )
        return report

    def add(self, name, *cells):
        self.rows.append([name, *cells, *[""] * (5 - len(cells))])
        print(*self.rows[-1], sep=" | ", file=sys.stderr, flush=True)

    def note(self, text):
        self.rows[-1][5] = text

    def baseline(self):
        self.plain = self.plain or self.ours("parts", *PARTS)
        return self.plain

    def measure_machine(self):
        volume = 4 * self.size**3
        limits.write_rate(self.folder, volume)  # a virtual machine's memory is slow at first touch
        self.machine += [
            ("read, all cores", limits.read_rate(self.scan)),
            ("write, a file for each core", limits.write_rate(self.folder, volume)),
            ("write, all cores to one file", limits.write_rate(self.folder, volume // 16, True)),
        ]
        rates = run([sys.executable, limits.__file__, self.options.program])[1].split()
        self.machine += zip(("PCIe upload", "PCIe download"), map(float, rates), strict=False)

    def measure_main(self):
        self.ours("warm-up", *PARTS, repeats=self.options.repeats + 1)
        self.rows.pop()
        plain = self.baseline()
        self.ours("one file")
        self.ours("two rows", "--rows", f"{self.size // 2}:{self.size // 2 + 2}")
        found = self.ours("parts, finding the centre", *PARTS, "--center", "auto")
        added, off = found["wall"] - plain["wall"], abs(found["center"] - plain["center"])
        self.note(f"{added:+.2f} s; off by {off:.3f} px")
        self.ours("parts, float16", *PARTS, "--dtype", "float16")
        self.ours("parts, 8 ranks", *PARTS, ranks=8)

    def measure_collective(self):
        self.ours("one file, collective", "--io", "collective", repeats=1)

    def measure_compressed(self):
        plain, packed = self.baseline(), self.folder / "packed.h5"
        for codec in ("gzip", "bitshuffle"):
            run([self.options.frames, codec, self.scan, packed])
            once = statistics.median(
                float(run([self.options.frames, "decode", packed])[1]) for _ in range(3)
            )
            added = (
                self.ours(f"parts, {codec} input", *PARTS, source=packed)["wall"] - plain["wall"]
            )
            self.note(f"adds {added / once:.2f} × the {once:.2f} s of decoding it once")
            packed.unlink()

    def measure_widths(self):
        size, per_pixel = self.size, self.baseline()["rates"]["compute_ms_per_slice"] / self.size**2
        for shape in [(1500, 2048, 2448), (2560, 512, 2560), (4096, 384, 4096)]:
            angles, rows, columns = (length * size // 2048 for length in shape)
            scan = self.phantom("other.h5", angles, rows, columns)
            report = self.ours(f"parts, {angles} × {rows} × {columns}", *PARTS, scan=scan)
            ratio = report["rates"]["compute_ms_per_slice"] / columns**2 / per_pixel
            self.note(f"compute per pixel {ratio:.2f} × that at {size}")
            scan.unlink()

    def measure_memory(self):
        for rows in (self.size // 10, self.size // 10 * 10):
            self.ours(
                f"one file, {rows} rows, --memory 256M", "--memory", "256M", "--rows", f":{rows}"
            )

    def measure_disk(self):
        with tempfile.TemporaryDirectory(dir=self.options.disk) as name:
            disk, rows = Path(name), self.size // 4
            self.machine.append(
                ("write and sync, to the disk", limits.write_rate(disk, self.size**3 // 2))
            )
            for title, layout in (("parts", PARTS), ("one file", ())):
                self.ours(
                    f"{title}, {rows} rows to the disk",
                    *layout,
                    "--rows",
                    f":{rows}",
                    out=disk / "out",
                    repeats=1,
                )

    def measure_cpu(self):
        size = self.size // 2
        scan, core = self.phantom("other.h5", size, 64, size), min(os.sched_getaffinity(0))
        options = ("--backend", "cpu", "--no-sync")
        report = self.ours(
            f"CPU, one core, 64 slices of {size}²",
            *options,
            scan=scan,
            before=("taskset", "-c", core),
        )
        theirs = peers.iradon_seconds(size)
        ratio, device = theirs / (report["wall"] / 64), report["devices"][0]["device"]
        self.note(f"{ratio:.0f} × `iradon`, at {theirs:.1f} s a slice; {device}")
        scan.unlink()
        self.ours(
            f"CPU, all cores, {self.size // 8} rows",
            *options,
            "--rows",
            f":{self.size // 8}",
            repeats=1,
        )

    def tomocupy(self, settings, *options):
        empty(self.out)
        center = self.baseline()["center"]
        seconds, _ = run(peers.tomocupy_command(self.scan, self.out, center, settings, *options))
        written = sum(path.stat().st_size for path in self.out.rglob("*") if path.is_file())
        if written < 4 * self.size**2 * (2 if "--end-row" in options else self.size):
            sys.exit("tomocupy wrote less than the volume")
        empty(self.out)
        return seconds

    def measure_tomocupy(self):
        if not peers.has_tomocupy():
            print("tomocupy is not on the PATH: skipped", file=sys.stderr)
            return
        plain, first = self.baseline(), peers.TOMOCUPY_SETTINGS[0]
        rows = ("--start-row", self.size // 2, "--end-row", self.size // 2 + 2)
        self.tomocupy(first, *rows)  # compiles its kernels
        tried = {settings: self.tomocupy(settings) for settings in peers.TOMOCUPY_SETTINGS}
        best = min(tried, key=tried.get)
        times = [tried[best]] + [self.tomocupy(best) for _ in range(self.options.repeats - 1)]
        self.records["tomocupy"] = {"tried": list(tried.items()), "best": times}
        seconds, compute = statistics.median(times), peers.tomocupy_compute_ms(self.size)
        self.add("tomocupy, TIFF files", f"{seconds:.2f} s", f"{compute:.3f}" if compute else "")
        note = f"{seconds / plain['wall']:.1f} × our parts"
        if "one file" in self.records:
            single = statistics.median(run["wall"] for run in self.records["one file"])
            note += f", {seconds / single:.1f} × our one file"
        if compute:
            note += f", {compute / plain['rates']['compute_ms_per_slice']:.1f} × our compute"
        self.note(note)
        self.add("tomocupy, two rows", f"{self.tomocupy((2, 1, 2), *rows):.2f} s")

    def print_tables(self):
        device = (
            next(iter(self.records.values()))[0]["devices"][0]["device"] if self.records else ""
        )
        print(f"\n{device}, {limits.CORES} cores, {self.size}³\n")
        print("| Run | Whole process | Compute, ms a slice | Bottleneck | Peak memory | |")
        print("|---" * 6 + "|")
        for row in self.rows:
            print("|", " | ".join(row), "|")
        print("\n| Limit | GB/s |\n|---|---|" if self.machine else "")
        for name, rate in self.machine:
            print(f"| {name} | {rate:.1f} |")


def main(kind, sections, description, helper):
    """`helper` is the one of the build's benchmark programs that `kind` needs."""
    build = Path(__file__).resolve().parents[2] / "build"
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(sections)}; all by default")
    parser.add_argument("--size", type=int, default=2048)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--folder", default="/dev/shm")
    parser.add_argument("--disk", default="/var/tmp", help="a folder on a real disk")
    parser.add_argument("--program", default=build / "recon_mpi")
    parser.add_argument(f"--{helper}", default=build / f"tests/bench_{helper}")
    parser.add_argument("--json", type=Path, help="keep every run's report here")
    options = parser.parse_args()
    if set(options.sections) - set(sections):
        parser.error(f"the sections are {', '.join(sections)}")
    options.program = shutil.which(options.program) or parser.error("build the program first")
    for name in ("ALLOW_RUN_AS_ROOT", "ALLOW_RUN_AS_ROOT_CONFIRM", "MCA_rmaps_base_oversubscribe"):
        os.environ.setdefault(f"OMPI_{name}", "1")
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        bench = kind(options, Path(folder))
        try:
            for section in options.sections or sections:
                getattr(bench, f"measure_{section}")()
        finally:
            bench.print_tables()
            if options.json:
                options.json.write_text(json.dumps(bench.records))


if __name__ == "__main__":
    SECTIONS = "machine main collective compressed widths memory cpu disk tomocupy"
    main(Bench, SECTIONS.split(), __doc__, "frames")
