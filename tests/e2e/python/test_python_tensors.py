"""Arrays of CuPy and PyTorch. Each test is skipped where its package or the GPU is missing."""

import re
from dataclasses import dataclass

import numpy as np
import pytest
from conftest import ROOT
from held_scans import arguments_of, call, frames_in
from scans import Blobs, error

BLOBS = Blobs(64, 5, angles=np.arange(180) * 2)
SCAN = {**arguments_of(BLOBS), "center": BLOBS.center}
# Keeps a stream busy for so many of the GPU's cycles, which are about a fifth of a second.
DELAY = 400_000_000


@dataclass
class CuPy:
    module: object

    def give(self, array):
        return self.module.asarray(array)

    def take(self, array):
        assert isinstance(array, self.module.ndarray)
        return array.get()

    def new_stream(self):
        return self.module.cuda.Stream(non_blocking=True)

    def delay(self):
        source = f"""extern "C" __global__ void spin() {{
            for (long long start = clock64(); clock64() - start < {DELAY};) {{}} }}"""
        self.module.RawKernel(source, "spin")((1,), (1,), ())

    def allocations(self, work):
        sizes = []

        class Hook(self.module.cuda.MemoryHook):
            def malloc_preprocess(self, size, **_):
                sizes.append(size)

        with Hook():
            work()
        return len(sizes)


@dataclass
class PyTorch:
    module: object
    device: str

    def give(self, array):
        return self.module.as_tensor(array, device=self.device)

    def take(self, array):
        assert array.device.type == self.device
        return array.cpu().numpy()

    def new_stream(self):
        return self.module.cuda.stream(self.module.cuda.Stream())

    def delay(self):
        self.module.cuda._sleep(DELAY)

    def allocations(self, work):
        before = self.module.cuda.memory_stats()["allocation.all.allocated"]
        work()
        return self.module.cuda.memory_stats()["allocation.all.allocated"] - before


@pytest.fixture
def kind(request, backend):
    if request.param != "torch on the host" and backend != "gpu":
        pytest.skip("it needs the GPU")
    if request.param == "cupy":
        return CuPy(pytest.importorskip("cupy"))
    return PyTorch(pytest.importorskip("torch"), "cuda" if request.param == "torch" else "cpu")


anywhere = pytest.mark.parametrize("kind", ["cupy", "torch", "torch on the host"], indirect=True)
on_the_gpu = pytest.mark.parametrize("kind", ["cupy", "torch"], indirect=True)


@anywhere
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"center": "auto", "rings": True, "zingers": True},
        {"algorithm": "cgls", "iterations": 3},
        {"source_axis": 100, "source_detector": 200, "pixel_size": 100},
    ],
)
@pytest.mark.filterwarnings("ignore")
def test_the_volume_is_numpys_and_of_the_callers_kind(recon_mpi, backend, kind, options):
    scan = {**SCAN, **options, "backend": backend}
    given = frames_in(scan, kind.give) | {"angles": kind.give(BLOBS.angles)}
    volume = call(recon_mpi.reconstruct, **scan | given)
    assert error(kind.take(volume), call(recon_mpi.reconstruct, **scan)) < 1e-5


@anywhere
@pytest.mark.parametrize("order", [(0, 1), (0, 2)])
@pytest.mark.parametrize("dtype", ["u2", "i8", "f8"])
def test_any_order_and_type_with_flats_on_the_host(recon_mpi, backend, kind, order, dtype):
    stored = SCAN["projections"].swapaxes(*order).astype(dtype, order="C")
    projections = kind.give(stored).swapaxes(*order)
    volume = call(recon_mpi.reconstruct, **SCAN | {"projections": projections}, backend=backend)
    assert error(kind.take(volume), call(recon_mpi.reconstruct, **SCAN, backend=backend)) < 1e-5


@anywhere
def test_projections_and_center_are_true(recon_mpi, kind):
    projections = recon_mpi.project(kind.give(BLOBS.truth()), BLOBS.angles, center=BLOBS.center)
    assert error(kind.take(projections), BLOBS.integrals()) < 0.01
    center = recon_mpi.find_center(projections, BLOBS.angles, input_kind="attenuation")
    assert center == pytest.approx(BLOBS.center, abs=0.1)


@on_the_gpu
def test_a_call_follows_the_callers_stream_and_copies_nothing(recon_mpi, kind):
    frames = frames_in(SCAN, kind.give)
    plan = call(recon_mpi.Plan, **SCAN | frames)
    wanted = kind.take(plan(**frames))
    late, out = kind.give(np.ones_like(SCAN["projections"])), kind.give(np.zeros_like(wanted))
    # The first round compiles and loads kernels, which hides a race.
    for _ in range(2):
        late[...], out[...] = 1, 0
        assert not kind.take(out).any()
        with kind.new_stream():
            kind.delay()
            late[...] = frames["projections"]
            assert kind.allocations(lambda: plan(**frames | {"projections": late}, out=out)) == 0
            np.testing.assert_array_equal(kind.take(out), wanted)


@on_the_gpu
def test_mistakes_leave_the_gpu_working(recon_mpi, kind):
    scan = SCAN | frames_in(SCAN, kind.give)
    for change in (
        {"backend": "cpu"},
        {"projections": scan["projections"] * 1j},
        {"flats": scan["flats"][:, 1:]},
        {"out": scan["flats"]},
    ):
        with pytest.raises(ValueError, match=next(iter(change))):
            call(recon_mpi.reconstruct, **scan | change)
    volume = call(recon_mpi.reconstruct, **scan, filter="ramp")
    assert error(kind.take(volume), BLOBS.truth()) < 0.01


def test_a_gradient_is_not_lost_in_silence(recon_mpi, backend):
    torch = pytest.importorskip("torch")
    volume = torch.ones((2, 16, 16), dtype=torch.bfloat16, requires_grad=True)
    with pytest.raises(ValueError, match="detach"):
        recon_mpi.project(volume, [0, 90])
    with torch.no_grad():
        projections = recon_mpi.project(volume, [0, 90], algorithm="direct", backend=backend)
    assert projections[:, :, 8].numpy() == pytest.approx(16, rel=0.01)


def test_the_manuals_examples_run(recon_mpi, backend):
    if backend != "gpu":
        pytest.skip("it needs the GPU")
    cupy = pytest.importorskip("cupy")
    page, names = (ROOT / "share/doc/library.md").read_text(), {}
    exec("".join(re.findall(r"^```python\n(.*?)^```", page, re.MULTILINE | re.DOTALL)), names)
    assert error(cupy.asnumpy(names["volumes"][1]), names["rod"]) < 0.2
