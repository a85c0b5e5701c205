#!/usr/bin/env python3
"""Makes the manual's pictures anew. Each is a preview or a slice that the program makes of a
simulated scan. Pillow only cuts and labels them, sets them side by side and drops some greys to
keep them small. The labels need the font DejaVu Sans."""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont  # type: ignore[import-not-found, unused-ignore]

PICTURES = Path(__file__).resolve().parent
# In a preview's pixels: the text above and below the slice, and the line of the scale bar.
TITLE, CAPTION, SCALE_BAR = 22, 24, 20
PANEL = 272 + 16  # a slice of the scans below, with its margins

# For each artefact: more options of `phantom`, and those of a run with the fault and without it.
ARTEFACTS = {
    "centre": ("", "--center 139.5", ""),
    "rings": ("--stripes 0.03", "", "--rings"),
    "zingers": ("--zingers", "", "--zingers"),
    "wedge": ("", "--center 135.5 --projections 0:310", ""),
    "wide": ("--angles 0:359.1", "--columns 56:216", "--columns 112:272"),
    "fringes": ("--energy 25 --distance 60 --delta-beta 20", "", "--delta-beta 20"),
    "flats": ("", "--white-level 30000", ""),
    "mirrored": ("", "--angles 0:-179.55", ""),
}


class Solved(NamedTuple):
    """A picture of FBP and a solver on a poor scan, beside a perfect scan."""

    fault: str
    poor_scan: str  # options of `phantom`
    solver: str = "tv"
    sample: str = "ellipsoids"
    crop: str = "0:192,0:192"
    greys: int = 32


SOLVED = {
    "few_angles": Solved("24 angles", "--shape 24,8,192"),
    "little_light": Solved("300 photons", "--shape 192,8,192 --photons 300"),
    "missing_wedge": Solved("140° of 180°", "--shape 140,8,192 --angles 0:139"),
    # Fewer greys would draw steps of their own into a smooth sample.
    "staircases": Solved(
        "100 photons",
        "--shape 96,8,192 --photons 100",
        sample="blobs",
        crop="50:170,50:170",
        greys=256,
    ),
    "lost_detail": Solved("3000 photons", "--shape 192,8,192 --photons 3000", "tv --smoothing 7"),
    "false_edges": Solved("80° of 180°", "--shape 80,8,192 --angles 0:79"),
}
SOLVED_PANEL, LABEL = 288, 26


def run(program: Path, words: str) -> None:
    subprocess.run([program, *words.split(), "--quiet", "--overwrite"], check=True)


def save(picture: Image.Image, name: str, greys: int = 32) -> None:
    coarser = picture.convert("L").point(lambda grey: (grey * greys // 256) * 255 // (greys - 1))
    coarser.convert("P").save(PICTURES / f"{name}.png", optimize=True)


def draw_demo(program: Path) -> None:
    run(program, "phantom demo.h5 --size 256 --pixel-size 10")
    run(program, "demo.h5")
    save(Image.open("demo_rec_preview.png"), "demo")


def draw_walkthrough(program: Path) -> None:
    run(
        program,
        "phantom scan.h5 --shape 600,96,320 --center 163.5 --photons 4000 --stripes 0.03 --zingers "
        "--pixel-size 1.3 --energy 25 --distance 30 --delta-beta 10",
    )
    run(program, "scan.h5 -o plain.h5")
    run(
        program,
        "sweep scan.h5 -o sweep.h5 --center 157.5:169.5:3 --rings --zingers --crop 20:170,85:235",
    )
    run(program, "scan.h5 -o clean.h5 --rings --zingers")
    run(program, "scan.h5 -o final.tif --rings --zingers --delta-beta 10 --dtype uint16")
    for name in ("plain", "sweep", "clean", "final"):
        save(Image.open(f"{name}_preview.png"), name)


def middle_slice(program: Path, options: str) -> Image.Image:
    run(program, f"scan.h5 --rows 16:17 {options}")
    preview = Image.open("scan_rec_preview.png")
    width = preview.height - TITLE - CAPTION - SCALE_BAR
    panel = preview.crop((0, TITLE, width, preview.height - CAPTION))
    return panel.resize((PANEL, PANEL + SCALE_BAR), Image.Resampling.BOX)


def draw_artefacts(program: Path) -> None:
    scan = "--shape 400,32,272 --center 135.5 --pixel-size 2 --photons 30000"
    for name, (fault, wrong, right) in ARTEFACTS.items():
        run(program, f"phantom scan.h5 {scan} {fault}")
        panels = [middle_slice(program, options) for options in (wrong, right)]
        pair = Image.new("L", (2 * PANEL, panels[0].height))
        for place, panel in enumerate(panels):
            pair.paste(panel, (place * PANEL, 0))
        save(pair, name)


def solved_slice(program: Path, options: str) -> Image.Image:
    run(program, f"scan.h5 -o slices/ --center 95.5 --rows 4:5 --no-check --no-preview {options}")
    return Image.open(next(Path("slices").glob("*.tif"))).copy()


def labelled(values: Image.Image, white: float, label: str) -> Image.Image:
    black = -0.1 * white
    greys = values.point(lambda value: (value - black) * (255 / (white - black))).convert("L")
    panel = Image.new("L", (SOLVED_PANEL, SOLVED_PANEL + LABEL))
    panel.paste(greys.resize((SOLVED_PANEL, SOLVED_PANEL), Image.Resampling.BICUBIC), (0, LABEL))
    font = ImageFont.truetype("DejaVuSans.ttf", 15)
    ImageDraw.Draw(panel).text((SOLVED_PANEL // 2, LABEL // 2), label, 255, font, anchor="mm")
    return panel


def draw_solvers(program: Path) -> None:
    """All panels of a picture have the grey scale of the last, which shows a perfect scan."""
    for name, case in SOLVED.items():
        phantom = f"phantom scan.h5 --object {case.sample} --center 95.5 --flat-count 400"
        crop = f"--crop {case.crop}"
        run(program, f"{phantom} {case.poor_scan}")
        slices = {
            f"{case.fault}: FBP, Hann filter": solved_slice(program, f"{crop} --filter hann"),
            f"{case.fault}: {case.solver}": solved_slice(
                program, f"{crop} --algorithm {case.solver}"
            ),
        }
        run(program, f"{phantom} --shape 400,8,192 --no-noise")
        slices["a perfect scan"] = solved_slice(program, crop)
        white = max(slices["a perfect scan"].getdata())
        picture = Image.new("L", (len(slices) * SOLVED_PANEL, SOLVED_PANEL + LABEL))
        for place, (label, values) in enumerate(slices.items()):
            picture.paste(labelled(values, white, label), (place * SOLVED_PANEL, 0))
        save(picture, name, case.greys)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=PICTURES.parents[2] / "build/recon_mpi")
    program = parser.parse_args().program.resolve()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        draw_demo(program)
        draw_walkthrough(program)
        draw_artefacts(program)
        draw_solvers(program)
