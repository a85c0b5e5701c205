"""Jobs on particles keep within --memory, or are refused with a size that would do.

These run on the CPU, where every plan counts against --memory."""

import json
import re

import numpy as np
import pytest

from particles import make_map, read_star, write_mrc

MEBIBYTE = 1 << 20
COMMON = ("--backend", "cpu", "--threads", 2, "--no-sync", "--no-preview", "--overwrite")


def phantom(program, name, count, box):
    program.run("phantom", name, "--particles", count, "--box", box, "--no-sync")


def peak(program, *arguments):
    """A process starts with the peak of its parent, so a small one stands in between."""
    program.run(*arguments, *COMMON, "--report", "report.json", before=("timeout", 100))
    return json.loads((program.folder / "report.json").read_text())["peak_memory_bytes"]


def own_memory(program):
    """What the program takes with next to no buffers, and 10 MiB for the rounding to huge pages."""
    phantom(program, "tiny.h5", 8, 16)
    return peak(program, "tiny.h5", "-o", "tiny.mrc") + 10 * MEBIBYTE


def least_memory(program, *arguments, saying):
    """In MiB: what a refusal asks for."""
    small = (*arguments, *COMMON, "--memory", "1M")
    program.refuses(*small, saying=[saying, "raise --memory"], status=1)
    megabytes = re.search(r"needs ([0-9.]+) MB", program.run(*small, status=1).stderr)[1]
    return int((float(megabytes) + 0.1) * 1e6 / MEBIBYTE) + 1


@pytest.mark.parametrize(("step", "larger"), [(4.5, "this search"), (10, "a box of 64")])
@pytest.mark.slow(cases=1)
def test_the_search_and_the_map_take_turns_in_the_memory(program, step, larger):
    phantom(program, "p.star", 8, 64)
    job = ("align", "p.star", "--map", "p_truth.mrc", "-o", "out.star", "--iterations", 2)
    job += ("--angular-step", step, "--max-shift", 1)
    least = least_memory(program, *job, saying=larger)
    assert peak(program, *job, "--memory", f"{least}M") < least * MEBIBYTE + own_memory(program)


def test_references_count_with_their_copies(program):
    phantom(program, "p.star", 8, 64)
    references = np.random.default_rng(0).normal(size=(1500, 64, 64))
    write_mrc(program.folder / "references.mrcs", references)
    job = ("align", "p.star", "--references", "references.mrcs", "-o", "out.star", "--max-shift", 1)
    least = least_memory(program, *job, saying="this search")
    assert peak(program, *job, "--memory", f"{least}M") < least * MEBIBYTE + own_memory(program)
    assert len(read_star(program.folder / "out.star")["particles"]["rlnAnglePsi"]) == 8
    assert (
        "allows the global search only"
        in program.run(*job, *COMMON, "--memory", f"{least}M").stderr
    )


def test_a_map_takes_smaller_batches_before_it_is_refused(program):
    phantom(program, "p.h5", 1000, 64)
    job = ("p.h5", "-o", "out.h5")
    least = least_memory(program, *job, saying="a box of 64")
    assert peak(program, *job, "--memory", f"{least}M") < least * MEBIBYTE + own_memory(program)
    tight, *_ = make_map(program, "p.h5", "--backend", "cpu", "--memory", f"{least}M")
    roomy, *_ = make_map(program, "p.h5", "--backend", "cpu")
    np.testing.assert_allclose(tight, roomy, atol=1e-6 * roomy.max())


@pytest.mark.slow(cases=0)
def test_the_table_counts(program):
    phantom(program, "p.star", 60_000, 16)
    job = ("p.star", "-o", "out.h5")
    least = least_memory(program, *job, saying="a box of 16")
    assert least * MEBIBYTE > (program.folder / "p.star").stat().st_size
    assert peak(program, *job, "--memory", f"{least}M") < least * MEBIBYTE + own_memory(program)
