"""Simulated scans and their true slices, written with no code of the program under test."""

from dataclasses import dataclass, field

import h5py
import numpy as np

DARK, OPEN = 100.0, 30000.0


@dataclass
class Blobs:
    """Gaussians inside the circle that stays in view; each changes its strength with the row."""

    columns: int = 96
    rows: int = 4
    center: float | None = None
    angles: np.ndarray | None = None
    radius: float | None = None
    seed: int = 1
    count: int = 7
    blobs: list = field(init=False)

    def __post_init__(self):
        if self.center is None:
            self.center = (self.columns - 1) / 2 + 1.3
        if self.angles is None:
            self.angles = np.arange(2 * self.columns) * 90 / self.columns
        self.angles = np.asarray(self.angles, float)
        radius = self.radius or min(self.center, self.columns - 1 - self.center)
        random = np.random.default_rng(self.seed)
        self.blobs = []
        for index in range(self.count):
            sigma = 2.5 if index == 0 else random.uniform(2.5, max(2.6, radius / 8))
            distance = random.uniform(0.2, 1) * max(0, radius - 5 * sigma)
            direction, phase = random.uniform(0, 2 * np.pi, 2)
            strength = 0.15 / sigma * (1 + 0.5 * np.sin(phase + 0.7 * np.arange(self.rows)))
            x, y = distance * np.cos(direction), distance * np.sin(direction)
            self.blobs.append((x, y, sigma, strength))

    def integrals(self):
        theta = np.radians(self.angles)[:, None]
        t = np.arange(self.columns) - self.center
        profiles = np.empty((len(self.angles), len(self.blobs), self.columns))
        strengths = np.empty((self.rows, len(self.blobs)))
        for index, (x, y, sigma, strength) in enumerate(self.blobs):
            offset = t - x * np.cos(theta) - y * np.sin(theta)
            profiles[:, index] = np.sqrt(2 * np.pi) * sigma * np.exp(-(offset**2) / (2 * sigma**2))
            strengths[:, index] = strength
        return strengths @ profiles

    def truth(self, size=None):
        xs, ys = pixel_positions(size or self.columns)
        return sum(
            strength[:, None, None] * np.exp(-((xs - x) ** 2 + (ys - y) ** 2) / (2 * sigma**2))
            for x, y, sigma, strength in self.blobs
        )

    def write(self, path, **options):
        return write_scan(path, self.integrals(), self.angles, **options)


def pixel_positions(size):
    offsets = np.arange(size) - (size - 1) / 2
    return offsets[None, :], -offsets[:, None]


def frames_of(integrals, open_counts=OPEN, dark_counts=DARK):
    """Projections, flats and darks of a detector whose pixels all differ."""
    random = np.random.default_rng(7)
    dark = np.round(dark_counts * random.uniform(0.8, 1.2, integrals.shape[1:]))
    beam = np.round(open_counts * random.uniform(0.7, 1.0, integrals.shape[1:]))
    wobble = np.array([-1, 0, 1])[:, None, None]
    return dark + beam * np.exp(-integrals), dark + beam + wobble, dark + wobble


def write_frames(path, frames, angles, dtype="f4", **storage):
    with h5py.File(path, "w") as file:
        for name, values in zip(("data", "data_white", "data_dark"), frames, strict=False):
            values = np.round(values) if np.dtype(dtype).kind in "iu" else values
            own = dict(storage)
            if isinstance(own.get("chunks"), tuple):
                own["chunks"] = tuple(np.minimum(own["chunks"], values.shape))
            file.create_dataset(f"exchange/{name}", data=values.astype(dtype), **own)
        if angles is not None:
            file["exchange/theta"] = angles
    return path


def write_scan(path, integrals, angles, dtype="f4", **storage):
    return write_frames(path, frames_of(integrals), angles, dtype, **storage)


def replace(path, name, values, **options):
    with h5py.File(path, "a") as file:
        if name in file:
            del file[name]
        if values is not None:
            file.create_dataset(name, data=values, **options)


def error(values, truth):
    """The relative L2 distance."""
    truth = np.asarray(truth, float)
    assert values.shape == truth.shape
    return np.linalg.norm(values - truth) / np.linalg.norm(truth)
