"""What a batch keeps, or warns of, where it cannot be sure."""

import os
import shutil

import pytest
from scans import Blobs
from test_batch import batch, states, summary

MAP = ("p.star", "--format", "mrc")


@pytest.fixture
def out(program):
    program.run("phantom", "p.star", "--particles", 40, "--box", 16)
    (program.folder / "out").mkdir()
    return program.folder / "out"


def test_a_damaged_record_fails_its_scan_and_verify(program, scan, out):
    """Zeros in the global heap can send HDF5 round in circles."""
    batch(program, scan.name)
    data = bytearray((out / "scan_rec.h5").read_bytes())
    start = data.index(b"GCOL") + 16
    data[start : start + 512] = bytes(512)
    (out / "scan_rec.h5").write_bytes(data)
    batch(program, scan.name, "p.star", status=1)
    assert states(program) == {scan.name: "failed", "p.star": "done"}
    assert "out/scan_rec.h5" in summary(program)[scan.name]["message"]
    assert "damaged" in program.run("verify", "out/scan_rec.h5", status=1).stderr


@pytest.mark.parametrize("name", ["p_rec_fsc.star", "p_rec_half1.mrc"])
def test_users_files_beside_a_map_stay(program, out, name):
    for _ in "with no map", "beside a finished one":
        (out / name).write_text("mine\n")
        assert name in batch(program, *MAP, status=1).stderr
        assert (out / name).read_text() == "mine\n"
        batch(program, *MAP, "--overwrite")
    os.truncate(out / name, 200)
    assert "1 done, " in batch(program, *MAP).stderr


def test_files_of_another_run_are_not_done(program, scan, out):
    Blobs(64, 7, center=30.0).write(program.folder / "b.h5")
    arguments = (scan.name, "b.h5", "--format", "tif")
    batch(program, *arguments)
    shutil.copy(out / "b_rec.tif", out / "scan_rec.tif")
    assert "differs from its checksum" in batch(program, *arguments, status=1).stderr
    batch(program, *MAP)
    shutil.copy(out / "p_rec_half1.mrc", out / "p_rec_half2.mrc")
    assert "from another run" in batch(program, *MAP, status=1).stderr


def test_parts_that_cannot_be_reached_are_not_made_again(program, scan, out):
    """A link to itself stops root too, which a want of rights does not."""
    batch(program, scan.name, "--layout", "parts")
    part = next(out.glob("*.parts*/*"))
    part.unlink()
    part.symlink_to(part.name)
    assert "cannot be checked" in batch(program, scan.name, "--layout", "parts", status=1).stderr


@pytest.mark.parametrize("end", ["", "\r"])
def test_summaries_that_were_zeroed_or_added_to(program, scan, out, end):
    for name in "summary.csv", "summary.html":
        (out / name).write_bytes(bytes(300))
    (program.folder / "m.csv").write_text("input,note\nscan.h5,wet\n")
    batch(program, "m.csv")
    assert "is kept" not in batch(program, scan.name).stderr
    header, row = (out / "summary.csv").read_text().splitlines()
    edited = f"{header}{end},checked\n{row}{end},by me\n"
    (out / "summary.csv").write_text(edited)
    assert "is kept as out/summary_edited.csv" in batch(program, scan.name).stderr
    assert (out / "summary_edited.csv").read_bytes() == edited.encode()


def test_a_decimal_comma_that_may_have_become_a_remark(program, scan):
    (program.folder / "m.csv").write_text("input,center,note\nscan.h5,31,5\nscan.h5,32.0,5\n")
    said = batch(program, "m.csv", "--dry-run").stderr
    assert "line 2: center '31,5' is read as 31;" in said
    assert "line 3" not in said


@pytest.mark.parametrize(("heading", "option"), [("binning", "bin"), ("rotation_center", "center")])
def test_other_programs_names_for_options(program, heading, option):
    (program.folder / "m.csv").write_text(f"input,{heading}\nscan.h5,2\n")
    program.refuses("batch", "m.csv", "-o", "out", saying=f"did you mean {option}?")


def test_remarks_that_resemble_later_options_stay_remarks(program, scan):
    headings = "sample,beam,position,Volume (ml),checked,role,slice,flap,white,voxels"
    (program.folder / "m.csv").write_text(f"input,{headings}\nscan.h5{',x' * 10}\n")
    assert "'sample', 'beam', 'position'" in batch(program, "m.csv", "--dry-run").stderr
