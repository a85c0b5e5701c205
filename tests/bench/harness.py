"""Times runs of the program, checks their volumes, and keeps the rows of the table."""

import functools
import json
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import h5py
import limits
import numpy as np

COLUMNS = ("Run", "Time", "Compute, ms a slice", "Peak memory", "Remarks")
ON_DISK = "default options, written to a real disk"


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


def check(scan, output, first_row, scale=1, ends=True, corners=False, least_block=1):
    """Compares four slices with the phantom's bodies, in blocks that average the noise away.

    A cone beam does not see all of the slices at the `ends`. A peer may fill the `corners`.
    """
    with h5py.File(scan) as file, h5py.File(output) as result:
        bodies, volume = file["phantom/bodies"][...], result["exchange/data"]
        size = volume.shape[1]
        step, offset = volume.attrs.get("scale_factor", 1), volume.attrs.get("add_offset", 0)
        block = max(least_block, size // 32)
        offsets = np.arange(size, dtype="f4") - (size - 1) / 2
        for index in (
            (len(volume) - 1) * (np.linspace(0, 1, 4) if ends else np.linspace(0.3, 0.7, 4))
        ).astype(int):
            difference = (volume[index] * step + offset).astype("f4") * scale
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


def median_run(reports):
    return sorted(reports, key=lambda report: report["wall"])[len(reports) // 2]


class Bench:
    def __init__(self, options, folder):
        self.options, self.folder, self.size = options, folder, options.size
        self.out = folder / "out"
        self.rows, self.records = [], {}
        self.tables = []  # of the sections that have their own; each begins with its heading
        self.device = ""

    @functools.cached_property
    def scan(self):
        return self.phantom("scan.h5", *[self.size] * 3)

    def drop_scan(self):
        """Makes room for other inputs."""
        if "scan" in self.__dict__:
            self.__dict__.pop("scan").unlink()

    @functools.cached_property
    def default(self):
        """The run that others are compared with. A virtual machine's memory is slow at first."""
        for _ in range(min(2, self.options.repeats)):
            self.run_once(self.scan, "-o", self.out / "v.h5")
        return self.volume(f"**{self.size}³, default options**")

    def phantom(self, name, *shape, options=()):
        path = self.folder / name
        run([self.options.program, "phantom", path, "--shape", ",".join(map(str, shape)), *options])
        return path

    def run_once(self, *arguments, ranks=1, before=(), out=None, program=None):
        """The run's report, with the seconds of the whole process as `wall`. Its files stay."""
        empty(out or self.out)
        report = self.folder / "report.json"
        launch = [*before, "mpirun", "-n", ranks, program or self.options.program]
        seconds, _ = run([*launch, *arguments, "--report", report])
        return {**json.loads(report.read_text()), "wall": seconds}

    def time(self, name, *arguments, repeats=None, **how):
        """Adds a row for the run of median time, and gives its report."""
        count = repeats or self.options.repeats
        self.records[name] = [self.run_once(*arguments, **how) for _ in range(count)]
        report = median_run(self.records[name])
        self.device = self.device or report.get("devices", [{}])[0].get("device", "")
        compute = report.get("rates", {}).get("compute_ms_per_slice")
        peak = max(scan["peak_memory_bytes"] for scan in report.get("scans", [report]))
        self.add(name, report["wall"], compute, peak, is_single=count == 1)
        return report

    def volume(self, name, *options, scan=None, source=None, out=None, ends=True, **how):
        """Times and checks the volume of the phantom `scan`. `source` is read in its place."""
        scan, out = scan or self.scan, out or self.out
        report = self.time(name, source or scan, "-o", out / "v.h5", *options, out=out, **how)
        settings = report["settings"]
        magnification = (settings["source-detector"] or 1) / (settings["source-axis"] or 1)
        scale = (settings["pixel-size"] or 1e4) / 1e4 / magnification
        check(scan, out / "v.h5", settings["rows"][0], scale, ends)
        empty(out)
        return report

    def add(self, name, seconds=None, compute=None, peak=None, is_single=False):
        self.rows.append(
            [
                name,
                f"{seconds:.2f} s{' *' if is_single else ''}" if seconds else "",
                f"{compute:.3g}" if compute else "",
                f"{peak / 1e9:.2f} GB" if peak else "",
                "",
            ]
        )
        print(*self.rows[-1][:-1], sep=" | ", file=sys.stderr, flush=True)

    def note(self, text):
        self.rows[-1][-1] = text

    def add_peer(self, name, seconds, ours, compute=None, remark=""):
        self.add(name, seconds, compute, is_single=True)
        self.note(f"{seconds / ours['wall']:.1f} times ours{remark}")

    def print_table(self):
        print(f"\n{self.device}, {limits.CORES} cores")
        for heading, *rows in [[COLUMNS, *self.rows], *self.tables]:
            print()
            for row in [heading, ["---"] * len(heading), *rows]:
                print("|", " | ".join(row), "|")
