"""A batch over damaged outputs, outputs of other inputs, and scans that crash it."""

import os
import shutil
import signal
import subprocess

import h5py
import numpy as np
import pytest
from killing import read_volume
from scans import Blobs
from test_batch import batch, states, summary


def center_of(path):
    with h5py.File(path) as file:
        return round(file["exchange/data"].attrs["center"])


def remove(folder, pattern):
    paths = list(folder.glob(pattern))
    assert paths
    for path in paths:
        path.unlink()


@pytest.mark.parametrize(
    ("options", "output", "damage"),
    [
        (("--format", "tif"), "scan_rec.tif", lambda out: os.truncate(out / "scan_rec.tif", 100)),
        (("--format", "folder"), "scan_rec", lambda out: remove(out, "scan_rec/*")),
        (("--format", "folder"), "scan_rec", lambda out: remove(out, "scan_rec/*3.tif")),
        (("--layout", "parts"), "scan_rec.h5", lambda out: remove(out, "*.parts*/*")),
    ],
)
def test_an_output_that_lost_data_is_made_again(program, scan, options, output, damage):
    out = program.folder / "out"
    batch(program, scan.name, *options)
    whole = read_volume(out / output)
    damage(out)
    assert "1 done, 0 done before" in batch(program, scan.name, *options).stderr
    assert np.array_equal(read_volume(out / output), whole)


def test_what_may_be_someones_work_waits_for_overwrite(program, scan):
    program.run("phantom", "p.star", "--particles", 40, "--box", 24)
    arguments, out = (scan.name, "p.star", "--format", "mrc"), program.folder / "out"
    batch(program, *arguments)
    os.truncate(out / "scan_rec.h5", 3000)
    (out / "p_rec_half1.mrc").write_bytes(b"mine" * 1000)
    batch(program, *arguments, status=1)
    assert ["--overwrite" in row["message"] for row in summary(program).values()] == [True, True]
    assert "2 done, 0 done before" in batch(program, *arguments, "--overwrite").stderr


def test_another_inputs_output_is_neither_done_nor_replaced(program):
    for day, center in ("mon", 30.0), ("wed", 33.0):
        (program.folder / day).mkdir()
        Blobs(64, 4, center=center).write(program.folder / day / "s.h5")
    batch(program, "mon")
    shutil.rmtree(program.folder / "mon")
    batch(program, "wed", "--shard", "1/2")
    assert states(program) == {"wed/s.h5": "pending"}
    assert "tue/s.h5 does not exist" in batch(program, "tue/s.h5", status=1).stderr
    assert "overwrite" not in batch(program, "wed", "--overwrite", status=1).stderr
    assert center_of(program.folder / "out/s_rec.h5") == 30
    assert "1 done before" in batch(program, "mon/s.h5").stderr


def test_an_input_that_was_copied_or_renamed_keeps_its_output(program, scan):
    batch(program, scan.name)
    scan = scan.rename(program.folder / "scan.nxs")
    assert "1 done before" in batch(program, scan.name).stderr
    (program.folder / "copy").mkdir()
    os.utime(shutil.copy(scan, program.folder / "copy/scan.h5"), (9, 9))
    assert "1 done, " in batch(program, "copy", "--overwrite").stderr
    assert [path.name for path in program.folder.glob("out/*.h5")] == ["scan_rec.h5"]


@pytest.mark.parametrize("has_entries", [True, False])
def test_names_stay_with_their_inputs(program, has_entries):
    raw, out = program.folder / "raw", program.folder / "out"
    raw.mkdir()
    Blobs(64, 4, center=30.0).write(raw / "a.h5")
    Blobs(64, 4, center=33.0).write(raw / "a.nxs")
    batch(program, "raw")
    (raw / "a.h5").unlink()
    Blobs(64, 4, center=35.0).write(raw / "a.hdf")
    if not has_entries:
        shutil.rmtree(out / ".batch")
    assert "1 done, 1 done before" in batch(program, "raw", "--overwrite").stderr
    assert [center_of(out / f"a{number}_rec.h5") for number in ("", "_2", "_3")] == [30, 33, 35]


def test_names_stay_with_their_rows(program, scan):
    manifest = program.folder / "m.csv"
    manifest.write_text("input,center\nscan.h5,30\nscan.h5,31\nscan.h5,32\n")
    batch(program, "m.csv")
    manifest.write_text("input,center\nscan.h5,32\nscan.h5,31\n")
    assert "0 done, 2 done before" in batch(program, "m.csv", "--overwrite").stderr


def test_one_input_on_many_rows(program, scan):
    rows = "".join(f"scan.h5,{20 + number / 1000}\n" for number in range(20000))
    (program.folder / "m.csv").write_text(f"input,center\n{rows}{rows}")
    done = batch(program, "m.csv", "--dry-run", "--shard", "19999/20000")
    assert "out/scan_20000_rec.h5" in done.stdout
    assert "1 scan," in done.stdout


SABOTEUR = """
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
int rename(const char *from, const char *to) {
    if (strstr(to, "bad_rec.h5") && strstr(from, ".partial"))
        raise(atoi(getenv("SABOTEUR_SIGNAL")));
    return renameat(AT_FDCWD, from, AT_FDCWD, to);
}
"""


@pytest.fixture
def ending_by(program, scan):
    """Gives the environment in which a signal comes just as bad.h5 is to get its output."""
    if not shutil.which("cc"):
        pytest.skip("there is no C compiler")
    library = program.folder / "saboteur.so"
    command = ["cc", "-shared", "-fPIC", "-x", "c", "-o", library, "-"]
    subprocess.run(command, input=SABOTEUR, text=True, check=True)
    shutil.copy(scan, program.folder / "bad.h5")
    return lambda number: {"LD_PRELOAD": str(library), "SABOTEUR_SIGNAL": str(int(number))}


@pytest.mark.parametrize("number", [signal.SIGSEGV, signal.SIGABRT])
def test_a_scan_that_crashed_is_skipped(program, ending_by, number):
    inputs, crashing = ("bad.h5", "scan.h5"), ending_by(number)
    first = batch(program, *inputs, env=crashing, status=-number)
    assert "error: bad.h5 has crashed the program" in first.stderr
    batch(program, *inputs, "--overwrite", env=crashing, ranks=2, status=1)
    assert states(program) == {"bad.h5": "failed", "scan.h5": "done"}
    assert f"crashed an earlier run ({number.name})" in summary(program)["bad.h5"]["message"]
    os.utime(program.folder / "bad.h5", (9, 9))
    assert "1 done, 1 done before" in batch(program, *inputs).stderr


def test_a_killed_scan_resumes_and_the_summary_says_so(program, ending_by):
    inputs = ("bad.h5", "scan.h5")
    batch(program, *inputs, env=ending_by(signal.SIGKILL), status=-signal.SIGKILL)
    batch(program, *inputs)
    assert [row["resumed_slices"] for row in summary(program).values()] == ["7", ""]
    assert "resumed, with 7 slices done" in (program.folder / "out/summary.html").read_text()


def test_users_files_in_the_output_folder_stay(program, scan):
    command = ("batch", "-o", ".", "--backend", program.backend)
    for name in "summary.csv", "summary.html", "mine.json":
        (program.folder / name).write_text("my own")
        program.run(*command, scan.name, "--report", "mine.json", status=2)
        assert (program.folder / name).read_text() == "my own"
        (program.folder / name).unlink()
    (program.folder / "m.csv").write_text("input,report\nscan.h5,notes.json\n")
    (program.folder / "notes.json").write_text("my own")
    assert "not an earlier report" in program.run(*command, "m.csv", status=1).stderr
    for _ in range(2):
        program.run(*command, scan.name, "--report", "mine.json")
    program.refuses(*command, "summary.csv", saying="its summary would replace it")
