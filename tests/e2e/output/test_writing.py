"""The output: its layouts, its record, and that it is whole or absent."""

import fcntl
import json
import shutil
import subprocess
import tempfile

import h5py
import numpy as np
import pytest
from PIL import Image
from scans import error

ROUTES = {
    "independent": ("--io", "independent"),
    "collective": ("--io", "collective"),
    "parts": ("--layout", "parts"),
}


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.fixture
def large(program):
    """Its volume is large enough to be mapped, and its slices end between pages."""
    program.run("phantom", "large.h5", "--shape", "16,90,611")
    return "large.h5"


def test_no_options(program, scan):
    program.run(scan, ranks=2)
    assert names_in(program.folder) == ["scan.h5", "scan_rec.h5", "scan_rec_preview.png"]
    with h5py.File(program.folder / "scan_rec.h5") as file:
        data = file["exchange/data"]
        assert (data.shape, data.dtype, data.attrs["format_version"]) == ((7, 64, 64), "f4", 1)
        assert json.loads(file["process/asked"][()]) == {}
        resolved = json.loads(file["process/resolved"][()])
        assert (resolved["filter"], resolved["center"]) == ("shepp", data.attrs["center"])
        assert json.loads(file["process/input"][()])["bytes"] == scan.stat().st_size
        assert file["process/command"].asstr()[()].endswith(str(scan))
        assert file["process/version"].asstr()[()] in program.run("--version").stdout


@pytest.mark.parametrize("place", ["disk", "memory"])
@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.slow(cases=3)
def test_every_route_gives_the_same_volume(program, large, route, place):
    expected = program.reconstruct(large, "--io", "collective").volume
    with tempfile.TemporaryDirectory(
        dir="/dev/shm" if place == "memory" else program.folder
    ) as folder:
        if shutil.disk_usage(folder).free < 2 * expected.nbytes:
            pytest.skip("too little room")
        result = program.reconstruct(
            large, *ROUTES[route], "--sync", output=f"{folder}/out.h5", ranks=3
        )
    assert error(result.volume, expected) < 1e-5


@pytest.mark.parametrize("route", ROUTES)
def test_float16(program, scan, route):
    exact = program.reconstruct(scan).volume
    half = program.reconstruct(scan, "--dtype", "float16", *ROUTES[route]).volume
    assert half.dtype == "f2"
    assert np.array_equal(half, exact.astype("f2"))


@pytest.mark.slow(cases=0)
def test_parts_move_with_their_folder_and_open_with_few_files(program):
    program.run("phantom", "p.h5", "--shape", "8,150,512")
    expected = program.reconstruct("p.h5").volume
    (program.folder / "a").mkdir()
    program.reconstruct("p.h5", "--layout", "parts", output="a/100%.h5", ranks=2)
    (program.folder / "a").rename(program.folder / "b")
    assert 16 <= len(list(program.folder.glob("b/*/*.h5"))) <= 128
    with h5py.File(program.folder / "b/100%.h5") as file:
        assert file["exchange/data"].is_virtual
        assert error(file["exchange/data"][...], expected) < 1e-5


def test_overwriting_removes_only_its_own_old_parts(program, scan):
    program.reconstruct(scan, "--layout", "parts")
    (first,) = program.folder.glob("out.h5.parts-*")
    shutil.copy(program.folder / "out.h5", program.folder / "copy.h5")
    program.reconstruct(scan, output="copy.h5")
    assert first.exists()
    program.reconstruct(scan, "--layout", "parts")
    (second,) = program.folder.glob("out.h5.parts-*")
    assert second != first
    program.reconstruct(scan)
    assert not second.exists()


@pytest.mark.parametrize("name", ["scan 12:30 é.h5", "n" * 225 + ".h5"])
@pytest.mark.parametrize("library", ["ompio", "^ompio"])
def test_collective_writing_takes_any_name(program, scan, name, library):
    result = program.reconstruct(
        scan, "--io", "collective", output=name, ranks=2, env={"OMPI_MCA_io": library}
    )
    assert error(result.volume, program.reconstruct(scan).volume) < 1e-5


@pytest.mark.slow(cases=0)
def test_hints_align_the_data_to_the_stripe(program, large):
    hints = ("--io", "collective", "--io-hints", "striping_unit=3145728,cb_nodes=1")
    result = program.reconstruct(large, *hints, ranks=2)
    with h5py.File(program.folder / "out.h5") as file:
        assert file["exchange/data"].id.get_offset() % 3145728 == 0
    assert error(result.volume, program.reconstruct(large).volume) < 1e-5


@pytest.mark.parametrize("route", ROUTES)
def test_full_disk_is_found_before_the_work(program, large, small_disk, route):
    done = program.run(
        large, "-o", "disk/out.h5", *ROUTES[route], ranks=3, before=small_disk("20m"), status=1
    )
    assert "not enough space for disk/out.h5: it needs 134" in done.stderr
    assert done.stdout == ""


def test_failed_run_keeps_the_old_output(program, large):
    (program.folder / "out.h5").write_text("old")
    limit = ("sh", "-c", 'ulimit -f 40000; exec "$@"', "sh")
    program.refuses(
        large, "-o", "out.h5", "--overwrite", saying="out.h5.partial", status=1, before=limit
    )
    assert (program.folder / "out.h5").read_text() == "old"


@pytest.mark.parametrize("route", ["independent", "parts"])
def test_killed_run_leaves_no_output_and_the_next_cleans_up(program, route):
    program.run("phantom", "p.h5", "--shape", "400,64,512")
    slow = program.command(
        "p.h5",
        "-o",
        "out.h5",
        "--backend",
        "cpu",
        "--algorithm",
        "direct",
        "--threads",
        1,
        *ROUTES[route],
    )
    with subprocess.Popen(slow, cwd=program.folder, stderr=subprocess.PIPE, text=True) as job:
        assert any(line.startswith("back end") for line in job.stderr)
        job.kill()
    assert "out.h5" not in names_in(program.folder)
    assert "out.h5.partial" in names_in(program.folder)
    program.reconstruct("p.h5", "--rows", ":2")
    assert names_in(program.folder) == ["out.h5", "out_preview.png", "p.h5", "report.json"]


def test_two_jobs_cannot_write_one_output(program, scan):
    with (program.folder / "out.h5.partial").open("w") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        program.refuses(scan, "-o", "out.h5", saying="another job", ranks=2)


def test_preview_shows_the_three_sections(program):
    program.run("phantom", "p.h5", "--size", 160)
    volume = program.reconstruct("p.h5", ranks=3).volume
    picture = np.asarray(Image.open(program.folder / "out_preview.png"))
    for number, section in enumerate([volume[80], volume[:, 80], volume[:, :, 80]]):
        left = 8 + number * 328
        panel = picture[30:350:2, left : left + 320 : 2]
        assert np.corrcoef(panel.ravel(), section.ravel())[0, 1] > 0.98


@pytest.mark.parametrize(("options", "voxels"), [((), 20), (("--pixel-size", 8), 100 / 8)])
def test_preview_has_a_scale_bar_of_a_round_length(program, scan, options, voxels):
    program.reconstruct(scan, *options)
    line = np.asarray(Image.open(program.folder / "out_preview.png"))[365, 8:]
    assert np.argmax(line < 255) == pytest.approx(voxels * 320 / 64, abs=0.5)


def test_report_and_summary(program, scan):
    result = program.reconstruct(scan, ranks=2)
    stages = result.report["stages"]
    assert list(stages) == ["read", "upload", "compute", "download", "write"]
    copies = [] if program.backend == "gpu" else ["upload", "download"]
    assert [name for name, seconds in stages.items() if seconds == 0] == copies
    assert result.report["bottleneck"] == max(stages, key=stages.get)
    assert result.report["rates"]["slices_per_second"] == pytest.approx(
        7 / result.report["seconds"]
    )
    for words in (
        "7 of 7 slices",
        "s left",
        "slices/s",
        f"bottleneck: {result.report['bottleneck']}",
    ):
        assert words in result.log
    assert "\r" not in result.log
    assert program.reconstruct(scan, "--quiet").log == ""


def test_names_stay_text_in_the_report(program, scan):
    name = 'a "b"\\c\n\udce9.h5'
    scan.rename(program.folder / name)
    assert program.reconstruct(name).report["input"]["path"].endswith('a "b"\\c\n\ufffd.h5')
