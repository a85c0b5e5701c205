"""Files that each release wrote, kept in tests/released, still open whole."""

import json
import subprocess

import h5py
import numpy as np
import pytest
from conftest import ROOT
from scans import error

from particles import read_mrc, read_star

RELEASES = sorted((ROOT / "tests/released").glob("*.tar.xz"))
VOLUMES = ["single.h5", "parts.h5", "integers.h5", "stack.tif", "slices/"]


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def old(request, tmp_path):
    subprocess.run(["tar", "--no-same-owner", "-xf", request.param], cwd=tmp_path, check=True)
    return tmp_path


def dataset(path, name="exchange/data"):
    with h5py.File(path) as file:
        return file[name][...]


@pytest.mark.parametrize("name", [*VOLUMES, "sweep.h5", "ring_rec.h5"])
def test_volumes_verify(program, old, name):
    assert "OK, 4 slices" in program.run("verify", name).stdout


@pytest.mark.parametrize("name", ["single.h5", "stack.tif"])
def test_a_scan_and_a_record_give_the_same_volume_again(program, old, name):
    again = program.reconstruct("scan.h5", "--config", name)
    assert again.report["settings"]["filter"] == "hann"
    assert error(again.volume, dataset(old / "single.h5")) < 1e-4


def test_unfinished_stacks_of_both_kinds_start_afresh_and_a_users_tiff_stays(program, old):
    tifffile = pytest.importorskip("tifffile")
    for leftover in "stack.tif", "again.tif":
        (old / leftover).rename(old / "again.tif.partial")
        program.run("scan.h5", "--filter", "hann", "-o", "again.tif")
        assert error(tifffile.imread(old / "again.tif"), dataset(old / "single.h5")) < 1e-4
    tifffile.imwrite(old / "mine.tif.partial", np.ones((2, 8, 8), "f4"), imagej=True)
    program.refuses("scan.h5", "-o", "mine.tif", saying="did not write")


def test_a_ring_scanners_file_gives_the_same_slices_again(program, old):
    assert error(program.reconstruct("ring.h5").volume, dataset(old / "ring_rec.h5")) < 1e-4


def test_a_batch_is_still_done(program, old):
    before = (old / "batch/scan_rec.h5").read_bytes()
    done = program.run("batch", "scan.h5", "-o", "batch", "--backend", program.backend)
    assert "0 done, 1 done before, 0 failed" in done.stderr
    assert (old / "batch/scan_rec.h5").read_bytes() == before


@pytest.mark.parametrize("name", ["particles.star", "particles.h5"])
def test_particles_give_the_same_map_again(program, old, name):
    assert json.loads(program.run("info", name, "--json").stdout)["count"] == 16
    program.run(name, "-o", "again.mrc", "--backend", program.backend)
    assert error(read_mrc(old / "again.mrc"), read_mrc(old / "map.mrc")) < 1e-3


def test_both_kinds_of_map_serve_as_the_same_reference(program, old):
    def angles(name):
        options = ("--angular-step", 30, "--max-shift", 1, "--backend", program.backend)
        program.run("align", "particles.star", "--map", name, "-o", f"{name}.star", *options)
        return read_star(old / f"{name}.star")["particles"]["rlnAngleTilt"]

    np.testing.assert_allclose(angles("map.h5"), angles("map.mrc"), atol=0.1)
