"""`recon_mpi refine`, against the true poses and maps of independent simulations."""

import re
import signal

import numpy as np
import optics
import pytest
from killing import start
from refining import COMMON, START, edit_table, noise_for, refine, small_set
from scans import error
from scipy.spatial.transform import Rotation

from particles import (
    ANGLES,
    ORIGINS,
    Gaussians,
    crossing,
    fsc,
    make_map,
    matrices,
    pose_errors,
    random_table,
    read_mrc,
    read_star,
    relion,
    relion_images,
    unposed,
    write_mrc,
)


def origin_errors(found, truth):
    return np.hypot(*(found[name] - truth[name] for name in ORIGINS))


def test_poses_and_map_from_a_start_of_another_size_and_scale(program):
    particles = small_set(program)
    edit_table(program, rlnLogLikeliContribution=5, rlnMaxValueProbDistribution=7, rlnClassNumber=3)
    edit_table(program, **{"alignments3D.error": 9})
    truth, finer = particles.truth(), Gaussians(45)
    finer.atoms, finer.sigmas = particles.atoms * 8 / 5, particles.sigmas * 8 / 5
    write_mrc(program.folder / "start.mrc", 1e-4 * finer.truth() + 1, 5.0)
    table, report = refine(program, "p.star", *START, ranks=2)
    assert np.percentile(pose_errors(table, particles.table), 95) < 4
    assert np.percentile(origin_errors(table, particles.table), 95) < 0.3 * particles.pixel
    edit_table(program, **particles.table)
    best, *_, of_best = make_map(program, "p.star")
    assert error(read_mrc(program.folder / "out_map.mrc"), truth) < 1.1 * error(best, truth)
    assert report["converged"] and report["likeness_to_start"] > 0.95
    assert not re.search("uncertain|unlike the start|still changed", report["log"])
    assert report["resolution"] == pytest.approx(of_best["resolution"], rel=0.1)
    assert [report["rounds"][i]["search"] for i in (0, -1)] == ["global", "local"]
    assert len(re.findall(r"round \d+: resolution", report["log"])) == len(report["resolutions"])
    assert not {"rlnLogLikeliContribution", "alignments3D.error"} & set(table)
    assert table["rlnMaxValueProbDistribution"].max() <= 1
    assert set(table["rlnClassNumber"]) == {1}
    endings = ["map", "map_half1", "map_half2", "map_mask", "map_sharp"]
    files = {f"out_{ending}.mrc" for ending in endings} | {"out_map_fsc.star", "out_preview.png"}
    assert {path.name for path in program.folder.glob("out*")} == files | {"out.star"}


def test_local_search_from_the_tables_poses(program):
    particles = small_set(program)
    turns = np.random.default_rng(1).standard_normal((particles.count, 3)) * np.radians(5)
    turned = Rotation.from_rotvec(turns) * Rotation.from_matrix(matrices(particles.table))
    angles = dict(zip(ANGLES, turned.inv().as_euler("ZYZ", degrees=True).T, strict=True))
    edit_table(program, **angles, **{name: particles.table[name] + 4 for name in ORIGINS})
    table, report = refine(program, "p.star", "--local")
    assert np.percentile(pose_errors(table, particles.table), 95) < 4
    assert np.median(origin_errors(table, particles.table)) < 0.2 * particles.pixel
    assert {entry["search"] for entry in report["rounds"]} == {"local"}


@pytest.mark.slow(cases=0)
def test_ramps_in_the_background_change_nothing(program):
    def with_ramps(images):
        slopes = np.random.default_rng(2).standard_normal((len(images), 2)) * images.std()
        return images + np.tensordot(slopes, np.indices(images.shape[1:]), 1)

    small_set(program)
    expected, _ = refine(program, "p.star", *START)
    small_set(program, change=with_ramps)
    assert np.percentile(pose_errors(refine(program, "p.star", *START)[0], expected), 95) < 0.5


@pytest.mark.slow(cases=0)
def test_symmetry_and_a_mask(program):
    copies = Rotation.from_euler("z", [[0], [120], [240]], degrees=True).as_matrix()
    unit = np.array([[5, 0, 3], [2, 3, -4], [6, 3, 0], [1, -2, 5]])
    particles = small_set(program, atoms=np.concatenate([unit @ copy.T for copy in copies]))
    radius = np.linalg.norm(np.indices((24,) * 3) - 12, axis=0)
    write_mrc(program.folder / "m.mrc", np.clip((12 - radius) / 3, 0, 1))
    table, report = refine(program, "p.star", *START, "--symmetry", "C3", "--mask", "m.mrc")
    assert np.percentile(pose_errors(table, particles.table, copies), 95) < 4
    assert report["resolution_masked"] < 19
    assert "does not have the symmetry" not in report["log"]
    _, report = refine(program, "p.star", *START, "--symmetry", "D2", "--iterations", 1)
    assert "does not have the symmetry D2" in report["log"]


@pytest.mark.slow(cases=0)
def test_optics_groups_of_several_sizes(program):
    changes = [
        optics.TILT | optics.EVEN,
        optics.sized(40, 1.4) | optics.MATRIX,
        optics.sized(27, 1.8) | optics.ODD,
    ]
    _, _, truth, _ = optics.write_groups(program.folder, changes, 180, noise=0.5)
    write_mrc(program.folder / "start.mrc", optics.true_map(), optics.PIXEL)
    table, _ = refine(program, "p.star", *START)
    assert np.percentile(pose_errors(table, truth), 95) < 2
    assert np.percentile(origin_errors(table, truth), 95) < 0.2 * optics.PIXEL
    assert fsc(read_mrc(program.folder / "out_map.mrc"), optics.true_map())[1:12].min() > 0.97


@pytest.mark.slow(cases=0)
def test_smaller_box_of_hdf5_images_leaves_their_sizes_in_the_table(program):
    particles = small_set(program)
    program.run("convert", "p.star", "p.h5")
    (program.folder / "p.mrcs").unlink()
    table, _ = refine(program, "p.h5", *START, "--fourier-crop", 20, "--lowpass", 50)
    group = read_star(program.folder / "out.star")["optics"]
    assert (group["rlnImageSize"], group["rlnImagePixelSize"]) == (24, 8)
    assert read_mrc(program.folder / "out_images.mrcs").shape == (particles.count, 24, 24)
    assert np.percentile(origin_errors(table, particles.table), 95) < 0.3 * particles.pixel
    again = make_map(program, "out.star", "--fourier-crop", 20)[0]
    assert error(read_mrc(program.folder / "out_map.mrc"), again) < 0.1


@pytest.mark.slow(cases=0)
@pytest.mark.parametrize(
    ("column", "transfer"),
    [("rlnCtfDataArePhaseFlipped", np.abs), ("rlnCtfDataAreCtfPremultiplied", np.square)],
)
def test_images_with_no_noise_and_a_changed_ctf(program, column, transfer):
    particles = small_set(program)
    write_mrc(program.folder / "p.mrcs", 1e6 * particles.images(transfer))
    edit_table(program, **{column: 1})
    table, _ = refine(program, "p.star", *START)
    assert pose_errors(table, particles.table).max() < 3
    assert fsc(read_mrc(program.folder / "out_map.mrc"), particles.truth())[1:9].min() > 0.97


@pytest.mark.slow(cases=0)
def test_more_ranks_than_work(program):
    small_set(program, 7)
    _, report = refine(program, "p.star", *START, ranks=4)
    assert "too few particles" in report["why_no_resolution"]


@pytest.mark.slow(cases=0)
def test_bad_images_are_left_out(program):
    def spoilt(images):
        images[3], images[10, 2, 2] = 0, np.nan
        return images

    particles = small_set(program, change=spoilt)
    table, report = refine(program, "p.star", *START)
    assert [entry["row"] for entry in report["left_out"]] == [4, 11]
    assert list(np.flatnonzero(table["rlnParticleFigureOfMerit"] == 0)) == [3, 10]
    assert np.percentile(pose_errors(table, particles.table), 95) < 4


@pytest.mark.slow(cases=0)
def test_streamed_images_and_ranks_change_nothing(program):
    edit_table(program, **small_set(program, 3000).table)
    options = ("p.star", *START, "--local", "--iterations", 3)
    expected, report = refine(program, *options)
    assert report["resident_particles"] == 3000
    limit = "--gpu-memory" if program.backend == "gpu" else "--memory"
    command = ("refine", *options, *COMMON, "--backend", program.backend, limit, "1M")
    needed = re.search(r"needs ([\d.]+) (\w)", program.run(*command, status=1).stderr)
    least = f"{1.02 * float(needed[1]) + 0.5}{needed[2]}"
    streamed, report = refine(program, *options, limit, least)
    assert report["resident_particles"] < 3000
    for table in (streamed, refine(program, *options, ranks=3)[0]):
        assert np.percentile(pose_errors(table, expected), 95) < 0.2


@pytest.mark.slow(cases=0)
@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGUSR1])
def test_killed_run_continues_from_its_last_round(program, how):
    small_set(program, 20_000 if program.backend == "gpu" else 400)
    expected, _ = refine(program, "p.star", *START)
    words = ["refine", "p.star", *START, *COMMON, "--backend", program.backend]
    process = start(program, words, None)
    assert any(line.startswith("round 2:") for line in process.stderr)
    process.send_signal(how)
    process.communicate(timeout=120)
    assert process.returncode == (75 if how == signal.SIGUSR1 else -how)
    saved = program.folder / "out.star.checkpoint/recon_mpi-round"
    whole = saved.read_bytes()
    table, report = refine(program, "p.star", *START, "--iterations", 60, ranks=2)
    assert re.search(r"resuming from the checkpoint .* after round [234]\n", report["log"])
    assert "round 1:" not in report["log"]
    assert np.percentile(pose_errors(table, expected), 95) < 0.5
    assert not saved.parent.exists()
    for kept, options, saying in [
        (whole, ("--iterations", 1), "resuming from the checkpoint"),
        (whole, ("--iterations", 1, "--max-shift", 3), "made with other settings"),
        (whole[:-4] + b"junk", ("--iterations", 1), "is damaged"),
    ]:
        saved.parent.mkdir()
        saved.write_bytes(kept)
        log = refine(program, "p.star", *START, *options)[1]["log"]
        assert saying in log
        assert len(re.findall(r"^round \d+:", log, re.MULTILINE)) == 1


def test_refusals(program):
    small_set(program, 12)
    write_mrc(program.folder / "blank.mrc", np.ones((24, 24, 24)))
    for options, saying in [
        ((), "needs a rough map"),
        (("--local",), "rlnAngleRot"),
        (("--map", "p.mrcs"), "a map is a cube"),
        (("--map", "blank.mrc"), "is blank"),
        ((*START, "--lowpass", 10), "--lowpass must lie between"),
    ]:
        program.refuses("refine", "p.star", *options, "--backend", "cpu", saying=saying)
    edit_table(program, rlnRandomSubset=1)
    program.refuses("refine", "p.star", *START, "--backend", "cpu", saying="needs both halves")


@pytest.fixture
def ribosome(program, pytestconfig):
    """In a box of 32 at 10 Å."""
    path = pytestconfig.invocation_params.dir / pytestconfig.getoption("public_data")
    if not path.is_dir():
        pytest.skip("the public test data are not here")
    spectrum = np.fft.fftshift(np.fft.fftn(read_mrc(path / "particles/ribosome64.mrc")))
    cropped = np.fft.ifftn(np.fft.ifftshift(spectrum[16:48, 16:48, 16:48])).real
    return write_mrc(program.folder / "start.mrc", cropped, 10.0)


@pytest.mark.slow(cases=0)
def test_few_noisy_ribosomes(program, ribosome):
    truth = random_table(1500, 10.0)
    table, _ = refine(program, relion_images(program.folder, ribosome, truth, 10.0, 0.05), *START)
    assert (pose_errors(table, truth) < 10).mean() >= 0.65
    relion(program.folder, "reconstruct", "--i", "out.star", "--o", "theirs.mrc", "--ctf")
    maps = [read_mrc(program.folder / name) for name in ("theirs.mrc", "out_map.mrc")]
    assert fsc(*maps)[1:12].min() > 0.9


@pytest.mark.slow(cases=0)
def test_coloured_noise_against_the_true_poses(program, ribosome):
    star = relion_images(program.folder, ribosome, random_table(1500, 10.0), 10.0)
    images = read_mrc(program.folder / "r.mrcs")
    write_mrc(program.folder / "r.mrcs", images + noise_for(images, 0.05, colour=4), 10.0)
    _, report = refine(program, star, *START)
    ours = crossing(fsc(read_mrc(program.folder / "out_map.mrc"), read_mrc(ribosome)), 0.5)
    best = crossing(fsc(make_map(program, star)[0], read_mrc(ribosome)), 0.5)
    assert ours > best - 2
    assert abs(320 / report["resolution"] - ours) < 2


@pytest.mark.slow(cases=0)
@pytest.mark.parametrize("seed", [0, 1])
def test_a_low_pass_with_no_hand_leaves_the_map_the_starts_hand(program, seed):
    """Each half of an icosahedral shell is as likely to find the mirror image."""
    quarter = Rotation.from_euler("z", 90, degrees=True)
    copies = (quarter.inv() * Rotation.create_group("I") * quarter).as_matrix()
    unit = np.array([[2.4, 0.8, 8], [0.4, 1.7, 6.6]])
    particles = Gaussians(32, 120, 10.0)
    particles.atoms = np.concatenate([unit @ copy.T for copy in copies])
    particles.sigmas = np.full(len(particles.atoms), 0.7)
    images, truth = particles.images(), particles.table
    particles.table = unposed(truth)
    del particles.table["rlnRandomSubset"]
    particles.write(program.folder, images + noise_for(images, 2.0))
    write_mrc(program.folder / "start.mrc", particles.truth(), particles.pixel)
    options = ("--symmetry", "I", "--lowpass", 100, "--seed", seed)
    table, _ = refine(program, "p.star", *START, *options, ranks=2)
    assert np.percentile(pose_errors(table, truth, copies), 80) < 5
