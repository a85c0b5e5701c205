#!/usr/bin/env python3
"""Times maps from particles, against RELION if it is on the PATH, and alignment, and measures how
often alignment is right as the noise grows. Prints the tables of performance.md and align.md."""

import argparse
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

import limits
import numpy as np
from bench import run

sys.path.append(str(Path(__file__).resolve().parents[1] / "e2e"))
from test_align import angle_errors  # noqa: E402

import particles  # noqa: E402

ROOT = Path(__file__).resolve().parents[2]


def ours(options, *words, ranks=1, repeats=3):
    """The report of the run of median time."""
    runs = []
    for _ in range(repeats):
        command = [
            "mpirun",
            "-n",
            ranks,
            options.program,
            *words,
            "--overwrite",
            "--report",
            "r.json",
        ]
        seconds, _ = run(command)
        runs.append({**json.loads(Path("r.json").read_text()), "wall": seconds})
    report = sorted(runs, key=lambda run: run["wall"])[len(runs) // 2]
    print(*words, report["phases"], report["stages"], file=sys.stderr, flush=True)
    return report


def simulate(options, name, count, box, *words):
    run(
        [
            options.program,
            "phantom",
            name,
            "--particles",
            count,
            "--box",
            box,
            "--overwrite",
            *words,
        ]
    )


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def check_map(path):
    curve = particles.fsc(*(particles.read_mrc(Path(name)) for name in (path, "p_truth.mrc")))
    if not curve[1:12].min() > 0.9:
        sys.exit(f"{path} is wrong")


def measure_maps(options):
    count, box = 50_000 // options.shrink, 256 // min(options.shrink, 4)
    row("Run", "Whole process", "Peak memory", "")
    row(*["---"] * 4)

    def time_map(name, *words, **how):
        report = ours(options, "p.star", "-o", "map.mrc", *words, **how)
        memory = f"{report['peak_memory_bytes'] / 1e9:.2f} GB"
        row(name, f"{report['wall']:.2f} s", memory, report["devices"][0]["device"])
        return report

    simulate(options, "p.star", count // 10, box)
    time_map(f"{count // 10} particles of box {box}")
    simulate(options, "p.star", count, box)
    plain = time_map(f"{count} particles of box {box}")
    check_map("map.mrc")
    time_map("the same, symmetry I2", "--symmetry", "I2", repeats=1)
    time_map("the same, 4 ranks", ranks=4, repeats=1)
    if shutil.which("relion_reconstruct_mpi"):
        command = [
            "relion_reconstruct_mpi",
            "--i",
            "p.star",
            "--o",
            "theirs.mrc",
            "--ctf",
            "--skip_gridding",
        ]
        seconds, _ = run(["mpirun", "-n", limits.CORES, *command])
        check_map("theirs.mrc")
        row(
            f"RELION, {limits.CORES} ranks, one map",
            f"{seconds:.1f} s",
            "",
            f"{seconds / plain['wall']:.1f} × ours",
        )
    simulate(options, "p.star", count // 25, 2 * box)
    time_map(f"{count // 25} particles of box {2 * box}", repeats=1)


def measure_search(options):
    box = 128 // min(options.shrink, 2)
    row("Search", "Particles a second", "Pairs a second", "Work", "Whole process")
    row(*["---"] * 5)
    for count, references, shift in [(10_000, 256, 4), (200_000, 1, 0)]:
        words = ("--no-ctf", "--max-shift", shift, "--snr", 3)
        simulate(options, "p.star", count // options.shrink, box, *words)
        simulate(options, "refs.star", references, box, "--no-ctf", "--no-noise", "--max-shift", 0)
        report = ours(
            options,
            "align",
            "p.star",
            "--references",
            "refs.mrcs",
            "--max-shift",
            shift,
            "-o",
            "a.star",
        )
        found = particles.read_star(Path("a.star"))["particles"]["rlnClassNumber"]
        # With one seed, particle i has the view of reference i.
        if (found != np.arange(len(found)) + 1)[:references].mean() > 0.1:
            sys.exit("the classes are wrong")
        search, rates = report["search"], report["rates"]
        rings = search["radii"][1] - search["radii"][0] + 1
        # Each correlation is written and read twice; each image crosses the link once.
        work = f"{rates['particles_per_second'] * 4 * box**2 / 1e9:.0f} GB/s uploaded"
        if shift:
            correlations = rates["pairs_per_second"] * search["shifts"] * search["angles"]
            flops, moved = correlations * 4 * rings / 1e12, correlations * 16 / 1e12
            work = f"{flops:.1f} TFLOP/s, {moved:.2f} TB/s"
        name = f"{count // options.shrink} of box {box}, {references} references, ±{shift} px"
        row(
            name,
            f"{rates['particles_per_second']:,.0f}",
            f"{rates['pairs_per_second']:,.0f}",
            work,
            f"{report['wall']:.2f} s",
        )


def measure_accuracy(options):
    ribosome, count, here = options.ribosome.resolve(), 2000 // options.shrink, Path()
    if not (shutil.which("relion_project") and ribosome.exists()):
        print("relion_project or the ribosome is not here: skipped", file=sys.stderr)
        return
    views = particles.random_table(8, 5.0, 0, ctf=False, seed=4) | {"rlnAnglePsi": np.zeros(8)}
    particles.relion_images(here, ribosome, views, 5.0)
    Path("r.mrcs").rename("refs.mrcs")
    classes, flat = np.arange(count) % 8, particles.random_table(count, 5.0, 5, ctf=False)
    flat |= {name: views[name][classes] for name in ("rlnAngleRot", "rlnAngleTilt")}
    poses = particles.random_table(count, 5.0, 5)

    def aligned(table, snr, *words):
        star = particles.relion_images(here, ribosome, table, 5.0, snr)
        ours(options, "align", star, *words, "-o", "a.star", repeats=1)
        return particles.read_star(Path("a.star"))["particles"]

    row("SNR", "2D: right class, within 3° and 1 px", "Map: within 10°", "Map: median error")
    row(*["---"] * 4)
    for snr in (0.1, 0.05, 0.02, 0.01):
        table = aligned(flat, snr, "--references", "refs.mrcs")
        turn = np.abs((table["rlnAnglePsi"] - flat["rlnAnglePsi"] + 180) % 360 - 180)
        shift = np.hypot(*(table[name] - flat[name] for name in particles.ORIGINS)) / 5
        right = (table["rlnClassNumber"] == classes + 1) & (turn < 3) & (shift < 1)
        errors = angle_errors(aligned(poses, snr, "--map", ribosome), poses)
        row(snr, f"{right.mean():.1%}", f"{(errors < 10).mean():.1%}", f"{np.median(errors):.1f}°")


def main():
    sections = {"maps": measure_maps, "search": measure_search, "accuracy": measure_accuracy}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(sections)}; all by default")
    parser.add_argument("--shrink", type=int, default=1, help="divides the number of particles")
    parser.add_argument("--folder", default="/dev/shm")
    parser.add_argument("--program", default=ROOT / "build/recon_mpi")
    parser.add_argument(
        "--ribosome", type=Path, default=ROOT.parent / "shared/data/particles/ribosome64.mrc"
    )
    options = parser.parse_args()
    if set(options.sections) - set(sections):
        parser.error(f"the sections are {', '.join(sections)}")
    options.program = Path(
        shutil.which(options.program) or parser.error("build the program first")
    ).resolve()
    options.ribosome = options.ribosome.resolve()
    for name in ("ALLOW_RUN_AS_ROOT", "ALLOW_RUN_AS_ROOT_CONFIRM", "MCA_rmaps_base_oversubscribe"):
        os.environ.setdefault(f"OMPI_{name}", "1")
    with tempfile.TemporaryDirectory(dir=Path(options.folder).resolve()) as folder:
        os.chdir(folder)
        for section in options.sections or sections:
            sections[section](options)
            print()


if __name__ == "__main__":
    main()
