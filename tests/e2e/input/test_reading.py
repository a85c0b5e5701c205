"""However a scan is stored, it gives the slices of a plain copy."""

import json

import h5py
import numpy as np
import pytest
from scans import Blobs, error, frames_of, replace, write_frames

BLOBS = Blobs(53, 11, angles=np.arange(0, 180, 2.0))
FRAMES = [np.round(values) for values in frames_of(BLOBS.integrals())]
NAMES = ["exchange/data", "exchange/data_white", "exchange/data_dark"]
GIVEN = ("--center", BLOBS.center, "--filter", "ramp")


@pytest.fixture
def plain(program):
    scan = write_frames(program.folder / "plain.h5", FRAMES, BLOBS.angles, "u2")
    volume = program.reconstruct(scan, *GIVEN).volume
    assert error(volume, BLOBS.truth()) < 2e-3
    return volume


@pytest.fixture
def variant(program):
    return write_frames(program.folder / "variant.h5", FRAMES, BLOBS.angles, "u2")


@pytest.mark.parametrize(
    "dtype", ["u1", "i1", "i2", ">u2", "u4", ">i4", "u8", "i8", "f2", ">f4", "f8", ">f8", "g"]
)
def test_every_number_type(program, dtype):
    frames = [np.round(values) for values in frames_of(BLOBS.integrals(), 110, 10)]
    write_frames(program.folder / "a.h5", frames, BLOBS.angles, "f4")
    write_frames(program.folder / "b.h5", frames, BLOBS.angles, dtype)
    assert error(*(program.reconstruct(name).volume for name in ("b.h5", "a.h5"))) < 1e-5


def test_flats_of_another_type_and_a_single_dark(program, plain, variant):
    replace(variant, NAMES[1], FRAMES[1].astype("f8"))
    replace(variant, NAMES[2], FRAMES[2][1].astype("i4"))
    assert error(program.reconstruct(variant, *GIVEN, ranks=3).volume, plain) < 1e-5


FILTERS = [
    {},
    {"compression": "gzip"},
    {"compression": "gzip", "shuffle": True},
    {"fletcher32": True},
]


@pytest.mark.parametrize("seed", range(24))
@pytest.mark.slow(cases=12)
def test_any_chunks_filter_order_and_ranks(program, plain, seed):
    random = np.random.default_rng(seed)
    order = [(0, 1, 2), (1, 0, 2), tuple(random.permutation(3))][seed % 3]
    frames = [values.transpose(order) for values in FRAMES]
    chunks = tuple(int(random.choice([1, random.integers(2, n), n])) for n in frames[0].shape)
    scan = program.folder / "scan.h5"
    dtype = random.choice(["u2", ">u2", "f4"])
    write_frames(scan, frames, BLOBS.angles, dtype, chunks=chunks, **FILTERS[seed % 4])
    with h5py.File(scan, "a") as file:
        file[NAMES[0]].attrs["axes"] = ":".join(("theta", "y", "x")[axis] for axis in order)
    first = int(random.integers(0, 4))
    result = program.reconstruct(
        scan, *GIVEN, "--rows", f"{first}:", ranks=int(random.integers(1, 5))
    )
    assert error(result.volume, plain[first:]) < 1e-5
    assert (result.report["staging"] == "none") == (seed % 4 == 0)


@pytest.mark.parametrize("chunks", [(1, 300, 64), (90, 1, 64), (16, 100, 16)])
def test_centre_does_not_depend_on_the_storage(program, chunks):
    blobs = Blobs(64, 300, angles=BLOBS.angles)
    blobs.write(program.folder / "a.h5", dtype="u2")
    blobs.write(program.folder / "b.h5", dtype="u2", chunks=chunks, compression="gzip")
    assert np.array_equal(*(program.reconstruct(name).volume for name in ("a.h5", "b.h5")))


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4", "f8"])
@pytest.mark.parametrize("block", [0, 64])
def test_bitshuffle_as_its_own_plugin_writes_it(program, dtype, block):
    if not h5py.h5z.filter_avail(32008):
        pytest.skip("h5py has no bitshuffle plugin to write with")
    frames = frames_of(BLOBS.integrals(), 200, 10)
    storage = {"chunks": (9, 11, 53), "compression": 32008, "compression_opts": (block, 2)}
    write_frames(program.folder / "a.h5", frames, BLOBS.angles, dtype)
    write_frames(program.folder / "b.h5", frames, BLOBS.angles, dtype, **storage)
    no_plugins = {"HDF5_PLUGIN_PATH": str(program.folder)}
    packed = program.reconstruct("b.h5", env=no_plugins).volume
    assert np.array_equal(packed, program.reconstruct("a.h5").volume)


def test_other_filters_go_through_plugins(program, plain):
    if not h5py.h5z.filter_avail(307):
        pytest.skip("h5py has no bzip2 plugin to write with")
    scan = write_frames(
        program.folder / "s.h5", FRAMES, BLOBS.angles, "u2", chunks=(1, 11, 53), compression=307
    )
    assert error(program.reconstruct(scan, *GIVEN, ranks=2).volume, plain) < 1e-5
    no_plugins = {"HDF5_PLUGIN_PATH": str(program.folder)}
    program.refuses(scan, saying=["filter 307", "hdf5-filter-plugin"], env=no_plugins)


@pytest.mark.parametrize("ranks", [1, 3])
def test_decoded_frames_spill_to_scratch_and_vanish(program, plain, ranks):
    scan = write_frames(
        program.folder / "s.h5", FRAMES, BLOBS.angles, "u2", chunks=(1, 11, 53), compression="gzip"
    )
    (program.folder / "scratch").mkdir()
    result = program.reconstruct(
        scan, *GIVEN, "--memory", "16K", "--scratch", "scratch", ranks=ranks
    )
    assert result.report["staging"] == "scratch"
    assert error(result.volume, plain) < 1e-5
    assert not list((program.folder / "scratch").iterdir())


def test_chunk_that_skipped_its_filter(program, plain, variant):
    replace(variant, NAMES[0], FRAMES[0].astype("u2"), chunks=(1, 11, 53), compression="gzip")
    with h5py.File(variant, "a") as file:
        file[NAMES[0]].id.write_direct_chunk((5, 0, 0), FRAMES[0][5].astype("u2").tobytes(), 1)
    assert error(program.reconstruct(variant, *GIVEN).volume, plain) < 1e-5


@pytest.mark.parametrize("chunks", [None, (2, 5, 53)])
@pytest.mark.parametrize("libver", ["earliest", "latest"])
def test_user_block(program, plain, chunks, libver):
    with h5py.File(program.folder / "s.h5", "w", userblock_size=1024, libver=libver) as file:
        for name, values in zip(NAMES, FRAMES, strict=True):
            file.create_dataset(name, data=values.astype("u2"), chunks=chunks)
        file["exchange/theta"] = BLOBS.angles
    assert error(program.reconstruct("s.h5", *GIVEN).volume, plain) < 1e-5


def test_external_link(program, plain, variant):
    (program.folder / "raw").mkdir()
    with h5py.File(program.folder / "raw/frames.h5", "w") as file:
        file.create_dataset("a/b", data=FRAMES[0].astype("u2"), chunks=(1, 11, 53))
    with h5py.File(variant, "a") as file:
        del file[NAMES[0]]
        file[NAMES[0]] = h5py.ExternalLink("raw/frames.h5", "/a/b")
    assert error(program.reconstruct(variant, *GIVEN, ranks=3).volume, plain) < 1e-5
    program.refuses(variant, "-o", "raw/frames.h5", "--overwrite", saying="same file as the input")
    (program.folder / "raw/frames.h5").unlink()
    program.refuses(variant, saying="raw/frames.h5")


@pytest.mark.parametrize("has_namesake", [False, True])
def test_soft_link_to_an_external_link(program, plain, variant, has_namesake):
    with h5py.File(program.folder / "frames.h5", "w") as file:
        file.create_dataset("a/b", data=FRAMES[0].astype("u2"), chunks=(1, 11, 53))
        if has_namesake:
            file.create_dataset(NAMES[0], data=FRAMES[0][::-1].astype("u2"), chunks=(1, 11, 53))
    with h5py.File(variant, "a") as file:
        del file[NAMES[0]]
        file["raw"] = h5py.ExternalLink("frames.h5", "/a/b")
        file[NAMES[0]] = h5py.SoftLink("/raw")
    assert error(program.reconstruct(variant, *GIVEN).volume, plain) < 1e-5


def make_virtual(scan, pieces):
    layout = h5py.VirtualLayout(FRAMES[0].shape, "u2")
    for number, piece in enumerate(pieces):
        with h5py.File(scan.parent / f"source{number}.h5", "w") as file:
            values = FRAMES[0][piece].astype("u4" if number == 1 else "u2")
            file.create_dataset("d", data=values, compression="gzip" if number == 2 else None)
        layout[piece] = h5py.VirtualSource(f"source{number}.h5", "d", values.shape)
    with h5py.File(scan, "a") as file:
        del file[NAMES[0]]
        file.create_virtual_dataset(NAMES[0], layout)


PIECES = {
    "blocks": [np.s_[:20], np.s_[20:21], np.s_[21:]],
    "modules": [np.s_[:, :4], np.s_[:, 4:, :30], np.s_[:, 4:, 30:]],
    "interleaved": [np.s_[0::3], np.s_[1::3], np.s_[2::3]],
    "a file for each frame": list(range(90)),
}


@pytest.mark.parametrize("name", PIECES)
def test_virtual_dataset(program, plain, variant, name):
    make_virtual(variant, PIECES[name])
    few_files = ("sh", "-c", 'ulimit -Sn 80; exec "$@"', "sh")
    assert error(program.reconstruct(variant, *GIVEN, before=few_files).volume, plain) < 1e-5
    program.refuses(variant, "-o", "source1.h5", "--overwrite", saying="same file as the input")
    (program.folder / "source2.h5").unlink()
    program.refuses(variant, saying=["source2.h5", "missing"])


def test_aborted_scan_is_refused_and_rescued(program, variant):
    with h5py.File(variant, "a") as file:
        del file[NAMES[0]]
        file.create_dataset(NAMES[0], FRAMES[0].shape, "u2", chunks=(1, 11, 53))[:86] = FRAMES[0][
            :86
        ]
    program.refuses(variant, saying=["never written", "--projections 0:86"], ranks=3)
    rescued = program.reconstruct(variant, *GIVEN, "--projections", "0:86")
    assert error(rescued.volume, BLOBS.truth()) < 0.05


def test_darks_that_were_never_taken(program, variant):
    replace(variant, NAMES[2], None)
    without = program.reconstruct(variant, *GIVEN)
    with h5py.File(variant, "a") as file:
        file.create_dataset(NAMES[2], (2, 11, 53), "u2", chunks=(1, 11, 53))
    result = program.reconstruct(variant, *GIVEN, ranks=2)
    assert "has no darks" in result.log
    assert error(result.volume, without.volume) < 1e-5
    with h5py.File(variant, "a") as file:
        file[NAMES[2]][1] = 100
    program.refuses(variant, saying="never written")


def test_columns_crop_flats_alike_and_keep_the_centre(program):
    blobs = Blobs(100, 2, 58.3, radius=28)
    scan = blobs.write(program.folder / "s.h5")
    result = program.reconstruct(scan, "--columns", "25:92", "--filter", "ramp")
    assert result.attributes["center"] == pytest.approx(58.3, abs=0.05)
    result = program.reconstruct(scan, "--columns", "25:92", "--filter", "ramp", "--center", 58.3)
    assert error(result.volume, blobs.truth(67)) < 2e-3


@pytest.mark.parametrize("kind", ["transmission", "attenuation"])
def test_corrected_input(program, kind):
    values = BLOBS.integrals() if kind == "attenuation" else np.exp(-BLOBS.integrals())
    scan = write_frames(program.folder / "s.h5", [values], BLOBS.angles)
    program.refuses(scan, saying=["no flats", "--input-kind"])
    assert (
        error(program.reconstruct(scan, *GIVEN, "--input-kind", kind).volume, BLOBS.truth()) < 2e-3
    )


@pytest.mark.parametrize("unit", ["rad", b"Radians", None])
def test_angles_in_radians(program, plain, variant, unit):
    replace(variant, "exchange/theta", np.radians(BLOBS.angles))
    with h5py.File(variant, "a") as file:
        if unit:
            file["exchange/theta"].attrs["units"] = (
                np.bytes_(unit) if isinstance(unit, bytes) else unit
            )
    result = program.reconstruct(variant, *GIVEN)
    assert error(result.volume, plain) < 1e-5
    assert ("read as radians" in result.log) == (unit is None)


def test_missing_angles_are_assumed_or_given(program, plain, variant):
    replace(variant, "exchange/theta", None)
    assumed = program.reconstruct(variant, *GIVEN)
    assert "has no angles" in assumed.log
    lines = ["\ufeffangle (deg)", "# from the encoder", *map(str, BLOBS.angles), ""]
    (program.folder / "angles.txt").write_text("\r\n".join(lines))
    for given in ("0:178", "angles.txt"):
        assert error(program.reconstruct(variant, *GIVEN, "--angles", given).volume, plain) < 1e-5
    assert error(assumed.volume, plain) < 1e-5
    (program.folder / "angles.txt").write_text("0\n2\n4,5\n")
    program.refuses(variant, "--angles", "angles.txt", saying="line 3")


def test_real_list_of_angles(program, public):
    """Nikon's list has a heading, numbered lines, and a last angle that closes the turn."""
    scan = program.folder / "s.h5"
    replace(scan, "exchange/data", np.ones((2512, 1, 8), "f4"))
    listed = public.parent / "lab/lamino.ang"
    if not listed.exists():
        pytest.skip(f"{listed} is missing")
    done = program.run("info", scan, "--angles", listed, "--input-kind", "attenuation", "--json")
    assert "closes the turn" in done.stderr
    assert json.loads(done.stdout)["angles"]["last"] == pytest.approx(359.8535)


@pytest.mark.parametrize(
    ("name", "value", "unit", "microns"),
    [
        ("detection_system/objective/resolution", 0.69, None, 0.69),
        ("detector/actual_pixel_size_x", 1.3, "µm", 1.3),
        ("detector/pixel_size", 0.00065, "mm", 0.65),
        ("detector/pixel_size", 0.9, None, None),
    ],
)
def test_pixel_size(program, plain, variant, name, value, unit, microns):
    with h5py.File(variant, "a") as file:
        file[f"measurement/instrument/{name}"] = [value]
        if unit:
            file[f"measurement/instrument/{name}"].attrs["units"] = unit
    result = program.reconstruct(variant, *GIVEN)
    assert error(result.volume, plain * (1e4 / microns if microns else 1)) < 1e-5
    assert ("no clear unit" in result.log) == (microns is None)


@pytest.mark.parametrize("algorithm", ["fourier", "direct"])
def test_bad_pixels_are_counted_and_do_not_spread(program, algorithm):
    data, flats, darks = (values.copy() for values in FRAMES)
    data[3, 0, 20] = data[7, 10, 0] = 0
    data[9, 4, 30] = darks[1, 4, 30]
    data[5, 2, 25], data[6, 2, 52] = np.nan, np.inf
    flats[:, 6, 10] = 0
    data[50, 8] = 0
    scan = write_frames(program.folder / "s.h5", (data, flats, darks), BLOBS.angles)
    result = program.reconstruct(scan, *GIVEN, "--algorithm", algorithm, ranks=2)
    assert result.report["clamped"] == {"at_dark": 3 + 53, "dead_flat": 90, "not_finite": 2}
    assert "148 pixels" in result.log
    assert np.isfinite(result.volume).all()
    assert error(np.delete(result.volume, 8, 0), np.delete(BLOBS.truth(), 8, 0)) < 0.02


@pytest.mark.slow(cases=0)
def test_rows_beyond_two_to_the_thirty_first_element(program):
    """The file is sparse: only the last two rows are ever written."""
    blobs = Blobs(64, 2, angles=np.arange(0, 180, 2.0))
    rows = 400_000
    with h5py.File(program.folder / "tall.h5", "w") as file:
        for name, values in zip(NAMES, frames_of(blobs.integrals()), strict=True):
            file.create_dataset(name, (len(values), rows, 64), "f4")[:, -2:] = values
        file["exchange/theta"] = blobs.angles
    options = ("--rows", f"{rows - 2}:", "--center", blobs.center, "--filter", "ramp")
    assert error(program.reconstruct("tall.h5", *options).volume, blobs.truth()) < 2e-3
