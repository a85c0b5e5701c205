"""Optics groups, against the exact truth and against relion_reconstruct."""

import numpy as np
import pytest
from optics import (
    BOX,
    EVEN,
    MATRIX,
    ODD,
    PIXEL,
    PLAIN,
    TILT,
    mtf,
    shell_gains,
    sized,
    true_map,
    write_groups,
)

from particles import (
    ORIGINS,
    Gaussians,
    fsc,
    make_map,
    matrices,
    read_mrc,
    read_star,
    relion,
    write_mrc,
    write_star,
)

USED = slice(1, 4 * BOX // 10 + 2)  # the shells up to four fifths of the Nyquist frequency
EVERYTHING = [
    TILT | ODD | {"fall": 0},
    EVEN | MATRIX | sized(45, 1.1) | {"fall": 12},
    TILT | EVEN | sized(24, 1.9) | {"fall": 3, "rlnMicrographOriginalPixelSize": 0.8},
]


def test_everything_at_once_gives_the_true_map(program):
    star = write_groups(program.folder, EVERYTHING)[0]
    found, _, _, report = make_map(program, star, ranks=2)
    assert (found.shape, report["settings"]["angpix"]) == ((BOX,) * 3, PIXEL)
    assert report["warnings"] == report["left_out"] == []
    assert fsc(found, true_map())[USED].min() > 0.995
    s = np.arange(BOX)[USED] / (BOX * PIXEL)
    mean_mtf = (1 + mtf(12, s) + mtf(3, 0.8 * s)) / 3
    assert shell_gains(found, true_map())[USED] == pytest.approx(mean_mtf, rel=0.04)

    cropped, _, _, report = make_map(program, star, "--fourier-crop", 20)
    assert (cropped.shape, report["settings"]["angpix"]) == ((20,) * 3, pytest.approx(2.4))
    assert fsc(cropped, true_map(20))[1:9].min() > 0.995
    assert shell_gains(cropped, true_map(20))[1:9] == pytest.approx(mean_mtf[:8], rel=0.04)
    program.refuses(star, "--fourier-crop", 34, saying=["--fourier-crop 34", "32"])


ALONE = {
    "everything": [TILT | ODD | {"fall": 0}, EVEN | MATRIX | sized(40, 1.3) | {"fall": 12}],
    "tilt": [TILT],
    "odd": [ODD],
    "even": [EVEN],
    "magnification": [MATRIX],
    "pixel sizes": [{}, sized(BOX, 2.2)],
    "boxes": [{}, sized(48, 1.2), sized(40, PIXEL)],
    "MTF": [{"fall": 0}, {"fall": 200}],
}


@pytest.mark.slow(cases=1)
@pytest.mark.parametrize("name", ALONE)
def test_against_relion(program, name):
    star, optics, table, _ = write_groups(program.folder, ALONE[name], noise=1)
    relion(program.folder, "reconstruct", "--i", star.name, "--o", "relion.mrc", "--ctf")
    theirs = read_mrc(program.folder / "relion.mrc")
    agreement = fsc(make_map(program, star)[0], theirs)[USED].min()
    print(name, agreement)
    assert agreement > 0.97

    # The terms matter: a table without them falls short.
    ignored = {name: values for name, values in optics.items() if name not in PLAIN}
    ignored |= {"rlnImagePixelSize": PIXEL}
    write_star(star, optics=ignored, particles=table)
    agreement = fsc(make_map(program, star)[0], theirs)[USED].min()
    print(name, agreement)
    assert agreement < 0.97


def test_each_row_may_state_its_own_optics(program):
    """As up to RELION 3.0. --angpix then scales all pixel sizes."""
    star, optics, table, _ = write_groups(program.folder, [TILT, sized(BOX, 1.7)], count=300)
    own = {name: np.array(values)[table["rlnOpticsGroup"] - 1] for name, values in optics.items()}
    for name in ORIGINS:
        table[name.removesuffix("Angst")] = table.pop(name) / own["rlnImagePixelSize"]
    table |= {"rlnDetectorPixelSize": 5, "rlnMagnification": 4e4 / own.pop("rlnImagePixelSize")}
    for name in ("rlnVoltage", "rlnSphericalAberration", "rlnAmplitudeContrast", *TILT):
        table[name] = own[name]
    del table["rlnOpticsGroup"]
    write_star(star, images=table)
    program.run("convert", star, "p.h5", "--angpix", PIXEL, "--fourier-crop", 25)
    found, _, _, report = make_map(program, "p.h5")
    assert report["settings"]["angpix"] == pytest.approx(PIXEL * BOX / 25)
    assert fsc(found, true_map(25))[1:11].min() > 0.99
    # The images keep their grey values, and fewer voxels add up to them.
    assert shell_gains(found, true_map(25))[1:11] == pytest.approx(BOX / 25, rel=0.05)


def test_the_real_table_of_six_groups(program, public):
    blocks = read_star(public.parent / "particles" / "relion31.6opticsgroups.star")
    count = len(blocks["particles"]["rlnImageName"])
    blocks["particles"]["rlnImageName"] = [f"{row + 1}@p.mrcs" for row in range(count)]
    write_mrc(program.folder / "p.mrcs", np.random.default_rng(0).normal(size=(count, 32, 32)))
    found, _, _, report = make_map(program, write_star(program.folder / "p.star", **blocks))
    assert np.isfinite(found).all() and report["settings"]["angpix"] == 1.25
    assert "beam tilt or odd aberrations, even aberrations, anisotropic" in report["log"]
    assert "rlnImageSize is 196" in report["warnings"][0]


def test_optics_that_cannot_be_used(program):
    star, optics, table, _ = write_groups(program.folder, EVERYTHING, count=12)
    program.refuses("convert", star, "p.h5", saying="several sizes")
    program.refuses("align", star, "--references", "g0.mrcs", saying="one box")
    for change, words in [
        ({"rlnOddZernike": "[1,x]"}, ["optics row 1", "rlnOddZernike"]),
        ({"rlnMagMat11": 0}, ["rlnMagMat11", "near 1"]),
        ({"rlnMtfFileName": "p.star"}, "is no MTF"),
    ]:
        write_star(star, optics=optics | change, particles=table)
        program.refuses("info", star, saying=words)
    write_star(star, optics=optics, particles=table | {"rlnOpticsGroup": 1})
    program.refuses("info", star, saying=["row 2", "box of 45", "group of its own"])
    write_star(star, optics=optics | {"rlnMtfFileName": "gone.star"}, particles=table)
    assert "'gone.star' of rlnMtfFileName is missing" in program.run("info", star).stderr


def test_align_uses_the_optics(program):
    stretch = {"rlnMagMat00": 1.02, "rlnMagMat01": 0.02, "rlnMagMat11": 0.98}
    groups = [TILT | ODD | stretch, EVEN | sized(BOX, 1.55)]
    star, _, table, _ = write_groups(program.folder, groups, count=24)
    write_mrc(program.folder / "truth.mrc", true_map(), PIXEL)
    search = ("--map", "truth.mrc", "--angular-step", 12, "--max-shift", 2)
    program.run("align", star, *search, "-o", "a.star", "--backend", program.backend)
    found = read_star(program.folder / "a.star")
    assert list(found["optics"]["rlnImagePixelSize"]) == [PIXEL, 1.55]
    traces = np.einsum("nij,nij->n", matrices(found["particles"]), matrices(table))
    assert np.median(np.degrees(np.arccos(np.minimum(1, (traces - 1) / 2)))) < 0.3
    assert np.median([abs(found["particles"][name] - table[name]) for name in ORIGINS]) < 0.02


def test_a_ctf_in_other_units_or_from_a_failed_fit_is_named(program):
    particles = Gaussians(box=16, count=20)
    particles.table["rlnDefocusU"][3] /= 1e4
    particles.table["rlnDefocusV"][5:7] *= [0, -1]
    log = program.run("info", particles.write(program.folder)).stderr
    assert "the CTF of 3 particles is unlikely: row 4" in log
    particles.optics["rlnSphericalAberration"] = 2700
    assert "20 particles is unlikely" in program.run("info", particles.write(program.folder)).stderr
