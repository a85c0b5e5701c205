"""Solvers on a cone beam, whose slices are coupled."""

import peers
from harness import check, empty


def cone_solvers(bench):
    size, pixel = max(64, bench.size // 4), 100
    views, detector = size * 720 // 512, 4 * size * pixel / 1e3
    setup = ("--source-axis", detector / 2, "--source-detector", detector, "--pixel-size", pixel)
    options = (*setup, "--center", (size - 1) / 2)
    scan = bench.phantom("cone.h5", views, size, size, options=options)
    output = bench.out / "v.h5"
    for algorithm, count in (("cgls", ("--iterations", 20)), ("tv", ())):
        name = f"{algorithm} on a cone beam, {size}³ from {views} projections"
        report = bench.time(name, scan, "-o", output, "--algorithm", algorithm, *count, repeats=1)
        # In smaller blocks the bodies' sharp edges outweigh the bound, with any method.
        check(scan, output, 0, scale=pixel / 2e4, ends=False, least_block=8)
        solver = report["solver"]
        each = 1e3 * solver["seconds_per_iteration"]
        bench.note(f"{solver['iterations']} iterations of {each:.0f} ms")
        empty(bench.out)
    scan.unlink()
    if peers.has_astra():
        bench.add("ASTRA's two projections for an iteration on that cone")
        bench.note(f"{1e3 * sum(peers.astra_seconds(peers.ASTRA_PAIR, size, views)):.0f} ms")
