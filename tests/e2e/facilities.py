"""Writes a simulated scan as each facility does, with no code of the program under test."""

import h5py
import numpy as np
from scans import Blobs, frames_of

BLOBS = Blobs(53, 5, angles=np.linspace(0, 180, 91))
GIVEN = ("--center", BLOBS.center, "--filter", "ramp")
DATA, FLATS, DARKS = (np.round(values).astype("u2") for values in frames_of(BLOBS.integrals()))
DETECTOR = "instrument/detector"


def stream(*parts):
    """Frames, keys and angles, from pairs of a key and its frames."""
    frames = np.concatenate([values for _, values in parts])
    keys = np.concatenate([np.full(len(values), key) for key, values in parts])
    angles = np.zeros(len(keys))
    angles[keys == 0] = BLOBS.angles
    return frames, keys, angles


def usual_stream():
    return stream((2, DARKS), (1, FLATS), (0, DATA), (1, FLATS))


def drifting(beam):
    """Frames under a beam that has changed by beam[i] times a pattern, which is uneven across the
    detector; and the flats for any such change."""
    dark, open_beam = DARKS[1].astype(float), FLATS[1].astype(float) - DARKS[1]
    pattern = 0.2 + 0.15 * np.sin(np.arange(53) / 5 + np.arange(5)[:, None])
    lit = open_beam * (1 - np.asarray(beam)[:, None, None] * pattern)
    data = np.round(dark + lit * np.exp(-BLOBS.integrals())).astype("u2")

    def flats(change, count=3):
        return np.round([dark + open_beam * (1 - change * pattern)] * count).astype("u2")

    return data, flats


def put(file, name, value, unit=None, attribute="units"):
    file[name] = value
    if unit is not None:
        file[name].attrs[attribute] = unit


def write_nxtomo(path, frames, keys, angles, entry="entry0000", definition="NXtomo", **storage):
    with h5py.File(path, "a") as file:
        file[f"{entry}/definition"] = definition
        file.create_dataset(f"{entry}/{DETECTOR}/data", data=frames, **storage)
        file[f"{entry}/{DETECTOR}/image_key"] = keys
        put(file, f"{entry}/sample/rotation_angle", angles, "degree")
    return path


def make_virtual(path, name, frames, step):
    """Moves the frames to raw/part<n>.h5, `step` to a file."""
    (path.parent / "raw").mkdir()
    layout = h5py.VirtualLayout(frames.shape, frames.dtype)
    for number, start in enumerate(range(0, len(frames), step)):
        part = frames[start : start + step]
        with h5py.File(path.parent / f"raw/part{number}.h5", "w") as file:
            file["data"] = part
        layout[start : start + step] = h5py.VirtualSource(
            f"raw/part{number}.h5", "data", part.shape
        )
    with h5py.File(path, "a") as file:
        del file[name]
        file.create_virtual_dataset(name, layout)


def esrf(path):
    parts = (2, DARKS), (1, FLATS), (0, DATA[:40]), (3, DARKS), (0, DATA[40:]), (-1, DATA[5:8])
    frames, control, angles = stream(*parts)
    write_nxtomo(path, frames, np.maximum(control, 0), angles)
    make_virtual(path, f"entry0000/{DETECTOR}/data", frames, 25)
    with h5py.File(path, "a") as file:
        file[f"entry0000/{DETECTOR}/image_key_control"] = control
        file["latest"] = h5py.SoftLink("/entry0000")
        put(file, f"entry0000/{DETECTOR}/x_pixel_size", 6.5e-6, "m", "unit")
        put(file, f"entry0000/{DETECTOR}/distance", 0.25, "m")
        put(file, "entry0000/beam/incident_energy", 19.0, "KeV")
    return path


def diamond(path):
    frames, keys, angles = usual_stream()
    with h5py.File(path.parent / "pco.hdf", "w") as file:
        file.create_dataset("entry/data", data=frames, chunks=(1, 5, 53), compression="gzip")
    with h5py.File(path, "w") as file:
        entry = file.create_group("entry1/tomo_entry")
        entry["definition"] = np.array([b"NXtomo"])
        file["entry1/pco/data"] = h5py.ExternalLink("pco.hdf", "entry/data")
        entry[f"{DETECTOR}/data"] = h5py.SoftLink("/entry1/pco/data")
        entry[f"{DETECTOR}/image_key"] = keys.astype(float)
        entry[f"{DETECTOR}/x_pixel_size"] = np.array([b"b2017b74-c39d-478d-b4fe-ab0c5347227c"])
        entry["sample/rotation_angle"] = angles
        entry["control/data"] = h5py.ExternalLink("gone.h5", "/data")
        put(entry, f"{DETECTOR}/distance", np.nan, "undefined")
        put(entry, "instrument/source/energy", 3.0, "GeV")
    return path


def text_as_bytes(path):
    frames, keys, angles = usual_stream()
    write_nxtomo(path, frames, keys, angles, definition=np.frombuffer(b"NXtomo\0", "i1"))
    with h5py.File(path, "a") as file:
        file["entry0000/sample/rotation_angle"][...] = np.radians(angles)
        file["entry0000/sample/rotation_angle"].attrs["units"] = np.frombuffer(b"RAD", "i1")
    return path


def diad(path):
    frames, keys, angles = usual_stream()
    with h5py.File(path, "w") as file:
        file["entry/imaging/data"] = frames
        file["entry/imaging_sum/gts_theta_value"] = angles
        file["entry/imaging_sum/gts_theta_value_set"] = h5py.ExternalLink("gone.h5", "/set")
        file["entry/instrument/EtherCAT/data"] = h5py.ExternalLink("gone.h5", "/data")
        for detector in ("EtherCAT", "imaging"):
            file[f"entry/instrument/{detector}/image_key"] = keys
    return path


def als(path, data=DATA, early=FLATS, late=FLATS):
    with h5py.File(path, "w") as file:
        group = file.create_group("rock")
        for name, value in {
            "arange": 180,
            "nangles": 91,
            "pxsize": 0.0013,
            "senergy": 24e3,
        }.items():
            group.attrs[name] = np.bytes_(f"{value}\r")
        for number, frame in enumerate(data):
            group[f"rock_0000_{number:04}.tif"] = frame[None]
        for name, frames, when in ("bak", early, 0), ("bak", late, 90), ("drk", DARKS, 90):
            for number, frame in enumerate(frames):
                group[f"rock{name}_{number:04}_{when:04}.tif"] = frame[None]
    return path


def dxchange(path, **datasets):
    usual = {"data": DATA, "data_white": FLATS, "data_dark": DARKS, "theta": BLOBS.angles}
    with h5py.File(path, "w") as file:
        for name, values in {**usual, **datasets}.items():
            if values is not None:
                file[f"exchange/{name}"] = values
    return path


def aps(path):
    with h5py.File(dxchange(path, theta=None), "a") as file:
        file["process/acquisition/rotation/rotation_start"] = [0.0]
        file["process/acquisition/rotation/rotation_step"] = [2.0]
        instrument = file.create_group("measurement/instrument")
        put(instrument, "detection_system/objective/resolution", [0.69], "microns")
        put(instrument, "detector/pixel_size", [3.45], "microns")
        put(instrument, "monochromator/energy", [25.5])
        put(instrument, "detector_motor_stack/setup/z", [60.0], "mm")
    return path


def als_dxchange(path):
    with h5py.File(dxchange(path), "a") as file:
        file["measurement/instrument/detector/pixel_size"] = [0.00065]
        file["measurement/instrument/monochromator/energy"] = np.full(91, 30000.0)
        file["measurement/instrument/camera_motor_stack/setup/camera_distance"] = np.full(91, 15.0)
    return path


def elettra(path):
    data, flats, darks = (values.swapaxes(0, 1) for values in (DATA, FLATS, DARKS))
    with h5py.File(dxchange(path, data=data, data_white=flats, data_dark=darks), "a") as file:
        file["exchange/data"].attrs["axes"] = "y:theta:x"
        put(file, "measurement/instrument/detector/pixel_size", 0.9, "µm")
        put(file, "measurement/instrument/monochromator/energy", 21000.0, "eV")
        put(file, "measurement/instrument/detector/distance", 150.0)
    return path
