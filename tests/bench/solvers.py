"""The benchmark's section on the solvers for an upright parallel beam."""

import peers


def parallel_solvers(bench):
    size, views = bench.size, 1500 * bench.size // 2048
    slices = max(8, 384 * size**2 // 2048**2)
    thin = bench.phantom("thin.h5", views, slices, size)
    report = bench.volume(
        f"tv on {slices} slices of {size}² from {views} angles",
        *("--algorithm", "tv"),
        scan=thin,
        repeats=1,
    )
    thin.unlink()
    ours = 1e3 * report["solver"]["seconds_per_iteration"] / slices
    bench.note(f"{ours:.3f} ms a slice for each of {report['solver']['iterations']} iterations")
    if peers.has_astra():
        theirs = 1e3 * peers.astra_seconds(peers.ASTRA_SIRT, size, views)[0]
        bench.add("ASTRA's SIRT on one such slice")
        bench.note(f"{theirs:.1f} ms an iteration, {theirs / ours:.0f} times ours")

    # A trial at a smaller size takes only the middle of the scan.
    margin = max(0, size - size**3 // 2048**2) // 2
    options = ("--algorithm", "tv", "--rows", f"{margin}:{size - margin}")
    name = f"tv on {size - 2 * margin} slices of {size}²"
    solver = bench.volume(name, *options, repeats=1)["solver"]
    ending = "converged" if solver["converged"] else "not converged"
    bench.note(f"{ending} after {solver['iterations']} iterations")
