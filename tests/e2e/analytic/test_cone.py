"""Fan and cone beams, against line integrals that cones.py works out."""

import h5py
import numpy as np
import pytest
from cones import FULL, PIXEL, Cone
from scans import error, frames_of, pixel_positions, write_frames, write_scan


def test_the_simulation_has_the_manuals_geometry():
    """The ray through column u at source angle β has the parallel angle β − γ."""
    cone = Cone([40], rows=1, half_angle=20)
    gamma = np.arctan((np.arange(96) - cone.center) / cone.source)
    theta, t = np.radians(40) - gamma, cone.source * np.sin(gamma)
    parallel = sum(
        0.03
        * np.sqrt(2 * np.pi)
        * sigma
        * np.exp(-((t - x * np.cos(theta) - y * np.sin(theta)) ** 2) / (2 * sigma**2))
        for (x, y, _), sigma in cone.balls
    )
    assert error(cone.integrals()[0, 0], parallel) < 1e-9


def test_cone_beam_on_any_ranks_and_rows(program):
    cone = Cone(FULL, rows=96)
    path = cone.write(program.folder)
    result = program.reconstruct(path, *cone.options)
    assert result.report["center"] == pytest.approx(cone.center, abs=0.1)
    assert result.attributes["element_size_um"][0] == pytest.approx(50)
    assert error(result.volume, cone.truth()) < 0.03
    shared = program.reconstruct(path, *cone.options, "--memory", "4M", ranks=3)
    assert error(shared.volume, result.volume) < 1e-5
    assert max(np.diff(rank["rows"])[0] for rank in shared.report["devices"]) < 40
    assert (
        error(
            program.reconstruct(path, *cone.options, "--rows", "70:73").volume, result.volume[70:73]
        )
        < 1e-5
    )
    assert (
        error(program.reconstruct(path, *cone.options, "--backend", "cpu").volume, result.volume)
        < 1e-3
    )


@pytest.mark.parametrize(
    "angles",
    [
        FULL,
        np.linspace(0, 360, 201),
        np.linspace(0, 223, 200),
        np.linspace(100, -180, 250),
        np.linspace(300, 530, 200) % 360,
    ],
)
def test_wide_fan_over_any_arc(program, angles):
    cone = Cone(angles, rows=1, half_angle=20)
    result = program.reconstruct(cone.write(program.folder), *cone.options, "--filter", "ramp")
    assert result.report["center"] == pytest.approx(cone.center, abs=0.15)
    assert error(result.volume, cone.truth()) < 0.02


@pytest.mark.parametrize("half_angle", [4, 7, 14, 19, 35])
def test_back_ends_agree_at_any_cone_angle(program, half_angle):
    """Noise shows any sample that is taken from the wrong place."""
    if program.backend != "gpu":
        pytest.skip("this compares a GPU with the CPU")
    cone = Cone(np.arange(24) * 15 + 0.3, rows=301, columns=333, half_angle=half_angle)
    noise = np.random.default_rng(0).random((24, 301, 333))
    options = (
        write_scan(program.folder / "n.h5", noise, cone.angles),
        *cone.options,
        "--center",
        170.3,
    )
    on_cpu = program.reconstruct(*options, "--backend", "cpu").volume
    assert np.abs(program.reconstruct(*options).volume - on_cpu).max() < 1e-3 * on_cpu.max()


def test_short_cone_scan_from_compressed_frames(program):
    cone = Cone(np.linspace(0, 185, 200), half_angle=2)
    path = cone.write(program.folder, dtype="u2", chunks=(1, 64, 96), compression="gzip")
    assert error(program.reconstruct(path, *cone.options, ranks=3).volume, cone.truth()) < 0.03


def test_offset_detector(program):
    cone = Cone(np.arange(360), rows=5, center=15.4, reach=42)
    volume = program.reconstruct(cone.write(program.folder), *cone.options).volume
    assert volume.shape[1] > 155
    assert error(volume, cone.truth(volume.shape[1])) < 0.03


def test_rings_zingers_and_binning(program):
    cone, random = Cone(FULL, rows=32), np.random.default_rng(0)
    stripes = np.where(random.random((32, 96)) < 0.1, random.normal(0, 0.03, (32, 96)), 0)
    frames = frames_of(cone.integrals() + stripes)
    frames[0][random.random(frames[0].shape) < 1e-3] = 65000
    path = write_frames(program.folder / "cone.h5", frames, cone.angles)
    options = (*cone.options, "--center", cone.center)
    assert error(program.reconstruct(path, *options).volume, cone.truth()) > 0.2
    assert (
        error(
            program.reconstruct(path, *options, "--rings", "--zingers", ranks=2).volume,
            cone.truth(),
        )
        < 0.04
    )
    binned = program.reconstruct(cone.write(program.folder), *options, "--bin", 2).volume
    assert error(binned, cone.truth().reshape(16, 2, 48, 2, 48, 2).mean((1, 3, 5))) < 0.06


def test_sweep(program):
    cone = Cone(FULL, rows=9)
    path, backend = cone.write(program.folder), ("--backend", program.backend)
    done = program.run(
        "sweep", path, *cone.options, *backend, "--center", "45.2:53.2:2", "--row", 2, "-o", "s.h5"
    )
    assert "sharpest: centre 49.2," in done.stderr
    with h5py.File(program.folder / "s.h5") as file:
        expected = program.reconstruct(path, *cone.options, "--center", 51.2).volume[2]
        assert error(file["exchange/data"][3], expected) < 1e-5


def test_geometry_from_the_file(program):
    geometry = ("--source-axis", 30, "--source-detector", 120, "--pixel-size", PIXEL)
    shape = ("--shape", "200,24,96", "--object", "blobs", "--no-noise", "--center", 47.5)
    program.run("phantom", "cone.h5", *shape, *geometry)
    program.run("phantom", "parallel.h5", *shape, "--pixel-size", 50)
    result = program.reconstruct("cone.h5")
    assert result.report["settings"]["source-detector"] == 120
    assert error(result.volume[3:-3], program.reconstruct("parallel.h5").volume[3:-3]) < 0.03
    assert "30 mm from the axis" in program.run("info", "cone.h5").stdout
    assert program.reconstruct("cone.h5", "--no-cone").report["settings"]["source-axis"] is None
    with h5py.File(program.folder / "cone.h5", "a") as file:
        file["measurement/instrument/source/distance"][()] = -145e3
    assert program.reconstruct("cone.h5").report["settings"]["source-axis"] is None


def test_real_fan_beam(program, public):
    where = ("--data", "/entry1/tomo_entry/data/data", "--axes", "time:theta:x", "--times", "16:17")
    what = ("--angles", "0:350", "--input-kind", "attenuation")
    how = ("--source-axis", 100, "--source-detector", 300, "--pixel-size", 400)
    result = program.reconstruct(public / "gel_fan_36.nxs", *where, *what, *how)
    assert result.report["center"] == pytest.approx(140.3, abs=1)
    xs, ys = pixel_positions(282)
    image, radius = result.volume[0, 0], np.hypot(xs, ys)
    assert image[radius < 80].mean() > 10 * abs(image[radius > 125].mean())


@pytest.mark.parametrize(
    ("options", "saying"),
    [
        (
            ["--source-axis", 1, "--source-detector", 5, "--pixel-size", 200],
            ["source is inside", "1 mm", "1.28 mm"],
        ),
        (
            ["--source-axis", 20, "--source-detector", 50, "--pixel-size", 200],
            ["arc is too short", "180.0", "needs 19"],
        ),
        (["--source-axis", 20, "--pixel-size", 200], "--source-detector"),
        (["--source-axis", 20, "--source-detector", 50], "--pixel-size"),
        (["--source-axis", 50, "--source-detector", 20, "--pixel-size", 9], "before the sample"),
        (
            [
                "--source-axis",
                20,
                "--source-detector",
                50,
                "--pixel-size",
                9,
                "--algorithm",
                "fourier",
            ],
            "parallel beams",
        ),
    ],
)
def test_bad_geometry(program, scan, options, saying):
    program.refuses(scan, *options, saying=saying, ranks=2)


def test_a_fan_that_is_just_short_of_a_full_turn(program):
    beam = ("--source-axis", 100, "--source-detector", 200, "--pixel-size", 300)
    program.run("phantom", "f.h5", "--shape", "360,1,128", "--object", "blobs", "--no-noise", *beam)
    whole = program.reconstruct("f.h5").volume
    assert error(program.reconstruct("f.h5", "--projections", ":343").volume, whole) < 0.01


def test_given_distances_replace_the_files_for_paganin(program):
    beam = ("--source-axis", 100, "--pixel-size", 300, "--energy", 20)
    program.run("phantom", "f.h5", "--shape", "90,1,64", *beam, "--source-detector", 200)
    result = program.reconstruct("f.h5", "--source-detector", 250, "--delta-beta", 100)
    assert result.report["settings"]["distance"] == 150


def without(angles, *gaps):
    angles = np.asarray(angles, float)
    for start, stop in gaps:
        angles = angles[(angles < start) | (angles >= stop)]
    return angles


@pytest.mark.parametrize(
    "gaps", [[(100, 140)], [(30, 70), (130, 160)], [(10, 30), (75, 100), (135, 150)]]
)
def test_gaps_whose_rays_are_measured_from_the_other_side(program, gaps):
    cone = Cone(without(FULL, *gaps), rows=1, half_angle=12)
    result = program.reconstruct(cone.write(program.folder), *cone.options, "--filter", "ramp")
    assert result.report["center"] == pytest.approx(cone.center, abs=0.15)
    assert error(result.volume, cone.truth()) < 0.02
    assert "warning" not in result.log


@pytest.mark.parametrize(
    ("angles", "center", "saying"),
    [
        (without(np.arange(200), (80, 110)), None, "a gap of 31.0 degrees, from 79.0 to 110.0"),
        (without(np.arange(360), (20, 60), (200, 230)), None, "from 199.0 to 230.0"),
        (np.arange(220), 15.4, "offset scan needs a full turn, but the angles cover 220.0"),
    ],
)
def test_missing_rays_are_named(program, angles, center, saying):
    cone = Cone(angles, rows=1, center=center)
    result = program.reconstruct(cone.write(program.folder), *cone.options, "--center", cone.center)
    assert error(result.volume, cone.truth()) > 0.03
    assert result.log.count("warning") == 1
    assert saying in result.log


def test_slices_whose_rays_leave_the_detector_are_named(program):
    cone = Cone(np.arange(36) * 10, rows=40, half_angle=20)
    given = (cone.write(program.folder), *cone.options, "--center", cone.center)
    # The rim's nearest point is magnified by 1/(1 − tan 20°), so 20.5 rows hold 13.0 slices.
    log = program.reconstruct(*given, "--rows", ":4").log
    assert "warning: in 4 of 4 slices" in log
    assert "--rows 7:33 have all their rays" in log
    assert "the rim" not in program.reconstruct(*given, "--rows", "7:33").log
