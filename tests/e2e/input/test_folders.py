"""Frames in TIFF, EDF and FITS files, read where they lie."""

import os
import resource
import subprocess

import h5py
import numpy as np
import pytest
from facilities import BLOBS, DARKS, DATA, FLATS, GIVEN
from frame_files import edf_block, fits_unit, packed, plain_tiff
from scans import error

tifffile = pytest.importorskip("tifffile")
DEGREES = np.linspace(0, 180, len(DATA))
COUNTS = DATA.astype("u2")
ANGLES = ("--angles", "0:180")


def tiff(path, frames, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    tifffile.imwrite(path, np.asarray(frames, "u2"), photometric="minisblack", **options)


def write_tiffs(program, names=None, flats="flat.tif", darks="dark.tif", frames=COUNTS):
    folder = program.folder / "scan"
    for i, name in enumerate(names or [f"p_{i}.tif" for i in range(len(frames))]):
        tiff(folder / name, frames[i])
    tiff(folder / flats, FLATS)
    tiff(folder / darks, DARKS)
    return folder


def copy_of(program, source="scan", *options):
    """What `convert` reads, and what it says."""
    log = program.run("convert", source, "s.h5", "--overwrite", "--no-sync", *options).stderr
    with h5py.File(program.folder / "s.h5") as file:
        return {name: values[()] for name, values in file["exchange"].items()}, log


def is_true(result):
    return error(result.volume, BLOBS.truth()) < 5e-3


# A file's ending, and its bytes from a frame and that frame's angle.
WRITERS = {
    "edf": lambda frame, angle: edf_block(
        frame, ">u2", motor_mne="sx srot sy", motor_pos=f"1.5 {angle} -2"
    ),
    "fits": lambda frame, angle: fits_unit(frame, ROT_ANG=angle, THETA=3),
    "fit": lambda frame, angle: fits_unit(frame, 32, 100, 0.25, ANGLE=angle),
}


@pytest.mark.parametrize(("ending", "ranks"), [("edf", None), ("fits", 3), ("fit", None)])
def test_edf_and_fits_with_angles_in_headers(program, ending, ranks):
    folder = program.folder / "scan"
    folder.mkdir()
    for stem, frames in ("s", DATA), ("ob_", FLATS), ("di_", DARKS):
        for i, frame in enumerate(frames):
            (folder / f"{stem}{i:04}.{ending}").write_bytes(WRITERS[ending](frame, DEGREES[i]))
    result = program.reconstruct("scan", *GIVEN, ranks=ranks)
    assert is_true(result)
    assert "headers" in result.log
    assert "warning" not in result.log


@pytest.mark.parametrize(("storage", "ranks"), [({}, 3), ({"compression": "zlib"}, 3)])
def test_tiffs_with_a_log(program, storage, ranks):
    folder = write_tiffs(program, frames=COUNTS[:0])
    for i, frame in enumerate(COUNTS[:-1]):
        tiff(folder / f"p{i}.tif", frame, **storage)
    np.savetxt(folder / "angles.txt", DEGREES)
    result = program.reconstruct("scan/", *GIVEN, ranks=ranks)
    assert is_true(result)
    assert all(words in result.log for words in ("scan/flat.tif", "scan/dark.tif", "angle more"))
    np.savetxt(folder / "angles.txt", DEGREES[:-3])
    program.refuses("info", "scan", saying=["90 projections", "88 angles", "angles.txt"])


def test_a_log_that_names_the_files_may_have_any_order(program):
    folder = write_tiffs(program)
    lines = sorted(f"D:\\run\\p_{i}.tif,{angle}" for i, angle in enumerate(DEGREES))
    (folder / "angles.csv").write_text("\n".join(["file,angle", *lines]))
    for options in (), ("--angles", "scan/angles.csv"):
        assert copy_of(program, "scan", *options)[0]["theta"] == pytest.approx(DEGREES)
    (folder / "angles.csv").write_text("\n".join(lines).replace("p_7.", "other."))
    program.refuses("info", "scan", saying=["another order", "p_7.tif"])
    program.refuses(*sorted(folder.glob("p_*")), saying=["pattern in quotes"])


STACKS = {
    "pages.edf": lambda: b"".join(edf_block(frame, "<f4") for frame in COUNTS),
    "cube.edf": lambda: edf_block(COUNTS, ">i4", Dim_3=len(COUNTS)),
    "cube.fits": lambda: fits_unit(COUNTS, -32, 0),
    "scaled.fits": lambda: fits_unit(COUNTS, 32, 7, 0.5),
    "units.fits": lambda: fits_unit([]) + b"".join(fits_unit(f, first=False) for f in COUNTS),
    "imagej.tif": lambda: plain_tiff(
        COUNTS.astype(">u2").tobytes(),
        COUNTS.shape[1:],
        order=">",
        description=f"ImageJ=1.54\nimages={len(COUNTS)}\n",
    ),
}


@pytest.mark.parametrize("name", STACKS)
def test_stacks_in_one_file(program, name):
    data = STACKS[name]()
    (program.folder / name).write_bytes(data)
    assert np.array_equal(copy_of(program, name)[0]["data"], COUNTS)
    (program.folder / name).write_bytes(data[: len(data) * 2 // 3 + 1])
    program.refuses("convert", name, "t.h5", saying=[name, "truncated"])


@pytest.mark.parametrize(("bits", "order", "backwards"), [(12, "<", False), (14, ">", True)])
def test_packed_frames(program, bits, order, backwards):
    frames = COUNTS[:3] >> (16 - bits)
    for i, frame in enumerate(frames):
        data = plain_tiff(packed(frame, bits), frame.shape, bits, order, backwards=backwards)
        (program.folder / f"p{i}.tif").write_bytes(data)
    assert np.array_equal(copy_of(program, "p*.tif")[0]["data"], frames)


@pytest.mark.parametrize(
    "names",
    [("s.tif", "s@0001.tif", "s@0002.tif"), ("s.ome.tif", "s_1.ome.tif"), ("s.tif", "s_X2.tif")],
)
def test_a_stack_that_a_camera_split(program, names):
    for name, part in zip(names, np.array_split(COUNTS, len(names)), strict=True):
        tiff(program.folder / "scan" / name, part)
    assert np.array_equal(copy_of(program)[0]["data"], COUNTS)
    assert "next part" in copy_of(program, f"scan/{names[0]}")[1]


def test_a_page_that_is_a_thumbnail(program):
    for i, frame in enumerate(COUNTS[:2]):
        with tifffile.TiffWriter(program.folder / f"p{i}.tif") as file:
            file.write(frame)
            file.write(np.zeros((2, 8, 3), "u1"), subfiletype=1)
    assert np.array_equal(copy_of(program, ".")[0]["data"], COUNTS[:2])
    program.refuses("info", "p0.tif", saying="folder of all")


def test_flats_with_an_exposure_of_their_own(program):
    dark = DARKS.mean(0)
    stacks = {"p": (DATA, 2), "ob": (dark + (FLATS - dark) / 2, 1), "dark": (DARKS, 2)}
    for name, (frames, seconds) in stacks.items():
        (program.folder / f"{name}.fits").write_bytes(fits_unit(frames, EXPTIME=seconds))
    assert is_true(program.reconstruct("p.fits", *ANGLES, *GIVEN))


def test_sinograms(program):
    write_tiffs(program, frames=COUNTS.swapaxes(0, 1))
    assert is_true(program.reconstruct("scan", "--axes", "y:theta:x", *ANGLES, *GIVEN))


GOLDEN = np.arange(20) * 111.246 % 180


@pytest.mark.parametrize(
    ("names", "degrees"),
    [
        ([f"p_{angle}.tif" for angle in (0.0, 0.25, 0.5, 0.75, 1.0)], None),
        ([f"p_{angle}.tif" for angle in range(-90, 90, 10)], range(-90, 90, 10)),
        ([f"p-{angle:.1f}deg.tif" for angle in (-20, -10, 0, 10)], (-20, -10, 0, 10)),
        ([f"s_{angle:.2f}_{i}.tif" for i, angle in enumerate(GOLDEN)], GOLDEN),
        ([f"s_{i + 1}_{170 - 10 * i:03}.tif" for i in range(18)], range(170, -1, -10)),
        ([f"2024-05-01-scan-{i}.tif" for i in range(8, 13)], None),
    ],
)
def test_order_and_angles_from_names(program, names, degrees):
    write_tiffs(program, names)
    copy, _ = copy_of(program)
    assert np.array_equal(copy["data"], COUNTS[: len(names)])
    assert ("theta" in copy) == (degrees is not None)
    assert degrees is None or np.allclose(copy["theta"], degrees, atol=0.01)


@pytest.mark.parametrize(
    ("names", "saying"),
    [
        ([f"s_{5 - i}_{i}.tif" for i in range(6)], "two numbers"),
        ([f"s{i // 3}_{i % 3}.tif" for i in range(6)], "no number"),
        (["p1.tif", "p01.tif", "p2.tif"], "p01.tif"),
        ([f"{'ab'[i // 4]}_{i % 4}.tif" for i in range(8)], "either could be"),
        ([f"p_{i}.tif" for i in (0, 1, 2, 4, 5)], "between scan/p_2.tif and scan/p_4.tif"),
    ],
)
def test_unclear_names_are_refused(program, names, saying):
    write_tiffs(program, names)
    program.refuses("info", "scan", *ANGLES, saying=saying)


@pytest.mark.parametrize(
    ("stem", "flats", "darks", "decoy"),
    [
        ("white_oak_", "white_oak_FlatField.tif", "white_oak_dc.tif", "white_oak_thumb_1.tif"),
        ("tomo/img_", "OpenBeam/img_1.tif", "darkcurrent/img_1.tif", "slices/img_1.tif"),
        ("s1_", "../s1_flats/a.tif", "../darks/a.tif", "../s2_flats/a.tif"),
        ("s", "refHST0000.tif", "darkend0000.tif", "ref0000_0000.tif"),
    ],
)
def test_usual_names(program, stem, flats, darks, decoy):
    folder = write_tiffs(program, [f"{stem}{i:03}.tif" for i in range(20)], flats, darks)
    tiff(folder / decoy, COUNTS[0])
    for junk in "Thumbs.db", "._p0.tif", ".hidden.tif":
        (folder / junk).write_text("junk")
    copy, log = copy_of(program, "scan", *ANGLES)
    for name, values in {"data": DATA[:20], "data_white": FLATS, "data_dark": DARKS}.items():
        assert np.array_equal(copy[name], values)
    assert "warning" not in log


def test_another_scan_is_not_taken_for_flats(program):
    for name in "scan/p1", "scan/p2", "white_oak/p1", "reference/p1", "reference/flat":
        tiff(program.folder / f"{name}.tif", COUNTS[0])
    program.refuses("info", "scan", saying="has no flats")


@pytest.mark.parametrize(
    ("first", "last"), [("flat_before.tif", "flat_after.tif"), ("flat_1.tif", "flat_93.tif")]
)
def test_flats_before_and_after(program, first, last):
    dark = DARKS.mean(0)
    fading = np.linspace(1, 0.6, len(DATA))[:, None, None]
    names = [f"p_{i + 2}.tif" for i in range(len(DATA))]
    folder = write_tiffs(program, names, first, "dark_0.tif", dark + fading * (DATA - dark))
    tiff(folder / last, dark + 0.6 * (FLATS - dark))
    assert is_true(program.reconstruct("scan", *ANGLES, *GIVEN))


def test_outputs_among_the_frames(program):
    folder = write_tiffs(program)
    for output in ("-o", "p_91.tif"), ("-o", "slices/"), ():
        words = [program.path, ".", *ANGLES, *map(str, GIVEN), "--backend", "cpu", *output]
        log = subprocess.run(words, cwd=folder, check=True, capture_output=True, text=True).stderr
        assert "91 projections" in log
    assert (folder / "scan_rec.h5").exists()
    program.run("scan/p_*.tif", *ANGLES, *GIVEN)
    assert (program.folder / "p_rec.h5").exists()
    program.refuses("info", "scan/slices", saying="recon_mpi made")


def test_few_descriptors(program):
    write_tiffs(program)
    subprocess.run(
        [program.path, "scan", *ANGLES, *map(str, GIVEN), "--backend", "cpu"],
        cwd=program.folder,
        check=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64)),
    )


def test_bad_frames(program):
    folder = write_tiffs(program)
    tiff(folder / "p_0.tif", COUNTS[0, :4])
    program.refuses("scan", saying=["p_0.tif has a frame of 4 x 53"], ranks=3)
    tifffile.imwrite(folder / "p_0.tif", DATA[0].astype("f4"))
    program.refuses("info", "scan", saying=["p_0.tif", "float32"])
    tiff(folder / "p_0.tif", COUNTS[0])
    program.refuses("info", "scan", "--entry", "a", saying="does not apply")
    os.truncate(folder / "p_7.tif", (folder / "p_7.tif").stat().st_size - 20)
    program.refuses("info", "scan", saying=["p_7.tif", "truncated"])


@pytest.mark.parametrize(
    ("name", "saying"), [("a.txrm", "Zeiss"), ("a.dm3", "Gatan"), ("IM0001", "DICOM")]
)
def test_formats_that_are_not_read(program, name, saying):
    (program.folder / name).write_bytes(bytes(128) + b"DICM")
    for source in name, ".":
        program.refuses("info", source, saying=[name, saying])


def test_real_pin(program, public):
    pin = public / "diamond_pin_tiffs"
    program.refuses("info", pin, saying=["91 projections", "111 angles"])
    part = ("--rows", "60:64")
    direct = program.reconstruct(pin, "--angles", "-88.2:91.8", *part).volume
    program.run("convert", pin, "pin.h5", "--angles", "-88.2:91.8", "--no-sync")
    assert np.array_equal(program.reconstruct("pin.h5", "--overwrite", *part).volume, direct)


def test_real_edf(program, public):
    frame = public.parent / "lab" / "ID19_D2H2T2_0000.edf"
    for name in "p0.edf", "p1.edf":
        (program.folder / name).symlink_to(frame)
    expected = np.fromfile(frame, "<u2", offset=512).reshape(270, 320)
    assert np.array_equal(copy_of(program, ".")[0]["data"], [expected, expected])
