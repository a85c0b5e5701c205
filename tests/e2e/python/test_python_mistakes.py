"""Bad input raises an exception that names the cause, and the interpreter lives on."""

import copy
import warnings

import numpy as np
import pytest
from held_scans import arguments_of, call, frames_in
from numpy.lib.stride_tricks import as_strided

SCAN = arguments_of()
PROJECTIONS, ANGLES, FLATS = SCAN["projections"], SCAN["angles"], SCAN["flats"]
VOLUME = np.ones((3, 48, 48), "f4")


@pytest.mark.parametrize(
    ("change", "saying"),
    [
        ({"projections": PROJECTIONS[:, 0]}, r"axes \(angle, row, column\).*one sinogram"),
        ({"projections": PROJECTIONS.swapaxes(0, 1)}, "swapaxes"),
        ({"flats": 1000}, "white_level"),
        ({"num_iter": 3}, r"unknown option.*help\(\)"),
        ({"projections": PROJECTIONS[:, :0]}, "projections is empty"),
        ({"projections": PROJECTIONS + 0j}, "real numbers, not complex"),
        ({"projections": "scan.h5"}, "real numbers"),
        ({"projections": None}, "real numbers"),
        ({"projections": np.ma.masked_less(PROJECTIONS, 2e4)}, "masked"),
        ({"projections": PROJECTIONS * np.nan}, "projection|finite|NaN"),
        ({"angles": ANGLES[1:]}, r"shape \(96,\) for 96 projections, not \(95,\)"),
        ({"angles": 180}, "angles must have the shape"),
        ({"angles": None}, "give the angles"),
        ({"angles": ANGLES * np.nan}, "angle"),
        ({"flats": FLATS[:, :, 1:]}, "flats"),
        ({"flats": FLATS[:0]}, "flats is empty"),
        ({"flats": None}, "flats"),
        ({"darks": FLATS[:, 1:]}, "darks"),
        ({"shifts": np.zeros((96, 3))}, "shifts must have the shape"),
        ({"shifts": np.full(96, np.inf)}, "shift"),
        ({"cone_views": np.zeros((96, 11))}, "cone_views must have the shape"),
        ({"centre": 24}, "did you mean.*center"),
        ({"centre": None}, "did you mean.*center"),
        ({"output": "volume.h5"}, "output"),
        ({"center": np.nan}, "center"),
        ({"center": 1e6}, "center|centre"),
        ({"filter": "hann\0"}, "filter"),
        ({"rings": 2}, "rings"),
        ({"rows": slice(0, 3, 2)}, "rows"),
        ({"rows": slice(5, 9)}, "rows"),
        ({"iterations": 3}, "iterations"),
        ({"out": VOLUME[1:]}, r"the shape \(3, 48, 48\)"),
        ({"out": VOLUME.astype("f8")}, "not float64"),
        ({"out": VOLUME.T.copy().T}, "side by side"),
        ({"out": np.broadcast_to(VOLUME, VOLUME.shape)}, "writable"),
        ({"out": VOLUME.tolist()}, "not list"),
        ({"out": PROJECTIONS.reshape(6, 48, 48)[3:]}, "shares its memory"),
        ({"out": as_strided(VOLUME.copy(), strides=(192, 192, 4))}, "overlap"),
    ],
)
@pytest.mark.filterwarnings("ignore")
def test_reconstruct_refuses(recon_mpi, backend, change, saying):
    with pytest.raises(ValueError, match=saying):
        call(recon_mpi.reconstruct, **SCAN | change, backend=backend)


@pytest.mark.parametrize(
    ("change", "saying"),
    [
        ({"volume": VOLUME[0]}, "three axes"),
        ({"volume": VOLUME[:0]}, "volume is empty"),
        ({"angles": []}, "angles is empty"),
        ({"angles": [0, np.inf]}, "angle"),
        ({"detector": 48}, "two counts"),
        ({"detector": (3, 0)}, "two counts"),
        ({"detector": (3, 2**64 + 48)}, "two counts"),
        ({"detector": (3, 2**30)}, "columns"),
        ({"rings": True}, "rings"),
    ],
)
def test_project_refuses(recon_mpi, backend, change, saying):
    arguments = {"volume": VOLUME, "angles": ANGLES} | change
    with pytest.raises(ValueError, match=saying):
        recon_mpi.project(arguments.pop("volume"), **arguments, backend=backend)


def test_a_projection_does_not_overwrite_its_volume(recon_mpi, backend):
    volume = VOLUME.copy()
    with pytest.raises(ValueError, match="shares its memory"):
        recon_mpi.project(volume, range(48), out=volume.reshape(48, 3, 48), backend=backend)


def test_a_given_centre_does_not_pass_for_a_found_one(recon_mpi):
    with pytest.raises(ValueError, match="no first guess"):
        call(recon_mpi.find_center, **SCAN, center=20)


def test_other_spellings_of_options_are_no_mistakes(recon_mpi, backend):
    common = {**SCAN, "center": 24.8, "backend": backend}
    np.testing.assert_array_equal(
        call(recon_mpi.reconstruct, **common, crop=((0, 9), (5, None)), air=2.0, no_check=True),
        call(recon_mpi.reconstruct, **common, crop="0:9,5:", air=2, check=False),
    )


def test_the_message_is_the_programs(recon_mpi, program, scan):
    with pytest.raises(ValueError, match="0.1 to 10") as raised:
        call(recon_mpi.reconstruct, **SCAN, rings=True, ring_strength=50)
    program.refuses(scan, "--rings", "--ring-strength", 50, saying=str(raised.value))


@pytest.mark.filterwarnings("ignore")
def test_too_little_memory(recon_mpi, backend):
    with pytest.raises(MemoryError, match="memory"):
        call(
            recon_mpi.reconstruct, **SCAN, center=24.8, volume=(4000, 30000, 30000), backend=backend
        )
    with pytest.raises(MemoryError, match="memory"):
        recon_mpi.project(VOLUME, range(9000), detector=(30000, 30000), backend=backend)


def test_a_plan_refuses_other_scans_and_lives_on(recon_mpi, backend):
    with call(recon_mpi.Plan, **SCAN, backend=backend) as plan:
        frames = frames_in(SCAN)
        first = plan(**frames)
        for change in ({"projections": PROJECTIONS[1:]}, {"flats": None}, {"darks": None}):
            with pytest.raises(ValueError, match=next(iter(change))):
                plan(**frames | change)
        with pytest.raises(TypeError, match="cannot be copied"):
            copy.copy(plan)
        np.testing.assert_array_equal(plan(**frames), first)
    with pytest.raises(ValueError, match="closed"):
        plan(**frames)


def test_warnings_are_pythons_and_nothing_is_printed(recon_mpi, backend, capfd):
    with pytest.warns(UserWarning, match="no darks") as heard:
        recon_mpi.reconstruct(PROJECTIONS, ANGLES, flats=FLATS, backend=backend)
    assert {warning.filename for warning in heard} == {__file__}
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        call(recon_mpi.reconstruct, **SCAN, backend=backend)
        with pytest.raises(UserWarning):
            call(recon_mpi.reconstruct, **SCAN, rings=True, backend=backend)
    assert capfd.readouterr() == ("", "")


def test_radians_do_not_pass_in_silence(recon_mpi, backend):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore")
        warnings.filterwarnings("error", ".*radians")
        with pytest.raises((UserWarning, ValueError), match="radians"):
            call(recon_mpi.reconstruct, **SCAN | {"angles": np.radians(ANGLES)}, backend=backend)
        with pytest.raises((UserWarning, ValueError), match="radians"):
            recon_mpi.project(VOLUME, np.radians(ANGLES), backend=backend)
