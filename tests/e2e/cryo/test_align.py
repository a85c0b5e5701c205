"""Finding poses, against known ones."""

import json

import h5py
import numpy as np
import pytest
from PIL import Image
from scans import error
from scipy import ndimage
from scipy.spatial.transform import Rotation

from particles import (
    ORIGINS,
    Gaussians,
    ctfs,
    fsc,
    make_map,
    matrices,
    optics_table,
    random_table,
    read_mrc,
    read_star,
    relion,
    relion_classes,
    relion_images,
    write_mrc,
    write_star,
)

COARSE = ("--map", "map.mrc", "--angular-step", 30, "--max-shift", 2)


def align(program, particles, *options, **how):
    """The output's particles, with their origins in pixels as `origins`, and the report."""
    backend = () if "--backend" in options else ("--backend", program.backend)
    common = ("-o", "out.star", "--overwrite", "--no-sync", "--report", "report.json")
    program.run("align", particles, *common, *backend, *options, **how)
    blocks = read_star(program.folder / "out.star")
    table = blocks["particles"]
    table["origins"] = (
        np.stack([table[name] for name in ORIGINS], 1) / blocks["optics"]["rlnImagePixelSize"][0]
    )
    return table, json.loads((program.folder / "report.json").read_text())


def angle_errors(found, truth, symmetry=None):
    difference = Rotation.from_matrix(matrices(truth)).inv() * Rotation.from_matrix(matrices(found))
    copies = symmetry or [Rotation.identity()]
    return np.degrees(np.min([(difference * copy).magnitude() for copy in copies], 0))


def moved(references, count, shift, mirror=False, seed=0):
    """Images as RELION would project these 2D references, and their poses."""
    random = np.random.default_rng(seed)
    truth = {
        "rlnAngleRot": np.zeros(count),
        "rlnAngleTilt": 180.0 * random.integers(0, 1 + mirror, count),
        "rlnAnglePsi": random.uniform(-180, 180, count),
        "class": random.integers(0, len(references), count),
        "origins": random.uniform(-shift, shift, (count, 2)),
    }
    middle, images = np.full(2, references.shape[1] // 2), []
    for number, matrix, origin in zip(
        truth["class"], matrices(truth), truth["origins"], strict=True
    ):
        turn = matrix[:2, :2].T[::-1, ::-1]
        images.append(
            ndimage.affine_transform(
                references[number], turn, middle + turn @ (origin[::-1] - middle)
            )
        )
    return np.array(images), truth


def check_2d(table, truth, degrees, pixels):
    assert (table["rlnClassNumber"] == truth["class"] + 1).all()
    assert np.median(angle_errors(table, truth)) < degrees
    assert np.median(np.linalg.norm(table["origins"] - truth["origins"], axis=1)) <= pixels


@pytest.fixture
def references(program):
    views = Gaussians(40, 3, ctf=False).images()
    write_mrc(program.folder / "refs.mrcs", views)
    return views


@pytest.mark.parametrize("box", [96, 95])
def test_real_class_averages(program, public, box):
    references = read_mrc(public.parent / "particles/class_averages.mrcs")[::9, :box, :box]
    images, truth = moved(references, 48, 4)
    write_mrc(program.folder / "refs.mrcs", references)
    table, _ = align(
        program, write_mrc(program.folder / "p.mrcs", images), "--references", "refs.mrcs", ranks=2
    )
    check_2d(table, truth, 0.2, 0.1)
    assert 0.95 < np.median(table["rlnParticleFigureOfMerit"]) <= 1


def test_references_that_differ_only_in_fine_detail(program, references):
    textures = np.random.default_rng(3).normal(size=(5, 40, 40))
    textures -= ndimage.gaussian_filter(textures, (0, 1, 1))
    alike = references[0] / references[0].std() + 0.5 * textures
    images, truth = moved(alike, 12, 2)
    write_mrc(program.folder / "refs.mrcs", alike)
    stack = write_mrc(program.folder / "p.mrcs", images)
    check_2d(
        align(program, stack, "--references", "refs.mrcs", "--max-shift", 2)[0], truth, 0.2, 0.1
    )


def test_smooth_references_get_a_coarse_grid_however_few_they_are(program, references):
    smooth = ndimage.gaussian_filter(np.pad(references[0], 33), 2)[None]
    images, truth = moved(smooth, 8, 0)
    write_mrc(program.folder / "refs.mrcs", smooth)
    stack = write_mrc(program.folder / "p.mrcs", images)
    table, report = align(program, stack, "--references", "refs.mrcs", "--max-shift", 0)
    check_2d(table, truth, 0.2, 0)
    assert report["search"]["highest_frequency"] < 40  # Nyquist is at 53


def test_mirror_averages_and_preview(program, references):
    images, truth = moved(references, 60, 3, mirror=True)
    table, report = align(
        program,
        write_mrc(program.folder / "p.mrcs", images),
        "--references",
        "refs.mrcs",
        "--mirror",
        ranks=3,
    )
    check_2d(table, truth, 0.3, 0.1)
    assert report["class_counts"] == list(np.bincount(truth["class"]))
    averages = read_mrc(program.folder / "out_classes.mrcs")
    assert error(averages, references) < 0.05
    steps = np.arange(144) * 40 // 144
    panel = np.asarray(Image.open(program.folder / "out_preview.png"))[23:167, 6:150]
    assert np.corrcoef(panel.ravel(), averages[0][np.ix_(steps, steps)].ravel())[0, 1] > 0.99


def test_rotation_alone_and_chosen_rings(program, references):
    images, truth = moved(references, 30, 0)
    options = ("--references", "refs.mrcs", "--max-shift", 0, "--radii", "2:15")
    table, report = align(program, write_mrc(program.folder / "p.mrcs", 7 * images + 100), *options)
    check_2d(table, truth, 0.2, 0)
    assert (report["search"]["radii"], report["search"]["shifts"]) == ([2, 15], 1)


def test_pixels_outside_the_rings_do_not_count(program, references):
    images, truth = moved(references, 12, 0)
    images[:, 19:22, 20:22] += 5 * references.max()
    options = ("--references", "refs.mrcs", "--max-shift", 0, "--radii", "4:15")
    table, _ = align(program, write_mrc(program.folder / "p.mrcs", images), *options)
    check_2d(table, truth, 0.2, 0)
    assert table["rlnParticleFigureOfMerit"].min() > 0.99


def test_half_circle(program, references):
    symmetric = references + np.roll(references[:, ::-1, ::-1], 1, (1, 2))
    images, truth = moved(symmetric, 30, 0)
    write_mrc(program.folder / "refs.mrcs", symmetric)
    options = ("--references", "refs.mrcs", "--max-shift", 0, "--half-circle")
    table, _ = align(program, write_mrc(program.folder / "p.mrcs", images), *options)
    assert np.abs(table["rlnAnglePsi"]).max() <= 90
    assert np.median(np.abs((table["rlnAnglePsi"] - truth["rlnAnglePsi"] + 90) % 180 - 90)) < 0.2


def test_iterations_sharpen_blurred_references(program, references):
    images, _ = moved(references, 90, 2)
    write_mrc(program.folder / "refs.mrcs", ndimage.gaussian_filter(references, (0, 2.5, 2.5)))
    options = (
        write_mrc(program.folder / "p.mrcs", images),
        "--references",
        "refs.mrcs",
        "--max-shift",
        3,
    )
    once, thrice = (
        align(program, *options, "--iterations", rounds)[0]["rlnParticleFigureOfMerit"].mean()
        for rounds in (1, 3)
    )
    assert thrice > max(once + 0.02, 0.99)


def test_blank_image_scores_zero_and_nan_is_left_out(program, references):
    images, _ = moved(references, 6, 1)
    images[1], images[4] = 0, 5.3
    stack = write_mrc(program.folder / "p.mrcs", images)
    write_mrc(program.folder / "map.mrc", Gaussians(40).truth())
    for against in (("--references", "refs.mrcs"), ("--map", "map.mrc", "--angular-step", 30)):
        table, _ = align(program, stack, *against)
        assert list(table["rlnParticleFigureOfMerit"] > 0) == [True, False, True, True, False, True]
        assert not table["rlnParticleFigureOfMerit"][[1, 4]].any()
        assert np.isfinite(table["origins"]).all()
    images[3, 0, 0] = np.nan
    write_mrc(stack, images)
    table, report = align(program, stack, "--references", "refs.mrcs", ranks=2)
    assert {"row": 4, "reason": "not_finite"} in report["left_out"]
    assert table["rlnParticleFigureOfMerit"][3] == 0


def test_noisy_ribosome_classes(program, public):
    ribosome = public.parent / "particles/ribosome64.mrc"
    classes, poses = relion_classes(program.folder, ribosome, 5.0, 8, 300)
    table, _ = align(
        program,
        relion_images(program.folder, ribosome, poses, 5.0, snr=0.1),
        "--references",
        "refs.mrcs",
    )
    turn = np.abs((table["rlnAnglePsi"] - poses["rlnAnglePsi"] + 180) % 360 - 180)
    shift = np.linalg.norm(
        table["origins"] - np.stack([poses[name] for name in ORIGINS], 1) / 5, axis=1
    )
    assert ((table["rlnClassNumber"] == classes + 1) & (turn < 3) & (shift < 1)).mean() >= 0.9


def test_noisy_ribosome_against_its_map_and_on_to_relion(program, public):
    ribosome, poses = public.parent / "particles/ribosome64.mrc", random_table(160, 5.0, 3)
    star = relion_images(program.folder, ribosome, poses, 5.0, snr=0.1)
    table, _ = align(program, star, "--map", ribosome, "--max-shift", 3)
    assert (angle_errors(table, poses) < 10).mean() >= 0.9
    curves = []
    for source in ("out.star", star):
        relion(
            program.folder,
            "reconstruct",
            "--i",
            source,
            "--o",
            "theirs.mrc",
            "--ctf",
            "--skip_gridding",
        )
        curves.append(fsc(read_mrc(program.folder / "theirs.mrc"), read_mrc(ribosome))[1:12])
    assert (curves[0] > curves[1] - 0.05).all()


@pytest.mark.parametrize("box", [32, 33])
def test_refinement_goes_far_below_the_grid(program, box):
    particles = Gaussians(box, 40)
    write_mrc(program.folder / "map.mrc", particles.truth(), 4.0)
    particles.table["myNote"] = '"two words"'
    table, _ = align(
        program,
        particles.write(program.folder),
        "--map",
        "map.mrc",
        "--angular-step",
        12,
        "--max-shift",
        2,
        ranks=2,
    )
    assert np.median(angle_errors(table, particles.table)) < 0.5
    assert np.median(np.abs(table[ORIGINS[0]] - particles.table[ORIGINS[0]])) < 0.05 * 4
    assert set(table["myNote"]) == {"two words"}
    assert np.array_equal(table["rlnDefocusU"], particles.table["rlnDefocusU"])
    assert error(make_map(program, "out.star")[0], read_mrc(program.folder / "out_map.mrc")) < 1e-3


def test_symmetry_narrows_the_search(program):
    particles = Gaussians(32, 30, ctf=False)
    group = [Rotation.from_euler("xz", [180 * (i // 3), 120 * i], degrees=True) for i in range(6)]
    particles.atoms = np.concatenate([copy.apply(1.3 * particles.atoms[:3]) for copy in group])
    particles.sigmas = np.tile(particles.sigmas[:3], 6)
    write_mrc(program.folder / "map.mrc", particles.truth())
    table, report = align(
        program,
        particles.write(program.folder),
        "--map",
        "map.mrc",
        "--symmetry",
        "D3",
        "--max-shift",
        2,
    )
    assert 734 / 6 <= report["search"]["references"] < 734 / 4
    assert np.median(angle_errors(table, particles.table, group)) < 1


def test_three_rounds_improve_a_low_passed_start(program):
    program.run(
        "phantom",
        "p.h5",
        "--particles",
        500,
        "--box",
        32,
        "--angpix",
        6,
        "--snr",
        0.5,
        "--max-shift",
        1,
    )
    with h5py.File(program.folder / "p.h5") as file:
        truth = file["phantom/map"][...]
    options, curves = ("--map", "p.h5", "--lowpass", 60, "--angular-step", 15, "--max-shift", 1), []
    for rounds in (1, 3):
        _, report = align(program, "p.h5", *options, "--iterations", rounds, ranks=2)
        curves.append(fsc(read_mrc(program.folder / "out_map.mrc"), truth)[4:12].mean())
    with_true_poses = fsc(make_map(program, "p.h5")[0], truth)[4:12].mean()
    assert curves[1] > max(curves[0] + 0.01, with_true_poses - 0.03)
    assert len(report["resolutions"]) == 3
    assert error(make_map(program, "out.star")[0], read_mrc(program.folder / "out_map.mrc")) < 1e-3


def test_gpu_agrees_with_cpu(program):
    if program.backend != "gpu":
        pytest.skip("compares the GPU with the CPU")
    program.run("phantom", "p.star", "--particles", 200, "--box", 47, "--snr", 1)
    gpu, cpu = (
        align(program, "p.star", "--map", "p_truth.mrc", "--backend", name)[0]
        for name in ("gpu", "cpu")
    )
    assert np.quantile(angle_errors(gpu, cpu), 0.95) < 0.05


def test_output_in_another_folder_still_finds_its_images(program, references):
    for name in ("in", "out"):
        (program.folder / name).mkdir()
    write_mrc(program.folder / "in/p.mrcs", moved(references, 4, 1)[0])
    names = {"rlnImageName": [f"{row}@p.mrcs" for row in (3, 1)], "rlnOpticsGroup": 1}
    write_star(program.folder / "in/p.star", optics=optics_table(40, 2.0), particles=names)
    program.run(
        "align",
        "in/p.star",
        "--references",
        "refs.mrcs",
        "-o",
        "out/a.star",
        "--backend",
        program.backend,
    )
    assert json.loads(program.run("info", "out/a.star", "--json").stdout)["poses"]


@pytest.fixture
def small(program):
    """A few particles, with their map as `map.mrc`."""
    particles = Gaussians(32, 40)
    write_mrc(program.folder / "map.mrc", particles.truth(), 4.0)
    return particles


@pytest.mark.parametrize("detector", [{"rlnDetectorPixelSize": 14.0}, {}])
def test_relion_keeps_the_origins_of_a_30_table(program, small, detector):
    table = read_star(small.write(program.folder, pixel=4.0))["particles"]
    table = {name: table[name] for name in table if "Defocus" in name or "Name" in name}
    for name in ("rlnVoltage", "rlnSphericalAberration", "rlnAmplitudeContrast"):
        table[name] = small.optics[name]
    write_star(program.folder / "old.star", images=table | detector | {"rlnMagnification": 35000})
    program.run("align", "old.star", *COARSE, "-o", "out.star", "--backend", program.backend)
    relion(
        program.folder, "reconstruct", "--i", "out.star", "--o", "r.mrc", "--ctf", "--skip_gridding"
    )
    theirs, ours = (read_mrc(program.folder / name) for name in ("r.mrc", "out_map.mrc"))
    assert fsc(theirs, ours)[1:8].min() > 0.98


@pytest.mark.parametrize("command", [("align", *COARSE), ("refine", "--local", "--iterations", 1)])
def test_relion_reads_stacks_of_any_name(program, small, command):
    blocks = read_star(small.write(program.folder, pixel=4.0))
    for name in ("s.mrc", "a:b.mrcs"):
        (program.folder / name).symlink_to("p.mrcs")
    write_mrc(program.folder / "one.mrc", small.images()[5:6], 4.0)
    names = {
        "1@s.mrc": "1@s.mrc:mrcs",
        "2@>p.mrcs": "2@p.mrcs",
        "3@s.mrc:mrc": "3@s.mrc:mrcs",
        "4@s.mrc:mrcs": "4@s.mrc:mrcs",
        "5@a:b.mrcs": "5@a:b.mrcs:mrcs",
        "one.mrc": "one.mrc",
    } | {f"{row}@p.mrcs": f"{row}@p.mrcs" for row in range(7, 41)}
    blocks["particles"]["rlnImageName"] = list(names)
    write_star(program.folder / "odd.star", **blocks)
    program.run(*command, "odd.star", "-o", "out.star", "--backend", program.backend)
    written = read_star(program.folder / "out.star")["particles"]["rlnImageName"]
    assert list(written) == list(names.values())
    relion(
        program.folder, "reconstruct", "--i", "out.star", "--o", "r.mrc", "--ctf", "--skip_gridding"
    )
    theirs, ours = read_mrc(program.folder / "r.mrc"), make_map(program, "out.star")[0]
    assert fsc(theirs, ours)[1:8].min() > 0.98


@pytest.mark.parametrize("target", [COARSE, ("--classes", 2, "--max-shift", 2)])
def test_no_earlier_scores_are_kept_and_progress_ends_once(program, small, target):
    blocks = read_star(small.write(program.folder, pixel=4.0))
    stale = {"rlnMaxValueProbDistribution", "rlnNrOfSignificantSamples", "rlnNormCorrection"}
    stale |= {"rlnLogLikeliContribution", "alignments3D.error"}
    others = ("alignments2D.class", "rlnClassNumber", "rlnCoordinateX")
    blocks["particles"] |= dict.fromkeys((*stale, *others), 7)
    write_star(program.folder / "old.star", **blocks)
    options = ("--iterations", 3, "-o", "out.star", "--backend", program.backend)
    assert program.run("align", "old.star", *target, *options).stderr.count("(100%)") == 1
    table = read_star(program.folder / "out.star")["particles"]
    assert not stale & set(table)
    assert ("alignments2D.class" in table) == (target == COARSE)
    assert set(table["rlnClassNumber"]) <= ({7} if target == COARSE else {1, 2})
    assert (table["rlnCoordinateX"] == 7).all()


def test_hdf5_input_names_only_stacks_that_hold_its_images(program, small):
    program.run("convert", small.write(program.folder), "p.h5")
    names = align(program, "p.h5", *COARSE)[0]["rlnImageName"]
    assert names[0] == "000001@p.mrcs"
    with h5py.File(program.folder / "p.h5", "a") as file:
        file["particles/images"][...] = np.roll(small.images(), 2, 2)
    table, _ = align(program, "p.h5", *COARSE, ranks=3)
    assert np.array_equal(table["rlnImageOriginalName"], names)
    assert error(make_map(program, "out.star")[0], read_mrc(program.folder / "out_map.mrc")) < 1e-3
    with h5py.File(program.folder / "p.h5", "a") as file:
        file["particles/images"][6, 0, 0] = np.nan
    (program.folder / "p.mrcs").unlink()
    assert align(program, "p.h5", *COARSE)[1]["left_out"] == [{"row": 7, "reason": "not_finite"}]


def test_a_header_of_one_angstrom_counts_as_unknown(program, small):
    stack = write_mrc(program.folder / "p.mrcs", small.images(np.ones_like), 1.0)
    align(program, stack, *COARSE)
    assert read_star(program.folder / "out.star")["optics"]["rlnImagePixelSize"] == [4]
    program.refuses("align", stack, *COARSE, "--angpix", 1, saying=["4 Å", "1 Å"])
    write_mrc(program.folder / "map.mrc", small.truth(), 1.0)
    program.refuses("align", stack, *COARSE, "--iterations", 2, saying="give --angpix")


def test_output_records_flipped_phases(program, small):
    align(program, small.write(program.folder, small.images(np.abs)), *COARSE, "--phase-flipped")
    assert error(make_map(program, "out.star")[0], read_mrc(program.folder / "out_map.mrc")) < 1e-3


def test_class_averages_are_corrected_for_the_ctf(program, references):
    particles = Gaussians(40, 300)
    images, truth = moved(references, particles.count, 2)
    transfer = ctfs(particles.optics | particles.table, particles.box, particles.pixel)
    star = particles.write(program.folder, np.fft.ifft2(np.fft.fft2(images) * transfer).real)
    table, _ = align(program, star, "--references", "refs.mrcs", "--max-shift", 2)
    assert (table["rlnClassNumber"] == truth["class"] + 1).all()
    averages = read_mrc(program.folder / "out_classes.mrcs")
    assert np.linalg.norm(averages - references) < 0.13 * np.linalg.norm(references)


def test_cell_that_star_cannot_hold_is_refused_before_the_search(program, small):
    with h5py.File(program.folder / "p.h5", "w") as file:
        file["particles/images"] = small.images()
        file["particles/myNote"] = ["fine"] * 39 + ["two\nlines"]
    log = program.run("align", "p.h5", *COARSE, status=2).stderr
    assert "row 40 of myNote" in log
    assert "search:" not in log


@pytest.mark.parametrize("axes", [(3, 2, 1), (2, 3, 1)])
def test_map_stored_along_other_axes(program, small, axes):
    star = small.write(program.folder)
    usual, _ = align(program, star, *COARSE)
    stored = small.truth().transpose([3 - axis for axis in axes[::-1]])
    with write_mrc(program.folder / "map.mrc", stored, 4.0).open("r+b") as file:
        file.seek(64)
        file.write(np.array(axes, "<i4").tobytes())
    assert np.median(angle_errors(align(program, star, *COARSE)[0], usual)) < 0.01


@pytest.mark.parametrize("most", [0, 0.5])
def test_origins_stay_within_max_shift(program, small, most):
    star = small.write(program.folder)
    write_mrc(program.folder / "refs.mrcs", small.images(np.ones_like)[:3])
    for against in (COARSE[:4], ("--references", "refs.mrcs")):
        table, _ = align(program, star, *against, "--max-shift", most)
        assert np.abs(table["origins"]).max() == most


def test_wrong_usage(program, references):
    stack = write_mrc(program.folder / "p.mrcs", references, 2.0)
    write_mrc(program.folder / "small.mrcs", references[:, :32, :32])
    write_mrc(program.folder / "coarse.mrcs", references, 3.0)
    for words, saying in [
        ((), "--references STACK or --map MAP"),
        (("--references", "small.mrcs"), ["box of 32", "40"]),
        (("--references", "coarse.mrcs"), ["3 Å", "2 Å"]),
        (("--references", "refs.mrcs", "--max-shift", 18), "leaves no rings"),
        (("--references", "refs.mrcs", "--radii", "3:30"), "--radii"),
        (("--references", "refs.mrcs", "--symmetry", "C2"), "does not apply"),
        (("--references", "refs.mrcs", "-o", "a.h5"), ".star"),
        (("--references", "refs.mrcs", "--classes", 2), "one of"),
        (("--classes", 4), "more than the 3 particles"),
        (("--classes", 2, "--lowpass", 30), "does not apply with --classes"),
        (("--map", "refs.mrcs"), "a map is a cube"),
    ]:
        program.refuses("align", stack, *words, saying=saying)
