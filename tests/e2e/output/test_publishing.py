"""A finished name is a whole and current result, whatever happens meanwhile; users' files stay."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
import pytest
from conftest import has_open_mpi
from killing import FORMS, ranks_of, read_volume, same_volume
from PIL import Image

from particles import Gaussians, write_mrc

tifffile = pytest.importorskip("tifffile")


@pytest.fixture(scope="session")
def network_disk(tmp_path_factory):
    """The environment that preloads the imitation."""
    if not shutil.which("cc"):
        pytest.skip("there is no C compiler")
    library = tmp_path_factory.mktemp("preload") / "network_disk.so"
    source = Path(__file__).with_name("network_disk.c")
    subprocess.run(["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", library, source], check=True)
    return {"LD_PRELOAD": str(library), "ASAN_OPTIONS": "verify_asan_link_order=0"}


def states_of(pid):
    with contextlib.suppress(OSError):
        tasks = Path(f"/proc/{pid}/task").iterdir()
        return {(task / "stat").read_text().rpartition(") ")[2][0] for task in tasks}
    return set()


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.fixture
def held(program, network_disk):
    """Starts a job, and gives it once all of its ranks stand still."""
    jobs = []

    def start(*arguments, at, ranks=None):
        job = subprocess.Popen(
            program.command(*arguments, ranks=ranks),
            cwd=program.folder,
            env={**os.environ, **network_disk, "STOP_AT": at},
            stdin=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        )
        jobs.append(job)

        def stands_still():
            assert job.poll() is None, job.stderr.read()
            pids = ranks_of(job) if ranks else [job.pid]
            return [states_of(pid) for pid in pids] == [{"T"}] * (ranks or 1)

        wait_until(stands_still)
        return job

    yield start
    for job in jobs:
        for pid in ranks_of(job) if job.poll() is None else []:
            os.kill(pid, signal.SIGKILL)
        job.kill()
        job.wait()
        job.stderr.close()


def let_end(job):
    job.send_signal(signal.SIGCONT)
    log = job.communicate(timeout=120)[1]
    return job.returncode, log


def outputs_in(folder):
    return sorted(path.name for path in folder.glob("out*"))


def write_indirect_scan(scan):
    """Its projections are virtual, and its flats are behind a link."""
    for name in "source.h5", "linked.h5", "flats.h5", "indirect.h5":
        shutil.copy(scan, scan.with_name(name))
    with h5py.File(scan.with_name("indirect.h5"), "a") as file:
        data = file["exchange/data"]
        layout = h5py.VirtualLayout(data.shape, data.dtype)
        layout[...] = h5py.VirtualSource("source.h5", "exchange/data", data.shape)
        np.savetxt(scan.with_name("angles.txt"), file["exchange/theta"][...])
        del file["exchange/data"], file["exchange/data_white"]
        file.create_virtual_dataset("exchange/data", layout)
        file["exchange/data_white"] = h5py.ExternalLink("linked.h5", "exchange/data_white")


def write_tiffs(scan):
    (scan.parent / "frames").mkdir()
    with h5py.File(scan) as file:
        tifffile.imwrite(scan.with_name("flat.tif"), file["exchange/data_white"][0])
        for number in range(5):
            tifffile.imwrite(scan.parent / f"frames/p{number}.tif", file["exchange/data"][number])


def assert_change_is_seen(program, job, name):
    """The bytes are written again as they were: only a change during the run is in question."""
    path = program.folder / name
    with path.open("r+b") as file:
        file.write(path.read_bytes())
    status, log = let_end(job)
    assert status == 1, log
    assert f"{name} was changed during the run" in log
    assert outputs_in(program.folder) == []


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        *(("scan.h5", ("scan.h5", "-o", *form)) for form in FORMS.values()),
        ("scan.h5", ("sweep", "scan.h5", "-o", "out.h5")),
        ("source.h5", ("indirect.h5", "-o", "out.h5")),
        ("linked.h5", ("indirect.h5", "-o", "out.h5")),
        ("angles.txt", ("scan.h5", "--angles", "angles.txt", "-o", "out.h5")),
        ("flats.h5", ("scan.h5", "--flats", "flats.h5::/exchange/data_white", "-o", "out.h5")),
        ("flat.tif", ("scan.h5", "--flats", "flat.tif", "-o", "out.h5")),
        ("frames/p3.tif", ("convert", "frames", "out.h5")),
    ],
)
def test_a_scan_that_changes_gives_no_output(program, scan, held, name, arguments):
    write_indirect_scan(scan)
    write_tiffs(scan)
    assert_change_is_seen(program, held(*arguments, at="claim"), name)


def test_a_folder_that_gains_frames_gives_no_output(program, scan, held):
    write_tiffs(scan)
    job = held("convert", "frames", "out.h5", "--angles", "0:180", at="claim")
    shutil.copy(program.folder / "frames/p4.tif", program.folder / "frames/p5.tif")
    status, log = let_end(job)
    assert (status, "frames went from 5 to 6 files" in log) == (1, True)
    assert outputs_in(program.folder) == []


def test_work_outlasts_an_input_that_is_away(program, scan, held):
    job = held(scan, "-o", "out.h5", at="slice")
    away = scan.rename(scan.with_name("away.h5"))
    status, log = let_end(job)
    assert (status, "scan.h5 was moved or removed" in log) == (1, True)
    away.rename(scan)
    assert "7 of 7 slices are done" in program.run(scan, "-o", "out.h5").stderr


@pytest.mark.parametrize("command", ["map", "convert", "align"])
def test_particles_that_change_give_no_output(program, held, command):
    particles = Gaussians(32, 20)
    table = particles.write(program.folder)
    write_mrc(program.folder / "given.mrc", particles.truth())
    (stack,) = program.folder.glob("*.mrcs")
    arguments, name = {
        "map": ((table, "-o", "out.mrc"), stack.name),
        "convert": (("convert", table, "out.h5"), stack.name),
        "align": (("align", table, "--map", "given.mrc", "-o", "out.star"), "given.mrc"),
    }[command]
    assert_change_is_seen(program, held(*arguments, at="claim"), name)


def test_a_ring_scanner_s_file_that_changes_gives_no_output(program, held):
    program.run("phantom", "ring.h5", "--scanner", "--frames", 1)
    assert_change_is_seen(program, held("ring.h5", "-o", "out.h5", at="claim"), "ring.h5")


@pytest.mark.parametrize("form", ["single", "collective", "parts", "tiff", "folder"])
def test_a_job_whose_work_was_deleted_leaves_the_next_one_alone(program, scan, held, form):
    name, *options = FORMS[form]
    arguments = (scan, "--center", 32.8, "-o", name, *options)
    first = held(*arguments, "--filter", "hann", at="slice")
    program.refuses(*arguments, saying="another job")
    partial = program.folder / f"{name.rstrip('/')}.partial"
    shutil.rmtree(partial) if partial.is_dir() else partial.unlink()
    second = held(*arguments, at="slice")
    status, log = let_end(first)
    assert status == 1, log
    assert f"{partial.name} was removed or replaced" in log
    assert not (program.folder / name).exists()
    assert (program.folder / f"{name.rstrip('/')}.ledger").exists()
    assert let_end(second)[0] == 0
    expected = program.reconstruct(scan, "--center", 32.8, output="whole.h5").volume
    assert same_volume(read_volume(program.folder / name), expected)


@pytest.mark.parametrize(
    ("form", "window"), [("single", "shepp"), ("single", "hann"), ("folder", "shepp")]
)
def test_a_stalled_rank_cannot_reach_a_later_output(program, scan, held, form, window):
    if not has_open_mpi():
        pytest.skip("a stopped mpirun of MPICH still ends its ranks, through its proxy")
    (name,) = FORMS[form]
    dead = held(scan, "-o", name, "--filter", "hann", at="slice", ranks=2)
    dead.send_signal(signal.SIGSTOP)
    wait_until(lambda: states_of(dead.pid) == {"T"})
    first, stalled = ranks_of(dead)
    os.kill(first, signal.SIGKILL)
    wait_until(lambda: states_of(first) == {"Z"})
    assert "still alive" in program.run(scan, "-o", name, "--filter", window).stderr
    opened = {link.stat().st_ino for link in Path(f"/proc/{stalled}/fd").iterdir()}
    assert (program.folder / name).stat().st_ino not in opened
    os.kill(stalled, signal.SIGCONT)
    time.sleep(0.3)
    program.run("verify", name)


def test_a_part_that_is_removed_meanwhile_is_missed(program, scan, held):
    job = held(scan, "-o", "out.h5", "--layout", "parts", at="slice")
    next(program.folder.glob("out.h5.parts-*/*")).unlink()
    status, log = let_end(job)
    assert (status, "part_0000.h5 was removed" in log) == (1, True)
    program.run(scan, "-o", "out.h5", "--layout", "parts")
    program.run("verify", "out.h5")


@pytest.mark.parametrize("library", ["ompio", "^ompio"])
def test_collective_writing_does_not_wait_for_its_own_lock(program, scan, network_disk, library):
    environment = {**network_disk, "AS_NFS": "1", "OMPI_MCA_io": library}
    program.run(scan, "-o", "out.h5", "--io", "collective", ranks=2, env=environment)
    program.run("verify", "out.h5")


@pytest.mark.parametrize("form", ["single", "tiff", "lossless", "compressed parts"])
@pytest.mark.slow(cases=3)
def test_ranks_that_meet_within_a_page_lose_nothing(program, scan, network_disk, form):
    name, *options = FORMS[form]
    environment = {**network_disk, "AS_NFS": "1"}
    program.run(scan, "-o", name, *options, "--crop", ":63,:61", ranks=2, env=environment)
    program.run("verify", name)


@pytest.mark.parametrize("text", ['{"sample": "rock", "shape": [1, 2]}', "notes"])
@pytest.mark.parametrize(
    ("own", "options"),
    [
        ("v.json", ("-o", "v/", "--overwrite")),
        ("v.tif.json", ("-o", "v.tif")),
        ("v.ledger", ("-o", "v/")),
        ("v.json", ("--report", "v.json")),
    ],
)
def test_a_user_s_file_is_not_replaced(program, scan, own, options, text):
    (program.folder / own).write_text(text)
    program.refuses(scan, *options, saying=own)
    assert (program.folder / own).read_text() == text


def test_our_own_side_files_are_replaced(program, scan):
    program.run(scan, "-o", "v/", "--report", "report.json")
    shutil.rmtree(program.folder / "v")
    record = program.folder / "v.json"
    record.write_text(record.read_text()[:100])
    picture = (program.folder / "v_preview.png").read_bytes()
    program.run(scan, "-o", "v/", "--report", "report.json", "--rows", ":2")
    assert json.loads(record.read_text())["shape"][0] == 2
    assert json.loads((program.folder / "report.json").read_text())["output"]["shape"][0] == 2
    assert (program.folder / "v_preview.png").read_bytes() != picture


@pytest.mark.parametrize("obstacle", ["picture", "folder"])
def test_a_preview_that_cannot_be_saved_is_named(program, scan, obstacle):
    path = program.folder / "out_preview.png"
    path.mkdir() if obstacle == "folder" else Image.new("L", (9, 9), 200).save(path)
    before = path.stat().st_ino
    result = program.reconstruct(scan, "--quiet")
    assert "there is no preview" in result.log
    assert "out_preview.png" in result.report["warnings"][-1]
    assert (result.report["output"]["preview"], path.stat().st_ino) == (None, before)


@pytest.mark.parametrize("linked", ["out.h5*", "out.h5.parts*"])
def test_overwriting_leaves_parts_that_are_behind_a_link(program, scan, linked):
    program.reconstruct(scan, "--layout", "parts")
    far = program.folder / "far"
    far.mkdir()
    for path in list(program.folder.glob(linked)):
        path.symlink_to(path.rename(far / path.name))
    archived = set(far.rglob("*"))
    program.reconstruct(scan, "--layout", "parts")
    assert set(far.rglob("*")) == archived
    assert not any(path.is_symlink() for path in program.folder.iterdir())


def test_overwriting_a_link_leaves_the_parts_of_its_target(program, scan):
    program.reconstruct(scan, "--layout", "parts")
    output = program.folder / "out.h5"
    output.symlink_to(output.rename(program.folder / "kept.h5"))
    program.reconstruct(scan)
    program.run("verify", "kept.h5")


@pytest.mark.parametrize(
    ("pipe", "output"), [("v.h5.partial", "v.h5"), ("v.h5.ledger", "v.h5"), ("v.json", "v/")]
)
def test_a_pipe_with_a_side_file_s_name_is_refused(program, scan, pipe, output):
    os.mkfifo(program.folder / pipe)
    program.refuses(scan, "-o", output, saying=(pipe, "not a regular file"))


def test_a_pipe_in_place_of_a_record_does_not_hold_up_a_batch(program, scan):
    arguments = ("batch", scan, "-o", "o", "--format", "tif")
    program.run(*arguments)
    record = program.folder / "o/scan_rec.tif.json"
    record.unlink()
    os.mkfifo(record)
    assert "scan_rec.tif" in program.run(*arguments, status=1).stderr
    program.refuses("verify", "o/scan_rec.tif", saying="not a regular file")


@pytest.mark.parametrize("command", [("scan.h5", "-o", "v.tif"), ("phantom", "v.h5", "--size", 16)])
def test_a_user_s_file_with_a_work_file_s_name_stays(program, scan, command):
    own = program.folder / f"{next(word for word in command if word[:2] == 'v.')}.partial"
    own.write_text("my notes")
    program.refuses(*command, "--overwrite", saying=(own.name, "did not write"))
    assert own.read_text() == "my notes"


def test_a_folder_with_no_record_is_replaced_only_if_its_slices_are_ours(program, scan):
    program.run(scan, "-o", "v/")
    (program.folder / "v.json").unlink()
    program.run(scan, "-o", "v/", "--overwrite")
    (program.folder / "v.json").unlink()
    tifffile.imwrite(program.folder / "v/slice_00003.tif", np.ones((8, 8), "u2"))
    program.refuses(scan, "-o", "v/", "--overwrite", saying=("slice_00003.tif", "did not write"))


@pytest.mark.parametrize("command", [(), ("sweep",)])
def test_an_output_that_stays_keeps_its_preview(program, scan, held, command):
    program.run(scan, "-o", "out.tif", "--rows", ":2")
    picture = (program.folder / "out_preview.png").read_bytes()
    job = held(*command, scan, "-o", "out.tif", "--overwrite", at="slice")
    (program.folder / "out.tif.json").write_text("my notes")
    status, log = let_end(job)
    assert status == 1, log
    assert "would replace out.tif.json" in log
    assert (program.folder / "out_preview.png").read_bytes() == picture
