"""Scans as the arguments of the Python package."""

import h5py
from scans import Blobs, frames_of


def arguments_of(blobs=None, dtype="f4"):
    blobs = blobs or Blobs(48, 3)
    projections, flats, darks = (
        frames.round().astype(dtype) for frames in frames_of(blobs.integrals())
    )
    return {"projections": projections, "angles": blobs.angles, "flats": flats, "darks": darks}


def read_arguments(path):
    names = {"projections": "data", "angles": "theta", "flats": "data_white", "darks": "data_dark"}
    with h5py.File(path) as file:
        return {keyword: file[f"exchange/{name}"][...] for keyword, name in names.items()}


def frames_in(scan, change=lambda frames: frames):
    """The arguments of a plan's call."""
    return {name: change(scan[name]) for name in ("projections", "flats", "darks")}


def call(function, *, projections, **keywords):
    """The package takes the projections by their position."""
    return function(projections, **keywords)
