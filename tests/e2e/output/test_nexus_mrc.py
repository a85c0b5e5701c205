"""Volumes as NeXus and as MRC, judged by what other programs look for."""

import io
import json
import os

import h5py
import numpy as np
import pytest

SHAPE = ("--pixel-size", 0.65, "--crop", "1:,:61")


def write(program, scan, output, *options, **how):
    program.run(scan, "-o", output, "--backend", program.backend, *options, **how)
    return program.folder / output


def default_plot(file):
    """Follows the attributes, as a NeXus viewer does. Gives the group, its signal and its axes."""
    entry = file[file.attrs["default"]]
    plot = entry[entry.attrs["default"]]
    assert (entry.attrs["NX_class"], plot.attrs["NX_class"]) == ("NXentry", "NXdata")
    signal, names = plot[plot.attrs["signal"]], list(plot.attrs["axes"])
    assert [plot.attrs[f"{name}_indices"] for name in names] == list(range(signal.ndim))
    assert tuple(len(plot[name]) for name in names) == signal.shape
    assert signal == file[signal.attrs["target"]] == file["exchange/data"]
    assert [name for name, group in file.items() if "NX_class" in group.attrs] == ["entry"]
    return plot, signal, {name: plot[name] for name in names}


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("v.nxs", ("--dtype", "uint16", "--layout", "parts")),
        ("v.nx", ("--compress", "lossless")),
        ("v.nxs", ("--compress", "lossless", "--layout", "parts")),
        ("v.nxs", ("--io", "collective")),
    ],
)
@pytest.mark.slow(cases=2)
def test_nexus_leads_to_the_volume(program, scan, name, options):
    expected = program.reconstruct(scan, *SHAPE).volume
    with h5py.File(write(program, scan, name, *SHAPE, *options, ranks=2)) as file:
        plot, signal, axes = default_plot(file)
        assert (list(axes), signal.attrs["units"]) == (["z", "y", "x"], "1/cm")
        for axis in axes.values():
            assert axis.attrs["units"] == "um"
            np.testing.assert_allclose(axis, 0.65 * np.arange(len(axis)))
        values, step = signal[...], 0
        if signal.dtype == "u2":
            step = plot["data_scaling_factor"][()]
            values = (values + plot["data_offset"][()]) * step
        assert np.abs(values - expected).max() <= 0.52 * step


def valid_mrc(path):
    """Its header, voxels and voxel size in Å."""
    mrcfile = pytest.importorskip("mrcfile")
    faults = io.StringIO()
    assert mrcfile.validate(path, faults), faults.getvalue()
    with mrcfile.open(path) as file:
        return file.header.copy(), file.data.copy(), file.voxel_size.tolist()


@pytest.mark.parametrize("dtype", ["float32", "uint16", "float16"])
@pytest.mark.slow(cases=2)
def test_mrc_holds_the_same_volume(program, scan, dtype):
    expected = program.reconstruct(scan, *SHAPE, "--dtype", dtype)
    header, volume, voxel = valid_mrc(
        write(program, scan, "v.mrc", *SHAPE, "--dtype", dtype, ranks=3)
    )
    assert volume.dtype == dtype
    assert np.array_equal(volume, expected.volume)
    assert (header.ispg, voxel) == (1, pytest.approx((6500, 6500, 6500)))
    assert header.dmean == pytest.approx(volume.mean(dtype="f8"), rel=1e-6)
    deviation = -1 if dtype == "float16" else volume.std(dtype="f8")
    assert header.rms == pytest.approx(deviation, rel=1e-6)
    record = json.loads((program.folder / "v.mrc.json").read_text())
    assert record["center"] == expected.attributes["center"]
    if dtype == "uint16":
        scale, offset = map(float, header.label[1].split(b"*")[1].split())
        assert (scale, offset) == pytest.approx((record["scale_factor"], record["add_offset"]))


def test_a_series_and_a_sweep_say_what_their_axes_are(program):
    program.run("phantom", "p.h5", "--shape", "120,5,32", "--angles", "0:535.5")
    with h5py.File(write(program, "p.h5", "t.nxs", "--time-series", 40)) as file:
        _, signal, axes = default_plot(file)
        assert list(axes) == ["time", "z", "y", "x"]
        header, volumes, _ = valid_mrc(write(program, "p.h5", "t.mrc", "--time-series", 40))
        assert header.ispg == 401
        assert np.array_equal(volumes, signal)
    program.run("sweep", "p.h5", "--center", "15:18:1", "-o", "s.nxs")
    with h5py.File(program.folder / "s.nxs") as file:
        assert np.array_equal(default_plot(file)[2]["center"], [15, 16, 17, 18])


def test_mrc_volumes_in_a_batch(program, scan):
    def batch(**how):
        options = ("-o", "out", "--format", "mrc", "--backend", program.backend)
        return program.run("batch", scan, *options, **how).stderr

    path = program.folder / "out/scan_rec.mrc"
    batch()
    whole = path.read_bytes()
    program.refuses("info", path, saying="a volume that recon_mpi made")
    assert "0 done, 1 done before" in batch()
    os.truncate(path, len(whole) - 4)
    program.refuses("verify", path, saying="(6:7)", status=1)
    assert "1 done, 0 done before" in batch()
    assert path.read_bytes() == whole
    assert "OK, 7 slices" in program.run("verify", path).stdout
    path.write_bytes(whole[:12] + bytes([1, 0, 0, 0]) + whole[16:])
    program.refuses("verify", path, saying="describes another volume", status=1)
    path.write_bytes(b"mine" * 1000)
    assert "--overwrite" in batch(status=1)
