"""Masks, the corrected FSC and sharpening, against NumPy and relion_postprocess, and the data that
must get no resolution."""

import functools
import json

import h5py
import numpy as np
import pytest
from scans import error
from scipy.ndimage import distance_transform_edt

from particles import Gaussians, fsc, make_map, read_mrc, read_star, relion, write_mrc

PIXEL, SIGMA = 2.0, 1.0


def molecule(box=48, count=400):
    """Atoms of one width, whose amplitudes fall by one B-factor."""
    particles = Gaussians(box, count, PIXEL, ctf=False)
    particles.atoms = np.random.default_rng(1).uniform(-0.14, 0.14, (40, 3)) * box
    particles.sigmas = np.full(40, SIGMA)
    return particles


@functools.cache
def clean_images(box):
    return molecule(box).images()


def noisy(folder, box=48, seed=0, noise=6):
    clean = clean_images(box)
    return molecule(box).write(folder, np.random.default_rng(seed).normal(clean, noise))


def soft_mask(box=48, margin=2, edge=6):
    distances = distance_transform_edt(molecule(box).truth() < 0.2)
    return 0.5 + 0.5 * np.cos(np.pi * np.clip((distances - margin) / edge, 0, 1))


def process(program, star, *options, **how):
    """The report, with the log; the files are map*.mrc."""
    common = ("-o", "map.mrc", "--overwrite", "--no-sync", "--report", "report.json")
    log = program.run(star, *common, "--backend", program.backend, *options, **how).stderr
    return {"log": log, **json.loads((program.folder / "report.json").read_text())}


def maps(program, *names):
    return [read_mrc(program.folder / f"map_{name}.mrc") for name in names]


def radii(box):
    k = np.fft.fftfreq(box, 1 / box)
    return np.sqrt(k[:, None, None] ** 2 + k[:, None] ** 2 + k**2)


def randomised(volume, radius, random):
    phases = np.exp(1j * np.angle(np.fft.fftn(random.normal(size=volume.shape))))
    phases[radii(len(volume)) < radius] = 1
    return np.fft.ifftn(np.fft.fftn(volume) * phases).real


def sharpened(volume, curve, b_factor=None):
    """The map, and the B-factor, as Rosenthal and Henderson define them."""
    box, spectrum = len(volume), np.fft.fftn(volume)
    shells = np.rint(radii(box)).astype(int)
    noise = np.minimum(np.bincount(shells.ravel())[: len(curve)] ** -0.5, 0.143)
    curve = np.where(np.minimum.accumulate(curve - noise) >= 0, curve, 0)
    weights = np.sqrt(2 * curve / (1 + curve))
    if b_factor is None:
        fitted = [s for s in np.flatnonzero(weights) if s >= box * PIXEL / 10]
        logs = [np.log(weights[s] * np.abs(spectrum[shells == s]).mean()) for s in fitted]
        b_factor = 4 * np.polyfit((np.array(fitted) / (box * PIXEL)) ** 2, logs, 1)[0]
    gains = weights[np.minimum(shells, box // 2)] * (radii(box) <= box / 2)
    gains *= np.exp(-b_factor / 4 * (radii(box) / (box * PIXEL)) ** 2)
    return np.fft.ifftn(spectrum * gains).real, b_factor


@pytest.mark.parametrize(("box", "ranks"), [(48, 2), (45, None)])
@pytest.mark.slow(cases=1)
def test_against_numpy(program, box, ranks):
    mask = soft_mask(box)
    write_mrc(program.folder / "m.mrc", mask, PIXEL)
    star = noisy(program.folder, box)
    report = process(program, star, "--mask", "m.mrc", "--sharpen", "auto", ranks=ranks)
    first, second, written, sharp = maps(program, "half1", "half2", "mask", "sharp")
    assert error(written, mask) < 1e-6
    assert np.allclose(report["fsc"], fsc(first, second), atol=1e-4)
    masked, chance = np.array(report["fsc_masked"]), np.array(report["fsc_randomised"])
    levelled = [half - half[0, 0, 0] for half in (first, second)]
    assert np.allclose(masked, fsc(*(mask * half for half in levelled)), atol=1e-4)

    start = np.argmax(np.array(report["fsc"]) < 0.8)
    random = np.random.default_rng(0)
    draws = [fsc(*(mask * randomised(half, start, random) for half in levelled)) for _ in range(6)]
    assert np.abs(chance - np.mean(draws, 0))[: start - 2].max() < 0.01
    assert np.abs(chance - np.mean(draws, 0)).mean() < 0.05
    corrected = np.where(
        np.arange(len(masked)) < start + 2, masked, 1 - (1 - masked) / (1 - chance + 1e-12)
    )
    assert np.allclose(report["fsc_corrected"], corrected)
    below = np.argmax(corrected < 0.143)
    assert report["resolution_masked"] == pytest.approx(box * PIXEL / (below - 1))
    assert report["resolution_masked"] < report["resolution"]

    expected, b_factor = sharpened((first + second) / 2, corrected)
    assert report["b_factor"] == pytest.approx(b_factor, rel=1e-3)
    assert error(sharp, expected) < 1e-3
    tables = read_star(program.folder / "map_fsc.star")
    assert np.allclose(tables["fsc"]["rlnFourierShellCorrelationCorrected"], corrected, atol=1e-5)
    assert tables["general"]["rlnFinalResolution"] == pytest.approx(report["resolution_masked"])
    assert all("no defocus" in warning for warning in report["warnings"])


def their_figures(program, *options):
    """relion_postprocess's resolution, B-factor and sharpened map, from our halves and m.mrc."""
    inputs = ("--i", "map_half1.mrc", "--mask", "m.mrc", "--angpix", PIXEL)
    relion(program.folder, "postprocess", *inputs, "--o", "./theirs", *options)
    general = read_star(program.folder / "theirs.star")["general"]
    figures = (general[name][0] for name in ("rlnFinalResolution", "rlnBfactorUsedForSharpening"))
    return *figures, read_mrc(program.folder / "theirs.mrc")


@pytest.mark.parametrize("draws", [4, 8])
@pytest.mark.slow(cases=1)
def test_masked_resolution_against_relion(program, draws):
    write_mrc(program.folder / "m.mrc", soft_mask(), PIXEL)
    shells, b_factors = [], []
    for seed in range(draws):
        star = noisy(program.folder, seed=seed)
        report = process(program, star, "--mask", "m.mrc", "--sharpen", "auto", "--seed", seed)
        resolution, b_factor, _ = their_figures(program, "--auto_bfac", "--random_seed", seed)
        shells.append([48 * PIXEL / report["resolution_masked"], 48 * PIXEL / resolution])
        b_factors.append([report["b_factor"], b_factor])
    print(shells, b_factors)
    assert np.abs(np.diff(shells)).mean() < 1
    ours, theirs = np.mean(b_factors, 0)
    assert ours == pytest.approx(theirs, rel=0.2)


def test_sharpened_map_against_relion(program):
    """Beyond the resolution, RELION's own maps differ from one seed to the next."""
    write_mrc(program.folder / "m.mrc", soft_mask(), PIXEL)
    report = process(program, noisy(program.folder), "--mask", "m.mrc", "--sharpen", -200)
    theirs = their_figures(program, "--adhoc_bfac", -200)[2]
    inside = radii(48) < 48 * PIXEL / report["resolution_masked"]
    ours, theirs = (np.fft.fftn(volume)[inside] for volume in (*maps(program, "sharp"), theirs))
    # The random phases move the FSC by 0.04, and so the last shells' weights by a tenth.
    assert np.linalg.norm(ours - theirs) < 0.1 * np.linalg.norm(theirs)


def test_fitted_b_factor_is_that_of_the_atoms(program):
    report = process(program, noisy(program.folder, noise=1), "--sharpen", "auto", "--fit-from", 8)
    assert report["b_factor"] == pytest.approx(-8 * np.pi**2 * (SIGMA * PIXEL) ** 2, rel=0.1)
    assert report["resolution_masked"] is None


def test_a_coarse_map_gets_no_b_factor_unless_it_is_asked_for(program):
    star, coarse = noisy(program.folder), ("--angpix", 10, "--sharpen", "auto")
    report = process(program, star, *coarse)
    assert (report["b_factor"], "only weighted by the FSC" in report["log"]) == (0, True)
    sharp, plain = maps(program, "sharp")[0], read_mrc(program.folder / "map.mrc")
    assert error(sharp, molecule().truth()) < error(plain, molecule().truth())
    for shells, is_uncertain in ((6, False), (2, True)):
        first = int(480 / report["resolution"]) + 1 - shells
        asked = process(program, star, *coarse, "--fit-from", 480 / first)
        assert asked["b_factor"] != 0
        assert ("is uncertain" in asked["log"]) == is_uncertain


def test_automatic_mask_and_given_b_factor(program):
    star = noisy(program.folder)
    _, first, second, report = make_map(program, star, "--mask", "auto", "--sharpen", -150)
    with h5py.File(program.folder / "map.h5") as file:
        mask, sharp, curve = (file[name][...] for name in ("mask", "sharp", "fsc_corrected"))
        assert file["sharp"].attrs["b_factor"] == report["b_factor"] == -150
    assert mask[molecule().truth() > 0.2].min() > 0.99
    assert mask.min() == 0
    assert mask.mean() < 0.3
    assert max(np.abs(np.diff(mask, axis=axis)).max() for axis in range(3)) < 0.3
    assert report["resolution_masked"] < report["resolution"]
    assert error(sharp, sharpened((first + second) / 2, curve, -150)[0]) < 1e-3
    assert all("no defocus" in warning for warning in report["warnings"])


def test_the_images_mean_level_leaves_the_masked_fsc_alone(program):
    images = np.random.default_rng(0).normal(clean_images(48), 6)
    plain, raised = (
        process(program, molecule().write(program.folder, images + level), "--mask", "auto")
        for level in (0, 60)
    )
    assert np.allclose(raised["fsc_corrected"], plain["fsc_corrected"], atol=0.02)
    assert raised["warnings"] == plain["warnings"]


def test_a_mask_that_makes_the_correlation(program):
    """It follows the noise of the full map, voxel by voxel."""
    star = noisy(program.folder, noise=20)
    full = make_map(program, star)[0]
    write_mrc(program.folder / "map_mask.mrc", full > np.quantile(full, 0.99), PIXEL)
    report = process(program, star, "--mask", "map_mask.mrc", "--sharpen", 0)
    assert report["resolution"] > 0
    assert report["resolution_masked"] is None
    assert "makes the correlation" in report["why_no_resolution"]
    assert "hard edge" in report["log"]
    first, second, sharp = maps(program, "half1", "half2", "sharp")
    assert error(sharp, sharpened((first + second) / 2, np.array(report["fsc"]), 0)[0]) < 1e-3


def with_views(rot, tilt, count=200):
    particles = Gaussians(count=count, ctf=False)
    particles.table |= {
        "rlnAngleRot": np.resize(rot, count),
        "rlnAngleTilt": np.resize(tilt, count),
    }
    return particles


def senseless(kind, folder):
    random = np.random.default_rng(3)
    if kind == "one view":
        return with_views(30, 40).write(folder)
    if kind == "nearly one view":
        return with_views(random.normal(30, 3, 200), random.normal(40, 3, 200)).write(folder)
    if kind == "three views":
        return with_views([0, 0, 90], [0, 90, 90]).write(folder)
    particles = Gaussians(count=12 if kind == "few" else 200)
    if kind == "copies":
        subsets = particles.table["rlnRandomSubset"]
        particles.table = {
            name: np.repeat(cells[:100], 2) for name, cells in particles.table.items()
        }
        particles.table["rlnRandomSubset"] = subsets
    if kind == "filaments":
        particles.table |= {"rlnMicrographName": "a.mrc", "rlnHelicalTubeID": np.arange(200) // 20}
    return particles.write(folder, random.normal(size=(200, 32, 32)) if kind == "noise" else None)


@pytest.mark.parametrize(
    ("kind", "why"),
    [
        ("noise", "do not correlate"),
        ("nearly one view", "too much alike"),
        ("few", "too few particles"),
        ("one view", "too much alike"),
        ("three views", "too much alike"),
        ("copies", "identical"),
        ("filaments", "not independent"),
    ],
)
@pytest.mark.slow(cases=3)
def test_no_resolution_that_is_not_there(program, kind, why):
    (program.folder / "map_sharp.mrc").write_text("of an earlier map")
    report = process(program, senseless(kind, program.folder), "--mask", "auto", "--sharpen", -50)
    assert report["resolution"] is report["resolution_masked"] is report["b_factor"] is None
    assert why in report["why_no_resolution"]
    assert any(why in warning for warning in report["warnings"])
    assert not list(program.folder.glob("map_sharp*")) + list(program.folder.glob("map_mask*"))


def test_a_mean_level_makes_no_resolution_under_symmetry(program):
    noise = np.random.default_rng(0).normal(5, 1, (100, 32, 32))
    star = Gaussians(count=100).write(program.folder, noise)
    assert process(program, star, "--symmetry", "C3")["resolution"] is None


def test_one_view_gives_no_resolution_under_any_symmetry(program):
    star = with_views(30, 40, count=40).write(program.folder)
    report = process(program, star, "--symmetry", "D4")
    assert report["resolution"] is None and "the same one" in report["why_no_resolution"]


def test_the_refinements_mask_suits_a_cropped_and_calibrated_map(program):
    def ball(box):
        places = (np.indices((box,) * 3) - box // 2) / box
        return np.exp(-((places.T - [0.1, 0, -0.05]) ** 2).sum(-1) / 0.1)

    write_mrc(program.folder / "m.mrc", ball(32), 4)
    star = Gaussians(count=100).write(program.folder)
    report = process(program, star, "--mask", "m.mrc", "--fourier-crop", 21, "--angpix", 4.1)
    assert report["resolution_masked"] > 0
    assert abs(maps(program, "mask")[0] - ball(21))[:-1, :-1, :-1].max() < 0.01


def test_one_great_circle_reaches_the_sampling_limit(program):
    star = with_views(np.arange(200) * 0.9, 90).write(program.folder)
    report = process(program, star, "--mask", "auto")
    assert report["resolution"] == report["resolution_masked"] == 8
    assert report["log"].count("the sampling limit") == 2


def test_symmetry_adds_views(program):
    particles = with_views(np.arange(10), 90)
    particles.atoms[:, :2] = 0
    report = process(program, particles.write(program.folder), "--symmetry", "C37")
    assert report["resolution"] == 8


@pytest.mark.parametrize(
    ("mask", "pixel", "saying"),
    [
        (np.ones((24, 24, 24)), 4, "has a box of 24"),
        (np.full((32, 32, 32), 255), 4, "between 0 and 1"),
        (np.ones((32, 32, 32)), 2, "has a pixel of 2"),
        (np.zeros((32, 32, 32)), 4, "is empty"),
        (np.full((32, 32, 32), np.nan), 4, "not finite"),
        (np.ones((1, 32, 32)), 4, "a map is a cube"),
    ],
)
@pytest.mark.slow(cases=2)
def test_bad_masks_are_refused(program, mask, pixel, saying):
    write_mrc(program.folder / "m.mrc", mask, pixel)
    star = Gaussians(count=4).write(program.folder)
    options = ("-o", "map.mrc", "--mask", "m.mrc", "--backend", program.backend)
    program.refuses(star, *options, saying=["m.mrc", saying])


def test_bad_options_are_refused(program):
    star = Gaussians(count=4).write(program.folder)
    program.refuses(star, "--sharpen", "much", saying="--sharpen takes auto")
    program.refuses(star, "--fit-from", 8, saying="only with --sharpen auto")


def test_a_batch_renews_a_lost_sharpened_map(program):
    write_mrc(program.folder / "m.mrc", np.ones((32, 32, 32)))
    star = Gaussians(count=100).write(program.folder)
    job = ("batch", star, "-o", "out", "--format", "mrc", "--mask", "m.mrc", "--sharpen", -20)
    program.run(*job, "--backend", program.backend)
    (sharp,) = program.folder.glob("out/*_sharp.mrc")
    sharp.unlink()
    assert "is made again" in program.run(*job, "--backend", program.backend).stderr
    assert sharp.exists()
    assert "masked 8" in (program.folder / "out/summary.html").read_text()


def test_the_files_of_an_earlier_run_are_named(program):
    star = Gaussians(box=24, count=40).write(program.folder)
    stale = ["map_mask.mrc", "map_sharp.mrc", "map_preview.png"]
    for name in stale:
        (program.folder / name).write_text("of an earlier map")
    log = program.run(star, "-o", "map.mrc", "--no-preview", "--backend", program.backend).stderr
    assert all(f"{name} stays, but is of an earlier run" in log for name in stale)
