"""How a geometry is given, simulated, recorded and refused."""

import json

import h5py
import numpy as np
import pytest
import tifffile
from facilities import DETECTOR, put, write_nxtomo
from orbits import Balls, Orbit, turn
from scans import error, frames_of

COUNT, ROWS, COLUMNS = 24, 20, 28
JITTER = np.random.default_rng(3).uniform(-2, 2, (COUNT, 2)).round(3)
JITTER -= JITTER.mean(0)
CONE = {"source_axis": 60.0, "source_detector": 150.0}
HELIX = {"pitch": 9.0, "angles": turn(COUNT, 720)}
CROOKED = {"roll": 5.0, "central_row": 6.5, "aspect": 1.5, "shifts": JITTER, "reverse": True}


def orbit_with(**terms):
    return Orbit(**{"rows": ROWS, "columns": COLUMNS, "angles": turn(COUNT), "pixel": 1.0, **terms})


def small_scan(program, **terms):
    orbit = orbit_with(**terms)
    return Balls.scattered(orbit.voxel, 4, 3, count=3).write(program.folder / "scan.h5", orbit)


def geometry_of(program, *arguments):
    return json.loads(program.run("info", *arguments, "--json").stdout)["geometry"]


def simulate(program, *options, **how):
    """The line integrals, and the table of bodies with z in place of the row."""
    exact = ("--no-noise", "--dtype", "float32", "--overwrite")
    program.run("phantom", "p.h5", "--shape", f"{COUNT},{ROWS},{COLUMNS}", *exact, *options, **how)
    with h5py.File(program.folder / "p.h5") as file:
        data, flat, dark = (file[f"exchange/data{end}"][...] for end in ("", "_white", "_dark"))
        bodies = file["phantom/bodies"][...]
        bodies[:, 4] -= file["phantom/central_row"][()]
    return -np.log((data - dark[0]) / (flat[0] - dark[0])), bodies


def sum_along_rays(bodies, views, voxel, aspect):
    """By the midpoint rule, with lengths in voxels."""
    steps = np.arange(-30, 30, 0.25)[:, None, None, None]
    frames = []
    for index in range(0, COUNT, 5):
        pixels, directions = views.rays(index)
        nearest = pixels - (pixels * directions).sum(-1, keepdims=True) * directions
        x, y, z = np.moveaxis(nearest / voxel + steps * directions, -1, 0)
        frames.append(0)
        for _, value, at_x, at_y, row, a, b, c, degrees in bodies:
            turned = (x - at_x + 1j * (y - at_y)) * np.exp(-1j * np.radians(degrees))
            q = (turned.real / a) ** 2 + (turned.imag / b) ** 2 + ((z / aspect - row) / c) ** 2
            frames[-1] += 0.25 * value * np.exp(-q / 2).sum(0)
    return np.array(frames)


@pytest.mark.parametrize(
    "terms",
    [CROOKED, {**CONE, **CROOKED, **HELIX}, {"laminography": 25.0}, {**CONE, "laminography": -30}],
    ids=["crooked", "crooked helix", "laminography", "cone laminography"],
)
def test_the_phantom_follows_the_conventions(program, terms):
    orbit = orbit_with(center=14.25, **terms)
    angles = ("--angles", f"0:{orbit.angles[-1]}", "--center", orbit.center)
    frames, bodies = simulate(program, "--object", "blobs", *angles, *orbit.options(program.folder))
    sums = sum_along_rays(bodies, orbit.views(), orbit.voxel, orbit.aspect)
    assert error(frames[::5], sums) < 1e-4


def test_the_phantom_takes_free_views_on_any_ranks(program):
    orbit = orbit_with(**CONE, **CROOKED)
    options = ("--object", "blobs", *orbit.views().options(program.folder / "views.txt"))
    frames, bodies = simulate(program, *options, ranks=2)
    assert error(frames[::5], sum_along_rays(bodies, orbit.views(), orbit.voxel, 1.5)) < 1e-4
    assert geometry_of(program, "p.h5")["kind"] == "free views"


def test_a_phantom_records_its_geometry_and_options_do_not_add_to_it(program):
    options = orbit_with(**CROOKED).options(program.folder)
    simulate(program, "--center", 14, *options)
    alone = program.reconstruct("p.h5", "--center", 14)
    used = {"center": 14, "central_row": 6.5, "roll": 5, "reverse": True, "kind": "circular"}
    assert alone.report["geometry"].items() >= used.items()
    repeated = program.reconstruct("p.h5", "--center", 14, *options)
    assert np.array_equal(repeated.volume, alone.volume)
    again = program.reconstruct("p.h5", "--config", "out.h5", output="again.h5")
    assert np.array_equal(again.volume, alone.volume)
    plain = geometry_of(program, "p.h5", "--roll", 0, "--no-reverse", "--shifts", "none")
    assert (plain["roll"], plain["reverse"], plain["shifts"]) == (0, False, None)


def test_convert_keeps_the_geometry(program):
    tifffile.imwrite(program.folder / "all.tif", np.ones((COUNT, ROWS, COLUMNS), "f4"))
    options = orbit_with(**CROOKED).options(program.folder)
    program.run("convert", "all.tif", "s.h5", "--angles", "0:345", *options)
    text = program.run("info", "s.h5", "--white-level", 1).stdout
    for words in ("roll of 5 ", "row 6.5", "shifts over", "0 to -345", "1500 um"):
        assert words in text


def lines(rows, between=" ", head="", end="\n"):
    return head + "".join(between.join(str(cell) for cell in row) + end for row in rows)


def test_shifts_as_people_save_them(program):
    scan = small_scan(program)
    pairs = (JITTER * [1, 0.5]).round(3)
    spans = "over {:.3g} columns and {:.3g} rows".format(*np.ptp(pairs, axis=0))
    for text in (
        lines(pairs, ",", "\ufeff# by hand\r\ndx,dy\r\n", "\r\n"),
        lines(pairs, ";").replace(".", ","),
        lines([(i, *pair) for i, pair in enumerate(pairs)], ",", ",shift_x,shift_y\n"),
        lines(pairs[:, ::-1], "\t", "rows\tcolumns\n"),
        lines(pairs.T),
    ):
        (program.folder / "s.csv").write_text(text, encoding="utf-8", newline="")
        assert spans in program.run("info", scan, "--shifts", "s.csv").stdout


def test_lists_follow_the_projections_in_use(program):
    orbit = orbit_with(angles=np.tile(turn(COUNT // 2, 180), 2), shifts=JITTER)
    balls = Balls.scattered(1.0, 4, 3, count=3)
    given = ("--center", orbit.center, *orbit.options(program.folder))
    scan = balls.write(program.folder / "scan.h5", orbit)
    series = program.reconstruct(scan, *given, "--time-series", 12).volume
    part = program.reconstruct(scan, *given, "--projections", "12:").volume
    late = orbit_with(angles=orbit.angles[12:], shifts=JITTER[12:])
    scan = balls.write(program.folder / "late.h5", late)
    alone = program.reconstruct(scan, "--center", late.center, *late.options(program.folder)).volume
    assert error(part, alone) < 1e-5
    assert error(series[1], alone) < 1e-5


def views_with(columns, values):
    vectors = orbit_with(**CONE).views().vectors
    vectors[0, columns] = values
    return lines(vectors)


@pytest.mark.parametrize(
    ("option", "text", "saying"),
    [
        ("--shifts", lines(JITTER[1:]), ["23 lines", "24 projections"]),
        ("--shifts", lines(np.hstack([JITTER, JITTER])), "4 numbers"),
        ("--shifts", lines([*JITTER[1:], ["nan", 0]]), ["line 24", "nan"]),
        ("--shifts", lines([[0, 30], *JITTER[1:]]), ["30 rows", "20 rows"]),
        ("--shifts", lines(np.abs(JITTER).astype(int), ","), "decimal comma"),
        ("--shifts", lines(JITTER[:, :1], head="dx,dy\n", end=",\n"), "under 'dy'"),
        ("--shifts", lines([["n/a", 0], *JITTER[1:]]), ["line 1", "n/a"]),
        ("--shifts", lines(JITTER, ",", "x (mm),y (mm)\n"), "in pixels"),
        ("--cone-views", lines(np.ones((COUNT, 11))), ["11 numbers", "12"]),
        ("--cone-views", views_with(slice(6, 9), 0), ["projection 0", "is zero"]),
        ("--cone-views", views_with(slice(9, 12), [2, 0, 0]), "are parallel"),
        ("--cone-views", views_with(slice(0, 3), [5, 90, 0]), "detector's plane"),
        ("--cone-views", views_with(slice(0, 3), 0), "inside the volume"),
        ("--parallel-views", views_with(slice(0, 3), [1, 0, 0]), "detector's plane"),
    ],
    ids=lambda value: value if len(value) < 20 and isinstance(value, str) else "",
)
def test_bad_lists_are_refused(program, option, text, saying):
    (program.folder / "list.txt").write_text(text)
    program.refuses(small_scan(program), option, "list.txt", saying=saying)


def test_options_that_cannot_apply_are_refused(program):
    scan = small_scan(program)
    views = orbit_with().views().options(program.folder / "views.txt")
    for option in (["--center", 9], ["--roll", 1], ["--angles", "0:9"], ["--pixel-size", 7]):
        program.refuses(scan, *views, *option, saying=[option[0], "views.txt"])
    program.refuses(scan, "--pitch", 3, saying="--pixel-size")
    program.refuses(scan, "--central-row", 900, saying=["900", "0 to 19"])
    program.refuses(scan, "--laminography", 90, saying="80")
    program.refuses(scan, *views, "--report", "views.txt", "--overwrite", saying="views.txt")
    shape = ("--shape", f"{COUNT},{ROWS},{COLUMNS}")
    program.refuses("phantom", "views.txt", *shape, *views, "--overwrite", saying="views.txt")
    program.run("phantom", "r.h5", "--scanner", "--frames", 1, "--flat-count", 1, "--dark-count", 1)
    program.run("phantom", "m.h5", "--particles", 4, "--box", 16)
    for other in ("r.h5", "m.h5"):
        program.refuses(other, "--roll", 1, saying="--roll")


def as_nxtomo(program, orbit, translations, **attributes):
    """The stages are 7 mm off their zero, and far away for the flats and darks."""
    integrals = Balls.scattered(orbit.voxel, 4, 3, count=3).integrals(orbit.views())
    data, flats, darks = frames_of(integrals)
    keys = np.repeat([2, 1, 0], [3, 3, len(data)])
    path = program.folder / "scan.nx"
    angles = np.r_[np.zeros(6), orbit.angles % 360]
    write_nxtomo(path, np.concatenate([darks, flats, data]).astype("f4"), keys, angles)
    with h5py.File(path, "a") as file:
        entry = file["entry0000"]
        entry.attrs.update(attributes)
        put(entry, f"{DETECTOR}/x_pixel_size", orbit.pixel, "mm")
        for axis, millimetres in translations.items():
            metres = np.r_[np.full(6, 99), millimetres + 7] / 1e3
            put(entry, f"sample/{axis}_translation", metres, "m")
    return path


@pytest.mark.parametrize(("axes", "version", "sign"), [("xy", 2, 1), ("yz", 1.3, 1), ("xy", 2, -1)])
def test_translations_become_shifts(program, axes, version, sign):
    orbit = orbit_with(shifts=JITTER, **CONE)
    moved = sign * JITTER * [1, -1] * orbit.voxel
    scan = as_nxtomo(program, orbit, dict(zip(axes, moved.T, strict=True)), version=version)
    cone = ("--center", orbit.center, "--source-axis", 60, "--source-detector", 150)
    applied = program.reconstruct(scan, *cone)
    assert f"{axes[0]}_translation is applied" in applied.log
    assert applied.log.count("opposite sign") == (2 if sign < 0 else 0)
    assert "neither confirm" not in applied.log
    np.savetxt(program.folder / "shifts.txt", JITTER)
    given = program.reconstruct(scan, *cone, "--shifts", "shifts.txt")
    assert error(applied.volume, given.volume) < 1e-5


def test_a_steady_climb_becomes_a_helix(program):
    orbit = orbit_with(**HELIX)
    scan = as_nxtomo(program, orbit, {"y": orbit.angles / 360 * 9}, version=2.0)
    found = geometry_of(program, scan)
    assert (found["kind"], found["shifts"]) == ("helical", None)
    assert found["pitch"] == pytest.approx(9)
    assert geometry_of(program, scan, "--pitch", 0)["kind"] == "circular"
    applied = program.reconstruct(scan, "--center", orbit.center).volume
    given = ("--center", orbit.center, "--pitch", 9, "--angles", f"0:{orbit.angles[-1]}")
    assert error(applied, program.reconstruct(scan, *given).volume) < 1e-5
    scan.unlink()
    scan = as_nxtomo(program, orbit, {"z": -orbit.angles / 360 * 9})
    against = program.reconstruct(scan, "--center", orbit.center, ranks=2)
    assert against.report["geometry"]["pitch"] == pytest.approx(9)
    assert error(against.volume, applied) < 1e-5


def test_a_recorded_tilt_and_central_ray_are_used(program):
    scan = as_nxtomo(program, orbit_with(**CONE), {})
    with h5py.File(scan, "a") as file:
        put(file, f"entry0000/{DETECTOR}/beam_center_y", 7.0)
        group = file["entry0000/sample"].create_group("transformations")
        put(group, "omega", file["entry0000/sample/rotation_angle"][()], "deg")
        put(group, "tilt", 30, "deg")
        group["tilt"].attrs.update(transformation_type="rotation", vector=[-1, 0, 0])
        group["omega"].attrs.update(transformation_type="rotation", depends_on="tilt")
    found = geometry_of(program, scan, "--source-axis", 60, "--source-detector", 150)
    assert (found["laminography"], found["central_row"]) == (30, 6.5)
