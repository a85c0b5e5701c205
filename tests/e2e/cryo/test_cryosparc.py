"""cryoSPARC's tables, and STAR files that are made of them."""

import json

import numpy as np
import pytest
from scans import error
from scipy.spatial.transform import Rotation

from particles import (
    ORIGINS,
    Gaussians,
    fsc,
    make_map,
    matrices,
    read_mrc,
    read_star,
    relion,
    write_mrc,
)


def write_cs(path, fields, rows=slice(None)):
    count = len(fields["uid"])
    arrays = {name: np.asarray(values) for name, values in fields.items()}
    types = [
        (name, "<f4" if values.dtype.kind == "f" else values.dtype, values.shape[1:])
        for name, values in arrays.items()
    ]
    table = np.zeros(count, types)
    for name, values in arrays.items():
        table[name] = values
    with path.open("wb") as file:
        np.save(file, table[rows])
    return path


def only(fields, *slots):
    return {name: fields[name] for name in fields if name.split("/")[0] in ("uid", *slots)}


class Project:
    """The same particles as a STAR file, and as a job of a cryoSPARC project."""

    def __init__(self, folder):
        self.particles = particles = Gaussians(box=24, count=200)
        table, count, pixel = particles.table, particles.count, particles.pixel
        particles.optics |= {
            "rlnOpticsGroup": [1, 2],
            "rlnOpticsGroupName": ["a", "b"],
            "rlnVoltage": [300, 200],
        }
        table["rlnOpticsGroup"] = 1 + (np.arange(count) % 3 == 0)
        table["rlnPhaseShift"] = np.full(count, 20.0)
        table["rlnAngleTilt"][:2] = 0, 180
        self.star = particles.write(folder)
        self.job = folder / "project/J9"
        self.job.mkdir(parents=True)
        (folder / "project/J2").mkdir()
        write_mrc(folder / "project/J2/s.mrc", particles.images()[::-1])
        self.fields = {
            # Neighbours that a double cannot tell apart.
            "uid": np.uint64(2**63) + np.arange(count, dtype="u8"),
            "blob/path": np.bytes_(">J2/s.mrc"),
            "blob/idx": np.arange(count, dtype="u4")[::-1],
            "blob/shape": np.full((count, 2), particles.box, "u4"),
            "blob/psize_A": pixel,
            "blob/sign": -1.0,
            "ctf/exp_group_id": (7 * table["rlnOpticsGroup"]).astype("u4"),
            "ctf/accel_kv": np.where(table["rlnOpticsGroup"] == 1, 300.0, 200.0),
            "ctf/cs_mm": 2.7,
            "ctf/amp_contrast": 0.1,
            "ctf/df1_A": table["rlnDefocusU"],
            "ctf/df2_A": table["rlnDefocusV"],
            "ctf/df_angle_rad": np.radians(table["rlnDefocusAngle"]),
            "ctf/phase_shift_rad": np.radians(table["rlnPhaseShift"]),
            "ctf/tilt_A": np.zeros((count, 2)),
            "ctf/anisomag": np.zeros((count, 4)),
            "alignments3D/pose": Rotation.from_matrix(matrices(table)).inv().as_rotvec(),
            "alignments3D/shift": np.stack([table[name] for name in ORIGINS], 1) / (2 * pixel),
            "alignments3D/psize_A": 2 * pixel,
            "alignments3D/split": (table["rlnRandomSubset"] - 1).astype("u4"),
            "alignments3D/class": np.uint32(0),
        }

    def write(self):
        """The words that name both files. The second has more rows, in another order."""
        own = write_cs(self.job / "J9_particles.cs", only(self.fields, "alignments3D"))
        count = self.particles.count
        passed = only(self.fields, "blob", "ctf", "filament", "location")
        more = {name: np.concatenate([v, v[:1]]) if np.ndim(v) else v for name, v in passed.items()}
        more["uid"][-1] = 5
        order = np.random.default_rng(0).permutation(count + 1)
        return own, "--passthrough", write_cs(self.job / "J9_passthrough_particles.cs", more, order)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def test_same_map_as_from_star(program, project):
    *expected, _ = make_map(program, project.star)
    *maps, report = make_map(program, *project.write())
    assert error(np.array(maps), np.array(expected)) < 1e-4
    assert "warning" not in report["log"]
    program.run("convert", *project.write(), "out.star")
    *maps, _ = make_map(program, "out.star")
    assert error(np.array(maps), np.array(expected)) < 1e-4
    tables = read_star(program.folder / "out.star")
    assert list(tables["optics"]["rlnVoltage"]) == [300, 200]
    assert tables["particles"]["rlnImageOriginalName"][0] == "000200@J2/s.mrc"
    assert str(2**63 + 1) in (program.folder / "out.star").read_text()


def test_picks_get_relions_names_and_coordinates(program, project):
    count = project.particles.count
    x, y = np.random.default_rng(0).integers(100, [[5700], [4000]], (2, count))
    project.fields |= {
        "location/micrograph_path": np.bytes_(">J1/a.mrc"),
        "location/micrograph_shape": np.tile(np.array([4092, 5760], "u4"), (count, 1)),
        "location/center_x_frac": x / 5760,
        "location/center_y_frac": y / 4092,
    }
    program.run("convert", *project.write(), "out.star")
    written = read_star(program.folder / "out.star")["particles"]
    assert set(written["rlnMicrographName"]) == {"J1/a.mrc"}
    assert np.array_equal([written["rlnCoordinateX"], written["rlnCoordinateY"]], [x, y])


def test_relion_reads_the_converted_table(program, project):
    program.run("convert", *project.write(), "out.star")
    relion(program.folder, "reconstruct", "--i", "out.star", "--o", "theirs.mrc", "--ctf")
    theirs = read_mrc(program.folder / "theirs.mrc")
    assert fsc(theirs, project.particles.truth())[1:6].min() > 0.97


def test_a_table_of_several_boxes_is_converted_without_its_images(program, project):
    is_wide = np.arange(project.particles.count) % 2 == 1
    wide = np.pad(project.particles.images()[::-1], ((0, 0), (4, 4), (4, 4)))
    write_mrc(program.folder / "project/J2/w.mrc", wide)
    project.fields["blob/path"] = np.where(is_wide, b"J2/w.mrc", b"J2/s.mrc")
    project.fields["blob/shape"][is_wide] = 32
    program.run("convert", *project.write(), "out.star")
    assert not (program.folder / "out.mrcs").exists()
    assert list(read_star(program.folder / "out.star")["optics"]["rlnImageSize"]) == [24, 32] * 2
    expected = make_map(program, *project.write())[0]
    assert error(make_map(program, "out.star")[0], expected) < 1e-4
    relion(program.folder, "reconstruct", "--i", "out.star", "--o", "theirs.mrc", "--ctf")
    assert fsc(read_mrc(program.folder / "theirs.mrc"), expected)[1:6].min() > 0.97


def test_what_is_doubtful_is_named(program, project):
    count = project.particles.count
    project.fields["ctf/tilt_A"][:, 0] = 5000
    project.fields["alignments3D/class"] = np.arange(count, dtype="u4") // 10 % 3
    project.fields["filament/filament_uid"] = np.uint64(2**63) + np.arange(count, dtype="u8") // 10
    *_, report = make_map(program, *project.write(), "--select", "alignments3D/class=0,2")
    assert sum(report["halves"]) == 130 and report["resolution"] is None
    for words in ("ctf/tilt_A.", "rlnClassNumber is 1, 3)", "13 filaments"):
        assert words in report["log"]
    project.fields["alignments3D/split"] = np.uint32(0)
    *_, report = make_map(program, *project.write())
    assert report["halves"] == [100, 100] and "overlapping" not in report["log"]


def test_files_that_do_not_fit_are_refused(program, project):
    own, _, passed = project.write()
    program.refuses(own, saying=["blob/path", "--passthrough"])
    program.refuses(passed, saying=["alignments3D/pose", "--passthrough"])
    program.refuses(passed, "--passthrough", own, saying=["its uid 5 is not in"])
    program.refuses(project.star, "--passthrough", passed, saying="is STAR")
    own.write_bytes(own.read_bytes()[:-1])
    program.refuses("info", own, saying="199 of its 200 rows")


@pytest.mark.slow(cases=0)
def test_align_and_batch_take_both_files(program, project):
    own, _, passed = project.write()
    truth = write_mrc(program.folder / "truth.mrc", project.particles.truth(), 4.0)
    options = ("--map", truth, "--angular-step", 20, "--backend", program.backend)
    program.run("align", own, "--passthrough", passed, *options, "-o", "a.star")
    full, *_ = make_map(program, "a.star")
    assert fsc(full, project.particles.truth())[1:5].min() > 0.9
    (program.folder / "list.csv").write_text(f"input,passthrough\n{own},{passed}\n")
    program.run("batch", "list.csv", "-o", "maps", "--backend", program.backend)
    assert (program.folder / "maps/J9_particles_rec.h5").exists()


def test_real_table(program, public):
    path = public.parent / "particles/refined.cs"
    table = np.load(path)
    rows = table[table["blob/path"] == table["blob/path"][0]]
    stack = program.folder / rows["blob/path"][0].decode()
    stack.parent.mkdir(parents=True)
    write_mrc(stack, np.zeros((rows["blob/idx"].max() + 1, 180, 180)), dtype="i1")
    # The other rows' stacks are not needed.
    wish = ("--select", f"rlnDefocusU={rows['ctf/df1_A'][0]:.3f}")
    about = json.loads(program.run("info", path, *wish, "--json").stdout)
    assert (about["count"], about["angpix"], about["halves"]) == (len(rows), 2.95, True)
    program.run("convert", path, "out.star", *wish)
    written = read_star(program.folder / "out.star")["particles"]
    expected = Rotation.from_rotvec(rows["alignments3D/pose"]).inv().as_matrix()
    assert np.abs(matrices(written) - expected).max() < 1e-5
    assert np.allclose(written["rlnOriginYAngst"], 2.95 * rows["alignments3D/shift"][:, 1])
