"""A circular cone beam, with line integrals that are worked out here."""

import numpy as np
from scans import pixel_positions, write_scan

PIXEL = 200  # µm, at the detector
FULL = np.arange(240) * 1.5


class Cone:
    """Gaussian balls in a cone of `half_angle` across the columns. Lengths in voxels."""

    def __init__(self, angles, rows=64, columns=96, half_angle=4.0, center=None, reach=22):
        self.angles, self.rows, self.columns = np.asarray(angles, float), rows, columns
        self.center = center or (columns - 1) / 2 + 1.7
        self.source = columns / 2 / np.tan(np.radians(half_angle))
        random = np.random.default_rng(4)
        places = random.uniform(-1, 1, (8, 3)) * [reach, reach, (rows - 1) / 3.5]
        self.balls = list(zip(places, random.uniform(3, 4.5, 8), strict=True))
        detector = self.source * PIXEL / 1e3
        self.options = (
            "--source-axis",
            detector / 4,
            "--source-detector",
            detector,
            "--pixel-size",
            PIXEL,
        )

    def integrals(self):
        beta = np.radians(self.angles)[:, None, None]
        u, v = (
            np.arange(self.columns) - self.center,
            np.arange(self.rows)[:, None] - (self.rows - 1) / 2,
        )
        source = [self.source * np.sin(beta), -self.source * np.cos(beta), 0]
        ray = [u * np.cos(beta) - source[0], u * np.sin(beta) - source[1], v]
        length = sum(part**2 for part in ray)
        total = 0
        for place, sigma in self.balls:
            offset = [place[axis] - source[axis] for axis in range(3)]
            along = sum(a * b for a, b in zip(offset, ray, strict=True))
            miss = sum(part**2 for part in offset) - along**2 / length
            total += 0.03 * np.sqrt(2 * np.pi) * sigma * np.exp(-miss / (2 * sigma**2))
        return total

    def truth(self, size=None):
        xs, ys = pixel_positions(size or self.columns)
        zs = np.arange(self.rows)[:, None, None] - (self.rows - 1) / 2
        per_voxel = sum(
            0.03 * np.exp(-((xs - x) ** 2 + (ys - y) ** 2 + (zs - z) ** 2) / (2 * sigma**2))
            for (x, y, z), sigma in self.balls
        )
        return per_voxel / (PIXEL / 4 / 1e4)

    def write(self, folder, **options):
        return write_scan(folder / "cone.h5", self.integrals(), self.angles, **options)
