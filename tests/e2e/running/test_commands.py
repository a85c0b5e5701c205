"""phantom, info, --config and --help."""

import json
import re

import h5py
import numpy as np
import pytest
from conftest import ROOT
from scans import error, pixel_positions


def phantom_truth(path):
    """From the table of bodies, as the file's own description says."""
    with h5py.File(path) as file:
        _, rows, columns = file["exchange/data"].shape
        bodies, center = file["phantom/bodies"][...], file["phantom/center"][()]
    xs, ys = pixel_positions(columns)
    truth = np.zeros((rows, columns, columns))
    for gaussian, value, x, y, row, a, b, c, turn in bodies:
        turned = (xs - x + 1j * (ys - y)) * np.exp(-1j * np.radians(turn))
        heights = (np.arange(rows)[:, None, None] - row) / c
        q = (turned.real / a) ** 2 + (turned.imag / b) ** 2 + heights**2
        truth += value * (np.exp(-q / 2) if gaussian else q < 1)
    return truth, center


@pytest.mark.parametrize(("name", "bound"), [("blobs", 2e-3), ("ellipsoids", 0.2), ("disc", 0.1)])
def test_phantom_has_a_known_answer(program, name, bound):
    program.run(
        "phantom",
        "p.h5",
        "--shape",
        "300,9,181",
        "--object",
        name,
        "--no-noise",
        "--dtype",
        "float32",
    )
    truth, center = phantom_truth(program.folder / "p.h5")
    assert abs(center - 90) > 2
    volume = program.reconstruct("p.h5", "--center", center, "--filter", "ramp").volume
    assert error(volume, truth) < bound
    assert volume.sum() == pytest.approx(truth.sum(), rel=0.01)
    assert program.reconstruct("p.h5").attributes["center"] == pytest.approx(center, abs=0.15)


def test_phantom_noise_is_photon_noise_and_repeats(program):
    def flats(*options, **how):
        program.run("phantom", "p.h5", "--shape", "4,130,2001", "--overwrite", *options, **how)
        with h5py.File(program.folder / "p.h5") as file:
            return file["exchange/data_white"][...].astype(float)

    first = flats()
    assert first.var(0, ddof=1).mean() == pytest.approx(first.mean() - 100, rel=0.02)
    assert np.array_equal(flats(ranks=3), first)
    assert not np.array_equal(flats("--seed", 1), first)
    program.refuses("phantom", "p.h5", saying="already exists")


def test_info(program, scan):
    text = program.run("info", scan, ranks=2).stdout
    assert text.count("7 rows x 64 columns") == 1
    assert "/exchange/theta" in text
    info = json.loads(program.run("info", scan, "--json").stdout)
    assert (info["projections"]["count"], info["projections"]["dtype"]) == (128, "uint16")
    assert info["angles"]["coverage"] == "half turn"
    assert info["output"]["bytes"] == program.reconstruct(scan).volume.nbytes


def test_info_goes_on_past_a_bad_file(program, scan):
    bad, good = json.loads(program.run("info", "none.h5", scan, "--json", status=2).stdout)
    assert "No such file" in bad["error"]
    assert good["detector"] == {"rows": 7, "columns": 64}


CONFIGS = [
    "filter = hann\ncenter = 31\nrows = 1:3\n",
    "\ufeff# a\r\n[recon]\r\n  Filter: HANN ; smooth\r\nCENTER=31\r\nrows = '1:3'\r\nno_sync=1",
]


@pytest.mark.parametrize("text", CONFIGS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_config_and_the_command_line_wins(program, scan, text, encoding):
    (program.folder / "c.ini").write_bytes(text.encode(encoding))
    expected = program.reconstruct(scan, "--filter", "hann", "--center", 33, "--rows", "1:3").volume
    assert np.array_equal(
        program.reconstruct(scan, "--center", 33, "--config", "c.ini").volume, expected
    )


@pytest.mark.parametrize(
    ("line", "saying"),
    [
        ("fliter = hann", "did you mean filter?"),
        ("rows = 5", "START:STOP"),
        ("hann", "key = value"),
        ("center = 4", "second time"),
    ],
)
def test_config_errors_name_the_line(program, scan, line, saying):
    (program.folder / "c.ini").write_text(f"center = 3\n\n{line}\n")
    program.refuses(scan, "--config", "c.ini", saying=["c.ini, line 3", saying], ranks=2)


def test_earlier_output_as_config(program, scan):
    first = program.reconstruct(scan, "--filter", "parzen", "--threads", 1, output="first.h5")
    again = program.reconstruct(scan, "--config", "first.h5")
    assert np.array_equal(again.volume, first.volume)
    assert "taken from first.h5: --filter parzen\n" in again.log
    assert again.report["center_search"] is not None


def test_example_config_works(program, scan):
    assert program.reconstruct(scan, "--config", ROOT / "share/example.ini").volume.any()


@pytest.mark.parametrize(
    "command",
    [
        [],
        *(["info"], ["phantom"], ["align"], ["refine"]),
        *(["convert"], ["sweep"], ["batch"], ["project"]),
    ],
)
def test_every_option_in_the_help_is_in_the_manual(program, command):
    text = program.run(*command, "--help", ranks=2).stdout
    assert text.count("Usage:") == 1
    names = re.findall(r"^  (?:-\w, )?--(?:\[no-\])?([\w-]+)", text, re.MULTILINE)
    manual = "".join(page.read_text() for page in ROOT.glob("share/doc/*.md"))
    assert len(names) > 5
    assert [name for name in names if not re.search(f"`--(no-)?{name}[ `]", manual)] == []


def test_help_as_a_command(program):
    assert program.run("help").stdout == program.run("--help").stdout
    text = program.run("help", "batch").stdout
    assert text == program.run("batch", "--help").stdout
    assert re.findall(r"^  --overwrite +(\w+)", text, re.MULTILINE) == ["redo"]
    program.refuses("help", "bacth", saying="did you mean batch?")


def test_a_second_file_replaces_the_first_with_a_warning(program, scan):
    twice = ("--flats", "nowhere.h5::/x", "--flats=/exchange/data_white")
    result = program.reconstruct(scan, *twice, "--filter", "hann", "--filter", "ramp", ranks=2)
    assert result.log.count("more than once") == 1
    assert "/exchange/data_white replaces nowhere.h5::/x" in result.report["warnings"][0]
