"""Runs a job until it is killed at a random moment, again and again."""

import contextlib
import os
import signal
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np

FORMS = {
    "single": ("out.h5",),
    "collective": ("out.h5", "--io", "collective"),
    "parts": ("out.h5", "--layout", "parts"),
    "uint16": ("out.h5", "--dtype", "uint16", "--rings"),
    "lossless": ("out.h5", "--compress", "lossless"),
    "noise": ("out.h5", "--compress", "noise", "--io", "collective"),
    "compressed parts": ("out.h5", "--compress", "lossless", "--layout", "parts"),
    "tiff": ("out.tif",),
    "mrc": ("out.mrc",),
    "folder": ("out/",),
}
# Ranks share these out in slabs of 64 slices, so they need a taller scan.
ZARR_FORMS = {
    "plain": (),
    "noise": ("--compress", "noise"),
    "older": ("--compress", "lossless", "--zarr-version", "0.4"),
}


def read_mrc_volume(path):
    """Of float32. The header's statistics must be those of all slices, whichever run made them."""
    words = np.fromfile(path, "f4")
    volume = words[256:].reshape(words[:3].view("i4")[::-1])
    found = [volume.min(), volume.max(), volume.mean(dtype="f8"), volume.std(dtype="f8")]
    np.testing.assert_allclose(words[[19, 20, 21, 54]], found, rtol=1e-5)
    return volume


def read_volume(path):
    if path.suffix == ".h5":
        with h5py.File(path) as file:
            return file["exchange/data"][...]
    if path.suffix == ".mrc":
        return read_mrc_volume(path)
    import tifffile

    return tifffile.imread(sorted(path.glob("*.tif")) if path.is_dir() else path)


def children_of(process):
    tasks = Path(f"/proc/{process}/task")
    with contextlib.suppress(OSError):
        return [
            int(pid) for task in tasks.iterdir() for pid in (task / "children").read_text().split()
        ]
    return []


def ranks_of(launcher):
    """MPICH's mpirun starts them through a proxy."""
    children = children_of(launcher.pid)
    with contextlib.suppress(OSError):
        if children and Path(f"/proc/{children[0]}/comm").read_text().startswith("hydra"):
            return children_of(children[0])
    return children


def signal_ranks(launcher, number):
    """As Slurm does."""
    for pid in ranks_of(launcher):
        os.kill(pid, number)


def kill(launcher, random):
    """One rank, or all of them and mpirun. False if the job was over by then."""
    ranks = ranks_of(launcher)
    victims = [random.choice(ranks)] if ranks and random.random() < 0.5 else [*ranks, launcher.pid]
    for pid in victims if launcher.poll() is None else []:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    log = launcher.communicate(timeout=120)[1]  # ends once every rank has closed the pipe
    return launcher.returncode != 0, log


def start(program, arguments, ranks):
    return subprocess.Popen(
        program.command(*arguments, ranks=ranks),
        cwd=program.folder,
        stdin=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish_despite_kills(program, arguments, output, seconds, random, most_kills):
    """Gives the number of kills. `seconds` is what an uninterrupted run takes."""
    kills, ranks = 0, 1
    while not output.exists():
        ranks = random.choice([count for count in (1, 2, 3, 4) if count != ranks])
        if kills == most_kills:
            program.run(*arguments, ranks=ranks)
            break
        launcher = start(program, arguments, ranks)
        time.sleep(random.uniform(0.1, 1.1) * seconds)
        was_killed, log = kill(launcher, random)
        assert "starting afresh" not in log
        kills += was_killed
    return kills


def same_volume(volume, expected):
    """Integers may round the other way."""
    tolerance = 1 if volume.dtype.kind == "u" else 1e-5 * np.abs(expected).max()
    return (
        volume.shape == expected.shape and np.abs(volume.astype("f8") - expected).max() <= tolerance
    )
