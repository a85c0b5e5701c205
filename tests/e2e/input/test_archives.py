"""Folders as old archives have them: the ESRF's NAME.info, and names that could mislead."""

import numpy as np
import pytest
from facilities import DARKS, DATA, FLATS, GIVEN
from frame_files import edf_block
from test_folders import ANGLES, COUNTS, copy_of, is_true, tiff, write_tiffs

INFO = "Energy=   19\nDistance=  50\nScanRange= 180\nTOMO_N=  90\nDARK_N= 4\nPixelSize= 10000\n"


def write_esrf(program):
    """With the frames at 180, 90 and 0 degrees that end a scan."""
    folder = program.folder / "bone_"
    folder.mkdir()
    for i, frame in enumerate([*DATA, DATA[45], DATA[0]]):
        (folder / f"bone_{i:04}.edf").write_bytes(edf_block(frame))
    (folder / "refHST0000.edf").write_bytes(edf_block(FLATS.mean(0), "<f4"))
    (folder / "darkend0000.edf").write_bytes(edf_block(4 * DARKS[1]))
    (folder / "bone_.info").write_text(INFO)
    return folder


def test_esrf_info(program):
    write_esrf(program)
    result = program.reconstruct("bone_", *GIVEN, ranks=3)
    assert is_true(result)
    assert "1/cm" in result.log
    assert "warning" not in result.log
    copy, _ = copy_of(program, "bone_")
    assert np.array_equal(copy["data_dark"], DARKS[1:2])
    assert np.allclose(copy["theta"], 2 * np.arange(90))
    assert "19 keV" in program.run("info", "s.h5").stdout
    copy, log = copy_of(program, "bone_", *ANGLES, "--darks", "bone_/darkend0000.edf")
    assert np.array_equal(copy["data_dark"], 4 * DARKS[1:2])
    assert "way back" in log


@pytest.mark.parametrize(("planned", "saying"), [(100, "plans 100"), ("many", "TOMO_N")])
def test_esrf_info_that_disagrees(program, planned, saying):
    (write_esrf(program) / "bone_.info").write_text(INFO.replace("90", str(planned)))
    program.refuses("info", "bone_", saying=saying)


def test_esrf_scan_without_its_first_frame(program):
    (write_esrf(program) / "bone_0000.edf").unlink()
    program.refuses("info", "bone_", saying="the first is")


@pytest.mark.parametrize(
    ("name_of", "degrees"),
    [
        (lambda angle: f"s_{angle:.1f}.tif", -10.0 * np.arange(18, 0, -1)),
        (lambda angle: f"s_{angle:g}deg".replace(".", "p") + ".tif", 7.5 * np.arange(24)),
    ],
)
def test_angles_in_names(program, name_of, degrees):
    write_tiffs(program, [name_of(angle) for angle in degrees])
    copy, _ = copy_of(program)
    assert np.allclose(copy["theta"], degrees)
    assert np.array_equal(copy["data"], COUNTS[: len(degrees)])


def test_whole_numbers_that_may_be_angles(program):
    degrees = 10 * np.arange(36)
    folder = write_tiffs(program, [f"p_{angle}.tif" for angle in degrees])
    assert "--angles 0:350" in program.run("info", "scan").stderr
    np.savetxt(folder / "angles.txt", degrees[::-1])
    program.refuses("info", "scan", saying="another order")
    np.savetxt(folder / "angles.txt", degrees)
    assert "warning" not in program.run("info", "scan").stderr


def test_flats_of_two_exposures(program):
    names = [f"p_20ms_{i}.tif" for i in range(4)]
    folder = write_tiffs(program, names, flats="flat_20ms/f.tif")
    tiff(folder / "flat_10ms/f.tif", FLATS // 2)
    assert np.array_equal(copy_of(program)[0]["data_white"], FLATS)
    for i, name in enumerate(names):
        (folder / name).rename(folder / f"p_{i}.tif")
    program.refuses("info", "scan", saying="choose with --flats")


def test_more_names_of_flats_and_darks(program):
    names = [f"dark_chocolate_{i}.tif" for i in range(20)]
    write_tiffs(program, names, flats="I0_1.tif", darks="dark_chocolate_dark.tif")
    copy, _ = copy_of(program)
    assert np.array_equal(copy["data_white"], FLATS)
    assert np.array_equal(copy["data_dark"], DARKS)


def test_a_reference_sample_is_no_flat(program):
    for name in "steel", "ref_sample":
        for i in range(50):
            tiff(program.folder / name / f"p_{i}.tif", COUNTS[i])
    program.refuses("info", "steel", *ANGLES, saying="no flats")


def test_sinograms_without_axes(program):
    write_tiffs(program, [f"sino_{i}.tif" for i in range(4)])
    assert "--axes y:theta:x" in program.run("info", "scan").stderr
