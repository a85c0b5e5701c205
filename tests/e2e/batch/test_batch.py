"""Many scans in one job."""

import base64
import csv
import io
import json
import re
import shutil
import signal

import h5py
import numpy as np
import pytest
from killing import read_volume, signal_ranks, start
from PIL import Image
from scans import Blobs, replace


def batch(program, *arguments, **how):
    return program.run(
        "batch", *arguments, "-o", "out", "--no-sync", "--backend", program.backend, **how
    )


def summary(program):
    with (program.folder / "out/summary.csv").open(newline="", encoding="utf-8") as file:
        rows = csv.DictReader(file)
        assert rows.fieldnames[:5] == ["input", "status", "center", "seconds", "message"]
        return {row["input"]: row for row in rows}


def states(program):
    return {name: row["status"] for name, row in summary(program).items()}


@pytest.fixture
def archive(program):
    for number, name in enumerate(["a/scan.h5", "b/scan.h5", "b/scan.nxs", "b/deep/x.h5"]):
        path = program.folder / "raw" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        Blobs(64, 4, center=30.0 + number).write(path, dtype="u2")
    return program.folder / "raw"


def test_archive_of_scans_particles_and_broken_files(program, archive):
    program.run("phantom", "raw/p.star", "--particles", 40, "--box", 24)
    (archive / "a/broken.h5").write_bytes((archive / "a/scan.h5").read_bytes()[:9000])
    (archive / "notes.txt").write_text("not a scan")
    program.reconstruct("raw/a/scan.h5", output="raw/a/final.h5")
    done = batch(program, "raw", "--filter", "hann", "--symmetry", "C2", ranks=3, status=1)
    assert "5 done, 0 done before, 1 failed" in done.stderr
    rows = summary(program)
    assert "truncated" in rows["raw/a/broken.h5"]["message"]
    assert rows["raw/a/final.h5"]["status"] == "skipped"
    outputs = ["a/scan_rec.h5", "b/scan_rec.h5", "b/scan_2_rec.h5", "b/deep/x_rec.h5"]
    for number, name in enumerate(["a/scan.h5", "b/scan.h5", "b/scan.nxs", "b/deep/x.h5"]):
        assert float(rows[f"raw/{name}"]["center"]) == pytest.approx(30 + number, abs=0.1)
        expected = program.reconstruct(archive / name, "--filter", "hann").volume
        assert np.allclose(
            read_volume(program.folder / "out" / outputs[number]), expected, atol=1e-6
        )
    with h5py.File(program.folder / "out/p_rec.h5") as file:
        assert json.loads(file["process/asked"][()])["symmetry"] == "C2"

    page = (program.folder / "out/summary.html").read_text()
    assert page.index("broken.h5") < page.index("a/scan.h5")
    pictures = re.findall(r'src="data:image/png;base64,([^"]+)"', page)
    assert [Image.open(io.BytesIO(base64.b64decode(text))).width > 300 for text in pictures] == [
        True
    ] * 5

    shutil.copy(archive / "a/scan.h5", archive / "a/broken.h5")
    again = batch(program, "raw", "--filter", "HANN", "--symmetry", "C2", "--bin", 1, "--overwrite")
    assert "1 done, 5 done before, 0 failed" in again.stderr
    assert summary(program)["raw/a/scan.h5"] == rows["raw/a/scan.h5"]


@pytest.mark.parametrize(
    ("form", "output"), [("h5", "scan_rec.h5"), ("tif", "scan_rec.tif"), ("folder", "scan_rec")]
)
def test_changed_settings_are_reported_until_overwritten(program, scan, form, output):
    arguments = (scan.name, "--format", form)
    batch(program, *arguments, ranks=2)
    first = read_volume(program.folder / "out" / output)
    batch(program, *arguments, "--rings", status=1)
    assert "--rings has changed; --overwrite" in summary(program)["scan.h5"]["message"]
    assert np.array_equal(read_volume(program.folder / "out" / output), first)
    shutil.rmtree(program.folder / "out/.batch")
    assert "1 done before" in batch(program, *arguments).stderr
    assert summary(program)["scan.h5"]["confidence"] == "high"
    batch(program, *arguments, "--bin", 2, "--overwrite")
    assert read_volume(program.folder / "out" / output).shape == (3, 32, 32)
    Blobs(64, 8).write(scan)
    assert "input has changed" in batch(program, *arguments, "--bin", 2, status=1).stderr


def test_maps_as_mrc_are_skipped_too(program, scan):
    program.run("phantom", "p.star", "--particles", 40, "--box", 24)
    batch(program, "p.star", scan.name, "--format", "mrc")
    assert {"p_rec.mrc", "p_rec_half1.mrc", "scan_rec.h5"} < {
        path.name for path in (program.folder / "out").iterdir()
    }
    assert "2 done before" in batch(program, "p.star", scan.name, "--format", "mrc").stderr


MANIFESTS = [
    "input,center,Pixel_Size,rings,angles,output\n"
    'a/scan.h5,30.5,1.5,TRUE,angles.txt,\n"b/scan.h5",,,,,../own/b.h5\n',
    "\ufeffInput;center;pixel-size;rings;angles;output;;\r\n"
    "a/scan.h5;30,5;1,5;yes;angles.txt;;;\r\n;;;\r\nb/scan.h5;;;;;../own/b.h5",
    "sep=,\ninput, center, pixel size, rings, angles, output\n"
    'a/scan.h5, "30,5", "1,5", 1, angles.txt\nb/scan.h5,,,,,../own/b.h5\n',
    "input\tcenter\tpixel-size\trings\tangles\toutput\n"
    "a/scan.h5\t30.5\t1.5\ton\tangles.txt\nb/scan.h5\t\t\t\t\t../own/b.h5\n",
]


@pytest.mark.parametrize("text", MANIFESTS)
def test_manifest_as_spreadsheets_save_it(program, archive, text):
    (archive / "list.csv").write_bytes(text.encode("utf-16" if "\t" in text else "utf-8"))
    np.savetxt(archive / "angles.txt", Blobs(64).angles)
    batch(program, "raw/list.csv", "--pixel-size", 7, ranks=2)
    with (
        h5py.File(program.folder / "out/a/scan_rec.h5") as first,
        h5py.File(program.folder / "own/b.h5") as second,
    ):
        assert first["exchange/data"].attrs["center"] == 30.5
        assert json.loads(first["process/resolved"][()])["rings"] is True
        assert [file["exchange/data"].attrs["element_size_um"][0] for file in (first, second)] == [
            1.5,
            7,
        ]


def test_a_bad_cell_fails_only_its_scan(program, archive):
    (archive / "list.csv").write_text(
        "input,filter\na/scan.h5,hnan\nb/scan.h5,hann\ngone.h5,\nb/scan.h5,ramp\n"
    )
    assert "2 done, 0 done before, 2 failed" in batch(program, "raw/list.csv", status=1).stderr
    assert "list.csv, line 2: --filter" in summary(program)["raw/a/scan.h5"]["message"]
    assert (program.folder / "out/b/scan_2_rec.h5").exists()


@pytest.mark.parametrize(
    ("text", "saying"),
    [
        ("input,centre\na.h5,3\n", "did you mean center?"),
        ("input,notes,Energy (keV)\na.h5,x,3\n", "did you mean energy?"),
        ("input,pixelsize\na.h5,3\n", "did you mean pixel-size?"),
        ("input,no-rings\na.h5,1\n", "did you mean rings"),
        ("input,format\na.h5,tif\n", "on the command line"),
        ("input,center,notes\na.h5,30,5,\n", "if center is 30,5, that needs quotes"),
        ("center\n3\n", "no column named input"),
        ("input,center\na.h5,30,5\n", "line 2: '5' is in column 3"),
        ('input,center\n"a.h5,3\n', "never closed"),
        ("input,output\na.h5,x.h5\nb.h5,./x.h5\n", "both name the output"),
        ("input\n", "no scans"),
    ],
)
def test_bad_manifest(program, text, saying):
    (program.folder / "list.csv").write_text(text)
    program.refuses("batch", "list.csv", "-o", "out", saying=saying, ranks=2)


def test_remarks_are_carried_into_the_summary(program, archive):
    (archive / "list.csv").write_text(
        "Sample,input,date,status,Notes\n"
        '=1+1,a/scan.h5,2024-03-01,wet,"<b>a, ""b""</b>"\n,b/scan.h5,,,é\n,b/scan.h5,,,again\n'
    )
    done = batch(program, "raw/list.csv", "--report", "report.json", ranks=2)
    assert done.stderr.count("'Sample', 'date', 'status', 'Notes'") == 1
    names = "Sample", "date", "manifest status", "Notes", "status", "message"
    assert [[row[name] for name in names] for row in summary(program).values()] == [
        ["'=1+1", "2024-03-01", "wet", '<b>a, "b"</b>', "done", ""],
        ["", "", "", "é | again", "done", ""],
    ]
    assert "&#60;b&#62;a, " in (program.folder / "out/summary.html").read_text()
    report = json.loads((program.folder / "report.json").read_text())
    assert report["scans"][0]["remarks"]["Sample"] == "=1+1"


def test_headings_of_a_logbook_are_not_taken_for_slips(program, archive):
    (archive / "list.csv").write_text("input,position,checked,beam\na/scan.h5,3,yes,pink\n")
    assert "'position', 'checked', 'beam'" in batch(program, "raw/list.csv").stderr


def test_a_comma_that_may_part_thousands(program, archive):
    (archive / "a.csv").write_text('input,pixel-size\na/scan.h5,"1,200"\nb/scan.h5,"0,650"\n')
    (archive / "b.csv").write_text("input;pixel-size\nb/deep/x.h5;1,200\n")
    done = batch(program, "raw/a.csv", "raw/b.csv")
    warning = "a.csv, line 2: pixel-size '1,200' is read as 1.200"
    assert f"warning: raw/{warning}" in done.stderr
    messages = [row["message"] for row in summary(program).values()]
    assert (warning in messages[0], messages[1:]) == (True, ["", ""])
    with h5py.File(program.folder / "out/a/scan_rec.h5") as file:
        assert file["exchange/data"].attrs["element_size_um"][0] == pytest.approx(1.2)


def test_shards_merge_into_one_summary(program, archive):
    batch(program, "raw", "--shard", "1/3")
    assert list(states(program).values()) == ["pending", "done", "pending", "pending"]
    arguments = ("batch", "raw", "-o", "out", "--backend", program.backend, "--shard")
    jobs = [start(program, (*arguments, f"{number}/3"), None) for number in (0, 2)]
    assert [job.communicate(timeout=120) and job.returncode for job in jobs] == [0, 0]
    assert set(states(program).values()) == {"done"}
    program.refuses(*arguments, "3/3", saying="from 0 to N - 1")


def test_groups_of_ranks(program, archive):
    replace(archive / "b/scan.h5", "exchange/data_white", None)
    batch(program, "raw", "--ranks-per-scan", 2, ranks=5, status=1)
    assert sorted(states(program).values()) == ["done", "done", "done", "failed"]


def test_dry_run(program, archive):
    replace(archive / "b/scan.h5", "exchange/theta", np.arange(10.0))
    done = program.run("batch", "raw", "-o", "out", "--dry-run", "--backend", "gpu", status=1)
    assert "128 projections but 10 angles" in done.stdout
    assert "4 scans, of which 1 would fail; the outputs still to make take 196.6 kB" in done.stdout
    assert not (program.folder / "out").exists()


def test_names_stay_text(program, scan):
    names = ['=cmd("x"),y.h5', "<img src=x onerror=alert(1)>.h5", "é\udce9.h5"]
    for name in names:
        shutil.copy(scan, program.folder / name)
    batch(program, *names, ranks=2)
    assert list(summary(program)) == ["'" + names[0], names[1], "é\ufffd.h5"]
    assert "<img src=x" not in (program.folder / "out/summary.html").read_text()
    assert (program.folder / "out/é\udce9_rec.h5").exists()


@pytest.mark.slow(cases=0)
def test_two_hundred_scans_with_a_stop_and_flat_memory(program, scan):
    (program.folder / "raw").mkdir()
    for number in range(200):
        data = scan.read_bytes()
        (program.folder / f"raw/s{number}.h5").write_bytes(
            data if number % 20 else data[: 600 * number]
        )
    job = start(
        program, ("batch", "raw", "-o", "out", "--no-sync", "--backend", program.backend), 2
    )
    assert any(line.startswith("9 of 200") for line in job.stderr)
    signal_ranks(job, signal.SIGUSR1)
    job.communicate(timeout=120)
    assert (job.returncode, "pending" in states(program).values()) == (75, True)
    batch(program, "raw", "--report", "report.json", status=1)
    rows = summary(program).values()
    assert [row["status"] == "done" for row in rows] == [number % 20 > 0 for number in range(200)]
    assert all(row["input"] in row["message"] for row in rows if row["status"] == "failed")
    scans = json.loads((program.folder / "report.json").read_text())["scans"]
    assert scans[199]["peak_memory_bytes"] < scans[99]["peak_memory_bytes"] + 16 * 2**20
