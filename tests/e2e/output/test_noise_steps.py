"""--compress noise: its step, its error and its size, against the float32 volume."""

import signal
import time

import h5py
import numpy as np
import pytest
from killing import start
from scans import Blobs, write_scan

NOISE = ("--compress", "noise")


def noise_of(volume):
    measured = (volume[..., 1:] != 0) & (volume[..., :-1] != 0)
    return 1.4826 * np.median(np.abs(np.diff(volume)[measured])) / np.sqrt(2)


def values_of(result):
    return result.attributes["add_offset"] + result.attributes["scale_factor"] * result.volume


def noisy_scan(program, rows, spread):
    """`spread` is the noise of the line integrals, for all rows or for each."""
    blobs = Blobs(48, rows)
    integrals = blobs.integrals()
    noise = np.random.default_rng(1).normal(size=integrals.shape) * np.reshape(spread, (-1, 1))
    path = write_scan(program.folder / "scan.h5", integrals + noise, blobs.angles)
    return path, "--center", blobs.center, "--no-check"


@pytest.mark.slow(cases=3)
@pytest.mark.parametrize("name", ["tooth", "wood_rings", "neutron_dead_columns", "neutron_spots"])
def test_real_scans_get_eight_times_smaller(program, public, name):
    plain = program.reconstruct(public / f"{name}.h5", "--no-check")
    exact = plain.volume
    options = ("--no-check", "--center", plain.report["center"], *NOISE)
    result = program.reconstruct(public / f"{name}.h5", *options)
    with h5py.File(program.folder / "out.h5") as file:
        assert exact.nbytes >= 8 * file["exchange/data"].id.get_storage_size()
    noise, output = noise_of(exact), result.report["output"]
    errors = (values_of(result) - exact)[exact != 0]
    assert errors.std() < noise / 5
    assert abs(errors.mean()) < noise / 500
    assert not values_of(result)[exact == 0].any()
    assert output["noise"] == pytest.approx(noise, rel=0.03)
    recorded = result.attributes["noise"], result.attributes["scale_factor"]
    assert recorded == pytest.approx((output["noise"], output["step"]))
    assert output["step"] == pytest.approx(output["noise"] / 2, rel=0.004)
    assert (output["dtype"], output["clipped"]) == ("uint16", 0)
    assert "stored in steps of" in result.log
    assert "too coarse" not in result.log


def test_a_few_quiet_slices_set_the_step_on_any_ranks(program):
    arguments = noisy_scan(program, 150, np.where(np.arange(150) < 8, 0.002, 0.02))
    exact = program.reconstruct(*arguments).volume
    result = program.reconstruct(*arguments, *NOISE)
    assert (values_of(result) - exact)[:8].std() < noise_of(exact[:8]) / 5
    shared = program.reconstruct(*arguments, *NOISE, ranks=3)
    assert shared.attributes["noise"] == result.attributes["noise"]
    assert np.array_equal(shared.volume, result.volume)
    assert "too coarse" not in result.log


def scan_with_a_quiet_top(program):
    """The sample misses the first four slices, which are a hundred times fainter."""
    blobs = Blobs(48, 600)
    integrals = np.random.default_rng(1).normal(blobs.integrals(), 0.02)
    integrals[:, :4] /= 100
    integrals[:, -3:] = 0
    path = write_scan(program.folder / "scan.h5", integrals, blobs.angles)
    return path, "--center", blobs.center, "--no-check", *NOISE


def test_quiet_slices_outside_the_sample_are_named(program):
    result = program.reconstruct(*scan_with_a_quiet_top(program), "--crop", "9:40,5:30", ranks=2)
    assert "too coarse for 4 slices (0 to 3)" in result.report["warnings"][-1]


@pytest.mark.slow(cases=1)
@pytest.mark.parametrize("options", [NOISE, ("--dtype", "uint16")])
def test_an_empty_sample_of_slices_clips_nothing(program, options):
    blobs = Blobs(32, 400)
    integrals = np.random.default_rng(1).normal(np.zeros_like(blobs.integrals()), 1e-7)
    integrals[:, 0] = blobs.integrals().max(axis=1)
    scan = write_scan(program.folder / "scan.h5", integrals, blobs.angles)
    arguments = (scan, "--center", blobs.center, "--no-check")
    exact = program.reconstruct(*arguments).volume
    result = program.reconstruct(*arguments, *options, ranks=2)
    assert np.abs(values_of(result) - exact).max() < 1e-4 * exact.max()


def smooth_scan(program):
    """A small blob leaves most of each slice smooth. The sample misses the dense first slice."""
    blobs = Blobs(64, 400, count=1, center=31.5)
    integrals = blobs.integrals()
    integrals[:, 0] *= 12
    scan = write_scan(program.folder / "scan.h5", integrals, blobs.angles)
    return scan, "--center", 31.5, "--no-check", "--filter", "hann"


def test_too_little_noise_widens_the_step_and_what_clips_is_told(program):
    arguments = smooth_scan(program)
    exact = program.reconstruct(*arguments).volume
    result = program.reconstruct(*arguments, *NOISE)
    output = result.report["output"]
    assert "the step was widened" in result.log
    assert f"{output['clipped']} voxels beyond" in result.report["warnings"][-1]
    assert output["clipped"] == (exact > output["range"][1] + output["step"] / 2).sum() > 0
    assert np.abs(values_of(result) - exact)[1:].max() < 0.51 * output["step"]


def whole_and_resumed(program, *options):
    slowly = ("--backend", "cpu", "--algorithm", "direct", "--threads", 1, "--memory", "4M")
    arguments = (*options, *slowly)
    whole = program.reconstruct(*arguments, output="whole.h5").report
    job = start(program, (*arguments, "-o", "out.h5"), ranks=None)
    partial = program.folder / "out.h5.partial"
    while not partial.exists() or partial.stat().st_size < whole["output"]["stored_bytes"] / 4:
        assert job.poll() is None
        time.sleep(0.001)
    job.send_signal(signal.SIGUSR1)
    job.communicate(timeout=120)
    resumed = program.reconstruct(*arguments, ranks=2).report
    assert resumed["resumed_slices"] > 0
    return whole, resumed


@pytest.mark.slow(cases=0)
def test_a_resumed_run_keeps_the_noise_and_tells_of_earlier_clipping(program):
    whole, resumed = whole_and_resumed(program, *smooth_scan(program), *NOISE)
    for field in "noise", "step", "range", "clipped":
        assert resumed["output"][field] == whole["output"][field] != 0


@pytest.mark.slow(cases=0)
def test_a_resumed_run_tells_of_earlier_quiet_slices(program):
    _, resumed = whole_and_resumed(program, *scan_with_a_quiet_top(program))
    assert "too coarse for at least" in resumed["warnings"][-1]


@pytest.mark.slow(cases=1)
@pytest.mark.parametrize(
    ("phantom", "options"),
    [
        (("--size", 32), ("--algorithm", "cgls", "--iterations", 3)),
        (("--size", 32, "--laminography", 30), ("--algorithm", "sirt", "--iterations", 3)),
        (("--size", 32, "--laminography", 30), ()),
        (("--scanner", "--frames", 2), ()),
    ],
)
def test_every_maker_of_volumes(program, phantom, options):
    program.run("phantom", "p.h5", *phantom)
    exact = program.reconstruct("p.h5", *options).volume
    result = program.reconstruct("p.h5", *options, *NOISE)
    step = result.attributes["scale_factor"]
    assert np.abs(values_of(result) - exact).max() < 0.51 * step
    assert 0.1 < step / noise_of(exact) < 0.55


def test_a_type_or_a_range_conflicts_unless_it_is_inherited(program, scan):
    program.refuses(scan, *NOISE, "--dtype", "uint8", saying="leave out --dtype uint8")
    program.refuses(scan, *NOISE, "--range", "0:1", saying="leave out --range")
    program.reconstruct(scan, "--dtype", "uint8", "--range", "0:0.1", output="bytes.h5")
    result = program.reconstruct(scan, "--config", "bytes.h5", *NOISE, output="noise.h5")
    assert result.volume.dtype == "u2"
    result = program.reconstruct(scan, "--config", "noise.h5", "--dtype", "float32")
    assert result.volume.dtype == "f4"
