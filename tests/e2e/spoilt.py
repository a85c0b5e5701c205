"""Seeded scans of ellipsoids, from exact chords: sound ones with a real detector's flaws, and ones
whose stated geometry is wrong. Lengths are in pixels at the axis."""

from dataclasses import dataclass, replace

import numpy as np
from orbits import Orbit, turn
from scans import write_frames

KINDS = ("half turn", "full turn", "half acquisition", "fan", "cone")
FLAWS = ("none", "rings", "noise", "zingers", "fringes", "hardening", "wide", "fading", "few")
# The kinds of scan in which each can be seen, and the option that the warning should name.
FAULTS = {
    "centre": (KINDS, "--center"),
    "jitter": (KINDS, "--shifts"),
    "arc": (KINDS, "--angles"),
    "shuffled": (KINDS, "order"),
    "direction": (("fan", "cone"), "--reverse"),
    "not parallel": (("fan", "cone"), "--source-axis"),
    "roll": (("half turn", "full turn", "cone"), "--roll"),
    "central row": (("cone",), "--central-row"),
}


@dataclass
class Scan:
    frames: tuple
    angles: np.ndarray
    stated: Orbit

    def write(self, folder, name="scan.h5"):
        """The file, and the options that state its geometry but for the centre."""
        return [write_frames(folder / name, self.frames, self.angles), *self.stated.options(folder)]


def ellipsoids(random, radius, half_height):
    """Rows of centre, half axes and value: a body, with grains and pores."""
    body = [*random.uniform(-0.08, 0.08, 2) * radius, 0, *random.uniform(0.7, 0.9, 2) * radius]
    parts = [[*body, 6 * half_height + radius, 1.0]]
    for _ in range(int(8 + half_height / 2)):
        distance, angle = 0.55 * radius * np.sqrt(random.uniform()), random.uniform(0, 2 * np.pi)
        centre = distance * np.cos(angle), distance * np.sin(angle)
        axes = random.uniform(0.06, 0.2, 3) * radius
        parts.append([*centre, random.uniform(-1, 1) * half_height, *axes, random.choice([-1, 2])])
    return np.array(parts, "f4")


def chords(parts, orbit):
    """Each pixel is the mean of two rays."""
    fine = replace(orbit, columns=2 * orbit.columns, pixel=orbit.pixel / 2, aspect=2)
    fine.center = 2 * orbit.center + 0.5
    fine.shifts = None if orbit.shifts is None else orbit.shifts * [2, 1]
    views = fine.views()
    frames = np.zeros((len(orbit.angles), orbit.rows, fine.columns), "f4")
    centres, inverse = parts[:, :3], parts[:, 3:6] ** -2
    for index, frame in enumerate(frames):
        pixels, rays = (each.reshape(-1, 3).T.astype("f4") for each in views.rays(index))
        start = (pixels - (pixels * rays).sum(0) * rays) / np.float32(orbit.voxel)
        # A ray meets an ellipsoid where a·t² + 2b·t + c = 0.
        a = inverse @ rays**2
        b = inverse @ (start * rays) - (centres * inverse) @ rays
        c = inverse @ start**2 - (2 * centres * inverse) @ start
        c += (centres**2 * inverse).sum(1, keepdims=True) - 1
        frame.flat = 2 * parts[:, 6] @ (np.sqrt(np.maximum(b * b - a * c, 0)) / a)
    return frames.reshape(*frames.shape[:2], -1, 2).mean(-1)


def choose_orbit(random, kind, flaw, is_tall):
    columns = int(random.choice([64, 96] if is_tall else [64, 96, 128, 200, 400]))
    rows = 40 if is_tall else 1 if kind == "fan" else 3
    count = int(random.integers(24, 40) if flaw == "few" else random.integers(60, 130))
    angles = turn(count, 180) if kind == "half turn" else turn(count * 3 // 2)
    center = (columns - 1) / 2 + random.uniform(-2, 2)
    if kind == "half acquisition":
        center = columns * random.uniform(0.2, 0.3)
    orbit = Orbit(rows, columns, angles, center=center)
    if kind in ("fan", "cone"):
        orbit.source_detector = orbit.pixel * columns * random.uniform(1.5, 4)
        orbit.source_axis = orbit.source_detector / 2
    return orbit


def spoil(random, orbit, fault):
    """The orbit that was really scanned, and the one that is stated."""
    sign, count = random.choice([-1, 1]), len(orbit.angles)
    if fault == "centre":
        return orbit, replace(orbit, center=orbit.center + 3 * sign)
    if fault == "arc":
        return orbit, replace(orbit, angles=orbit.angles * (1 + 0.05 * sign))
    if fault == "not parallel":
        return orbit, replace(orbit, source_axis=0, source_detector=0)
    moved = random.choice(count, max(3, count // 10), replace=False)
    shuffled = orbit.angles.copy()
    shuffled[moved] = shuffled[np.roll(moved, 1)]
    changes = {
        None: {},
        "jitter": {"shifts": random.normal(0, 1.5, (count, 2)) * [1, 0]},
        "shuffled": {"angles": shuffled},
        "direction": {"reverse": True},
        "roll": {"roll": sign * random.uniform(2, 3)},
        "central row": {"central_row": orbit.central_row + sign * random.uniform(8, 14)},
    }
    return replace(orbit, **changes[fault]), orbit


def detect(random, attenuation, flaw):
    """Projections, flats and darks."""
    count, *shape = attenuation.shape
    passed = np.exp(-attenuation)
    if flaw == "hardening":
        passed = (np.exp(-0.5 * attenuation) + np.exp(-2.5 * attenuation)) / 2
    if flaw == "fringes":
        passed[..., 1:-1] *= np.exp(1.5 * np.diff(attenuation, 2))
    if flaw == "rings":
        passed *= 1 + random.normal(0, 0.02, shape) + 0.2 * (random.uniform(size=shape) < 0.02)
    if flaw == "fading":
        passed *= (np.linspace(1, 0.7, count) + random.normal(0, 0.02, count))[:, None, None]
    photons = 1000 if flaw == "noise" else 10 ** random.uniform(4, 5.5)
    counts = random.poisson(photons * passed).astype(float)
    if flaw == "zingers":
        counts += (
            photons * random.uniform(1, 5, passed.shape) * (random.random(passed.shape) < 2e-3)
        )
    return counts, random.poisson(photons, (8, *shape)), np.zeros((1, *shape))


def simulate(seed, kind, flaw="none", fault=None):
    random = np.random.default_rng(seed)
    orbit = choose_orbit(random, kind, flaw, is_tall=kind == "cone" or fault == "roll")
    true, stated = spoil(random, orbit, fault)
    radius = 0.9 * (
        orbit.columns - orbit.center if kind == "half acquisition" else orbit.columns / 2
    )
    if flaw == "wide":
        radius *= random.uniform(1.5, 2.5)
    lengths = chords(ellipsoids(random, radius, orbit.rows / 2), true)
    attenuation = lengths * random.uniform(0.7, 2) / lengths.max()
    return Scan(detect(random, attenuation, flaw), stated.angles, stated)
