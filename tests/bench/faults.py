#!/usr/bin/env python3
"""How many wrong geometries the check catches, and how many of its alarms are false."""

import argparse
import json
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import limits
from harness import run

sys.path.append(str(Path(__file__).resolve().parents[1] / "e2e"))
from spoilt import FAULTS, FLAWS, KINDS, simulate

# The check's thresholds were chosen on lower seeds.
FIRST_SEED = 100_000


def case_of(seed):
    """Every other scan is sound. All have one of the detector's flaws, or none."""
    number = seed // 2
    flaw = FLAWS[number % len(FLAWS)]
    if seed % 2 == 0:
        return KINDS[number % len(KINDS)], flaw, None
    fault = list(FAULTS)[number % len(FAULTS)]
    kinds = FAULTS[fault][0]
    return kinds[number // len(FAULTS) % len(kinds)], flaw, fault


def check_of(program, seed):
    """The centre is left to the program in half of the scans, unless it is the fault."""
    kind, flaw, fault = case_of(seed)
    scan = simulate(seed, kind, flaw, fault)
    center = ["--center", scan.stated.center] if fault == "centre" or seed % 28 < 14 else []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        quick = ("--backend", "cpu", "--threads", 1, "--no-sync", "--no-preview", "--rows", "0:1")
        run([program, *scan.write(folder), *center, *quick, "--report", "r.json"], cwd=folder)
        return json.loads((folder / "r.json").read_text())["check"]


def survey(program, seeds):
    """For each fault, and None, a count of the verdicts and of the right advice."""
    counts = {fault: Counter() for fault in (None, *FAULTS)}
    with ProcessPoolExecutor(limits.CORES) as pool:
        for seed, check in zip(seeds, pool.map(partial(check_of, program), seeds), strict=True):
            fault = case_of(seed)[2]
            is_doubtful = check["verdict"] == "doubtful"
            counts[fault].update(["all", check["verdict"]])
            if fault and is_doubtful:
                counts[fault]["named"] += FAULTS[fault][1] in check["findings"][0]
            if is_doubtful != bool(fault):
                print(seed, *case_of(seed), check, file=sys.stderr)
    return counts


def in_words(counts):
    sound, spoilt = counts[None], sum((counts[fault] for fault in FAULTS), Counter())
    return (
        f"{spoilt['doubtful']} of {spoilt['all']} faults caught, {spoilt['named']} by name; "
        f"{sound['doubtful']} false alarms in {sound['all']} sound scans, "
        f"of which {sound['fits']} fit"
    )


def checking(bench):
    """What the check finds."""
    bench.add("the check, on simulated faults")
    scans = max(14, 720 * bench.size**2 // 2048**2)
    bench.note(in_words(survey(bench.options.program, range(FIRST_SEED, FIRST_SEED + scans))))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--first-seed", type=int, default=FIRST_SEED)
    parser.add_argument("--scans", type=int, default=720)
    options = parser.parse_args()
    found = survey(
        options.program.resolve(), range(options.first_seed, options.first_seed + options.scans)
    )
    for fault, count in found.items():
        print(f"{fault or 'sound':14}", dict(count))
    print(in_words(found))
