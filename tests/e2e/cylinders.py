"""Upright cylinders, with exact line integrals in any geometry. Lengths are as in orbits.py."""

import numpy as np


def lengths_in(views, discs):
    """The sum of weight times path length, for discs of (x, y, radius, weight)."""
    frames = np.zeros((len(views.vectors), views.rows, views.columns))
    for index, frame in enumerate(frames):
        pixels, directions = views.rays(index)
        level = np.hypot(directions[..., 0], directions[..., 1])
        for x, y, radius, weight in discs:
            across = (pixels[..., 0] - x) * directions[..., 1]
            distance = (across - (pixels[..., 1] - y) * directions[..., 0]) / level
            frame += weight * 2 * np.sqrt(np.maximum(radius**2 - distance**2, 0)) / level
    return frames


def radii_of(volume):
    """Each voxel's distance from the axis, in voxels."""
    y, x = (np.arange(length) - (length - 1) / 2 for length in volume.shape[-2:])
    return np.hypot(y[:, None], x)
