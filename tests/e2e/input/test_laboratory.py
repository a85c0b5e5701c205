"""The descriptions of laboratory scanners."""

import json
import re
import shutil
from functools import partial

import numpy as np
import pytest
from laboratory import BALLS, nikon, skyscan, waygate
from orbits import centred_grid, turn
from PIL import Image
from scans import error

RAMP = ("--filter", "ramp")
UNEVEN = turn(60) + 8 * np.sin(np.radians(turn(60)))


def info(program, path, *options):
    return json.loads(program.run("info", path, "--json", *options).stdout)


def listed_nikon(folder):
    scan = nikon(folder, degrees=30 + UNEVEN, offset=0.13)
    rows = [f"{number}: {angle:.4f}" for number, angle in enumerate([*UNEVEN, 360], 1)]
    (folder / "part 1.ang").write_text("\r\n".join(["Proj\tAngle(deg)", *rows]))
    return scan


def measured_nikon(folder):
    slope = 7 * np.tan(np.radians(3))
    ends = {"CentreOfRotationTop": -0.6 - slope, "CentreOfRotationBottom": -0.6 + slope}
    return nikon(folder, offset=-0.15, roll=3, raised=1, DetectorOffsetY=1, **ends)


SCANS = {
    "nikon, listed angles": (listed_nikon, None, None),
    "nikon, measured axis": (measured_nikon, 20.0, 3),
    "skyscan": (partial(skyscan, reverse=True, aspect=1.25), None, 3),
    "skyscan, short": (partial(skyscan, angles=turn(50, 200)), None, None),
    "waygate": (partial(waygate, center=20.25, central_row=12), 20.25, 3),
    "waygate, listed": (partial(waygate, lists_angles=True, angles=UNEVEN), None, None),
}


@pytest.mark.parametrize("name", SCANS)
def test_folder_gives_the_sample(program, name):
    write, center, ranks = SCANS[name]
    scan = write(program.folder / "scan")
    result = program.reconstruct("scan", *RAMP, ranks=ranks)
    assert error(result.volume, scan.truth()) < 0.04
    assert ("as measured" in result.log) == (center is not None)
    if center is not None:
        assert result.report["center"] == pytest.approx(center)


def test_nikon_tilt_and_roll_are_those_of_its_laboratory(program):
    keys = {"ObjectOffsetX": 0.1, "ObjectRoll": -3, "ObjectTilt": 4}
    scan = nikon(program.folder, offset=0.1, roll=-3, tilt=4, **keys)
    result = program.reconstruct(scan.description, *RAMP, "--volume", "20,44,44")
    truth = BALLS.values(centred_grid((20, 44, 44), scan.orbit.voxel))
    assert error(result.volume, truth) < 0.04


def test_skyscan_needs_no_optical_axis(program):
    scan = skyscan(program.folder / "scan")
    text = scan.description.read_bytes()
    scan.description.write_bytes(re.sub(rb"Optical Axis.*\n", b"", text))
    assert info(program, "scan")["geometry"]["central_row"] == (scan.orbit.rows - 1) / 2


def test_options_override_the_description(program):
    scan = measured_nikon(program.folder / "scan")
    options = ("--no-reverse", "--roll", 0, "--central-row", 11, "--center", "auto")
    options += ("--source-axis", 48, "--white-level", 61000)
    result = program.reconstruct(scan.description, *options)
    geometry = result.report["geometry"]
    assert (geometry["reverse"], geometry["roll"], geometry["central_row"]) == (False, 0, 11)
    assert "as measured" not in result.log
    assert "voxels of 200 um" in result.log
    assert "white level of 61000" in result.log


def test_description_as_windows_leaves_it(program):
    scan = nikon(program.folder / "scan", name="Prüfung #3", CentreOfRotationTop=0.25)
    clean = info(program, "scan")
    (scan.folder / "Projections").mkdir()
    for frame in scan.folder.glob("*.tif"):
        frame.rename(scan.folder / "Projections" / frame.with_suffix(".TIF").name)
    scan.edit("InputFolderName=", "InputFolderName=D:\\CT\\Prüfung\\Projections\\")
    text = re.sub(rb"(\d)\.(\d)", rb"\1,\2", scan.description.read_bytes())
    scan.description.unlink()
    (scan.folder / "renamed.XTEKCT").write_bytes(text.replace(b"=", b" =  "))
    (scan.folder / "copy.log").write_text("robocopy: 61 files\n")
    moved = info(program, "scan")
    assert moved["geometry"] == clean["geometry"]
    assert moved["output"] == clean["output"]


def test_what_is_not_applied_is_said(program):
    scan = nikon(program.folder, name="Lego -30 tilt", CoefX1=0.8, CoefX2=0.2)
    log = program.run("info", scan.description).stderr
    assert "--laminography DEG" in log
    assert "--beam-hardening 0.25,0" in log
    settled = ("--laminography", 0, "--beam-hardening", 0)
    assert "warning" not in program.run("info", scan.description, *settled).stderr


@pytest.mark.parametrize(
    ("write", "old", "new", "saying"),
    [
        (nikon, "[XTekCT]", "[XTekHelixCT]", "helical"),
        (nikon, "Projections=60", "Projections=62", "part 1_0061.tif is missing"),
        (nikon, "Projections=60", "Projections=50", "also has part 1_0052.tif"),
        (nikon, "DetectorPixelsX=44", "DetectorPixelsX=88", "part 1_0001.tif has 28 and 44"),
        (nikon, "SrcToObject=24.0", "SrcToObject=far", "SrcToObject is 'far'"),
        (nikon, "SrcToObject=24.0", "SrcToObject=240", "240 mm from the axis"),
        (nikon, "WhiteLevel=60000", "WhiteLevel=60,000", "thousands"),
        (nikon, "Units=mm", "Projections=61", "another value"),
        (listed_nikon, "Projections=60", "Projections=59", "lists 61 angles"),
        (skyscan, "=ROUND", "=SPIRAL", "helical"),
        (skyscan, "Positions=1", "Positions=2", "offset scan"),
        (skyscan, "scans=1", "scans=3", "connected scans"),
        (skyscan, "OFF (10)", "ON (10)", "random movement"),
        (skyscan, "[Acquisition]", "[Build]", "not the log"),
        (waygate, "[Helixscan]\r\nActive=0", "[Helixscan]\r\nActive=1", "helical"),
        (waygate, "[Multiscan]\r\nActive=0", "[Multiscan]\r\nActive=1", "multi-scan"),
        (waygate, "NumTiles=1", "NumTiles=2", "tiles"),
    ],
)
def test_faulty_description_is_refused(program, write, old, new, saying):
    scan = write(program.folder / "scan")
    scan.edit(old, new)
    program.refuses(scan.description, saying=[scan.description.stem, saying])


def test_faulty_folder_is_refused(program):
    scan = waygate(program.folder / "scan")
    frame = scan.folder / "plug100017.tif"
    Image.new("I;16", (44, 27)).save(frame)
    program.refuses("scan", saying=frame.name)
    frame.unlink()
    program.refuses("scan", saying=frame.name + " is missing")
    shutil.copy(scan.description, scan.folder / "other.pca")
    program.refuses("scan", saying="other.pca, plug1.pca")


def test_empty_cell_is_no_angle(program):
    scan = waygate(program.folder / "scan", lists_angles=True)
    table = scan.folder / "plug1.pcp"
    table.write_text(table.read_text().replace("\t12.000\t", "\t\t"))
    program.refuses("scan", saying="plug1.pcp, line 5")


def test_real_nikon_description(program, public):
    for ending in ("xtekct", "ang"):
        shutil.copy(public.parent / f"lab/lamino.{ending}", program.folder)
    program.refuses("lamino.xtekct", saying="Lego -30 tilt_0001.tif")
    Image.new("I;16", (1596, 1148)).save(program.folder / "frame.tif")
    for number in range(1, 2514):
        (program.folder / f"Lego -30 tilt_{number:04}.tif").symlink_to("frame.tif")
    done = program.run("info", "lamino.xtekct")
    assert "suggests a tilted axis" in done.stderr
    assert "lamino.ang" in done.stdout
    assert "2512, uint16" in done.stdout
