"""Which rows go into a map, and into which half."""

import h5py
import numpy as np
import pytest
from scans import error

from particles import Gaussians, make_map, read_mrc, read_star, write_mrc, write_star


@pytest.fixture
def particles():
    return Gaussians(box=24, count=240)


def filaments_of_noise(particles, segments=12):
    """Each segment is the one before, moved along its filament by a pixel."""
    box, count, table = particles.box, particles.count, particles.table
    filament, place = np.divmod(np.arange(count), segments)
    noise = np.random.default_rng(3).standard_normal((count // segments, box, box + segments))
    for name in ("rlnAngleRot", "rlnAngleTilt", "rlnAnglePsi", "rlnOriginYAngst"):
        table[name] = table[name][filament]
    table["rlnOriginXAngst"] = (place - segments // 2) * particles.pixel
    table["rlnHelicalTubeID"] = filament % 2 + 1
    table["rlnMicrographName"] = [f"m{number // 2}.mrc" for number in filament]
    return np.array([noise[f, :, p : p + box] for f, p in zip(filament, place, strict=True)])


def test_segments_of_a_filament_stay_together(program):
    particles = Gaussians(box=24, count=1200, ctf=False)
    images = filaments_of_noise(particles)
    *_, report = make_map(program, particles.write(program.folder, images))
    assert min(report["fsc"][3:11]) > 0.5
    assert report["resolution"] is None and "segments of 100 filaments" in report["log"]
    del particles.table["rlnRandomSubset"]
    *_, report = make_map(program, particles.write(program.folder, images))
    assert report["halves"] == [600, 600] and "overlapping" not in report["log"]
    assert abs(np.mean(report["fsc"][3:11])) < 0.1


def test_without_micrograph_names_each_stack_numbers_its_filaments(program, particles):
    images = particles.images()
    rows = np.arange(particles.count)
    for stack in range(4):
        write_mrc(program.folder / f"m{stack}.mrcs", images[60 * stack :][:60])
    table = particles.table | {
        "rlnImageName": [f"{row % 60 + 1}@m{row // 60}.mrcs" for row in rows],
        "rlnHelicalTubeID": rows % 60 // 20 + 1,
    }
    sound = table | {"rlnRandomSubset": rows // 20 % 2 + 1}
    write_star(program.folder / "sound.star", optics=particles.optics, particles=sound)
    program.run("convert", "sound.star", "merged.star")
    assert all(make_map(program, star)[3]["resolution"] for star in ("sound.star", "merged.star"))
    mixed = write_star(program.folder / "mixed.star", optics=particles.optics, particles=table)
    assert "segments of 12 filaments" in make_map(program, mixed)[3]["log"]


def test_copies_in_both_halves_give_no_resolution(program, particles):
    star = particles.write(program.folder)
    names = [f"{row // 2 + 1}@{row % 2 * './'}p.mrcs" for row in range(particles.count)]
    write_star(star, optics=particles.optics, particles={"rlnImageName": names} | particles.table)
    *_, report = make_map(program, star)
    assert report["resolution"] is None and "copies of 120 images" in report["log"]
    star.write_text(star.read_text().replace("@./", "@"))
    # The copies become images of their own, and are known only by their former names.
    program.run("convert", star, "copied.star")
    *_, report = make_map(program, "copied.star")
    assert report["resolution"] is None and "copies of 120 images" in report["log"]


def picked_twice(particles):
    """Noise, in which each even row is followed by the same place, extracted a pixel further on."""
    box, table = particles.box, particles.table
    spot, is_second = np.divmod(np.arange(particles.count), 2)
    noise = np.random.default_rng(3).standard_normal((particles.count // 2, box, box + 1))
    table |= {name: cells[spot] for name, cells in table.items() if name != "rlnRandomSubset"}
    table["rlnRandomSubset"] = is_second + 1
    table["rlnOriginXAngst"] = table["rlnOriginXAngst"] + is_second * particles.pixel
    table["rlnCoordinateX"] = 100 + 30 * (spot % 10) + is_second
    table["rlnCoordinateY"] = 100 + 30 * (spot // 10 % 3)
    table["rlnMicrographName"] = [f"job{row % 2}/m{row // 60}.mrc" for row in range(len(spot))]
    return np.array([noise[s, :, k : k + box] for s, k in zip(spot, is_second, strict=True)])


def test_duplicate_picks(program, particles):
    images = picked_twice(particles)
    particles.table["rlnAngleRot"][1::2] += 120
    star = particles.write(program.folder, images)
    *_, report = make_map(program, star, "--symmetry", "C3")
    assert min(report["fsc"][3:11]) > 0.5
    assert report["resolution"] is None and "duplicate picks of 120 particles" in report["log"]
    assert "duplicate picks" not in make_map(program, star)[3]["log"]
    del particles.table["rlnRandomSubset"]
    *_, report = make_map(program, particles.write(program.folder, images), "--symmetry", "C3")
    assert report["halves"] == [120, 120] and abs(np.mean(report["fsc"][3:11])) < 0.1


@pytest.mark.parametrize("copies", [20, 1])
def test_copies_under_other_names(program, particles, copies):
    rows = np.r_[: particles.count - copies, :copies]
    images = np.random.default_rng(0).normal(particles.images(), 3)[rows]
    particles.table = {name: cells[rows] for name, cells in particles.table.items()}
    particles.table["rlnRandomSubset"] = 1 + (np.arange(particles.count) >= particles.count // 2)
    star = particles.write(program.folder, images)
    *_, report = make_map(program, star, ranks=2 if copies > 1 else None)
    assert (report["resolution"] is None) == ("20 pairs of identical" in report["log"])
    assert (report["resolution"] is None) == (copies > 1)


def test_select(program, particles):
    rows = np.arange(particles.count)
    particles.optics |= {"rlnOpticsGroup": [1, 2], "rlnOpticsGroupName": ["a", "b"]}
    particles.table |= {"rlnClassNumber": rows // 4 % 3 + 1, "rlnOpticsGroup": 1 + (rows >= 40)}
    images = particles.images().astype("f2")
    program.run("convert", particles.write(program.folder, images, dtype="f2"), "p.h5")
    wanted = (particles.table["rlnClassNumber"] != 2) & (rows >= 40)
    wishes = ("--select", "_rlnClassNumber=1.0, 3,rlnOpticsGroupName=b")
    program.run("convert", "p.h5", "some.star", *wishes, ranks=2)
    assert (read_mrc(program.folder / "some.mrcs") == images[wanted]).all()
    tables = read_star(program.folder / "some.star")
    assert list(tables["optics"]["rlnOpticsGroupName"]) == ["b"]
    assert (tables["particles"]["rlnAnglePsi"] == particles.table["rlnAnglePsi"][wanted]).all()
    expected, *_ = make_map(program, "some.star")
    full, *_, report = make_map(program, "p.star", *wishes)
    assert error(full, expected) < 1e-4 and "several classes" in report["log"]
    program.refuses("p.star", "--select", "rlnClasNumber=1", saying="did you mean rlnClassNumber")
    program.refuses("p.star", "--select", "rlnClassNumber!=1", saying="no <, > or !=")
    program.refuses("p.star", "--select", "rlnClassNumber=4", saying="none of the 240 rows")


def test_selected_rows_keep_their_numbers(program, particles):
    images = particles.images()
    images[9, 0, 0] = np.nan
    star = particles.write(program.folder, images)
    *_, report = make_map(program, star, "--select", "rlnRandomSubset=2")
    assert "row 10" in report["log"]


def test_convert_spares_its_input(program, particles):
    particles.write(program.folder).rename(program.folder / "q.star")
    program.refuses("convert", "q.star", "p.star", "--overwrite", saying="p.mrcs, from which")


@pytest.mark.slow(cases=0)
def test_origins_in_pixels_reach_relion(program, particles):
    program.run("convert", particles.write(program.folder), "p.h5")
    with h5py.File(program.folder / "p.h5", "a") as file:
        file["particles/rlnOriginX"] = file.pop("particles/rlnOriginXAngst")[...] / particles.pixel
    program.run("convert", "p.h5", "out.star")
    written = read_star(program.folder / "out.star")["particles"]
    assert np.allclose(written["rlnOriginXAngst"], particles.table["rlnOriginXAngst"])


def test_optics_beside_each_particle_become_groups(program, particles):
    """RELION takes the optics from the groups alone."""
    particles.write(program.folder)
    rows = np.arange(particles.count)
    optics = {"rlnVoltage": 200 + 100 * (rows % 2), "rlnSphericalAberration": 2.7}
    optics |= {"rlnBeamTiltX": rows // 120 * 1.5, "rlnImagePixelSize": 4 + (rows == 7)}
    names = {"rlnImageName": [f"{row + 1}@p.mrcs" for row in rows]}
    star = write_star(program.folder / "q.star", particles=names | optics)
    program.run("convert", star, "o.star")
    tables = read_star(program.folder / "o.star")
    groups = tables["particles"]["rlnOpticsGroup"].astype(int) - 1
    assert list(tables["optics"]["rlnOpticsGroup"]) == [1, 2, 3, 4, 5]
    for name, values in optics.items():
        assert (tables["optics"][name][groups] == values).all()


def test_other_programs_tables_are_refused_by_name(program, particles):
    folder = program.folder
    cistem = {"cisTEMPositionInStack": [1, 2], "cisTEMAnglePsi": 0.0}
    program.refuses(write_star(folder / "c.star", **{"": cistem}), saying="cisTEM")
    (folder / "c.par").write_text("C  PSI THETA PHI\n1 10.0 20.0 30.0\n")
    program.refuses("c.par", saying="cisTEM")
    tilts = {"rlnImageName": ["TS_01/1_stack2d.mrcs"], "rlnTomoVisibleFrames": "[1,1,0]"}
    star = write_star(folder / "t.star", optics=particles.optics, particles=tilts)
    program.refuses(star, saying="RELION 5's tilt stacks")
