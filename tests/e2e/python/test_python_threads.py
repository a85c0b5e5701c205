"""The package beside threads, signals and forks."""

import os
import subprocess
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from held_scans import arguments_of, call, frames_in
from scans import Blobs

# Uninterrupted, the call takes minutes. The signal comes from Python, which needs the GIL for it.
INTERRUPTED = """
import os, signal, sys, threading
import numpy as np, recon_mpi

signal.signal(signal.SIGINT, signal.default_int_handler)
scan = np.random.default_rng(1).random((400, 16, 256), "f4")
angles = np.arange(400) * 0.45
how = dict(input_kind="attenuation", center=127.5, backend=sys.argv[1])
plan = recon_mpi.Plan(scan, angles, algorithm="sirt", iterations=10000, roll=3, **how)
out = np.full(plan.shape, np.nan, "f4")
for _ in range(2):
    threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
    try:
        plan(scan, out=out)
    except KeyboardInterrupt:
        print("stopped" if np.isnan(out).any() else "finished")
print(recon_mpi.reconstruct(scan[:, :2], angles, **how).shape)
"""
# One batch, which takes many seconds of one core. CPU time does not grow with the machine's load.
LONG_BATCH = """
import os, signal, threading, time
import numpy as np, recon_mpi

signal.signal(signal.SIGINT, signal.default_int_handler)
angles, ones = np.arange(20000) * 0.018, np.ones((2, 512, 512), "f4")
plan = recon_mpi.ProjectionPlan(ones, angles, algorithm="direct", backend="cpu", threads=1)
threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
began = time.process_time()
try:
    plan(ones)
except KeyboardInterrupt:
    print(time.process_time() - began < 2)
"""
CRAMPED = """
import resource
import numpy as np, recon_mpi

used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**28, resource.RLIM_INFINITY))
try:
    recon_mpi.project(np.ones((2, 32, 32)), range(180), backend="cpu", threads=1024)
except MemoryError as error:
    print("1024 threads" in str(error))
"""
FORKED = """
import multiprocessing
import numpy as np, recon_mpi

def total(_):
    return recon_mpi.project(np.ones((8, 32, 32)), range(180), backend="cpu", threads=2).sum()

def refusal(_):
    try:
        plan(np.ones((2, 8, 8)))
    except ValueError as error:
        return "another process" in str(error)

first = total(0)
plan = recon_mpi.ProjectionPlan(np.ones((2, 8, 8)), range(180), backend="cpu")
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.map(total, [0]) == [first], pool.map(refusal, [0]))
"""


def output_of(recon_mpi, script, *arguments):
    done = subprocess.run(
        [sys.executable, "-B", "-c", script, *arguments],
        env={**os.environ, "PYTHONPATH": str(Path(recon_mpi.__file__).parents[1])},
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def test_ctrl_c_stops_a_call_and_the_gil_is_free(recon_mpi, backend):
    assert output_of(recon_mpi, INTERRUPTED, backend) == ["stopped", "stopped", "(2, 256, 256)"]


def test_ctrl_c_does_not_wait_for_the_cpus_batch(recon_mpi):
    assert output_of(recon_mpi, LONG_BATCH) == ["True"]


def test_no_room_for_threads_is_a_memory_error(recon_mpi):
    assert output_of(recon_mpi, CRAMPED) == ["True"]


def test_a_forked_process_can_call_too(recon_mpi):
    assert output_of(recon_mpi, FORKED) == ["True [True]"]


@pytest.mark.parametrize("share_a_plan", [False, True])
def test_threads_get_their_own_results(recon_mpi, backend, share_a_plan):
    scans = [arguments_of(Blobs(48, 3, seed=seed)) for seed in range(6)]
    how = {"center": 24.8, "backend": backend}
    plan = call(recon_mpi.Plan, **scans[0], **how)

    def volume_of(scan):
        return (
            plan(**frames_in(scan)) if share_a_plan else call(recon_mpi.reconstruct, **scan, **how)
        )

    with ThreadPoolExecutor(3) as pool:
        volumes = list(pool.map(volume_of, scans))
    np.testing.assert_array_equal(
        volumes, [call(recon_mpi.reconstruct, **scan, **how) for scan in scans]
    )


def test_a_plan_keeps_no_arrays_and_leaves_no_thread(recon_mpi, backend):
    before, scan = set(threading.enumerate()), arguments_of()
    plan = call(recon_mpi.Plan, **scan, backend=backend)
    (worker,) = set(threading.enumerate()) - before
    dropped = threading.Event()
    weakref.finalize(scan["projections"], dropped.set)
    plan(**frames_in(scan))
    del scan
    assert dropped.wait(30)
    del plan
    worker.join(30)
    assert not worker.is_alive()
