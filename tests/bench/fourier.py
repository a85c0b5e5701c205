"""The benchmark's section on the operators that solvers use for an upright parallel beam."""

from harness import run


def fourier_pair(bench):
    views = 1500 * bench.size // 2048
    _, *lines = run([bench.options.helpers / "bench_fourier", bench.size, views, 64])[
        1
    ].splitlines()
    bench.add(f"the Fourier projector on {bench.size}² from {views} angles")
    times = [1e3 * float(line) for line in lines]
    bench.note("ms a slice: {:.3f} forward, {:.3f} adjoint, {:.3f} row filter".format(*times))
