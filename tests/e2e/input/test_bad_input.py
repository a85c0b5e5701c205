"""One message that names the cause, exit status 2, no hang and no file."""

import os

import h5py
import numpy as np
import pytest
from scans import Blobs, replace


def huge(scan):
    with h5py.File(scan, "a") as file:
        del file["exchange/data"]
        file.create_dataset("exchange/data", (100, 10, 10**9), "u2")


def never_written(scan):
    with h5py.File(scan, "a") as file:
        del file["exchange/data"]
        file.create_dataset("exchange/data", (128, 7, 64), "u2")


def setting(name, values):
    return lambda scan: replace(scan, f"exchange/{name}", values)


DAMAGE = {
    "missing": (lambda scan: scan.unlink(), "No such file"),
    "empty": (lambda scan: scan.write_bytes(b""), "is empty"),
    "text": (lambda scan: scan.write_text("hello\n" * 999), "not an HDF5 file"),
    "truncated": (lambda scan: os.truncate(scan, 60000), "truncated"),
    "no projections": (setting("data", None), "no dataset /exchange/data"),
    "no flats": (setting("data_white", None), "/exchange/data_white"),
    "no flat frames": (setting("data_white", np.ones((0, 7, 64))), "has no frames"),
    "flats of another shape": (setting("data_white", np.ones((2, 7, 60))), ["7 x 60", "7 x 64"]),
    "darks of another shape": (setting("data_dark", np.ones((2, 8, 64))), ["darks", "8 x 64"]),
    "too few angles": (setting("theta", np.arange(10.0)), ["128 projections", "10 angles"]),
    "angle not finite": (setting("theta", np.r_[np.arange(127.0), np.nan]), "angle 127"),
    "angles all equal": (setting("theta", np.zeros(128)), "same angle"),
    "angles as text": (setting("theta", "soon"), "as numbers"),
    "one dimension": (setting("data", np.ones(9)), "1 dimensions"),
    "strings": (setting("data", np.full((3, 3, 3), b"a")), "neither integers"),
    "huge": (huge, "the limit is 32768"),
    "never written": (never_written, "never written"),
}


@pytest.mark.parametrize("ranks", [None, 3])
@pytest.mark.parametrize("name", DAMAGE)
def test_unusable_file(program, scan, name, ranks):
    damage, saying = DAMAGE[name]
    damage(scan)
    program.refuses(scan, saying=saying, ranks=ranks)


@pytest.mark.parametrize("ranks", [1, 3])
def test_damaged_chunk(program, ranks):
    scan = Blobs(64, 7).write(program.folder / "s.h5", chunks=(1, 7, 64), compression="gzip")
    with h5py.File(scan, "a") as file:
        file["exchange/data"].id.write_direct_chunk((100, 0, 0), b"not gzip")
    program.refuses(scan, saying=["(100, 0, 0)", "damaged"], ranks=ranks)


USAGE = [
    (["--centre", "3"], "did you mean --center?"),
    (["--fitler=hann"], "did you mean --filter?"),
    (["--no-snyc"], "did you mean --no-sync?"),
    (["-center", "3"], "did you mean --center?"),
    (["--frobnicate"], "unknown option --frobnicate"),
    (["--photons", "5"], "does not apply"),
    (["--filter", "soft"], "ramp|shepp"),
    (["--center"], "needs a value"),
    (["--center", "nan"], "not 'nan'"),
    (["--center", "900"], "outside the columns"),
    (["--rows", "5:3"], "START:STOP"),
    (["--rows", "0:99"], "7 rows"),
    (["--rows", "7:"], "7 rows"),
    (["--memory", "lots"], "512M"),
    (["--wide", "on"], "full turn"),
    (["--axes", "y:x"], "--axes"),
    (["--layout", "parts", "--io", "collective"], "--layout single"),
    (["--io-hints", "a=b"], "--io collective"),
    (["--io", "collective", "--io-hints", "a"], "KEY=VALUE"),
    (["--scratch", "nowhere"], "--scratch"),
    (["--config", "none.ini"], "none.ini"),
    (["other.h5"], "named with -o"),
    (["-o", "out.txt"], ".h5"),
    (["-o", "scan.h5", "--overwrite"], "same file as the input"),
    (["--report", "./scan.h5"], "same file as the input"),
    (["-o", "a.h5", "--report", "a.h5"], "are both"),
    (["-o", "nowhere/out.h5"], "does not exist"),
    (["--report", "nowhere/r.json"], "does not exist"),
    (["-o", "/proc/out.h5"], "/proc/out.h5"),
]


@pytest.mark.parametrize(("words", "saying"), USAGE, ids=[" ".join(words) for words, _ in USAGE])
def test_wrong_usage(program, scan, words, saying):
    program.refuses(scan, *words, saying=saying)


@pytest.mark.parametrize("ranks", [1, 8])
def test_one_message_at_any_rank_count(program, scan, ranks):
    program.refuses(scan, "--centre", "3", saying="--center", ranks=ranks)
    (program.folder / "scan_rec.h5").write_text("precious")
    program.refuses(scan, saying=["already exists", "--overwrite"], ranks=ranks)
    assert (program.folder / "scan_rec.h5").read_text() == "precious"


def test_output_that_is_a_link_to_the_input(program, scan):
    (program.folder / "link.h5").symlink_to(scan)
    program.refuses(scan, "-o", "link.h5", "--overwrite", saying="same file as the input")


def test_read_only_folder(program, scan, small_disk):
    done = program.run(scan, "-o", "disk/out.h5", ranks=3, before=small_disk("1m,ro"), status=2)
    assert "the folder disk is not writable" in done.stderr


def test_a_volume_is_not_a_scan(program, scan):
    program.reconstruct(scan)
    program.refuses("out.h5", saying="not a scan")


def test_no_input_and_a_misspelt_command(program):
    program.refuses(saying="Usage")
    program.refuses("phantm", "a.h5", saying="did you mean phantom?")
