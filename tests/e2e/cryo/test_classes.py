"""2D class averages with no references, against known classes."""

import numpy as np
import pytest
from test_align import align, moved

from particles import Gaussians, purity, read_mrc, relion_classes, relion_images, write_mrc


def test_classes_need_no_references_and_no_particular_ranks(program):
    images, truth = moved(Gaussians(24, 2, ctf=False).images(), 40, 1)
    images[7] = 0
    stack = write_mrc(program.folder / "p.mrcs", images)
    options = ("--classes", 3, "--max-shift", 1.5, "--iterations", 12)
    table, report = align(program, stack, *options, ranks=2)
    sound = np.arange(40) != 7
    found = {"rlnClassNumber": table["rlnClassNumber"][sound]}
    assert purity(found, truth["class"][sound]) == 1
    assert np.median(table["rlnParticleFigureOfMerit"]) > 0.99
    assert sum(report["class_counts"]) == 39
    assert read_mrc(program.folder / "out_classes.mrcs").shape == (3, 24, 24)
    again, _ = align(program, stack, *options)
    assert np.array_equal(again["rlnClassNumber"], table["rlnClassNumber"])


@pytest.mark.slow(cases=0)
@pytest.mark.parametrize("seed", [0, 1])
def test_noisy_ribosome_falls_into_its_views(program, public, seed):
    ribosome = public.parent / "particles/ribosome64.mrc"
    classes, poses = relion_classes(program.folder, ribosome, 5.0, 4, 240, shift=2, ctf=True)
    star = relion_images(program.folder, ribosome, poses, 5.0, snr=0.1)
    table, report = align(program, star, "--classes", 4, "--max-shift", 3, "--seed", seed)
    assert purity(table, classes) >= 0.87
    assert int(report["settings"]["iterations"]) == 40
