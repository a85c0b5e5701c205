"""Options that do not suit the scan get a warning, and those that do get none."""

import csv

import numpy as np
import pytest
from facilities import BLOBS, DARKS, FLATS, GIVEN, dxchange
from scans import Blobs, frames_of


def warnings_of(program, *arguments, **how):
    return " | ".join(program.reconstruct(*arguments, **how).report["warnings"])


@pytest.fixture
def phantom(program):
    """Its sample leaves about 12 columns of air at each edge, and its flats are near 18000."""
    program.run("phantom", "p.h5", "--shape", "120,4,96")
    return "p.h5"


def test_what_another_scan_inherits_is_named(program, scan):
    Blobs(64, 7).write(program.folder / "other.h5", dtype="u2")
    program.reconstruct(scan, "--center", 32.8, "--rows", "2:4", "--bin", 2, output="first.h5")
    config = ("--config", "first.h5")
    assert warnings_of(program, scan, *config) == ""
    said = warnings_of(program, "other.h5", *config)
    assert "--center 32.8 comes through --config" in said
    assert "--rows 2:4 comes" in said
    assert "--bin" not in said
    assert warnings_of(program, "other.h5", *config, "--center", "auto", "--rows", ":") == ""

    program.run("batch", scan.name, "other.h5", "-o", "v", *config, "--backend", program.backend)
    with (program.folder / "v/summary.csv").open(encoding="utf-8-sig") as file:
        named = {row["input"]: "--center 32.8" in row["message"] for row in csv.DictReader(file)}
    assert named == {scan.name: False, "other.h5": True}


@pytest.mark.parametrize(
    ("angles", "warns"), [("0:360", True), ("180:0", True), ("0:178", False), ("-90:90", False)]
)
def test_angles_against_the_files(program, angles, warns):
    scan = dxchange(program.folder / "s.h5")
    said = program.run("info", scan, "--angles", angles).stderr
    assert ("the file has them at 0 to 180" in said) == warns


def test_white_level_against_flats_and_air(program, phantom):
    assert "replaces the file's flats" in warnings_of(program, phantom, "--white-level", 60000)
    data = np.round(60000 * np.exp(-BLOBS.integrals())).astype("u2")
    scaled = dxchange(program.folder / "s.h5", data=data, data_white=FLATS, data_dark=DARKS * 0)
    assert warnings_of(program, scaled, *GIVEN, "--white-level", 60000) == ""


def test_narrow_air_shows_a_wrong_open_beam(program):
    program.run("phantom", "n.h5", "--shape", "90,16,64", "--center", 31.5, "--no-noise")
    assert "--flat-exposure 1" in warnings_of(program, "n.h5", "--flat-exposure", 0.5)
    assert warnings_of(program, "n.h5", "--flat-exposure", 0.5, "--air", 4) == ""

    disc = np.sqrt(np.maximum(0, 1 - ((np.arange(64) - 31.5) / 26) ** 2))
    data = np.broadcast_to(20000 * np.exp(-disc), (91, 5, 64)).astype("u2")
    scan = dxchange(program.folder / "s.h5", data=data, data_white=None, data_dark=None)
    assert "only 0.333" in warnings_of(program, scan, "--center", 31.5, "--white-level", 60000)


@pytest.mark.parametrize("options", [("--air", 40), ("--columns", "25:75", "--air", 5)])
def test_sample_in_the_air_columns(program, phantom, options):
    assert "takes for air" in warnings_of(program, phantom, *options)


def test_a_beam_that_decays_and_leans_is_air(program):
    time = np.linspace(0, 1, 91)[:, None, None]
    loss = 0.5 + time + 0.1 * time * np.linspace(-1, 1, 53)
    data = np.round(frames_of(BLOBS.integrals() + loss)[0]).astype("u2")
    scan = dxchange(program.folder / "s.h5", data=data)
    assert warnings_of(program, scan, *GIVEN, "--air", 4) == ""


@pytest.mark.parametrize("name", ["tooth.h5", "neutron_spots.h5", "neutron_dead_columns.h5"])
def test_real_air_is_air(program, public, name):
    assert "--air" not in warnings_of(program, public / name, "--air", 20, "--bin", 4)


@pytest.mark.parametrize(("dtype", "ranks"), [("uint8", None), ("uint16", 2)])
def test_range_that_leaves_few_levels(program, phantom, dtype, ranks):
    options = (phantom, "--dtype", dtype, "--range")
    assert "grey level" in warnings_of(program, *options, "-5:60", ranks=ranks)
    assert warnings_of(program, *options, "-0.02:0.1", ranks=ranks) == ""


def test_rings_on_few_columns(program, phantom):
    assert warnings_of(program, phantom, "--rings") == ""
    assert "48 columns after binning" in warnings_of(program, phantom, "--rings", "--bin", 2)


def test_inputs_that_are_not_read_say_what_is(program):
    (program.folder / "tiffs").mkdir()
    (program.folder / "tiffs/p0.tif").write_bytes(b"II*\0")
    (program.folder / "table.npy").write_bytes(b"\x93NUMPY" * 200)
    program.refuses("tiffs/", saying=["tiffs/p0.tif", "as TIFF"])
    program.refuses("table.npy", saying="STAR")
    program.refuses("convert", "table.npy", "s.h5", saying=["TIFF", "STAR"])
    program.refuses("convert", "p*.tif", "s.h5", saying="working folder")
