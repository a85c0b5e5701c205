"""Particle files as people have them: read correctly, or refused for their true cause."""

import json
import os

import h5py
import numpy as np
import pytest
from scans import error

from particles import (
    ANGLES,
    ORIGINS,
    Gaussians,
    make_map,
    matrices,
    read_star,
    write_mrc,
    write_star,
)


@pytest.fixture
def particles():
    return Gaussians(24, 30)


@pytest.fixture
def plain(program, particles):
    return make_map(program, particles.write(program.folder))[0]


def test_stacks_of_every_mode_in_any_order(program, particles):
    images = np.round(particles.images() * 4) + 60
    expected = make_map(program, particles.write(program.folder, images))[0]
    dtypes, order = ["i1", "<i2", ">u2", "<f2", ">f4"], np.random.default_rng(0).permutation(30)
    (program.folder / "Extract/job 1").mkdir(parents=True)
    for number, dtype in enumerate(dtypes):
        write_mrc(
            program.folder / f"Extract/{number}.mrc", images[number::5], 0, dtype, 64 * number
        )
    table = {"rlnImageName": [f"{row // 5 + 1}@Extract/{row % 5}.mrc" for row in order]}
    table |= {name: values[order] for name, values in particles.table.items()}
    star = write_star(
        program.folder / "Extract/job 1/a.star", particles=table, optics=particles.optics
    )
    program.folder = program.folder / "Extract"
    assert error(make_map(program, star, ranks=3)[0], expected) < 1e-4


def test_float16_stack(program, particles, plain):
    assert (
        0 < error(make_map(program, particles.write(program.folder, dtype="<f2"))[0], plain) < 0.01
    )


def test_relion_30_table_with_shifts_in_pixels(program, particles, plain):
    table = {"rlnImageName": [f"{row + 1}@p.mrcs" for row in range(30)]} | particles.table
    table |= {name[:-5]: table.pop(name) / 4 for name in ORIGINS}
    table |= {
        name: particles.optics[name]
        for name in ("rlnVoltage", "rlnSphericalAberration", "rlnAmplitudeContrast")
    }
    table |= {"rlnDetectorPixelSize": 14.0, "rlnMagnification": 35000.0}
    star = write_star(program.folder / "old.star", images=table)
    text = (
        star.read_text()
        .replace(" ", "\t")
        .replace("1@p.mrcs\t", "1@p.mrcs\t")
        .replace("\n", "\r\n")
    )
    star.write_text("\ufeff" + text.replace("\n7@p.mrcs", '\n"7@p.mrcs"'), newline="")
    assert error(make_map(program, star)[0], plain) < 1e-4


def test_angpix_replaces_the_tables(program, particles, plain):
    images = particles.images()
    particles.optics["rlnImagePixelSize"] = 1.0
    assert (
        error(make_map(program, particles.write(program.folder, images), "--angpix", 4)[0], plain)
        < 1e-4
    )


def test_hdf5_from_h5py(program, particles, plain):
    with h5py.File(program.folder / "p.h5", "w") as file:
        file.create_dataset(
            "particles/images", data=particles.images(), chunks=(4, 24, 24), compression="gzip"
        )
        for name, values in (particles.optics | particles.table).items():
            file[f"particles/{name}"] = values
    assert error(make_map(program, "p.h5", ranks=2)[0], plain) < 1e-4


def test_convert_loses_no_column(program, particles):
    particles.table |= {
        "myNote": '"two words"',
        "myCode": "007",
        "rlnGroupName": "1e5",
        "myUid": 2**62 + 1,
        "myVector": "[1,2.5]",
    }
    star = particles.write(program.folder, dtype="<f2")
    star.write_text("data_general\n_myAnswer 42\n" + star.read_text())
    program.run("convert", star, "p.h5", ranks=2)
    program.run("convert", "p.h5", "again.h5")
    blocks = read_star(star)
    with h5py.File(program.folder / "again.h5") as file:
        assert np.array_equal(file["particles/images"], particles.images().astype("f2"))
        assert file["tables/0/myAnswer"][0] == 42
        for name, text in {
            "myCode": b"007",
            "rlnGroupName": b"1e5",
            "myUid": b"4611686018427387905",
        }.items():
            assert file["particles"][name][0] == text
        for block in ("optics", "particles"):
            assert [name for name in file[block] if name != "images"] == list(blocks[block])
            for name, values in blocks[block].items():
                assert np.array_equal(file[block][name][...].astype(values.dtype), values)
    program.refuses("convert", star, "p.h5", saying="already exists")


def test_eman2_stack(program, particles, plain):
    table, images = particles.table, particles.images()
    with h5py.File(program.folder / "p.hdf", "w") as file:
        for row, matrix in enumerate(matrices(table)):
            group, least, most = (
                file.create_group(f"MDF/images/{row}"),
                images[row].min(),
                images[row].max(),
            )
            levels = np.round((images[row] - least) / (most - least) * 65535).astype("u2")
            group.create_dataset("image", data=levels, compression="gzip")
            shift = [-table[name][row] / 4 for name in ORIGINS] + [0]
            u, v = table["rlnDefocusU"][row] / 1e4, table["rlnDefocusV"][row] / 1e4
            header = {
                "stored_renderbits": 16,
                "stored_rendermin": least,
                "stored_rendermax": most,
                "apix_x": 4.0,
                "ptcl_source_image": np.bytes_("a.hdf"),
                "xform.projection": np.column_stack([matrix, shift]).ravel(),
                "ctf": np.bytes_(
                    f"E{(u + v) / 2} {u - v} {table['rlnDefocusAngle'][row]} 50 10 300 2.7 4 -1 0 0"
                ),
            }
            group.attrs.update({f"EMAN.{name}": value for name, value in header.items()})
    assert json.loads(program.run("info", "p.hdf", "--json").stdout)["layout"] == "EMAN2"
    program.run("convert", "p.hdf", "p.h5", ranks=2)
    assert error(make_map(program, "p.h5")[0], plain) < 1e-3
    with h5py.File(program.folder / "p.h5") as file:
        assert file["particles/EMAN.ptcl_source_image"][29] == b"a.hdf"


def edit(old, new):
    return lambda folder: (folder / "p.star").write_text(
        (folder / "p.star").read_text().replace(old, new)
    )


def poke(offset, value):
    def change(folder):
        with (folder / "p.mrcs").open("r+b") as file:
            file.seek(offset)
            file.write(value.tobytes())

    return change


DAMAGE = {
    "no stack": (lambda folder: (folder / "p.mrcs").unlink(), ["row 1", "p.mrcs is missing"]),
    "short stack": (
        lambda folder: os.truncate(folder / "p.mrcs", 30000),
        ["p.mrcs is short", "holds 12"],
    ),
    "past the end": (edit("000017@", "31@"), ["p.star, row 17", "30 images"]),
    "index 0": (edit("000017@", "0@"), ["row 17", "count from 1"]),
    "unknown mode": (poke(12, np.int32(4)), ["p.mrcs", "mode 4"]),
    "huge header": (poke(0, np.full(3, 2**31 - 1, "i4")), "p.mrcs is short"),
    "negative extension": (poke(92, np.int32(-8)), "not an MRC file"),
    "pose not finite": (edit("000009@p.mrcs ", "000009@p.mrcs nan #"), "row 9"),
    "no tilt": (edit("_rlnAngleTilt", "_other"), "lacks the column rlnAngleTilt"),
    "half a CTF": (edit("_rlnDefocusV", "_other"), ["rlnDefocusV", "--no-ctf"]),
    "unknown optics group": (edit("\n1 group1", "\n4 group1"), ["row 1", "rlnOpticsGroup"]),
    "not STAR": (lambda folder: (folder / "p.star").write_text("a,b\n1,2\n"), ["line 1", "data_"]),
}


@pytest.mark.parametrize("ranks", [None, 3])
@pytest.mark.parametrize("name", DAMAGE)
def test_unusable_set(program, particles, name, ranks):
    star = particles.write(program.folder).name
    DAMAGE[name][0](program.folder)
    program.refuses(
        star, "-o", "m.mrc", "--backend", program.backend, saying=DAMAGE[name][1], ranks=ranks
    )


@pytest.mark.parametrize("column", [ANGLES[1], ORIGINS[0], "rlnDefocusU", "rlnRandomSubset"])
def test_value_that_is_not_finite(program, particles, column):
    images = particles.images()
    particles.table[column] = np.where(np.arange(30) == 11, np.inf, particles.table[column])
    program.refuses(particles.write(program.folder, images), saying=["p.star, row 12", column])


def test_wrong_usage(program, particles, scan):
    star = particles.write(program.folder)
    program.refuses(star, "--symmetry", "X3", saying="I1 to I4")
    program.refuses(star, "--filter", "hann", saying="--filter does not apply to particles")
    program.refuses(scan, "--symmetry", "C2", saying="--symmetry does not apply")
    program.refuses(star, "-o", "map.tif", saying=".mrc or .h5")
    program.refuses("phantom", "a.h5", "--box", 32, saying="--particles")
    (program.folder / "p.mrcs").rename(program.folder / "p.mrc")
    edit("mrcs", "mrc")(program.folder)
    program.refuses(star, "-o", "p.mrc", "--overwrite", saying="same file as the input")


PUBLIC = {
    "relion31.star": (5, 256, 2.806),
    "relion31.v2.star": (5, 256, 2.806),
    "rln_proj_64_shifted.star": (4, 64, 1),
    "sample_particles_relion30.star": (17, 200, 1.338),
    "sample_particles_relion31.star": (17, 200, 1.4),
    "class_averages.mrcs": (100, 96, None),
    "relion31.6opticsgroups.star": "0003_shiny.mrcs is missing",
    "relion5.star": "toy_images_a.mrcs is missing",
    "sample_incomplete_ctf_params.star": "rlnVoltage",
    "star-syntax/postprocess.star": "rlnImageName",
    "star-syntax/loop_single_quote.star": "rlnImageName",
    "star-syntax/empty_loop.star": "rlnImageName",
    "star-syntax/rln3.1_data_style.star": "is missing",
}


@pytest.mark.parametrize("name", PUBLIC)
def test_public_file(program, public, name):
    path = public.parent / "particles" / name
    if isinstance(PUBLIC[name], str):
        program.refuses(path, saying=PUBLIC[name])
        return
    info = json.loads(program.run("info", path, "--json").stdout)
    assert (info["count"], info["box"], info["angpix"]) == pytest.approx(PUBLIC[name], rel=1e-3)
    assert f"{info['count']} of {info['box']} x" in program.run("info", path).stdout


def test_one_angstrom_in_a_header_is_no_pixel_size(program, particles, plain):
    images = particles.images()
    del particles.optics["rlnImagePixelSize"]
    program.refuses(particles.write(program.folder, images, pixel=1.0), saying="--angpix")
    assert (
        error(make_map(program, particles.write(program.folder, images, pixel=4.0))[0], plain)
        < 1e-4
    )


def renamed(program, particles, names):
    """The particles' table without its halves, and with other names for the images."""
    particles.write(program.folder)
    write_mrc(program.folder / "s.mrcs", particles.images(), 1.25)
    rows = np.arange(len(names)) * 30 // len(names)
    table = {name: values[rows] for name, values in particles.table.items()}
    table.pop("rlnRandomSubset", None)
    return table | {"rlnImageName": names}


@pytest.mark.parametrize("form", ["{}@>s.mrcs", "{}@s.mrcs:mrcs"])
def test_names_as_other_programs_write_them(program, particles, plain, form):
    table = renamed(program, particles, [form.format(row + 1) for row in range(30)])
    star = write_star(program.folder / "a.star", optics=particles.optics, particles=table)
    assert error(make_map(program, star)[0], plain) < 1e-4


def test_rows_of_one_image_stay_in_one_half(program, particles):
    halves = []
    for copies in 1, 2:
        names = [f"{row // copies + 1}@s.mrcs" for row in range(30 * copies)]
        table = renamed(program, particles, names)
        star = write_star(program.folder / "a.star", optics=particles.optics, particles=table)
        halves.append(make_map(program, star)[1])
    assert error(halves[1], halves[0]) < 1e-4


def test_a_background_only_shifts_the_map(program, particles, plain):
    lifted = make_map(program, particles.write(program.folder, particles.images() + 100))[0]
    assert error(lifted - lifted.mean(), plain - plain.mean()) < 0.02


def test_a_written_table_finds_its_own_stack(program):
    (program.folder / "sub").mkdir()
    for seed, name in enumerate(["a.star", "sub/a.star"]):
        program.run("phantom", name, "--particles", 30, "--box", 24, "--seed", seed)
    own = make_map(program, "sub/a.star")[0]
    (program.folder / "sub").rename(program.folder / "moved")
    (program.folder / "a.mrcs").unlink()
    assert error(make_map(program, "moved/a.star")[0], own) < 1e-4


def test_convert_keeps_a_given_pixel_size(program, particles):
    program.run("convert", particles.write(program.folder), "c.h5", "--angpix", 5.5)
    assert json.loads(program.run("info", "c.h5", "--json").stdout)["angpix"] == 5.5


def test_tables_of_classes_and_of_subtomograms(program, particles):
    write_mrc(program.folder / "s.mrcs", particles.images(), 1.25)
    table = {"rlnReferenceImage": ["1@s.mrcs", "2@s.mrcs"], "rlnPixelSize": [5, 5]}
    star = write_star(program.folder / "a.star", model_classes=table)
    info = json.loads(program.run("info", star, "--json").stdout)
    assert (info["count"], info["angpix"]) == (2, 5)
    write_star(star, model_classes=table | {"rlnImageDimensionality": [3, 3]})
    program.refuses(star, saying="subtomograms")
