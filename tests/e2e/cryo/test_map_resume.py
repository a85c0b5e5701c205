"""A map that is stopped or killed goes on from its checkpoint, on any number of ranks."""

import re
import signal
import time

import numpy as np
import pytest
from killing import start
from scans import error

from particles import make_map, optics_table, random_table, write_mrc, write_star


class Job:
    """Many rows of a few images of noise, in which no row could be lost unseen."""

    def __init__(self, program):
        self.program = program
        self.saved = program.folder / "map.h5.checkpoint/recon_mpi-sums"
        self.count, box = (300_000, 32) if program.backend == "gpu" else (20_000, 16)
        images = np.random.default_rng(1).standard_normal((100, box, box))
        self.stack = write_mrc(program.folder / "p.mrcs", images)
        table = random_table(self.count, 4.0, ctf=False)
        table["rlnImageName"] = [f"{row % 100 + 1}@p.mrcs" for row in range(self.count)]
        self.star = write_star(
            program.folder / "p.star", optics=optics_table(box, 4.0), particles=table
        )
        self.options = ("--threads", 1, "--no-preview")

    def begin(self):
        """Returns once its output is taken, which is before any image is added."""
        words = [self.star, "-o", "map.h5", "--overwrite", "--backend", self.program.backend]
        process = start(self.program, [*words, *self.options], None)
        assert any("particles of" in line for line in process.stderr)
        return process

    def stop(self):
        """A run that is stopped before its first batch has nothing to save."""
        for delay in (0, 0.05, 0.1, 0.2, 0.5):
            process = self.begin()
            time.sleep(delay)
            process.send_signal(signal.SIGUSR1)
            process.communicate(timeout=120)
            assert process.returncode == 75
            if self.saved.exists():
                return
        pytest.fail("no checkpoint was saved")

    def finish(self, *options, **how):
        *maps, report = make_map(self.program, self.star, *self.options, *options, **how)
        assert not list(self.program.folder.glob("map.h5.*"))
        found = re.search(r"resuming from the checkpoint .*: (\d+) of", report["log"])
        return np.array(maps), int(found[1]) if found else 0, report["log"]


def test_stopped_map_goes_on_with_other_ranks_and_a_mask(program):
    job = Job(program)
    expected, _, _ = job.finish()
    job.stop()
    write_mrc(program.folder / "m.mrc", np.ones_like(expected[0]))
    maps, done, _ = job.finish("--mask", "m.mrc", "--sharpen", "auto", ranks=3)
    assert 0 < done < job.count
    assert error(maps, expected) < 1e-4


@pytest.mark.slow(cases=0)
def test_killed_map_goes_on(program):
    job = Job(program)
    expected, _, _ = job.finish()
    process = job.begin()
    # To the program, the pauses are work that took long enough to be worth saving.
    while not job.saved.exists() and process.poll() is None:
        process.send_signal(signal.SIGSTOP)
        time.sleep(0.2)
        process.send_signal(signal.SIGCONT)
        time.sleep(0.005)
    process.kill()
    process.communicate(timeout=120)
    maps, done, _ = job.finish(ranks=2)
    assert done > 0
    assert error(maps, expected) < 1e-4


@pytest.mark.slow(cases=1)
@pytest.mark.parametrize("change", ["another input", "other settings", "is damaged"])
def test_unfit_checkpoint_is_dropped(program, change):
    job = Job(program)
    job.stop()
    if change == "another input":
        job.stack.write_bytes(job.stack.read_bytes()[:-4] + bytes(4))
    if change == "is damaged":
        contents = bytearray(job.saved.read_bytes())
        contents[100_000] ^= 1
        job.saved.write_bytes(contents)
    _, done, log = job.finish(*(["--angpix", 3] if change == "other settings" else []))
    assert done == 0 and "starting afresh" in log and change in log
