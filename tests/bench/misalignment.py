"""The benchmark's section on a scanner whose axis is not upright on the detector."""

ROLL = ("--roll", 2)


def roll(bench):
    """The headline's run on a rolled scan, which may take 15% longer."""
    upright = bench.default["wall"]
    scan = bench.phantom("rolled.h5", *[bench.size] * 3, options=ROLL)
    report = bench.volume("`--roll 2`", *ROLL, scan=scan, ends=False)
    bench.note(f"{report['wall'] / upright:.2f} times the default run")
    scan.unlink()
