"""The centre of laminography, and of scanners that are not ideal; and no false alarms on them."""

import numpy as np
import pytest
from orbits import Balls, Orbit, turn
from scans import frames_of, write_frames
from scipy.ndimage import gaussian_filter, map_coordinates

BALLS = Balls.scattered(10, radius=16, half_height=8)
CONE = {"source_axis": 1500, "source_detector": 1500}
SHIFTS = np.random.default_rng(3).uniform(-4, 4, (60, 2)) + [2, 0]


def orbit_of(**changes):
    return Orbit(**{"rows": 48, "columns": 72, "angles": turn(60), "center": 38.3, **changes})


def plate(orbit, heights=(-30, 0, 40), contrast=0.04, seed=5):
    """Line integrals of thin, mottled layers that reach beyond the view on all sides."""
    random, views = np.random.default_rng(seed), orbit.views()
    mottles = gaussian_filter(random.normal(size=(len(heights), 256, 256)), (0, 2, 2), mode="wrap")
    frames = np.zeros((len(orbit.angles), orbit.rows, orbit.columns))
    for index, frame in enumerate(frames):
        pixels, rays = views.rays(index)
        for height, mottle in zip(heights, mottles / mottles.std(), strict=True):
            met = pixels + rays * ((height - pixels[..., 2]) / rays[..., 2])[..., None]
            places = np.moveaxis(met[..., :2], -1, 0) / orbit.voxel
            texture = map_coordinates(mottle, places, order=1, mode="grid-wrap")
            frame += (0.08 + contrast / 2 * texture) / abs(rays[..., 2])
    return frames


def survey(program, orbit, integrals, *options, photons=30000):
    random = np.random.default_rng(1)
    frames = [random.poisson(counts) for counts in frames_of(integrals, photons)]
    scan = write_frames(program.folder / "scan.h5", frames, orbit.angles, "u2")
    words = (*orbit.options(program.folder), "--volume", "2,8,8", *options)
    return program.reconstruct(scan, *words)


def check_found(result, orbit, within):
    assert result.report["center_search"]["confidence"] == "high"
    assert abs(result.report["center"] - orbit.center) < within
    assert "warning" not in result.log


ASKEW = {"roll": -4, "shifts": SHIFTS, "central_row": 19.5, "aspect": 1.2, "reverse": True}
TILTED = {
    "parallel": {"laminography": 25},
    "cone": {"laminography": -30, **CONE},
    "askew cone": {"laminography": 35, **CONE, **ASKEW},
}


@pytest.mark.parametrize("case", TILTED)
def test_a_plate_that_overfills_the_view(program, case):
    orbit = orbit_of(**TILTED[case])
    check_found(survey(program, orbit, plate(orbit), photons=3000), orbit, 0.15)


OTHERS = {
    "laminography": {"laminography": 25},
    "cone laminography": {"laminography": 25, **CONE},
    "a cone that is hardly tilted": {"laminography": 1, **CONE},
    "askew": ASKEW,
    "a rolled half turn": {"roll": 5, "central_row": 30, "angles": turn(60, 180)},
    "an askew cone": {**CONE, **ASKEW},
}


@pytest.mark.parametrize("case", OTHERS)
def test_a_sample_that_stays_in_view(program, case):
    orbit = orbit_of(**OTHERS[case])
    check_found(survey(program, orbit, BALLS.integrals(orbit.views())), orbit, 0.15)


def test_the_centre_counts_on_the_full_detector(program):
    orbit = orbit_of(laminography=30, roll=3, **CONE)
    result = survey(program, orbit, plate(orbit), "--columns", "9:70")
    check_found(result, orbit, 0.15)


def test_a_plate_with_no_features_gives_no_centre(program):
    orbit = orbit_of(laminography=25)
    result = survey(program, orbit, plate(orbit, contrast=0), photons=3000)
    assert result.report["center_search"]["confidence"] == "none"
    assert "cannot find the rotation centre" in result.log
