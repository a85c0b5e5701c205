"""OME-Zarr: its pyramid, what other programs make of it, and stores that are there already."""

import shutil
import signal
import time

import h5py
import numpy as np
import pytest
from killing import ZARR_FORMS, finish_despite_kills, read_volume, same_volume, start
from PIL import Image
from scans import Blobs
from zarr_reader import attributes, image, load, read_level, read_levels, read_pyramid


@pytest.fixture
def tall(tmp_path):
    """Five slabs, the last of them short, and odd lengths at every level."""
    angles = np.arange(30) * 6
    return Blobs(75, 261, center=37, angles=angles).write(tmp_path / "tall.h5", dtype="u2")


def write(program, scan, name, *options, **how):
    common = ("--backend", program.backend, "--center", 37, "--no-check")
    done = program.run(scan, "-o", name, *common, *options, **how)
    return program.folder / name, done.stderr


def files_of(store):
    """But for the record, which has the command."""
    return {
        path.relative_to(store): path.read_bytes()
        for path in store.glob("*/**/*")
        if path.is_file()
    }


def test_a_store_has_the_volume_and_its_pyramid_on_any_number_of_ranks(program, tall):
    options = ("--pixel-size", 2.5, "--crop", ":,:69")
    plain, _ = write(program, tall, "v.h5", *options)
    options += ("--compress", "lossless")
    store, _ = write(program, tall, "v.ome.zarr", *options, "--report", "report.json")
    volume = read_volume(plain)
    assert np.array_equal(read_pyramid(store), volume)
    assert [len(level) for level in read_levels(store)] == [261, 131, 66, 33]
    assert load(store / "1/zarr.json")["codecs"][0]["configuration"]["chunk_shape"] == [64, 38, 35]

    multiscale = image(store)["multiscales"][0]
    assert [axis["unit"] for axis in multiscale["axes"]] == ["micrometer"] * 3
    scale, shift = multiscale["datasets"][2]["coordinateTransformations"]
    assert (scale["scale"], shift["translation"]) == ([10] * 3, [3.75] * 3)
    window = image(store)["omero"]["channels"][0]["window"]
    assert volume.min() <= window["start"] < volume.mean() < window["end"] <= volume.max()
    assert attributes(store)["recon_mpi"]["asked"]["compress"] == "lossless"
    stored = sum(path.stat().st_size for path in store.glob("0/c/*/*/*"))
    assert load(program.folder / "report.json")["output"]["stored_bytes"] == stored < volume.nbytes

    shared, _ = write(program, tall, "ranks.zarr/", *options, ranks=3)
    assert files_of(shared) == files_of(store)
    pictures = [Image.open(program.folder / f"{stem}_preview.png") for stem in ("v", "ranks")]
    assert np.array_equal(*map(np.asarray, pictures))


@pytest.mark.parametrize(
    ("version", "options"),
    [
        ("0.5", ("--compress", "noise")),
        ("0.4", ("--compress", "lossless", "--dtype", "float16")),
        ("0.4", ("--dtype", "uint8")),
        ("0.5", ("--time-series", 15, "--rows", "0:131")),
        (
            "0.4",
            ("--compress", "lossless", "--dtype", "uint8", "--time-series", 15, "--rows", "0:1"),
        ),
    ],
)
@pytest.mark.slow(cases=2)
def test_other_programs_open_it(program, tall, version, options):
    store, _ = write(program, tall, "v.zarr", "--zarr-version", version, *options)
    volume = read_pyramid(store)
    assert ("scale_factor" in attributes(store / "1")) == (volume.dtype.kind == "u")
    zarr, tensorstore, models = map(pytest.importorskip, ("zarr", "tensorstore", "ome_zarr_models"))
    group = zarr.open_group(store, mode="r")
    assert models.open_ome_zarr(group).ome_zarr_version == version
    driver = "zarr3" if version == "0.5" else "zarr"
    for number, level in enumerate(read_levels(store)):
        assert np.array_equal(group[str(number)][...], level)
        opened = tensorstore.open(
            {"driver": driver, "kvstore": f"file://{store}/{number}"}
        ).result()
        assert np.array_equal(opened.read().result(), level)
    zarr.open_group(store, mode="a")["0"].attrs["sample"] = "bone"
    program.run("verify", store)


def test_zero_comes_back_as_zero(program, scan):
    store, log = write(program, scan, "v.zarr", "--compress", "noise")
    level = attributes(store / "0")
    assert int(read_level(store)[0, 0, 0]) * level["scale_factor"] + level["add_offset"] == 0
    assert "B of float32" in log


def flip_byte(path, place):
    data = bytearray(path.read_bytes())
    data[place] ^= 1
    path.write_bytes(data)


def test_verify_sees_damage_at_every_level(program, tall):
    store, _ = write(program, tall, "v.zarr", "--dtype", "uint8")
    assert program.run("verify", "v.zarr").stdout == "v.zarr: OK, 261 slices\n"
    flip_byte(store / "2/c/1/0/0", 5)
    program.refuses("verify", "v.zarr/", saying="slice 64 of level 2", status=1)
    flip_byte(store / "0/c/0/0/0", 3 * 64 * 64)
    flip_byte(store / "0/c/2/0/0", -30)
    (store / "0/c/4/0/0").unlink()
    program.refuses("verify", "v.zarr", saying="(3:4, 128:192, 256:261)", status=1, ranks=2)


def test_a_store_is_replaced_whole_and_no_other_folder(program, scan):
    (program.folder / "scans.zarr/1").mkdir(parents=True)
    program.refuses(scan, "-o", "scans.zarr", "--overwrite", saying="not a Zarr store")
    store, _ = write(program, scan, "v.zarr", "--zarr-version", "0.4")
    program.refuses(scan, "-o", "v.zarr", saying="already exists")
    (store / "labels").mkdir()
    program.refuses(scan, "-o", "v.zarr", "--overwrite", saying="holds labels")
    (store / "labels").rmdir()
    (store / ".DS_Store").touch()
    write(program, scan, "v.zarr", "--overwrite", "--rows", "0:3")
    assert sorted(path.name for path in store.iterdir()) == ["0", "1", "zarr.json"]
    assert sorted(path.name for path in (store / "0").iterdir()) == ["c", "zarr.json"]
    assert len(read_pyramid(store)) == 3
    assert [path.name for path in program.folder.glob("v.zarr*")] == ["v.zarr"]


@pytest.mark.slow(cases=0)
def test_a_store_is_read_like_any_volume(program, tall):
    options = ("--dtype", "uint16", "--pixel-size", 2)
    write(program, tall, "v.h5", *options)
    write(program, tall, "v.zarr", *options, "--compress", "lossless", ranks=6)  # one has no slab
    frames = []
    for name in ("v.h5", "v.zarr"):
        program.run("project", name, "--like", tall, "-o", "p.h5", "--overwrite")
        with h5py.File(program.folder / "p.h5") as file:
            frames.append(file["exchange/data"][...])
    assert np.abs(frames[0] - frames[1]).max() < 1e-6 * frames[0].max()  # JSON rounds the scale
    program.refuses("info", "v.zarr", saying="a volume that recon_mpi made")
    program.run(tall, "--config", "v.zarr", "-o", "again.zarr", "--backend", program.backend)
    assert files_of(program.folder / "again.zarr") == files_of(program.folder / "v.zarr")


@pytest.mark.slow(cases=0)
def test_a_batch_keeps_whole_stores_and_redoes_damaged_ones(program, scan):
    batch = ("batch", scan, "-o", "out", "--format", "zarr", "--backend", program.backend)
    program.run(*batch)
    shard = program.folder / "out/scan_rec.zarr/1/c/0/0/0"
    before = shard.stat()
    program.run(*batch)
    assert shard.stat().st_ino == before.st_ino
    shard.unlink()
    assert "found damaged" in program.run(*batch).stderr
    assert shard.stat().st_size == before.st_size


@pytest.mark.slow(cases=0)
def test_a_ring_scanner_gives_the_same_voxels_as_in_hdf5(program):
    program.run("phantom", "s.h5", "--scanner", "--frames", 7)
    expected = program.reconstruct("s.h5").volume
    program.run("s.h5", "-o", "s.zarr", "--backend", program.backend, ranks=2)
    assert np.array_equal(read_pyramid(program.folder / "s.zarr"), expected)


@pytest.mark.slow(cases=0)
def test_tiffs_that_an_earlier_release_gave_such_a_name_still_open(program, scan):
    program.run(scan, "-o", "v/", "--backend", "cpu")
    (program.folder / "v").rename(program.folder / "v.zarr")
    (program.folder / "v.json").rename(program.folder / "v.zarr.json")
    assert "OK" in program.run("verify", "v.zarr").stdout
    program.refuses(scan, "-o", "v.zarr/", "--overwrite", saying="holds slice_00000.tif")


def test_a_copy_that_is_named_as_replaced_needs_overwrite_too(program, scan):
    store, _ = write(program, scan, "v.zarr")
    copy = store.rename(program.folder / "v.zarr.replaced")
    write(program, scan, "v.zarr")
    assert files_of(copy) == files_of(store)


def test_the_version_is_for_zarr_alone_unless_it_is_inherited(program, scan):
    program.refuses(scan, "--zarr-version", "0.4", saying="not to HDF5")
    write(program, scan, "old.zarr", "--zarr-version", "0.4")
    write(program, scan, "v.h5", "--config", "old.zarr")
    store, _ = write(program, scan, "v.zarr", "--config", "old.zarr")
    assert (store / ".zgroup").exists()


def test_a_sweep_has_no_pyramid(program, scan):
    for name in ("s.h5", "s.zarr"):
        program.run("sweep", scan, "--center", "31:34:1", "-o", name, "--backend", program.backend)
    (trials,) = read_levels(program.folder / "s.zarr")
    assert np.array_equal(trials, read_volume(program.folder / "s.h5"))


@pytest.fixture
def slow(program):
    """A job of several slabs on each rank. A GPU would be through it before any signal came."""
    program.run("phantom", "p.h5", "--shape", "100,450,72")
    return ("p.h5", "--backend", "cpu", "--algorithm", "direct", "--threads", 1, "--no-check")


def test_a_stopped_run_continues_and_redoes_what_was_lost(program, slow):
    options = (*slow, "--compress", "lossless")
    program.run(*options, "-o", "whole.zarr")
    job = start(program, (*options, "-o", "v.zarr"), None)
    work = program.folder / "v.zarr.partial"
    while not (work / "0/c/3").exists():
        assert job.poll() is None
        time.sleep(0.002)
    job.send_signal(signal.SIGUSR1)
    job.communicate(timeout=120)
    assert (job.returncode, (program.folder / "v.zarr").exists()) == (75, False)
    with (work / "0/c/1/0/0").open("ab") as file:
        file.write(bytes(10**6))
    flip_byte(work / "1/c/0/0/0", 100)
    log = program.run(*options, "-o", "v.zarr", ranks=2).stderr
    assert "resuming" in log and ": 0 of" not in log
    assert files_of(program.folder / "v.zarr") == files_of(program.folder / "whole.zarr")
    pictures = [Image.open(program.folder / f"{stem}_preview.png") for stem in ("v", "whole")]
    assert np.array_equal(*map(np.asarray, pictures))


@pytest.mark.slow(cases=0)
def test_random_kills(program, pytestconfig, slow):
    """`--kills 100` is the full trial."""
    random, kills = np.random.default_rng(9), 0
    while kills < pytestconfig.getoption("kills"):
        options = ZARR_FORMS[random.choice(list(ZARR_FORMS))]
        folder = program.folder / "trial"
        folder.mkdir()
        began = time.monotonic()
        program.run(*slow, *options, "-o", folder / "whole.zarr", ranks=2)
        seconds = time.monotonic() - began
        arguments = (*slow, *options, "-o", folder / "v.zarr")
        kills += finish_despite_kills(program, arguments, folder / "v.zarr", seconds, random, 3)
        assert same_volume(read_pyramid(folder / "v.zarr"), read_level(folder / "whole.zarr"))
        program.run("verify", folder / "v.zarr")
        shutil.rmtree(folder)


@pytest.mark.slow(cases=0)
def test_a_disk_that_fills_loses_nothing(program, slow, small_disk):
    script = """head -c 8M /dev/zero > disk/rival
        "$@" 2>log; echo "status $?" >> log; ls disk >> log; rm disk/rival
        "$@" 2>>log && cp -r disk kept"""
    before = [*small_disk("12m"), "sh", "-c", script, "sh"]
    program.run(*slow, "--compress", "lossless", "-o", "disk/v.zarr", ranks=2, before=before)
    log = (program.folder / "log").read_text()
    assert log.count("recon_mpi: error:") == 1
    assert "No space left on device" in log and "status 1" in log
    assert "v.zarr" not in log.splitlines()
    assert "resuming" in log and ": 0 of" not in log
    expected = program.reconstruct(*slow).volume
    assert np.array_equal(read_pyramid(program.folder / "kept/v.zarr"), expected)
