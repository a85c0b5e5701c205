"""Images that would spoil a map are left out, and sound ones are not."""

import json

import numpy as np
import pytest
from optics import write_groups

from particles import Gaussians, make_map, read_mrc, write_mrc, write_star


def test_bad_images_are_left_out_as_if_their_rows_were_not_there(program):
    particles = Gaussians(count=200)
    images = particles.images()
    images += images.std() * np.random.default_rng(0).standard_normal(images.shape)
    images[0, 0, 0] = 1e6
    images[6, 3, 4:9] = -1e4
    images[10, 31, 31] = np.nan
    images[11, 0, 0] = np.inf
    images[30] *= 1000
    images[31] /= 1000
    images[40] += 1e5
    images[99] = 7
    images[100:] = 0
    reasons = {1: "hot_pixel", 7: "hot_pixel", 11: "not_finite", 12: "not_finite"}
    reasons |= {31: "too_strong", 32: "too_faint", 41: "offset"}
    reasons |= dict.fromkeys(range(100, 201), "constant")
    sound = np.array([row + 1 not in reasons for row in range(200)])
    table = particles.table | {"rlnImageName": np.array([f"{n + 1}@p.mrcs" for n in range(200)])}
    star = particles.write(program.folder, images)
    kept = {name: values[sound] for name, values in table.items()}
    write_star(program.folder / "kept.star", optics=particles.optics, particles=kept)
    expected, _, _, clean = make_map(program, "kept.star")
    assert clean["left_out"] == []
    for ranks in (None, 3):
        found, _, _, report = make_map(program, star, ranks=ranks)
        assert {item["row"]: item["reason"] for item in report["left_out"]} == reasons
        assert report["halves"] == clean["halves"]
        assert abs(found - expected).max() < 1e-4 * expected.max()
        for words in ("a hot pixel: rows 1, 7", "101 images", "rows 100-200", "row 41"):
            assert words in report["log"]

    write_mrc(program.folder / "r.mrcs", images[1:3])
    outputs = ("-o", "a.star", "--report", "a.json", "--backend", program.backend)
    program.run("align", star, "--references", "r.mrcs", "--max-shift", 1, *outputs)
    report = json.loads((program.folder / "a.json").read_text())
    assert report["left_out"] == [{"row": row, "reason": why} for row, why in reasons.items()]
    assert sum(report["class_counts"]) >= sound.sum()
    assert abs(read_mrc(program.folder / "a_classes.mrcs")).max() < 2 * abs(images[sound]).max()


def test_hot_pixels_in_most_images_do_not_condemn_the_others(program):
    particles = Gaussians(box=24, count=60)
    images = particles.images()
    images = np.random.default_rng(0).normal(images, images.std())
    images[20:, 5, 7:10] = 1e4 * images.std()
    images[3, 0, 0] = -70 * images[3].std()
    report = make_map(program, particles.write(program.folder, images))[3]
    hot = [{"row": row, "reason": "hot_pixel"} for row in [4, *range(21, 61)]]
    assert report["left_out"] == hot


def noisy_images(particles):
    images = particles.images()
    return np.random.default_rng(0).normal(images / images.std(), 3) / 3


def test_blank_parts_hot_lines_and_much_noise_are_left_out(program):
    particles = Gaussians(count=100)
    images = noisy_images(particles)
    images[0].flat[32 * 13 + 17 :] = 0
    images[1, :, :16] = 0
    images[2, 4:] = 5
    images[3, 0] += 12
    images[4, :, 20:22] -= 50
    images[5, :, 31] += 500
    images[6:9] *= np.reshape([5, 7, 9], (3, 1, 1))
    report = make_map(program, particles.write(program.folder, images))[3]
    reasons = 3 * ["partly_blank"] + 3 * ["hot_line"] + 3 * ["too_strong"]
    assert report["left_out"] == [{"row": n + 1, "reason": why} for n, why in enumerate(reasons)]


def test_masks_padded_edges_and_varied_ice_lose_no_image(program):
    particles = Gaussians(count=400)
    random = np.random.default_rng(1)
    images = noisy_images(particles) * random.lognormal(0, 0.4, (400, 1, 1))
    images[:100] *= np.hypot(*np.mgrid[-16:16, -16:16]) < random.uniform(8, 16, (100, 1, 1))
    for image, (top, left) in zip(images[100:200], random.integers(0, 13, (100, 2)), strict=True):
        image[:top] = image[:, :left] = 0
    for image, (top, left) in zip(images[200:300], random.integers(0, 16, (100, 2)), strict=True):
        image[...] = np.pad(image[top:, left:], ((top, 0), (left, 0)), "edge")
    report = make_map(program, particles.write(program.folder, images))[3]
    assert report["left_out"] == []
    assert "normalise" not in report["log"]


def test_many_strong_images_are_kept_with_a_warning(program):
    particles = Gaussians(count=60)
    images = noisy_images(particles)
    images[35:] *= 6
    report = make_map(program, particles.write(program.folder, images))[3]
    assert report["left_out"] == []
    assert "normalise the particles" in report["warnings"][0]


def test_sharp_atoms_and_sparse_counts_are_not_hot(program):
    particles = Gaussians(count=60, ctf=False)
    particles.atoms, particles.sigmas = particles.atoms[:2], [0.7, 0.7]
    images = particles.images()
    images[30:] = np.random.default_rng(0).poisson(0.05, images[30:].shape)
    assert make_map(program, particles.write(program.folder, images))[3]["left_out"] == []


def test_a_set_with_no_sound_image_is_refused(program):
    particles = Gaussians(count=20)
    star = particles.write(program.folder, np.zeros((20, 32, 32)))
    options = ("-o", "m.mrc", "--backend", program.backend)
    program.refuses(star, *options, saying=["no image that can be used", "same value"], ranks=2)


def test_unnormalised_groups_raise_no_alarm(program):
    star, _, _, stacks = write_groups(program.folder, [{}, {}, {}], count=90, noise=2)
    doses = np.random.default_rng(1).uniform(0.4, 2.5, (30, 1, 1))
    counts = doses * (3000 + 50 * stacks[1] / stacks[1].std())
    write_mrc(program.folder / "g1.mrcs", counts, dtype="<u2")
    write_mrc(program.folder / "g2.mrcs", stacks[2] * doses, dtype="<f2")
    report = make_map(program, star)[3]
    assert report["left_out"] == []
    assert "normalise the particles" in report["warnings"][0]


@pytest.mark.slow(cases=1)
@pytest.mark.parametrize("name", ["class_averages.mrcs", "sample.mrcs", "relion31.mrcs"])
def test_real_images_raise_no_alarm(program, public, name):
    images = read_mrc(public.parent / "particles" / name)
    particles = Gaussians(box=images.shape[1], count=len(images), ctf=False)
    report = make_map(program, particles.write(program.folder, images), "--fourier-crop", 16)[3]
    blank = np.flatnonzero(images.std((1, 2)) == 0) + 1
    assert [item["row"] for item in report["left_out"]] == list(blank)
