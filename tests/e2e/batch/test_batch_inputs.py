"""A batch compares an output's record with the files that a run would read now."""

import json
import os
import shutil

import h5py
import numpy as np
import pytest
from PIL import Image
from scans import Blobs
from test_batch import batch, summary
from test_batch_guards import center_of

FLATS = "::/exchange/data_white"


def particles(program, name, *options):
    (program.folder / name).parent.mkdir(exist_ok=True)
    program.run("phantom", name, "--particles", 40, "--box", 16, *options)


def master(folder, center):
    """Such files are alike in every byte and time; only the frames behind them differ."""
    folder.mkdir()
    Blobs(64, 4, center=center).write(folder / "raw.dat")
    with h5py.File(folder / "m.h5", "w") as file:
        file["exchange"] = h5py.ExternalLink("raw.dat", "/exchange")
    for path in folder.iterdir():
        os.utime(path, (9, 9))


def as_by_earlier_version(out):
    """Leaves the records and entries with the fields that 0.1.1 wrote."""

    def strip(recorded):
        for other in recorded.get("other_files", []):
            del other["sample"]
        return recorded

    for path in out.glob(".batch/*.json"):
        entry = json.loads(path.read_text())
        del entry["version"], entry["route"]
        path.write_text(json.dumps(entry | {"input": strip(entry["input"])}))
    for path in out.glob("*.h5"):
        with h5py.File(path, "a") as file:
            recorded = strip(json.loads(file.pop("process/input")[()]))
            del file["process/version"]
            file["process/input"], file["process/version"] = json.dumps(recorded), "0.1.1"


@pytest.mark.parametrize("is_old", [False, True])
def test_a_link_that_was_turned(program, scan, is_old):
    link = program.folder / "angles"
    for shift in 0, 20:
        np.savetxt(program.folder / f"list{shift}", Blobs(64).angles + shift)
    os.utime(program.folder / "list0", (9, 9))
    link.symlink_to("list0")
    arguments = (scan.name, "--angles", link.name)
    batch(program, *arguments)
    if is_old:
        as_by_earlier_version(program.folder / "out")
    assert "1 done before" in batch(program, *arguments).stderr
    link.unlink()
    link.symlink_to("list20")
    assert "is out of date" in batch(program, *arguments, status=1).stderr
    assert "1 done, " in batch(program, *arguments, "--overwrite").stderr


def test_a_folder_of_flats_that_gains_a_file(program, scan):
    with h5py.File(scan) as file:
        flat = Image.fromarray(file["exchange/data_white"][0].astype("f4"))
    (program.folder / "flats").mkdir()
    flat.save(program.folder / "flats/0.tif")
    batch(program, scan.name, "--flats", "flats")
    flat.save(program.folder / "flats/1.tif")
    assert "from 2 to 3" in batch(program, scan.name, "--flats", "flats", status=1).stderr


def test_a_moved_archive_is_still_compared(program):
    particles(program, "mon/p.star")
    particles(program, "other.star", "--snr", 5)
    batch(program, "mon")
    (program.folder / "mon").rename(program.folder / "archive")
    assert "1 done before" in batch(program, "archive").stderr
    shutil.copy(program.folder / "other.mrcs", program.folder / "archive/p.mrcs")
    assert "archive/p.mrcs has changed;" in batch(program, "archive", status=1).stderr


def test_a_like_master_over_other_frames_is_another_input(program):
    master(program.folder / "mon", 30.0)
    master(program.folder / "tue", 33.0)
    shutil.copy2(program.folder / "mon/m.h5", program.folder / "tue")
    batch(program, "mon")
    (program.folder / "mon").rename(program.folder / "away")
    assert "another input" in batch(program, "tue", "--overwrite", status=1).stderr
    assert center_of(program.folder / "out/m_rec.h5") == 30
    assert "1 done before" in batch(program, "away").stderr


@pytest.mark.parametrize("is_old", [False, True])
def test_a_plain_copy_of_particles_can_be_redone(program, is_old):
    particles(program, "in/p.star")
    batch(program, "in")
    if is_old:
        as_by_earlier_version(program.folder / "out")
    for path in (program.folder / "in").rename(program.folder / "copy").iterdir():
        os.utime(path, (9, 9))
    assert "only its time" in batch(program, "copy", status=1).stderr
    assert "1 done, " in batch(program, "copy", "--overwrite").stderr


@pytest.mark.parametrize("is_old", [False, True])
def test_a_project_that_moved_without_its_raw_data(program, scan, is_old):
    (program.folder / "a/in").mkdir(parents=True)
    scan = scan.rename(program.folder / "a/in/s.h5")
    program.run("batch", "a/in/s.h5", "-o", "a/out", "--backend", program.backend)
    scan.unlink()
    if is_old:
        as_by_earlier_version(program.folder / "a/out")
    (program.folder / "a").rename(program.folder / "b")
    command = ("batch", "-o", "b/out", "--backend", program.backend)
    assert "another input" in program.run(*command, "b/tue/s.h5", status=1).stderr
    assert "1 done before" in program.run(*command, "b/in/s.h5").stderr


def test_a_file_may_be_spelt_from_another_folder(program, scan):
    for day in "mon", "tue":
        (program.folder / day).mkdir()
        shutil.copy(scan, program.folder / day / "flat.h5")
    os.utime(program.folder / "tue/flat.h5", (9, 9))
    batch(program, scan.name, "--flats", f"mon/flat.h5{FLATS}")
    again = batch(program, scan.name, "--flats", f"{program.folder}/mon/flat.h5{FLATS}")
    assert "1 done before" in again.stderr
    other = batch(program, scan.name, "--flats", f"tue/flat.h5{FLATS}", status=1)
    assert "tue/flat.h5 has changed" in other.stderr
    batch(program, scan.name, "--flats", f"nowhere/flat.h5{FLATS}", status=1)


def test_outputs_of_an_earlier_version_are_counted(program, scan):
    particles(program, "p.star")
    arguments = (scan.name, "p.star", "--format", "mrc")
    batch(program, *arguments)
    assert "earlier version" not in batch(program, *arguments).stderr
    as_by_earlier_version(program.folder / "out")
    for more in ("--dry-run",), ():
        said = batch(program, *arguments, *more, ranks=2).stderr
        assert said.count("2 outputs found done were made by an earlier version") == 1
    assert summary(program)[scan.name]["version"] == "0.1.1"
    (program.folder / "out/p_rec.mrc").unlink()
    assert "1 output found done was" in batch(program, *arguments).stderr


def test_a_ring_scanners_file_is_done_once(program):
    program.run("phantom", "ring.h5", "--scanner")
    assert "1 done, " in batch(program, "ring.h5").stderr
    assert "1 done before" in batch(program, "ring.h5").stderr
