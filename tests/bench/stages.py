#!/usr/bin/env python3
"""Times cleaning, sweeps, batches, cone beams and the ring scanner, with their peers, checks the
results, and prints a table of share/doc/performance.md.

At the default size it needs 75 GB in --folder, which should be a tmpfs.
"""

import json
import os
import statistics
import sys

import h5py
import numpy as np
import peers
from bench import PARTS, Bench, check, empty, main, run

SETUP = ("--delta-beta", 200, "--energy", 25, "--distance", 100, "--pixel-size", 1.3)


class Stages(Bench):
    def median_run(self, *arguments):
        """The report of the run of median time. The last run's files stay."""
        runs, report = [], self.folder / "r.json"
        for _ in range(self.options.repeats):
            empty(self.out)
            seconds, _ = run(
                ["mpirun", "-n", 1, self.options.program, *arguments, "--report", report]
            )
            runs.append({**json.loads(report.read_text()), "wall": seconds})
        self.records[" ".join(map(str, arguments))] = runs
        return sorted(runs, key=lambda one: one["wall"])[len(runs) // 2]

    def drop_scan(self):
        self.__dict__.pop("scan", self.folder / "scan.h5").unlink(missing_ok=True)

    def measure_cleaning(self):
        self.ours("warm-up", *PARTS)
        self.rows.pop()
        plain = self.baseline()
        seconds = plain["checksum_seconds"]
        self.note(
            f"checksums take {seconds:.3f} s of the GPU, {seconds / plain['wall']:.1%} of the run"
        )
        rings = self.ours("`--rings`", *PARTS, "--rings")
        added = rings["rates"]["compute_ms_per_slice"] - plain["rates"]["compute_ms_per_slice"]
        self.note(f"adds {added:.3f} ms a slice")
        setup = (
            SETUP
            if self.size >= 2048
            else ("--delta-beta", 200 * (self.size / 2048) ** 2, *SETUP[2:])
        )
        every = self.ours("rings, zingers and Paganin", *PARTS, "--rings", "--zingers", *setup)
        self.note(f"{every['wall'] / plain['wall']:.2f} × the plain run")

    def measure_tomocupy(self):
        if not peers.has_tomocupy():
            print("tomocupy is not on the PATH: skipped", file=sys.stderr)
            return
        options = (peers.TOMOCUPY_SETTINGS[1], "--remove-stripe-method", "vo-all")
        self.tomocupy(*options, "--start-row", 0, "--end-row", 16)  # compiles its kernels
        seconds = self.tomocupy(*options)
        ours = self.ours("`--rings`, after tomocupy", *PARTS, "--rings")["wall"]
        self.add("tomocupy with `vo-all`, one run", f"{seconds:.2f} s")
        self.note(f"{seconds / ours:.1f} × ours")

    def measure_sweep(self):
        with h5py.File(self.scan) as file:
            center = file["phantom/center"][()]
        centers = f"{center - 25:.2f}:{center + 24.5:.2f}:0.5"
        report = self.median_run("sweep", self.scan, "--center", centers, "-o", self.out / "s.h5")
        if report["output"]["shape"][0] != 100 or abs(report["sharpest"] - center) > 0.6:
            sys.exit("the sweep missed the centre")
        self.add("a sweep of 100 centres", f"{report['wall']:.2f} s")

    def measure_integral(self):
        for size, frames in (self.size, 64), (4 * self.size, 4):
            _, ours, copy = run([self.options.integral, size, frames])[1].splitlines()
            self.add(f"integral image, {frames} frames of {size}²")
            self.note(
                f"{float(ours) / 1e9:.1f} Gpixel/s; a copy of its table, {float(copy) / 1e9:.1f}"
            )

    def measure_batch(self):
        self.drop_scan()
        size, count = self.size // 4, 40
        first = self.phantom("s0.h5", size, size, size)
        scans = [first, *(self.folder / f"s{number}.h5" for number in range(1, count))]
        for path in scans[1:]:
            os.link(first, path)
        report = self.median_run("batch", *scans, "-o", self.out)
        if size >= 256:  # a smaller phantom has too few pixels for this check
            check(first, self.out / f"s{count - 1}_rec.h5", 0)
        peaks = [scan["peak_memory_bytes"] / 1e9 for scan in report["scans"]]
        self.add(
            f"a batch of {count} scans of {size}³",
            f"{report['wall']:.2f} s",
            "",
            "",
            f"{peaks[-1]:.2f} GB",
        )
        self.note(f"{report['wall'] / count:.3f} s a scan; {peaks[4]:.2f} GB after five")
        empty(self.out)
        for path in scans:
            path.unlink()

    def measure_cone(self):
        size = max(256, self.size // 2)
        source, pixel = size / 2 / np.tan(np.radians(4)), 100
        distances = (
            "--source-axis",
            source * pixel / 4e3,
            "--source-detector",
            source * pixel / 1e3,
        )
        middle = ("--center", (size - 1) / 2, "--pixel-size", pixel)
        scan = self.phantom("cone.h5", size, size, size, options=(*distances, *middle))
        report = self.ours(f"cone beam, {size}³ from {size} projections", scan=scan, ends=False)
        rate = size**4 / report["compute_steps"]["back_project"] / 1e9
        self.note(
            f"{rate:.0f} billion updates a second, or {rate * np.pi / 4:.0f} inside the circle"
        )
        if peers.has_astra():
            runs = [
                run(peers.astra_command(scan, self.out / "a.h5", source, 4 * source))
                for _ in range(2)
            ]
            check(scan, self.out / "a.h5", 0, ends=False, corners=True)
            seconds, alone = runs[-1][0], float(runs[-1][1].split()[-1])
            self.add("ASTRA's FDK, the second of two runs", f"{seconds:.2f} s")
            self.note(
                f"{seconds / report['wall']:.1f} × ours; the FDK call alone takes {alone:.2f} s"
            )
        empty(self.out)
        scan.unlink()

    def measure_scanner(self):
        self.drop_scan()
        frames, scan = int(50000 * (self.size / 2048) ** 3), self.folder / "ring.h5"
        run([self.options.program, "phantom", scan, "--scanner", "--frames", frames])
        report = self.median_run(scan, *PARTS, "-o", self.out / "v.h5")
        offsets = (np.arange(256) - 127.5) * 190 / 256
        with h5py.File(scan) as file, h5py.File(self.out / "v.h5") as result:
            discs, image = file["phantom/discs"][-1, 1], result["exchange/data"][-1, 1]
        truth = sum(
            value * (np.hypot(offsets - x, -offsets[:, None] - y) < r) for x, y, r, value in discs
        )
        if np.linalg.norm(image - truth) > 0.12 * np.linalg.norm(truth):
            sys.exit("the ring scanner's last slice is wrong")
        runs = list(self.records.values())[-1]
        seconds = statistics.median(
            one["phases"]["pipeline"] + one["phases"]["finish"] for one in runs
        )
        compute = f"{report['rates']['compute_ms_per_slice']:.4f}"
        self.add(
            f"ring scanner, {2 * frames} slices",
            f"{report['wall']:.2f} s",
            compute,
            report["bottleneck"],
        )
        self.note(f"{2 * frames / seconds:.0f} slices a second, start-up aside")
        empty(self.out)
        scan.unlink()


if __name__ == "__main__":
    main(
        Stages,
        ["cleaning", "tomocupy", "sweep", "integral", "batch", "cone", "scanner"],
        __doc__,
        "integral",
    )
