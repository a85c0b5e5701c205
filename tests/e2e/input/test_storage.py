"""Datasets whose values lie elsewhere, are partly absent, or have a damaged header."""

import os

import h5py
import numpy as np
import pytest
from facilities import BLOBS, DATA, DETECTOR, GIVEN, dxchange, usual_stream, write_nxtomo
from scans import error, replace

TRUTH = BLOBS.truth()
FRAMES, THETA = "exchange/data", "exchange/theta"


def virtual(path, name, like, mappings, fill=None):
    """Each mapping is (part, file, dataset), and takes the same part of a dataset of that shape."""
    layout = h5py.VirtualLayout(like.shape, like.dtype)
    for part, source, dataset in mappings:
        layout[part] = h5py.VirtualSource(str(source), dataset, like.shape)[part]
    with h5py.File(path, "a") as file:
        file.pop(name, None)
        file.create_virtual_dataset(name, layout, fillvalue=fill)


def is_right(program, scan, *options, **how):
    return error(program.reconstruct(scan, *GIVEN, *options, **how).volume, TRUTH) < 5e-3


@pytest.mark.parametrize("parts", [[np.s_[:]], [np.s_[0::2], np.s_[1::2]]])
def test_sources_are_found_where_hdf5_finds_them(program, parts):
    for folder in "real", "links", "real/raw":
        (program.folder / folder).mkdir()
    scan = dxchange(program.folder / "real/s.h5")
    replace(program.folder / "real/frames.h5", "d", DATA)
    virtual(scan, FRAMES, DATA, [(part, "frames.h5", "d") for part in parts])
    (program.folder / "links/s.h5").symlink_to("../real/s.h5")
    assert is_right(program, "links/s.h5")
    (program.folder / "real/frames.h5").rename(program.folder / "real/raw/frames.h5")
    program.refuses(scan, saying="frames.h5 is missing")
    replace(program.folder / "real/frames.h5", "d", DATA[::-1])
    for prefix in "nowhere::real/raw", "${ORIGIN}/raw":
        assert is_right(program, scan, "--overwrite", env={"HDF5_VDS_PREFIX": prefix})


@pytest.mark.parametrize(
    "parts", [[np.s_[:40], np.s_[40:88], np.s_[88:]], [np.s_[0::3], np.s_[1::3], np.s_[2::3]]]
)
def test_nested_sources(program, parts):
    scan = dxchange(program.folder / "s.h5")
    for number in range(3):
        replace(program.folder / f"{number}.h5", "d", DATA, compression="gzip")
    mappings = [(part, f"{number}.h5", "d") for number, part in enumerate(parts)]
    virtual(program.folder / "middle.h5", "m", DATA, mappings)
    halves = np.s_[:, :2], np.s_[:, 2:]
    virtual(scan, FRAMES, DATA, [(half, "middle.h5", "m") for half in halves])
    assert is_right(program, scan)
    for name in "middle.h5", "1.h5":
        program.refuses(scan, "-o", name, "--overwrite", saying="same file as the input")
    (program.folder / "2.h5").unlink()
    program.refuses(scan, saying=["middle.h5", "2.h5 is missing"])


def test_missing_source_that_the_scan_does_not_use(program):
    scan = dxchange(program.folder / "s.h5")
    replace(program.folder / "0.h5", "d", DATA)
    layout = h5py.VirtualLayout((len(DATA) + 7, *DATA.shape[1:]), "u2")
    layout[:7] = h5py.VirtualSource("lost.h5", "d", (7, *DATA.shape[1:]))
    layout[7:] = h5py.VirtualSource("0.h5", "d", DATA.shape)
    outer = h5py.VirtualLayout(DATA.shape, "u2")
    outer[:] = h5py.VirtualSource(".", "all", layout.shape)[7:]
    with h5py.File(scan, "a") as file:
        del file[FRAMES]
        file.create_virtual_dataset("all", layout)
        file.create_virtual_dataset(FRAMES, outer)
    assert is_right(program, scan)


@pytest.mark.parametrize(("name", "like"), [(FRAMES, DATA), (THETA, BLOBS.angles)])
def test_cycle_of_sources(program, name, like):
    scan = dxchange(program.folder / "s.h5")
    virtual(scan, name, like, [(np.s_[:], "other.h5", "d")])
    virtual(program.folder / "other.h5", "d", like, [(np.s_[:], "s.h5", name)])
    program.refuses(scan, saying="among its own sources")


def test_series_of_sources_with_one_missing(program):
    """Two modules write a file for each frame, and the dataset is as long as the longer series."""
    scan = dxchange(program.folder / "s.h5", data=None)
    space = h5py.h5s.create_simple(DATA.shape, (h5py.h5s.UNLIMITED, *DATA.shape[1:]))
    properties = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    for module, (first, rows) in enumerate([(0, 2), (2, 3)]):
        block = (13, rows, DATA.shape[2])
        for number in range(7):
            values = DATA[13 * number : 13 * number + 13, first : first + rows]
            replace(program.folder / f"m{module}_{number}.h5", "d", values)
        space.select_hyperslab((0, first, 0), (h5py.h5s.UNLIMITED, 1, 1), (13, 1, 1), block)
        properties.set_virtual(space, b"m%d_%%b.h5" % module, b"d", h5py.h5s.create_simple(block))
    with h5py.File(scan, "a") as file:
        h5py.h5d.create(file["exchange"].id, b"data", h5py.h5t.NATIVE_UINT16, space, properties)
    assert is_right(program, scan)
    (program.folder / "m1_6.h5").unlink()
    program.refuses(scan, saying="m1_6.h5 is missing")


@pytest.mark.parametrize("is_nested", [False, True])
def test_gaps_read_as_the_fill_value(program, is_nested):
    values = BLOBS.integrals().astype("f4")
    replace(program.folder / "raw.h5", "d", values)
    modules = [(part, "raw.h5", "d") for part in (np.s_[:, :, :20], np.s_[:, :, 21:])]
    scan = dxchange(program.folder / "s.h5")
    virtual(scan, "inner" if is_nested else FRAMES, values, modules, fill=0.25)
    if is_nested:
        virtual(scan, FRAMES, values, [(np.s_[:, :4], ".", "inner")], fill=0.5)
    with h5py.File(scan) as file:
        copy = dxchange(program.folder / "copy.h5", data=file[FRAMES][()])
        assert file[FRAMES][0, 0, 20] == 0.25
    options = (*GIVEN, "--input-kind", "attenuation")
    volumes = [program.reconstruct(name, *options).volume for name in (scan, copy)]
    assert np.array_equal(*volumes)


@pytest.mark.parametrize("frames", [[np.s_[:]], [np.s_[0::2], np.s_[1::2]]])
def test_gaps_that_pass_for_counts_are_named(program, frames):
    replace(program.folder / "raw.h5", "d", DATA)
    sides = np.s_[:20], np.s_[23:]
    modules = [((part, slice(None), side), "raw.h5", "d") for part in frames for side in sides]
    scan = dxchange(program.folder / "s.h5")

    def log_of(fill, *options):
        virtual(scan, FRAMES, DATA, modules, fill=fill)
        return program.reconstruct(scan, *GIVEN, "--overwrite", *options).log

    assert "no source for columns 20:23. " in log_of(1000)
    width = DATA.shape[2]
    assert f"for columns {width - 23}:{width - 20}. " in log_of(1000, "--flip", "columns")
    assert "no source" not in log_of(1000, "--columns", "23:")
    mended = log_of(0)
    assert "no source" not in mended and "filled in" in mended


@pytest.mark.parametrize("name", ["sample/rotation_angle", f"{DETECTOR}/image_key"])
def test_virtual_angles_and_keys(program, name):
    scan = write_nxtomo(program.folder / "s.nx", *usual_stream())
    name = f"entry0000/{name}"
    with h5py.File(scan) as file:
        values = file[name][()]
    for source in "a.h5", "b.h5":
        replace(program.folder / source, "d", values)
    mappings = [(np.s_[:80], "a.h5", "d"), (np.s_[80:], "b.h5", "d")]
    virtual(scan, name, values, mappings)
    assert is_right(program, scan)
    replace(program.folder / "b.h5", "d", values[:90])
    program.refuses(scan, saying=[name, "b.h5 is shorter"])
    (program.folder / "b.h5").unlink()
    program.refuses(scan, saying=[name, "b.h5 is missing"])
    virtual(scan, name, values, mappings[:1])
    program.refuses(scan, saying=[name, "only 80 of"])


def test_angles_that_were_never_written(program):
    scan = dxchange(program.folder / "s.h5", theta=None)
    with h5py.File(scan, "a") as file:
        file.create_dataset(THETA, BLOBS.angles.shape, "f8", chunks=(10,))
    program.refuses(scan, saying=[THETA, "never written"])
    with h5py.File(scan, "a") as file:
        file[THETA][:90] = BLOBS.angles[:90]
    program.refuses(scan, saying=["angle 90", THETA])
    assert is_right(program, scan, "--projections", "0:90")


@pytest.mark.parametrize(("name", "values"), [(FRAMES, DATA), (THETA, BLOBS.angles)])
def test_external_raw_storage(program, name, values):
    scan = dxchange(program.folder / "s.h5")
    raw = program.folder / "values.raw"
    raw.write_bytes(b"header" + values.tobytes())
    with h5py.File(scan, "a") as file:
        del file[name]
        file.create_dataset(name, values.shape, values.dtype, external=[(raw, 6, values.nbytes)])
    assert is_right(program, scan)
    os.truncate(raw, values.nbytes)
    program.refuses(scan, saying=["values.raw", "cut short"])
    raw.unlink()
    program.refuses(scan, saying=["values.raw", "missing"])


def test_prefixes_of_links_and_raw_files(program):
    (program.folder / "raw").mkdir()
    scan = dxchange(program.folder / "s.h5", data=None, theta=None)
    replace(program.folder / "raw/frames.h5", "d", DATA)
    (program.folder / "raw/angles.raw").write_bytes(BLOBS.angles.tobytes())
    with h5py.File(scan, "a") as file:
        file[FRAMES] = h5py.ExternalLink("frames.h5", "d")
        file.create_dataset(THETA, BLOBS.angles.shape, "f8", external="angles.raw")
    program.refuses(scan, saying="frames.h5")
    replace(program.folder / "frames.h5", "d", DATA[::-1])
    prefixes = {"HDF5_EXT_PREFIX": "nowhere:raw", "HDF5_EXTFILE_PREFIX": "${ORIGIN}/raw"}
    assert is_right(program, scan, env=prefixes)


@pytest.mark.parametrize("compression", [None, "gzip"])
@pytest.mark.parametrize("limits", [(99, None, 53), (91, 5, None), (None, 9, 60), (None, None, 53)])
def test_chunks_of_a_dataset_that_can_grow(program, limits, compression):
    scan = dxchange(program.folder / "s.h5", data=None)
    storage = {"chunks": (1, 2, 30), "maxshape": limits, "compression": compression}
    with h5py.File(scan, "a", libver=("v110", "v110")) as file:
        file.create_dataset(FRAMES, DATA.shape, "u2", **storage)[:80] = DATA[:80]
    program.refuses(scan, saying=["80", "never written"])
    with h5py.File(scan, "a") as file:
        file[FRAMES][80:] = DATA[80:]
    assert is_right(program, scan)


def test_a_format_from_a_newer_hdf5_is_named(program):
    """HDF5 2 writes compressed datasets that HDF5 1 cannot open, if asked for its latest format."""
    scan = dxchange(program.folder / "s.h5")
    with h5py.File(scan) as file:
        contiguous_layout = b"\3\1" + file[FRAMES].id.get_offset().to_bytes(8, "little")
    data = bytearray(scan.read_bytes())
    data[data.index(contiguous_layout)] = 9
    scan.write_bytes(data)
    program.refuses(scan, saying=[FRAMES, "needs a newer HDF5"])


# The datatype messages of the HDF5 format, for little-endian uint16 and float64.
UINT16 = bytes.fromhex("10000000 02000000 0000 1000")
FLOAT64 = bytes.fromhex("11203f00 08000000 0000 4000 340b0034 ff030000")


@pytest.mark.parametrize(
    ("name", "message", "byte", "bit"),
    [
        (FRAMES, UINT16, 11, 1),  # a precision of 528 bits
        (FRAMES, UINT16, 8, 2),  # the offset of the bits
        (FRAMES, UINT16, 4, 2),  # the size
        (THETA, FLOAT64, 13, 6),  # the width of the exponent
        (THETA, FLOAT64, 16, 0),  # its bias, which doubles every value
    ],
)
def test_flipped_bit_in_a_number_type(program, name, message, byte, bit):
    scan = dxchange(program.folder / "s.h5")
    with h5py.File(scan) as file:
        header = h5py.h5o.get_info(file[name].id).addr
    data = bytearray(scan.read_bytes())
    data[data.index(message, header) + byte] ^= 1 << bit
    scan.write_bytes(data)
    program.refuses(scan, saying=["s.h5", name])
