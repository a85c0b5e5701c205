"""Particles in several optics groups, from the exact transform of sharp Gaussian atoms."""

import itertools
from math import factorial

import numpy as np

from particles import ORIGINS, matrices, optics_table, random_table, write_mrc, write_star

BOX, PIXEL = 32, 1.5
ATOMS = np.random.default_rng(5).uniform(-8, 8, (12, 3))  # Å
SIGMA = 0.9  # Å
PLAIN = {
    "rlnBeamTiltX": 0,
    "rlnBeamTiltY": 0,
    "rlnOddZernike": [0],
    "rlnEvenZernike": [0],
    "rlnMagMat00": 1,
    "rlnMagMat01": 0,
    "rlnMagMat10": 0,
    "rlnMagMat11": 1,
    "rlnMicrographOriginalPixelSize": 1.0,
}
TILT = {"rlnBeamTiltX": 2.0, "rlnBeamTiltY": -1.2}
ODD = {"rlnOddZernike": [3, -2, 90, 0, 0, -70, 300, 4, -1, 2, -5, 200]}
EVEN = {"rlnEvenZernike": [0.4, 24, 15, -20, 150, 5, 2, -6, -120]}
MATRIX = {"rlnMagMat00": 1.12, "rlnMagMat01": 0.09, "rlnMagMat10": -0.03, "rlnMagMat11": 0.93}


def sized(box, pixel):
    return {"rlnImageSize": box, "rlnImagePixelSize": pixel}


def atoms_transform(frequencies):
    """In 1/Å, with x, y and z along the last axis."""
    waves = np.exp((-2j * np.pi * frequencies @ ATOMS.T).astype("c8")).sum(-1)
    return waves * np.exp(-2 * (np.pi * SIGMA) ** 2 * (frequencies**2).sum(-1))


def true_map(box=BOX):
    """With the grey values that the full box has: its sum along z is an image."""
    k = np.fft.fftfreq(box, BOX * PIXEL / box)
    frequencies = np.stack(np.meshgrid(k, k, k, indexing="ij")[::-1], -1)
    inside = np.linalg.norm(frequencies, axis=-1) * BOX * PIXEL < box / 2
    values = np.fft.ifftn(atoms_transform(frequencies) * inside).real
    return np.fft.fftshift(values) / PIXEL**2 * (box / BOX) ** 3


def zernike(coefficients, parity, x, y):
    radius, angle = np.hypot(x, y), np.arctan2(y, x)
    indices = ((n, m) for n in itertools.count(parity, 2) for m in range(-n, n + 1, 2))
    total = 0
    for coefficient, (n, m) in zip(coefficients, indices, strict=False):
        high, low = (n + abs(m)) // 2, (n - abs(m)) // 2
        radial = sum(
            (-1) ** k * factorial(n - k) / factorial(k) / factorial(high - k) / factorial(low - k)
            * radius ** (n - 2 * k)
            for k in range(low + 1)
        )  # fmt: skip
        total = total + coefficient * radial * (np.cos(m * angle) if m >= 0 else np.sin(-m * angle))
    return total


def mtf(fall, per_pixel):
    return 1 / (1 + fall * per_pixel**2)


def group_images(group, table):
    box, pixel = group["rlnImageSize"], group["rlnImagePixelSize"]
    nominal = np.stack(np.meshgrid(*[np.fft.fftfreq(box, pixel)] * 2), -1)
    matrix = np.array([[group[f"rlnMagMat{i}{j}"] for j in "01"] for i in "01"])
    true = nominal @ matrix.T
    x, y, s2 = true[..., 0], true[..., 1], (true**2).sum(-1)
    column = {name: values[:, None, None] for name, values in table.items()}
    wavelength, cs = 12.2643247 / np.sqrt(3e5 * (1 + 0.978466e-6 * 3e5)), 2.7e7
    u, v = column["rlnDefocusU"], column["rlnDefocusV"]
    around = np.cos(2 * (np.arctan2(y, x) - np.radians(column["rlnDefocusAngle"])))
    even = np.pi * wavelength * s2 * ((u + v) / 2 + (u - v) / 2 * around) + np.arcsin(0.1)
    even -= np.pi / 2 * cs * wavelength**3 * s2**2 + zernike(group["rlnEvenZernike"], 0, x, y)
    tilt = 1e-3 * (group["rlnBeamTiltX"] * x + group["rlnBeamTiltY"] * y)
    odd = zernike(group["rlnOddZernike"], 1, x, y) - 2 * np.pi * cs * wavelength**2 * s2 * tilt
    odd = odd + 2 * np.pi * sum(column[name] * nominal[..., i] for i, name in enumerate(ORIGINS))
    sections = atoms_transform(true @ matrices(table)[:, None, :2])
    detector = group["rlnMicrographOriginalPixelSize"] * np.linalg.norm(nominal, axis=-1)
    spectra = sections * np.sin(even) * np.exp(1j * odd) * mtf(group.get("fall", 0), detector)
    return np.fft.fftshift(np.fft.ifft2(spectra).real, (1, 2)) * np.linalg.det(matrix) / pixel**2


def write_groups(folder, changes, count=600, noise=0.0):
    """A group for each of the `changes` to the plain optics, with rows that take turns. The change
    "fall" gives it an MTF. Gives the STAR file, the tables and each group's images."""
    groups = [optics_table(BOX, PIXEL) | PLAIN | change for change in changes]
    table = random_table(count, PIXEL, shift=1.5)
    table["rlnDefocusU"], table["rlnDefocusV"] = table["rlnDefocusU"] / 4, table["rlnDefocusV"] / 4
    turn, place = np.arange(count) % len(groups), np.arange(count) // len(groups)
    table["rlnOpticsGroup"], table["rlnRandomSubset"] = turn + 1, place % 2 + 1
    stacks = []
    for i, group in enumerate(groups):
        images = group_images(group, {name: values[turn == i] for name, values in table.items()})
        images += noise * images.std() * np.random.default_rng(i).standard_normal(images.shape)
        stacks.append(images)
        write_mrc(folder / f"g{i}.mrcs", images)
        group |= {"rlnOpticsGroup": i + 1, "rlnOpticsGroupName": f"group{i + 1}"}
        for name in ("rlnOddZernike", "rlnEvenZernike"):
            group[name] = str(group[name] + [0] * (12 - len(group[name]))).replace(" ", "")
        if "fall" in group:
            steps = np.linspace(0, 0.5, 101)
            values = mtf(group.pop("fall"), steps)
            curve = {"rlnResolutionInversePixel": steps, "rlnMtfValue": values}
            group["rlnMtfFileName"] = write_star(folder / f"mtf{i}.star", mtf=curve).name
    table["rlnImageName"] = [f"{n + 1}@g{i}.mrcs" for n, i in zip(place, turn, strict=True)]
    optics = {name: [group[name] for group in groups] for name in groups[0]}
    return write_star(folder / "p.star", optics=optics, particles=table), optics, table, stacks


def shell_gains(found, truth):
    """In each shell, the factor by which the found map is the true one."""
    k = np.fft.fftfreq(len(truth), 1 / len(truth))
    shells = np.rint(np.sqrt(k[:, None, None] ** 2 + k[:, None] ** 2 + k**2)).astype(int).ravel()
    a, b = np.fft.fftn(found).ravel(), np.fft.fftn(truth).ravel()
    return np.bincount(shells, (a * b.conj()).real) / np.bincount(shells, abs(b) ** 2)
