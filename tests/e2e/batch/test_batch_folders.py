"""Batches over scans whose frames are in files."""

import json
import os
import shutil

import h5py
import numpy as np
from laboratory import nikon, skyscan, waygate
from orbits import turn
from PIL import Image
from test_batch import batch, states, summary


def pictures(folder, pattern, frames):
    folder.mkdir(parents=True, exist_ok=True)
    for number, frame in enumerate(frames):
        Image.fromarray(frame.astype("u2")).save(folder / (pattern % number))


def plain(folder, count=12, below=("", ""), has_angles=True, offset=3):
    """A rod beside the axis. `below` names the folders of the projections and the flats."""
    angles = turn(count, 180)
    away = np.arange(24) - 11.5 - offset * np.cos(np.radians(angles))[:, None, None]
    frames = 50000 * np.exp(-np.exp(-(away**2) / 8)) * np.ones((2, 1))
    pictures(folder / below[0], "p_%04d.tif", frames)
    pictures(folder / below[1], "flat_%d.tif", np.full((3, 2, 24), 50000))
    if has_angles:
        np.savetxt(folder / "angles.txt", angles)
    return folder


def test_scans_are_told_from_all_that_lies_about(program):
    raw = program.folder / "raw"
    nikon(raw / "nikon")
    shutil.copy(raw / "nikon/part 1.xtekct", raw / "nikon/part 1_recon.xtekct")
    pictures(raw / "nikon/part 1_01", "part 1_%04d.tif", np.ones((4, 8, 8)))
    bone = skyscan(raw / "bone")
    pictures(raw / "bone/bone_Rec", "bone__rec%04d.tif", np.ones((4, 8, 8)))
    shutil.copy(bone.description, raw / "bone/bone_Rec/bone__rec.log")
    shutil.copytree(raw / "bone/bone_Rec", raw / "results")
    waygate(raw / "day 2/plug")
    plain(raw / "rod_0.5um")
    plain(raw / "nested", below=("proj", "flats"))
    plain(raw / "unknown", has_angles=False)
    (raw / "copy.log").write_text("rsync: done\n")
    for output in ("raw/earlier/", "raw/rod_0.5um/volume.tif"):
        program.run("raw/rod_0.5um", "-o", output, "--no-sync", "--backend", program.backend)
    shutil.copytree(raw / "earlier", raw / "killed.partial")

    batch(program, "raw", ranks=2)
    scans = ["bone", "day 2/plug", "nested", "nikon/part 1.xtekct", "rod_0.5um"]
    skipped = ["nikon/part 1_recon.xtekct", "unknown"]
    assert states(program) == {
        **{f"raw/{name}": "done" for name in scans},
        **{f"raw/{name}": "skipped" for name in skipped},
    }
    assert "no angles" in summary(program)["raw/unknown"]["message"]
    assert (program.folder / "out/rod_0.5um_rec.h5").exists()
    assert "0 done, 5 done before" in batch(program, "raw").stderr
    listed = program.run("batch", "raw", "-o", "other", "--angles", "0:354", "--dry-run").stdout
    assert "pending  raw/unknown" in listed
    assert "6 scans" in listed


def test_named_scans_and_faulty_ones(program):
    plain(program.folder / "rod", has_angles=False)
    plug = waygate(program.folder / "plug")
    (plain(program.folder / "raw/gap") / "p_0005.tif").unlink()
    (program.folder / "list.csv").write_text("input,output\nplug/plug1.pca,plug.h5\n")
    batch(program, "rod/", "list.csv", "raw", status=1)
    assert states(program) == {"rod/": "done", "plug/plug1.pca": "done", "raw/gap": "failed"}
    frame = next(plug.folder.glob("*.tif"))
    (program.folder / "list.csv").write_text(f"input,output\nrod,{frame}\nplug,\n")
    program.refuses("batch", "list.csv", "-o", "out", "--overwrite", saying="may be a frame")


def test_converted_scan_is_done_once(program):
    raw = program.folder / "raw"
    plain(raw / "early")
    batch(program, "raw")
    plain(raw / "late", offset=4)
    plain(raw / "namesake", offset=5)
    for folder, name in [("early", "early"), ("late", "late"), ("late", "namesake")]:
        program.run("convert", raw / folder, raw / f"{name}.h5", "--no-sync")
    assert "3 done, 1 done before" in batch(program, "raw").stderr
    skipped = {name for name, state in states(program).items() if state == "skipped"}
    assert skipped == {"raw/early.h5", "raw/late"}
    assert summary(program)["raw/late.h5"]["output"] == "out/late_rec.h5"


def touch(path):
    os.utime(path, ns=(0, path.stat().st_mtime_ns + 1001))


def swap(first, second):
    spare = first.with_name("spare")
    first.rename(spare)
    second.rename(first)
    spare.rename(second)


def test_small_record_covers_each_of_many_files(program):
    scan = plain(program.folder / "raw/rod", count=260)
    bone = skyscan(program.folder / "raw/bone")
    batch(program, "raw")
    with h5py.File(program.folder / "out/rod_rec.h5") as file:
        record = file["process/input"][()]
    assert len(record) < 8000
    assert json.loads(record)["digest"]["count"] == 264
    (scan / "notes.md").write_text("looks good")
    shutil.copytree(program.folder / "raw", program.folder / "tape")
    assert "2 done before" in batch(program, "tape").stderr

    def complaint():
        return batch(program, "raw", "--dry-run", status=1).stdout

    swap(scan / "p_0100.tif", scan / "p_0200.tif")
    assert "00.tif" in complaint()
    swap(scan / "p_0100.tif", scan / "p_0200.tif")
    bone.edit("=CC", "=CW")
    assert "done     raw/rod" in complaint()
    touch(scan / "p_0150.tif")
    assert "p_0150.tif" in complaint()
    shutil.copy(scan / "flat_0.tif", scan / "flat_3.tif")
    assert "from 265 to 266" in complaint()
    (scan / "p_0150.tif").unlink()
    last = complaint()
    assert "cannot be opened" in last
    assert "bone_.log has changed" in last
