"""The package's results, against the program's and against analytic answers."""

import h5py
import numpy as np
import pytest
from held_scans import arguments_of, call, frames_in, read_arguments
from scans import Blobs, error

# The program and the library may batch the slices differently.
ROUNDING = 1e-5
FULL_TURN = np.arange(180) * 2


@pytest.mark.parametrize(
    ("keywords", "words"),
    [({}, []), ({"center": 295.75, "rings": True}, ["--center", 295.75, "--rings"])],
)
@pytest.mark.filterwarnings("ignore")
def test_tooth_equals_the_programs_volume(recon_mpi, program, public, keywords, words):
    wanted = program.reconstruct(public / "tooth.h5", *words)
    scan = read_arguments(public / "tooth.h5")
    volume = call(recon_mpi.reconstruct, **scan, backend=program.backend, **keywords)
    assert volume.dtype == np.float32
    np.testing.assert_array_equal(volume, wanted.volume)


@pytest.mark.slow(cases=2)
@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        (
            {"rows": slice(2, 6), "columns": (2, 62), "bin": np.int8(2)},
            "--rows 2:6 --columns 2:62 --bin 2",
        ),
        ({"center": (32.7, 32.9), "rings": False, "air": None}, "--center 32.7,32.9"),
        ({"volume": np.array([3, 40, 50]), "slices": range(1, 3)}, "--volume 3,40,50 --slices 1:3"),
        (
            {"projections": slice(90), "crop": np.s_[4:, :50]},
            "--projections :90 --crop 4:,:50",
        ),
        ({"algorithm": "cgls", "iterations": 3}, "--algorithm cgls --iterations 3"),
        (
            {"source_axis": 100, "source_detector": 200.0, "pixel_size": np.float32(100)},
            "--source-axis 100 --source-detector 200 --pixel-size 100",
        ),
        ({"laminography": 20, "center": 32.8}, "--laminography 20 --center 32.8"),
        ({"zingers": True, "wide": False, "filter": "hann"}, "--zingers --wide off --filter hann"),
    ],
)
@pytest.mark.filterwarnings("ignore")
def test_keywords_are_the_programs_options(recon_mpi, program, keywords, words):
    scan = Blobs(64, 7, angles=FULL_TURN).write(program.folder / "scan.h5", dtype="u2")
    wanted = program.reconstruct(scan, *words.split()).volume
    rest = read_arguments(scan)
    projections = rest.pop("projections")
    volume = recon_mpi.reconstruct(projections, **rest, backend=program.backend, **keywords)
    assert error(volume, wanted) < ROUNDING


def test_volume_and_center_are_true(recon_mpi, backend):
    blobs = Blobs(64, 3)
    scan = arguments_of(blobs)
    assert call(recon_mpi.find_center, **scan, backend=backend) == pytest.approx(
        blobs.center, abs=0.1
    )
    volume = call(
        recon_mpi.reconstruct, **scan, center=blobs.center, filter="ramp", backend=backend
    )
    assert error(volume, blobs.truth()) < 0.01


@pytest.mark.parametrize("columns", [None, 71])
def test_projections_are_true(recon_mpi, backend, columns):
    blobs = Blobs(columns or 64, 3, center=30.25, radius=28)
    detector = columns and (3, columns)
    projections = recon_mpi.project(
        blobs.truth(64), blobs.angles, center=30.25, detector=detector, backend=backend
    )
    assert error(projections, blobs.integrals()) < 0.01


def test_shifts_are_an_array(recon_mpi, backend):
    blobs = Blobs(64, 3, radius=26)
    shifts = np.arange(len(blobs.angles)) % 5 - 2
    moved = [
        np.roll(frame, shift, 1) for frame, shift in zip(blobs.integrals(), shifts, strict=True)
    ]
    how = {"input_kind": "attenuation", "center": blobs.center, "filter": "ramp"}
    volume = recon_mpi.reconstruct(moved, blobs.angles, shifts=shifts, backend=backend, **how)
    assert error(volume, blobs.truth()) < 0.01


def test_free_views_need_no_angles(recon_mpi, backend):
    blobs = Blobs(48, 3, center=23.5)
    cos, sin = np.cos(np.radians(blobs.angles)), np.sin(np.radians(blobs.angles))
    zero = np.zeros_like(cos)
    views = np.column_stack(
        [-sin, cos, zero, zero, zero, zero, cos, sin, zero, zero, zero, zero + 1]
    )
    # Voxels of 1 mm, and values in 1/cm.
    projections = recon_mpi.project(10 * blobs.truth(), parallel_views=views, backend=backend)
    assert error(projections, blobs.integrals()) < 0.03


def unaligned(frames):
    moved = np.empty(frames.nbytes + 1, "u1")[1:].view(frames.dtype).reshape(frames.shape)
    moved[...] = frames
    return moved


def read_only(frames):
    return np.frombuffer(frames.tobytes(), frames.dtype).reshape(frames.shape)


FORMS = {
    "Fortran": np.asfortranarray,
    "sinograms": lambda frames: frames.swapaxes(0, 1).copy().swapaxes(0, 1),
    "backwards": lambda frames: frames[::-1, ::-1].copy()[::-1, ::-1],
    "every other column": lambda frames: frames.repeat(2, axis=2)[:, :, ::2],
    "cropped": lambda frames: np.pad(frames, 1)[1:-1, 1:-1, 1:-1],
    "unaligned": unaligned,
    "read-only": read_only,
    "lists": np.ndarray.tolist,
    **{
        name: lambda frames, name=name: frames.astype(name)
        for name in ("u2", "i2", "u4", "i4", "i8", "u8", "f8", "g", ">u2", ">f4")
    },
}


@pytest.mark.parametrize("form", FORMS)
def test_any_order_and_type(recon_mpi, backend, form):
    scan = {**arguments_of(), "center": 24.8, "backend": backend}
    volume = call(recon_mpi.reconstruct, **scan | frames_in(scan, FORMS[form]))
    assert error(volume, call(recon_mpi.reconstruct, **scan)) < ROUNDING


@pytest.mark.parametrize("dtype", ["u1", "i1", "f2"])
@pytest.mark.filterwarnings("ignore")
def test_small_types(recon_mpi, backend, dtype):
    blobs = Blobs(48, 2)
    counts = np.round(120 * np.exp(-blobs.integrals()))
    how = {"white_level": 120, "center": blobs.center, "backend": backend}
    volume = recon_mpi.reconstruct(counts.astype(dtype), blobs.angles, **how)
    assert error(volume, recon_mpi.reconstruct(counts, blobs.angles, **how)) < ROUNDING


def test_one_flat_and_a_broadcast_dark(recon_mpi, backend):
    scan = {**arguments_of(), "center": 24.8, "backend": backend}
    flat, dark = scan["flats"][1], np.broadcast_to(scan["darks"][1], (4, 3, 48))
    volume = call(recon_mpi.reconstruct, **scan | {"flats": flat, "darks": dark})
    assert error(volume, call(recon_mpi.reconstruct, **scan)) < ROUNDING


def test_datasets_of_h5py_and_a_mapped_result(recon_mpi, backend, scan, tmp_path):
    out = np.lib.format.open_memmap(tmp_path / "volume.npy", "w+", "f4", (7, 64, 64))
    with h5py.File(scan) as file:
        data, angles, flats, darks = (
            file["exchange"][name] for name in ("data", "theta", "data_white", "data_dark")
        )
        volume = recon_mpi.reconstruct(
            data, angles, flats=flats, darks=darks, out=out, backend=backend
        )
    assert volume is out
    wanted = call(recon_mpi.reconstruct, **read_arguments(scan), backend=backend)
    np.testing.assert_array_equal(np.load(tmp_path / "volume.npy"), wanted)


def test_a_plan_serves_many_scans(recon_mpi, backend):
    samples = [Blobs(64, 3, seed=seed) for seed in (1, 2, 3)]
    with call(recon_mpi.Plan, **arguments_of(samples[0]), filter="ramp", backend=backend) as plan:
        assert plan.shape == (3, 64, 64)
        assert plan.center == pytest.approx(samples[0].center, abs=0.1)
        out = np.full((3, 70, 70), np.nan, "f4")
        for gain, blobs in enumerate(samples, 1):
            frames = frames_in(arguments_of(blobs), lambda frames, gain=gain: gain * frames)
            assert error(plan(**frames, out=out[:, :64, :64]), blobs.truth()) < 0.02
    assert np.isnan(out[:, 64:]).all()
    assert np.isnan(out[:, :, 64:]).all()


def test_a_plan_projects_many_volumes(recon_mpi, backend):
    samples = [Blobs(64, 3, center=31.5, seed=seed) for seed in (1, 2)]
    plan = recon_mpi.ProjectionPlan(samples[0].truth(), samples[0].angles, backend=backend)
    assert (plan.shape, plan.center) == ((128, 3, 64), 31.5)
    for blobs in samples:
        assert error(plan(blobs.truth()), blobs.integrals()) < 0.01


def test_help_and_version_are_the_programs(recon_mpi, program):
    assert "ring_strength=X (default 1)" in recon_mpi.reconstruct.__doc__
    assert "ring_strength" not in recon_mpi.project.__doc__
    assert recon_mpi.__version__ in program.run("--version").stdout.split()
