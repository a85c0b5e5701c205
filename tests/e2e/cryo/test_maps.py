"""Maps from particles, against analytic truth and against RELION."""

import h5py
import numpy as np
import pytest
from PIL import Image
from scans import error
from scipy.spatial.transform import Rotation

from particles import (
    Gaussians,
    ctfs,
    fsc,
    make_map,
    optics_table,
    random_table,
    read_mrc,
    read_star,
    relion,
    relion_images,
    write_mrc,
)


@pytest.fixture
def ribosome(public):
    return public.parent / "particles/ribosome64.mrc"


@pytest.mark.parametrize("ctf", [False, True])
@pytest.mark.parametrize("box", [32, 45])
def test_gaussians(program, box, ctf):
    particles = Gaussians(box, 1500, ctf=ctf)
    *maps, report = make_map(program, particles.write(program.folder))
    for volume in maps:
        assert error(volume, particles.truth()) < 0.04
    assert report["backend"] == program.backend
    assert report["halves"] == [750, 750]
    assert ("no defocus" in report["log"]) != ctf


def test_optics_groups_phase_plates_and_envelopes(program):
    particles = Gaussians(count=1500)
    particles.optics |= {
        "rlnOpticsGroup": [1, 2],
        "rlnVoltage": [300, 120],
        "rlnSphericalAberration": [2.7, 0.01],
        "rlnAmplitudeContrast": [0.07, 0.3],
    }
    rows = np.arange(1500)
    particles.table |= {
        "rlnOpticsGroup": rows % 3 % 2 + 1,
        "rlnPhaseShift": rows % 90,
        "rlnCtfBfactor": rows % 300,
        "rlnCtfScalefactor": 0.5 + rows % 4 / 4,
    }
    assert error(make_map(program, particles.write(program.folder))[0], particles.truth()) < 0.04


@pytest.mark.parametrize(
    ("column", "transfer"), [("CtfPremultiplied", np.square), ("PhaseFlipped", np.abs)]
)
def test_images_that_were_already_weighted(program, column, transfer):
    particles = Gaussians(count=1500)
    particles.optics[f"rlnCtfDataAre{column}"] = 1
    star = particles.write(program.folder, particles.images(transfer))
    assert error(make_map(program, star)[0], particles.truth()) < 0.04


def test_no_ctf_leaves_the_columns_unused(program):
    particles = Gaussians(count=1500)
    star = particles.write(program.folder, particles.images(np.ones_like))
    assert error(make_map(program, star, "--no-ctf")[0], particles.truth()) < 0.04


def test_noisy_ribosome_against_relion(program, ribosome):
    star = relion_images(program.folder, ribosome, random_table(5000, 5.0), 5.0, snr=0.1)
    relion(program.folder, "reconstruct", "--i", star, "--o", "theirs.mrc", "--ctf")
    truth, theirs = read_mrc(ribosome), read_mrc(program.folder / "theirs.mrc")
    ours, _, _, report = make_map(program, star, ranks=2)
    assert (fsc(ours, truth) > fsc(theirs, truth) - 0.03).all()
    assert (ours * truth).sum() / (theirs * truth).sum() == pytest.approx(1, abs=0.03)
    assert (ours * truth).sum() / (truth * truth).sum() == pytest.approx(1, abs=0.05)
    assert np.corrcoef(ours.ravel(), theirs.ravel())[0, 1] > 0.97
    assert 10 <= report["resolution"] < 20


@pytest.mark.parametrize("group", ["C2", "C5", "D2", "D7", "T", "O", "I1", "I2", "I3", "I4"])
@pytest.mark.slow(cases=3)
def test_symmetry_against_relion(program, group):
    # Two atoms far out, whose copies stay apart even in the largest groups.
    particles = Gaussians(count=400, ctf=False)
    particles.atoms = 8 * particles.atoms[:2] / np.linalg.norm(particles.atoms[:2], axis=1)[:, None]
    particles.sigmas = [1.3, 1.3]
    star = particles.write(program.folder)
    relion(
        program.folder,
        "reconstruct",
        "--i",
        star,
        "--o",
        "theirs.mrc",
        "--sym",
        group,
        "--skip_gridding",
    )
    ours, theirs = (
        make_map(program, star, "--symmetry", group)[0],
        read_mrc(program.folder / "theirs.mrc"),
    )
    # RELION's map is too low by a constant: against the exact truth, by up to 15% of its norm.
    theirs += ours.mean() - theirs.mean()
    assert error(ours, theirs) < 0.03
    other = {"I1": "I2", "I2": "I1", "I3": "I4", "I4": "I3"}.get(group, "C1")
    assert error(make_map(program, star, "--symmetry", other)[0], theirs) > 0.2


def test_symmetry_against_the_truth(program):
    particles = Gaussians(45, 1500, ctf=False)
    ours = make_map(program, particles.write(program.folder), "--symmetry", "C5")[0]
    truth = 0
    for _ in range(5):
        particles.atoms = Rotation.from_euler("z", 72, degrees=True).apply(particles.atoms)
        truth += particles.truth() / 5
    assert error(ours, truth) < 0.05


def test_ctf_against_relion(program):
    """RELION's image of a point is its CTF; corrected by ours, it has no negative frequency."""
    point = np.zeros((64, 64, 64))
    point[32, 32, 32] = 1
    table = {name: [0.0] for name in ("rlnAngleRot", "rlnAngleTilt", "rlnAnglePsi")}
    table |= {
        "rlnDefocusU": [9000.0],
        "rlnDefocusV": [5000.0],
        "rlnDefocusAngle": [31.0],
        "rlnPhaseShift": [25.0],
        "rlnCtfBfactor": [20.0],
        "rlnCtfScalefactor": [0.8],
        "rlnOpticsGroup": [1],
    }
    star = relion_images(
        program.folder, write_mrc(program.folder / "point.mrc", point, 1.5), table, 1.5
    )
    theirs = np.fft.fft2(np.fft.ifftshift(read_mrc(program.folder / "r.mrcs")[0])).real
    k = np.fft.fftfreq(64, 1 / 64)
    inside = np.hypot(k[:, None], k) < 31
    assert np.abs(theirs - ctfs(optics_table(64, 1.5) | table, 64, 1.5)[0])[inside].max() < 1e-3
    section = np.fft.fft2(np.fft.ifftshift(make_map(program, star)[0][32])).real
    assert (section[inside & (np.abs(theirs) > 0.03)] > 0).all()


@pytest.mark.parametrize("name", ["plain", "ctf"])
def test_relions_own_projections(program, ribosome, name):
    options = ["--no-ctf"] if name == "plain" else []
    ours = make_map(program, ribosome.with_name(f"{name}.star"), *options)[0]
    assert fsc(ours, read_mrc(ribosome))[1:8].min() > 0.75


@pytest.mark.parametrize("ranks", [2, 3, 8])
@pytest.mark.slow(cases=2)
def test_rank_counts_and_formats_agree(program, ranks):
    star = Gaussians(33, 23 if ranks == 8 else 301).write(program.folder)
    alone = make_map(program, star)
    program.run("convert", star, "p.h5", ranks=ranks)
    for source in (star, "p.h5"):
        together = make_map(program, source, ranks=ranks)
        assert max(map(error, together[:3], alone[:3])) < 1e-4


@pytest.mark.parametrize("group", ["C1", "I2"])
def test_gpu_agrees_with_cpu(program, group):
    if program.backend != "gpu":
        pytest.skip("compares the GPU with the CPU")
    program.run("phantom", "p.h5", "--particles", 5000, "--box", 51)
    gpu, cpu = (
        make_map(program, "p.h5", "--symmetry", group, "--backend", backend)
        for backend in ("gpu", "cpu")
    )
    assert max(map(error, gpu[:3], cpu[:3])) < 1e-3


def test_halves_and_their_fsc(program):
    particles = Gaussians(count=400)
    particles.table["rlnRandomSubset"] = np.where(np.arange(400) < 150, 1, 2)
    images = particles.images() + np.random.default_rng(0).normal(0, 3, (400, 32, 32))
    images[150:] *= 2
    _, first, second, report = make_map(program, particles.write(program.folder, images))
    truth = particles.truth()
    assert (second * truth).sum() / (first * truth).sum() == pytest.approx(2, rel=0.1)
    curve = fsc(first, second)
    assert np.allclose(report["fsc"], curve, atol=1e-4)
    below = np.argmax(curve[1:] < 0.143) + 1
    assert 128 / below <= report["resolution"] <= 128 / (below - 1)
    assert f"resolution {report['resolution']:.2f} Å at FSC 0.143" in report["log"]


def test_split_is_seeded_and_even(program):
    particles = Gaussians(count=100)
    del particles.table["rlnRandomSubset"]
    star = particles.write(program.folder)
    first, again, other = (
        make_map(program, star, "--seed", seed, ranks=ranks)
        for seed, ranks in ((0, 1), (0, 3), (1, 1))
    )
    assert first[3]["halves"] == [50, 50]
    assert error(again[1], first[1]) < 1e-4 < error(other[1], first[1])
    assert error(other[0], first[0]) < 1e-4


def test_mrc_output(program):
    star = Gaussians(count=100).write(program.folder)
    *maps, report = make_map(program, star)
    program.run(star, "-o", "out.mrc", "--backend", program.backend, ranks=2)
    names = ["out.mrc", "out_half1.mrc", "out_half2.mrc"]
    for name, expected in zip(names, maps, strict=True):
        assert error(read_mrc(program.folder / name), expected) < 1e-4
    curve = read_star(program.folder / "out_fsc.star")["fsc"]
    assert np.allclose(curve["rlnFourierShellCorrelation"], report["fsc"], atol=1e-3)
    assert curve["rlnAngstromResolution"][-1] == 8
    panel = np.asarray(Image.open(program.folder / "out_preview.png"))[30:414:12, 8:392:12]
    assert np.corrcoef(panel.ravel(), maps[0][16].ravel())[0, 1] > 0.99
    (program.folder / "out.mrc").unlink()
    program.refuses(star, "-o", "out.mrc", saying="out_half1.mrc already exists")


def test_mrcfile_validates_what_we_write(program):
    mrcfile = pytest.importorskip("mrcfile")
    program.run("phantom", "p.star", "--particles", 50, "--box", 33, "--angpix", 1.25, ranks=2)
    program.run("p.star", "-o", "out.mrc", "--backend", program.backend)
    for name in ("out.mrc", "out_half1.mrc", "out_half2.mrc", "p.mrcs", "p_truth.mrc"):
        assert mrcfile.validate(program.folder / name)
        with mrcfile.open(program.folder / name) as file:
            assert file.voxel_size.x == 1.25


@pytest.mark.parametrize("box", [48, 49])
def test_phantom_has_a_known_answer(program, box):
    program.run("phantom", "--particles", "p.h5", "--box", box, "--no-noise")
    with h5py.File(program.folder / "p.h5") as file:
        truth, clean = file["phantom/map"][...], file["particles/images"][...]
    assert error(make_map(program, "p.h5")[0], truth) < 0.06
    program.run("phantom", "n.h5", "--particles", 1000, "--box", box, "--snr", 0.25, ranks=3)
    with h5py.File(program.folder / "n.h5") as file:
        assert clean.var() / (file["particles/images"][...] - clean).var() == pytest.approx(
            0.25, rel=0.3
        )


def test_box_that_cannot_fit_is_refused_with_its_size(program):
    with h5py.File(program.folder / "p.h5", "w") as file:
        file["particles/images"] = np.zeros((1, 1200, 1200), "i1")
        for name in ("rlnAngleRot", "rlnAngleTilt", "rlnAnglePsi"):
            file[f"particles/{name}"] = [0.0]
    program.refuses(
        "p.h5",
        "--backend",
        program.backend,
        "--memory",
        "8G",
        saying=["a box of 1200 needs", " GB"],
        status=1,
        ranks=2,
    )
