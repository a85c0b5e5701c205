"""Slices against analytic truth, and against scikit-image."""

import h5py
import numpy as np
import pytest
from scans import Blobs, error, pixel_positions, write_scan
from scipy import ndimage
from skimage.transform import iradon

BOUNDS = {"fourier": 2e-3, "direct": 2e-2}
FILTERS = ["ramp", "shepp", "cosine", "hamming", "hann", "parzen"]


def exact(program, blobs, *options, **how):
    scan = blobs.write(program.folder / "blobs.h5")
    return program.reconstruct(scan, "--center", blobs.center, "--filter", "ramp", *options, **how)


@pytest.mark.parametrize("algorithm", BOUNDS)
@pytest.mark.parametrize(
    ("columns", "center"), [(128, 63.5), (128, 70.25), (127, 63.0), (201, 93.6), (306, 160.91)]
)
def test_gaussians(program, algorithm, columns, center):
    blobs = Blobs(columns, 3, center)
    result = exact(program, blobs, "--algorithm", algorithm)
    assert error(result.volume, blobs.truth()) < BOUNDS[algorithm]
    assert result.report["backend"] == program.backend


def jittered(count, arc):
    return (np.arange(count) + np.random.default_rng(3).uniform(-0.3, 0.3, count)) * arc / count


ANGLES = {
    "both ends": np.linspace(0, 180, 181),
    "full turn": np.linspace(0, 360, 401),
    "three quarters": np.arange(0, 270, 0.7),
    "decreasing": np.linspace(45, -135, 200, endpoint=False),
    "unsorted": np.random.default_rng(1).permutation(np.arange(0, 180, 0.9)),
    "uneven": jittered(500, 180),
    "dropped frames": np.delete(np.arange(0, 180, 0.5), [40, 41, 200, 333]),
    "denser in one part": np.r_[np.arange(0, 60, 0.2), np.arange(60, 180, 1.0)],
    "repeated": np.repeat(np.arange(0, 180, 1.0), 3),
    "three turns": np.arange(0, 1080, 1.0),
}


@pytest.mark.parametrize("name", ANGLES)
def test_any_list_of_angles(program, name):
    blobs = Blobs(96, 2, angles=ANGLES[name])
    assert error(exact(program, blobs).volume, blobs.truth()) < BOUNDS["fourier"]


def disc_scan(path, columns=200, radius=70, angles=None):
    angles = np.arange(0, 180, 0.6) if angles is None else angles
    t = np.arange(columns) - (columns - 1) / 2 - 3.4
    chords = 0.02 * np.sqrt(np.clip(radius**2 - t**2, 0, None))
    write_scan(path, np.broadcast_to(chords, (len(angles), 1, columns)), angles)
    return np.hypot(*pixel_positions(columns)) < radius - 6


@pytest.mark.parametrize("algorithm", BOUNDS)
@pytest.mark.parametrize("name", FILTERS)
def test_disc_has_its_true_value(program, algorithm, name):
    inside = disc_scan(program.folder / "disc.h5")
    options = ("--center", 102.9, "--algorithm", algorithm, "--filter", name)
    result = program.reconstruct("disc.h5", *options)
    assert result.volume[0][inside].mean() == pytest.approx(0.01, rel=0.005)
    assert result.attributes["units"] == "1/pixel"
    outside = np.hypot(*pixel_positions(200)) > 100
    assert not result.volume[0][outside].any()
    assert (result.volume[0][~outside] != 0).mean() > 0.999


def test_values_are_per_centimetre_with_a_pixel_size(program):
    inside = disc_scan(program.folder / "disc.h5")
    result = program.reconstruct("disc.h5", "--center", 102.9, "--pixel-size", 2.5)
    assert result.volume[0][inside].mean() == pytest.approx(0.01 / 2.5e-4, rel=0.005)
    assert result.attributes["units"] == "1/cm"
    assert list(result.attributes["element_size_um"]) == [2.5] * 3


def test_short_arc_warns_and_keeps_grey_values(program):
    inside = disc_scan(program.folder / "disc.h5", angles=np.arange(0, 150, 0.6))
    result = program.reconstruct("disc.h5", "--center", 102.9)
    assert "leave out 30.0 degrees" in result.log
    assert result.volume[0][inside].mean() == pytest.approx(0.01, rel=0.005)


def window(name, f):
    q = 2 * np.abs(f)
    return {
        "ramp": 1 + 0 * f,
        "shepp": np.sinc(f),
        "cosine": np.cos(np.pi * f),
        "hamming": 0.54 + 0.46 * np.cos(np.pi * q),
        "hann": np.cos(np.pi * f) ** 2,
        "parzen": np.where(q <= 0.5, 1 - 6 * q**2 + 6 * q**3, 2 * (1 - q) ** 3),
    }[name]


@pytest.mark.parametrize("name", FILTERS)
@pytest.mark.parametrize("columns", [32, 51])
@pytest.mark.slow(cases=4)
def test_noise_equals_the_slow_band_limited_sum(program, name, columns):
    """White noise reaches every frequency, also those that wrap around the grid's edge."""
    angles, center, padded = np.arange(0, 180, 4.5), 14.3, 64 if columns == 32 else 128
    sinograms = np.random.default_rng(5).normal(size=(len(angles), 3, columns))
    with h5py.File(program.folder / "noise.h5", "w") as file:
        file["exchange/data"], file["exchange/theta"] = sinograms, angles
    options = ("--center", center, "--filter", name, "--input-kind", "attenuation")
    volume = program.reconstruct("noise.h5", *options).volume

    n = np.fft.fftfreq(padded, 1 / padded).astype(int)
    kernel = np.where(n % 2, -1 / (np.pi * np.maximum(abs(n), 1)) ** 2, 0.25 * (n == 0))
    gain = np.fft.fft(kernel).real * window(name, n / padded) * (n != -padded // 2)
    spectra = np.fft.fft(sinograms[..., np.clip(14 + n, 0, columns - 1)]) * gain
    x, y = pixel_positions(columns)
    expected = 0
    for spectrum, theta in zip(spectra, np.radians(angles), strict=True):
        t = center - 14 + x * np.cos(theta) + y * np.sin(theta)
        waves = np.exp(2j * np.pi * t[..., None] * n / padded)
        expected += np.einsum("sk,yxk->syx", spectrum, waves).real * np.pi / len(angles) / padded
    assert error(volume, expected * (np.hypot(x, y) <= columns / 2)) < 2e-3


@pytest.mark.parametrize("algorithm", BOUNDS)
@pytest.mark.parametrize("center", [20.3, 108.0])
def test_offset_axis_gives_the_wider_slice(program, algorithm, center):
    blobs = Blobs(128, 2, center, np.arange(0, 360, 0.5), radius=100, count=12)
    size = int(np.ceil(2 * max(center + 0.5, 127.5 - center)))
    volume = exact(program, blobs, "--algorithm", algorithm).volume
    assert error(volume, blobs.truth(size)) < BOUNDS[algorithm]
    narrow = exact(program, blobs, "--algorithm", algorithm, "--wide", "off").volume
    inside = np.hypot(*pixel_positions(128)) < 63
    assert error(narrow * inside, blobs.truth(128) * inside) < BOUNDS[algorithm]


def test_offset_axis_with_a_gap_in_the_turn(program):
    def scan_to(stop):
        return Blobs(128, 2, center=20.3, angles=np.arange(stop), radius=95)

    # A gap leaves streaks, but each line still counts once.
    volume, truth = exact(program, scan_to(352)).volume, scan_to(352).truth(215)
    assert np.vdot(volume, truth) / np.vdot(truth, truth) == pytest.approx(1, abs=0.01)
    assert "its halves are not joined" in exact(program, scan_to(345)).log
    assert exact(program, scan_to(345), "--wide", "on").volume.shape == (2, 215, 215)


@pytest.mark.parametrize("algorithm", BOUNDS)
def test_tooth_matches_scikit_image(program, public, algorithm):
    with h5py.File(public / "tooth.h5") as file:
        data, flat, dark, theta = (
            file[f"exchange/{name}"][...] for name in ("data", "data_white", "data_dark", "theta")
        )
    sinogram = -np.log((data - dark.mean(0)) / (flat.mean(0) - dark.mean(0)))[:, 0]
    # Its pixel (320, 320) is on its axis, and ours is half a pixel right of and below our axis.
    offsets = 295.75 + 0.5 * (np.cos(np.radians(theta)) - np.sin(np.radians(theta))) - 320
    shifted = [
        ndimage.shift(row, -by, mode="nearest") for row, by in zip(sinogram, offsets, strict=True)
    ]
    theirs = iradon(np.array(shifted).T, theta, filter_name="ramp")
    options = ("--center", 295.75, "--filter", "ramp", "--algorithm", algorithm)
    ours = program.reconstruct(public / "tooth.h5", *options).volume[0]
    assert error(ndimage.gaussian_filter(ours, 1.5), ndimage.gaussian_filter(theirs, 1.5)) < 0.02


@pytest.mark.parametrize("algorithm", BOUNDS)
def test_gpu_agrees_with_cpu(program, algorithm):
    if program.backend != "gpu":
        pytest.skip("compares the GPU with the CPU")
    program.run("phantom", "p.h5", "--shape", "333,139,301", "--photons", 30)
    gpu = program.reconstruct("p.h5", "--algorithm", algorithm)
    cpu = program.reconstruct("p.h5", "--algorithm", algorithm, "--backend", "cpu")
    assert error(gpu.volume, cpu.volume) < 1e-3
    assert gpu.report["clamped"] == cpu.report["clamped"]


@pytest.mark.parametrize("algorithm", BOUNDS)
@pytest.mark.parametrize("instructions", ["baseline", "avx2", "avx512"])
def test_every_instruction_set(program, algorithm, instructions):
    blobs = Blobs(101, 19)
    options = ("--algorithm", algorithm, "--backend", "cpu")
    result = exact(program, blobs, *options, env={"RECON_MPI_ISA": instructions})
    if instructions not in result.report["devices"][0]["device"]:
        pytest.skip(f"this processor has no {instructions}")
    assert error(result.volume, blobs.truth()) < BOUNDS[algorithm]
