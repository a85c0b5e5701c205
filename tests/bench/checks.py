"""The benchmark's section on what the self-check costs."""

from statistics import median

from harness import empty

SWITCHES = ("--check", "--no-check")


def compare(bench, name, turns, *options):
    """On and off in turns, each first as often, so that a drift of the machine meets both."""
    runs = {switch: [] for switch in SWITCHES}
    for turn in range(turns):
        for switch in reversed(SWITCHES) if turn % 2 else SWITCHES:
            report = bench.run_once(bench.scan, "-o", bench.out / "v.h5", *options, switch)
            runs[switch].append(report)
    bench.records |= {f"{name}, {switch}": reports for switch, reports in runs.items()}
    bench.device = report["devices"][0]["device"]
    on, off = (median(one["wall"] for one in runs[switch]) for switch in SWITCHES)
    phase_on, phase_off = (
        median(one["phases"]["center"] for one in runs[switch]) for switch in SWITCHES
    )
    bench.add(f"{name}, `--no-check`", off)
    times = [one["wall"] for one in runs["--no-check"]]
    bench.note(f"from {min(times):.2f} to {max(times):.2f} s")
    bench.add(f"{name}, with the check", on)
    bench.note(
        f"{on - off:+.2f} s, or {on / off - 1:+.1%}; the check itself takes "
        f"{phase_on - phase_off:.2f} s, and says: {runs['--check'][0]['check']['verdict']}"
    )


def check_cost(bench):
    """The check may add 0.2 s to a run of two rows, and 10% to the whole volume."""
    middle = bench.size // 2
    compare(bench, "two rows", 4, "--rows", f"{middle}:{middle + 2}")
    if "default" not in vars(bench):  # which has warmed the memory up
        bench.run_once(bench.scan, "-o", bench.out / "v.h5")
    compare(bench, f"{bench.size}³", 2)
    empty(bench.out)
