"""Small sets of particles, and runs of `recon_mpi refine` on them."""

import json

import numpy as np

from particles import (
    Gaussians,
    read_star,
    unposed,
    write_mrc,
    write_star,
)

COMMON = ("-o", "out.star", "--overwrite", "--no-sync", "--report", "report.json")
START = ("--map", "start.mrc")


def refine(program, *arguments, **how):
    """The table and the report."""
    log = program.run("refine", *arguments, *COMMON, "--backend", program.backend, **how).stderr
    report = json.loads((program.folder / "report.json").read_text())
    return read_star(program.folder / "out.star")["particles"], report | {"log": log}


def noise_for(images, snr, colour=0):
    """With a `colour`, its amplitude is that many times higher at the lowest frequencies."""
    k = np.fft.fftfreq(images.shape[-1])
    gain = 1 + colour / (1 + (np.hypot(k, k[:, None]) / 0.08) ** 2)
    noise = np.fft.ifft2(np.fft.fft2(np.random.default_rng(3).standard_normal(images.shape)) * gain)
    return noise.real * images.std((1, 2)).mean() / noise.real.std() / np.sqrt(snr)


def small_set(program, count=120, snr=2.0, change=lambda images: images, atoms=None):
    """Writes p.star with no poses, and the true map as start.mrc."""
    particles = Gaussians(24, count, 8.0)
    particles.atoms = 1.5 * particles.atoms if atoms is None else atoms
    particles.sigmas = np.ones(len(particles.atoms))
    images, truth = particles.images(), particles.table
    particles.table = unposed(truth)
    particles.write(program.folder, change(images + noise_for(images, snr)))
    write_mrc(program.folder / "start.mrc", particles.truth(), particles.pixel)
    particles.table = truth
    return particles


def edit_table(program, **columns):
    blocks = read_star(program.folder / "p.star")
    blocks["particles"] |= columns
    for table in blocks.values():
        for name in {"rlnOpticsGroup", "rlnRandomSubset", "rlnImageSize"} & set(table):
            table[name] = np.asarray(table[name]).astype(int)
    write_star(program.folder / "p.star", **blocks)
