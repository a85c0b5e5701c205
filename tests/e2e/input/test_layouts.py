"""Each facility's layout gives the true slices with no options; the options reach the rest."""

import json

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
    stream,
    usual_stream,
    write_nxtomo,
)
from scans import Blobs, error, frames_of, replace, write_frames

TRUTH = BLOBS.truth()
# The layout; the pixel size, energy and distance.
SITES = {
    "esrf": ("NXtomo", 6.5, 19, 250),
    "diamond": ("NXtomo", None, None, None),
    "text_as_bytes": ("NXtomo", None, None, None),
    "diad": ("NeXus", None, None, None),
    "als": ("ALS", 1.3, 24, None),
    "aps": ("DXchange", 0.69, 25.5, 60),
    "als_dxchange": ("DXchange", 0.65, 30, 15),
    "elettra": ("DXchange", 0.9, 21, 150),
}


def info(program, *words):
    return json.loads(program.run("info", "--json", *words).stdout)


@pytest.mark.parametrize("ranks", [None, 3])
@pytest.mark.parametrize("site", SITES)
def test_site(program, site, ranks):
    layout, *values = SITES[site]
    scan = getattr(facilities, site)(program.folder / "Größe 12:30.h5")
    result = program.reconstruct(scan, "--filter", "ramp", ranks=ranks)
    assert error(result.volume, TRUTH * (1e4 / values[0] if values[0] else 1)) < 5e-3
    assert result.report["input"]["layout"] == layout
    assert result.report["input"]["shape"] == [91, 5, 53]
    settings = result.report["settings"]
    assert [settings[key] for key in ("pixel-size", "energy", "distance")] == pytest.approx(values)
    assert result.report["warnings"] == []


def test_info_says_where_each_part_came_from(program):
    scan = facilities.esrf(program.folder / "s.nx")
    found = info(program, scan, "--distance", 40)
    assert found["entry"] == "/entry0000"
    assert found["image_key"].endswith("/image_key_control")
    assert [found[role]["count"] for role in ("projections", "flats", "darks")] == [91, 3, 3]
    assert found["energy"] == {"kev": 19, "source": "/entry0000/beam/incident_energy"}
    assert found["distance"] == {"mm": 40, "source": "--distance"}
    assert "19 keV (/entry0000/beam/incident_energy)" in program.run("info", scan).stdout
    energy = "entry0000/beam/incident_energy"
    replace(scan, energy, 19.0)
    assert info(program, scan)["energy"] == {"kev": None, "source": f"/{energy} has no clear unit"}


def test_several_entries(program):
    frames, keys, angles = usual_stream()
    scan = write_nxtomo(program.folder / "s.nx", frames[..., ::-1], keys, angles)
    write_nxtomo(scan, frames, keys, angles, "entry0001")
    program.refuses(scan, saying=["--entry", "entry0000, entry0001"], ranks=3)
    program.refuses(scan, "--entry", "entry0002", saying=["entry0002", "entry0001"])
    assert error(program.reconstruct(scan, *GIVEN, "--entry", "entry0001").volume, TRUTH) < 5e-3


def test_options_reach_any_layout(program):
    frames, keys, angles = usual_stream()
    with h5py.File(program.folder / "s.h5", "w") as file:
        file.update({"a/p": DATA, "a/f": FLATS, "d": DARKS[1], "all": frames, "t": BLOBS.angles})
    with h5py.File(program.folder / "log 1:2.h5", "w") as file:
        file.update({"keys": keys, "angles": angles})
    program.refuses("s.h5", saying="--data")
    apart = ("--data", "/a/p", "--flats", "a/f", "--darks", "/d", "--theta", "/t")
    keyed = ("--data", "all", "--image-key", "log 1:2.h5::/keys", "--theta", "log 1:2.h5::angles")
    for options in apart, keyed:
        assert error(program.reconstruct("s.h5", *GIVEN, *options).volume, TRUTH) < 5e-3
    program.refuses("s.h5", *keyed, "-o", "log 1:2.h5", "--overwrite", saying="same file")
    program.refuses("s.h5", *apart, "--angles", "0:180", saying="not both")
    program.refuses("s.h5", *apart, "--input-kind", "attenuation", saying="--flats does not apply")
    program.refuses("s.h5", *apart[:2], "--flats", "log 1:2.h5", saying="FILE::PATH")
    program.refuses("s.h5", *apart[:2], "--flats", "gone.h5::/f", saying=["--flats", "gone.h5"])


@pytest.mark.parametrize("ranks", [None, 3])
def test_flats_in_another_scan_and_darks_in_this_one(program, ranks):
    write_nxtomo(program.folder / "other.nx", *usual_stream())
    scan = write_nxtomo(program.folder / "s.nx", *stream((0, DATA), (2, DARKS)))
    program.refuses(scan, saying=["no flats", "--flats"], ranks=ranks)
    flats = f"other.nx::/entry0000/{DETECTOR}/data"
    assert (
        error(program.reconstruct(scan, *GIVEN, "--flats", flats, ranks=ranks).volume, TRUTH) < 5e-3
    )


def test_projections_and_angles_count_only_projections(program):
    scan = facilities.esrf(program.folder / "s.nx")
    part = ("--projections", "1:", "--pixel-size", 1e4)
    for angles in (), ("--angles", "0:180"):
        assert error(program.reconstruct(scan, *GIVEN, *part, *angles).volume, TRUTH) < 5e-3
    program.refuses(scan, "--projections", "0:92", saying="91 projections")


@pytest.mark.parametrize(
    ("name", "values", "saying"),
    [
        (f"{DETECTOR}/image_key", np.zeros(50), ["100 frames", "50 image keys"]),
        (f"{DETECTOR}/image_key", np.full(100, 7), "the key 7"),
        (f"{DETECTOR}/image_key", np.ones(100), "no projections"),
        (f"{DETECTOR}/image_key", None, "--image-key"),
        ("sample/rotation_angle", np.arange(10.0), ["91 projections", "10 angles"]),
    ],
)
def test_damaged_nxtomo(program, name, values, saying):
    scan = write_nxtomo(program.folder / "s.nx", *usual_stream())
    replace(scan, f"entry0000/{name}", values)
    program.refuses(scan, saying=saying)


def test_ambiguous_nexus(program):
    scan = facilities.diad(program.folder / "s.nxs")
    replace(scan, "entry/instrument/EtherCAT/data", None)
    replace(scan, "entry/instrument/EtherCAT/data", np.ones((100, 4, 4)))
    program.refuses(scan, saying=["2 detectors", "--data"])
    replace(scan, "entry/imaging_sum/tilt_angle", np.zeros(100))
    data = ("--data", "/entry/imaging/data")
    program.refuses(scan, *data, saying=["tilt_angle", "--theta"])
    theta = ("--theta", "/entry/imaging_sum/gts_theta_value")
    assert error(program.reconstruct(scan, *GIVEN, *data, *theta).volume, TRUTH) < 5e-3


def test_entry_that_is_a_dangling_link(program):
    with h5py.File(program.folder / "s.nx", "w") as file:
        file["entry0000"] = h5py.ExternalLink("scan_0000.nx", "/entry0000")
    program.refuses("s.nx", saying=["scan_0000.nx", "missing"])


def test_als_scan_that_lost_frames(program):
    scan = facilities.als(program.folder / "s.h5", DATA[:90])
    replace(scan, "rock/rock_0000_0017.tif", None)
    program.refuses(scan, saying="--projections 0:89")
    result = program.reconstruct(scan, *GIVEN, "--projections", "0:89", "--pixel-size", 1e4)
    assert "lacks 1 of" in result.log
    assert error(result.volume, TRUTH) < 5e-3


def test_1500_sources_under_the_usual_limit_on_files(program):
    blobs = Blobs(40, 2, angles=np.arange(1494) * 180 / 1494)
    frames = np.round(np.concatenate(frames_of(blobs.integrals()))).astype("u2")
    keys = np.repeat([0, 1, 2], [1494, 3, 3])
    scan = write_nxtomo(program.folder / "s.nx", frames, keys, np.r_[blobs.angles, np.zeros(6)])
    facilities.make_virtual(scan, f"entry0000/{DETECTOR}/data", frames, 1)
    limit = ("sh", "-c", 'ulimit -n 1024; exec "$@"', "sh")
    result = program.reconstruct(scan, "--center", blobs.center, "--filter", "ramp", before=limit)
    assert error(result.volume, blobs.truth()) < 5e-3


@pytest.mark.parametrize("seed", range(12))
def test_any_shape_type_chunks_layout_and_ranks(program, seed):
    random = np.random.default_rng(seed)
    columns, rows, count = (int(random.integers(*ends)) for ends in [(40, 90), (1, 12), (130, 200)])
    blobs = Blobs(columns, rows, angles=np.arange(count) * 180 / count, seed=seed)
    frames, dtype = frames_of(blobs.integrals()), random.choice(["u2", ">i4", "f4", ">f8", "u8"])
    chunks = tuple(int(random.integers(1, length + 1)) for length in (20, rows, columns))
    storage = [{}, {"chunks": chunks}, {"chunks": chunks, "compression": "gzip"}][seed % 3]
    scan = program.folder / "s.h5"
    if seed % 2:
        write_frames(scan, frames, blobs.angles, dtype, **storage)
    else:
        keys = random.permutation(np.repeat([0, 1, 2, 3], [count, 3, 3, 4]))
        mixed, angles = np.ones((len(keys), rows, columns), dtype), np.zeros(len(keys))
        for key, values in enumerate(frames):
            mixed[keys == key] = np.round(values)
        angles[keys == 0] = blobs.angles
        write_nxtomo(scan, mixed, keys, angles, **storage)
    options = ("--center", blobs.center, "--filter", "ramp")
    result = program.reconstruct(scan, *options, ranks=int(random.integers(1, 5)))
    assert error(result.volume, blobs.truth()) < 5e-3


def test_read_only_archive(program, small_disk):
    facilities.esrf(program.folder / "s.nx")
    script = 'cp -r s.nx raw disk && mount -o remount,ro disk && "$@" >&2'
    before = [*small_disk("4m"), "sh", "-c", script, "sh"]
    program.run(
        "disk/s.nx", *GIVEN, "--pixel-size", 1e4, "--backend", program.backend, before=before
    )
    with h5py.File(program.folder / "s_rec.h5") as file:
        assert error(file["exchange/data"][...], TRUTH) < 5e-3


@pytest.mark.parametrize(
    ("name", "shape", "series"),
    [("diamond_k11/k11-18014.nxs", (22, 26, 26), 2), ("als_per_frame.h5", (59, 50, 50), 1)],
)
def test_real_files(program, public, name, shape, series):
    """The ALS file's late flats are 1 against 255: they have no beam."""
    result = program.reconstruct(public / name)
    assert result.volume.shape == shape
    assert np.isfinite(result.volume).all()
    assert result.report["settings"]["flat-series"] == series
    assert result.report["settings"]["angles"] != "assumed"


@pytest.mark.parametrize("ranks", [None, 3])
@pytest.mark.parametrize(
    ("name", "missing"), [("i12", "pco1-112482.hdf"), ("i13", "pco1-24888.hdf")]
)
def test_real_files_without_their_frames(program, public, name, missing, ranks):
    program.refuses(public / f"diamond_{name}_no_frames.nxs", saying=missing, ranks=ranks)


def test_second_exchange_group_keeps_its_own_flats(program):
    with h5py.File(dxchange(program.folder / "s.h5"), "a") as file:
        file.copy("exchange", "exchange1")
        file["exchange/data_white"][...] = 60000
    for options in ("--entry", "exchange1"), ("--data", "/exchange1/data"):
        assert error(program.reconstruct("s.h5", *GIVEN, *options).volume, TRUTH) < 5e-3
