"""--white-level and --dark-level: one number in place of flats, or of darks."""

import json

import numpy as np
import pytest
from facilities import BLOBS, DARKS, FLATS, GIVEN, dxchange, write_nxtomo
from scans import error, replace

TRUTH = BLOBS.truth()


def scaled(path, dark=0, **others):
    """Frames as a laboratory scanner saves them, with the open beam at 60000."""
    data = np.round(dark + (60000 - dark) * np.exp(-BLOBS.integrals())).astype("u2")
    return dxchange(path, **{"data": data, "data_white": None, "data_dark": None, **others})


@pytest.mark.parametrize(("ranks", "options"), [(None, ()), (2, ("--zingers",))])
def test_white_level(program, ranks, options):
    scan = scaled(program.folder / "s.h5")
    result = program.reconstruct(
        scan, "--filter", "ramp", "--white-level", 60000, *options, ranks=ranks
    )
    assert error(result.volume, TRUTH) < 5e-3
    assert result.report["warnings"] == []
    assert "white level of 60000" in result.log


@pytest.mark.parametrize("dark", [0, 4000])
def test_levels_replace_the_files_frames(program, dark):
    scan = scaled(program.folder / "s.h5", dark, data_white=FLATS, data_dark=DARKS + 9000)
    levels = ("--white-level", 60000, "--dark-level", dark)
    assert error(program.reconstruct(scan, *GIVEN, *levels).volume, TRUTH) < 5e-3
    again = program.reconstruct(scan, "--config", "out.h5", output="again.h5")
    assert error(again.volume, TRUTH) < 5e-3
    found = json.loads(program.run("info", "--json", scan, *levels).stdout)
    assert [found[role]["level"] for role in ("flats", "darks")] == [60000, dark]


def test_white_level_needs_no_image_key(program):
    data = np.round(60000 * np.exp(-BLOBS.integrals())).astype("u2")
    scan = write_nxtomo(program.folder / "s.nx", data, [0], BLOBS.angles)
    replace(scan, "entry0000/instrument/detector/image_key", None)
    assert error(program.reconstruct(scan, *GIVEN, "--white-level", 6e4).volume, TRUTH) < 5e-3


def test_levels_that_cannot_apply(program):
    scan = scaled(program.folder / "s.h5")
    white = (scan, "--white-level", 60000)
    program.refuses(scan, saying=["no flats", "--white-level"])
    program.refuses(*white, "--flats", "/exchange/data", saying="not both")
    program.refuses(*white, "--dark-level", 0, "--darks", "/exchange/data", saying="not both")
    program.refuses(*white, "--input-kind", "transmission", saying="--input-kind")
    program.refuses(*white, "--dark-level", 60000, saying="not above")
