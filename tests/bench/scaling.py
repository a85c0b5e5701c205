"""The benchmark's sections on more ranks: the CPU back end's scaling, and collective writing."""

import os
import sys

from harness import check, empty

RANKS = (1, 2, 4, 8, 16)
SHARED_MEMORY = ("OMPI_MCA_pml=ob1", "OMPI_MCA_btl=self,vader")
TCP = ("OMPI_MCA_pml=ob1", "OMPI_MCA_btl=self,tcp", "OMPI_MCA_btl_tcp_if_include=lo")
CONE = ("--source-axis", 100, "--source-detector", 200, "--pixel-size", 200)
COLUMNS = (
    "Ranks",
    "Filtered back-projection, whole run",
    "over TCP",
    "its pipeline alone",
    "over TCP",
    "`cgls`, an iteration",
    "over TCP",
)


def collective(bench):
    one = bench.volume("`--io collective`", "--io", "collective", repeats=1)
    name = "`--io collective`, 8 ranks that share the device"
    eight = bench.volume(name, "--io", "collective", ranks=8, repeats=1)
    bench.note(f"{eight['wall'] / one['wall']:.2f} times as long as one rank")


def on_cores(bench, ranks, transport, scan, *options):
    """A run that has as many cores as ranks, and no more for its readers and writers."""
    cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[:ranks]))
    unbound = "OMPI_MCA_hwloc_base_binding_policy=none"
    before = ("taskset", "-c", cores, "env", unbound, *transport)
    arguments = (scan, "-o", bench.out / "v.h5", "--backend", "cpu", "--threads", 1, *options)
    report = bench.run_once(*arguments, ranks=ranks, before=before)
    bench.records.setdefault(f"scaling of {scan.stem}", []).append(report)
    return report


def scaling(bench):
    """A job whose ranks hardly talk, and one whose ranks exchange data in every iteration."""
    width, side = bench.size // 2, bench.size // 16
    parallel = bench.phantom("parallel.h5", width, side, width)
    cone = bench.phantom("cone.h5", side // 2, side, side, options=CONE)
    solving = ("--algorithm", "cgls", "--iterations", 3, "--center", (side - 1) / 2, "--no-check")
    times, residuals = {}, []
    for ranks in (count for count in RANKS if count <= len(os.sched_getaffinity(0))):
        for transport in (SHARED_MEMORY, TCP) if ranks > 1 else (SHARED_MEMORY,):
            plain = on_cores(bench, ranks, transport, parallel)
            check(parallel, bench.out / "v.h5", 0)
            solver = on_cores(bench, ranks, transport, cone, *solving)["solver"]
            residuals.append(solver["residuals"][-1])
            iteration = solver["seconds_per_iteration"]
            times[ranks, transport] = (plain["wall"], plain["phases"]["pipeline"], iteration)
    if max(residuals) > 1.001 * min(residuals):
        sys.exit("the solver's result depends on the ranks")
    bench.tables.append([COLUMNS, *scaling_rows(times)])
    empty(bench.out)
    parallel.unlink()
    cone.unlink()


def scaling_rows(times):
    """Each time, with the speed-up over one rank."""

    def cell(ranks, transport, measure):
        if (ranks, transport) not in times:
            return ""
        seconds = times[ranks, transport][measure]
        return f"{seconds:.3g} s ({times[1, SHARED_MEMORY][measure] / seconds:.1f}×)"

    return [
        [str(ranks), *(cell(ranks, way, i) for i in range(3) for way in (SHARED_MEMORY, TCP))]
        for ranks in sorted({ranks for ranks, _ in times})
    ]
