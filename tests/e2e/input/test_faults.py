"""Faults that users of other tools have met, and scans that were aborted, at 1 and 3 ranks."""

import subprocess
import sys

import facilities
import h5py
import numpy as np
import pytest
from facilities import (
    BLOBS,
    DARKS,
    DATA,
    DETECTOR,
    FLATS,
    GIVEN,
    dxchange,
    usual_stream,
    write_nxtomo,
)
from scans import Blobs, error, frames_of, replace, write_frames

TRUTH = BLOBS.truth()
FRAMES = f"entry0000/{DETECTOR}/data"
both = pytest.mark.parametrize("ranks", [None, 3])


def exact(blobs):
    return "--center", blobs.center, "--filter", "ramp"


@both
@pytest.mark.parametrize("rows", [1, 7])
def test_odd_sizes_single_flat_and_flats_that_vary_with_the_row(program, rows, ranks):
    blobs = Blobs(51, rows)
    gains = np.linspace(0.3, 1, rows)[:, None]
    data, flats, darks = (values * gains for values in frames_of(blobs.integrals()))
    scan = write_frames(program.folder / "s.h5", (data, flats[1], darks[1]), blobs.angles)
    assert error(program.reconstruct(scan, *exact(blobs), ranks=ranks).volume, blobs.truth()) < 5e-3


@both
def test_crop(program, ranks):
    blobs = Blobs(100, 9, 58.3, radius=28)
    scan = blobs.write(program.folder / "s.h5")
    result = program.reconstruct(
        scan, *exact(blobs), "--columns", "25:92", "--rows", "2:8", ranks=ranks
    )
    assert result.attributes["center"] == 58.3
    assert error(result.volume, blobs.truth(67)[2:8]) < 5e-3


@both
def test_bad_pixels(program, ranks):
    data, flats = DATA.astype("f4"), FLATS.copy()
    data[3, 0, 20], data[5, 2, 25], data[6, 4, 30], flats[:, 3, 2] = 0, np.nan, np.inf, 0
    scan = dxchange(program.folder / "s.h5", data=data, data_white=flats)
    result = program.reconstruct(scan, *GIVEN, ranks=ranks)
    assert result.report["clamped"] == {"at_dark": 1, "dead_flat": 91, "not_finite": 2}
    assert error(result.volume, TRUTH) < 5e-3


ANGLES = {
    "270 degrees, decreasing": np.arange(270, 0, -1.5),
    "both ends, unsorted": np.random.default_rng(1).permutation(np.linspace(0, 180, 121)),
    "three turns": np.arange(0, 1080, 2.0),
}


@both
@pytest.mark.parametrize("name", ANGLES)
def test_angles(program, name, ranks):
    blobs = Blobs(53, 5, angles=ANGLES[name])
    result = program.reconstruct(blobs.write(program.folder / "s.h5"), *exact(blobs), ranks=ranks)
    assert error(result.volume, blobs.truth()) < 5e-3
    assert ("3.0 turns" in result.log) == (name == "three turns")


@both
def test_axis_far_from_the_middle(program, ranks):
    scan = Blobs(160, 5, 38.4).write(program.folder / "s.h5")
    assert program.reconstruct(scan, ranks=ranks).attributes["center"] == pytest.approx(
        38.4, abs=0.1
    )


@both
@pytest.mark.slow(cases=0)
def test_more_than_two_to_the_thirty_first_elements(program, ranks):
    """The file is sparse: only the last rows are ever written."""
    rows = 500_000
    with h5py.File(
        dxchange(program.folder / "s.h5", data=None, data_white=None, data_dark=None), "a"
    ) as file:
        for name, values in {"data": DATA, "data_white": FLATS, "data_dark": DARKS}.items():
            file.create_dataset(f"exchange/{name}", (len(values), rows, 53), "u2")[:, -5:] = values
    assert (
        error(
            program.reconstruct("s.h5", *GIVEN, "--rows", f"{rows - 5}:", ranks=ranks).volume, TRUTH
        )
        < 5e-3
    )


STORAGE = {
    "contiguous": {},
    "gzip": {"chunks": (1, 5, 53), "compression": "gzip"},
    "gzip blocks": {"chunks": (7, 2, 53), "compression": "gzip"},
}


@pytest.mark.parametrize(
    ("storage", "ranks"), [*((name, 3) for name in STORAGE), ("contiguous", None)]
)
def test_frames_of_zeros(program, storage, ranks):
    data, flats, darks = DATA.copy(), FLATS.copy(), DARKS.copy()
    data[20] = data[90:] = flats[1] = darks[1] = 0
    scan = write_frames(
        program.folder / "s.h5", (data, flats, darks), BLOBS.angles, "u2", **STORAGE[storage]
    )
    program.refuses(scan, saying=["only zeros", "aborted", "--projections 0:90"], ranks=ranks)
    result = program.reconstruct(scan, *GIVEN, "--projections", "0:90", ranks=ranks)
    for words in "projection 20", "1 flat of 3", "1 dark of 3":
        assert words in result.log
    assert error(result.volume, TRUTH) < 5e-3


def test_a_row_of_zeros_is_no_blank_frame_but_blank_flats_are_refused(program):
    data = DATA.copy()
    data[:, 2] = 0
    scan = dxchange(program.folder / "s.h5", data=data)
    assert error(program.reconstruct(scan, *GIVEN).volume[:2], TRUTH[:2]) < 5e-3
    replace(scan, "exchange/data_white", 0 * FLATS)
    program.refuses(scan, saying=["flats", "only zeros", "--flats"])


def unwritten_chunks(scan, frames):
    with h5py.File(scan, "a") as file:
        del file[FRAMES]
        file.create_dataset(FRAMES, frames.shape, "u2", chunks=(1, 5, 53))[:96] = frames[:96]


def short_source(scan, frames):
    facilities.make_virtual(scan, FRAMES, frames, 25)
    replace(scan.parent / "raw/part3.h5", "data", frames[75:96])


def missing_source(scan, frames):
    facilities.make_virtual(scan, FRAMES, frames, 48)
    (scan.parent / "raw/part2.h5").unlink()


ABORTED = {
    "never written": unwritten_chunks,
    "96 frames but 100": lambda scan, frames: replace(scan, FRAMES, frames[:96]),
    "part3.h5 is shorter": short_source,
    "part2.h5 is missing": missing_source,
}


@pytest.mark.parametrize("saying", ABORTED)
def test_aborted_nxtomo_is_refused_and_rescued(program, saying):
    frames, keys, angles = usual_stream()
    scan = write_nxtomo(program.folder / "s.nx", frames, keys, angles)
    ABORTED[saying](scan, frames)
    program.refuses(scan, saying=[saying, "--projections 0:90"], ranks=3)
    result = program.reconstruct(scan, *GIVEN, "--projections", "0:90")
    assert "only the first 3 flats" in result.log
    assert error(result.volume, TRUTH) < 5e-3


@pytest.mark.parametrize("strided_source", [False, True])
def test_short_source_of_an_interleaved_virtual_dataset(program, strided_source):
    scan = dxchange(program.folder / "s.h5", data=None)
    layout = h5py.VirtualLayout(DATA.shape, "u2")
    for half in 0, 1:
        values = DATA if strided_source else DATA[half::2]
        replace(program.folder / f"{half}.h5", "d", values)
        source = h5py.VirtualSource(f"{half}.h5", "d", values.shape)
        layout[half::2] = source[half::2] if strided_source else source
    with h5py.File(scan, "a") as file:
        file.create_virtual_dataset("exchange/data", layout)
    assert error(program.reconstruct(scan, *GIVEN).volume, TRUTH) < 5e-3
    replace(program.folder / "1.h5", "d", values[:30])
    program.refuses(scan, saying=["1.h5", "shorter"], ranks=3)


def test_interleaved_sources_beyond_the_limit_on_files(program):
    """HDF5 would read the sources that it cannot open as zeros."""
    layout = h5py.VirtualLayout(DATA.shape, "u2")
    for first in range(45):
        replace(program.folder / f"{first}.h5", "d", DATA[first::45])
        layout[first::45] = h5py.VirtualSource(f"{first}.h5", "d", DATA[first::45].shape)
    with h5py.File(dxchange(program.folder / "s.h5", data=None), "a") as file:
        file.create_virtual_dataset("exchange/data", layout)
    limit = ("sh", "-c", 'ulimit -n 60; exec "$@"', "sh")
    program.refuses("s.h5", saying=["45 interleaved", "`ulimit -n` to 301"], before=limit)
    limit = ("sh", "-c", 'ulimit -n 301; ulimit -Sn 60; exec "$@"', "sh")
    assert error(program.reconstruct("s.h5", *GIVEN, before=limit).volume, TRUTH) < 5e-3


def crash_while_writing(scan, swmr):
    with (
        h5py.File(dxchange(scan.parent / "old.h5")) as old,
        h5py.File(scan, "w", libver="latest") as file,
    ):
        old.copy("exchange", file)
    lines = [
        "import h5py, os, sys",
        "file = h5py.File(sys.argv[1], 'r+', libver='latest')",
        "file.swmr_mode = True" if swmr else "file.flush()",
        "os._exit(0)",
    ]
    subprocess.run([sys.executable, "-c", "\n".join(lines), scan], check=True)
    return scan


@both
def test_writer_that_crashed(program, ranks):
    scan = crash_while_writing(program.folder / "s.h5", swmr=False)
    program.refuses(scan, saying=["writer crashed", "h5clear -s"], ranks=ranks)
    scan = crash_while_writing(program.folder / "t.h5", swmr=True)
    assert error(program.reconstruct(scan, *GIVEN, ranks=ranks).volume, TRUTH) < 5e-3
