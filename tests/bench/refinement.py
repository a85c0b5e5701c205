"""The benchmark's section on refinement, which is checked against the true poses.

The particles are exact projections of Gaussian atoms. CuPy makes them; without it NumPy does, which
suits only a small --size.
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import limits
import numpy as np
from cryo import shrunk
from harness import run

try:
    import cupy as xp
except ImportError:
    xp = np

sys.path.append(str(Path(__file__).resolve().parents[1] / "e2e"))
import particles  # noqa: E402

WIDTH, SNR, STACK = 320.0, 0.05, 500


def fold_chain(box, domains=16, length=250):
    """Atoms 3.8 Å apart on a chain that winds through each of some lumps; in voxels."""
    random = np.random.default_rng(0)
    atoms = []
    for middle in random.uniform(-52, 52, (domains, 3)):
        place = np.zeros(3)
        for step in random.standard_normal((length, 3)):
            direction = step - place / 120
            place = place + 3.8 * direction / np.linalg.norm(direction)
            atoms.append(middle + place)
    return (atoms - np.mean(atoms, 0)) * box / WIDTH


def profiles(places, box):
    """Gaussians with a deviation of one pixel, along a new last axis."""
    offsets = xp.arange(box, dtype="f4") - box // 2 - xp.asarray(places, "f4")[..., None]
    offsets *= offsets
    offsets *= -0.5
    return xp.exp(offsets, out=offsets)


def true_map(atoms, box):
    x, y, z = (profiles(atoms[:, axis], box) for axis in range(3))
    return xp.stack([(y * z[:, plane, None]).T @ x for plane in range(box)])


def clean_images(atoms, table, box):
    pixel = WIDTH / box
    origins = xp.asarray(np.stack([table[name] for name in particles.ORIGINS], 1) / pixel)
    places = xp.asarray(particles.matrices(table)[:, :2]) @ xp.asarray(atoms.T) - origins[..., None]
    images = profiles(places[:, 1], box).transpose(0, 2, 1) @ profiles(places[:, 0], box)
    ctfs = particles.ctfs(particles.optics_table(box, pixel) | table, box, pixel, xp)
    return xp.fft.ifft2(xp.fft.fft2(images) * ctfs.astype("f4")).real * (2 * np.pi) ** 0.5


def write_mrc(path, values, pixel):
    particles.write_mrc(path, values if xp is np else values.get(), pixel)


def simulate(folder, count, box):
    """Writes the true map, the images, and their table with the poses and without."""
    pixel, atoms = WIDTH / box, fold_chain(box)
    table = particles.random_table(count, pixel, shift=box / 25)
    write_mrc(folder / "truth.mrc", true_map(atoms, box), pixel)
    random, deviation = xp.random.default_rng(1), None
    with ThreadPoolExecutor(limits.CORES) as pool:
        writes = []
        for first in range(0, count, STACK):
            part = {name: column[first : first + STACK] for name, column in table.items()}
            images = clean_images(atoms, part, box)
            deviation = deviation or float(images.std((1, 2)).mean()) / SNR**0.5
            images = images / deviation + random.standard_normal(images.shape, dtype="f4")
            path = folder / f"p{first // STACK}.mrcs"
            writes.append(pool.submit(write_mrc, path, images, pixel))
        for write in writes:
            write.result()
    if xp is not np:
        xp.get_default_memory_pool().free_all_blocks()
    table["rlnImageName"] = [f"{row % STACK + 1}@p{row // STACK}.mrcs" for row in range(count)]
    optics = particles.optics_table(box, pixel)
    particles.write_star(folder / "true.star", optics=optics, particles=table)
    particles.write_star(folder / "p.star", optics=optics, particles=particles.unposed(table))
    return table


def crossing_with_truth(bench, path):
    maps = map(particles.read_mrc, (path, bench.folder / "truth.mrc"))
    return particles.crossing(particles.fsc(*maps), 0.5)


def refinement(bench):
    bench.drop_scan()
    count, box = shrunk(bench, 100_000), max(64, bench.size // 8)
    truth = simulate(bench.folder, count, box)
    report = bench.time(
        f"refining {count:,} particles of box {box} at SNR {SNR} from 60 Å",
        *("refine", bench.folder / "p.star", "--map", bench.folder / "truth.mrc"),
        *("--lowpass", 60, "-o", bench.out / "r.star"),
    )
    found = particles.read_star(bench.out / "r.star")["particles"]
    errors = particles.pose_errors(found, truth)
    run([bench.options.program, bench.folder / "true.star", "-o", bench.out / "best.mrc"])
    ours = crossing_with_truth(bench, bench.out / "r_map.mrc")
    best = crossing_with_truth(bench, bench.out / "best.mrc")
    bench.note(
        f"{len(report['rounds'])} rounds to {report['resolution'] or np.inf:.2f} Å; "
        f"{(errors < 3).mean():.2%} of the poses within 3°, median {np.median(errors):.2f}°; "
        f"FSC 0.5 with the truth at {WIDTH / ours:.2f} Å, and at {WIDTH / best:.2f} Å from the "
        "true poses"
    )
    if not (report["converged"] and (errors < 10).mean() > 0.95 and ours > best - 2):
        sys.exit("the refinement is wrong")
    for stack in bench.folder.glob("p*.mrcs"):
        stack.unlink()
