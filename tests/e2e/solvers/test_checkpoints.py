"""A solver of coupled slices that is stopped or killed goes on from its checkpoint."""

import re
import signal
import time

import pytest
from killing import read_volume, start
from orbits import Balls, Orbit, turn
from scans import error

ORBIT = Orbit(rows=12, columns=24, angles=turn(24), source_axis=1000, source_detector=2500)


class Job:
    def __init__(self, program, algorithm="tv"):
        self.program, self.output = program, program.folder / "out.h5"
        self.saved = program.folder / "out.h5.checkpoint/recon_mpi-solver"
        scan = Balls.scattered(ORBIT.voxel, 3, 2, count=2).write(program.folder / "scan.h5", ORBIT)
        self.iterations = 2000 if program.backend == "gpu" else 60
        self.words = [
            *(scan, *ORBIT.options(program.folder), "--center", ORBIT.center, "--no-preview"),
            *("--backend", program.backend, "--threads", 1, "--no-sync", "--overwrite"),
            *("--algorithm", algorithm, "--iterations", self.iterations, "-o", self.output),
        ]

    def begin(self, *options):
        """Returns once it has done an iteration."""
        process = start(self.program, [*self.words, *options], None)
        assert any(": iteration " in line for line in process.stderr)
        return process

    def stop(self, *options):
        process = self.begin(*options)
        process.send_signal(signal.SIGUSR1)
        process.communicate(timeout=120)
        assert process.returncode == 75 and self.saved.exists() and not self.output.exists()

    def finish(self, *options, **how):
        log = self.program.run(*self.words, *options, **how).stderr
        assert not list(self.program.folder.glob("out.h5.*"))
        volume = read_volume(self.output)
        self.output.unlink()
        return volume, log

    def resumed_at(self, log):
        found = re.search(r"resuming from the checkpoint .*, after (\d+) iteration", log)
        return int(found[1]) if found else 0


@pytest.mark.parametrize(("algorithm", "options"), [("cgls", ()), ("sirt", ("--dtype", "uint16"))])
def test_stopped_run_goes_on(program, algorithm, options):
    job = Job(program, algorithm)
    expected, _ = job.finish(*options)
    job.stop(*options)
    volume, log = job.finish(*options)
    assert 0 < job.resumed_at(log) < job.iterations
    assert (volume == expected).all()


def test_killed_run_goes_on_with_other_ranks(program):
    job = Job(program)
    expected, _ = job.finish()
    process = job.begin()
    # To the program, the pause is an iteration that took long enough to be worth saving.
    process.send_signal(signal.SIGSTOP)
    time.sleep(1.1)
    process.send_signal(signal.SIGCONT)
    while not job.saved.exists() and process.poll() is None:
        time.sleep(0.001)
    process.kill()
    process.communicate(timeout=120)
    volume, log = job.finish(ranks=2)
    assert job.resumed_at(log) > 0
    assert error(volume, expected) < 1e-4


@pytest.mark.parametrize("place", [40, -40], ids=["head", "values"])
def test_damaged_checkpoint_is_ignored(program, place):
    job = Job(program, "sirt")
    expected, _ = job.finish()
    job.stop()
    contents = bytearray(job.saved.read_bytes())
    contents[place] ^= 1
    job.saved.write_bytes(contents)
    volume, log = job.finish()
    assert "is damaged" in log and job.resumed_at(log) == 0
    assert (volume == expected).all()


def test_checkpoint_of_other_settings_is_not_used(program):
    job = Job(program, "sirt")
    job.stop("--no-positive")
    _, log = job.finish()
    assert "starting afresh" in log and job.resumed_at(log) == 0
