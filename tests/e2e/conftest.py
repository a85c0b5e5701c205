"""Runs the program as a user does. `--backend` chooses the back end that the whole suite tests."""

import importlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
import pytest
from scans import Blobs

ROOT = Path(__file__).resolve().parents[2]
# What CTest takes for a skipped test.
EXIT_SKIPPED = 77
MPI_ENVIRONMENT = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    # Threads that spin take the cores from the tests that run beside them.
    "OMP_WAIT_POLICY": "passive",
    # UCX otherwise spends 0.4 s of each start on hooks that only a network needs.
    "UCX_MEM_EVENTS": "no",
    # mpirun otherwise lists the PCI devices, GPUs and X displays, which is a quarter of a tiny run.
    "HWLOC_COMPONENTS": "-gl,-opencl,-pci,-linuxio",
    "HWLOC_PLUGINS_BLACKLIST": "hwloc_gl,hwloc_opencl,hwloc_pci,hwloc_xml_libxml",
}


def pytest_addoption(parser):
    parser.addoption("--program", default=str(ROOT / "build/recon_mpi"))
    parser.addoption("--backend", default="cpu", choices=["cpu", "gpu"])
    parser.addoption("--kills", type=int, default=6)
    parser.addoption("--public-data", default=str(ROOT.parent / "shared/data"))
    parser.addoption("--slow", action="store_true", help="run every case of the slow tests")


def pytest_configure(config):
    config.addinivalue_line("markers", "slow(cases): without --slow, only so many cases run")


def pytest_collection_modifyitems(config, items):
    seen = Counter()
    for item in items:
        mark = item.get_closest_marker("slow")
        if mark and not config.getoption("slow"):
            seen[item.function] += 1
            if seen[item.function] > mark.kwargs["cases"]:
                item.add_marker(pytest.mark.skip(reason="it is slow; give --slow"))


def has_open_mpi():
    """Whether the mpirun on the PATH, which must be the program's own, is Open MPI's."""
    return "open-mpi" in subprocess.getoutput("mpirun --version")


@dataclass
class Result:
    volume: np.ndarray
    attributes: dict
    report: dict
    log: str


@dataclass
class Program:
    path: str
    backend: str
    folder: Path

    def command(self, *arguments, ranks=None, before=()):
        launcher = ["mpirun", "-n", ranks] if ranks else []
        return [str(word) for word in (*before, *launcher, self.path, *arguments)]

    def run(self, *arguments, ranks=None, before=(), env=None, status=0):
        """A hang fails the test by its timeout."""
        done = subprocess.run(
            self.command(*arguments, ranks=ranks, before=before),
            cwd=self.folder,
            env={**os.environ, **(env or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=120,
            check=False,
        )
        assert done.returncode == status, done.stderr
        return done

    def reconstruct(self, scan, *options, output="out.h5", **how):
        backend = () if "--backend" in options else ("--backend", self.backend)
        common = ("-o", output, "--overwrite", "--no-sync", "--report", "report.json")
        done = self.run(scan, *common, *backend, *options, **how)
        assert done.stdout == ""
        report = json.loads((self.folder / "report.json").read_text())
        with h5py.File(self.folder / output) as file:
            data = file["exchange/data"]
            return Result(data[...], dict(data.attrs), report, done.stderr)

    def refuses(self, *arguments, saying, status=2, **how):
        """One message that holds all of `saying`, and nothing left behind."""
        files = set(self.folder.rglob("*"))
        done = self.run(*arguments, status=status, **how)
        messages = [line for line in done.stderr.splitlines() if "recon_mpi: error:" in line]
        assert len(messages) == 1, done.stderr
        for words in [saying] if isinstance(saying, str) else saying:
            assert words in messages[0]
        assert set(self.folder.rglob("*")) == files


def find_program(config):
    return str(Path(shutil.which(config.getoption("program"))).resolve())


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart(session):
    """Skips the whole GPU suite where there is no GPU. One that does not work fails the suite."""
    os.environ.update(MPI_ENVIRONMENT)
    is_worker = hasattr(session.config, "workerinput")
    if is_worker or session.config.getoption("backend") != "gpu":
        return
    with tempfile.TemporaryDirectory() as folder:
        probe = Program(find_program(session.config), "auto", Path(folder))
        report = probe.reconstruct(Blobs(32, 2).write(probe.folder / "scan.h5")).report
    if report["backend"] != "gpu":
        pytest.exit("there is no GPU", returncode=EXIT_SKIPPED)


@pytest.fixture(scope="session")
def program_path(pytestconfig):
    return find_program(pytestconfig)


@pytest.fixture
def program(program_path, pytestconfig, tmp_path):
    return Program(program_path, pytestconfig.getoption("backend"), tmp_path)


@pytest.fixture(scope="session")
def recon_mpi(program_path):
    """The Python package, which the build puts beside the program."""
    folder = Path(program_path).with_name("python")
    if not (folder / "recon_mpi/librecon.so").exists():
        pytest.skip("the Python package is not beside the program")
    sys.path.insert(0, str(folder))
    return importlib.import_module("recon_mpi")


@pytest.fixture
def backend(pytestconfig):
    return pytestconfig.getoption("backend")


@pytest.fixture
def scan(tmp_path):
    """A small, clean scan; its axis is at Blobs' default, column 32.8."""
    return Blobs(64, 7).write(tmp_path / "scan.h5", dtype="u2")


@pytest.fixture
def public(pytestconfig):
    folder = Path(pytestconfig.getoption("public_data")).resolve() / "tomo"
    if not folder.is_dir():
        pytest.skip("the public test data are not here")
    return folder


@pytest.fixture
def small_disk(tmp_path):
    """Gives the words that run a command with a file system of a few bytes on the folder `disk`.

    Whatever the command leaves there is listed on standard output.
    """
    (tmp_path / "disk").mkdir()

    def words(size):
        script = 'mount -t tmpfs -o size="$0" none disk && "$@"; code=$?; ls -A disk; exit $code'
        return ["unshare", "--map-root-user", "--mount", "sh", "-c", script, size]

    if subprocess.run([*words("1m"), "true"], cwd=tmp_path, check=False).returncode != 0:
        pytest.skip("cannot mount a file system in a namespace")
    return words
