"""The scripts in jobs/, under a real Slurm."""

import csv
import json
import re

import h5py
import numpy as np
import pytest
from conftest import ROOT, has_open_mpi
from scans import Blobs
from slurm import CannotStart, running_slurm, wait_for

# Notes what each task is given, and ends with the status that a file holds for it.
RECORDER = """#!/bin/sh
echo "$SLURM_ARRAY_TASK_ID;$CUDA_VISIBLE_DEVICES;$*" >>calls
exit "$(cat "status$SLURM_ARRAY_TASK_ID" 2>/dev/null || echo 0)"
"""


@pytest.fixture(scope="module")
def slurm(pytestconfig):
    if pytestconfig.getoption("backend") == "gpu":
        pytest.skip("Slurm is tested with the CPU back end")
    try:
        with running_slurm() as running:
            yield running
    except CannotStart as reason:
        pytest.skip(f"Slurm cannot start: {reason}")


@pytest.fixture
def submit(slurm, program):
    def submit(script, *arguments, options=(), env=None):
        words = ("--nodes=1", "--output=log%a", *options, ROOT / "jobs" / script, *arguments)
        plugin = {} if has_open_mpi() else {"SLURM_MPI_TYPE": "pmi2"}
        return slurm.submit(
            *words, cwd=program.folder, env={"RECON_MPI": program.path, **plugin, **(env or {})}
        )

    return submit


@pytest.fixture
def recorder(tmp_path):
    path = tmp_path / "a recorder"
    path.write_text(RECORDER)
    path.chmod(0o755)
    return {"RECON_MPI": str(path)}


def calls_in(folder):
    return sorted(line.split(";") for line in (folder / "calls").read_text().splitlines())


def log_in(folder):
    return "".join(path.read_text() for path in sorted(folder.glob("log*")))


def volume_in(path):
    with h5py.File(path) as file:
        return file["exchange/data"][...]


def exit_codes(jobs):
    return [int(job["ExitCode"].split(":")[0]) for job in jobs]


def test_scan(slurm, submit, program, scan):
    scan = scan.rename(scan.with_name("it's $a *.h5"))
    options = ("-o", "my volume.h5", "--filter", "hann", "--report", "r.json", "--backend", "cpu")
    jobs = slurm.wait(submit("scan.sbatch", scan.name, *options))
    assert exit_codes(jobs) == [0], log_in(program.folder)
    assert json.loads((program.folder / "r.json").read_text())["ranks"] == 4
    expected = program.reconstruct(scan, "--filter", "hann").volume
    assert np.allclose(volume_in(program.folder / "my volume.h5"), expected, atol=1e-6)


@pytest.mark.parametrize("script", ["scan.sbatch", "requeue.sbatch"])
def test_a_task_has_one_gpu_and_a_failure_ends_the_job(slurm, submit, recorder, tmp_path, script):
    (tmp_path / "status").write_text("1")
    (job,) = slurm.wait(submit(script, "scan.h5", env=recorder))
    assert (job["JobState"], job["Restarts"]) == ("FAILED", "0")
    assert [gpus for _, gpus, _ in calls_in(tmp_path)] == ["0", "1", "2", "3"]


@pytest.mark.parametrize(
    ("script", "option", "inherited"),
    [
        ("scan.sbatch", "--mem=100G", "SLURM_MEM_PER_CPU"),
        ("requeue.sbatch", "--mem-per-cpu=3G", "SLURM_MEM_PER_NODE"),
        ("array.sbatch", "--mem-per-gpu=20G", "SLURM_MEM_PER_NODE"),
    ],
)
def test_memory_can_be_asked_for_in_any_way(
    slurm, submit, recorder, tmp_path, script, option, inherited
):
    job = submit(script, "scan.h5", options=[option], env={**recorder, inherited: "1000"})
    assert set(exit_codes(slurm.wait(job))) == {0}, log_in(tmp_path)
    assert len(calls_in(tmp_path)) == 4


def test_tasks_that_cannot_find_each_other_are_refused(slurm, program, scan):
    words = ("srun", "--mpi=none", "--ntasks=3", program.path, scan)
    log = slurm.run(*words, cwd=program.folder, check=False)
    assert log.count("recon_mpi: error: srun started 3 tasks without MPI; use srun --mpi=") == 1
    assert [path.name for path in program.folder.iterdir()] == ["scan.h5"]


def test_pmi2_gives_one_job_or_one_error(slurm, program, scan):
    """Which of them depends on how the MPI library was built."""
    words = ("srun", "--mpi=pmi2", "--ntasks=2", program.path, scan, "--report", "r.json")
    log = slurm.run(*words, cwd=program.folder, check=False)
    if (program.folder / "scan_rec.h5").exists():
        assert json.loads((program.folder / "r.json").read_text())["ranks"] == 2
    else:
        assert log.count("recon_mpi: error: srun started 2 tasks with --mpi=pmi2") == 1, log
        assert "use srun --mpi=pmix" in log


def test_requeue_continues(slurm, submit, program):
    """The signal comes from scancel, since Slurm looks at time limits only twice a minute."""
    program.run("phantom", "scan.h5", "--shape", "400,64,400")
    options = ("--algorithm", "direct", "--threads", 1, "--memory", "8M", "--backend", "cpu")
    job = submit("requeue.sbatch", "scan.h5", *options, options=["--ntasks-per-node=2"])
    ledger = program.folder / "scan_rec.h5.ledger"
    at_first = wait_for(lambda: ledger.exists() and ledger.read_bytes())
    wait_for(lambda: ledger.read_bytes() != at_first)
    slurm.run("scancel", "--signal=USR1", job)
    (job,) = slurm.wait(job)
    log = log_in(program.folder)
    assert (job["JobState"], job["Restarts"]) == ("COMPLETED", "1"), log
    assert re.search(r"stopped on request.*resuming \S+ [1-9]\d* of 64 slices", log, re.DOTALL)
    expected = program.reconstruct("scan.h5", "--algorithm", "direct").volume
    assert np.allclose(volume_in(program.folder / "scan_rec.h5"), expected, atol=1e-6)


def test_array_requeues_only_the_job_that_stopped_and_not_for_ever(
    slurm, submit, recorder, tmp_path
):
    # The last job has the number of the whole array.
    (tmp_path / "status9").write_text("75")
    env = {**recorder, "RECON_MPI_REQUEUES": "1"}
    jobs = slurm.wait(submit("array.sbatch", "m.csv", options=["--array=3-9:3"], env=env))
    assert sorted(exit_codes(jobs)) == [0, 0, 75]
    assert [(task, words) for task, _, words in calls_in(tmp_path)] == [
        (str(3 + 3 * shard), f"batch --shard {shard}/3 m.csv") for shard in (0, 1, 2, 2)
    ]
    assert all(gpus.isdigit() for _, gpus, _ in calls_in(tmp_path))


def test_array_with_gaps_is_refused(slurm, submit, recorder, tmp_path):
    jobs = slurm.wait(submit("array.sbatch", "m.csv", options=["--array=0,1,4"], env=recorder))
    assert exit_codes(jobs) == [2, 2, 2]
    assert "must be one range" in log_in(tmp_path)
    assert not (tmp_path / "calls").exists()


def test_array_does_every_scan_of_a_manifest(slurm, submit, program):
    folder = program.folder
    names = [f"scan {number}" for number in range(5)]
    for seed, name in enumerate(names):
        Blobs(48, 3, seed=seed).write(folder / f"{name}.h5")
    (folder / "my list.csv").write_text("input\n" + "".join(f"{name}.h5\n" for name in names))
    arguments = ("my list.csv", "-o", "my volumes", "--backend", "cpu")
    jobs = slurm.wait(submit("array.sbatch", *arguments, options=["--array=1-3"]))
    assert exit_codes(jobs) == [0, 0, 0], log_in(folder)
    with open(folder / "my volumes/summary.csv", encoding="utf-8-sig") as file:
        assert [row["status"] for row in csv.DictReader(file)] == ["done"] * 5
    expected = program.reconstruct("scan 4.h5").volume
    assert np.allclose(volume_in(folder / "my volumes/scan 4_rec.h5"), expected, atol=1e-6)
