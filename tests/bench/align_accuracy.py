#!/usr/bin/env python3
"""Measures how often alignment is right as the noise grows, on images that relion_project makes,
and prints the tables of share/doc/align.md."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
from harness import run

ROOT = Path(__file__).resolve().parents[2]
sys.path += [str(ROOT / "tests/e2e"), str(ROOT / "tests/e2e/cryo")]
from test_align import angle_errors  # noqa: E402

import particles  # noqa: E402

COUNT = 2000


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def aligned(options, table, snr, *words):
    star = particles.relion_images(Path(), options.ribosome, table, 5.0, snr)
    run([options.program, "align", star, *words, "-o", "a.star", "--overwrite"])
    return particles.read_star(Path("a.star"))["particles"]


def measure_purity(options):
    classes, flat = particles.relion_classes(Path(), options.ribosome, 5.0, 8, COUNT // 2, ctf=True)
    row("SNR", "Purity with `--classes 8`", "With the true references")
    row(*["---"] * 3)
    for snr in (0.05, 0.02):
        ways = (("--classes", 8), ("--references", "refs.mrcs"))
        tables = [aligned(options, flat, snr, *words) for words in ways]
        row(snr, *(f"{particles.purity(table, classes):.3f}" for table in tables))


def measure_accuracy(options):
    classes, flat = particles.relion_classes(Path(), options.ribosome, 5.0, 8, COUNT)
    poses = particles.random_table(COUNT, 5.0, 5)
    row("SNR", "2D: right class, within 3° and 1 px", "Map: within 10°", "Map: median error")
    row(*["---"] * 4)
    for snr in (0.1, 0.05, 0.02, 0.01):
        table = aligned(options, flat, snr, "--references", "refs.mrcs")
        turn = np.abs((table["rlnAnglePsi"] - flat["rlnAnglePsi"] + 180) % 360 - 180)
        shift = np.hypot(*(table[name] - flat[name] for name in particles.ORIGINS)) / 5
        right = (table["rlnClassNumber"] == classes + 1) & (turn < 3) & (shift < 1)
        errors = angle_errors(aligned(options, poses, snr, "--map", options.ribosome), poses)
        row(snr, f"{right.mean():.1%}", f"{(errors < 10).mean():.1%}", f"{np.median(errors):.1f}°")


def resolved(name):
    return Path(name).resolve()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ribosome", type=resolved, help="a map of 64³ voxels of 5 Å")
    parser.add_argument("--program", type=resolved, default=ROOT / "build/recon_mpi")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        measure_accuracy(arguments)
        print()
        measure_purity(arguments)
