"""Any number of ranks, threads and batches gives the same volume."""

import os
import subprocess

import numpy as np
import pytest
from conftest import has_open_mpi
from scans import Blobs, error

CORES = sorted(os.sched_getaffinity(0))


@pytest.mark.parametrize("ranks", [1, 2, 3, 8])
@pytest.mark.parametrize("io", ["independent", "collective"])
def test_rank_counts_agree(program, ranks, io):
    scan = Blobs(65, 37).write(program.folder / "scan.h5", dtype="u2")
    alone = program.reconstruct(scan)
    together = program.reconstruct(scan, "--io", io, ranks=ranks)
    assert error(together.volume, alone.volume) < 1e-5
    assert together.report["settings"]["io"] == io
    rows = [device["rows"] for device in together.report["devices"]]
    assert [start for start, _ in rows] == [0] + [stop for _, stop in rows[:-1]]
    assert rows[-1][1] == 37
    assert together.log.count("wrote out.h5") == 1


@pytest.mark.parametrize("options", [("--io", "collective"), ("--layout", "parts"), ()])
def test_spare_ranks_idle(program, options):
    scan = Blobs(48, 3).write(program.folder / "scan.h5")
    result = program.reconstruct(scan, *options, ranks=5)
    assert error(result.volume, program.reconstruct(scan).volume) < 1e-5
    backends = [device["backend"] for device in result.report["devices"]]
    assert backends == [program.backend] * 2 + ["idle"] * 3


@pytest.mark.parametrize("rows", ["0:1", "3:6", "5:", ":2"])
def test_rows_give_the_same_slices(program, scan, rows):
    chosen = slice(*(int(end) if end else None for end in rows.split(":")))
    whole = program.reconstruct(scan).volume
    assert error(program.reconstruct(scan, "--rows", rows).volume, whole[chosen]) < 1e-5


def test_volume_larger_than_memory(program):
    program.run("phantom", "p.h5", "--shape", "64,700,256")
    free = program.reconstruct("p.h5")
    tight = program.reconstruct("p.h5", "--memory", "8M")
    assert error(tight.volume, free.volume) < 1e-5
    if program.backend == "cpu":
        assert tight.report["devices"][0]["batch"] < free.report["devices"][0]["batch"]


def test_threads_do_not_change_a_bit(program, scan):
    one, five = (program.reconstruct(scan, "--threads", count).volume for count in (1, 5))
    assert np.array_equal(one, five)


def cores_under(program, scan, *launcher):
    if len(CORES) < 2:
        pytest.skip("needs two cores")
    text = program.reconstruct(scan, before=launcher).report["devices"][0]["cores"]
    spans = [[int(end) for end in span.split("-")] for span in text.split(",")]
    return [core for span in spans for core in range(span[0], span[-1] + 1)]


def test_default_binding_is_widened(program, scan):
    assert cores_under(program, scan, "mpirun", "-n", 1) == CORES


def test_binding_that_was_asked_for_stays(program, scan):
    launcher = ["mpirun", "-n", "1", "--bind-to", "hwthread"]
    assert len(cores_under(program, scan, *launcher)) == 1


def test_cores_outside_the_job_are_never_used(program, scan):
    assert cores_under(program, scan, "taskset", "-c", CORES[-1], "mpirun", "-n", 1) == CORES[-1:]


def test_allotted_gpu_that_cannot_be_used_is_an_error(program, scan):
    if "CPU only" in program.run("--version").stdout:
        pytest.skip("built without CUDA")
    allotted = {"CUDA_VISIBLE_DEVICES": "99"}
    program.refuses(
        scan, saying=["was given a GPU", "--backend cpu"], status=1, env=allotted, ranks=2
    )
    assert program.reconstruct(scan, "--backend", "cpu", env=allotted).report["backend"] == "cpu"


def test_build_without_cuda_warns_of_an_allotted_gpu(program, scan):
    if "CPU only" not in program.run("--version").stdout:
        pytest.skip("built with CUDA")
    allotted = {"CUDA_VISIBLE_DEVICES": "0", "SLURM_JOB_GPUS": "0"}
    result = program.reconstruct(scan, "--backend", "auto", "--quiet", env=allotted, ranks=2)
    assert result.log.count("warning: this job was given a GPU") == 1
    assert "built without CUDA" in result.log
    assert "was given a GPU" in result.report["warnings"][0]
    assert "GPU" not in program.reconstruct(scan, "--backend", "cpu", env=allotted).log


def first_task_of_another_mpi(count):
    """What the launcher of the MPI that is not ours tells its first task."""
    if has_open_mpi():
        return {"PMI_SIZE": str(count), "PMI_RANK": "0", "MPI_LOCALNRANKS": str(count)}
    pmix = {"PMIX_NAMESPACE": "1", "PMIX_RANK": "0", "PMIX_VERSION": "4.2.2"}
    return {"OMPI_COMM_WORLD_SIZE": str(count), "OMPI_COMM_WORLD_RANK": "0", **pmix}


def test_tasks_of_another_mpi_are_refused(program, scan):
    saying = ["started 3 tasks that cannot find each other", "use the mpirun of that MPI"]
    program.refuses(scan, saying=saying, env=first_task_of_another_mpi(3))
    assert "warning" not in program.reconstruct(scan, env=first_task_of_another_mpi(1)).log


def test_script_under_another_mpi_may_run_a_job_in_each_task(program, scan):
    script = ["sh", "-c", '"$@"; exit', "sh"]
    result = program.reconstruct(scan, before=script, env=first_task_of_another_mpi(3))
    assert result.log.count("warning: this is one of 3 tasks") == 1


def test_without_a_gpu_the_cpu_is_used_and_named(program, scan):
    hidden = {"CUDA_VISIBLE_DEVICES": ""}
    assert "back end: CPU" in program.reconstruct(scan, "--backend", "auto", env=hidden).log
    program.refuses(scan, "--backend", "gpu", saying="no GPU", status=1, env=hidden)


def test_one_rank_failing_ends_all(program, scan):
    good = program.command(scan, "--backend", "cpu")
    command = ["mpirun", "-n", "2", *good, ":", "-n", "1", "env", "RECON_MPI_ISA=none", *good]
    done = subprocess.run(
        command, cwd=program.folder, capture_output=True, text=True, timeout=60, check=False
    )
    assert done.returncode == 2
    assert done.stderr.count("recon_mpi: error: RECON_MPI_ISA") == 1
    assert [path.name for path in program.folder.iterdir()] == ["scan.h5"]
