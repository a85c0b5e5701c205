"""An alignment that is stopped goes on from its last round, or says that it has saved nothing."""

import json
import re
import signal

import numpy as np
import pytest
from killing import start
from scans import error
from test_align import COARSE, align

from particles import Gaussians, read_mrc, read_star, write_mrc, write_star

TARGETS = {
    "classes": (("--classes", 3, "--max-shift", 2, "--iterations", 12), "out_classes.mrcs"),
    "map": ((*COARSE, "--lowpass", 24, "--iterations", 6), "out_map.mrc"),
}


def stop(program, options, after):
    """The log from the signal on, which is sent at the first line that begins so."""
    words = ["align", "p.star", *options, "-o", "out.star", "--overwrite"]
    process = start(program, [*words, "--backend", program.backend], None)
    assert any(line.startswith(after) for line in process.stderr)
    process.send_signal(signal.SIGUSR1)
    log = process.stderr.read()
    process.communicate(timeout=120)
    assert process.returncode == 75
    return log


def write_set(program, count):
    particles = Gaussians(24, 60)
    write_mrc(program.folder / "map.mrc", particles.truth(), 4.0)
    blocks = read_star(particles.write(program.folder, pixel=4.0))
    count *= 100 if program.backend == "gpu" else 1
    rows = {name: np.resize(column, count) for name, column in blocks["particles"].items()}
    write_star(program.folder / "p.star", optics=blocks["optics"], particles=rows)


@pytest.mark.slow(cases=1)
@pytest.mark.parametrize("target", TARGETS)
def test_stopped_run_continues_from_its_last_round(program, target):
    options, name = TARGETS[target]
    options = (*options, "--threads", 1)
    write_set(program, 600)
    expected, whole = align(program, "p.star", *options)
    images = read_mrc(program.folder / name)
    assert "the same command continues" in stop(program, options, "round 2:")
    saved = program.folder / "out.star.checkpoint/recon_mpi-round"
    kept = saved.read_bytes()

    def again(content, *more, **how):
        saved.parent.mkdir(exist_ok=True)
        saved.write_bytes(content)
        common = ("-o", "out.star", "--overwrite", "--backend", program.backend)
        log = program.run("align", "p.star", *common, *options, *more, **how).stderr
        assert not saved.parent.exists()
        return log, int(re.search(r"^round (\d+):", log, re.MULTILINE)[1])

    # Other ranks add in another order, and the rounds make that difference grow.
    for ranks, degrees, most_error in ((None, 0.01, 0.001), (2, 1, 0.05)):
        log, first = again(kept, "--report", "again.json", ranks=ranks)
        assert first > 2
        assert re.search(f"resuming from the checkpoint .* after round {first - 1}\n", log)
        table = read_star(program.folder / "out.star")["particles"]
        assert np.median(np.abs(table["rlnAnglePsi"] - expected["rlnAnglePsi"])) < degrees
        assert error(read_mrc(program.folder / name), images) < most_error
        report = json.loads((program.folder / "again.json").read_text())
        assert report["resolutions"] == pytest.approx(whole["resolutions"], rel=0.01)
    for content, saying in ((kept, "with other settings"), (b"junk", "is damaged")):
        log, first = again(content, "--iterations", 1)
        assert (saying in log, first) == (True, 1)


def test_one_round_does_not_promise_to_continue(program):
    write_set(program, 6000)
    log = stop(program, COARSE, "search:")
    assert "this run has saved no work" in log
    assert "continues" not in log
