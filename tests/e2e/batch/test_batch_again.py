"""What a batch makes of earlier outputs, and what it must not harm."""

import json
import os
import shutil
import signal

import h5py
import numpy as np
import pytest
from killing import ranks_of, read_volume, start
from scans import Blobs
from test_batch import batch, states, summary


def test_another_scan_of_the_same_name_is_not_done(program):
    for day, center in ("mon", 30.0), ("tue", 33.0):
        (program.folder / day).mkdir()
        os.utime(Blobs(64, 4, center=center).write(program.folder / day / "s.h5"), (9, 9))
    batch(program, "mon")
    assert "another input, " in batch(program, "tue", status=1).stderr
    assert "another input, " in batch(program, "nowhere/s.h5", status=1).stderr
    (program.folder / "mon").rename(program.folder / "moved")
    assert "1 done before" in batch(program, "moved").stderr
    assert "1 done before" in batch(program, "mon/s.h5").stderr


def test_a_change_in_any_file_of_a_scan_is_seen(program, scan):
    angles = program.folder / "angles.txt"
    np.savetxt(angles, Blobs(64).angles)
    with h5py.File(scan, "a") as file, h5py.File(program.folder / "frames.h5", "w") as frames:
        frames["data"] = file.pop("exchange/data")[...]
        file["exchange/data"] = h5py.ExternalLink("frames.h5", "data")
    program.run("phantom", "p.star", "--particles", 40, "--box", 24)
    arguments = (scan.name, "p.star", "--angles", angles.name, "--format", "mrc")
    batch(program, *arguments)
    for name in "angles.txt", "frames.h5", "p.mrcs":
        os.utime(program.folder / name, (9, 9))
        assert f"{name} has changed" in batch(program, *arguments, status=1).stderr
        assert "1 done, 1 done before" in batch(program, *arguments, "--overwrite").stderr


def test_inputs_are_not_written_over(program, scan):
    shutil.copy(scan, program.folder / "b.h5")
    (program.folder / "m.csv").write_text("input,output\nscan.h5,b.h5\nb.h5,\n")
    common = ("batch", "-o", "out", "--overwrite")
    program.refuses(*common, "m.csv", saying="b.h5, the output of")
    program.refuses(*common, ".", "--report", "b.h5", saying="report b.h5 is an input")


def test_a_mistyped_option_loses_no_record(program):
    program.run("phantom", "p.star", "--particles", 40, "--box", 24)
    batch(program, "p.star", "--format", "mrc")
    batch(program, "p.star", "--format", "mrc", "--overwrite", "--symmetry", "Q9", status=1)
    assert "1 done before" in batch(program, "p.star", "--format", "mrc").stderr


def test_a_record_that_is_ahead_of_its_tiff(program, scan):
    """As a kill between the two renames leaves them."""
    tiff, arguments = program.folder / "out/scan_rec.tif", (scan.name, "--format", "tif")
    batch(program, *arguments)
    old = tiff.read_bytes()
    batch(program, *arguments, "--filter", "hann", "--overwrite")
    expected = read_volume(tiff)
    tiff.rename(f"{tiff}.partial")
    tiff.write_bytes(old)
    assert "1 done, 0 done before" in batch(program, *arguments, "--filter", "hann").stderr
    assert np.array_equal(read_volume(tiff), expected)


def test_scans_still_to_redo_are_pending(program, scan):
    shutil.copy(scan, program.folder / "t.h5")
    batch(program, scan.name, "t.h5")
    batch(program, scan.name, "t.h5", "--filter", "hann", "--overwrite", "--shard", "0/2")
    assert states(program) == {"scan.h5": "done", "t.h5": "pending"}


@pytest.mark.parametrize(
    "options",
    [("--format", "tif", "--layout", "parts"), ("--io-hints", "a=b"), ("--scratch", "nowhere")],
)
def test_dry_run_sees_options_that_fail(program, scan, options):
    assert "1 would fail" in batch(program, scan.name, "--dry-run", *options, status=1).stdout


def test_a_file_that_crashes_hdf5_fails_alone(program, scan):
    """The length of the first text in the global heap becomes huge."""
    with h5py.File(scan, "a") as file:
        file["exchange/theta"].attrs["units"] = "degrees"
    data = bytearray(scan.read_bytes())
    data[data.index(b"GCOL") + 27] = 0x20
    (program.folder / "bad.h5").write_bytes(data)
    command = ("batch", "bad.h5", scan.name, "-o", "out", "--backend", program.backend)
    job = start(program, command, 1)
    job.communicate(timeout=120)
    rows = summary(program)
    assert rows["scan.h5"]["status"] == "done"
    if rows["bad.h5"]["status"] == "done":
        pytest.skip("this HDF5 bears the damage")
    assert (job.returncode, "bad.h5" in rows["bad.h5"]["message"]) == (1, True)


def test_a_signal_to_one_rank_stops_all(program, scan):
    for number in range(100):
        os.link(scan, program.folder / f"s{number}.h5")
    job = start(program, ("batch", ".", "-o", "out", "--backend", program.backend), 2)
    assert any(line.startswith("3 of") for line in job.stderr)
    os.kill(ranks_of(job)[-1], signal.SIGUSR1)
    job.communicate(timeout=120)
    assert (job.returncode, "pending" in states(program).values()) == (75, True)


def test_what_an_earlier_output_does_not_give(program, scan):
    flats = ("--flats", "/exchange/data_white")
    program.reconstruct(scan, *flats, "--dtype", "uint8", "--range", "0:1", output="first.h5")
    again = program.reconstruct(scan, "--config", "first.h5", "--dtype", "float32")
    assert again.volume.dtype == np.float32
    assert "--flats /exchange/data_white, which is not taken" in json.dumps(
        again.report["warnings"]
    )


def test_a_pattern_may_take_in_earlier_outputs(program, scan):
    command = ("batch", "-o", ".", "--backend", program.backend, scan.name)
    program.run(*command)
    assert "1 done before, 1 failed" in program.run(*command, "scan_rec.h5", status=1).stderr


def test_a_config_from_a_pipe(program, scan):
    batch(program, scan.name, before=("bash", "-c", '"$@" --config <(echo bin = 2)', "-"))
    assert read_volume(program.folder / "out/scan_rec.h5").shape == (3, 32, 32)
