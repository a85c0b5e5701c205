"""Particle sets and their true maps, written with no code of the program under test."""

import json
import shlex
import shutil
import subprocess
from dataclasses import dataclass

import h5py
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

MODES = {"i1": 0, "i2": 1, "f4": 2, "u2": 6, "f2": 12}
ANGLES = ["rlnAngleRot", "rlnAngleTilt", "rlnAnglePsi"]
ORIGINS = ["rlnOriginXAngst", "rlnOriginYAngst"]


def write_mrc(path, values, pixel=0.0, dtype="<f4", extended=0):
    """As old programs write them: with no tag and no machine stamp."""
    dtype = np.dtype(dtype)
    header = np.zeros(256, dtype.str[0].replace("|", "<") + "i4")
    header[:3] = header[7:10] = values.shape[::-1]
    header[3], header[23] = MODES[dtype.str[1:]], extended
    header[10:13].view(header.dtype.str.replace("i", "f"))[:] = pixel * header[:3]
    with path.open("wb") as file:
        file.write(header.tobytes() + bytes(extended))
        file.write(np.ascontiguousarray(values, dtype))
    return path


def read_mrc(path):
    header = np.fromfile(path, "<i4", 256)
    return np.fromfile(path, "<f4", offset=1024 + header[23]).reshape(header[2::-1])


def write_star(path, **blocks):
    with path.open("w") as file:
        for block, table in blocks.items():
            file.write(f"\n# version 30001\n\ndata_{block}\n\nloop_\n")
            file.writelines(f"_{name} #{i + 1}\n" for i, name in enumerate(table))
            rows = zip(*np.broadcast_arrays(*map(np.atleast_1d, table.values())), strict=True)
            file.writelines(" ".join(map(str, row)) + "\n" for row in rows)
    return path


def read_star(path):
    """Columns of numbers come as floats, and the others as text."""
    blocks = {}
    for words in (shlex.split(line, comments=True) for line in path.read_text().splitlines()):
        if len(words) == 1 and words[0].startswith("data_"):
            table = blocks[words[0][5:]] = {}
        elif words and words[0].startswith("_"):
            table[words[0][1:]] = words[1:]
        elif words and words != ["loop_"]:
            for column, word in zip(table.values(), words, strict=True):
                column.append(word)
    for table in blocks.values():
        for name, column in table.items():
            try:
                table[name] = np.array(column, str if "Name" in name else float)
            except ValueError:
                table[name] = np.array(column)
    return blocks


def matrices(table):
    """Rz(psi)·Ry(tilt)·Rz(rot), which turn the axes and not the object."""
    angles = np.stack([table[name] for name in ANGLES], 1)
    return Rotation.from_euler("ZYZ", angles, degrees=True).inv().as_matrix()


def pose_errors(found, truth, copies=None):
    """In degrees. `copies` are the matrices of a symmetry."""
    copies = [np.eye(3)] if copies is None else copies
    traces = np.einsum("nij,nik,ckj->cn", matrices(found), matrices(truth), copies).max(0)
    return np.degrees(np.arccos(np.clip((traces - 1) / 2, -1, 1)))


def unposed(table):
    return {name: column for name, column in table.items() if name not in ANGLES + ORIGINS}


def ctfs(table, box, pixel, xp=np):
    """`xp` may be CuPy."""
    column = {
        name: xp.asarray(np.reshape(values, (-1, 1, 1)))
        for name, values in table.items()
        if "Name" not in name
    }
    ky, kx = xp.meshgrid(*[xp.fft.fftfreq(box, pixel)] * 2, indexing="ij")
    s2, volts = kx**2 + ky**2, 1e3 * column["rlnVoltage"]
    wavelength = 12.2643247 / np.sqrt(volts * (1 + 0.978466e-6 * volts))
    u, v = column["rlnDefocusU"], column["rlnDefocusV"]
    around = np.cos(2 * (np.arctan2(ky, kx) - np.radians(column["rlnDefocusAngle"])))
    phase = np.pi * wavelength * s2 * ((u + v) / 2 + (u - v) / 2 * around)
    phase = phase - np.pi / 2 * 1e7 * column["rlnSphericalAberration"] * wavelength**3 * s2**2
    phase += np.radians(column.get("rlnPhaseShift", 0)) + np.arcsin(column["rlnAmplitudeContrast"])
    envelope = np.exp(-column.get("rlnCtfBfactor", 0) * s2 / 4)
    return np.sin(phase) * envelope * column.get("rlnCtfScalefactor", 1)


def optics_table(box, pixel):
    return {
        "rlnOpticsGroup": 1,
        "rlnOpticsGroupName": "group1",
        "rlnVoltage": 300.0,
        "rlnSphericalAberration": 2.7,
        "rlnAmplitudeContrast": 0.1,
        "rlnImagePixelSize": pixel,
        "rlnImageSize": box,
        "rlnImageDimensionality": 2,
    }


def random_table(count, pixel, shift=3.0, ctf=True, seed=0):
    random = np.random.default_rng(seed)
    table = {
        "rlnAngleRot": random.uniform(-180, 180, count),
        "rlnAngleTilt": np.degrees(np.arccos(random.uniform(-1, 1, count))),
        "rlnAnglePsi": random.uniform(-180, 180, count),
        **{name: random.uniform(-shift, shift, count) * pixel for name in ORIGINS},
        "rlnOpticsGroup": np.ones(count, int),
        "rlnRandomSubset": np.arange(count) % 2 + 1,
    }
    if ctf:
        table["rlnDefocusU"] = random.uniform(8000, 30000, count)
        table["rlnDefocusV"] = table["rlnDefocusU"] * random.uniform(0.7, 1, count)
        table["rlnDefocusAngle"] = random.uniform(0, 180, count)
    return {name: np.round(values, 4) for name, values in table.items()}


@dataclass
class Gaussians:
    """Atoms with exact projections. Edit the tables before asking for the images."""

    box: int = 32
    count: int = 600
    pixel: float = 4.0
    ctf: bool = True

    def __post_init__(self):
        random = np.random.default_rng(self.box)
        self.atoms = random.uniform(-0.17, 0.17, (9, 3)) * self.box
        self.sigmas = random.uniform(1.3, 2.2, 9)
        self.optics = optics_table(self.box, self.pixel)
        self.table = random_table(self.count, self.pixel, 2.0, self.ctf)

    def profile(self, places, sigma):
        offsets = np.arange(self.box) - self.box // 2 - np.asarray(places)[..., None]
        return np.exp(-(offsets**2) / (2 * sigma**2))

    def truth(self):
        return sum(
            np.einsum("x,y,z->zyx", *self.profile(atom, sigma))
            for atom, sigma in zip(self.atoms, self.sigmas, strict=True)
        )

    def images(self, transfer=lambda ctf: ctf):
        origins = np.stack([self.table[name] for name in ORIGINS], 1) / self.pixel
        images = 0
        for atom, sigma in zip(self.atoms, self.sigmas, strict=True):
            x, y = self.profile(((matrices(self.table) @ atom)[:, :2] - origins).T, sigma)
            images = images + np.sqrt(2 * np.pi) * sigma * y[:, :, None] * x[:, None, :]
        if not self.ctf:
            return images
        group = self.table["rlnOpticsGroup"] - 1
        optics = np.broadcast_arrays(*map(np.atleast_1d, self.optics.values()))
        joined = {name: values[group] for name, values in zip(self.optics, optics, strict=True)}
        ctf = ctfs(joined | self.table, self.box, self.pixel)
        return np.fft.ifft2(np.fft.fft2(images) * transfer(ctf)).real

    def write(self, folder, images=None, **storage):
        write_mrc(folder / "p.mrcs", self.images() if images is None else images, **storage)
        names = {"rlnImageName": [f"{row + 1:06d}@p.mrcs" for row in range(self.count)]}
        return write_star(folder / "p.star", optics=self.optics, particles=names | self.table)


def make_map(program, particles, *options, **how):
    """The full map, the two halves and the report."""
    backend = () if "--backend" in options else ("--backend", program.backend)
    common = ("-o", "map.h5", "--overwrite", "--no-sync", "--report", "report.json")
    log = program.run(particles, *common, *backend, *options, **how).stderr
    with h5py.File(program.folder / "map.h5") as file:
        maps = [file[name][...] for name in ("map", "half1", "half2")]
    return *maps, {"log": log, **json.loads((program.folder / "report.json").read_text())}


def fsc(first, second):
    box = len(first)
    k = np.fft.fftfreq(box, 1 / box)
    shells = np.rint(np.sqrt(k[:, None, None] ** 2 + k[:, None] ** 2 + k**2)).astype(int).ravel()
    a, b = np.fft.fftn(first).ravel(), np.fft.fftn(second).ravel()
    ab, aa, bb = (np.bincount(shells, (p * q.conj()).real) for p, q in ((a, b), (a, a), (b, b)))
    return (ab / np.sqrt(aa * bb))[: box // 2 + 1]


def crossing(curve, level):
    """The radius, between shells, at which an FSC first falls below that level."""
    shell = 1 + np.argmax(np.append(curve[1:], -1) < level)
    if shell == len(curve):
        return shell - 1
    return shell - (level - curve[shell]) / (curve[shell - 1] - curve[shell])


def relion(folder, tool, *arguments):
    if not shutil.which(f"relion_{tool}"):
        pytest.skip("RELION is not installed")
    command = [f"relion_{tool}", *map(str, arguments)]
    subprocess.run(command, cwd=folder, capture_output=True, check=True, timeout=300)


def relion_images(folder, volume, table, pixel, snr=None):
    """Projects with RELION, adds noise, and gives the STAR file."""
    box = len(read_mrc(volume))
    write_star(folder / "poses.star", optics=optics_table(box, pixel), particles=table)
    ctf = ["--ctf"] if "rlnDefocusU" in table else []
    relion(
        folder, "project", "--i", volume, "--o", "r", "--ang", "poses.star", "--angpix", pixel, *ctf
    )
    if snr:
        images = read_mrc(folder / "r.mrcs")
        noise = np.random.default_rng(9).standard_normal(images.shape, "f4")
        write_mrc(
            folder / "r.mrcs", images + noise * images.std((1, 2)).mean() / np.sqrt(snr), pixel
        )
    return folder / "r.star"


def relion_classes(folder, volume, pixel, classes, count, shift=5, ctf=False):
    """Writes so many views as `refs.mrcs`. Gives each image's class, and a table of its pose."""
    views = random_table(classes, pixel, 0, ctf=False, seed=4) | {"rlnAnglePsi": np.zeros(classes)}
    relion_images(folder, volume, views, pixel)
    (folder / "r.mrcs").rename(folder / "refs.mrcs")
    numbers, poses = np.arange(count) % classes, random_table(count, pixel, shift, ctf)
    return numbers, poses | {name: views[name][numbers] for name in ANGLES[:2]}


def purity(table, truth):
    """The share of the images that are of the commonest true class of the class that they got."""
    found = table["rlnClassNumber"]
    return sum(np.bincount(truth[found == number]).max() for number in set(found)) / len(truth)
