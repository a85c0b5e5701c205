"""Any geometry, from the manual's conventions alone, and Gaussian balls with exact line integrals.

Lengths are in mm and values in 1/cm. With the default pixel of 10 mm, a value is also per pixel.
"""

from dataclasses import dataclass, field

import numpy as np
from scans import write_scan


def turn(count, degrees=360.0):
    return np.arange(count) * degrees / count


@dataclass
class Views:
    """An array of [projection, 12]: source or rays, middle, column step and row step."""

    vectors: np.ndarray
    is_cone: bool
    rows: int
    columns: int

    def rays(self, index):
        """A point on each pixel's ray, and its direction."""
        source, middle, column_step, row_step = self.vectors[index].reshape(4, 3)
        across = (np.arange(self.columns) - (self.columns - 1) / 2)[None, :, None] * column_step
        down = (np.arange(self.rows) - (self.rows - 1) / 2)[:, None, None] * row_step
        pixels = middle + across + down
        directions = pixels - source if self.is_cone else np.broadcast_to(source, pixels.shape)
        return pixels, directions / np.linalg.norm(directions, axis=-1, keepdims=True)

    def options(self, path):
        np.savetxt(path, self.vectors)
        return ["--cone-views" if self.is_cone else "--parallel-views", path]


@dataclass
class Orbit:
    rows: int = 48
    columns: int = 48
    angles: np.ndarray = field(default_factory=lambda: turn(96))
    pixel: float = 10.0
    aspect: float = 1.0
    source_axis: float = 0.0
    source_detector: float = 0.0
    center: float = None
    central_row: float = None
    roll: float = 0.0
    laminography: float = 0.0
    pitch: float = 0.0
    reverse: bool = False
    shifts: np.ndarray = None

    def __post_init__(self):
        if self.center is None:
            self.center = (self.columns - 1) / 2
        if self.central_row is None:
            self.central_row = (self.rows - 1) / 2

    @property
    def voxel(self):
        return self.pixel * (self.source_axis / self.source_detector if self.source_axis else 1)

    def views(self):
        given = np.asarray(self.angles, float)[:, None]
        theta = np.radians(-given if self.reverse else given)
        tilt, roll = np.radians(self.laminography), np.radians(self.roll)
        x, y, z = np.eye(3)
        across = np.cos(theta) * x + np.sin(theta) * y
        along = np.cos(theta) * y - np.sin(theta) * x
        rays = np.cos(tilt) * along + np.sin(tilt) * z
        up = np.cos(tilt) * z - np.sin(tilt) * along
        column_step = self.pixel * (np.cos(roll) * across + np.sin(roll) * up)
        row_step = self.pixel * self.aspect * (np.cos(roll) * up - np.sin(roll) * across)
        rise = self.pitch * (given - (given.min() + given.max()) / 2) / 360 * z
        shifts = np.zeros((len(given), 2)) if self.shifts is None else self.shifts
        middle = rise + (self.source_detector - self.source_axis) * rays
        middle += ((self.columns - 1) / 2 - self.center - shifts[:, :1]) * column_step
        middle += ((self.rows - 1) / 2 - self.central_row - shifts[:, 1:]) * row_step
        source = rise - self.source_axis * rays if self.source_axis else rays
        vectors = np.hstack([source, middle, column_step, row_step])
        return Views(vectors, self.source_axis > 0, self.rows, self.columns)

    def options(self, folder):
        """All that describes it, but for the centre."""
        words = ["--pixel-size", 1e3 * self.pixel]
        for name in ("source_axis", "source_detector", "roll", "laminography", "pitch"):
            if getattr(self, name):
                words += ["--" + name.replace("_", "-"), getattr(self, name)]
        if self.aspect != 1:
            words += ["--pixel-aspect", self.aspect]
        if self.central_row != (self.rows - 1) / 2:
            words += ["--central-row", self.central_row]
        if self.reverse:
            words += ["--reverse"]
        if self.shifts is not None:
            np.savetxt(folder / "shifts.txt", self.shifts)
            words += ["--shifts", folder / "shifts.txt"]
        return words

    def upright_grid(self):
        """The default of a circular scan: slice k is level with row k."""
        heights = (np.arange(self.rows) - self.central_row) * self.voxel * self.aspect
        return (heights, *centred_grid((1, self.columns, self.columns), self.voxel)[1:])


def centred_grid(shape, voxel):
    """The z of each slice, the y of each row and the x of each column."""
    z, y, x = ((np.arange(length) - (length - 1) / 2) * voxel for length in shape)
    return z, -y, x


@dataclass
class Balls:
    centres: np.ndarray
    sigmas: np.ndarray
    peaks: np.ndarray

    @classmethod
    def scattered(cls, voxel, radius, half_height, count=8, seed=1):
        """Of σ = 2.5 to 3.5 voxels, with their centres in a cylinder that is given in voxels."""
        random = np.random.default_rng(seed)
        distance = radius * np.sqrt(random.uniform(0, 1, count))
        angle = random.uniform(0, 2 * np.pi, count)
        height = random.permutation(np.linspace(-half_height, half_height, count))
        centres = np.stack([distance * np.cos(angle), distance * np.sin(angle), height], 1)
        peaks = random.uniform(0.03, 0.06, count) * 10 / voxel
        return cls(voxel * centres, voxel * random.uniform(2.5, 3.5, count), peaks)

    def values(self, grid):
        z, y, x = np.meshgrid(*grid, indexing="ij")
        return sum(
            peak * np.exp(-((x - at[0]) ** 2 + (y - at[1]) ** 2 + (z - at[2]) ** 2) / 2 / sigma**2)
            for at, sigma, peak in zip(self.centres, self.sigmas, self.peaks, strict=True)
        )

    def integrals(self, views):
        frames = np.zeros((len(views.vectors), views.rows, views.columns))
        for index, frame in enumerate(frames):
            pixels, directions = views.rays(index)
            for at, sigma, peak in zip(self.centres, self.sigmas, self.peaks, strict=True):
                away = at - pixels
                missed = (away**2).sum(-1) - (away * directions).sum(-1) ** 2
                frame += peak * sigma / 10 * np.sqrt(2 * np.pi) * np.exp(-missed / 2 / sigma**2)
        return frames

    def write(self, path, orbit):
        return write_scan(path, self.integrals(orbit.views()), orbit.angles)
