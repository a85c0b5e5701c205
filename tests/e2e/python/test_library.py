"""librecon as a file, and its values against the program's for each geometry and algorithm."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from held_scans import arguments_of, call, frames_in, read_arguments
from scans import Blobs, error, frames_of, write_frames

pytestmark = pytest.mark.filterwarnings("ignore")
FULL_TURN = np.arange(96) * 3.75
CONE = {"source_axis": 40, "source_detector": 60, "pixel_size": 100}


def names_in(*words):
    done = subprocess.run([str(word) for word in words], capture_output=True, text=True, check=True)
    return done.stdout


def needed_by(path):
    return re.findall(r"NEEDED +lib(\S+?)\.so", names_in("objdump", "-p", path))


@pytest.fixture
def library(recon_mpi):
    return Path(recon_mpi.__file__).with_name("librecon.so")


def test_it_exports_the_promised_names_and_no_others(library):
    promised = "center destroy error execute find_center get_option make_plan version"
    exported = names_in("nm", "-D", "--defined-only", library).split()[2::3]
    assert sorted(exported) == [f"recon_{name}" for name in promised.split()]


@pytest.mark.skipif(not shutil.which("c++"), reason="there is no C++ compiler")
def test_cpp_can_name_each_type_without_a_keyword(tmp_path):
    header = Path(__file__).parents[3] / "src/api/recon.h"
    if not header.exists():
        pytest.skip("the sources are not beside the tests")
    types = set(re.findall(r"(?:struct|enum) (recon_\w+)", header.read_text()))
    source = tmp_path / "use.cpp"
    source.write_text("".join(f"{name} *a_{name};\n" for name in types))
    names_in("c++", "-fsyntax-only", "-Wshadow", "-pedantic", "-Werror", "-include", header, source)


def test_it_needs_only_fftw_and_the_compilers_libraries(library):
    compilers = {"c", "m", "dl", "rt", "pthread", "gomp", "omp", "gcc_s", "stdc++"}
    assert set(needed_by(library)) - compilers == {"fftw3f", "fftw3f_threads"}


def test_the_program_starts_without_cuda(program_path):
    needed = needed_by(program_path)
    assert "fftw3f" in needed
    assert not {"cuda", "cudart", "cufft"} & set(needed)


def test_a_gpu_without_cufft_is_an_error(program, scan, tmp_path):
    if program.backend != "gpu":
        pytest.skip("it needs a GPU")
    for version in (11, 12):
        (tmp_path / f"libcufft.so.{version}").touch()
    folders = f"{tmp_path}:{os.environ.get('LD_LIBRARY_PATH', '/none')}"
    done = program.run(scan, env={"LD_LIBRARY_PATH": folders}, status=1)
    assert "cuFFT is missing" in done.stderr


def free_views(angles):
    cos, sin, zero = np.cos(np.radians(angles)), np.sin(np.radians(angles)), 0 * angles
    rays, across = np.stack([-sin, cos, zero], 1), np.stack([cos, sin, zero], 1)
    up = np.stack([zero, zero, zero + 1], 1)
    return np.hstack([-40 * rays, 20 * rays - 0.13 * across, 0.1 * across, 0.1 * up])


def as_words(keywords, folder):
    """Arrays become the files that the program reads."""
    for name, value in keywords.items():
        text = value
        if isinstance(value, np.ndarray):
            text = folder / f"{name}.txt"
            np.savetxt(text, value, "%.17g")
        yield f"--{name.replace('_', '-')}" + ("" if value is True else f"={text}")


def write_sample(path, seed=1):
    """It has noise and a dropped frame."""
    frames = frames_of(Blobs(48, 20, angles=FULL_TURN, seed=seed).integrals())
    projections = np.random.default_rng(seed).poisson(frames[0])
    projections[30] = 0
    return write_frames(path, (projections, *frames[1:]), FULL_TURN, "u2")


def arguments_for(path, keywords):
    scan = read_arguments(path)
    if "cone_views" in keywords:
        del scan["angles"]
    if "white_level" in keywords:
        del scan["flats"]
    return scan | keywords


RECONSTRUCTIONS = {
    "cleaned": {"rings": True, "zingers": True, "air": 2, "bin": 2, "crop": "2:20,4:22"},
    "helix": CONE | {"pitch": 0.5, "center": 24.8},
    "cgls on a cone": CONE | {"algorithm": "cgls", "iterations": 2, "bin": 2},
    "tv": {"algorithm": "tv", "iterations": 3},
    "sirt with a roll": {"algorithm": "sirt", "iterations": 2, "roll": 2, "slices": "8:11"},
    "direct": {"algorithm": "direct", "rows": "3:8", "columns": "2:47"},
    "paganin": {"delta_beta": 50, "energy": 20, "distance": 30, "pixel_size": 2},
    "cone with paganin": CONE | {"delta_beta": 50, "energy": 20, "pixel_aspect": 1.5},
    "hardening": {"beam_hardening": "auto", "flat_exposure": 0.9},
    "levels": {"white_level": 30000, "flip": "both", "reverse": True},
    "wide": {"center": 10.5, "pixel_size": 10},
    "wide sample": {"sample_diameter": 0.8, "pixel_size": 10},
    "laminography": {"laminography": 25, "center": 24.8, "volume": "6,40,44"},
    "shifts": {"shifts": np.stack([np.sin(FULL_TURN), np.cos(FULL_TURN)], 1), "central_row": 8},
    "free views": {"cone_views": free_views(FULL_TURN)},
    "calibration": {"calibrate": True, "roll": 3},
}


@pytest.mark.slow(cases=3)
@pytest.mark.parametrize("name", RECONSTRUCTIONS)
def test_volume_is_the_programs(recon_mpi, program, tmp_path, name):
    keywords, scan = RECONSTRUCTIONS[name], write_sample(tmp_path / "scan.h5")
    wanted = program.reconstruct(scan, *as_words(keywords, tmp_path)).volume
    volume = call(recon_mpi.reconstruct, **arguments_for(scan, keywords), backend=program.backend)
    assert wanted.any()
    np.testing.assert_array_equal(volume, wanted)


@pytest.mark.slow(cases=1)
@pytest.mark.parametrize(
    "keywords",
    [
        {},
        CONE,
        {"volume": "40,200,200"},
        CONE | {"algorithm": "cgls", "iterations": 1},
    ],
)
def test_little_memory_gives_the_same_volume(recon_mpi, backend, tmp_path, keywords):
    """The plan then has many bands, and a solver keeps its fields further away."""
    scan = arguments_of(Blobs(256, 40, angles=np.arange(60) * 6.0), "u2")
    scan |= keywords | {"center": 128.8, "backend": backend, "check": False}
    limit = {"memory": "24M"} if backend == "cpu" else {"gpu_memory": "160M"}
    with call(recon_mpi.Plan, **scan, **limit, scratch=str(tmp_path)) as plan:
        volumes = [call(plan, **frames_in(scan)) for _ in range(2)]
    np.testing.assert_array_equal(*volumes)
    assert error(volumes[0], call(recon_mpi.reconstruct, **scan)) < 1e-4


@pytest.mark.slow(cases=1)
@pytest.mark.parametrize("name", ["tv", "cgls on a cone", "helix", "laminography", "cleaned"])
def test_a_plan_keeps_nothing_of_an_earlier_scan(recon_mpi, backend, tmp_path, name):
    keywords = {"center": 24.8, "backend": backend} | RECONSTRUCTIONS[name]
    first, second = (read_arguments(write_sample(tmp_path / "a.h5", seed)) for seed in (1, 2))
    with call(recon_mpi.Plan, **first, **keywords) as plan:
        call(plan, **frames_in(first))
        volume = call(plan, **frames_in(second))
    np.testing.assert_array_equal(volume, call(recon_mpi.reconstruct, **second, **keywords))


def test_a_kept_plan_warns_of_a_blank_frame_in_a_later_scan(recon_mpi, backend):
    scan = arguments_of(Blobs(64, 2))
    later = frames_in(scan, np.copy)
    later["projections"][30] = 0
    with call(recon_mpi.Plan, **scan, backend=backend) as plan, pytest.warns(match="blank frame"):
        call(plan, **later)


@pytest.mark.slow(cases=1)
@pytest.mark.parametrize(
    "keywords",
    [CONE | {"center": 24.8, "pitch": 0.5}, {"center": 24.8}, {"center": 22, "laminography": 20}],
)
def test_projections_are_the_programs(recon_mpi, program, tmp_path, keywords):
    volume = Blobs(48, 20).truth().astype("f4")
    with h5py.File(tmp_path / "volume.h5", "w") as file:
        file["exchange/data"] = volume
    like = ("--like", write_sample(tmp_path / "scan.h5"), "--backend", program.backend)
    program.run("project", "volume.h5", *like, "-o", "out.h5", *as_words(keywords, tmp_path))
    projections = recon_mpi.project(volume, FULL_TURN, backend=program.backend, **keywords)
    with h5py.File(tmp_path / "out.h5") as file:
        np.testing.assert_allclose(projections, file["exchange/data"], 1e-5, 1e-7)
