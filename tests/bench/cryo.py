"""The benchmark's sections on particles: maps, against RELION if it is there, and alignment."""

import shutil
import sys
from pathlib import Path

import limits
import numpy as np
from harness import run

sys.path.append(str(Path(__file__).resolve().parents[1] / "e2e"))
import particles  # noqa: E402


def shrunk(bench, count):
    """At the default size, the count itself."""
    return max(count // 100, count * bench.size**3 // 2048**3)


def simulate(bench, name, count, box, *words):
    path = bench.folder / name
    options = ("--particles", count, "--box", box, "--overwrite", *words)
    run([bench.options.program, "phantom", path, *options])
    return path


def check_map(bench, path):
    curve = particles.fsc(*map(particles.read_mrc, (path, bench.folder / "p_truth.mrc")))
    if not curve[1:12].min() > 0.9:
        sys.exit(f"{path} is wrong")


def with_full_optics(star):
    """Adds terms that cost their full time, but are too small to spoil images that lack them."""
    terms = {
        "rlnBeamTiltX": "0.02",
        "rlnBeamTiltY": "-0.01",
        "rlnOddZernike": "[0.1,-0.1,1,0,0,1]",
        "rlnEvenZernike": "[0,0.1,-0.01,0.1,0.1,-0.1,-0.01,0.1,-0.2]",
        "rlnMagMat00": "1.001",
        "rlnMagMat01": "0.0005",
        "rlnMagMat10": "0.0005",
        "rlnMagMat11": "0.999",
    }
    start, rest = star.read_text().split("data_particles")
    full = star.with_name("full.star")
    full.write_text(start)
    optics = particles.read_star(full)["optics"]
    columns = {
        name: f"{cell:g}" if "Name" not in name else cell for name, (cell,) in optics.items()
    }
    particles.write_star(full, optics=columns | terms)
    full.write_text(f"{full.read_text()}\ndata_particles{rest}")
    return full


def finished_maps(bench, star):
    """The whole job, from full optics to the sharpened map, on one rank and on four."""
    made = bench.out / "map.mrc"
    job = (with_full_optics(star), "-o", made, "--mask", "auto", "--sharpen", "auto")
    alone = bench.time("that map with full optics, a mask and sharpening", *job)
    bench.note(f"post-processing takes {alone['post_processing_seconds']:.2f} s")
    check_map(bench, bench.out / "map_sharp.mrc")
    together = bench.time("the same on four ranks that share the device", *job, ranks=4)
    bench.note(f"{together['wall'] / alone['wall']:.1f} times as long")
    check_map(bench, bench.out / "map_sharp.mrc")


def maps(bench):
    bench.drop_scan()
    count, box = shrunk(bench, 50_000), max(64, bench.size // 8)
    star, made = simulate(bench, "p.star", count, box), bench.out / "map.mrc"
    report = bench.time(f"a map from {count:,} particles of box {box}", star, "-o", made)
    bench.note("with both half maps and the FSC")
    check_map(bench, made)
    if shutil.which("relion_reconstruct_mpi"):
        theirs = bench.out / "theirs.mrc"
        command = ["relion_reconstruct_mpi", "--i", star, "--o", theirs, "--ctf", "--skip_gridding"]
        seconds, _ = run(["mpirun", "-n", limits.CORES, *command], cwd=bench.folder)
        check_map(bench, theirs)
        bench.add_peer(f"RELION on {limits.CORES} cores, one map", seconds, report)
    finished_maps(bench, star)


def search(bench):
    box = max(64, bench.size // 16)
    for full_count, references, shift in [(10_000, 256, 4), (200_000, 1, 0)]:
        count = shrunk(bench, full_count)
        star = simulate(bench, "p.star", count, box, "--no-ctf", "--max-shift", shift, "--snr", 3)
        simulate(bench, "refs.star", references, box, "--no-ctf", "--no-noise", "--max-shift", 0)
        name = f"aligning {count:,} particles of box {box} to {references}, ±{shift} px"
        options = ("--references", bench.folder / "refs.mrcs", "--max-shift", shift)
        report = bench.time(name, "align", star, *options, "-o", bench.out / "a.star")
        found = particles.read_star(bench.out / "a.star")["particles"]["rlnClassNumber"]
        # With one seed, particle i has the view of reference i.
        if (found != np.arange(len(found)) + 1)[:references].mean() > 0.1:
            sys.exit("the classes are wrong")
        rates = report["rates"]
        pairs = f", or {rates['pairs_per_second'] / 1e6:.1f} million pairs" * (references > 1)
        bench.note(f"{rates['particles_per_second']:,.0f} particles{pairs} a second")
