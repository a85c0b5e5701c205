"""Kills, stops, lost slices and full disks; and `verify`."""

import os
import re
import shutil
import signal
import subprocess
import time

import h5py
import numpy as np
import pytest
from killing import FORMS, finish_despite_kills, read_volume, same_volume, signal_ranks, start
from PIL import Image

SLICES = 96


@pytest.fixture
def slow(program):
    """A job of several batches on each rank. A GPU would be through it before any signal came."""
    program.run("phantom", "p.h5", "--shape", f"200,{SLICES},256")
    return ("p.h5", "--backend", "cpu", "--algorithm", "direct", "--threads", 1, "--memory", "12M")


def slices_entered(ledger):
    """The entries are the last bytes of the ledger."""
    data = ledger.read_bytes() if ledger.exists() else b""
    return (
        np.count_nonzero(np.frombuffer(data[-8 * SLICES :], "u8")) if len(data) > 8 * SLICES else 0
    )


def interrupt(program, arguments, name, number=signal.SIGUSR1, ranks=2):
    """Signals the ranks once a third of the slices are computed."""
    job = start(program, arguments, ranks)
    while slices_entered(program.folder / f"{name.rstrip('/')}.ledger") < SLICES // 3:
        assert job.poll() is None
        time.sleep(0.005)
    if ranks:
        signal_ranks(job, number)
    else:
        job.send_signal(number)
    log = job.communicate(timeout=120)[1]
    return job.returncode, log


def done_before(log):
    return int(re.search(r"resuming .*: (\d+) of", log)[1])


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.slow(cases=1)
def test_stop_and_continue_with_other_ranks(program, slow, form):
    name, *options = FORMS[form]
    (program.folder / "whole").mkdir()
    program.run(*slow, *options, "-o", f"whole/{name}", ranks=2)
    arguments = (*slow, *options, "-o", name)
    status, log = interrupt(program, arguments, name)
    assert (status, "the same command continues" in log) == (75, True)
    assert not (program.folder / name).exists()
    assert 0 < done_before(program.run(*arguments, ranks=3).stderr) < SLICES
    assert same_volume(
        read_volume(program.folder / name), read_volume(program.folder / "whole" / name)
    )
    assert "OK" in program.run("verify", name, ranks=2).stdout
    pictures = [
        np.asarray(Image.open(program.folder / path), int)
        for path in ("out_preview.png", "whole/out_preview.png")
    ]
    assert np.abs(pictures[0] - pictures[1]).mean() < 0.1
    assert not [*program.folder.glob("*.partial"), *program.folder.glob("*.ledger")]


def test_random_kills(program, pytestconfig, slow):
    """`--kills 100` is the full trial."""
    random, kills = np.random.default_rng(8), 0
    while kills < pytestconfig.getoption("kills"):
        name, *options = FORMS[random.choice(list(FORMS))]
        folder = program.folder / f"trial{kills}-{random.integers(10**6)}"
        (folder / "whole").mkdir(parents=True)
        began = time.monotonic()
        program.run(*slow, *options, "-o", f"{folder}/whole/{name}", ranks=2)
        seconds = time.monotonic() - began
        arguments = (*slow, *options, "-o", f"{folder}/{name}")
        kills += finish_despite_kills(program, arguments, folder / name, seconds, random, 3)
        assert same_volume(read_volume(folder / name), read_volume(folder / "whole" / name))
        program.run("verify", f"{folder}/{name}")
        shutil.rmtree(folder)


@pytest.mark.parametrize("form", ["single", "parts"])
@pytest.mark.slow(cases=1)
def test_slices_that_were_lost_are_redone_on_either_back_end(program, slow, form):
    name, *options = FORMS[form]
    expected = program.reconstruct(*slow, output="whole.h5").volume
    (program.folder / name).write_text("old")
    arguments = (*slow, *options, "-o", name, "--overwrite")
    interrupt(program, arguments, name, signal.SIGKILL, ranks=None)
    assert (program.folder / name).read_text() == "old"
    entered = slices_entered(program.folder / "out.h5.ledger")
    if form == "parts":
        next(program.folder.glob("out.h5.parts-*/part_0000.h5")).unlink()
    else:
        with (program.folder / "out.h5.partial").open("r+b") as file:
            file.seek(2**21 + 256 * 256 * 2)
            file.write(bytes(4096))
    log = program.run(*arguments, "--backend", program.backend, "--memory", "auto").stderr
    assert 0 < done_before(log) <= entered - 2
    assert np.abs(read_volume(program.folder / name) - expected).max() < 1e-3 * expected.max()
    program.run("verify", name)


@pytest.mark.parametrize("form", ["lossless", "compressed parts"])
@pytest.mark.slow(cases=1)
def test_chunks_that_were_lost_or_misplaced_are_redone(program, slow, form):
    """A kill, after which the ledger has wild places and a file has lost its end."""
    name, *options = FORMS[form]
    arguments = (*slow, *options, "-o", name)
    interrupt(program, arguments, name, signal.SIGKILL, ranks=None)
    ledger = program.folder / "out.h5.ledger"
    entered = slices_entered(ledger)
    with ledger.open("r+b") as file:
        file.seek(-24 * SLICES, os.SEEK_END)
        file.write(np.array([-5, 1000, 2**63 - 1, 1000, 4096, 2**40], "i8").tobytes())
    cut = [*program.folder.glob("out.h5.parts-*/part_0002.h5"), program.folder / "out.h5.partial"]
    os.truncate(cut[0], cut[0].stat().st_size - 10)
    assert 0 < done_before(program.run(*arguments, ranks=2).stderr) <= entered - 6
    expected = program.reconstruct(*slow, output="whole.h5").volume
    assert same_volume(read_volume(program.folder / name), expected)
    program.run("verify", name)


@pytest.mark.parametrize("form", ["lossless", "compressed parts"])
@pytest.mark.slow(cases=0)
def test_a_kill_after_the_index_of_chunks_is_written(program, slow, form):
    """The finished file gets back its work name and its ledger, and one chunk is spoilt."""
    name, *options = FORMS[form]
    output, ledger = program.folder / name, program.folder / "out.h5.ledger"
    with start(program, (*slow, *options, "-o", name), None) as job:
        assert any(line.startswith("back end") for line in job.stderr)
        os.link(ledger, program.folder / "kept")
        job.communicate(timeout=120)
    expected = read_volume(output)
    (program.folder / "kept").rename(ledger)
    partial = output.rename(program.folder / "out.h5.partial")
    with [*program.folder.glob("out.h5.parts-*/part_0002.h5"), partial][0].open("r+b") as file:
        file.seek(100_000)
        file.write(b"damage")
    assert done_before(program.run(*slow, *options, "-o", name, ranks=2).stderr) == SLICES - 2
    assert same_volume(read_volume(output), expected)
    program.run("verify", name)


@pytest.mark.parametrize("change", ["settings", "input"])
@pytest.mark.slow(cases=1)
def test_a_change_is_never_mixed_in(program, slow, change):
    arguments = (*slow, "--center", 132, "-o", "out.h5")
    interrupt(program, arguments, "out.h5")
    if change == "input":
        before = (program.folder / "p.h5").stat()
        program.run("phantom", "p.h5", "--shape", f"200,{SLICES},256", "--seed", 1, "--overwrite")
        os.utime(program.folder / "p.h5", ns=(before.st_atime_ns, before.st_mtime_ns))
    options = ("--filter", "hann") if change == "settings" else ()
    log = program.run(*arguments, *options, ranks=2).stderr
    assert re.search(f"starting afresh.*{change}", log)
    expected = program.reconstruct(*arguments[:-2], *options, output="whole.h5", ranks=2).volume
    assert same_volume(read_volume(program.folder / "out.h5"), expected)


@pytest.mark.parametrize(
    "form", ["single", "lossless", "collective", "parts", "compressed parts", "folder"]
)
@pytest.mark.slow(cases=1)
def test_a_disk_that_fills_loses_nothing(program, slow, small_disk, form):
    """Another writer takes the space midway, even what was reserved, and later frees it."""
    name, *options = FORMS[form]
    script = f"""
        (until [ "$(du -k disk | tail -n 1 | cut -f 1)" -gt 6000 ] && grep -qs 'back end' log
         do sleep 0.01; done
         sleep 0.2; [ "{form}" != collective ] || fallocate -p -o 16m -l 9m disk/out.h5.partial
         cat /dev/zero > disk/rival) 2>/dev/null &
        "$@" 2>log; echo "status $?" >> log; wait; ls disk >> log; rm disk/rival
        "$@" 2>>log && cp -r disk kept"""
    before = [*small_disk("40m"), "sh", "-c", script, "sh"]
    program.run(
        *slow, *options, "-o", f"disk/{name}", "--algorithm", "direct", ranks=3, before=before
    )
    log = (program.folder / "log").read_text()
    assert log.count("recon_mpi: error:") == 1
    assert "No space left on device" in log
    assert "status 1" in log
    assert name.rstrip("/") not in log.splitlines()
    assert done_before(log) > 0
    assert same_volume(
        read_volume(program.folder / "kept" / name), program.reconstruct(*slow, ranks=2).volume
    )


def test_two_jobs_cannot_write_one_folder(program, slow):
    with start(program, (*slow, "-o", "out/"), None) as first:
        assert any(line.startswith("back end") for line in first.stderr)
        first.send_signal(signal.SIGSTOP)
        second = subprocess.run(
            program.command(*slow, "-o", "out/"),
            cwd=program.folder,
            capture_output=True,
            text=True,
            check=False,
        )
        first.kill()
    assert (second.returncode, "another job" in second.stderr) == (2, True)


def checksum(voxels):
    """As the manual gives it."""
    factors = np.arange(voxels.size, dtype="u4")
    factors = (factors ^ factors >> 16) * np.uint32(0x85EBCA6B)
    factors = (factors ^ factors >> 13) * np.uint32(0xC2B2AE35)
    bits = voxels.ravel().view(f"u{voxels.itemsize}").astype("u4") ^ np.uint32(0x9E3779B9)
    return (bits.astype("u8") * ((factors ^ factors >> 16) | 1)).sum()


@pytest.mark.parametrize("dtype", ["float32", "float16", "uint8"])
def test_verify_names_the_damaged_slices(program, scan, dtype):
    volume = program.reconstruct(scan, "--dtype", dtype, "--crop", ":63,:61", ranks=2).volume
    assert program.run("verify", "out.h5").stdout == "out.h5: OK, 7 slices\n"
    with h5py.File(program.folder / "out.h5", "a") as file:
        assert list(file["process/checksums"]) == [checksum(voxels) for voxels in volume]
        file["exchange/data"][2, 30, 30] += 1
        file["exchange/data"][5:7] = volume[[6, 5]]
    program.refuses("verify", "out.h5", saying=["3 of 7", "2:3, 5:7"], status=1, ranks=2)


def test_verify_sees_missing_files(program, scan):
    program.run(scan, "-o", "v/")
    (program.folder / "v/slice_00003.tif").unlink()
    program.refuses("verify", "v", saying="(3:4)", status=1)
    program.run(scan, "-o", "v.h5", "--layout", "parts", "--time-series", 64)
    next(program.folder.glob("v.h5.parts-*/*")).unlink()
    program.refuses("verify", "v.h5", saying="14 of 14", status=1)
    program.refuses("verify", scan, saying="no checksums")


def test_verify_sees_lost_tiff_tags(program, scan):
    program.run(scan, "-o", "v.tif")
    path = program.folder / "v.tif"
    whole = path.read_bytes()
    with Image.open(path) as stack:
        stack.seek(4)
        sixth_page = stack.tag_v2.next
    path.write_bytes(whole[: sixth_page + 10])
    program.refuses("verify", "v.tif", saying="(5:7)", status=1)
    path.write_bytes(bytes(8) + whole[8:])
    program.refuses("verify", "v.tif", saying="(0:1)", status=1)
