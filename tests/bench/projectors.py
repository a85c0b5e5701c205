"""The ray projector and its adjoint, on the device alone."""

import peers
from harness import run


def rays(bench):
    size, views = bench.size // 4, bench.size * 720 // 2048
    for degrees, geometry in ((0, "cone"), (25, "cone laminography")):
        helper = bench.options.helpers / "bench_rays"
        _, forward, back = run([helper, size, views, degrees])[1].splitlines()
        bench.add(f"projection of {size}³, {geometry}, {views} views of {size}²")
        bench.note(f"{1e3 * float(forward):.0f} ms forward, and {1e3 * float(back):.0f} ms back")
    if peers.has_astra():
        forward, back = peers.astra_seconds(peers.ASTRA_PAIR, size, views)
        bench.add("ASTRA's projection of that cone")
        bench.note(f"{1e3 * forward:.0f} ms forward, and {1e3 * back:.0f} ms back")
